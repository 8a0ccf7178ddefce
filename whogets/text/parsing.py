"""Texts to tokens, with spaCy."""

import json
import threading
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import ThreadpoolController

from whogets.core.errors import InputError
from whogets.core.hashing import file_sha256, fingerprint
from whogets.text.loading import load_model
from whogets.text.models import PINNED, VERSION, model_folder, own_model
from whogets.text.tables import TOKENS

PARSING_VERSION = 1  # raise it when the same model would give other tokens
STRINGS = {"word": "ORTH", "lemma": "LEMMA", "pos": "POS", "tag": "TAG", "dep": "DEP"}
ATTRIBUTES = [*STRINGS.values(), "HEAD", "SENT_START", "IDX", "SPACY"]
GROUP_CHARACTERS = 300_000  # of the texts whose Docs are in memory at once
MAX_VOCABULARY = 150_000  # every cache grows with spaCy's vocabulary; past this size they all start afresh


def parser_identity(name: str) -> dict[str, Any]:
    """What decides the tokens: the key under which they are stored. Fetches and imports nothing."""
    identity = {"name": name, "version": VERSION, "spacy": version("spacy").rpartition(".")[0]}
    if PARSING_VERSION > 1:  # the tokens of version 1 are stored under an identity without it
        identity["glue"] = str(PARSING_VERSION)
    if folder := own_model(name):
        try:
            meta = dict(json.loads((folder / "meta.json").read_bytes()))
        except (ValueError, TypeError):
            raise InputError(f"{folder / 'meta.json'} is damaged. Install or save the model again.") from None
        identity |= {"name": f"{meta.get('lang')}_{meta.get('name')}", "version": str(meta.get("version"))}
        if name not in PINNED:
            # A retrained model often keeps its name and version.
            identity["weights"] = fingerprint([file_sha256(path) for path in sorted(folder.glob("*/model"))])
    return identity


@cache
def load_parser(name: str) -> "Parser":
    return Parser(name)


class Parser:
    """Gives the tokens of plain `nlp.pipe`; with spaCy's standard English models, several times faster."""

    def __init__(self, name: str, *, shortcuts: bool = True) -> None:
        self._folder, self._use_shortcuts = model_folder(name), shortcuts
        self._lock = threading.Lock()
        self._load()
        self._blas = ThreadpoolController().select(user_api="blas")

    def _load(self) -> None:
        self._nlp, standard = load_model(self._folder)
        self._known_at_load = len(self._nlp.vocab)
        from whogets.text.network import Network
        from whogets.text.rules import Rules, can_tabulate

        usable = self._use_shortcuts and standard and can_tabulate(self._nlp)
        self._shortcuts = (Network(self._nlp), Rules(self._nlp)) if usable else None

    def parse(self, texts: pl.DataFrame) -> pl.DataFrame:
        """TOKENS for a frame of text_id and text. An empty text has none."""
        pairs = zip(texts["text_id"].to_list(), texts["text"].to_list(), strict=True)
        # Our products are too small to gain from threads, which would also change their rounding.
        with self._lock, self._blas.limit(limits=1):
            frames = [self._parse_group(group) for group in _groups(pairs)]
        return pl.concat(frames, rechunk=True) if frames else TOKENS.empty()

    def _parse_group(self, texts: list[tuple[int, str]]) -> pl.DataFrame:
        if len(self._nlp.vocab) - self._known_at_load > MAX_VOCABULARY:
            self._load()
        docs = [self._nlp.make_doc(text) for _, text in texts]
        if not self._shortcuts:
            docs = list(self._nlp.pipe(docs, batch_size=32))
        lengths = np.array([len(doc) for doc in docs])
        first = np.repeat(np.cumsum(lengths) - lengths, lengths)
        position = np.arange(len(first)) - first
        if self._shortcuts:
            network, rules = self._shortcuts
            columns = network.annotate(docs)
            strings = rules.apply(columns, position == 0)
        else:
            arrays = np.concatenate([doc.to_array(ATTRIBUTES) for doc in docs])
            columns = dict(zip(ATTRIBUTES, arrays.T, strict=True))
            strings = {name: self._strings(columns[attribute]) for name, attribute in STRINGS.items()}
        sentences = np.cumsum(columns["SENT_START"] == 1)
        table = strings | {
            "text_id": np.repeat(np.array([text_id for text_id, _ in texts], np.uint64), lengths),
            "position": position.astype(np.int32),
            "sentence": (sentences - sentences[first]).astype(np.int32),
            "start": columns["IDX"].astype(np.int32),
            "space": columns["SPACY"] == 1,
            "head": (position + columns["HEAD"].astype(np.int64)).astype(np.int32),
        }
        return pl.DataFrame([pl.Series(name, table[name]) for name in TOKENS.schema])

    def _strings(self, hashes: Any) -> pl.Series:
        distinct, index = np.unique(hashes, return_inverse=True)
        return pl.Series([self._nlp.vocab.strings[key] for key in distinct.tolist()]).gather(index)


def _groups(texts: Iterable[tuple[int, str]]) -> Iterator[list[tuple[int, str]]]:
    group: list[tuple[int, str]] = []
    size = 0
    for text_id, text in texts:
        if text:
            group.append((text_id, text))
            if (size := size + len(text)) >= GROUP_CHARACTERS:
                yield group
                group, size = [], 0
    if group:
        yield group
