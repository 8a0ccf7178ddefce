"""The stages that look beyond their own day: its alerts, and what a backfill changed in it."""

from dataclasses import asdict

import polars as pl

from whogets.engine.stage import Plan, Work
from whogets.engine.store.partition import Partition, Record
from whogets.expectations import nightly
from whogets.monitor.marks import drawing_of
from whogets.monitor.tables import CHANGES, SERIES
from whogets.monitor.timeline import Timeline

UNCHANGED_SD = 0.02  # an estimate that moves less than this, under the same verdict, is not worth a row


def alerts_plan(timeline: Timeline, partition: Partition) -> Plan:
    """It depends on what is found, so a change in earlier days that alters nothing costs nothing."""
    fired, group_changes = timeline.alerts_of(partition.day), timeline.group_changes(partition.day)
    drawing = drawing_of(timeline.days[timeline.names.index(partition.day)][1])

    def compute() -> Record:
        checks = [nightly.drift_alerts(fired["message"].to_list())]
        checks += [] if group_changes is None else [nightly.groups_stable(group_changes)]
        return Record(files=partition.write_tables({"alerts": fired}), checks=checks, drawing=drawing)

    return Plan([fired.rows(), group_changes, *([asdict(drawing)] if drawing else [])], compute)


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
        step = (pl.col("estimate_after") - pl.col("estimate_before")).abs()
        moved = step > UNCHANGED_SD * pl.col("sd_after")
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
