"""What an audit adds when the user names controls: the raw gaps, the curves, and who was left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Analysis, Corpus
from whogets.analysis.guessability import guess_groups
from whogets.analysis.people import FEWEST_PEOPLE, people_of
from whogets.core.tables import FINDINGS, MOST_UNREAD, STRATUM, Table
from whogets.expectations.runner import Check
from whogets.measures.catalogue import Measures
from whogets.stats.controls import as_number, bands
from whogets.stats.design import label

_PLOTTED, _POINTS, _GROUPS = 3, 8, 6  # metrics of an axis; points of a curve; curves of a plot
_SIDES = ["axis", "group", "reference", "stratum"]


@dataclass
class CurvePoint:
    metric: Annotated[str, "What was measured"]
    axis: Annotated[str, "The audience column"]
    group: Annotated[str, "The group"]
    stratum: Annotated[str, STRATUM.meaning]
    column: Annotated[str, "The control"]
    value: Annotated[str | None, "Its value, for a category"]
    at: Annotated[float | None, "The median of its band, for a number"]
    n: Annotated[int, "The group's messages there"]
    mean: Annotated[float, "Their mean"]


CURVES = Table.of(CurvePoint, "curves", "The measures with the largest gaps, by each control and group.")


def _is_controlled(axis: Axis) -> bool:
    return axis.layout.uncontrolled is not None


def _raw(axis: Axis) -> Axis:
    settings = axis.settings.model_copy(update={"control": [], "examples": False})
    return replace(axis, settings=settings, further=False)


def with_raw_gaps(rows: pl.DataFrame, axis: Axis, measures: Measures) -> pl.DataFrame:
    """Fills `raw_estimate`."""
    if not _is_controlled(axis) or rows.is_empty():
        return rows
    return _beside(rows, pl.concat(_raw(axis).compare_metrics(measures, rows["metric"].unique().to_list())))


def with_raw_wording(rows: pl.DataFrame, corpus: Corpus, axes: Sequence[Axis]) -> pl.DataFrame:
    """Fills `raw_estimate` of guessability, which takes a second classifier."""
    raw = guess_groups(corpus, [_raw(axis) for axis in axes if _is_controlled(axis)], in_cells=False).findings
    return _beside(rows, FINDINGS.from_rows(raw)) if raw else rows


def _beside(rows: pl.DataFrame, raw: pl.DataFrame) -> pl.DataFrame:
    key = ["metric", "kind", *_SIDES]
    raw = raw.select(*key, raw_estimate="estimate").unique(key)
    return rows.drop("raw_estimate").join(raw, key, "left", maintain_order="left").select(rows.columns)


def where_groups_overlap(wording: Analysis, axes: Sequence[Axis], findings: str) -> Analysis:
    """Groups that hardly overlap get no figure on wording either. `findings` names that table."""
    for axis in filter(_is_controlled, axes):
        rows = axis.compare(axis.sample.scores.select("length"), cluster_copies=False)
        apart = rows.filter(pl.col("estimate").is_null(), kind="contrast")
        metrics = wording.tables[findings].join(apart, _SIDES, "semi").select("metric", *_SIDES)
        untested = metrics.join(
            apart.select(*_SIDES, "kind", "n", "n_reference", "note", "family", "verdict"), _SIDES
        )
        for name, table in wording.tables.items():
            if set(_SIDES) <= set(table.columns):
                wording.tables[name] = table.join(apart, _SIDES, "anti", maintain_order="left")
        wording.tables[findings] = pl.concat(
            [wording.tables[findings], FINDINGS.conform(FINDINGS.filled(untested))]
        )
    return wording


def describe_controls(corpus: Corpus, axes: Sequence[Axis], findings: pl.DataFrame) -> Analysis:
    if not (axes := list(filter(_is_controlled, axes))):
        return Analysis(tables={CURVES.name: CURVES.empty()})
    numbers = {name: as_number(corpus.sample.labels[name]) for name in corpus.settings.control}
    curves = [part for axis in axes for part in _curves(corpus, axis, findings, numbers)]
    table = pl.concat([CURVES.empty(), *map(CURVES.conform, curves)])
    return Analysis(tables={CURVES.name: table}, checks=[_check(corpus, axes, numbers)])


def _check(corpus: Corpus, axes: Sequence[Axis], numbers: dict[str, pl.Series | None]) -> Check:
    """Those whom the controls leave out of every comparison could be treated in any way."""
    told = []
    for name, read in numbers.items():
        told.append(f"The control {name} is {'a category' if read is None else 'a number'}.")
        if read is None and (blank := (label(corpus.sample.labels, name).fill_null("") == "").sum()):
            told.append(f"It is blank in {blank:,} messages, which are compared with each other.")
        if read is not None and read.null_count():
            told.append(f"It is missing or unreadable in {read.null_count():,} messages, which are left out.")
    lost = []
    for axis in axes:
        plain, compared = _raw(axis), _has_match(axis)
        alone = _has_match(plain) & ~compared
        for code, group in enumerate(plain.layout.groups):
            members = plain.layout.members(code)
            if members.any() and (share := members @ alone / members.sum()) >= MOST_UNREAD:
                lost.append(f"{share:.0%} of {axis.name} {group}")
    if lost:
        told.append(
            f"With no value, or nobody like them in another group, these are in no comparison: "
            f"{', '.join(lost[:_GROUPS])}. Fill in the blanks, or hold fewer columns equal."
        )
    return Check("controls", not lost, "warn", " ".join(told))


def _has_match(axis: Axis) -> np.ndarray:
    layout = axis.layout
    if layout.probabilities is not None:
        return np.asarray(layout.probabilities.any(axis=1))
    rows = pl.DataFrame({"cell": layout.cell, "group": layout.group})
    groups = pl.col("group").filter(pl.col("group") >= 0).n_unique().over("cell")
    return rows.select(groups > 1).to_series().to_numpy()


def _curves(
    corpus: Corpus, axis: Axis, findings: pl.DataFrame, numbers: dict[str, pl.Series | None]
) -> Iterator[pl.DataFrame]:
    """Of the measures with the largest gaps, raw or not. A point that few people make could point to them."""
    layout, sample = axis.layout, corpus.sample
    size = pl.max_horizontal(pl.col("estimate").abs(), pl.col("raw_estimate").abs()) / pl.col("sd")
    rows = findings.filter(
        pl.col("raw_estimate").is_not_null(),
        pl.col("metric").is_in(sample.scores.columns),
        pl.col("cut").is_null(),
        pl.col("sd") > 0,
        axis=axis.name,
        family="primary",
    )
    rows = rows.sort(size, descending=True, maintain_order=True).unique(
        "metric", keep="first", maintain_order=True
    )
    largest = np.argsort(-np.bincount(layout.group + 1, minlength=len(layout.groups) + 1)[1:], kind="stable")
    frame = pl.DataFrame({"code": layout.group, "person": people_of(corpus), "place": layout.stratum})
    frame = frame.with_columns(weight=sample.tone_weights)
    for column, read in numbers.items():
        value = label(sample.labels, column).fill_null("")
        if read is None:
            counts = value.value_counts().sort("count", "label", descending=[True, False])
            kept = value.is_in(counts["label"].head(_POINTS).implode())
            placed = frame.with_columns(value=value, at=pl.lit(None, pl.Float64)).filter(kept)
        else:
            kept = read.is_not_null()
            placed = frame.with_columns(
                value=pl.lit(None, pl.String), band=bands(read.to_numpy(), _POINTS), at=read
            ).filter(kept)
            placed = placed.with_columns(pl.col("at").median().over("band").round_sig_figs(4))
        for metric, stratum in rows.head(_PLOTTED).select("metric", "stratum").rows():
            weighted = sample.sampled and corpus.measures[metric].of_tone
            mean = pl.col("mean").dot("weight") / pl.sum("weight") if weighted else pl.mean("mean")
            points = (
                placed.with_columns(mean=sample.scores[metric].filter(kept))
                .filter(pl.col("code").is_in(largest[:_GROUPS].tolist()), place=layout.strata.index(stratum))
                .drop_nulls("mean")
                .group_by("code", "value", "at")
                .agg(mean=mean, n=pl.len(), people=pl.col("person").n_unique())
                .filter(pl.col("people") >= FEWEST_PEOPLE)
                .sort("code", "value", "at")
            )
            named = {"metric": metric, "axis": axis.name, "stratum": stratum, "column": column}
            group = pl.Series(layout.groups).gather(points["code"])
            yield points.with_columns(group=group, **{name: pl.lit(own) for name, own in named.items()})
