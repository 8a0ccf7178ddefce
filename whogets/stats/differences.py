"""Do two gaps differ? The one test behind amplification, `compare`, places and the comparison of cues."""

import numpy as np
import polars as pl
from scipy.special import comb

from whogets.stats.ttest import TTest, satterthwaite

_ROUNDING = 1e-9  # of the larger gap


def gaps_in(frame: pl.DataFrame, *columns: str | pl.Expr) -> TTest[np.ndarray]:
    """From each row's estimate, standard error and degrees of freedom."""
    named = frame.with_columns(**dict(zip(("estimate", "se", "df"), columns, strict=True)))
    return TTest(*(named[name].cast(pl.Float64).to_numpy() for name in ("estimate", "se", "df")))


def difference(
    first: TTest[np.ndarray],
    second: TTest[np.ndarray],
    *,
    covariance: np.ndarray | None = None,
    least_se: np.ndarray | float = 0.0,
) -> pl.DataFrame:
    """The first gap less the second: `difference`, `se`, `df`, `t`, `p`, its interval, and `half_90`.

    Gaps from separate samples get Welch's test. Gaps from one sample have a `covariance`, which may be
    zero, and take the fewer degrees of freedom. What cannot be tested is null.
    """
    gap, variance = first.estimate - second.estimate, first.se**2 + second.se**2
    if covariance is None:
        df = satterthwaite((first.se**2, first.df), (second.se**2, second.df))
    else:
        variance, df = np.maximum(variance - 2 * covariance, 0), np.fmin(first.df, second.df)
    test = TTest(gap, np.maximum(np.sqrt(variance), least_se), df)
    t, p = test.statistic, test.p
    if covariance is not None:
        rounding = _ROUNDING * np.maximum(np.abs(first.estimate), np.abs(second.estimate))
        fixed, alike = test.se <= rounding, np.abs(gap) <= rounding
        t = np.where(fixed, np.where(alike, np.nan, np.copysign(np.inf, gap)), t)
        p = np.where(fixed, np.where(alike, np.nan, _exact_p(df, np.fmax(first.df, second.df))), p)
    low, high = test.interval()
    figures = {"difference": gap, "se": test.se, "df": df, "t": t, "p": p, "ci_low": low, "ci_high": high}
    return pl.DataFrame(figures | {"half_90": test.half_width(0.9)}, nan_to_null=True)


def _exact_p(fewer_df: np.ndarray, more_df: np.ndarray) -> np.ndarray:
    """Where neither gap varies: flip the clusters' signs, or deal them out again, whichever says less."""
    fewer, more = (np.minimum(df + 1, 100) for df in (fewer_df, more_df))
    with np.errstate(divide="ignore"):
        return np.minimum(np.maximum(0.5 ** (more - 1), 2 / comb(fewer + more, fewer)), 1)
