"""Searches an audit's other columns for where each gap lives, and its match cells for gaps that cancel."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.guessability import Guessed
from whogets.analysis.people import FEWEST_PEOPLE, people_of
from whogets.core.tables import stratum_key
from whogets.stats.design import label
from whogets.stats.places import GAP, SEARCH, WHERE, against_the_rest, places

MAX_VALUES, OTHER_VALUES = 200, "(a rarer value)"  # of a column; the rest are searched as one place
MAX_CROSSED = 24  # match cells that are searched as one more column
WORTH_A_SEARCH = 0.1  # p of the whole gap; one that lives in a small place is diluted there
CROSS = " × "
_PLACE = "place searched"


def where_gaps_live(
    corpus: Corpus, audits: Sequence[tuple[Sequence[Axis], pl.DataFrame]], guessed: Guessed
) -> pl.DataFrame:
    """`audits` has axes with their findings: the audit's own, and then those pooled over its splits."""
    settings = corpus.settings
    if settings.method == "paper":
        return WHERE.empty()
    parts, wholes = [], []
    for index, (axes, findings) in enumerate(audits):
        wholes.append(findings.filter(pl.col("p").is_not_null(), family="primary", kind="contrast"))
        for axis in axes:
            own = wholes[-1].filter(axis=axis.name)
            for column, values in _columns(corpus, axis, settings.split if index else None):
                matched = not index and column.split(CROSS)[0] in (*settings.match, *settings.control)
                rows = own if matched else own.filter(pl.col("p") < WORTH_A_SEARCH)
                parts += [
                    found.join(rows, on=GAP, how="semi", nulls_equal=True).with_columns(
                        column=pl.lit(column), matched=matched
                    )
                    for found in _within(corpus, axis, values, rows, guessed)
                ]
    searched = WHERE.empty()
    if parts:
        weighed = _weighed(pl.concat(parts, rechunk=True), pl.concat(wholes))
        searched = places(against_the_rest(weighed, settings.thresholds.alpha))
    gaps = wholes[0].filter(verdict="gap")
    cancelling = WHERE.from_rows(guessed.places).join(gaps, on=GAP, how="anti", nulls_equal=True)
    return pl.concat([cancelling, searched]).unique(SEARCH, keep="first", maintain_order=True)


def _weighed(parts: pl.DataFrame, wholes: pl.DataFrame) -> pl.DataFrame:
    """A place with few hits looks precise. If the gap is alike everywhere, it is as noisy as the whole."""
    known = wholes.select(*GAP, "margin", whole_se="se", is_gap=pl.col("verdict") == "gap")
    rows = parts.drop("margin").drop_nulls("se").join(known, on=GAP, nulls_equal=True)
    weight = 1 / (1 / pl.col("n") + 1 / pl.col("n_reference"))
    least = pl.col("whole_se") * (weight.sum().over(SEARCH) / weight).sqrt()
    return rows.with_columns(
        weight=weight, se=pl.max_horizontal("se", least), df=pl.col("df").fill_null(1e9).clip(1)
    )


def _columns(corpus: Corpus, axis: Axis, only: Sequence[str] | None) -> Iterator[tuple[str, pl.Series]]:
    settings, labels = corpus.settings, corpus.sample.labels
    # A person, or a measure's own value, is no place.
    others = {axis.name, settings.cluster, settings.name, *axis.settings.strata, *settings.value_columns}
    others.add(settings.probabilities)
    columns = {name: label(labels, name) for name in only or labels.columns if name not in others}
    if not only and len(cells := [name for name in settings.match if name in columns]) > 1:
        crossed = pl.select(pl.concat_str([columns[name] for name in cells], separator=CROSS)).to_series()
        columns |= {CROSS.join(cells): crossed.alias("label")} if crossed.n_unique() <= MAX_CROSSED else {}
    person = pl.Series("person", people_of(corpus))
    for name, values in columns.items():
        rows = pl.DataFrame([values.alias("label"), person]).filter(pl.col("label") != "")
        counts = rows.group_by("label").agg(count=pl.len(), people=pl.col("person").n_unique())
        # A value that few people have, such as one customer's address, points to them.
        named = pl.lit(corpus.invented) | (pl.col("people") >= FEWEST_PEOPLE)
        large = counts.filter(named, pl.col("count") >= 2 * settings.thresholds.min_group)
        kept = large.sort("count", "label", descending=[True, False])["label"].head(MAX_VALUES)
        if len(kept) and len(counts) > 1:
            values = values.fill_null("")
            yield name, values.set(~values.is_in(kept.implode()) & (values != ""), OTHER_VALUES)


def _within(
    corpus: Corpus, axis: Axis, values: pl.Series, wanted: pl.DataFrame, guessed: Guessed
) -> Iterator[pl.DataFrame]:
    if wanted.is_empty():
        return
    sample = replace(axis.sample, labels=axis.sample.labels.with_columns(values.alias(_PLACE)))
    split = replace(axis, sample=sample, within=(_PLACE,), further=False)
    metrics = [name for name in wanted["metric"].unique(maintain_order=True) if name in sample.scores]
    yield from map(_by_place, split.compare_metrics(corpus.measures, metrics))
    # One classifier serves every place, so a place's AUC does not grow with its size.
    named = set(wanted.filter(pl.col("p") < WORTH_A_SEARCH).select("metric", "axis", "group").rows())
    for (metric, name, contrast), ranks in guessed.ranks.items():
        if name == axis.name and (metric, name, axis.layout.names(contrast)[0]) in named:
            column = pl.Series(metric, ranks, nan_to_null=True).to_frame()
            yield _by_place(split.compare(column, only=[contrast], cluster_copies=False))


def _by_place(rows: pl.DataFrame) -> pl.DataFrame:
    strata = {key: json.loads(key) for key in rows["stratum"].unique()}
    value = {key: stratum.pop(_PLACE) for key, stratum in strata.items()}
    rows = rows.with_columns(
        value=pl.col("stratum").replace_strict(value, return_dtype=pl.String),
        stratum=pl.col("stratum").replace({key: stratum_key(stratum) for key, stratum in strata.items()}),
    )
    return rows.filter(pl.col("value") != "")
