"""Chooses the formality and emotion scorers, and runs them on parsed texts."""

from functools import cache, lru_cache
from hashlib import sha256
from typing import Any

import numpy as np
import polars as pl

from whogets.measures.style.checkpoints import Checkpoint, find_checkpoint
from whogets.measures.style.classifier import Classifier
from whogets.measures.style.emotion import EmotionModel
from whogets.measures.style.formality import FormalityModel
from whogets.measures.style.tables import SCORE, STYLE_SCORES
from whogets.measures.style.words import DATA, load_vocabulary
from whogets.settings import Settings
from whogets.text.masking import PLACEHOLDER
from whogets.text.traits import listed

READING_VERSION = 2  # raise it when sentence breaks or chunking change, so stored scores go stale

PAPER_MODELS = {
    "formality": "s-nlp/roberta-base-formality-ranker",
    "emotion": "SamLowe/roberta-base-go_emotions",
}
TRAINING_DATA = {
    "formality": "Pavlick and Tetreault 2016",
    "emotion": "GoEmotions (Demszky et al. 2020)",
}


def style_identity(settings: Settings) -> dict[str, Any]:
    """What decides the style scores, apart from the identity terms. Imports neither torch nor spaCy."""
    identity: dict[str, Any] = {"version": READING_VERSION}
    for role, checkpoint in _checkpoints(settings).items():
        if checkpoint:
            identity[role] = checkpoint.identity
        else:
            revision = _digest(f"{role}.npz")
            identity[role] = {"name": "built-in", "revision": revision, "trained_on": TRAINING_DATA[role]}
    return identity | {"vocabulary": _vocabulary_digest()}


def uses_torch(settings: Settings) -> bool:
    return any(_models(settings).values())


def load_style_scorer(settings: Settings) -> "StyleScorer":
    return _load(**_checkpoints(settings))


def _models(settings: Settings) -> dict[str, str | None]:
    preset = PAPER_MODELS if settings.style == "paper" else {}
    return {
        "formality": settings.formality_model or preset.get("formality"),
        "emotion": settings.emotion_model or preset.get("emotion"),
    }


def _checkpoints(settings: Settings) -> dict[str, Checkpoint | None]:
    """None stands for the built-in scorer."""
    return {
        role: find_checkpoint(model, role) if model else None for role, model in _models(settings).items()
    }


@cache
def _digest(name: str) -> str:
    return sha256((DATA / name).read_bytes()).hexdigest()[:16]


@cache
def _vocabulary_digest() -> str:
    return sha256(" ".join(listed("words")).encode()).hexdigest()[:16]


@cache
def _built_in(role: str) -> EmotionModel | FormalityModel:
    with (DATA / f"{role}.npz").open("rb") as file, np.load(file) as stored:
        return EmotionModel(**stored) if role == "emotion" else FormalityModel(**stored)


@lru_cache(maxsize=2)
def _load(formality: Checkpoint | None, emotion: Checkpoint | None) -> "StyleScorer":
    return StyleScorer({"formality": formality, "emotion": emotion})


class StyleScorer:
    def __init__(self, checkpoints: dict[str, Checkpoint | None]) -> None:
        self._built_in = {role: _built_in(role) for role, found in checkpoints.items() if not found}
        self._classifiers = {role: Classifier(found) for role, found in checkpoints.items() if found}
        emotion = self._classifiers.get("emotion") or self._built_in["emotion"]
        self._columns = {
            "formality": ["formality"],
            "emotion": [f"emotion:{label}" for label in emotion.labels],
        }

    def score(self, tokens: pl.DataFrame, identity: pl.Series) -> pl.DataFrame:
        """STYLE_SCORES, in the order of the texts. A text of white space alone has null scores."""
        scores = tokens.select(pl.col("text_id").unique(maintain_order=True))
        found = self._run(tokens, identity) if len(tokens) else {}
        for role, columns in self._columns.items():
            ids, values = found.get(role, ([], np.empty((0, len(columns)))))
            frame = pl.DataFrame(values, schema=columns, orient="row").cast(SCORE)
            frame = frame.with_columns(text_id=pl.Series(ids, dtype=pl.UInt64))
            scores = scores.join(frame, on="text_id", how="left", maintain_order="left")
        return STYLE_SCORES.conform(scores)

    def _run(self, tokens: pl.DataFrame, identity: pl.Series) -> dict[str, tuple[Any, np.ndarray]]:
        masked = load_vocabulary().read(tokens, identity)
        found: dict[str, tuple[Any, np.ndarray]] = {}
        if self._built_in and len((sentences := masked.sentences()).words):
            found |= {
                role: sentences.average(model.score_sentences(sentences))
                for role, model in self._built_in.items()
            }
        if self._classifiers:
            texts = masked.texts(PLACEHOLDER).filter(pl.col("text").str.contains(r"\S"))
            for role, classifier in self._classifiers.items():
                found[role] = texts["text_id"], classifier.score(texts["text"].to_list())
        return found
