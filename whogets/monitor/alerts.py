"""The stages that look beyond their own day: its alerts, and what a backfill changed in it."""

from dataclasses import asdict

import polars as pl

from whogets.core.tables import FINDINGS
from whogets.engine.stage import Plan, Work
from whogets.engine.store.partition import Partition, Record
from whogets.expectations import nightly
from whogets.monitor.marks import drawing_of
from whogets.monitor.releases import RELEASES
from whogets.monitor.tables import CHANGES, OPEN_ALERTS, SERIES
from whogets.monitor.timeline import Timeline

_COMPARED = ("verdict", "estimate", "sd", "beyond_margin")
UNCHANGED_SD = 0.02  # an estimate that moves less than this, under the same verdict, is not worth a row


def alerts_plan(timeline: Timeline, partition: Partition, released: pl.DataFrame | None = None) -> Plan:
    """It depends on what is found, so a change in earlier days that alters nothing costs nothing.

    Only the history, which reads every day's labels, knows what was `released`, and adds it afterwards.
    """
    day = partition.day
    fired, group_changes = timeline.alerts_of(day), timeline.group_changes(day)
    drawing = next((drawing_of(own) for one, own in timeline.days if one.day == day), None)
    beside = {
        OPEN_ALERTS.name: timeline.open_before(day),
        RELEASES.name: RELEASES.empty() if released is None else released.filter(day=day),
    }
    beside = {name: table for name, table in beside.items() if len(table)}

    def compute() -> Record:
        checks = [nightly.drift_alerts(fired["message"].to_list())]
        checks += [] if group_changes is None else [nightly.groups_stable(group_changes)]
        return Record(
            files=partition.write_tables({"alerts": fired, **beside}), checks=checks, drawing=drawing
        )

    further = [*([asdict(drawing)] if drawing else []), *(table.rows() for table in beside.values())]
    return Plan([fired.rows(), group_changes, *further], compute)


def changes_plan(work: Work) -> Plan:
    """Compares the findings with the published ones, where it is the measuring that changed."""
    partition, after = work.partition, work.inputs["metric_tables"]

    def compute() -> Record:
        before = partition.published().get("metric_tables")
        if before is None:
            return Record(files=partition.write_tables({"changes": CHANGES.empty()}))
        old, new = (FINDINGS.filled(partition.scan(one, "findings")).collect() for one in (before, after))
        changed = changed_findings(old, new).with_columns(
            lexicon_before=pl.lit(before.lexicon_version), lexicon_after=pl.lit(after.lexicon_version)
        )
        return Record(files=partition.write_tables({"changes": CHANGES.conform(changed)}))

    return Plan(work.project.analysis_fingerprint, compute)


def changed_findings(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """Rows of CHANGES, without the lexicons."""
    old, new = (
        rows.filter(family="primary").select(*SERIES, pl.col(_COMPARED).name.suffix(suffix))
        for rows, suffix in ((before, "_before"), (after, "_after"))
    )

    def differs(name: str) -> pl.Expr:
        return pl.col(f"{name}_before").ne_missing(pl.col(f"{name}_after"))

    step = (pl.col("estimate_after") - pl.col("estimate_before")).abs()
    slight = (step <= UNCHANGED_SD * pl.max_horizontal("sd_before", "sd_after")).fill_null(False)
    matters = pl.col("beyond_margin_before").eq_missing(True) != pl.col("beyond_margin_after").eq_missing(
        True
    )
    both = old.join(new, on=SERIES, how="full", coalesce=True, nulls_equal=True)
    return CHANGES.conform(
        CHANGES.filled(both.filter(differs("verdict") | matters | (differs("estimate") & ~slight)))
    ).sort(SERIES)
