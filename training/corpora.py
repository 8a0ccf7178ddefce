"""The labelled data, read as the scorers read any message.

GoEmotions: Demszky et al. 2020, Apache-2.0. Formality: Pavlick and Tetreault 2016 and Lahiri 2015, CC BY 3.0.
"""

import re
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import spacy

from whogets.lexicons.catalogue import load_lexicons
from whogets.text.masking import identity_mask
from whogets.text.tables import TOKENS

GENRES = ("answers", "blog", "email", "news")
TOKENISED_GENRES = ("answers", "email")


def emotion_labels(data: Path) -> list[str]:
    return (data / "goemotions" / "emotions.txt").read_text(encoding="utf-8").split()


def emotion_split(data: Path, split: str) -> tuple[list[str], np.ndarray]:
    """Comments, and a 0 or 1 for each comment and label."""
    lines = (data / "goemotions" / f"{split}.tsv").read_text(encoding="utf-8").rstrip("\n").split("\n")
    rows = [line.split("\t") for line in lines]
    labels = np.zeros((len(rows), len(emotion_labels(data))), dtype=np.float32)
    for number, row in enumerate(rows):
        labels[number, [int(label) for label in row[1].split(",")]] = 1
    # The release hides names and religions. Any name stands in for them, and is masked like any other.
    return [re.sub(r"\[(NAME|RELIGION)\]", "Emily", row[0]) for row in rows], labels


def formality_sentences(data: Path) -> pl.DataFrame:
    """genre, text and the mean rating, from -3 to 3."""
    rows = []
    for genre in GENRES:
        content = (data / "formality" / f"{genre}.tsv").read_bytes().decode("cp1252", errors="replace")
        for line in content.rstrip("\n").split("\n"):
            rating, _, _, text = line.rstrip("\r").split("\t", 3)
            rows.append((genre, untokenise(text) if genre in TOKENISED_GENRES else text, float(rating)))
    return pl.DataFrame(rows, schema=["genre", "text", "rating"], orient="row")


def untokenise(text: str) -> str:
    """Two genres come with their tokens spaced out, and a model must not learn the genre from that."""
    text = re.sub(r"``|''", '"', text).replace("-LCB-", "{").replace("-RCB-", "}")
    text = re.sub(r"(?i) (n't|'s|'m|'re|'ve|'ll|'d)\b", r"\1", text)
    text = re.sub(r"(?i)\b(can) (not)\b", r"\1\2", text)
    text = re.sub(r'" (.*?) "', r'"\1"', text)
    return re.sub(r"([($]) ", r"\1", re.sub(r" ([.,;:!?%)])", r"\1", text))


def tokens_and_identity(texts: list[str]) -> tuple[pl.DataFrame, pl.Series]:
    """The columns that the scorers read, which need no parse. The text_id of each text is its index."""
    rows = [
        (number, token.i, token.text, bool(token.whitespace_))
        for number, document in enumerate(_tokenizer().pipe(texts))
        for token in document
    ]
    schema = {name: TOKENS.schema[name] for name in ("text_id", "position", "word", "space")}
    tokens = pl.DataFrame(rows, schema=schema, orient="row")
    return tokens, identity_mask(tokens, load_lexicons())


@cache
def _tokenizer():
    return spacy.blank("en").tokenizer
