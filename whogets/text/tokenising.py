"""Cuts texts into tokens much as spaCy does, with no model, for work that needs spelling alone."""

import re
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np
import polars as pl

from whogets.lexicons.words import Coded, Labels, spread

BATCH_BYTES = 1_000_000
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Chinese, Japanese and Korean: a token a character
# `\w` lacks combining accents, and the vowel signs of Arabic, Hebrew and the scripts of South Asia.
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u05b0-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0e4e])"
_CLITIC = rf"(?i:['’](?:s|ll|re|ve|d|m)|n['’]t)(?!{_LETTER})"
_TOKEN = re.compile(
    r"(?:https?://|www\.)\S*[\w/]|[a-zA-Z0-9][\w.+-]{0,63}@[\w-]+(?:\.[\w-]+)+"
    r"|(?:Mrs?|Ms|Dr|Prof|Jr|St)\.|(?:[A-Z]\.)+(?!\w)|\d+(?:[.,:]\d+)+"
    rf"|{_CLITIC}|(?:(?!{_CLITIC}){_LETTER})+(?:(?!{_CLITIC})['’]{_LETTER}+)*|\s+|.",
)


@lru_cache(maxsize=200_000)
def split(piece: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(piece)) or ("",)


def batches(texts: pl.Series) -> list[slice]:
    """Runs of texts whose tokens fit in memory."""
    batch = np.cumsum(texts.str.len_bytes().fill_null(0).to_numpy() + 1, dtype=np.int64) // BATCH_BYTES
    starts = np.flatnonzero(np.diff(batch, prepend=-1)).tolist()
    return [slice(start, end) for start, end in pairwise([*starts, len(texts)])]


def tokenise(texts: pl.Series) -> pl.DataFrame:
    """position, word and space, which spell the texts exactly. Every text has a token, if an empty one.

    Python sees each distinct piece between spaces once.
    """
    lists = texts.fill_null("").str.split(" ")
    pieces = Coded(lists.explode())
    parts = list(map(split, pieces.values))
    sizes = np.fromiter(map(len, parts), np.int64, len(parts))
    size = sizes.take(pieces.codes)
    codes = spread((np.cumsum(sizes) - sizes).take(pieces.codes), size)
    piece_ends = np.cumsum(size)
    text_ends = piece_ends[np.cumsum(lists.list.len().to_numpy(), dtype=np.int64) - 1]
    space = np.zeros(len(codes), np.bool_)
    space[piece_ends - 1] = True
    space[text_ends - 1] = False
    lengths = np.diff(text_ends, prepend=0)
    position = np.arange(len(codes)) - np.repeat(text_ends - lengths, lengths)
    word = Labels.join([Labels(list(chain.from_iterable(parts)), codes)])
    return pl.DataFrame({"position": position, "word": word, "space": space})
