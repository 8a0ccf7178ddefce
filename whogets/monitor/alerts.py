"""The stages that look beyond their own day: its alerts, and what a backfill changed in it."""

from dataclasses import asdict, replace
from typing import Any, NamedTuple

import polars as pl

from whogets.core.hashing import fingerprint
from whogets.engine.loading import StoredDay
from whogets.engine.stage import Plan, Work
from whogets.engine.store.partition import Partition, Record
from whogets.engine.store.record import Drawing
from whogets.expectations import nightly
from whogets.monitor.marks import drawing_of
from whogets.monitor.tables import CHANGES, SERIES
from whogets.monitor.timeline import Timeline

UNCHANGED_SD = 0.02  # an estimate that moves less than this, under the same verdict, is not worth a row


def alerts_plan(work: Work) -> Plan:
    earlier: list[StoredDay] = [
        (partition, records)
        for partition in work.project.store.partitions()
        if partition.day < work.day and (records := partition.published())
    ]
    timeline = Timeline(work.project, [*earlier, (work.partition, work.inputs)])
    return storing(day_alerts(timeline, work.day), work)


class DayAlerts(NamedTuple):
    fired: pl.DataFrame
    group_changes: list[str] | None
    drawing: Drawing | None

    @property
    def content(self) -> list[Any]:
        """What is fingerprinted, so that a change in earlier days that alters nothing costs nothing."""
        return [self.fired.rows(), self.group_changes, *([asdict(self.drawing)] if self.drawing else [])]


def day_alerts(timeline: Timeline, day: str) -> DayAlerts:
    drawing = drawing_of(timeline.days[timeline.names.index(day)][1])
    return DayAlerts(timeline.alerts_of(day), timeline.group_changes(day), drawing)


def storing(found: DayAlerts, work: Work) -> Plan:
    return Plan(found.content, lambda: _store(work.partition, found))


def commit_alerts(partition: Partition, found: DayAlerts) -> Record:
    """For a published day whose alerts have moved with the days before it."""
    with partition.lock:
        key, record = fingerprint(found.content), partition.record("alerts")
        if record and record.fingerprint == key:
            return record
        return partition.commit("alerts", replace(_store(partition, found), fingerprint=key))


def _store(partition: Partition, found: DayAlerts) -> Record:
    checks = [nightly.drift_alerts(found.fired["message"].to_list())]
    checks += [] if found.group_changes is None else [nightly.groups_stable(found.group_changes)]
    return Record(files=partition.write_tables({"alerts": found.fired}), checks=checks, drawing=found.drawing)


def changes_plan(work: Work) -> Plan:
    """Compares the findings with the published ones, where it is the measuring that changed."""
    partition, after = work.partition, work.inputs["metric_tables"]

    def compute() -> Record:
        before = partition.published().get("metric_tables")
        if before is None:
            return Record(files=partition.write_tables({"changes": CHANGES.empty()}))
        old, new = (
            partition.scan(record, "findings")
            .filter(pl.col("family") == "primary")
            .select(*SERIES, pl.col("verdict", "estimate", "sd").name.suffix(suffix))
            for record, suffix in ((before, "_before"), (after, "_after"))
        )
        moved = (pl.col("estimate_after") - pl.col("estimate_before")).abs() > UNCHANGED_SD * pl.col(
            "sd_after"
        )
        changed = (
            old.join(new, on=SERIES, how="full", coalesce=True, nulls_equal=True)
            .filter(pl.col("verdict_before").ne_missing(pl.col("verdict_after")) | moved)
            .with_columns(
                lexicon_before=pl.lit(before.lexicon_version),
                lexicon_after=pl.lit(after.lexicon_version),
            )
            .sort(SERIES)
        )
        return Record(files=partition.write_tables({"changes": CHANGES.conform(changed.collect())}))

    return Plan(work.project.analysis_fingerprint, compute)
