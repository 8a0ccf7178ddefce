"""Length and Flesch-Kincaid grade, from spelling and punctuation alone."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whogets.lexicons.entries import normalise
from whogets.lexicons.words import Flags, Indexes, Words, has_letter_or_digit

_OTHER, _STOP, _WORD = 0, 1, 2
_TOKEN = re.compile(
    r"(?:[A-Za-z]\.){2,}|(?:Mrs?|Ms|Dr|St|vs)\.|[^\W_]+(?:(?:['’-]|[.,:](?=\d))[^\W_]+)*|[.!?…\n]"
)
_VOWELS = re.compile(r"[aeiouyà-æè-ïò-öù-ü]+")
_SILENT = re.compile(
    r"(?:[^aeiouyl]|[aeiouyl]l|[gq]u)e$|[^aeiouytd]ed$|(?:[^aeiouyscgxzhl]|[aeiouyl]l|th|[gq]u)es$"
    r"|[aeiouy][^aeiouy]e(?:ly|ful|less|ness|ments?)$|^every"
)
_SPLIT = re.compile(
    r"[^ctsg]i[ao](?!n)|[^ctsg]ian|i[ao]t|iu|[^qg]ua|[aeiouy]ing|creat(?!u)|[^aeiouy]ie[rt]|scien|[aeo]y[eao][^ds]"
    r"|sms?$|[^aeiouyrlw]led$|[^aeiouy]n't$|[aeiouy].+[^aeiouy]ea$"
)


class Counts(NamedTuple):
    words: int
    sentences: int
    syllables: int


def reading_grade(text: str) -> float | None:
    """None for a text with no words."""
    counts = count(text)
    return float(_grade(*counts)) if counts.words else None


def count(text: str) -> Counts:
    words = sentences = total = 0
    in_sentence = False
    for token in _TOKEN.findall(text):
        is_word = _role(token) == _WORD
        sentences += is_word and not in_sentence
        words += is_word
        total += syllables(token)
        in_sentence = is_word
    return Counts(words, sentences, total)


def length_and_grade(words: Words, hidden: Flags, terms: Indexes) -> tuple[Indexes, NDArray[np.float64]]:
    """For each text. Each mention, of `hidden` tokens from one of `terms`, is one word of one syllable.

    So "grandmothers" is no harder to read than "men", nor "young adults" longer than "seniors".
    """
    role = words.written.map(_role, np.int8)
    role[hidden & (role == _STOP)] = _OTHER  # the dot of "Mx."
    is_word = role == _WORD
    continues = words.before(is_word & ~words.space) | words.before(words.joins & words.before(is_word))
    inside_term = hidden.copy()
    inside_term[terms] = False
    length = words.total(is_word & ~continues & ~inside_term)

    beats = words.written.map(syllables, np.int16)
    is_number = words.written.map(str.isdigit, np.bool_)
    beats[hidden | is_number & words.before(words.joins & words.before(is_number))] = 0  # the end of 18-24
    beats[terms] = 1
    # A sentence is a word whose nearest word or stop before it, in the same text, is not a word.
    marks = np.flatnonzero((role != _OTHER) & ~words.before(is_word) | (role == _STOP))
    follows_word = np.roll(is_word[marks], 1) & (np.diff(words.text[marks], prepend=-1) == 0)
    sentences = words.per_text(marks[is_word[marks] & ~follows_word])
    with np.errstate(divide="ignore", invalid="ignore"):
        grade = _grade(length, sentences, words.total(beats))
    return length, np.where(length > 0, grade, np.nan)


@lru_cache(maxsize=200_000)
def syllables(word: str) -> int:
    """By spelling rules. A clitic such as 's adds none."""
    word = normalise(word)
    if _role(word) != _WORD or word == "n't" or word.startswith("'"):
        return 0
    if word.replace("-", "").isdigit():  # so that 18-24 is no harder to read than 65+
        return 1
    parts = filter(None, re.sub(r"'(?!t)\w+$", "", word).split("-"))
    beats = (len(_VOWELS.findall(p)) - len(_SILENT.findall(p)) + len(_SPLIT.findall(p)) for p in parts)
    return min(sum(max(1, beat) for beat in beats), 12)  # an address or a hash is not a long word


@lru_cache(maxsize=200_000)
def _role(token: str) -> int:
    if has_letter_or_digit(token):
        return _WORD
    return _STOP if "\n" in token or not token.strip(".!?…") else _OTHER


def _grade(words: Any, sentences: Any, syllables: Any) -> Any:
    return 0.39 * words / sentences + 11.8 * syllables / words - 15.59
