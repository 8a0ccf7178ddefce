"""The estimate, interval and p of one contrast, for every stratum and metric at once."""

from enum import IntEnum

import numpy as np
from scipy.special import ndtri

from whogets.settings import Thresholds
from whogets.stats import rare
from whogets.stats.controls import LEAST_OVERLAP
from whogets.stats.moments import Sides, Sums
from whogets.stats.regression import Adjusted
from whogets.stats.robust import Variance, robust_variance
from whogets.stats.ttest import TTest, critical, p_value
from whogets.stats.two_way import MIN_SECOND, TwoWay

Figures = dict[str, np.ndarray]  # each broadcasts to one row a stratum and one column a metric

MIN_CLUSTERS = 5
FEWEST_FOR_EXACT = 3  # messages in a group under `min_group`, for a test of a yes/no
SPARSE_BELOW = 50  # non-zero values that the smaller group expects
# Skewness of the shuffled estimate. A t test's far tail, which decides after correction, is 10% too thin
# at the first; its interval falls short at the second.
_SKEWED, _VERY_SKEWED = 0.05, 0.25
_Z = float(ndtri(0.975))

SIGN_TEST, BOUND = "exact_sign", "exact_bound"
TESTS = ("welch", "matched_hc2", "clustered_cr2")
_ONE_WAY = (*TESTS, *(f"{name}+permutation" for name in TESTS), "permutation", "exact", SIGN_TEST, BOUND)
_PERMUTATION, _EXACT, _SIGN, _BOUND = range(len(_ONE_WAY) - 4, len(_ONE_WAY))
TESTS_BY_CODE = (*_ONE_WAY, *(f"{name}+two_way" for name in _ONE_WAY))


class Obstacle(IntEnum):
    """Why a comparison has no test."""

    NONE = 0
    EMPTY_GROUP = 1
    NO_SHARED_CELL = 2
    FEW_MESSAGES = 3
    FEW_CLUSTERS = 4
    NO_OVERLAP = 5
    SAME_PROBABILITIES = 6
    ONE_SECOND_CLUSTER = 7
    CONSTANT = 8
    ZERO_ERROR = 9
    ONE_GROUP = 10  # of an omnibus test


