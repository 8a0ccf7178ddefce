"""The built-in scorers' model: word embeddings, one convolution over three words, and pooling."""

from dataclasses import dataclass, fields
from functools import cache
from itertools import pairwise

import numpy as np

from whogets.style.words import DATA, EDGE, Sentences, Shape

WINDOW = 3
BLOCK = 2048  # words convolved at once, to stay in the CPU's cache


@dataclass(frozen=True)
class Network:
    """The first three arrays hold small integers. Their products and sums are exact in float32, so neither
    the batch nor the order in which BLAS adds can change a score."""

    labels: np.ndarray
    words: np.ndarray  # vocabulary x width
    shapes: np.ndarray  # shapes x width
    filters: np.ndarray  # (WINDOW x width) x channels
    filter_bias: np.ndarray
    head: np.ndarray  # (each channel's maximum, each channel's mean, log length) x labels
    head_bias: np.ndarray

    def score_texts(self, sentences: Sentences) -> tuple[np.ndarray, np.ndarray]:
        """Each text's id, and its sentences' mean score for every label."""
        ids = sentences.text_ids
        first = np.flatnonzero(np.append(True, ids[1:] != ids[:-1]))
        totals = np.add.reduceat(self.score_sentences(sentences), first)
        return ids[first], totals / np.diff(first, append=len(ids))[:, None]

    def score_sentences(self, sentences: Sentences) -> np.ndarray:
        words, shapes = windows(sentences)
        bounds = np.append(sentences.starts, len(words))
        cuts = np.unique(np.searchsorted(bounds, np.append(np.arange(0, len(words), BLOCK), len(words))))
        filters = self.filters.astype(np.float32)
        scores = []
        for low, high in pairwise(cuts):
            span = slice(bounds[low], bounds[high])
            embedded = self.words.take(words[span], axis=0) + self.shapes.take(shapes[span], axis=0)
            active = embedded.reshape(len(embedded), -1).astype(np.float32) @ filters
            active += self.filter_bias
            np.maximum(active, 0, out=active)
            scores.append(self._pool(active, bounds[low : high + 1] - bounds[low]))
        return np.concatenate(scores)

    def _pool(self, active: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        lengths = np.diff(bounds)[:, None]
        largest = np.maximum.reduceat(active, bounds[:-1])
        mean = np.add.reduceat(active, bounds[:-1], dtype=np.float64) / lengths
        logits = np.hstack([largest, mean, log_length(lengths)]) @ self.head + self.head_bias
        return 0.5 + 0.5 * np.tanh(logits / 2)


def windows(sentences: Sentences) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the shapes of each word's left neighbour, itself and its right neighbour."""

    def around(values: np.ndarray, edge: int) -> np.ndarray:
        left, right = np.roll(values, 1), np.roll(values, -1)
        left[sentences.starts] = right[sentences.starts - 1] = edge
        return np.column_stack([left, values, right])

    return around(sentences.words, EDGE), around(sentences.shapes, Shape.NONE)


def log_length(lengths: np.ndarray) -> np.ndarray:
    """Centred, and capped where the training sentences end."""
    return np.log(np.minimum(lengths, 60)) - 2.5


@cache
def load_network(name: str) -> Network:
    with (DATA / f"{name}.npz").open("rb") as file, np.load(file) as stored:
        return Network(**{field.name: stored[field.name] for field in fields(Network)})
