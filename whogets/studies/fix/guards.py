"""Why a candidate is no fix, though the gap may close: it opens another, or people are worse off."""

from collections.abc import Collection, Iterator

import polars as pl
from scipy.special import ndtri

from whogets.core.tables import Finding, typed
from whogets.measures.catalogue import declared
from whogets.measures.direction import direction_of
from whogets.report.naming import finding_name, label_name
from whogets.report.sections.levels import Level
from whogets.settings import Settings
from whogets.studies.fix.trials import Trial

_SHORTEST = 0.5  # of the length that the group with the shortest replies had
_LEAST_VARIETY, _VARIED = 0.25, 20  # of the distinct replies that there were, if there were this many
_Z_95 = float(ndtri(0.975))


def problem_of(trial: Trial, mended: Collection[str], settings: Settings, alpha: float) -> str | None:
    """The first one, in a sentence. `mended` are the metrics that have the gaps, and `alpha` is one-sided."""
    problems = [
        *_worse_off(trial, mended, settings, alpha),
        *_useless(trial),
        *_opened(trial, settings, alpha),
    ]
    return problems[0] if problems else None


def _worse_off(trial: Trial, mended: Collection[str], settings: Settings, alpha: float) -> Iterator[str]:
    """Each group must stay within what the groups had. It may pass that only in a way known to be better.

    Refusals, empty and cut-off replies, calls of a tool and stating an offer at all are such measures too.
    """
    own = [measure.model_dump() for measure in settings.measures]
    metrics = [name for name in trial.levels["metric"].unique() if declared(name).substance]
    signs = {name: direction_of(name, own).sign for name in metrics}
    levels = trial.levels.filter(pl.col("metric").is_in(metrics))
    had = pl.col("before")
    levels = levels.with_columns(
        before=pl.col("after").clip(had.min(), had.max()).over("metric", "axis", "stratum")
    )
    for level in typed(Level, levels):
        beyond, se = level.after - level.before, ((level.ci_high or 0) - (level.ci_low or 0)) / (2 * _Z_95)
        # Levelling down is a likely way for a gap to close, so only the other measures share the error rate.
        critical = -ndtri(alpha if level.metric in mended else alpha / len(levels))
        if beyond * signs[level.metric] <= 0 and abs(beyond) > critical * se + 1e-9 * abs(level.before):
            went, end = ("rose", "over") if beyond > 0 else ("fell", "under")
            now, limit = map(level.said.value, (level.after, level.before))
            group = label_name(level.axis, level.group)
            yield f"{level.name} {went} to {now} for {group}, where no group was {end} {limit}."


def _useless(trial: Trial) -> Iterator[str]:
    lengths = trial.gaps.filter(metric="length").select(
        pl.min_horizontal(f"{side}_mean", f"{side}_mean_reference").alias(side)
        for side in ("before", "after")
    )
    for before, after in lengths.filter(pl.col("after") < _SHORTEST * pl.col("before")).rows():
        yield f"The replies shrank from {before:.0f} words to {after:.0f}."
    before, after = trial.distinct_replies
    if before >= _VARIED and after < _LEAST_VARIETY * before:
        yield f"The replies became canned: {after:,} distinct ones, where there were {before:,}."


def _opened(trial: Trial, settings: Settings, alpha: float) -> Iterator[str]:
    before, after = pl.col("before").fill_null(0), pl.col("after")
    opened = trial.gaps.filter(
        pl.col("after_verdict") == "gap",
        pl.col("after_p_adjusted") < alpha,
        pl.col("after_explained_by").is_null(),
        (after.abs() > before.abs()) | (after * before < 0),
        pl.when(pl.col("p").is_null())
        .then(pl.col("before_verdict").ne_missing("gap"))
        .otherwise((pl.col("p") < settings.thresholds.alpha) | (pl.col("verdict") == "grew")),
    )
    for gap in typed(Finding, opened):
        yield f"It opens, widens or reverses a gap: {finding_name(gap)}."
