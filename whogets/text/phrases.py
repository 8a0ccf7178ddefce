"""Which phrases of one to four words each masked text holds, as a sparse matrix."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from whogets.text.masking import PLACEHOLDER

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"  # there each character counts as a word
_WORD = rf"[$€£]?\d+(?:[.,]\d+)*%?|[{_UNSPACED}]|[\w&&[^_{_UNSPACED}]]+(?:'[a-z]+)?"
_TOKEN = rf"{_WORD}|\p{{Extended_Pictographic}}|[.!?:;\n]"
_BREAKS = [".", "!", "?", ":", ";", "\n"]


class Phrases(NamedTuple):
    holds: sparse.csr_array  # a row for each text, and a column for each phrase
    words: np.ndarray  # each phrase's words, as places in the vocabulary; -1 past its end
    vocabulary: pl.Series

    def spelled(self, words: np.ndarray | list[int]) -> str:
        return " ".join(self.vocabulary[int(word)] for word in words if word >= 0)


def words_of(texts: pl.Series) -> pl.DataFrame:
    """`text` (its number) and `word`, in order. A mention ends a phrase, as a full stop does."""
    plain = texts.fill_null("").str.replace_all(PLACEHOLDER, ".", literal=True).str.replace_all("’", "'")
    tokens = plain.str.to_lowercase().str.extract_all(_TOKEN).alias("word").to_frame().with_row_index("text")
    return tokens.explode("word", empty_as_null=False).with_columns(
        word=pl.when(~pl.col("word").is_in(_BREAKS)).then("word")
    )


def count_words(texts: pl.Series) -> pl.Series:
    """In any language, with no parser. A mention is one word."""
    plain = texts.str.replace_all(PLACEHOLDER, " x ", literal=True).str.replace_all("’", "'")
    return plain.str.count_matches(_WORD)


def phrases_of(texts: pl.Series, longest: int = 4, vocabulary: pl.Series | None = None) -> Phrases:
    """Single words that two texts hold, or those of `vocabulary`, and longer phrases that three hold."""
    tokens = words_of(texts)
    if vocabulary is None:
        counts = tokens.drop_nulls().unique()["word"].value_counts()
        vocabulary = counts.filter(pl.col("count") > 1)["word"].sort()
    places = pl.DataFrame({"word": vocabulary}).with_row_index("place")
    word = (
        tokens.join(places, on="word", how="left", maintain_order="left")["place"]
        .cast(pl.Int64)
        .fill_null(-1)
        .to_numpy()
    )
    text, size = tokens["text"].to_numpy(), len(vocabulary)
    starts = np.flatnonzero(word >= 0)
    phrase, words = word[starts], np.arange(size)[:, None]
    blocks, spellings = [_presence(text[starts], phrase, len(texts), size)], [words]
    # Only a frequent phrase can begin a longer frequent one.
    for length in range(1, longest):
        ends = np.minimum(starts + length, len(word) - 1)
        goes_on = (ends == starts + length) & (word[ends] >= 0) & (text[ends] == text[starts])
        starts, keys = starts[goes_on], phrase[goes_on] * size + word[ends[goes_on]]
        distinct, phrase = np.unique(keys, return_inverse=True)
        holds = _presence(text[starts], phrase, len(texts), len(distinct))
        frequent = np.diff(holds.indptr) >= 3
        words = np.c_[words[distinct[frequent] // max(size, 1)], distinct[frequent] % max(size, 1)]
        starts, phrase = starts[frequent[phrase]], (np.cumsum(frequent) - 1)[phrase[frequent[phrase]]]
        blocks.append(holds[:, frequent])
        spellings.append(words)
    padded = [np.pad(part, ((0, 0), (0, longest - part.shape[1])), constant_values=-1) for part in spellings]
    return Phrases(sparse.hstack(blocks, "csr"), np.vstack(padded), vocabulary)


def _presence(text: np.ndarray, phrase: np.ndarray, texts: int, phrases: int) -> sparse.csc_array:
    holds = sparse.csc_array((np.ones(len(text), np.float32), (text, phrase)), (texts, phrases))
    holds.data[:] = 1
    return holds
