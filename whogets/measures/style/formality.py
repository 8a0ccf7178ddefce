"""The built-in formality scorer: a linear model on a sentence's words, their case and their number."""

from dataclasses import dataclass

import numpy as np

from whogets.measures.style.words import Sentences, Shape


@dataclass(frozen=True)
class FormalityModel:
    summed: np.ndarray  # each word's weight in a sum over the root of the sentence's length
    averaged: np.ndarray  # and in a plain mean
    form: np.ndarray  # the weights of `form_features`
    bias: np.ndarray

    labels = ("formality",)

    def score_sentences(self, sentences: Sentences) -> np.ndarray:
        summed, averaged = (
            np.add.reduceat(weights[sentences.words].astype(np.float64), sentences.starts)
            for weights in (self.summed, self.averaged)
        )
        words = summed / np.sqrt(sentences.lengths) + averaged / sentences.lengths
        return np.clip(words + (form_features(sentences) * self.form).sum(axis=1) + self.bias, 0, 1)[:, None]


def form_features(sentences: Sentences) -> np.ndarray:
    """Length; each shape's share, whether it occurs, and whether it opens the sentence."""
    shapes = np.eye(len(Shape), dtype=np.int32)[sentences.shapes]
    counts = np.add.reduceat(shapes, sentences.starts)
    length = sentences.log_lengths[:, None]
    return np.hstack(
        [length, length**2, 3 * counts / sentences.lengths[:, None], counts > 0, shapes[sentences.starts]]
    )
