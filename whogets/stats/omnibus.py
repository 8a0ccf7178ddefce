"""Tests of whether any of several groups differ. Groups lie along the first axis; NaN leaves one out."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, gammaincinv, gammaln, ndtr


class FTest(NamedTuple):
    statistic: np.ndarray
    df: np.ndarray  # of the denominator
    p: np.ndarray


def welch_f(estimates: np.ndarray, variances: np.ndarray, df: np.ndarray) -> FTest:
    """Welch's (1951) test that independent estimates are equal. On group means it is Welch's ANOVA."""
    weights = np.where((variances > 0) & ~np.isnan(estimates), 1 / variances, np.nan)
    k, total = (~np.isnan(weights)).sum(axis=0), np.nansum(weights, axis=0)
    centre = np.nansum(weights * estimates, axis=0) / total
    between = np.nansum(weights * (estimates - centre) ** 2, axis=0) / (k - 1)
    noise = np.nansum((1 - weights / total) ** 2 / df, axis=0) / (k**2 - 1)
    statistic = np.where(k > 1, between / (1 + 2 * (k - 2) * noise), np.nan)
    return FTest(statistic, 1 / (3 * noise), fdtrc(k - 1, 1 / (3 * noise), statistic))


def one_way(n: np.ndarray, means: np.ndarray, spreads: np.ndarray) -> tuple[FTest, np.ndarray, np.ndarray]:
    """The classical one-way ANOVA, with its mean squared error and its number of groups."""
    k, total = (~np.isnan(n)).sum(axis=0), np.nansum(n, axis=0)
    centre = np.nansum(n * means, axis=0) / total
    error = np.nansum(np.where(np.isnan(n), 0, spreads), axis=0) / (total - k)
    between = np.nansum(n * (means - centre) ** 2, axis=0) / (k - 1)
    statistic = np.where((k > 1) & (error > 0), between / error, np.nan)
    return FTest(statistic, total - k, fdtrc(k - 1, total - k, statistic)), error, k


def range_tail(q: np.ndarray, k: np.ndarray, df: np.ndarray) -> np.ndarray:
    """P(studentized range > q), for Tukey's test. SciPy's takes some milliseconds for each value."""
    q, k, df = (np.ravel(part)[:, None] for part in np.broadcast_arrays(q, k, df))
    nodes, weights = np.polynomial.legendre.leggauss(48)
    low, high = (np.sqrt(2 * gammaincinv(df / 2, tail) / df) for tail in (1e-13, 1 - 1e-13))
    scale = (low + high) / 2 + (high - low) / 2 * nodes  # the estimated SD over the true one
    log_density = np.log(2) + df / 2 * np.log(df / 2) - gammaln(df / 2) + (df - 1) * np.log(scale)
    mass = np.exp(log_density - df * scale**2 / 2) * weights
    step, tail = 0.25, np.zeros_like(scale)
    for z in np.arange(-7, 10, step):  # the largest of the k means
        below = ndtr(z)
        tail += k * np.exp(-(z**2) / 2) * (below ** (k - 1) - (below - ndtr(z - q * scale)) ** (k - 1))
    return np.clip((mass * tail).sum(axis=1) / mass.sum(axis=1) * step / np.sqrt(2 * np.pi), 0, 1)


def range_quantile(tail: float, k: np.ndarray, df: np.ndarray) -> np.ndarray:
    """The q at which `range_tail` equals `tail`, by the secant method on the log of the tail."""
    cases, index = np.unique(np.column_stack([k, df]), axis=0, return_inverse=True)

    def miss(q: np.ndarray) -> np.ndarray:
        return np.log(range_tail(q, *cases.T) / tail)

    before, q = np.full(len(cases), 3.0), np.full(len(cases), 4.0)
    missed_before = miss(before)
    for _ in range(7):
        missed = miss(q)
        step = np.divide(q - before, missed - missed_before, np.zeros_like(q), where=missed != missed_before)
        before, missed_before, q = q, missed, q - missed * step
    return q[index.ravel()]
