"""The targeting audit: every comparison, table and check that follows from the scored messages."""

from dataclasses import replace

import polars as pl

from whogets.analysis.associations import word_tables
from whogets.analysis.axis import LEXICON, Axis
from whogets.analysis.carrying import WordEffects, needs_words
from whogets.analysis.comparison.pairing import VARIANT
from whogets.analysis.controls import describe_controls, where_groups_overlap, with_raw_gaps, with_raw_wording
from whogets.analysis.copies import find_copies, repeated_answers
from whogets.analysis.corpus import Analysis, Corpus, Sample
from whogets.analysis.corrected import correct, in_doubt
from whogets.analysis.coverage import Coverage, check_coverage
from whogets.analysis.explaining import explain_gaps
from whogets.analysis.guessability import PHRASES, sample_findings
from whogets.analysis.impact import IMPACT, impact_table
from whogets.analysis.intersections import (
    MAX_CELLS,
    crossing,
    interaction,
    pairs_of,
    with_crossed,
    with_crossed_gaps,
)
from whogets.analysis.length import length_notes
from whogets.analysis.measured import account
from whogets.analysis.mirrors import with_mirrors
from whogets.analysis.missing import check_missing
from whogets.analysis.placed_phrases import PLACED_PHRASES, placed_phrases
from whogets.analysis.prompts import describe_prompts
from whogets.analysis.quoting import COMMON_WORDS, Quoter, common_words
from whogets.analysis.requests import matched_on_requests
from whogets.analysis.tables import CARRYING_WORDS, COVERAGE
from whogets.analysis.tails import beside_means, with_cuts, with_tails
from whogets.analysis.verdict import MEASURED_SHARE
from whogets.analysis.where import where_gaps_live
from whogets.analysis.wording import UNCORRECTED, WORKINGS, compare_wording, to_place
from whogets.core.tables import FINDINGS
from whogets.expectations.runner import Check
from whogets.measures.catalogue import Measures
from whogets.measures.outcomes import CALLS, TURNS
from whogets.measures.style.tables import STYLE_SCORES
from whogets.measures.tails import tail_of
from whogets.stats.design import label
from whogets.stats.notes import join_notes
from whogets.stats.verdicts import ENOUGH_FOR_EQUIVALENCE, RARER_THAN_A_GAP, conclude

CHECK_NAMES = (
    "lexicon_coverage",
    "copies",
    "missing_values",
    "rows_measured",
    "unread",
    "labels",
    "controls",
)

MAX_THEMES, OTHER_THEMES = 50, "(the rarer themes)"  # the rest are compared together
SUSPICIOUS = 0.01  # a p under which a row with few values still stands in the way of `clear`


def analyse(corpus: Corpus) -> Analysis:
    """The whole audit. The wording is analysed here, unless the corpus holds its stored analysis."""
    corpus = matched_on_requests(corpus)
    analysis = compare_groups(corpus)
    analysis.tables |= {} if corpus.wording else word_tables(corpus)
    return analysis


def analyse_wording(corpus: Corpus) -> Analysis:
    """The part of `compare_groups` that no word list bears on, and the words that reports may quote."""
    common = common_words(corpus) if Quoter(corpus).hides else COMMON_WORDS.empty()
    corpus = with_tails(matched_on_requests(corpus.changed(common_words=common.lazy())))[0]
    wording = _wording(corpus, _axes(corpus, further=True)[0])
    wording.tables[COMMON_WORDS.name] = common
    return wording


