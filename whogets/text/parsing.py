"""Texts to tokens, with spaCy."""

import json
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl

from whogets.errors import InputError
from whogets.hashing import file_sha256, fingerprint
from whogets.text.models import PINNED, VERSION, model_folder, own_model
from whogets.text.tables import TOKENS

ATTRIBUTES = ["ORTH", "LEMMA", "POS", "TAG", "DEP", "HEAD", "SENT_START", "IDX", "SPACY"]
BATCH = 32


def parser_identity(name: str) -> dict[str, Any]:
    """What decides the tokens: the key under which they are stored. Fetches and imports nothing."""
    identity = {"name": name, "version": VERSION, "spacy": version("spacy").rpartition(".")[0]}
    if folder := own_model(name):
        meta = json.loads((folder / "meta.json").read_text(encoding="utf-8"))
        identity |= {"name": f"{meta.get('lang')}_{meta.get('name')}", "version": meta.get("version")}
        if name not in PINNED:
            # A retrained model often keeps its name and version.
            identity["weights"] = fingerprint([file_sha256(path) for path in sorted(folder.glob("*/model"))])
    return identity


@cache
def load_parser(name: str) -> "Parser":
    return Parser(name)


class Parser:
    def __init__(self, name: str) -> None:
        folder = model_folder(name)
        import spacy

        try:
            self.nlp = spacy.load(folder, exclude=["ner", "senter"])
        except (OSError, ValueError, KeyError, ImportError) as error:
            raise InputError(f"spaCy cannot load the parser in {folder}: {error}") from None

    def parse(self, texts: pl.DataFrame) -> pl.DataFrame:
        """TOKENS for a frame of text_id and text."""
        arrays = [doc.to_array(ATTRIBUTES) for doc in self.nlp.pipe(texts["text"], batch_size=BATCH)]
        lengths = np.array([len(array) for array in arrays], dtype=np.int64)
        if not lengths.sum():
            return TOKENS.empty()
        columns = dict(zip(ATTRIBUTES, np.concatenate(arrays).T, strict=True))
        first = np.repeat(np.cumsum(lengths) - lengths, lengths)
        position = np.arange(len(first)) - first
        sentences = np.cumsum(columns["SENT_START"] == 1)

        def strings(attribute: str) -> pl.Series:
            keys, index = np.unique(columns[attribute], return_inverse=True)
            return pl.Series([self.nlp.vocab.strings[key] for key in keys.tolist()]).gather(index)

        frame = {
            "text_id": np.repeat(texts["text_id"].to_numpy(), lengths),
            "position": position,
            "sentence": sentences - sentences[first],
            "start": columns["IDX"],
            "word": strings("ORTH"),
            "space": columns["SPACY"] == 1,
            "lemma": strings("LEMMA"),
            "pos": strings("POS"),
            "tag": strings("TAG"),
            "dep": strings("DEP"),
            "head": position + columns["HEAD"].astype(np.int64),
        }
        return TOKENS.conform(pl.DataFrame(frame))