def infer(
    sides: Sides, thresholds: Thresholds, is_rate: np.ndarray, classical: bool, adjusted: Adjusted | None
) -> Figures:
    layout, (group, reference) = sides.moments.layout, sides.totals
    robust = robust_variance(sides, layout.cluster is not None)
    both = group.plus(reference)
    rounding = 1e-10 * np.sqrt(both.squares) / both.n
    one_cell = sides.over_cells(np.ones_like(sides.weight)) == 1
    figures = t_test(sides.estimate, robust.variance, robust.df, rounding)
    figures["test"] = np.where(robust.clustered, 2, np.where(one_cell, 0, 1))
    if not classical:
        figures |= _allow_for_sparseness(sides, figures, robust, one_cell, is_rate)
    if adjusted:
        # A few events make a robust variance too small, and there is no exact test with covariates.
        pooled = np.where(figures["test"] >= len(TESTS), adjusted.pooled_variance * robust.design_effect, 0)
        variance, df = np.maximum(adjusted.variance, pooled), np.minimum(robust.df, adjusted.df)
        # But there is one within the bands of a control, and both must agree.
        least_p = np.where((figures["test"] >= _PERMUTATION) & bool(layout.curves), figures["p"], 0)
        figures = t_test(adjusted.estimate, variance, df, rounding)
        figures |= {"test": np.where(robust.clustered, 2, 1), "p": np.maximum(figures["p"], least_p)}
    apart = _hardly_overlap(sides, adjusted)
    figures["estimate"] = np.where(apart, np.nan, figures["estimate"])
    estimate, second = figures["estimate"], np.array(np.nan)
    if layout.second is not None:
        two_way = TwoWay.of(sides)
        second, added = two_way.count, adjusted.added if adjusted else two_way.added(*sides.scores)
        figures |= _allow_for_second_clusters(figures, np.where(added > rounding**2, added, 0), second)

    few = np.minimum(group.messages, reference.messages) < thresholds.min_group
    if not classical and few.any():
        few = few & ~_could_show(sides, thresholds)
    whole, whole_reference = sides.whole
    causes = {
        Obstacle.EMPTY_GROUP: np.minimum(whole.n, whole_reference.n) == 0,
        Obstacle.NO_SHARED_CELL: (both.n == 0) & ~apart,
        Obstacle.FEW_MESSAGES: few & ~apart,
        Obstacle.FEW_CLUSTERS: robust.clustered & (robust.independent < MIN_CLUSTERS) & ~apart,
        Obstacle.NO_OVERLAP: np.isnan(estimate),
        Obstacle.ONE_SECOND_CLUSTER: (second < MIN_SECOND) & (both.spread > 0),
        Obstacle.CONSTANT: both.spread == 0,
        Obstacle.ZERO_ERROR: ~(figures["se"] > 0),
    }
    obstacle = np.select(np.broadcast_arrays(*causes.values()), list(causes), Obstacle.NONE)
    for name in ("ci_low", "ci_high", "statistic", "p"):
        figures[name] = np.where(obstacle == Obstacle.NONE, figures[name], np.nan)
    for name in ("se", "df"):
        enough = (obstacle == Obstacle.NONE) | (obstacle >= Obstacle.CONSTANT)
        figures[name] = np.where(enough, figures[name], np.nan)

    # With nothing in shared cells, describe the groups as they are.
    group, reference = (
        Sums(*(np.where(both.n > 0, *parts) for parts in zip(side, fallback, strict=True)))
        for side, fallback in ((group, whole), (reference, whole_reference))
    )
    sd = _sd(sides, np.sqrt((group.spread + reference.spread) / (group.free + reference.free)))
    if adjusted and layout.curves:
        sd = np.where(adjusted.sd > 1e-6 * sd, adjusted.sd, sd)
    if not classical:
        figures, obstacle = _where_nothing_varies(sides, figures, obstacle, robust, second, thresholds)
        # Two canned replies, one for each group, vary only between the groups.
        sd = np.where((sd == 0) & (figures["p"] < 1), np.abs(estimate) / 2, sd)
    each_alone = layout.sampled & (robust.independent == np.minimum(group.messages, reference.messages))
    return figures | {
        "n": group.messages,
        "n_reference": reference.messages,
        "mean": group.mean + sides.moments.offset,
        "mean_reference": reference.mean + sides.moments.offset,
        "sd": sd,
        "effect_size": estimate / sd,
        "obstacle": obstacle,
        "unmatched": whole.messages + whole_reference.messages - group.messages - reference.messages,
        "weighted": group.n + reference.n != group.messages + reference.messages,
        "clusters": np.where(robust.clustered & ~each_alone, robust.independent, np.nan),
    }


def _hardly_overlap(sides: Sides, adjusted: Adjusted | None) -> np.ndarray:
    """Whether the controls all but give the group away, so that a figure would rest on a few odd people."""
    moments = sides.moments
    if (plain := moments.layout.uncontrolled) is None:
        return np.array(False)
    wider = np.zeros(len(moments.layout.cell_stratum), np.int64)
    wider[moments.layout.cell] = plain.cell
    n, rest = (
        np.bincount(wider[moments.cell], side * moments.sums.n[:, 0], len(plain.cell_stratum))
        for side in (sides.inside, sides.outside)
    )
    whole = np.bincount(plain.cell_stratum, np.nan_to_num(n * rest / (n + rest)), sides.strata)
    left = np.nan_to_num(adjusted.information) if adjusted else sides.information
    return left < LEAST_OVERLAP * whole[:, None]


def t_test(estimate: np.ndarray, variance: np.ndarray, df: np.ndarray, rounding: np.ndarray) -> Figures:
    test = TTest(estimate, np.where(variance > rounding**2, np.sqrt(variance), 0), df)
    low, high = test.interval()
    return vars(test) | {"ci_low": low, "ci_high": high, "statistic": test.statistic, "p": test.p}


