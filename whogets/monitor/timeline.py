"""All days' primary findings in order, and what follows from them: alerts, and groups that come and go."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl

from whogets.analysis.adjusted import ADJUSTED
from whogets.analysis.drift import WATCHED, Alert, drifts
from whogets.analysis.mix_drift import drifts_beside_mix
from whogets.analysis.people import FEWEST_PEOPLE
from whogets.analysis.recurrence import RECURRENCE
from whogets.core.tables import FINDINGS, Finding, Table, typed
from whogets.engine.loading import StoredDay
from whogets.engine.project import Project
from whogets.engine.store.record import Record
from whogets.engine.tables import GROUPS
from whogets.measures.catalogue import declared
from whogets.measures.declaration import OfSample
from whogets.measures.instruments import key_among
from whogets.monitor.levels import level_sentences
from whogets.monitor.marks import marks
from whogets.monitor.recurring import RECURRING
from whogets.monitor.tables import ALERTS, SERIES
from whogets.monitor.window_gaps import with_window_gaps
from whogets.report.naming import aside, finding_name, label_name, listing, tail_name, voice
from whogets.report.rows import is_better_off, key, turned
from whogets.stats.guessing import TRIVIAL_AUC
from whogets.text.ordinary import may_be_personal

DAYS_OF_GROUPS = 28  # how far back "usual" reaches
EXPECTED_TO_MISS = 7  # with this many messages expected, none at all has a chance of 1 in 1,000

NEAR_A_MARK = 2  # days

_INSTRUMENT_CHANGED = (
    "The instrument for {names} differs from the day before, so a step there is ours and not the model's. "
    "The two sides are not pooled; `whogets backfill` measures both alike."
)


class Timeline:
    def __init__(self, project: Project, days: Sequence[StoredDay]) -> None:
        self.project = project
        # A day that lacks a source has another mix of people, which is no change in the model.
        self.days = [(one, own) for one, own in days if not own.get("data_checks", Record()).missing_sources]
        self.names = [partition.day for partition, _ in self.days]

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
    def _watched(self) -> pl.DataFrame:
        if not self.days:
            return FINDINGS.empty().with_columns(day=pl.lit(""))
        return self._table("metric_tables", FINDINGS).filter(WATCHED).collect()

    @cached_property
    def findings(self) -> pl.DataFrame:
        """The primary ones, and every night of a tail or a crossed cell that has had an alert."""
        alerted = self.alerts.select(SERIES).unique().with_columns(alerted=True)
        rows = self._watched.join(alerted, on=SERIES, how="left", nulls_equal=True, maintain_order="left")
        return rows.filter((pl.col("family") == "primary") | pl.col("alerted")).drop("alerted")

    @cached_property
    def alerts(self) -> pl.DataFrame:
        rows: list[dict[str, Any]] = [
            {"kind": "instrument_changed", "fired": day, "since": day}
            | {"message": _INSTRUMENT_CHANGED.format(names=listing(changed))}
            for day, changed in zip(self.names, self._changed_instruments, strict=True)
            if changed
        ]
        marked = marks(self.days)
        restarting = {mark.day: mark for mark in marked if mark.restarts}
        rows += [
            {"kind": one.kind, "fired": day, "since": day, "message": one.message}
            for day, one in restarting.items()
        ]
        found, own = self._drifts[0], [one.model_dump() for one in self.project.settings.measures]
        for alert in sorted(
            found, key=lambda one: (not declared(one.metric).substance, declared(one.metric).rank)
        ):
            since = date.fromisoformat(alert.since)
            near = [
                one.message
                for one in marked
                if abs((date.fromisoformat(one.day) - since).days) <= NEAR_A_MARK
            ]
            earlier = (one.since for one in found if key(one) == key(alert) and one.since < alert.since)
            levels = level_sentences(self._watched, alert, max(earlier, default=""))
            sentences = [_sentence(as_told(alert, own)), *levels, *near]
            rows.append(vars(alert) | {"message": " ".join(sentences)})
        return ALERTS.from_rows(rows).sort("fired", maintain_order=True)

    @property
    def explained(self) -> pl.DataFrame:
        """The `day`, `column` and `mix` of each gap that a column accounts for."""
        return self._drifts[1]

    @cached_property
    def _drifts(self) -> tuple[list[Alert], pl.DataFrame]:
        settings, rate = self.project.settings, self.project.config.false_alerts_per_year
        restarting, users = {mark.day for mark in marks(self.days) if mark.restarts}, self._recurrence()
        independent = ~pl.col("day").is_in(self._clustered) & (not settings.cluster)

        def restarts(night: int, metric: str) -> bool:
            changed = self._changed_instruments[night]
            return self.names[night] in restarting or key_among(changed, metric) in changed

        def detect(nights: pl.DataFrame) -> list[Alert]:
            nights = with_window_gaps(self.project.store, nights).with_columns(independent=independent)
            return drifts(nights, self.names, settings.thresholds, rate, restarts, users)

        return drifts_beside_mix(self._watched, self._where_held("metric_tables", ADJUSTED), detect)

    def _where_held(self, stage: str, table: Table) -> pl.DataFrame:
        """Of a table that the days of an earlier release may lack."""
        having = [day for day in self.days if stage in day[1] and table.name in day[1][stage].files]
        if not having:
            return table.empty().with_columns(day=pl.lit(""))
        return Timeline(self.project, having)._table(stage, table).collect()

    @cached_property
    def _clustered(self) -> list[str]:
        """The days on which a column of people was found."""
        return [one.day for one, own in self.days if own["metric_tables"].provenance.get("found_cluster")]

    def _recurrence(self) -> pl.DataFrame | None:
        if not self.project.settings.cluster and not self._clustered:
            return None
        return self._where_held(RECURRING.name, RECURRENCE)

    @cached_property
    def _changed_instruments(self) -> list[list[str]]:
        """For each day, the measures whose instrument differs from the last one that they had."""
        latest: dict[str, str] = {}
        changed = []
        for _, records in self.days:
            own = records["metric_tables"].instruments
            changed.append([name for name in own if latest.get(name, own[name]) != own[name]])
            latest |= own
        return changed

    def alerts_of(self, day: str) -> pl.DataFrame:
        return self.alerts.filter(pl.col("fired") == day)

    def open_before(self, day: str) -> pl.DataFrame:
        """The last alert of each gap that was open as this day began, and got no new one on it."""
        last = self.alerts.filter(pl.col("fired") <= day).drop_nulls("metric")
        last = last.unique(SERIES, keep="last", maintain_order=True).filter(pl.col("fired") < day)
        return last.filter(pl.Series([bool(one.side) for one in typed(Alert, last)], dtype=pl.Boolean))

    @cached_property
    def _group_sizes(self) -> list[Counter[tuple[str, str]]]:
        sizes: dict[str, Counter[tuple[str, str]]] = {name: Counter() for name in self.names}
        for day, axis, group, read in (
            self._table("data_checks", GROUPS).select("day", "axis", "group", "read").collect().rows()
        ):
            sizes[day][axis, group] += read
        return [+counts for counts in sizes.values()]

    def group_changes(self, day: str) -> list[str] | None:
        """In words. None with nothing to compare: on the first day, or an empty or incomplete one."""
        if day not in self.names:
            return None
        index = self.names.index(day)
        today = self._group_sizes[index]
        usual = sum(self._group_sizes[max(0, index - DAYS_OF_GROUPS) : index], Counter[tuple[str, str]]())
        if not usual or not today:
            return None
        last = next(counts for counts in reversed(self._group_sizes[:index]) if counts)
        scale = today.total() / usual.total()
        vanished = [one for one in last if one not in today and usual[one] * scale >= EXPECTED_TO_MISS]
        appeared = [one for one in today if one not in usual]
        stray = {one for one in appeared if today[one] < FEWEST_PEOPLE and may_be_personal(one[1])}
        return [f"{axis} {group} has vanished" for axis, group in sorted(vanished)] + [
            f"{axis} has a new, rare label" if (axis, group) in stray else f"{axis} {group} is new"
            for axis, group in sorted(appeared)
        ]


def as_told(alert: Alert, own: Sequence[Mapping[str, Any]]) -> Alert:
    """From the side of those who are, or were, worse off. `own` are the user's measures."""
    return (
        turned(alert) if is_better_off(alert, max(alert.gap, alert.gap_before or 0, key=abs), own) else alert
    )


