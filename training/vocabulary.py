"""Chooses the scorers' vocabulary, and describes each word by its pretrained vector.

The vectors (en_core_web_lg, MIT) are folded into the trained weights; scoring does not need them.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl
import srsly
from spacy.strings import get_string_id

from whogets.measures.style.words import SPECIAL_WORDS, spelling
from whogets.text.models import model_folder

SIZE = 56_000
RAREST = 1_000_000
# Capitalised more often than not, or rare in the vectors' source, but no names.
ALWAYS = """i oh ah ahh aw aww ok nah yep yup hmm amen god lets na omg wtf imo fyi xd :d :p ;d =d
mr. mrs. ms. dr. prof. a.m. p.m. e.g. i.e. mr mrs ms mx miss dr prof professor doctor"""


class Pretrained:
    def __init__(self) -> None:
        folder = model_folder("en_core_web_lg") / "vocab"
        self._rows = srsly.read_msgpack(folder / "key2row")
        self._ranks = {key: rank for rank, key in enumerate(self._rows)}  # keys are in order of frequency
        self._vectors = np.load(folder / "vectors", mmap_mode="r")
        self.strings = json.loads((folder / "strings.json").read_text(encoding="utf-8"))

    def rank(self, word: str) -> int:
        return self._ranks.get(get_string_id(word), RAREST)

    def features(self, words: list[str]) -> np.ndarray:
        """Each word's vector, rarity and length, on comparable scales."""
        features = np.zeros((len(words), self._vectors.shape[1] + 2), dtype=np.float32)
        for number, word in enumerate(words):
            if word in SPECIAL_WORDS:
                continue
            if (row := self._rows.get(get_string_id(word))) is not None:
                features[number, :-2] = self._vectors[row]
            features[number, -2:] = np.log(min(self.rank(word), 100_000) + 10) / 5 - 1, len(word) / 4 - 1
        return features


def first_names(data: Path) -> dict[str, float]:
    """The percentage of women or of men with each name in the 1990 US Census."""
    shares: dict[str, float] = {}
    for file in sorted((data / "names").glob("census1990_*")):
        for name, share in re.findall(r"([A-Z]+) +([\d.]+)", file.read_text(encoding="ascii")):
            shares[name.lower()] = max(float(share), shares.get(name.lower(), 0))
    return shares


def given_names(data: Path) -> set[str]:
    """Those of the Census and of Tzioumis 2018, whose row "ALL OTHER FIRST NAMES" is no name."""
    recent = pl.read_csv(data / "names" / "tzioumis_firstnames.csv", columns=["firstname"])["firstname"]
    return {*first_names(data), *filter(str.isalpha, recent.str.to_lowercase())}


def choose_words(pretrained: Pretrained, seen: Iterable[str], data: Path) -> list[str]:
    """The commonest words that are not mostly names."""
    any_name = given_names(data)

    def ordinary(word: str) -> bool:
        capitalised = min(pretrained.rank(word.capitalize()), pretrained.rank(word.upper()))
        return pretrained.rank(word) <= capitalised * (1.2 if word in any_name else 2.5)

    # Emoji and newer slang come from the training comments.
    counts = Counter(spelling(word) for word in seen if word == word.lower())
    common = [word for word, count in counts.most_common() if count >= 3 and re.fullmatch(r"[^\s\d]+", word)]
    listed = sorted(filter(re.compile(r"[a-z]{1,20}").fullmatch, pretrained.strings), key=pretrained.rank)
    words = [*ALWAYS.split(), *filter(ordinary, [*common, *listed[: 2 * SIZE]])]
    return sorted(list(dict.fromkeys(words))[:SIZE])
