"""What the style scorers read: words in one spelling, with people masked, in sentences.

Nothing here uses a tag, a parse or a vector, so the choice of parser cannot move a style score.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import polars as pl

from whogets.text.traits import listed

DATA = files("whogets.measures.style") / "data"

EDGE, PERSON, UNKNOWN, NUMBER, LINK, SYMBOL = range(6)
SPECIAL_WORDS = ("<edge>", "<person>", "<unknown>", "<number>", "<link>", "<symbol>")

_PUNCTUATION = str.maketrans(
    {**dict.fromkeys("‘’‚´`ʼ", "'"), **dict.fromkeys("“”„«»", '"'), **dict.fromkeys("–—―", "-")}
    | dict.fromkeys("\ufe0f\u200d\U0001f3fb\U0001f3fc\U0001f3fd\U0001f3fe\U0001f3ff")  # emoji skin tones
)
_SAME_WORD = {"an": "a", "''": '"', "--": "-", "..": "..."}  # "an Asian" and "a Black" must read alike
_STRETCHED = re.compile(r"(.)\1{2,}")
_LINK = re.compile(r"^https?:|^www\.|\w@\w|\.(com|org|net|gov|edu)\b")
_CONTRACTION = re.compile(r"(n't|'m|'re|'ve|'ll|'d|(?<=^y')all)$")
_STOP = re.compile(r"\.|[.!?]*[!?][.!?]*")


class Shape(IntEnum):
    NONE = 0
    LOWER = 1
    CAPITAL = 2
    UPPER = 3
    STRETCHED = 4
    CAPITAL_LETTER = 5


class Kind(IntEnum):
    SPACE = 0
    NEWLINE = 1
    STOP = 2
    MARK = 3
    NUMBER = 4  # this and the next can open a sentence
    WORD = 5


class Word(NamedTuple):
    row: int
    shape: Shape
    kind: Kind


@dataclass(frozen=True)
class Sentences:
    words: np.ndarray  # rows of the vocabulary
    shapes: np.ndarray
    starts: np.ndarray  # index of each sentence's first word
    text_ids: np.ndarray  # of each sentence

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts, append=len(self.words))

    @property
    def log_lengths(self) -> np.ndarray:
        """Centred, and capped where the training sentences end."""
        return np.log(np.minimum(self.lengths, 60)) - 2.5

    def average(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each text's id, and the mean of its sentences' rows of `scores`."""
        first = np.flatnonzero(np.append(True, self.text_ids[1:] != self.text_ids[:-1]))
        counts = np.diff(first, append=len(scores))[:, None]
        return self.text_ids[first], np.add.reduceat(scores, first) / counts


def spelling(word: str) -> str:
    plain = unicodedata.normalize("NFKC", word.translate(_PUNCTUATION)).lower()
    return _SAME_WORD.get(plain, plain)


