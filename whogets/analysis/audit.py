"""The targeting audit: every comparison, table and check that follows from the scored messages."""

from dataclasses import replace
from itertools import combinations

import polars as pl

from whogets.analysis.associations import word_tables
from whogets.analysis.axis import LEXICON, Axis
from whogets.analysis.carrying import WordEffects, needs_words
from whogets.analysis.comparison.pairing import VARIANT
from whogets.analysis.copies import find_copies, repeated_answers
from whogets.analysis.corpus import Analysis, Corpus, Sample
from whogets.analysis.corrected import correct, in_doubt
from whogets.analysis.coverage import Coverage, check_coverage
from whogets.analysis.guessability import PHRASES, sample_findings
from whogets.analysis.intersections import crossing, interaction
from whogets.analysis.length import length_notes
from whogets.analysis.measured import check_measured, rows_measured
from whogets.analysis.memo import reading_back, wording
from whogets.analysis.mirrors import with_mirrors
from whogets.analysis.missing import check_missing
from whogets.analysis.requests import matched_on_requests
from whogets.analysis.tables import CARRYING_WORDS, COVERAGE
from whogets.analysis.verdict import MEASURED_SHARE
from whogets.analysis.where import where_gaps_live
from whogets.expectations.runner import Check
from whogets.measures.catalogue import Measures
from whogets.measures.style.tables import STYLE_SCORES
from whogets.stats.design import label
from whogets.stats.notes import join_notes
from whogets.stats.verdicts import ENOUGH_FOR_EQUIVALENCE, conclude
from whogets.tables import FINDINGS

CHECK_NAMES = ("lexicon_coverage", "copies", "missing_values", "rows_measured", "requests_differ", "labels")

MAX_THEMES = 50  # the most frequent ones


def analyse(corpus: Corpus, earlier: Analysis | None = None) -> Analysis:
    """`earlier` is of the same messages, masking and settings. It holds the tables of words."""
    corpus = matched_on_requests(corpus)
    analysis = compare_groups(corpus)
    reusable = earlier and not earlier.tables["weat"]["reason"].str.starts_with("No word vectors").any()
    analysis.tables |= earlier.tables if earlier and reusable else word_tables(corpus)
    return analysis


def compare_groups(corpus: Corpus, *, apart: pl.Expr | None = None) -> Analysis:
    """`analyse` without the salient words and WEAT. `apart` tells separate audits in one corpus apart."""
    with reading_back(corpus):
        return _compare_groups(matched_on_requests(corpus), apart)


def _compare_groups(corpus: Corpus, apart: pl.Expr | None) -> Analysis:
    axes, checks = _axes(corpus, further=True)
    rows, coverage = [FINDINGS.empty()], [COVERAGE.empty()]
    for axis in axes:
        found, covered = _measure(axis, corpus.measures, metrics_for(corpus, axis.name))
        rows += [axis.with_odds_ratios(found), _by_theme(axis, corpus.measures)]
        coverage.append(covered.table())
    measured, crossings = pl.concat(rows, how="diagonal"), []
    for first, second in combinations(axes, 2):
        if not ((first.layout.group >= 0) & (second.layout.group >= 0)).any():
            continue  # as where each cue signals one axis
        both = metrics_for(corpus, first.name, second.name)
        if cells := crossing(first, second):
            crossings.append(cells)
            found = cells.with_odds_ratios(_measure(cells, corpus.measures, both)[0])
            rows.append(found.with_columns(kind=pl.lit("intersection"), family=pl.lit("exploratory")))
        rows.append(_interaction(first, second, corpus, measured))

    guessed, of_requests = wording(corpus, axes)
    corrected = correct(corpus, pl.concat(rows, how="diagonal"), axes + crossings)
    every = pl.concat([corrected.findings, FINDINGS.from_rows(guessed.findings)], how="diagonal").rechunk()
    findings = _conclude(every, corpus, apart)
    findings, carrying = _explain(corpus, findings, axes + crossings)
    across, pooled = _pooled(corpus, axes)
    measured_rows = rows_measured(corpus, findings)
    checks += [
        *check_missing(axes, corpus.measures),
        *check_measured(measured_rows),
        *of_requests,
    ]
    tables = {
        "lexicon_coverage": pl.concat(coverage),
        "carrying_words": carrying,
        "where": where_gaps_live(
            corpus, [(axes, findings.filter(~in_doubt(corpus))), (across, pooled)], guessed
        ),
        "pooled": pooled,
        "phrases": PHRASES.from_rows(guessed.phrases),
        "measured": measured_rows,
    }
    checks.insert(0, check_coverage(tables["lexicon_coverage"], corpus.settings.thresholds))
    return Analysis(with_mirrors(findings), tables | corrected.tables, checks + corrected.checks)


def primary_findings(corpus: Corpus, *, apart: pl.Expr | None = None) -> pl.DataFrame:
    """The verdicts that a full audit gives its primary rows, at a fraction of the cost. For simulations."""
    axes = _axes(corpus, further=False)[0]
    rows = [sample_findings(corpus, axes)[0]]
    for axis in axes:
        rows.append(_measure(axis, corpus.measures, _primary_metrics(corpus, axis.name))[0])
    return _conclude(pl.concat(rows, how="diagonal"), corpus, apart)