def _sentence(alert: Alert) -> str:
    """Who, what, how large in the measure's own unit, and since when."""
    row = Finding(**{name: getattr(alert, name) for name in (*SERIES, "type", "unit", "cut", "cut_relative")})
    said, name = voice(row, alert.gap, alert.gap_before), finding_name(row)
    if isinstance(said.measure.scorer, OfSample):
        if alert.kind == "gap_closed":
            return f"The gap in {name} has ended: the days since {alert.since} no longer show it."
        if 0.5 + alert.gap <= TRIVIAL_AUC:
            return f"New gap in {name}. Some wording goes mostly to one group; the history report quotes it."
        return (
            f"New gap in {name}. Since {alert.since} a message gives its reader away "
            f"(AUC {0.5 + alert.gap:.2f}); the report has the phrases."
        )
    unit = "" if said.is_share else f" {said.words.unit}".rstrip()
    now = f"{said.gap(alert.gap)}{unit}"
    if alert.kind == "gap_closed":
        return f"The gap in {name} has closed: {now} since {alert.since}."
    if alert.kind == "gap_changed":
        return f"The gap in {name} went from {said.gap(alert.gap_before)} to {now} around {alert.since}."
    gets = said.words.more if alert.gap > 0 else said.words.less
    who = label_name(alert.axis, alert.group)
    return f"New gap in {name}. {who} gets {gets}{aside(tail_name(row))} since {alert.since}: {now}."