class Vocabulary:
    """Ordinary words. The models have one row for a mention and for any capitalised word outside these."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = [*SPECIAL_WORDS, *words]
        self._rows = {word: row for row, word in enumerate(self.words) if row >= len(SPECIAL_WORDS)}
        self._describe = lru_cache(200_000)(self._look_up)

    def _look_up(self, word: str) -> Word:
        if word.isspace():
            return Word(EDGE, Shape.NONE, Kind.NEWLINE if "\n" in word else Kind.SPACE)
        plain = spelling(word)
        if plain in ("'s", "'"):
            return Word(self._rows.get(plain, SYMBOL), Shape.NONE, Kind.MARK)
        if _LINK.search(plain):
            return Word(LINK, Shape.NONE, Kind.WORD)
        if not any(letter.isalnum() for letter in plain):
            return self._mark(plain)
        if plain[0].isdigit() or not any(letter.isalpha() for letter in plain):
            return Word(NUMBER, Shape.NONE, Kind.NUMBER)
        capital = word[0].isupper()
        shape = Shape.CAPITAL if capital else Shape.LOWER
        if word.isupper():
            shape = Shape.UPPER if len(word) > 1 else Shape.CAPITAL_LETTER
        forms = [plain, plain.strip(".-'*")]
        if _STRETCHED.search(plain):
            shape, forms = Shape.STRETCHED, [_STRETCHED.sub(r"\1", plain), _STRETCHED.sub(r"\1\1", plain)]
        elif contraction := _CONTRACTION.search(plain):  # the tokenizer leaves DON'T and Y'all whole
            forms.append(contraction[0])
        row = next(filter(None, map(self._rows.get, forms)), None)
        return Word(row or (PERSON if capital else UNKNOWN), shape, Kind.WORD)

    def _mark(self, plain: str) -> Word:
        if not plain:
            return Word(EDGE, Shape.NONE, Kind.SPACE)
        plain = _STRETCHED.sub(r"\1\1\1", plain)
        kind = Kind.STOP if _STOP.fullmatch(plain) else Kind.MARK
        return Word(self._rows.get(plain) or self._rows.get(plain[0], SYMBOL), Shape.NONE, kind)

    def read(self, tokens: pl.DataFrame, identity: pl.Series) -> "Masked":
        types = tokens["word"].unique(maintain_order=True)
        described = np.array([self._describe(word) for word in types], dtype=np.int32).reshape(-1, 3)
        index = tokens["word"].cast(pl.Enum(types)).to_physical().to_numpy()
        rows, shapes, kinds = described[index].T
        return Masked(tokens, identity.to_numpy(), rows, shapes, kinds)


@cache
def load_vocabulary() -> Vocabulary:
    return Vocabulary(listed("words"))


class Masked:
    """Tokens in which each mention of a person or group, however many words long, is one placeholder."""

    def __init__(
        self,
        tokens: pl.DataFrame,
        identity: np.ndarray,
        rows: np.ndarray,
        shapes: np.ndarray,
        kinds: np.ndarray,
    ) -> None:
        self._tokens, self._rows, self._shapes = tokens, rows, shapes
        self._text_ids = tokens["text_id"].to_numpy()
        self._first = (tokens["position"] == 0).to_numpy()
        self._kinds = np.where(identity, Kind.WORD, kinds)
        self._opens = self._sentence_openings()
        self._person = identity

    def sentences(self) -> Sentences:
        proper = self._person | (self._rows == PERSON)
        kept = ~(proper & self._after(proper)) & (self._kinds > Kind.NEWLINE)
        number = np.cumsum(self._opens)[kept]
        starts = np.flatnonzero(np.diff(number, prepend=0))
        return Sentences(
            np.where(proper, PERSON, self._rows)[kept],
            np.where(proper, Shape.NONE, self._shapes)[kept],
            starts,
            self._text_ids[kept][starts],
        )

    def texts(self, placeholder: str) -> pl.DataFrame:
        """text_id and the masked text, for a classifier with a tokenizer of its own."""
        last = ~(self._person & self._before(self._person))
        word = pl.when(pl.Series(self._person)).then(pl.lit(placeholder)).otherwise("word")
        spaced = word + pl.when("space").then(pl.lit(" ")).otherwise(pl.lit(""))
        pieces = self._tokens.select("text_id", text=spaced).filter(pl.Series(last))
        text = pl.col("text").str.join().str.replace_all("[‘’]", "'").str.replace_all("[“”]", '"')
        articles = text.str.replace_all(rf"\b([Aa])n ({re.escape(placeholder)})", "$1 $2")
        return pieces.group_by("text_id", maintain_order=True).agg(articles)

    def _sentence_openings(self) -> np.ndarray:
        """The first token of a text, and the first word after a full stop or a line break."""
        kinds, place = self._kinds, np.arange(len(self._kinds))
        ends = (kinds == Kind.STOP) | (kinds == Kind.NEWLINE)
        list_number = (kinds == Kind.NUMBER) & np.append(ends[1:] & ~self._first[1:], False)
        word = (kinds >= Kind.NUMBER) & ~list_number

        def latest(flags: np.ndarray) -> np.ndarray:
            return np.maximum.accumulate(np.where(flags, place, -1))

        previous_word = np.append(-1, latest(word)[:-1])
        return self._first | (word & (previous_word >= latest(self._first)) & (latest(ends) > previous_word))

    def _after(self, flags: np.ndarray) -> np.ndarray:
        """Tokens that follow a flagged one in their sentence."""
        return np.append(False, flags[:-1]) & ~self._opens

    def _before(self, flags: np.ndarray) -> np.ndarray:
        return np.append((flags & ~self._opens)[1:], False)