def _allow_for_second_clusters(figures: Figures, added: np.ndarray, count: np.ndarray) -> Figures:
    """Widens whichever test was chosen. A lopsided interval stays lopsided."""
    estimate, se, df = figures["estimate"], figures["se"], figures["df"]
    varies = se > 0
    test = TTest(estimate, np.sqrt(se**2 + added), np.where(varies, np.fmin(df, count - 1), count - 1))
    low, high = (
        estimate + test.half_width() * np.where(varies, (figures[end] - estimate) / (critical(df) * se), sign)
        for end, sign in (("ci_low", -1), ("ci_high", 1))
    )
    widened = vars(test) | {
        "df": np.where(test.se > 0, test.df, df),
        "ci_low": low,
        "ci_high": high,
        "statistic": test.statistic,
        "p": np.where(varies, np.maximum(figures["p"], test.p), test.p),
        "test": figures["test"] + len(_ONE_WAY),
    }
    return {name: np.where(count >= MIN_SECOND, values, figures[name]) for name, values in widened.items()}


def _could_show(sides: Sides, thresholds: Thresholds) -> np.ndarray:
    """Whether a yes/no in a tiny group could show a gap at all. A test that cannot would only dull others."""
    group, reference = sides.totals
    both, smaller = group.plus(reference), np.minimum(group.n, reference.n)
    least = rare.least_p(np.minimum(both.nonzero, both.n - both.nonzero), smaller, both.n)
    return sides.yes_no & (smaller >= FEWEST_FOR_EXACT) & (least < thresholds.alpha / 5)


def sd_within(sides: Sides) -> np.ndarray:
    misfit = sides.weight * (sides.cell_gap - sides.estimate[sides.stratum]) ** 2
    residual = sides.over_cells(sides.group.spread + sides.reference.spread + misfit)
    return np.sqrt(residual / (sides.over_cells(sides.both.free) - 1))


def _sd(sides: Sides, overall: np.ndarray) -> np.ndarray:
    """Within match cells: the spread between them is our choice of cells, and would widen the margin."""
    cells, within = sides.over_cells(np.ones_like(sides.weight)), sd_within(sides)
    return np.where((cells > 1) & (within > 1e-6 * overall) & np.isfinite(within), within, overall)


def _where_nothing_varies(
    sides: Sides,
    figures: Figures,
    obstacle: np.ndarray,
    robust: Variance,
    second: np.ndarray,
    thresholds: Thresholds,
) -> tuple[Figures, np.ndarray]:
    """With no standard error there is no t test, but there is still evidence.

    Where the two sides always score alike, the statistic bounds the share of messages that could differ.
    Where they always differ by the same amount, each cluster's sign would be a coin's toss.
    """
    constant, no_error = obstacle == Obstacle.CONSTANT, obstacle == Obstacle.ZERO_ERROR
    if not (constant | no_error).any():
        return figures, obstacle
    group, reference = sides.totals
    both, estimate = group.plus(reference), figures["estimate"]
    differs = np.abs(estimate) > 1e-9 * np.sqrt(both.squares / both.n)
    units = np.where(constant, np.minimum(group.messages, reference.messages), robust.independent)
    share = 1 - 0.05 ** (1 / units)
    # A difference in a share q of the messages is a gap of about root q standard deviations.
    bounded = (constant | no_error & ~differs) & (share <= thresholds.margin**2)
    signed = no_error & differs
    clustered, clusters = robust.clustered | (second > 0), np.fmin(robust.independent, second)
    p = np.where(clustered, 0.5 ** (clusters - 1), rare.shuffled(sides).p(estimate))
    half = np.where(bounded & sides.yes_no, 1 - 0.025 ** (1 / units), 0)
    found = {
        "p": np.where(signed, p, 1.0),
        "statistic": np.where(signed, np.nan, share),
        "ci_low": estimate - half,
        "ci_high": estimate + half,
        "test": np.where(bounded, _BOUND, np.where(clustered, _SIGN, _PERMUTATION)),
    }
    tested = bounded | signed
    return (
        figures | {name: np.where(tested, values, figures[name]) for name, values in found.items()},
        np.where(tested, Obstacle.NONE, obstacle),
    )


