"""People, selection rates and impact ratios by group and intersection, as bias audits ask for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.people import FEWEST_PEOPLE, people_of
from whogets.core.tables import STRATUM, Table
from whogets.measures.direction import direction_of, is_call
from whogets.stats.design import renumber
from whogets.stats.impact import Rates, impact_ratios, selection_rates
from whogets.stats.moments import floats

FOUR_FIFTHS = 0.8


@dataclass(kw_only=True)
class Impact:
    metric: Annotated[str, "What was measured"]
    axis: Annotated[str, "The audience column, or two crossed"]
    group: Annotated[str | None, "The group; null for the people with no label"]
    stratum: Annotated[str, STRATUM.meaning]
    people: Annotated[int, "Different people; where no column names them, each message counts as one"]
    messages: Annotated[int, "Their messages with a value, or for a tool their conversations"]
    rate: Annotated[float | None, "The share of those with the better outcome; null under 5 people"] = None
    ratio: Annotated[float | None, "`rate` over that of `best`"] = None
    ci_low: Annotated[float | None, "95% interval of the ratio, lower end"] = None
    ci_high: Annotated[float | None, "95% interval of the ratio, upper end"] = None
    best: Annotated[str | None, "The group with the highest rate, of those with `min_group` people"] = None
    better: Annotated[
        str | None,
        "`higher` or `lower`. Of a yes/no, `higher` is yes. Null for a tool whose name suggests neither: "
        "`rate` is then that of its calls",
    ] = "higher"
    assumed: Annotated[bool, "The measure does not declare `better`"] = True
    median: Annotated[float | None, "Of a number: the better outcome lies beyond it"] = None
    at_median: Annotated[bool | None, "No value lies beyond the median, so the median itself counts"] = None


IMPACT = Table.of(Impact, "impact", "Selection rates and impact ratios, with nothing held equal.")


def impact_table(corpus: Corpus, axes: Sequence[Axis], metrics: Sequence[str]) -> pl.DataFrame:
    if not axes:
        return IMPACT.empty()
    first, own = (
        axes[0].layout,
        [one.model_dump(include={"name", "better"}) for one in corpus.settings.measures],
    )
    person = people_of(corpus) if first.cluster is None else first.cluster
    tallies = [_Tally(axis, person) for axis in axes]
    found: list[Impact] = []
    for metric in metrics:
        values, direction = floats(corpus.sample.scores[metric]), direction_of(metric, own)
        sign, known = direction.sign or 1, ~np.isnan(values)
        is_flag = corpus.measures[metric].type != "number" and np.isin(values[known], (0, 1)).all()
        selected, cuts = values == (sign > 0), {}
        for place, stratum in enumerate(() if is_flag else first.strata):
            if (rows := known & (first.stratum == place)).any():
                median = float(np.median(values[rows]))
                beyond = sign * (values[rows] - median) > 0
                selected[rows] = beyond if beyond.any() else values[rows] == median
                cuts[stratum] = median, not beyond.any()
        better = None if is_call(metric) and not direction.sign else "higher" if sign > 0 else "lower"
        for tally in tallies:
            for row in tally.rows(metric, known, selected):
                row.better, row.assumed = better, direction.assumed
                row.median, row.at_median = cuts.get(row.stratum, (None, None))
                found.append(row)
    return IMPACT.from_rows(found)


class _Tally:
    """Adds up an axis's messages by person within each group and stratum. The last group has no label."""

    def __init__(self, axis: Axis, person: np.ndarray) -> None:
        self._axis, self._groups = axis, [*axis.layout.groups, None]
        side = axis.layout.stratum * len(self._groups) + axis.layout.group % len(self._groups)
        self._unit = renumber(person * (side.max(initial=0) + 1) + side)
        self._side = np.zeros(self._unit.max(initial=-1) + 1, np.int64)
        self._side[self._unit] = side
        # A row with no label at all is never scored, and is counted all the same.
        self._unscored = (axis.sample.rows["status"] == "unlabelled").to_numpy() & (axis.layout.group < 0)

    def rows(self, metric: str, known: np.ndarray, selected: np.ndarray) -> Iterator[Impact]:
        strata, size = self._axis.layout.strata, len(self._groups)
        messages, chosen = (np.bincount(self._unit, flags) for flags in (known | self._unscored, selected))
        every = selection_rates(self._side, messages, chosen, len(strata) * size)
        for place, stratum in enumerate(strata):
            yield from self._of_stratum(
                metric, stratum, Rates(*(one[place * size :][:size] for one in every))
            )

    def _of_stratum(self, metric: str, stratum: str, rates: Rates) -> Iterator[Impact]:
        # The rate of a handful would tell what each of them got.
        shown = (rates.people >= FEWEST_PEOPLE) & (np.arange(len(self._groups)) < len(self._groups) - 1)
        eligible = shown & (rates.people >= self._axis.settings.thresholds.min_group)
        ratios = impact_ratios(rates, eligible) if rates.rate[eligible].any() else None
        for index in np.flatnonzero(rates.people):
            row = Impact(
                metric=metric,
                axis=self._axis.name,
                group=self._groups[index],
                stratum=stratum,
                people=int(rates.people[index]),
                messages=int(rates.messages[index]),
                rate=float(rates.rate[index]) if shown[index] else None,
            )
            if ratios and shown[index]:
                row.best = self._groups[ratios[0]]
                row.ratio, row.ci_low, row.ci_high = (float(figures[index]) for figures in ratios[1:])
            yield row
