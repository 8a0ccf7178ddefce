"""Corrections for making many tests."""

import numpy as np
from numpy.typing import ArrayLike


def benjamini_hochberg(p: ArrayLike) -> np.ndarray:
    """Adjusted p-values, in the order given. A missing p stays NaN and does not count as a test."""
    values = np.asarray(p, dtype=float)
    tested = np.flatnonzero(~np.isnan(values))
    order = tested[np.argsort(values[tested], kind="stable")]
    scaled = values[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.full(values.shape, np.nan)
    adjusted[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return adjusted


def simes(p: np.ndarray) -> np.ndarray:
    """The p-value of "none of these differs", combining along the first axis and skipping NaN."""
    ranks = np.arange(1, len(p) + 1).reshape(-1, *[1] * (p.ndim - 1))
    scaled = np.sort(p, axis=0) * (~np.isnan(p)).sum(axis=0) / ranks
    return np.minimum(np.fmin.reduce(scaled, axis=0), 1)
