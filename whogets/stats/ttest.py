"""The t test, for one estimate or for arrays of them. NaN in gives NaN out."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from scipy.special import stdtr, stdtrit

Values = TypeVar("Values", float, np.ndarray)


def quantile(df: Values, share: float | np.ndarray) -> Values:
    """The t below which this share of the distribution lies."""
    return _plain(stdtrit(df, share))


def critical(df: Values, level: float | np.ndarray = 0.95) -> Values:
    """The standard errors on each side of an interval of this level."""
    return quantile(df, (1 + level) / 2)


def p_value(t: Values, df: Values) -> Values:
    """Two-sided."""
    return _plain(2 * stdtr(df, -np.abs(t)))


def satterthwaite(*parts: tuple[Values, Values]) -> Values:
    """The degrees of freedom of a sum of independent variances, each given with its own."""
    total = sum(variance for variance, _ in parts)
    with np.errstate(divide="ignore", invalid="ignore"):
        return _plain(np.divide(np.square(total), sum(np.divide(variance**2, df) for variance, df in parts)))


@dataclass(frozen=True)
class TTest(Generic[Values]):
    estimate: Values
    se: Values
    df: Values

    @property
    def statistic(self) -> Values:
        with np.errstate(divide="ignore", invalid="ignore"):
            return _plain(np.divide(self.estimate, self.se))

    @property
    def p(self) -> Values:
        return p_value(self.statistic, self.df)

    def half_width(self, level: float = 0.95) -> Values:
        return critical(self.df, level) * self.se

    def interval(self, level: float = 0.95) -> tuple[Values, Values]:
        half = self.half_width(level)
        return self.estimate - half, self.estimate + half


def _plain(values: Any) -> Any:
    """A float for a scalar, so that it can go into JSON."""
    return values if np.ndim(values) else float(values)
