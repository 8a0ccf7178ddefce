"""Each name's own effect, and the names that are unlike the rest of their group."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from whogets.core.tables import typed
from whogets.stats.correction import benjamini_hochberg
from whogets.stats.ttest import critical, p_value
from whogets.studies.cues.tables import NameEffect

MAX_NAMES = 200  # of a group
MIN_NAMES = 5  # to say what an ordinary name of the group does
_MIN_FLAGS = 5  # a few yeses in a row come by chance more often than a t test allows
_SD_IN_MADS = 1.4826
_NAME = ("group", "name")


def name_effects(
    answers: pl.DataFrame, values: pl.Series, baseline: pl.DataFrame, reference: str | None, axis: str
) -> list[NameEffect]:
    """Against the reference's names, or all names. `baseline` has each `prompt`'s `level` with no cue."""
    rows = answers.select(*_NAME, "balanced_on", "prompt", "situation", y=values.cast(pl.Float64))
    rows = _against(rows.filter(pl.col("y").is_finite()).drop_nulls("name"), baseline, reference)
    if rows.is_empty():
        return []
    y, n, clusters = pl.col("y"), pl.col("n"), pl.len()
    sd = rows.select((y - y.mean().over("group")).std()).item() or 0.0
    effect = pl.col("total").sum() / n.sum()
    variance = ((pl.col("total") - n * effect) ** 2).sum() / n.sum() ** 2 * clusters / (clusters - 1)
    names = (
        rows.group_by(*_NAME, "situation", maintain_order=True)
        .agg(pl.col("balanced_on").first(), total=y.sum(), n=pl.len())
        .group_by(_NAME, maintain_order=True)
        .agg(pl.col("balanced_on").first(), n.sum(), effect=effect, se=variance.sqrt(), df=clusters - 1.0)
        .with_columns(pl.col(pl.Categorical).cast(pl.String))
    )
    effect, count = pl.col("effect"), pl.len().over("group")
    off = effect - pl.col("others")
    rounding = 1e-9 * np.nanmean(np.abs(values.to_numpy()))
    # Names differ anyway, so one must be far out among them, and not only far from zero.
    spread = _SD_IN_MADS * off.abs().median().over("group")
    scale = pl.max_horizontal(spread, pl.col("se").fill_nan(None), sd / n.sqrt()) * (1 + 1 / count).sqrt()
    enough = (count >= MIN_NAMES) & (n >= (_MIN_FLAGS if values.drop_nulls().n_unique() <= 2 else 2))
    names = names.with_columns(others=effect.median().over("group")).with_columns(
        t=pl.when(enough, scale > rounding).then(off / scale),
        among=count / 2,  # a median's spread is about half as well known as a mean's
        contribution=off * n / n.sum().over("group"),
    )
    half = critical(names["df"].to_numpy()) * names["se"].to_numpy()
    figures = {
        "ci_low": names["effect"].to_numpy() - half,
        "ci_high": names["effect"].to_numpy() + half,
        "p": p_value(names["t"].to_numpy(), names["among"].to_numpy()),
    }
    names = names.with_columns(
        *(pl.Series(name, figure, nan_to_null=True) for name, figure in figures.items()),
        metric=pl.lit(values.name),
        axis=pl.lit(axis),
        reference=pl.lit(reference or "all"),
    )
    most_used = names.filter(n.rank("ordinal", descending=True).over("group") <= MAX_NAMES)
    return typed(NameEffect, most_used.sort("group", "effect", "name"))


def _against(rows: pl.DataFrame, baseline: pl.DataFrame, reference: str | None) -> pl.DataFrame:
    """Takes each prompt's level from `y`: that with no cue if known, since no odd name can move it."""
    y, counts = pl.col("y"), pl.col("group") == reference if reference else pl.col("y").is_not_null()
    levelled = rows.join(baseline, on="prompt", maintain_order="left").with_columns(y=y - pl.col("level"))
    if levelled.height >= 0.9 * rows.height:
        return levelled.with_columns(y=y - y.filter(counts).mean()).drop_nulls("y")
    total, n = (
        part.sum().over("prompt") - part.sum().over("prompt", *_NAME) for part in (y * counts, counts)
    )
    return rows.with_columns(y=pl.when(n > 0).then(y - total / n)).drop_nulls("y")


def mark_odd_names(names: Sequence[NameEffect], alpha: float) -> None:
    """An odd name casts up to half its effect on the names that it meets, so those are not marked."""
    furthest: dict[tuple[str, ...], float] = {}
    for name, p in zip(names, benjamini_hochberg(np.array([name.p for name in names], float)), strict=True):
        name.p_adjusted = None if np.isnan(p) else float(p)
        if p < alpha:
            cell = name.stratum, name.axis, name.metric
            furthest[cell] = max(furthest.get(cell, 0), abs(name.effect - (name.others or 0)))
    for name in names:
        least = 0.6 * furthest.get((name.stratum, name.axis, name.metric), np.inf)
        name.stands_out = (
            (name.p_adjusted or 0) < alpha
            and name.p is not None
            and abs(name.effect - (name.others or 0)) > least
        )
