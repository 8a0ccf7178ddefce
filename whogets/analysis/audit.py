"""The targeting audit: every comparison, table and check that follows from the scored messages."""

from dataclasses import replace
from itertools import combinations

import polars as pl

from whogets.analysis.associations import word_tables
from whogets.analysis.axis import LEXICON, Axis
from whogets.analysis.carrying import WordEffects, needs_words
from whogets.analysis.copies import find_copies
from whogets.analysis.corpus import Analysis, Corpus, Sample
from whogets.analysis.coverage import Coverage, check_coverage
from whogets.analysis.intersections import crossing, interaction
from whogets.analysis.length import length_notes
from whogets.analysis.missing import check_missing
from whogets.analysis.tables import CARRYING_WORDS, COVERAGE
from whogets.measures.catalogue import Measures
from whogets.measures.style.tables import STYLE_SCORES
from whogets.stats.design import label
from whogets.stats.notes import join_notes
from whogets.stats.verdicts import conclude
from whogets.tables import FINDINGS

CHECK_NAMES = ("lexicon_coverage", "copies", "missing_values")

PERSUASION = ("pbi", "agency", "certainty", "imperatives")
DESCRIPTIVE = ("length", "reading_grade", "identity_rate")
MAX_THEMES = 50  # the most frequent ones


def analyse(corpus: Corpus) -> Analysis:
    analysis = compare_groups(corpus)
    analysis.tables |= word_tables(corpus)
    return analysis


def compare_groups(corpus: Corpus, *, apart: pl.Expr | None = None) -> Analysis:
    """`analyse` without the salient words and WEAT. `apart` tells separate audits in one corpus apart."""
    settings, sample = corpus.settings, corpus.sample
    copy_of, checks = find_copies(sample, settings)
    axes = [
        Axis(name, sample, settings, copy_of, settings.reference.get(name), further=True)
        for name in settings.axes
    ]
    rows, coverage = [FINDINGS.empty()], [COVERAGE.empty()]
    for axis in axes:
        found, covered = _measure(axis, corpus.measures, metrics_for(corpus, axis.name))
        rows += [axis.with_odds_ratios(found), _by_theme(axis, corpus.measures)]
        coverage.append(covered.table())
    measured, crossings = pl.concat(rows, how="diagonal"), []
    for first, second in combinations(axes, 2):
        both = metrics_for(corpus, first.name, second.name)
        if cells := crossing(first, second):
            crossings.append(cells)
            found = cells.with_odds_ratios(_measure(cells, corpus.measures, both)[0])
            rows.append(found.with_columns(kind=pl.lit("intersection"), family=pl.lit("exploratory")))
        rows.append(_interaction(first, second, _by_copies(first, corpus.measures, both), measured))

    findings = _conclude(pl.concat(rows, how="diagonal"), corpus, apart)
    findings, carrying = _explain(corpus, findings, axes + crossings)
    checks += check_missing(axes, corpus.measures)
    tables = {"lexicon_coverage": pl.concat(coverage), "carrying_words": carrying}
    return Analysis(
        findings, tables, [check_coverage(tables["lexicon_coverage"], settings.thresholds), *checks]
    )


def primary_findings(corpus: Corpus, *, apart: pl.Expr | None = None) -> pl.DataFrame:
    """The verdicts that a full audit gives its primary rows, at a fraction of the cost. For simulations."""
    settings, sample = corpus.settings, corpus.sample
    copy_of = find_copies(sample, settings)[0]
    rows = [FINDINGS.empty()]
    for name in settings.axes:
        axis = Axis(name, sample, settings, copy_of, settings.reference.get(name))
        primary = [one for one in metrics_for(corpus, name) if corpus.measures[one].family == "primary"]
        rows.append(_measure(axis, corpus.measures, primary)[0])
    return _conclude(pl.concat(rows, how="diagonal"), corpus, apart)


def metrics_for(corpus: Corpus, *columns: str) -> list[str]:
    """The metrics on which these audience columns are compared."""
    axes = [corpus.lexicons.axis_for(column, corpus.settings.axes[column]) for column in columns]
    return corpus.measures.metrics(corpus.sample.scores.columns, corpus.lexicons, axes)


def _by_copies(axis: Axis, measures: Measures, metrics: list[str]) -> dict[bool, pl.DataFrame]:
    """The values of the measures for which equal texts are one piece of evidence, and of the others.

    A model refuses in the same words every time, and a column's value belongs to its message.
    """
    sides = {flag: [name for name in metrics if measures[name].of_text == flag] for flag in (True, False)}
    return {
        flag: pl.DataFrame([axis.sample.scores[name] for name in names])
        for flag, names in sides.items()
        if names
    }


