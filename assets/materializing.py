"""Runs a daily asset's stages, and tells Dagster what they stored: metadata, and the checks' results."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import dagster as dg
import polars as pl

from whogets.analysis.rare_labels import inputs_with, stand_ins
from whogets.assets.dagster_private import check_target
from whogets.assets.links import report_link
from whogets.assets.scope import AssetScope, Context, checked_days, column_schema
from whogets.core.tables import Column, Table
from whogets.engine.project import Run
from whogets.engine.runner import run_days
from whogets.engine.stage import Stage
from whogets.engine.store.record import Counts, Record
from whogets.expectations.runner import Check
from whogets.monitor.days import all_days
from whogets.monitor.failures import DaysFailed, Failure
from whogets.monitor.stages import stages_of


def materialize(context: dg.AssetExecutionContext, scope: AssetScope) -> Iterator[Any]:
    """The body of a daily asset, for one day or for the range of a backfill."""
    project, name = scope.project(context), context.asset_key.path[-1]
    days = checked_days(context, scope, context.partition_keys)
    closed = {day.name for day in all_days(project) if day.state in ("expired", "frozen")} if days[1:] else ()
    todo, only = [day for day in days if day not in closed], [stage.name for stage in scope.stages[name]]
    done = dict(run_days(project, todo, partial(stages_of, together=todo), only, context.run.run_id))
    if errors := {day: error for day, error in done.items() if error}:
        failures = {day: Failure.of(error, day) for day, error in errors.items()}
        raise DaysFailed(failures) if days[1:] else errors[days[0]]

    runs = [Run(project, day) for day in days]
    for run in runs:
        left = {"note": "Left as it was: expired or frozen."}
        metadata = left if run.day in closed else metadata_of(context, scope, name, run)
        context.add_asset_metadata(metadata, partition_key=run.day)
    yield dg.MaterializeResult(data_version=None if days[1:] else data_version(runs[0], name))
    if days[1:]:  # Dagster logs a range in no order, and shows the last one logged as the latest
        yield latest_materialization(context, context.asset_key, days[-1]).asset_materialization
    # An AssetCheckResult would stand for the whole range, and could not be left out.
    for run in runs:
        logged = latest_materialization(context, context.asset_key, run.day)
        yield from check_evaluations(context, scope, context.assets_def, run, logged)
    yield from (dg.Output(None, output) for output in context.assets_def.check_specs_by_output_name)


def data_version(run: Run, name: str) -> dg.DataVersion:
    return dg.DataVersion((run.partition.record(name) or Record()).fingerprint)


def latest_materialization(context: Context, key: dg.AssetKey, day: str) -> dg.EventLogRecord:
    (record,) = context.instance.fetch_materializations(dg.AssetRecordsFilter(key, [day]), limit=1).records
    return record


def _records(run: Run, stages: Sequence[Stage]) -> list[Record]:
    return [record for stage in stages if (record := run.partition.record(stage.name))]


def metadata_of(context: Context, scope: AssetScope, name: str, run: Run) -> dict[str, Any]:
    """Each table's row count and columns, and what made the day."""
    stages, main, record = scope.stages[name], scope.main_stage(name).tables[0], run.partition.record(name)
    assert record
    declared = {table.name: table for stage in stages for table in stage.tables}
    stored = {table: own for own in _records(run, stages) for table in own.files}
    rows = {table: run.partition.count(own, table) for table, own in stored.items()}
    count = rows.pop(main.name, record.rows)
    metadata: dict[str, Any] = {
        "dagster/row_count": count,
        "dagster/partition_row_count": count,
        "dagster/table_name": main.name,
    }
    for table, count in rows.items():
        columns = declared.get(table) or _as_stored(run.partition.scan(stored[table], table))
        metadata |= {f"rows in {table}": count, f"columns of {table}": column_schema(columns)}
    quoted = run.project.settings.examples == "whole"
    facts = {
        "counts": record.counts != Counts() and asdict(record.counts),
        "inputs": record.inputs if quoted else inputs_with(stand_ins([], record.inputs), record.inputs),
        "models": record.drawing and record.drawing.models,
        "fingerprints": {measure: one.fingerprint for measure, one in record.measures.items()},
        "verdict": record.verdict,
        "headline": record.headline,
    }
    metadata |= {key: value for key, value in facts.items() if value}
    if name in ("lexicon_scores", "metric_tables", "report"):
        lexicons = run.project.lexicons
        metadata["lexicon version"] = lexicons.fingerprint
        metadata["lexicon files"] = list(lexicons.files) or "built-in only"
    return metadata | {"report": report_link(run.project, context.instance, run.day)}


def _as_stored(rows: pl.LazyFrame) -> Table:
    return Table("", "", tuple(Column(name, dtype, "") for name, dtype in rows.collect_schema().items()))


def check_evaluations(
    context: Context, scope: AssetScope, asset: dg.AssetsDefinition, run: Run, logged: dg.EventLogRecord
) -> Iterator[dg.AssetCheckEvaluation]:
    """One day's results. A check that a block kept from running has none, so it shows as skipped."""
    stages = scope.stages[asset.key.path[-1]]
    checks = {check.name: check for record in _records(run, stages) for check in record.checks}
    if not any(check.blocks for check in (run.partition.record("data_checks") or Record()).checks):
        for spec in asset.check_specs:
            checks.setdefault(spec.name, Check(spec.name, True, "warn", "It does not apply to this day."))
    target, link = check_target(logged), report_link(run.project, context.instance, run.day)
    for check in checks.values():
        result = check_result(check, link)
        yield dg.AssetCheckEvaluation(
            asset.key, check.name, check.passed, result.metadata, target, result.severity, partition=run.day
        )


def check_result(check: Check, report: dg.MetadataValue) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=check.name,
        passed=check.passed,
        severity=dg.AssetCheckSeverity.ERROR if check.severity == "error" else dg.AssetCheckSeverity.WARN,
        # Metadata text, not a description: the UI reads those as Markdown, and this names users' labels.
        metadata={"detail": dg.MetadataValue.text(check.detail), "report": report},
    )
