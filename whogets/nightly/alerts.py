"""The stages that look beyond their own day: its alerts, and what a backfill changed in it."""

from dataclasses import asdict
from typing import Any

import polars as pl

from whogets.expectations import nightly
from whogets.nightly.tables import CHANGES, SERIES
from whogets.nightly.timeline import Timeline
from whogets.stages.loading import StoredDay
from whogets.stages.memo import Stored, memoised, required
from whogets.stages.metrics import metric_tables
from whogets.stages.project import Run
from whogets.store.partition import Record

UNCHANGED_SD = 0.02  # an estimate that moves less than this, under the same verdict, is not worth a row


def alerts(run: Run) -> Record:
    with run.partition.lock:
        own = {"metric_tables": metric_tables(run), "data_checks": required(run, "data_checks")}
        earlier: list[StoredDay] = [
            (partition, records)
            for partition in run.project.store.partitions()
            if partition.day < run.day and (records := partition.published())
        ]
        return alerts_from(run, Timeline(run.project, [*earlier, (run.partition, own)]))


def content(timeline: Timeline, day: str) -> list[Any]:
    """The fingerprint is of the outcome, so a change in earlier days that alters nothing costs nothing."""
    return [timeline.alerts_of(day).rows(), timeline.group_changes(day)]


def alerts_from(run: Run, timeline: Timeline) -> Record:
    def compute() -> Stored:
        fired, changes = timeline.alerts_of(run.day), timeline.group_changes(run.day)
        checks = [nightly.drift_alerts(fired["message"].to_list())]
        checks += [] if changes is None else [nightly.groups_stable(changes)]
        return run.partition.write_tables({"alerts": fired}), {"checks": [asdict(check) for check in checks]}

    return memoised(run, "alerts", content(timeline, run.day), compute)


def changes(run: Run) -> Record:
    """Compares the findings with the published ones, where it is the measuring that changed."""
    partition, project = run.partition, run.project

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

    with partition.lock:
        after = metric_tables(run)
        return memoised(run, "changes", project.analysis_fingerprint, compute)