def _measure(axis: Axis, measures: Measures, metrics: list[str]) -> tuple[pl.DataFrame, Coverage]:
    covered = Coverage(axis, [name for name in metrics if name.startswith(LEXICON)])
    found = [
        covered.mark(axis.compare(values, cluster_copies=copies))
        for copies, values in _by_copies(axis, measures, metrics).items()
    ]
    return pl.concat(found), covered


def _interaction(
    first: Axis, second: Axis, values: dict[bool, pl.DataFrame], measured: pl.DataFrame
) -> pl.DataFrame:
    """Where a word list does not cover the two axes (`measured`), it does not cover their crossing."""
    found = pl.concat(interaction(first, second, part, copies) for copies, part in values.items())
    uncovered = (
        measured.filter(pl.col("axis").is_in([first.name, second.name]), pl.col("p").is_not_null())
        .group_by("metric", "stratum")
        .agg(pl.col("uncovered").fill_null(False).all())
    )
    found = found.join(uncovered, on=["metric", "stratum"], how="left", maintain_order="left")
    return found.with_columns(join_notes(pl.when("uncovered").then(pl.lit("Low coverage.")), "note"))


def _by_theme(axis: Axis, measures: Measures) -> pl.DataFrame:
    settings, sample = axis.settings, axis.sample
    style = [name for name in sample.scores.columns if measures[name].table == STYLE_SCORES.name]
    theme = settings.theme or next((name for name in sample.labels.columns if name.lower() == "theme"), None)
    if theme is None or theme in (*settings.strata, axis.name) or not style:
        return FINDINGS.empty()
    column = label(sample.labels, theme)
    themes = column.filter(column != "").value_counts().sort("count", "label", descending=[True, False])
    kept = column.is_in(themes["label"].head(MAX_THEMES).to_list()).fill_null(False)
    scores = pl.DataFrame([sample.scores[name] for name in (*style, "length")])
    themed = replace(
        axis,
        sample=Sample(sample.rows.filter(kept), sample.labels.filter(kept), scores.filter(kept)),
        copy_of=None if axis.copy_of is None else axis.copy_of.filter(kept),
        within=(theme,),
        further=False,
    )
    found = themed.compare(themed.sample.scores.drop("length"))
    return found.with_columns(kind=pl.lit("theme"), family=pl.lit("exploratory"))


def _conclude(rows: pl.DataFrame, corpus: Corpus, apart: pl.Expr | None) -> pl.DataFrame:
    """A row that its word list does not cover gets no verdict. The paper's method still shows its p."""
    settings, rows = corpus.settings, corpus.measures.describe(rows, corpus.sample.scores)
    uncovered = rows["uncovered"].fill_null(False) if "uncovered" in rows.columns else pl.lit(False)
    paper = settings.method == "paper"
    withheld = rows.with_columns(p=pl.when(~uncovered).then("p"))
    findings = conclude(withheld, settings.thresholds, correct=not paper, apart=apart)
    if not paper:
        return findings.with_columns(pl.when(~uncovered).then(pl.col("test", "statistic")))
    unused = " or ".join(name for name in ("match", "cluster") if getattr(settings, name))
    caveat = pl.lit(f"The paper's method does not {unused}." if unused else None, pl.String)
    return findings.with_columns(join_notes("note", caveat), p=rows["p"], p_adjusted=rows["p"])


def _explain(corpus: Corpus, findings: pl.DataFrame, axes: list[Axis]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Adds what a gap rests on: one word, or length alone."""
    wanted = findings.filter(needs_words())["metric"].unique().to_list()
    if not wanted:
        return findings, CARRYING_WORDS.empty()
    effects = WordEffects(corpus, wanted)
    tops, carrying = zip(*(effects.explain(axis, findings) for axis in axes), strict=True)
    top = pl.concat(
        [
            findings.with_row_index("row").clear().select("row", "note", "top_word", "survives_top_word"),
            *tops,
        ],
        how="diagonal",
    )
    lengths = pl.concat(length_notes(axis, findings) for axis in axes)
    explained = (
        findings.drop("top_word", "survives_top_word")
        .with_row_index("row")
        .join(top.rename({"note": "word_note"}), on="row", how="left", maintain_order="left")
        .join(lengths.rename({"note": "length_note"}), on="row", how="left", maintain_order="left")
        .with_columns(join_notes("length_note", "word_note", "note"))
    )
    return FINDINGS.conform(explained), pl.concat(carrying)
