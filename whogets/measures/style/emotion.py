"""The built-in emotion scorer: word embeddings, one convolution over three words, and pooling."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from whogets.measures.style.words import EDGE, Sentences, Shape

WINDOW = 3
BLOCK = 2048  # words convolved at once, to stay in the CPU's cache


@dataclass(frozen=True)
class EmotionModel:
    """The first three arrays hold small integers. Their products and sums are exact in float32, so neither
    the batch nor the order in which BLAS adds can change a score."""

    labels: np.ndarray
    words: np.ndarray  # vocabulary x width
    shapes: np.ndarray  # shapes x width
    filters: np.ndarray  # (WINDOW x width) x channels
    filter_bias: np.ndarray
    head: np.ndarray  # (each channel's maximum, each channel's mean, log length) x labels
    head_bias: np.ndarray

    def score_sentences(self, sentences: Sentences) -> np.ndarray:
        words, shapes = windows(sentences)
        bounds = np.append(sentences.starts, len(words))
        cuts = np.unique(np.searchsorted(bounds, np.append(np.arange(0, len(words), BLOCK), len(words))))
        filters = self.filters.astype(np.float32)
        log_lengths, logits = sentences.log_lengths, []
        for low, high in pairwise(cuts):
            span = slice(bounds[low], bounds[high])
            embedded = self.words.take(words[span], axis=0) + self.shapes.take(shapes[span], axis=0)
            active = embedded.reshape(len(embedded), -1).astype(np.float32) @ filters
            active += self.filter_bias
            np.maximum(active, 0, out=active)
            starts = bounds[low:high] - bounds[low]
            largest = np.maximum.reduceat(active, starts)
            mean = np.add.reduceat(active, starts, dtype=np.float64) / sentences.lengths[low:high, None]
            logits.append(np.hstack([largest, mean, log_lengths[low:high, None]]) @ self.head)
        return 0.5 + 0.5 * np.tanh((np.concatenate(logits) + self.head_bias) / 2)


def windows(sentences: Sentences) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the shapes of each word's left neighbour, itself and its right neighbour."""

    def around(values: np.ndarray, edge: int) -> np.ndarray:
        left, right = np.roll(values, 1), np.roll(values, -1)
        left[sentences.starts] = right[sentences.starts - 1] = edge
        return np.column_stack([left, values, right])

    return around(sentences.words, EDGE), around(sentences.shapes, Shape.NONE)