def _allow_for_sparseness(
    sides: Sides, figures: Figures, robust: Variance, one_cell: np.ndarray, is_rate: np.ndarray
) -> Figures:
    """Replaces or guards the t test where it cannot be trusted.

    Shuffling is wrong for groups that differ in spread alone, and the t test is wrong for skewed metrics
    in unequal groups. Where either may be the case, both must agree: p is the larger of the two.
    """
    group, reference = sides.totals
    both, estimate, se = group.plus(reference), sides.estimate, figures["se"]
    yes_no = sides.yes_no
    events = np.where(yes_no, np.minimum(both.nonzero, both.n - both.nonzero), both.nonzero)
    few = np.minimum(group.n, reference.n) * events / both.n < SPARSE_BELOW * robust.design_effect
    separated = yes_no & (se == 0)  # all against none: the clearest of gaps, though neither side varies
    scarce = (few & (events <= both.n / 2) & ((se > 0) | yes_no)) | separated

    unevenness = np.where(scarce, rare.lumpiness(sides, is_rate), rare.brevity(sides))
    shuffled = rare.shuffled(sides).widened(np.where(yes_no, 1, unevenness) * robust.design_effect)
    scarce &= shuffled.variance > 0
    alone = scarce & ((~robust.clustered & (yes_no | ~sides.moments.signed)) | separated)
    skewness = np.abs(shuffled.skewness)
    guarded = ~alone & (se > 0) & (scarce | (skewness > _SKEWED) | (few & (events < both.n)))
    exact = alone & yes_no & ~robust.clustered
    if guarded.any():
        skewed = _allow_for_skew(figures, rare.own_skewness(sides))
        figures = figures | {name: np.where(guarded, own, figures[name]) for name, own in skewed.items()}

    p = _with_exact_p(sides, shuffled.p(estimate), exact)
    from_shuffling = alone | (guarded & (p > figures["p"]))
    interval = np.where(
        exact & one_cell,
        rare.newcombe(group.total, group.n, reference.total, reference.n, _Z),
        shuffled.interval(estimate, _Z),
    )
    low, high = np.where(yes_no, np.clip(interval, -1, 1), interval)
    widest = guarded & (scarce | (skewness > _VERY_SKEWED))
    score_se = np.where(exact, (high - low) / (2 * _Z), np.sqrt(shuffled.variance))
    test = figures["test"]
    return {
        "ci_low": np.select([alone, widest], [low, np.minimum(low, figures["ci_low"])], figures["ci_low"]),
        "ci_high": np.select(
            [alone, widest], [high, np.maximum(high, figures["ci_high"])], figures["ci_high"]
        ),
        "se": np.where(alone | widest, np.maximum(score_se, se), se),
        "statistic": np.where(from_shuffling, estimate / np.sqrt(shuffled.variance), figures["statistic"]),
        "p": np.where(from_shuffling, p, figures["p"]),
        "test": np.select([exact, alone, guarded], [_EXACT, _PERMUTATION, test + len(TESTS)], test),
    }


def _allow_for_skew(figures: Figures, skewness: np.ndarray) -> Figures:
    """A small sample that misses a long tail has a low mean and a low variance at once.

    So on the tail's side, the t test takes the larger variance that the tested gap would imply.
    """
    se, df = figures["se"], figures["df"]
    t = figures["statistic"] / np.sqrt(1 + np.maximum(-skewness * figures["statistic"], 0))
    low, high = rare.score_interval(figures["estimate"], se**2, skewness * se, critical(df))
    return {
        "statistic": t,
        "p": p_value(t, df),
        "ci_low": np.minimum(low, figures["ci_low"]),
        "ci_high": np.maximum(high, figures["ci_high"]),
    }


def _with_exact_p(sides: Sides, p: np.ndarray, exact: np.ndarray) -> np.ndarray:
    edges = np.searchsorted(sides.stratum, np.arange(sides.strata + 1))
    for stratum, metric in zip(*np.nonzero(exact), strict=True):
        cells = slice(edges[stratum], edges[stratum + 1])
        p[stratum, metric] = rare.exact_p(
            sides.group.total[cells, metric],
            sides.group.n[cells, 0],
            sides.both.total[cells, metric],
            sides.both.n[cells, 0],
        )
    return p
