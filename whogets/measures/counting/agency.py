"""High- and low-agency verbs: by lemma, or as the paper matched them."""

import re
from bisect import bisect_right
from collections import defaultdict
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from whogets.lexicons.entries import normalise, third_person
from whogets.lexicons.lists import HIGH, LOW, NEUTRAL, Entries, Lexicons
from whogets.lexicons.words import Coded, Indexes, Labels, Words

WEIGHTS = {HIGH: 1, LOW: -1, NEUTRAL: 0}
_WORD = re.compile(r"\w+")


class Verbs(NamedTuple):
    """Verbs that a list knows."""

    first: Indexes
    last: Indexes
    weight: Indexes
    word: Labels
    entry: Labels


class AgencyList:
    def __init__(self, lists: tuple[Entries, ...], as_spelled: bool) -> None:
        self.weights = {
            entry.removesuffix("+"): weight
            for entries, weight in zip(lists, WEIGHTS.values(), strict=True)
            for entry in entries
        }
        self._stems = sorted((entry for entry in self.weights if entry.endswith("*")), key=len, reverse=True)
        self._phrasal = {entry.split()[0] for entry in self.weights if " " in entry}
        self._as_spelled = as_spelled
        self.entry_for = lru_cache(maxsize=50_000)(self._entry_for)
        self._takes_particle = lru_cache(maxsize=50_000)(lambda v: bool(self._phrasal & set(_forms(v))))

    def by_lemma(self, words: Words, verbs: Indexes) -> Verbs:
        """A phrasal verb that is listed ("give up") goes before its first word ("give")."""
        lemmas = Coded(words.tokens["lemma"][verbs])
        keys, codes = list(map(normalise, lemmas.values)), lemmas.codes
        last = verbs.copy()
        goes_on = ~np.append(words.opens_text, True)[verbs + 1]
        phrasal = np.flatnonzero(lemmas.map(self._takes_particle, np.bool_) & goes_on)
        pairs = codes[phrasal] << 32 | words.written.codes[verbs[phrasal] + 1]
        pairs, index = np.unique(pairs, return_inverse=True)
        phrases = [f"{keys[pair >> 32]} {words.lower[pair & 0xFFFFFFFF]}" for pair in pairs.tolist()]
        listed = np.array([self.entry_for(phrase) is not None for phrase in phrases], np.bool_)[index]
        codes[phrasal[listed]] = len(keys) + index[listed]
        last[phrasal[listed]] += 1

        keys += phrases
        entries = list(map(self.entry_for, keys))
        known = np.array([entry is not None for entry in entries], np.bool_)[codes]
        codes = codes[known]
        return Verbs(
            verbs[known],
            last[known],
            np.array([self.weights.get(entry or "", 0) for entry in entries], np.int64)[codes],
            Labels(keys, codes),
            Labels(entries, codes),
        )

    def as_published(self, words: Words) -> Verbs:
        """Every entry as a whole word of the raw text, verb or not. Lemmas get the -s form that it lists."""
        by_first_word = defaultdict(list)
        for entry, weight in self.weights.items():
            verb, space, rest = entry.partition(" ")
            spelled = entry if self._as_spelled else third_person(verb) + space + rest
            if weight and (first := _WORD.match(spelled)):
                by_first_word[first[0]].append((spelled, entry))
        codes, spaces = words.written.codes.tolist(), words.space.tolist()
        pieces = [words.lower[code] + " " * space for code, space in zip(codes, spaces, strict=True)]
        for closing in np.flatnonzero(words.opens_text)[1:] - 1:
            pieces[closing] += "\n"
        text, ends = "".join(pieces), list(accumulate(map(len, pieces)))
        found = [
            (
                bisect_right(ends, word.start()),
                bisect_right(ends, end - 1),
                self.weights[entry],
                spelled,
                entry,
            )
            for word in _WORD.finditer(text)
            for spelled, entry in by_first_word.get(word[0], ())
            if text.startswith(spelled, word.start())
            and not _WORD.match(text, end := word.start() + len(spelled))
        ]
        starts, stops, weights = (np.array([row[i] for row in found], np.int64) for i in range(3))
        return Verbs(
            starts,
            stops,
            weights,
            *(Labels([str(row[i]) for row in found], np.arange(len(found))) for i in (3, 4)),
        )

    def _entry_for(self, lemma: str) -> str | None:
        verb, space, rest = lemma.partition(" ")
        if f"-{lemma}" in self.weights:
            return None
        listed = (form + space + rest for form in _forms(verb) if form + space + rest in self.weights)
        stems = (stem for stem in self._stems if not rest and verb.startswith(stem[:-1]))
        return next(listed, None) or next(stems, None)


def _forms(verb: str) -> tuple[str, str]:
    """Sap et al. list "builds" where the parser gives "build"."""
    verb = verb.lower()
    return verb, third_person(verb)


def agency_list(lexicons: Lexicons) -> AgencyList:
    return _cached(tuple(lexicons.persuasion[name] for name in WEIGHTS), lexicons.agency_as_spelled)


_cached = lru_cache(maxsize=4)(AgencyList)
