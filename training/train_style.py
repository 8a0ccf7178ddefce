"""Trains the built-in style scorers: python -m training.train_style ../shared/data

Run it again after a change to whogets/measures/style/words.py, and then training.proper_names.
"""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np

from training import corpora
from training.emotion import Recipe, fit_emotion
from training.formality import fit_formality
from training.vocabulary import Pretrained, choose_words
from whogets.measures.style.words import DATA, Vocabulary
from whogets.text.traits import DATA as TEXT_DATA


def train(data: Path, out: Path, words_out: Path) -> None:
    comments, emotions = corpora.emotion_split(data, "train")
    tokens, identity = corpora.tokens_and_identity(comments)
    pretrained = Pretrained()
    words = choose_words(pretrained, tokens["word"], data)
    vocabulary = Vocabulary(words)
    features = pretrained.features(vocabulary.words)

    sentences = vocabulary.read(tokens, identity).sentences()
    emotion = fit_emotion(sentences, emotions, corpora.emotion_labels(data), features, Recipe())

    rated = corpora.formality_sentences(data)
    sentences = vocabulary.read(*corpora.tokens_and_identity(rated["text"].to_list())).sentences()
    formality = fit_formality(sentences, rated["rating"].to_numpy(), features, np.ones(len(rated), bool))

    out.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(out / "emotion.npz", **asdict(emotion))
    np.savez_compressed(out / "formality.npz", **asdict(formality))
    (words_out / "words.txt").write_text("\n".join(words) + "\n", encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds goemotions/, formality/ and names/")
    parser.add_argument("--out", type=Path, default=Path(str(DATA)))
    parser.add_argument("--words-out", type=Path, default=Path(str(TEXT_DATA)))
    train(**vars(parser.parse_args()))
