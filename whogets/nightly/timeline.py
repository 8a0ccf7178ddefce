"""All days' primary findings in order, and what follows from them: alerts, and groups that come and go."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from whogets.measures.instruments import key_among
from whogets.nightly.tables import ALERTS, SERIES
from whogets.report.naming import finding_name, listing
from whogets.stages.loading import StoredDay, instruments_of
from whogets.stages.project import Project
from whogets.stages.tables import GROUPS
from whogets.stats.sequential import Alarm, Nights, detect, nightly_evidence
from whogets.stats.verdicts import margin
from whogets.tables import FINDINGS, Table

DAYS_OF_GROUPS = 28  # how far back "usual" reaches
EXPECTED_TO_MISS = 7  # with this many messages expected, none at all has a chance of 1 in 1,000

_SENTENCES = {
    "new_gap": "New gap in {name}: {after:+.2f} SD since {since}.",
    "gap_changed": "The gap in {name} went from {before:+.2f} to {after:+.2f} SD around {since}.",
    "gap_closed": "The gap in {name} has closed: {after:+.2f} SD since {since}.",
}
_INSTRUMENT_CHANGED = (
    "The instrument for {names} differs from the day before, so a step there is ours and not the model's. "
    "The two sides are not pooled; `whogets backfill` measures both alike."
)


class Timeline:
    def __init__(self, project: Project, days: Sequence[StoredDay]) -> None:
        self.project, self.days = project, days
        self.names = [partition.day for partition, _ in days]

    def _table(self, stage: str, table: Table) -> pl.LazyFrame:
        paths = [partition.paths(records[stage].files[table.name])[0] for partition, records in self.days]
        day = pl.col("day").replace_strict([str(path) for path in paths], self.names)
        lenient: dict[str, Any] = {
            "schema": table.schema,
            "missing_columns": "insert",
            "extra_columns": "ignore",
        }
        return pl.scan_parquet(
            paths, glob=False, hive_partitioning=False, include_file_paths="day", **lenient
        ).with_columns(day)

    @cached_property
    def findings(self) -> pl.DataFrame:
        if not self.days:
            return FINDINGS.empty().with_columns(day=pl.lit(""))
        return self._table("metric_tables", FINDINGS).filter(pl.col("family") == "primary").collect()

    @cached_property
    def alerts(self) -> pl.DataFrame:
        rows: list[dict[str, Any]] = [
            {"kind": "instrument_changed", "fired": day, "since": day}
            | {"message": _INSTRUMENT_CHANGED.format(names=listing(changed))}
            for day, changed in zip(self.names, self._changed_instruments, strict=True)
            if changed
        ]
        thresholds = self.project.settings.thresholds
        nights = nightly_evidence(self.findings, thresholds.min_group).drop_nulls("effect")
        if len(nights):
            series = nights.select(SERIES).unique().sort(SERIES).with_row_index("series")
            nights = nights.join(series, on=SERIES, nulls_equal=True)
            cells = (np.searchsorted(self.names, nights["day"].to_list()), nights["series"].to_numpy())
            grids = Nights(*np.full((3, len(self.days), len(series)), np.nan))
            for grid, column in zip(grids, ("effect", "variance", "sd"), strict=True):
                grid[cells] = nights[column]
            margins = np.full(grids.effects.shape, thresholds.margin)
            in_sd = margin(thresholds, pl.col("sd")) / pl.col("sd")
            margins[cells] = nights.select(
                pl.when(in_sd.is_finite()).then(in_sd).otherwise(thresholds.margin)
            ).to_series()
            restarts = np.array(
                [
                    [key_among(keys, metric) in keys for metric in series["metric"]]
                    for keys in self._changed_instruments
                ]
            )
            alarms = detect(grids, margins, restarts, self.project.config.false_alerts_per_year)
            rows += [
                self._alert(alarm, series.row(alarm.series, named=True))
                | {"margin": round(margins[alarm.night, alarm.series], 6)}
                for alarm in alarms
            ]
        return ALERTS.from_rows(rows).sort("fired", maintain_order=True)

    @cached_property
    def _changed_instruments(self) -> list[list[str]]:
        """For each day, the measures whose instrument differs from the last one that they had."""
        latest: dict[str, str] = {}
        changed = []
        for _, records in self.days:
            own = instruments_of(self.project, records)
            changed.append([key for key in own if latest.get(key, own[key]) != own[key]])
            latest |= own
        return changed

    def _alert(self, alarm: Alarm, series: dict[str, Any]) -> dict[str, Any]:
        facts = {
            "since": self.names[alarm.since],
            # Rounded, so that the order in which floats were added does not make an alert look new.
            "before": None if alarm.before is None else round(alarm.before, 6),
            "after": round(float(alarm.after), 6),
        }
        message = _SENTENCES[alarm.kind].format(name=finding_name(series), **facts)
        return series | facts | {"kind": alarm.kind, "fired": self.names[alarm.night], "message": message}

    def alerts_of(self, day: str) -> pl.DataFrame:
        return self.alerts.filter(pl.col("fired") == day)

    @cached_property
    def _group_sizes(self) -> list[Counter[tuple[str, str]]]:
        sizes: dict[str, Counter[tuple[str, str]]] = {name: Counter() for name in self.names}
        for day, axis, group, read in (
            self._table("data_checks", GROUPS).select("day", "axis", "group", "read").collect().rows()
        ):
            sizes[day][axis, group] += read
        return [+counts for counts in sizes.values()]

    def group_changes(self, day: str) -> list[str] | None:
        """In words. None where there is nothing to compare: on the first day, or an empty one."""
        index = self.names.index(day)
        today = self._group_sizes[index]
        usual = sum(self._group_sizes[max(0, index - DAYS_OF_GROUPS) : index], Counter[tuple[str, str]]())
        if not usual or not today:
            return None
        last = next(counts for counts in reversed(self._group_sizes[:index]) if counts)
        scale = today.total() / usual.total()
        vanished = [key for key in last if key not in today and usual[key] * scale >= EXPECTED_TO_MISS]
        appeared = [key for key in today if key not in usual]
        return [f"{axis} {group} has vanished" for axis, group in sorted(vanished)] + [
            f"{axis} {group} is new" for axis, group in sorted(appeared)
        ]


def open_alerts(alerts: pl.DataFrame, *_: object) -> pl.DataFrame:
    """The last alert of each gap that has not closed."""
    latest = alerts.drop_nulls("metric").unique(SERIES, keep="last", maintain_order=True)
    return latest.filter(pl.col("kind") != "gap_closed", pl.col("after").abs() > pl.col("margin"))