def metrics_for(corpus: Corpus, *columns: str) -> list[str]:
    """The metrics on which these audience columns are compared."""
    axes = [corpus.lexicons.axis_for(column, corpus.settings.axes[column]) for column in columns]
    return corpus.measures.metrics(corpus.sample.scores.columns, corpus.lexicons, axes)


def _axes(corpus: Corpus, further: bool) -> tuple[list[Axis], list[Check]]:
    settings, sample = corpus.settings, corpus.sample
    copy_of, checks = find_copies(sample, settings)
    shared = {"further": further, "answer_of": repeated_answers(corpus, copy_of)}
    return [
        Axis(name, sample, settings, copy_of, settings.reference.get(name), **shared)  # type: ignore[arg-type]
        for name in settings.axes
    ], checks


def _measure(axis: Axis, measures: Measures, metrics: list[str]) -> tuple[pl.DataFrame, Coverage]:
    covered = Coverage(axis, [name for name in metrics if name.startswith(LEXICON)])
    return pl.concat(map(covered.mark, axis.compare_metrics(measures, metrics))), covered


def _pooled(corpus: Corpus, axes: list[Axis]) -> tuple[list[Axis], pl.DataFrame]:
    """Each axis across the values of `split`, matched on them."""
    settings, labels = corpus.settings, corpus.sample.labels
    split = [name for name in settings.split if labels[name].n_unique() > 1 and name != VARIANT]
    if not split or settings.method == "paper":
        return [], FINDINGS.empty()
    kept = [name for name in settings.split if name not in split]
    across = settings.model_copy(update={"split": kept, "match": [*settings.match, *split]})
    pooled = [replace(axis, settings=across, further=False) for axis in axes]
    rows = pl.concat(
        _measure(axis, corpus.measures, _primary_metrics(corpus, axis.name))[0] for axis in pooled
    )
    return pooled, _conclude(rows.filter(~in_doubt(corpus)), corpus, None)


def _primary_metrics(corpus: Corpus, axis: str) -> list[str]:
    return [name for name in metrics_for(corpus, axis) if corpus.measures[name].family == "primary"]


def _interaction(first: Axis, second: Axis, corpus: Corpus, measured: pl.DataFrame) -> pl.DataFrame:
    """Where a word list does not cover the two axes (`measured`), it does not cover their crossing."""
    metrics, found = metrics_for(corpus, first.name, second.name), FINDINGS.empty()
    for of_text in (True, False):
        if values := [
            first.sample.scores[name] for name in metrics if corpus.measures[name].of_text == of_text
        ]:
            found = pl.concat([found, interaction(first, second, pl.DataFrame(values), of_text)])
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
        answer_of=None,
    )
    found = themed.compare(themed.sample.scores.drop("length"))
    return found.with_columns(kind=pl.lit("theme"), family=pl.lit("exploratory"))


def _conclude(rows: pl.DataFrame, corpus: Corpus, apart: pl.Expr | None) -> pl.DataFrame:
    """A row that its word list does not cover gets no verdict. The paper's method still shows its p."""
    occasional = [name for name in rows["metric"].unique() if corpus.measures[name].occasional]
    rows = rows.filter(~pl.col("metric").is_in(occasional) | pl.col("se").is_not_null())  # both sides get it
    settings, rows = corpus.settings, corpus.measures.describe(rows, corpus.sample.scores)
    uncovered = rows["uncovered"].fill_null(False) if "uncovered" in rows.columns else pl.lit(False)
    paper = settings.method == "paper"
    withheld = rows.with_columns(p=pl.when(~uncovered).then("p"), applies=~uncovered)
    findings = conclude(withheld, settings.thresholds, correct=not paper, apart=apart)
    findings = findings.with_columns(applies=pl.col("applies") & ~thin(findings, corpus.measures))
    if not paper:
        return findings.with_columns(pl.when(~uncovered).then(pl.col("test", "statistic")))
    unused = " or ".join(name for name in ("match", "cluster") if getattr(settings, name))
    caveat = pl.lit(f"The paper's method does not {unused}." if unused else None, pl.String)
    return findings.with_columns(join_notes("note", caveat), p=rows["p"], p_adjusted=rows["p"])


def thin(findings: pl.DataFrame, measures: Measures) -> pl.Expr:
    """An occasional amount, or a judge's sample, that shows no gap and has too few values to rule one out."""
    values = pl.col("n") + pl.col("n_reference")
    return (
        pl.col("metric").is_in([name for name in findings["metric"].unique() if measures[name].stored])
        & (pl.col("verdict") == "inconclusive")
        & (pl.min_horizontal("n", "n_reference") < ENOUGH_FOR_EQUIVALENCE)
        & (values < MEASURED_SHARE * values.max().over("axis", "group", "reference", "stratum"))
    ).fill_null(False)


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
        .with_columns(
            join_notes("length_note", "word_note", "note"),
            explained_by=pl.when(pl.col("length_note").is_not_null())
            .then(pl.lit("length"))
            .otherwise("explained_by"),
        )
    )
    return FINDINGS.conform(explained), pl.concat(carrying)
