"""The notation of a list's entries.

ambitious        that word, in any case
assert*          every word that begins so
achieve+         the word and its regular inflections
self reliant     a phrase, written with spaces or hyphens
take|took part   alternatives for one word of a phrase
old (people)     `old`, but only before `people`; context may also come first
-harmony         an exception: not a hit, whatever else in the list matches it
"""

import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

MAX_WORDS = 12
MAX_SPELLINGS = 10_000

_SHAPE = re.compile(r"(?:\((\w[^()]*)\) )?(.+?)(?: \((\w[^()]*)\))?")
_CLITIC = re.compile(r"(.+?)(n't|'s|'ll|'re|'ve|'d|'m)")
_FUSED = {"cannot": ("can", "not"), "gonna": ("gon", "na"), "gotta": ("got", "ta")}
_PLAIN = str.maketrans({"’": "'", "‘": "'", "ʼ": "'", "‐": "-", "‑": "-"})


class Pattern(NamedTuple):
    """One spelling of an entry, token by token. A part that ends in * is a stem."""

    parts: tuple[str, ...]
    before: int  # leading parts that are context only
    after: int


def normalise(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).lower().translate(_PLAIN)


def tidy(entry: str) -> str:
    """The entry as it is stored. Raises ValueError, with the fix, for one that can never match."""
    entry = re.sub(r" ?\| ?", "|", " ".join(normalise(entry).split()))
    words = entry.removeprefix("-").split()
    if any(option.startswith("*") for word in words for option in word.strip("()").split("|")):
        raise ValueError(f"{entry!r} has a word that begins with *. A * can only end a stem, as in assert*")
    if re.search(r"\w\*[^\w\s|)-]", entry) or re.search(r"[\x00-\x1f]", entry):
        raise ValueError(f"{entry!r} has stray characters, so it would match nothing. Remove them")
    if len(words) > MAX_WORDS or math.prod(map(len, map(_forms, words))) > MAX_SPELLINGS:
        raise ValueError(f"{entry[:60]!r} is too long for one entry. Separate entries with commas")
    return entry


def is_exception(entry: str) -> bool:
    return entry.startswith("-") and len(entry) > 1


def patterns(entry: str) -> Iterator[Pattern]:
    if entry.isalpha() and entry not in _FUSED:
        yield Pattern((entry,), 0, 0)
        return
    shape = _SHAPE.fullmatch(entry[is_exception(entry) :].strip())
    assert shape
    for before, core, after in product(*(_spellings(phrase or "") for phrase in shape.groups())):
        if core:
            yield Pattern(before + core + after, len(before), len(after))


def third_person(verb: str) -> str:
    """Also a noun's plural."""
    if verb in ("be", "have", "do", "go"):
        return {"be": "is", "have": "has"}.get(verb, verb + "es")
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "x", "z", "ch", "sh")) else "s")


def inflections(word: str) -> list[str]:
    """Some are not words, which does no harm."""
    if word.endswith("e"):
        endings = [word + "d", (word if word.endswith("ee") else word[:-1]) + "ing"]
    elif re.search(r"[^aeiou]y$", word):
        endings = [word[:-1] + "ied", word + "ing"]
    else:
        stems = [word]
        if re.search(r"(?:^|[^aeiou]|qu)[aeiou][^aeiouwxy]$", word):
            # One syllable always doubles its last letter: `hop+` must not take "hoping".
            one_syllable = len(re.findall("[aeiou]+", word)) == 1
            stems = [word + word[-1]] if one_syllable else [word, word + word[-1]]
        endings = [stem + ending for stem in stems for ending in ("ed", "ing")]
    return [word, third_person(word), *endings]


def _spellings(phrase: str) -> list[tuple[str, ...]]:
    choices = [[split for form in _forms(word) for split in _splits(form)] for word in phrase.split()]
    return [sum(choice, ()) for choice in product(*choices)]


def _forms(word: str) -> list[str]:
    options = [option for option in word.split("|") if option] or [word]
    return [
        form
        for option in options
        for form in (inflections(option[:-1]) if re.search(r"[a-z]{2}\+$", option) else [option])
    ]


def _splits(word: str) -> list[tuple[str, ...]]:
    """The ways in which spaCy may cut a word into tokens. Hyphens between tokens are skipped."""
    if word.removesuffix("*").isalpha() and word not in _FUSED:
        return [(word,)]
    pieces: list[str] = []
    for piece in filter(None, word.split("-")):
        clitic = _CLITIC.fullmatch(piece)
        pieces += _FUSED.get(piece) or (clitic.groups() if clitic else [piece])
    at_every_mark = re.findall(r"\w+\*?|[^\w*-]", word)
    ways = [(word,), tuple(pieces), () if word.startswith("'") else tuple(at_every_mark)]
    return list(dict.fromkeys(filter(None, ways)))
