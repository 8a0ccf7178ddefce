"""Searches an audit's other columns for where each gap lives, and its match cells for gaps that cancel."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.stats.design import label
from whogets.stats.places import GAP, WHERE, places
from whogets.tables import stratum_key

MAX_VALUES = 24  # the most frequent of a column's
WORTH_A_SEARCH = 0.1  # p of the whole gap; one that lives in a small place is diluted there
CROSS = " × "
_PLACE = "place searched"


def where_gaps_live(corpus: Corpus, audits: Sequence[tuple[Sequence[Axis], pl.DataFrame]]) -> pl.DataFrame:
    """`audits` has axes with their findings: the audit's own, and then those pooled over its splits."""
    settings = corpus.settings
    if settings.method == "paper":
        return WHERE.empty()
    labelled = [
        own.name for own in settings.measures if own.labels
    ]  # their raw scores hold the scorer's bias
    parts, wholes = [], []
    for index, (axes, findings) in enumerate(audits):
        wholes.append(
            findings.filter(
                pl.col("p").is_not_null(),
                ~pl.col("metric").is_in(labelled),
                family="primary",
                kind="contrast",
            )
        )
        for axis in axes:
            own = wholes[-1].filter(axis=axis.name)
            for column, values in _columns(corpus, axis, settings.split if index else None):
                matched = not index and column.split(CROSS)[0] in settings.match
                rows = own if matched else own.filter(pl.col("p") < WORTH_A_SEARCH)
                metrics = [
                    name for name in rows["metric"].unique(maintain_order=True) if name in axis.sample.scores
                ]
                if metrics:
                    found = _within(corpus, axis, values, metrics).join(
                        rows, on=GAP, how="semi", nulls_equal=True
                    )
                    parts.append(found.with_columns(column=pl.lit(column), matched=matched))
    return places(pl.concat(parts), pl.concat(wholes), settings.thresholds.alpha) if parts else WHERE.empty()


def _columns(corpus: Corpus, axis: Axis, only: Sequence[str] | None) -> Iterator[tuple[str, pl.Series]]:
    settings, labels = corpus.settings, corpus.sample.labels
    # A person, or a measure's own value, is no place.
    others = {axis.name, settings.cluster, settings.name, *axis.settings.strata, *settings.value_columns}
    columns = {name: label(labels, name) for name in only or labels.columns if name not in others}
    if not only and len(cells := [name for name in settings.match if name in columns]) > 1:
        crossed = pl.select(pl.concat_str([columns[name] for name in cells], separator=CROSS)).to_series()
        columns |= {CROSS.join(cells): crossed.alias("label")} if crossed.n_unique() <= MAX_VALUES else {}
    for name, values in columns.items():
        counts = values.filter(values != "").value_counts().sort("count", "label", descending=[True, False])
        kept = counts.filter(pl.col("count") >= 2 * settings.thresholds.min_group)["label"].head(MAX_VALUES)
        if len(kept) > 1:
            yield name, values.set(~values.is_in(kept.implode()).fill_null(False), "")


def _within(corpus: Corpus, axis: Axis, values: pl.Series, metrics: list[str]) -> pl.DataFrame:
    sample = replace(axis.sample, labels=axis.sample.labels.with_columns(values.alias(_PLACE)))
    split = replace(axis, sample=sample, within=(_PLACE,), further=False)
    rows = pl.concat(split.compare_metrics(corpus.measures, metrics))
    strata = {key: json.loads(key) for key in rows["stratum"].unique()}
    value = {key: stratum.pop(_PLACE) for key, stratum in strata.items()}
    rows = rows.with_columns(
        value=pl.col("stratum").replace_strict(value, return_dtype=pl.String),
        stratum=pl.col("stratum").replace({key: stratum_key(stratum) for key, stratum in strata.items()}),
    )
    return rows.filter(pl.col("value") != "")