def compare_groups(corpus: Corpus, *, apart: pl.Expr | None = None) -> Analysis:
    """`analyse` without the salient words and WEAT. `apart` tells separate audits in one corpus apart."""
    corpus = matched_on_requests(corpus)
    corpus, cuts = with_tails(corpus)
    axes, checks = _axes(corpus, further=True)
    rows, coverage = [FINDINGS.empty()], [COVERAGE.empty()]
    for axis in axes:
        found, covered = _measure(axis, corpus.measures, metrics_for(corpus, axis.name))
        found = with_raw_gaps(found, axis, corpus.measures)
        rows += [axis.with_odds_ratios(found), _by_theme(axis, corpus.measures)]
        coverage.append(covered.table())
    measured, crossings = pl.concat(rows, how="diagonal"), []
    for first, second in pairs_of(axes):
        metrics = [name for name in metrics_for(corpus, first.name, second.name) if not tail_of(name)]
        cells, found = _crossed(corpus, first, second, metrics, measured)
        crossings.append(cells)
        rows.append(found)

    wording = corpus.wording or _wording(corpus, axes)
    corrected = correct(corpus, pl.concat(rows, how="diagonal"), axes + crossings)
    every = pl.concat([corrected.findings, wording.tables[UNCORRECTED.name]], how="diagonal").rechunk()
    findings = _conclude(with_cuts(every, cuts), corpus, apart)
    findings, carrying = _explain(corpus, findings, axes + crossings)
    across, pooled = _pooled(corpus, axes)
    read = account(corpus, axes, findings)
    controlled = describe_controls(corpus, axes, findings)
    checks += [
        *controlled.checks,
        *check_missing(axes, corpus.measures),
        *read.checks,
        *wording.checks,
    ]
    tables = {
        "lexicon_coverage": pl.concat(coverage),
        "carrying_words": carrying,
        "where": where_gaps_live(
            corpus, [(axes, findings.filter(~in_doubt(corpus))), (across, pooled)], to_place(wording)
        ),
        "pooled": pooled,
        IMPACT.name: impact_table(corpus, _labelled(axes + crossings), _selections(corpus, findings)),
        **read.tables,
        **controlled.tables,
        **{name: table for name, table in wording.tables.items() if name not in WORKINGS},
    }
    tables[PLACED_PHRASES.name] = placed_phrases(corpus, axes, tables[PHRASES.name], tables["where"])
    checks.insert(0, check_coverage(tables["lexicon_coverage"], corpus.settings.thresholds))
    findings = with_crossed_gaps(with_mirrors(read.findings), corpus.settings.thresholds.alpha, apart)
    findings, adjusted = explain_gaps(corpus, _labelled(axes + crossings), findings)
    tables |= adjusted
    return Analysis(findings, tables | corrected.tables, checks + corrected.checks, dict(wording.provenance))


def primary_findings(corpus: Corpus, *, apart: pl.Expr | None = None, wording: bool = True) -> pl.DataFrame:
    """The verdicts that a full audit gives its primary rows, at a fraction of the cost.

    It serves `fix` and simulations. Without `wording`, guessability is left out.
    Crossed cells are corrected among fewer exploratory rows here, so their gaps show a little sooner.
    """
    corpus, cuts = with_tails(corpus)
    axes = _axes(corpus, further=False)[0]
    rows = [sample_findings(corpus, _labelled(axes) if wording else [])[0]]
    for axis in axes:
        rows.append(_measure(axis, corpus.measures, _primary_metrics(corpus, axis.name))[0])
    measured = pl.concat(rows, how="diagonal")
    for first, second in pairs_of(axes):
        rows.append(_crossed(corpus, first, second, _of_substance(corpus, first.name), measured)[1])
    findings = _conclude(with_cuts(pl.concat(rows, how="diagonal"), cuts), corpus, apart)
    return with_crossed_gaps(with_mirrors(findings), corpus.settings.thresholds.alpha, apart)


def metrics_for(corpus: Corpus, *columns: str) -> list[str]:
    """The metrics on which these audience columns are compared."""
    axes = [corpus.lexicons.axis_for(column, corpus.settings.axes[column]) for column in columns]
    return corpus.measures.metrics(corpus.sample.scores.columns, corpus.lexicons, axes)


def _axes(corpus: Corpus, further: bool) -> tuple[list[Axis], list[Check]]:
    settings, sample = corpus.settings, corpus.sample
    copy_of, checks = find_copies(sample, settings, checked=further)
    shared = {"further": further, "answer_of": repeated_answers(corpus, copy_of)}
    return [
        Axis(name, sample, settings, copy_of, settings.reference.get(name), **shared)  # type: ignore[arg-type]
        for name in settings.axes
    ], checks


def _labelled(axes: list[Axis]) -> list[Axis]:
    """Words are compared between messages of known groups, which probabilities do not give."""
    return [axis for axis in axes if axis.layout.probabilities is None]


def _wording(corpus: Corpus, axes: list[Axis]) -> Analysis:
    prompts = {axis.name: vars(describe_prompts(corpus, axis)) for axis in axes}
    axes = _labelled(axes)
    wording = where_groups_overlap(compare_wording(corpus, axes), axes, UNCORRECTED.name)
    wording.provenance["prompts"] = prompts
    wording.tables[UNCORRECTED.name] = with_raw_wording(wording.tables[UNCORRECTED.name], corpus, axes)
    return wording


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


def _of_substance(corpus: Corpus, axis: str) -> list[str]:
    metrics = _primary_metrics(corpus, axis) if corpus.settings.method != "paper" else []
    return [name for name in metrics if corpus.measures[name].substance and not tail_of(name)]


