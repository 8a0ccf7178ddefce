"""Trains the built-in style scorers: python -m training.train_style ../shared/data

Run it again after a change to the built-in identity terms or to whogets/style/words.py.
"""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl

from training import corpora
from training.fitting import Recipe, fit
from training.vocabulary import Pretrained, choose_words
from whogets.style.words import DATA, Vocabulary

# Chosen on the GoEmotions dev split, and on one inner split of the formality sentences.
EMOTION = Recipe(
    width=48,
    channels=128,
    epochs=7,
    batch=128,
    learning_rate=3e-3,
    dropout=0.25,
    own_rate=0.7,
    own_dropout=0.3,
    weight_decay=0.05,
    positive_weight=0.3,
    any_sentence=0.5,
)
FORMALITY = Recipe(
    width=24,
    channels=48,
    epochs=5,
    batch=64,
    learning_rate=3e-3,
    dropout=0.3,
    own_rate=0.4,
    own_dropout=0.3,
    weight_decay=0.1,
    regression=True,
)


def formality_targets(sentences: pl.DataFrame) -> np.ndarray:
    """Ratings from -3 to 3 become scores from 0 to 1."""
    return ((sentences["rating"].to_numpy()[:, None] + 3) / 6).astype(np.float32)


def train(data: Path, out: Path) -> None:
    comments, emotions = corpora.emotion_split(data, "train")
    rated = corpora.formality_sentences(data)
    emotion_tokens = corpora.tokens_and_identity(comments)
    formality_tokens = corpora.tokens_and_identity(rated["text"].to_list())

    pretrained = Pretrained()
    words, first_names = choose_words(pretrained, emotion_tokens[0]["word"], data)
    vocabulary = Vocabulary(words, first_names)
    features = pretrained.features(vocabulary.words)

    tasks = {
        "emotion": (emotion_tokens, emotions, corpora.emotion_labels(data), EMOTION),
        "formality": (formality_tokens, formality_targets(rated), ["formality"], FORMALITY),
    }
    networks = {
        name: fit(vocabulary.read(*tokens).sentences(), targets, labels, features, recipe)
        for name, (tokens, targets, labels, recipe) in tasks.items()
    }
    out.mkdir(parents=True, exist_ok=True)
    for name, network in networks.items():
        np.savez_compressed(out / f"{name}.npz", **asdict(network))
    (out / "words.txt").write_text("\n".join(words) + "\n", encoding="utf-8")
    (out / "first_names.txt").write_text("\n".join(first_names) + "\n", encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds goemotions/, formality/ and names/")
    parser.add_argument("--out", type=Path, default=Path(str(DATA)))
    train(**vars(parser.parse_args()))
