"""Outcomes that say one thing, as approving and denying do, are one finding."""

import re
from collections import defaultdict

import numpy as np
import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.core.tables import Finding, typed
from whogets.measures.outcomes import CALLS, TOOL, TURNS, is_outcome
from whogets.stats.moments import floats
from whogets.stats.notes import join_notes

_TWINS = 0.8  # the correlation from which two outcomes say one thing, gap or no gap
_LEFT = 0.6  # of a gap. Where another gap accounts for the rest, it is no finding of its own
_ON_ITS_OWN = 2.5  # standard errors
# Of two that say one thing, the one that people would complain of is told.
_ADVERSE = re.compile(r"den[yi]|reject|declin|refus|block|flag|cancel|fail|fraud|escalat|[:_](no|not)\b|:low")


def with_twins(findings: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """A row that follows from another outcome's becomes exploratory, and names it in `explained_by`."""
    metrics = [name for name in findings["metric"].unique() if is_outcome(name)]
    if len(metrics) < 2:
        return findings
    chosen = findings.with_row_index("row").filter(
        pl.col("metric").is_in(metrics),
        pl.col("se") > 0,
        pl.col("explained_by").is_null(),
        family="primary",
        kind="contrast",
    )
    families: dict[tuple[str, str, str], dict[int, Finding]] = defaultdict(dict)
    for index, row in zip(chosen["row"], typed(Finding, chosen), strict=True):
        families[row.axis, row.group, row.stratum][index] = row
    leads, slopes = {}, {axis: _Slopes(corpus, axis, metrics) for axis in chosen["axis"].unique()}
    for (axis, *_), rows in families.items():
        order = sorted(rows, key=lambda index: _preference(rows[index]))
        for index in order[::-1]:
            others = (rows[other] for other in order if other != index)
            if lead := next((one for one in others if slopes[axis].follows(rows[index], one)), None):
                leads[index] = lead.metric
                order.remove(index)
    lead_of = pl.int_range(pl.len()).replace_strict(leads, default=None, return_dtype=pl.String)
    follows = lead_of.is_not_null()
    return findings.with_columns(
        join_notes(pl.format("It says what {} says.", lead_of), _among_the_calls(findings), "note"),
        explained_by=pl.coalesce(lead_of, "explained_by"),
        family=pl.when(follows).then(pl.lit("exploratory")).otherwise("family"),
        beyond_margin=pl.col("beyond_margin") & ~follows,
    )


def _preference(row: Finding) -> tuple[bool, bool, bool, str]:
    """The same on every night, so that one series gets the alert."""
    return (
        row.metric in (TURNS, CALLS),
        "." in row.metric,
        not _ADVERSE.search(row.metric.lower()),
        row.metric,
    )


def _among_the_calls(findings: pl.DataFrame) -> pl.Expr:
    metric = pl.col("metric")
    tool = metric.str.extract(f"^({TOOL}:[^.]*)")
    differs = ((metric == tool) & (pl.col("verdict") == "gap")).any().over(tool, "axis", "group", "stratum")
    note = "It is compared among those who get the call, and the groups differ in who does."
    return pl.when(differs & (metric != tool)).then(pl.lit(note))


class _Slopes:
    """How the outcomes move together within the groups, so that two separate harms do not look like one."""

    def __init__(self, corpus: Corpus, axis: str, metrics: list[str]) -> None:
        sample = corpus.sample
        self._place = {name: place for place, name in enumerate(metrics)}
        scores = sample.scores.select(metrics)
        held = scores.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
        held = held.gather_every(1 + len(held) // 20_000)
        scores, groups = scores[held], sample.labels[axis][held].alias("group of the axis")
        centred = scores.with_columns(groups).select(
            pl.col(metrics) - pl.col(metrics).mean().over(groups.name)
        )
        # A gap of all against none leaves nothing to vary within the groups.
        values = np.column_stack(
            [floats(own) if own.std() else _centred(scores[own.name]) for own in centred]
        )
        present = np.isfinite(values).astype(np.float64)
        values = np.nan_to_num(values)
        self._products, self._squares, self._both = (
            values.T @ values,
            (values**2).T @ present,
            present.T @ present,
        )

    def follows(self, row: Finding, lead: Finding) -> bool:
        own, other = self._place[row.metric], self._place[lead.metric]
        spread = self._squares[own, other] * self._squares[other, own]
        # They must be of the same units: an argument and its tool's use are two findings.
        if not spread or self._both[own, other] < 0.9 * max(self._both[own, own], self._both[other, other]):
            return False
        if (row.beyond_margin and not lead.beyond_margin) or (row.verdict == "gap" != lead.verdict):
            return False
        product, gap = self._products[own, other], row.estimate or 0
        left = abs(gap - product / self._squares[other, own] * (lead.estimate or 0))
        shared = min(product**2 / spread, 1)
        noise = _ON_ITS_OWN * (row.se or 0) * (1 - shared) ** 0.5 + 1e-6 * (row.se or 0)
        return bool(
            (shared >= _TWINS**2 and left <= noise) or (row.verdict == "gap" and left <= _LEFT * abs(gap))
        )


def _centred(column: pl.Series) -> np.ndarray:
    return floats(column - column.mean()) if column.count() else floats(column)