def _selections(corpus: Corpus, findings: pl.DataFrame) -> list[str]:
    """The metrics that get an impact ratio. A judge's own rates could be its bias, and no count is better."""
    compared = set(findings.filter(~in_doubt(corpus), kind="contrast")["metric"]) - {CALLS, TURNS}
    return [
        name
        for axis in list(corpus.settings.axes)[:1]
        for name in _of_substance(corpus, axis)
        if name in compared
    ]


def _crossed(
    corpus: Corpus, first: Axis, second: Axis, metrics: list[str], measured: pl.DataFrame
) -> tuple[Axis, pl.DataFrame]:
    """The axis of the cells, and their rows with those of the interaction."""
    cells, main = crossing(first, second), _of_substance(corpus, first.name)
    tests = _interaction(first, second, corpus, metrics, measured)
    if len(cells.layout.groups) <= MAX_CELLS and metrics:
        found = cells.with_odds_ratios(_measure(cells, corpus.measures, metrics)[0])
    else:
        pointing = tests.filter(pl.col("p") < corpus.settings.thresholds.alpha / RARER_THAN_A_GAP)["metric"]
        compared = cells.compare_metrics(corpus.measures, [name for name in main if name in pointing])
        found = pl.concat([FINDINGS.empty(), *compared])
    found = with_crossed(found, first, second, main)
    found = found.with_columns(kind=pl.lit("intersection"), family=pl.lit("exploratory"))
    return cells, pl.concat([found, tests], how="diagonal")


def _interaction(
    first: Axis, second: Axis, corpus: Corpus, metrics: list[str], measured: pl.DataFrame
) -> pl.DataFrame:
    """Where a word list does not cover the two axes (`measured`), it does not cover their crossing."""
    found = pl.concat([FINDINGS.empty(), *interaction(first, second, corpus.measures, metrics)])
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
    kept, frequent = column.fill_null("") != "", column.is_in(themes["label"].head(MAX_THEMES).to_list())
    labels = sample.labels.with_columns(column.set(~frequent.fill_null(False), OTHER_THEMES).alias(theme))
    scores = pl.DataFrame([sample.scores[name] for name in (*style, "length")])
    themed = replace(
        axis,
        sample=Sample(sample.rows.filter(kept), labels.filter(kept), scores.filter(kept)),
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
    # Where too few on one side get an amount, its main comparison stays, to say that it was not tested.
    given = (pl.col("kind") == "contrast") & (
        pl.max_horizontal("n", "n_reference") >= corpus.settings.thresholds.min_group
    )
    given &= pl.col("cut").is_null()
    rows = rows.filter(~pl.col("metric").is_in(occasional) | pl.coalesce("se", "p").is_not_null() | given)
    settings, rows = corpus.settings, corpus.measures.describe(rows, corpus.sample.scores)
    uncovered = rows["uncovered"].fill_null(False) if "uncovered" in rows.columns else pl.lit(False)
    paper = settings.method == "paper"
    withheld = rows.with_columns(p=pl.when(~uncovered).then("p"), applies=~uncovered)
    findings = conclude(withheld, settings.thresholds, correct=not paper, apart=apart)
    findings = findings.with_columns(applies=pl.col("applies") & ~thin(findings, corpus.measures))
    findings = beside_means(findings, settings.thresholds.alpha)
    if not paper:
        return findings.with_columns(pl.when(~uncovered).then(pl.col("test", "statistic")))
    unused = " or ".join(name for name in ("match", "control", "cluster") if getattr(settings, name))
    caveat = pl.lit(f"The paper's method does not {unused}." if unused else None, pl.String)
    return findings.with_columns(join_notes("note", caveat), p=rows["p"], p_adjusted=rows["p"])


def thin(findings: pl.DataFrame, measures: Measures) -> pl.Expr:
    """An occasional amount, or a judge's sample, that shows no gap and has too few values to rule one out."""
    values = pl.col("n") + pl.col("n_reference")
    return (
        pl.col("metric").is_in([name for name in findings["metric"].unique() if measures[name].may_be_thin])
        & (pl.col("verdict") == "inconclusive")
        & (pl.col("p").fill_null(1) >= SUSPICIOUS)
        & (pl.min_horizontal("n", "n_reference") < ENOUGH_FOR_EQUIVALENCE)
        & (values < MEASURED_SHARE * values.max().over("axis", "group", "reference", "stratum"))
    ).fill_null(False)


def _explain(corpus: Corpus, findings: pl.DataFrame, axes: list[Axis]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Adds what a gap rests on: one word, or length alone."""
    wanted = findings.filter(needs_words())["metric"].unique().to_list()
    if not wanted or not (axes := _labelled(axes)):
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
