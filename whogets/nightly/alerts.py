"""The stages that look beyond their own day: its alerts, and what a backfill changed in it."""

from dataclasses import asdict
from typing import Any

import polars as pl

from whogets.expectations import nightly
from whogets.hashing import fingerprint
from whogets.nightly.marks import drawing_of
from whogets.nightly.tables import CHANGES, SERIES
from whogets.nightly.timeline import Timeline
from whogets.stages.loading import StoredDay
from whogets.stages.project import Run
from whogets.stages.runner import Plan, Stored, Work
from whogets.store.partition import Partition, Record

UNCHANGED_SD = 0.02  # an estimate that moves less than this, under the same verdict, is not worth a row


def alerts_plan(work: Work) -> Plan:
    earlier: list[StoredDay] = [
        (partition, records)
        for partition in work.project.store.partitions()
        if partition.day < work.day and (records := partition.published())
    ]
    return _plan(work.partition, Timeline(work.project, [*earlier, (work.partition, work.inputs)]))


def content(timeline: Timeline, day: str) -> list[Any]:
    """The fingerprint is of the outcome, so a change in earlier days that alters nothing costs nothing."""
    return [
        timeline.alerts_of(day).rows(),
        timeline.group_changes(day),
        *filter(None, [_drawing(timeline, day)]),
    ]


def _drawing(timeline: Timeline, day: str) -> dict[str, Any]:
    return drawing_of(timeline.days[timeline.names.index(day)][1])


def alerts_from(run: Run, timeline: Timeline) -> Record:
    """For a published day whose earlier days have changed."""
    depends_on, compute = _plan(run.partition, timeline)
    return run.partition.commit("alerts", Record(fingerprint(depends_on), *compute()))


def _plan(partition: Partition, timeline: Timeline) -> Plan:
    def compute() -> Stored:
        fired, changes = timeline.alerts_of(partition.day), timeline.group_changes(partition.day)
        checks = [nightly.drift_alerts(fired["message"].to_list())]
        checks += [] if changes is None else [nightly.groups_stable(changes)]
        facts = {"checks": [asdict(check) for check in checks], "drawing": _drawing(timeline, partition.day)}
        return partition.write_tables({"alerts": fired}), facts

    return Plan(content(timeline, partition.day), compute)


def changes_plan(work: Work) -> Plan:
    """Compares the findings with the published ones, where it is the measuring that changed."""
    partition, after = work.partition, work.inputs["metric_tables"]

    def compute() -> Stored:
        before = partition.published().get("metric_tables")
        if before is None:
            return partition.write_tables({"changes": CHANGES.empty()}), {}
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
                lexicon_before=pl.lit(before.facts["lexicon_version"]),
                lexicon_after=pl.lit(after.facts["lexicon_version"]),
            )
            .sort(SERIES)
        )
        return partition.write_tables({"changes": CHANGES.conform(changed.collect())}), {}

    return Plan(work.project.analysis_fingerprint, compute)
