"""Finds the names that the masking left, by what a whole sample shows and one text cannot."""

import polars as pl

from whogets.text.masking import PLACEHOLDER
from whogets.text.ordinary import is_english, is_name

_SLOT, _MOST_TEXTS = "\ue000", 1000
_IN_SLOTS = 0.8  # of a word's uses
_WORD = r"[\p{L}\p{M}]+"
_UNCAPITALISED = r"\b[\p{Ll}\p{Arabic}\p{Hebrew}\p{Devanagari}]+\b"


def uncapitalised(texts: pl.Series) -> pl.Series:
    """The distinct words that are written with no capital."""
    return texts.str.extract_all(_UNCAPITALISED).explode(empty_as_null=False).drop_nulls().unique()


def missed_names(texts: pl.Series, words: pl.Series, english: bool) -> pl.Series:
    """Known names in lower case, and unknown words that stand only where other texts have a name.

    The texts are masked, and in one language, and `words` are their `uncapitalised` ones.
    A place is the two tokens on either side.
    """
    known = list(filter(is_name, words))
    unknown = [word for word in words if not (english and is_english(word))]
    some = texts.gather_every(len(texts) // _MOST_TEXTS + 1).str.replace_all(PLACEHOLDER, _SLOT, literal=True)
    tokens = some.str.extract_all(rf"{_WORD}|\S").alias("word").to_frame().with_row_index("text")
    word, text = pl.col("word"), pl.col("text")
    around = [
        pl.when(text.shift(step) == text).then(word.shift(step)).alias(str(step)) for step in (2, 1, -1, -2)
    ]
    uses = tokens.explode("word", empty_as_null=False).select(word, place=pl.struct(around).hash())
    # In other languages the list of names holds many ordinary words.
    slots = uses.filter(word.is_in([_SLOT, *known] if english else [_SLOT]))["place"].unique().implode()
    shares = uses.filter(word.is_in(unknown)).group_by("word").agg(pl.col("place").is_in(slots).mean())
    return pl.Series([*known, *shares.filter(pl.col("place") >= _IN_SLOTS)["word"]], dtype=pl.String)
