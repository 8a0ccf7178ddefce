"""spaCy's attribute ruler and rule lemmatizer as table lookups.

spaCy tries every rule at every token. But a rule reads only a token's spelling, tag and dependency, so each
combination is worked out once. Each token test of each rule is a bit of an integer.
"""

import re
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from spacy.tokens import Doc

from whogets.lexicons.words import MIXER, Labels, distinct

_READS = {"LOWER", "IS_SPACE", "TAG", "DEP"}
_WRITES = {"POS", "MORPH", "LEMMA", "TAG", "DEP"}
_OPERATORS = {"IN", "NOT_IN", "REGEX"}
_MAX_PHRASE_TESTS = 62  # they must fit an int64


class _Test(NamedTuple):
    rule: int
    wants: dict[str, Any]


def can_tabulate(nlp: Any) -> bool:
    rules = nlp.get_pipe("attribute_ruler").patterns
    patterns = [pattern for rule in rules for pattern in rule["patterns"]]
    tests = [test for pattern in patterns for test in pattern]
    return (
        all(set(rule["attrs"]) <= _WRITES for rule in rules)
        and all(set(test) <= _READS for test in tests)
        and all(set(want) <= _OPERATORS for test in tests for want in test.values() if isinstance(want, dict))
        and sum(len(pattern) for pattern in patterns if len(pattern) > 1) <= _MAX_PHRASE_TESTS
    )


class Rules:
    def __init__(self, nlp: Any) -> None:
        self._strings = nlp.vocab.strings
        self._vocab, self._lemmatizer = nlp.vocab, nlp.get_pipe("lemmatizer")
        self._rules = nlp.get_pipe("attribute_ruler").patterns
        patterns = [
            (number, pattern) for number, rule in enumerate(self._rules) for pattern in rule["patterns"]
        ]
        self._tests: list[_Test] = []
        self._phrases: list[tuple[range, int]] = []  # the bits of a longer pattern; the token that it changes
        for number, pattern in sorted(patterns, key=lambda pair: len(pair[1]) == 1):
            if len(pattern) > 1:
                bits = range(len(self._tests), len(self._tests) + len(pattern))
                self._phrases.append((bits, self._rules[number]["index"] % len(pattern)))
            self._tests += [_Test(number, wants) for wants in pattern]
        self._phrase_bits = (1 << sum(len(bits) for bits, _ in self._phrases)) - 1
        self._spelled = {
            word for test in self._tests for word in _listed(test.wants.get("LOWER"))
        }  # the words that some rule names
        self._regex = re.compile("|".join(_regexes(self._tests)) or "(?!)")
        self._passing = cache(self._passing_tests)
        self._attributes = cache(self._set_by)
        self._lemma = cache(self._lemmatize)
        self._token = cache(self._annotate)

    def apply(
        self, columns: dict[str, NDArray[np.uint64]], opens_text: NDArray[np.bool_]
    ) -> dict[str, pl.Series]:
        """The word, lemma, pos, tag and dep of every token."""
        orth, tag, dep = columns["ORTH"], columns["TAG"], columns["DEP"]
        examples, index = distinct(((orth * MIXER ^ tag) * MIXER ^ dep) * MIXER)
        triples = list(zip(*(column[examples].tolist() for column in (orth, tag, dep)), strict=True))
        rows = [self._token(*triple) for triple in triples]
        passed = np.array([row[-1] for row in rows], np.int64)[index]

        fired = np.zeros(len(index), np.int64)
        for bits, changed in self._phrases:
            starts = np.flatnonzero(passed[: max(len(index) - len(bits) + 1, 0)] >> bits[0] & 1)
            for offset, bit in enumerate(bits[1:], 1):
                starts = starts[(passed[starts + offset] >> bit & 1 == 1) & ~opens_text[starts + offset]]
            fired[starts + changed] |= 1 << bits[changed]
        for token in np.flatnonzero(fired).tolist():
            rows.append(self._token(*triples[index[token]], int(fired[token])))
            index[token] = len(rows) - 1
        names = ("word", "lemma", "pos", "tag", "dep")
        return {name: Labels.join([Labels([row[i] for row in rows], index)]) for i, name in enumerate(names)}

    def _annotate(self, orth: int, tag_id: int, dep_id: int, phrases: int = 0) -> tuple[Any, ...]:
        word, tag, dep = self._strings[orth], self._strings[tag_id], self._strings[dep_id]
        lower = word.lower()
        named = lower in self._spelled or self._regex.search(lower)
        passed = (
            self._passing("LOWER", lower if named else None)
            & self._passing("IS_SPACE", word.isspace())
            & self._passing("TAG", tag)
            & self._passing("DEP", dep)
        )
        new = self._attributes(passed & ~self._phrase_bits | phrases)
        pos = new.get("POS", "")
        lemma = new.get("LEMMA") or self._lemma(word, pos, new.get("MORPH", ""))
        return word, lemma, pos, new.get("TAG", tag), new.get("DEP", dep), passed & self._phrase_bits

    def _passing_tests(self, attribute: str, value: Any) -> int:
        return sum(
            1 << bit
            for bit, test in enumerate(self._tests)
            if attribute not in test.wants or _satisfies(value, test.wants[attribute])
        )

    def _set_by(self, passed: int) -> dict[str, str]:
        """Later rules win."""
        numbers = sorted({test.rule for bit, test in enumerate(self._tests) if passed >> bit & 1})
        return {key: value for number in numbers for key, value in self._rules[number]["attrs"].items()}

    def _lemmatize(self, word: str, pos: str, morph: str) -> str:
        token = Doc(self._vocab, [word])[0]
        token.pos_ = pos
        token.set_morph(morph)
        return self._lemmatizer.lemmatize(token)[0]


def _satisfies(value: Any, want: Any) -> bool:
    """None stands for every word that no rule names."""
    if not isinstance(want, dict):
        return bool(value == want)
    return (
        ("IN" not in want or value in want["IN"])
        and value not in want.get("NOT_IN", ())
        and ("REGEX" not in want or (value is not None and bool(re.search(want["REGEX"], value))))
    )


def _listed(want: Any) -> list[Any]:
    return [*want.get("IN", ()), *want.get("NOT_IN", ())] if isinstance(want, dict) else [want]


def _regexes(tests: list[_Test]) -> list[str]:
    wants = (test.wants.get("LOWER") for test in tests)
    return [f"(?:{want['REGEX']})" for want in wants if isinstance(want, dict) and "REGEX" in want]
