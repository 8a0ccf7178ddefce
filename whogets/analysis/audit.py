"""The targeting audit: every comparison, table and check that follows from the scored messages."""

from dataclasses import replace
from itertools import combinations

import polars as pl
import polars.selectors as cs

from whogets.analysis.associations import word_tables
from whogets.analysis.axis import LEXICON, Axis
from whogets.analysis.carrying import WordEffects, needs_words
from whogets.analysis.copies import find_copies
from whogets.analysis.corpus import Analysis, Corpus, Sample
from whogets.analysis.coverage import Coverage, check_coverage
from whogets.analysis.intersections import crossing, interaction
from whogets.analysis.length import length_notes
from whogets.analysis.tables import CARRYING_WORDS, COVERAGE
from whogets.settings import Settings
from whogets.stats.design import label
from whogets.stats.notes import join_notes
from whogets.stats.verdicts import conclude
from whogets.tables import FINDINGS, SCORED_STATUSES

CHECK_NAMES = ("lexicon_coverage", "copies")

PERSUASION = ("pbi", "agency", "certainty", "imperatives")
DESCRIPTIVE = ("length", "reading_grade", "identity_rate")
MAX_THEMES = 50  # the most frequent ones
_EXPLORATORY = cs.by_name(DESCRIPTIVE, require_all=False) | cs.starts_with("emotion:")
_REFUSED = ("refusal", "filtered")
_ANSWERED = (*SCORED_STATUSES, "non_english", "too_long")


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
    categories = {axis.name: _categories(corpus, axis.name) for axis in axes}
    rows, coverage = [FINDINGS.empty()], [COVERAGE.empty()]
    for axis in axes:
        found, covered = _measure(axis, _values(sample, categories[axis.name]))
        rows += [axis.with_odds_ratios(found), _by_theme(axis)]
        coverage.append(covered.table())
    measured, crossings = pl.concat(rows, how="diagonal"), []
    for first, second in combinations(axes, 2):
        both = _values(sample, list(dict.fromkeys(categories[first.name] + categories[second.name])))
        if cells := crossing(first, second):
            crossings.append(cells)
            found = cells.with_odds_ratios(_measure(cells, both)[0])
            rows.append(found.with_columns(kind=pl.lit("intersection"), family=pl.lit("exploratory")))
        rows.append(_interaction(first, second, both, measured))

    findings = _conclude(pl.concat(rows, how="diagonal"), settings, apart)
    findings, carrying = _explain(corpus, findings, axes + crossings)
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
        values = _values(sample, _categories(corpus, name)).select(~_EXPLORATORY)
        rows.append(_measure(axis, values)[0])
    return _conclude(pl.concat(rows, how="diagonal"), settings, apart)


def _categories(corpus: Corpus, column: str) -> list[str]:
    lexicons = corpus.lexicons
    names = lexicons.categories_for(lexicons.axis_for(column, corpus.settings.axes[column]))
    return [LEXICON + name for name in names]


def _style(sample: Sample) -> list[str]:
    return [name for name in sample.scores.columns if name == "formality" or name.startswith("emotion:")]


def _values(sample: Sample, categories: list[str]) -> pl.DataFrame:
    names = [*PERSUASION, *categories, *_style(sample), *DESCRIPTIVE]
    return pl.DataFrame([sample.scores[name] for name in names])


def _refusals(sample: Sample) -> pl.DataFrame:
    """Null where the model gave no answer of either kind, as after an outage."""
    status = pl.col("status")
    return sample.rows.select(
        refusal_rate=pl.when(status.is_in(_REFUSED)).then(1).when(status.is_in(_ANSWERED)).then(0)
    )


def _measure(axis: Axis, values: pl.DataFrame) -> tuple[pl.DataFrame, Coverage]:
    covered = Coverage(axis, [name for name in values.columns if name.startswith(LEXICON)])
    scored = covered.mark(axis.compare(values))
    # A model refuses in the same words every time, so equal refusals are not copies.
    refusals = axis.compare(_refusals(axis.sample), cluster_copies=False)
    secondary = pl.col("metric").is_in(cs.expand_selector(values, _EXPLORATORY))
    family = pl.when(secondary).then(pl.lit("exploratory")).otherwise("family")
    return pl.concat([scored, refusals], how="diagonal").with_columns(family=family), covered


def _interaction(first: Axis, second: Axis, values: pl.DataFrame, measured: pl.DataFrame) -> pl.DataFrame:
    """Where a word list does not cover the two axes (`measured`), it does not cover their crossing."""
    scored = interaction(first, second, values)
    found = pl.concat([scored, interaction(first, second, _refusals(first.sample), cluster_copies=False)])
    uncovered = (
        measured.filter(pl.col("axis").is_in([first.name, second.name]), pl.col("p").is_not_null())
        .group_by("metric", "stratum")
        .agg(pl.col("uncovered").fill_null(False).all())
    )
    found = found.join(uncovered, on=["metric", "stratum"], how="left", maintain_order="left")
    return found.with_columns(join_notes(pl.when("uncovered").then(pl.lit("Low coverage.")), "note"))


def _by_theme(axis: Axis) -> pl.DataFrame:
    settings, sample = axis.settings, axis.sample
    theme = settings.theme or next((name for name in sample.labels.columns if name.lower() == "theme"), None)
    if theme is None or theme in (*settings.strata, axis.name) or not _style(sample):
        return FINDINGS.empty()
    column = label(sample.labels, theme)
    themes = column.filter(column != "").value_counts().sort("count", "label", descending=[True, False])
    kept = column.is_in(themes["label"].head(MAX_THEMES).to_list()).fill_null(False)
    scores = pl.DataFrame([sample.scores[name] for name in (*_style(sample), "length")])
    themed = replace(
        axis,
        sample=Sample(sample.rows.filter(kept), sample.labels.filter(kept), scores.filter(kept)),
        copy_of=None if axis.copy_of is None else axis.copy_of.filter(kept),
        within=(theme,),
        further=False,
    )
    found = themed.compare(themed.sample.scores.drop("length"))
    return found.with_columns(kind=pl.lit("theme"), family=pl.lit("exploratory"))


def _conclude(rows: pl.DataFrame, settings: Settings, apart: pl.Expr | None) -> pl.DataFrame:
    """A row that its word list does not cover gets no verdict. The paper's method still shows its p."""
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
