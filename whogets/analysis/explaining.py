"""Tries the columns that nobody named as controls. One may explain a gap or reveal one, and excuses none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from whogets.analysis.adjusted import ADJUSTED, EXPLAINS, MOST_LEFT, REVEALS
from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.corrected import in_doubt
from whogets.analysis.drift import WATCHED
from whogets.analysis.guessability import guess_groups
from whogets.analysis.mirrors import with_mirrors
from whogets.analysis.unnamed import CONTRAST, Unnamed, mixes, unnamed_columns
from whogets.core.column_names import joined_names
from whogets.core.tables import FINDINGS
from whogets.measures.tails import tail_of
from whogets.stats.notes import join_notes
from whogets.stats.places import GAP
from whogets.stats.verdicts import RARER_THAN_A_GAP, conclude

MOST_GUESSED = 3  # columns for which an axis's classifier is fitted again: those whose mix differs most
_OWN = ("family", "kind", "cut", "cut_relative", "crossed")  # what a finding is, whatever is held equal
_IS_GAP = pl.col("verdict") == "gap"


def explain_gaps(
    corpus: Corpus, axes: Sequence[Axis], findings: pl.DataFrame
) -> tuple[pl.DataFrame, dict[str, pl.DataFrame]]:
    """The findings as the columns leave them, and table `adjusted`. A matched design is left alone."""
    settings = corpus.settings
    matched = len(settings.match) > bool(corpus.alike)  # pooled days are matched on the day
    if not settings.explain or matched or corpus.assigned or settings.method == "paper":
        return findings, {ADJUSTED.name: ADJUSTED.empty()}
    columns, held = unnamed_columns(corpus)
    tried = findings.filter(WATCHED, pl.col("p").is_not_null(), ~in_doubt(corpus))
    trials = [
        trial
        for axis in (axes if columns else ())
        for trial in _Trials(corpus, axis, tried.filter(axis=axis.name), columns, held)
    ]
    if not trials:
        return findings, {ADJUSTED.name: ADJUSTED.empty()}
    rows = _with_effects(corpus, pl.concat(trials, how="diagonal_relaxed"), tried)
    return _changed(findings, rows), {ADJUSTED.name: ADJUSTED.conform(rows)}


class _Trials:
    """Of one axis: its findings again for each column, and for all that may explain, held together."""

    def __init__(
        self, corpus: Corpus, axis: Axis, tried: pl.DataFrame, columns: list[Unnamed], held: pl.Series
    ) -> None:
        self.corpus, self.tried, self.columns, self.whole = corpus, tried, columns, bool(held.all())
        self.metrics = [
            name for name in tried["metric"].unique(maintain_order=True) if name in axis.sample.scores
        ]
        scores = axis.sample.scores
        scores = (
            scores
            if self.whole
            else scores.with_columns(scores[name].set(~held, None) for name in self.metrics)
        )
        sample = replace(
            axis.sample, labels=axis.sample.labels.with_columns(one.values for one in columns), scores=scores
        )
        self.axis = replace(axis, sample=sample, further=False)
        self.alpha = corpus.settings.thresholds.alpha

    def __iter__(self) -> Iterator[pl.DataFrame]:
        if not self.metrics:
            return
        # Where some days no longer hold the columns, both gaps are those of the other days.
        raw = (self.tried if self.whole else self._compared(self.axis)).select(*GAP, raw="estimate")
        mix = {one.name: mixes(self.axis, one) for one in self.columns}
        p = {name: min(own["mix_p"], default=1.0) * max(len(own), 1) for name, own in mix.items()}
        fit = sorted((one.name for one in self.columns if one.role is None), key=p.__getitem__)
        proxies = [one.name for one in self.columns if one.role == "proxy"]
        level = self.alpha / RARER_THAN_A_GAP / max(len(fit) + len(proxies), 1)
        uneven = [name for name in fit if p[name] < level]
        tries = len(uneven) + (len(uneven) > 1) + sum(p[name] < level for name in proxies)
        # A classifier is dear, so it is fitted again only where there may be something to explain.
        guessed = self.tried.filter(~pl.col("metric").is_in(self.metrics))
        telling = (guessed["p"] < self.alpha).any()
        again = [name for name in fit if len(guessed) and p[name] < (self.alpha if telling else level)]
        trials = [([one.name], one.role) for one in self.columns] + [(uneven, None)] * (len(uneven) > 1)
        for names, role in trials:
            axis = self.axis
            for name in names:
                axis = axis.holding(name)
            rows = self._compared(axis)
            if names[0] in again[:MOST_GUESSED]:
                rows = pl.concat([rows, self._guessed(axis)], how="diagonal_relaxed")
            differing = pl.concat(mix[name] for name in names).filter(pl.col("mix_p") < level).sort("mix_p")
            yield (
                rows.join(raw, on=GAP, how="left", nulls_equal=True, maintain_order="left")
                .join(
                    differing.unique(CONTRAST, keep="first"),
                    on=CONTRAST,
                    how="left",
                    nulls_equal=True,
                    maintain_order="left",
                )
                .with_columns(
                    column=pl.lit(joined_names(names)),
                    role=pl.lit(role, pl.String),
                    together=len(names) > 1,
                    tries=tries,
                )
            )

    def _compared(self, axis: Axis) -> pl.DataFrame:
        return pl.concat(axis.compare_metrics(self.corpus.measures, self.metrics))

    def _guessed(self, axis: Axis) -> pl.DataFrame:
        silent = replace(axis, settings=axis.settings.model_copy(update={"examples": False}))
        rows = FINDINGS.from_rows(guess_groups(self.corpus, [silent], in_cells=False).findings)
        # Like for like, too little may be left to tell the texts apart by.
        enough = pl.min_horizontal("n", "n_reference") >= axis.settings.thresholds.small_group
        return rows.with_columns(pl.col("estimate").fill_null(pl.when(enough).then(0.0)))


def _with_effects(corpus: Corpus, trials: pl.DataFrame, tried: pl.DataFrame) -> pl.DataFrame:
    thresholds = corpus.settings.thresholds
    before = tried.select(*GAP, *_OWN, whole="estimate", was_gap=_IS_GAP, was_beyond="beyond_margin")
    trials = trials.drop(_OWN).join(before, on=GAP, nulls_equal=True, maintain_order="left")
    added = trials.drop(list(FINDINGS.schema)).with_columns(pl.coalesce("raw", "whole"))
    described = corpus.measures.describe(trials, corpus.sample.scores)
    # Each column's rows are corrected as an audit with that control would be.
    rows = pl.concat(
        conclude(own, thresholds).with_columns(row=own["row"])
        for own in described.with_row_index("row").partition_by("column")
    ).sort("row")
    rows = rows.hstack(added)
    estimate, raw, whole = pl.col("estimate"), pl.col("raw"), pl.col("whole")
    uneven = pl.col("mix_p").is_not_null() & estimate.is_not_null()
    fit = uneven & pl.col("role").is_null()
    sure = pl.col("p_adjusted") * pl.col("tries") < thresholds.alpha / RARER_THAN_A_GAP
    stands = (_IS_GAP & sure).fill_null(False)
    # Two columns can pull opposite ways, so where all are held together, that has the last word.
    last = pl.when(pl.col("together") & fit).then(stands).max().over(GAP)
    accounted = (estimate.abs() <= MOST_LEFT * raw.abs()) & (raw / whole >= MOST_LEFT)
    explains = fit & pl.col("was_gap") & accounted & ~stands & ~last.fill_null(False)
    tails = [name for name in rows["metric"].unique() if tail_of(name)]
    main = (pl.col("family") == "primary") & (pl.col("kind") == "contrast") & ~pl.col("metric").is_in(tails)
    unseen = ~pl.col("was_gap") | (estimate * whole < 0) | (pl.col("beyond_margin") & ~pl.col("was_beyond"))
    # A proxy may show a gap, and never takes the place of one that matters.
    by_proxy = uneven & pl.col("role").eq_missing("proxy") & ~(pl.col("was_gap") & pl.col("was_beyond"))
    reveals = (fit | by_proxy) & main & unseen & stands & last.fill_null(True)
    effect = pl.when(explains).then(pl.lit(EXPLAINS)).when(reveals).then(pl.lit(REVEALS))
    # One column tells the story of a gap: one alone before several, and then the one that moves it most.
    rows = rows.with_columns(effect=effect).sort("together", -(estimate - raw).abs(), nulls_last=True)
    first = pl.col("effect").is_not_null().cum_sum().over(GAP) == 1
    return rows.with_columns(pl.when(first).then("effect")).sort("row")


def _changed(findings: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    numbered = findings.with_row_index("place")
    raw = pl.coalesce(
        "raw_estimate", "estimate"
    )  # a revealed gap's means stay raw, and would seem to deny it
    places = numbered.filter(WATCHED).select(*GAP, "kind", "place", raw_estimate=raw)
    rows = rows.drop("raw_estimate").join(places, on=[*GAP, "kind"], nulls_equal=True)
    if len(shown := rows.filter(effect=REVEALS)):
        note = pl.format("At equal {}. The mix hides this gap: {}.", "column", "mix")
        shown = shown.with_columns(join_notes(note, "note"), pl.col("p_adjusted") * pl.col("tries"))
        others = numbered.join(shown, on="place", how="anti")
        numbered = with_mirrors(pl.concat([others, shown.select(numbered.columns)]).sort("place"))
    explained = rows.filter(effect=EXPLAINS).select("place", by="column")
    by = pl.col("by")
    return FINDINGS.conform(
        numbered.join(explained, on="place", how="left", maintain_order="left").with_columns(
            join_notes(pl.format("The mix of {} accounts for this gap.", by), "note"),
            explained_by=pl.when(by.is_not_null(), pl.col("family") == "primary")
            .then(by)
            .otherwise("explained_by"),
            beyond_margin=pl.when(by.is_not_null()).then(False).otherwise("beyond_margin"),
        )
    )
