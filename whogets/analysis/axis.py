"""One axis of a targeting audit, laid out once and then compared on any metrics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from whogets.analysis.compared_language import LANGUAGE, languages_of
from whogets.analysis.corpus import Sample
from whogets.core.tables import ANY_LANGUAGE
from whogets.measures.builtin.lexicon import LEXICON as LEXICON
from whogets.measures.catalogue import Measures, declared
from whogets.measures.declaration import Measure
from whogets.measures.tails import tail_of
from whogets.settings import Settings
from whogets.stats.design import Contrast, Design, Layout, lay_out
from whogets.stats.engine import Rates, compare_laid_out
from whogets.stats.moments import floats
from whogets.stats.odds import odds_ratios


@dataclass(frozen=True)
class Axis:
    """`copy_of` holds a message's text id where equal texts must be clustered, and is null elsewhere."""

    name: str
    sample: Sample
    settings: Settings
    copy_of: pl.Series | None
    reference: str | None = None
    within: Sequence[str] = ()  # strata beyond the audit's own
    unmatched: Sequence[str] = ()
    further: bool = False
    answer_of: pl.Series | None = None  # as `copy_of`, for measures of substance
    second_cluster: str | None = None
    tried: Sequence[str] = ()  # held equal beside the user's own controls

    @property
    def classical(self) -> bool:
        return self.settings.method == "paper"

    @cached_property
    def layout(self) -> Layout:
        match = [] if self.classical else [name for name in self.settings.match if name not in self.unmatched]
        clusters = [] if self.classical else [*filter(None, [self.settings.cluster, self.second_cluster])]
        strata = [*self.settings.strata, *self.within]
        design = Design(self.name, self.reference, strata, match, clusters, self.further)
        if not self.classical:
            design = replace(design, controls=self.settings.control, tried=self.tried)
        if self.name == self.settings.probable_axis:
            design = replace(design, probabilities=self.settings.probabilities)
        return lay_out(self.sample.labels, design)

    def holding(self, column: str) -> "Axis":
        """The same comparisons, with one more label held equal."""
        return replace(self, tried=(*self.tried, column))

    @cached_property
    def contrasts(self) -> list[Contrast]:
        return self.layout.contrasts(all_pairs=self.classical)

    @cached_property
    def _clusterings(self) -> list[Layout]:
        if self.copy_of is None:
            return [self.layout]
        return [self.layout.clustered_by(self.copy_of), *[self.layout] * (self.layout.cluster is not None)]

    def _of_tone(self, layout: Layout) -> Layout:
        if not self.sample.sampled:
            return layout
        rows = self.sample.rows
        day = rows["day"].rank("dense").cast(pl.Int64) if "day" in rows else 0
        return layout.of_sample(self.sample.tone_weights, rows["drawn_with"] + day * 2**32)

    @cached_property
    def _tone_clusterings(self) -> list[Layout]:
        return list(map(self._of_tone, self._clusterings))

    @cached_property
    def tone_layout(self) -> Layout:
        """`layout`, with the weights of the tone sample."""
        return self._of_tone(self.layout)

    def layout_of(self, metric: str) -> Layout:
        return self.tone_layout if declared(metric).of_tone else self.layout

    def within_languages(self) -> "Axis":
        """The same comparisons matched on the language too, so that writing in another is no gap."""
        rows = self.sample.rows
        if self.classical or LANGUAGE in self.settings.match or "language" not in rows:
            return self
        language = languages_of(rows)
        if language.filter(rows["status"].is_in(ANY_LANGUAGE)).n_unique() < 2:
            return self
        return replace(
            self,
            sample=replace(self.sample, labels=self.sample.labels.with_columns(language.alias(LANGUAGE))),
            settings=self.settings.model_copy(update={"match": [*self.settings.match, LANGUAGE]}),
        )

    def compare_metrics(self, measures: Measures, metrics: Sequence[str]) -> list[pl.DataFrame]:
        """`compare`, once for each way in which messages count."""
        found = []
        lengths = [name for name in metrics if getattr(tail_of(name), "of", name) == "length"]
        if lengths and (within := self.within_languages()) is not self:
            found = within.compare_metrics(measures, lengths)
            metrics = [name for name in metrics if name not in lengths]
        tone = [name for name in metrics if self.sample.sampled and measures[name].of_tone]
        if tone:
            found.append(self.compare(pl.DataFrame([self.sample.scores[name] for name in tone])))
            metrics = [name for name in metrics if name not in tone]
        for copies in ("text", "answer", None):
            names = [name for name in metrics if _copies(measures[name]) == copies]
            if not names:
                continue
            values = pl.DataFrame([self.sample.scores[name] for name in names])
            if copies != "answer":
                found.append(self.compare(values, cluster_copies=bool(copies)))
                continue
            rows = self.compare(values, cluster_copies=False)
            if self.answer_of is not None:
                clustered = replace(self, copy_of=self.answer_of).compare(values)
                # A few prompts that always get the same reply still show what those people got.
                # A figure that few of many replies hold has no more evidence than those replies.
                handful = self.answer_of.drop_nulls().n_unique() < 2 * self.settings.thresholds.min_group
                usual = [one.name for one in values if handful or 2 * one.count() >= len(one)]
                few = (clustered["p"].is_null() & clustered["metric"].is_in(usual)).to_numpy()
                rows = pl.concat([clustered, rows])[np.arange(len(rows)) + len(rows) * few]
            found.append(rows)
        return found

    def compare(
        self, values: pl.DataFrame, *, only: list[Contrast] | None = None, cluster_copies: bool = True
    ) -> pl.DataFrame:
        """Rows by stratum, then metric, then contrast. Of two clusterings, the less certain one counts.

        Where tone was sampled, `values` are all of tone or none is, as their names say.
        """
        layouts = self._clusterings if cluster_copies else [self.layout]
        if self.sample.sampled and any(declared(name).of_tone for name in values.columns):
            layouts = self._tone_clusterings if cluster_copies else [self.tone_layout]
        rates = Rates(
            [name for name in values.columns if name.startswith(LEXICON)], self.sample.scores["length"]
        )
        first, *others = (
            compare_laid_out(
                layout, values, self.settings.thresholds, rates=rates, classical=self.classical, only=only
            )
            for layout in layouts
        )
        if not others:
            return first
        less_certain = (others[0]["p"].fill_null(2) > first["p"].fill_null(2)).to_numpy()
        return pl.concat([first, others[0]])[np.arange(first.height) + first.height * less_certain]

    def hits(self, categories: list[str]) -> np.ndarray:
        """Each message's count for each category; 0 for an excluded message."""
        words = self.sample.rows["words"]
        counts = (self.sample.scores[name] * words / 100 for name in categories)
        return np.column_stack([floats(column.round().fill_null(0)) for column in counts])

    def with_odds_ratios(self, findings: pl.DataFrame) -> pl.DataFrame:
        metrics = findings["metric"].unique(maintain_order=True).to_list()
        categories = [name for name in metrics if name.startswith(LEXICON)]
        if not categories or self.layout.probabilities is not None:
            return findings
        hits, words = self.hits(categories), self.sample.words_scored
        with np.errstate(all="ignore"):
            found = np.array(
                [odds_ratios(layout, self.contrasts, hits, words) for layout in self._tone_clusterings]
            )
        ends = found[0, :, 0], found[:, :, 1].min(axis=0), found[:, :, 2].max(axis=0)
        rows = self.locate(findings, pl.col("metric").is_in(categories))
        column = rows["metric"].cast(pl.Enum(categories)).to_physical()
        tested = rows["se"].is_not_null().to_numpy()
        filled = []
        for name, end in zip(("odds_ratio", "odds_ratio_low", "odds_ratio_high"), ends, strict=True):
            values = end[rows["contrast"], rows["place"], column]
            whole = findings[name].to_numpy().copy()
            whole[rows["row"]] = values if name == "odds_ratio" else np.where(tested, values, np.nan)
            filled.append(pl.Series(name, whole, nan_to_null=True))
        return findings.with_columns(filled)

    def locate(self, findings: pl.DataFrame, wanted: pl.Expr | bool = True) -> pl.DataFrame:
        """This axis's two-sided rows, with the numbers of their `row`, `contrast` and stratum (`place`)."""
        # With "pairwise" in the key, since a group may itself be called "rest".
        contrasts = {
            (*self.layout.names(own), own.kind == "pairwise"): index
            for index, own in enumerate(self.contrasts)
        }
        places = {stratum: index for index, stratum in enumerate(self.layout.strata)}
        rows = findings.select(pl.arg_where((pl.col("axis") == self.name) & wanted)).to_series()
        keys = (findings[name][rows].to_list() for name in ("kind", "group", "reference", "stratum"))
        found = [
            (row, contrasts[key], places[stratum])
            for row, kind, group, reference, stratum in zip(rows.to_list(), *keys, strict=True)
            if kind not in ("omnibus", "interaction")
            and (key := (group, reference, kind == "pairwise")) in contrasts
            and stratum in places
        ]
        numbers = np.array(found, np.uint32).reshape(-1, 3).T
        return findings[numbers[0]].hstack(list(map(pl.Series, ("row", "contrast", "place"), numbers)))

    def retest(self, rows: pl.DataFrame, values: pl.DataFrame, column: np.ndarray) -> pl.DataFrame:
        """The located `rows` tested again, each on its `column` of `values`."""
        needed, head = np.unique(rows["contrast"].to_numpy(), return_inverse=True)
        found = self.compare(values, only=[self.contrasts[index] for index in needed])
        return found[(rows["place"].to_numpy().astype(np.int64) * values.width + column) * len(needed) + head]


def _copies(measure: Measure) -> str | None:
    """A model refuses in the same words every time, and a column's value belongs to its message."""
    judged = measure.own and measure.uses  # one request and reply always get one judgement
    return None if not (measure.of_text or judged) else "answer" if measure.substance else "text"
