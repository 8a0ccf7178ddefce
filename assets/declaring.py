"""Turns the library's stages into Dagster assets, with their schemas, row counts and checks."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import dagster as dg
import polars as pl

from whogets.analysis.rare_labels import inputs_with, stand_ins
from whogets.core.hashing import fingerprint
from whogets.core.tables import LABELS, Column, Table
from whogets.engine.loading import checks_of
from whogets.engine.project import Project, Run
from whogets.engine.stage import Stage, Stages
from whogets.engine.store.partition import Record
from whogets.engine.store.warehouse import publish
from whogets.engine.tables import AUDITS
from whogets.expectations.runner import Check
from whogets.monitor.batches import DaysFailed, audit_days
from whogets.monitor.days import all_days

GROUP = "whogets"  # one group, since the UI folds the lineage of several

# Partitioned checks are a preview in Dagster 1.13, which is why its version is pinned.
warnings.filterwarnings("ignore", category=dg.PreviewWarning)
warnings.filterwarnings("ignore", category=dg.BetaWarning)


@dataclass(frozen=True)
class Placement:
    """Where a project's assets stand in a Dagster deployment."""

    days: dg.PartitionsDefinition
    prefix: tuple[str, ...] = ()
    ranges: bool = False  # whether a backfill in the UI is one run, and not one for each day

    @property
    def resource(self) -> str:
        return "_".join([*self.prefix, GROUP])

    def key(self, name: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, name])

    def project(self, context: dg.AssetExecutionContext | dg.OpExecutionContext) -> Project:
        return getattr(context.resources, self.resource)

    def run(self, context: dg.AssetExecutionContext | dg.OpExecutionContext) -> Run:
        return Run(self.project(context), context.partition_key, context.run.run_id)

    def options(self, name: str, table: Table) -> dict[str, Any]:
        return {
            "key": self.key(name),
            "group_name": self.resource,
            "metadata": {"dagster/column_schema": column_schema(table)},
            "kinds": {"duckdb"},
        }


def by_asset(stages: Stages) -> dict[str, list[Stage]]:
    assets: dict[str, list[Stage]] = {}
    for stage in stages:
        assets.setdefault(stage.asset or stage.name, []).append(stage)
    return assets


def stage_asset(
    name: str, stages: Stages, place: Placement, upstream: Sequence[Any] = ()
) -> dg.AssetsDefinition:
    """Its edges are its stages' inputs."""
    own = by_asset(stages)[name]
    main = main_first(name, own)
    inputs = {stages[one].asset or one for stage in own for one in stage.inputs} - {name}
    declared = {check: description for stage in own for check, description in stage.checks.items()}
    # No check is `blocking`: a blocked day must still get the report that says so.
    specs = [
        dg.AssetCheckSpec(check, asset=place.key(name), description=description, partitions_def=place.days)
        for check, description in declared.items()
    ]

    @dg.asset(
        **place.options(name, main[0].tables[0]),
        description=" ".join(stage.description for stage in own),
        partitions_def=place.days,
        code_version=code_version(own),
        deps=[*map(place.key, sorted(inputs)), *upstream],
        check_specs=specs,
        backfill_policy=dg.BackfillPolicy.single_run() if place.ranges else None,
        required_resource_keys={place.resource},
    )
    def materialize(context: dg.AssetExecutionContext) -> Iterator[Any]:
        if not context.has_partition_key:
            yield from _many_days(context, place, name, own)
            return
        run = place.run(context)
        made = {stage.name: stages.run(run, stage) for stage in own}
        records = [made[stage.name] for stage in main]
        yield dg.MaterializeResult(
            metadata=materialized(run, main, records),
            data_version=dg.DataVersion(records[0].fingerprint),
            check_results=[check_result(check) for check in declared_checks(run, own, records)],
        )

    return materialize


def _many_days(
    context: dg.AssetExecutionContext, place: Placement, name: str, own: Sequence[Stage]
) -> Iterator[Any]:
    """Dagster would give a range of days one set of metadata, and one result of each check."""
    project, main, checks = place.project(context), main_first(name, own), list[dg.AssetCheckEvaluation]()
    project.files_taken_in = project.warehouse_follows = True
    kept = {day.name for day in all_days(project) if day.state in ("expired", "frozen")}
    days = sorted(set(context.partition_keys) - kept)
    done = audit_days(project, days, context.run.run_id, [stage.name for stage in own])
    if failures := {day: failure for day, failure in done if failure}:
        raise DaysFailed(failures)
    for day in context.partition_keys:
        if day in kept:
            context.add_asset_metadata({"note": "Left as it was: expired or frozen."}, partition_key=day)
            continue
        run = Run(project, day)
        records = [record for stage in main if (record := run.partition.record(stage.name))]
        context.add_asset_metadata(materialized(run, main, records), partition_key=day)
        checks += check_evaluations(place.key(name), run, own, records)
    if main[0].tables[0] is AUDITS:
        publish(project.store)
    yield dg.MaterializeResult()
    yield from checks
    yield from (dg.Output(None, output) for output in context.assets_def.check_specs_by_output_name)


def main_first(asset: str, stages: Sequence[Stage]) -> list[Stage]:
    """The stage that the asset is named after leads."""
    return sorted(stages, key=lambda stage: stage.name != asset)


def code_version(stages: Sequence[Stage]) -> str:
    return fingerprint([stage.version for stage in stages])


def declared_checks(run: Run, stages: Sequence[Stage], records: Sequence[Record]) -> list[Check]:
    """Dagster fails a run that leaves a declared check without a result."""
    found = {check.name: check for record in records for check in checks_of(record)}
    checked = run.partition.record("data_checks")
    blocked = bool(checked and any(check.blocks for check in checks_of(checked)))
    why = "Not run: the audit is blocked." if blocked else "Not run: it does not apply."
    names = dict.fromkeys(name for stage in stages for name in stage.checks)
    return [found.get(name) or Check(name, not blocked, "warn", why) for name in names]


@lru_cache(64)
def column_schema(table: Table) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(name, "Struct" if dtype is LABELS else str(dtype.base_type()), description=meaning)
            for name, dtype, meaning, _ in (*table.columns, *table.families)
        ]
    )


def materialized(run: Run, stages: Sequence[Stage], records: Sequence[Record]) -> dict[str, Any]:
    """Each table's row count and columns, and what made the day."""
    main, declared = stages[0].tables[0], {table.name: table for stage in stages for table in stage.tables}
    stored = {name: record for record in records for name in record.files}
    rows = {name: run.partition.count(record, name) for name, record in stored.items()}
    facts = records[0].facts
    count = rows.pop(main.name, facts.get("rows", 0))
    metadata = {
        "dagster/row_count": count,
        "dagster/partition_row_count": count,
        "dagster/table_name": main.name,
    }
    for name, count in rows.items():
        table = declared.get(name) or _as_stored(run.partition.scan(stored[name], name))
        metadata |= {f"rows in {name}": count, f"columns of {name}": column_schema(table)}
    metadata |= {key: facts[key] for key in ("counts", "inputs", "models") if key in facts}
    if "inputs" in facts and run.project.settings.examples != "whole":
        metadata["inputs"] = inputs_with(stand_ins([], facts["inputs"]), facts["inputs"])
    if "measures" in facts:
        metadata["fingerprints"] = {name: one["fingerprint"] for name, one in facts["measures"].items()}
    if main.name in ("lexicon_scores", "findings", AUDITS.name):
        lexicons = run.project.lexicons
        metadata |= {
            "lexicon version": lexicons.fingerprint,
            "lexicon files": list(lexicons.files) or "built-in only",
        }
    if main is AUDITS:
        metadata |= {key: facts[key] for key in ("verdict", "headline")}
        metadata["report"] = run.project.report_folder(run.day) / "report.html"
    return metadata


def _as_stored(rows: pl.LazyFrame) -> Table:
    return Table("", "", tuple(Column(name, dtype, "") for name, dtype in rows.collect_schema().items()))


def check_result(check: Check) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=check.name,
        passed=check.passed,
        severity=dg.AssetCheckSeverity.ERROR if check.severity == "error" else dg.AssetCheckSeverity.WARN,
        # Metadata text, not a description: the UI reads those as Markdown, and this names users' labels.
        metadata={"detail": dg.MetadataValue.text(check.detail)},
    )


def check_evaluations(
    key: dg.AssetKey, run: Run, stages: Sequence[Stage], records: Sequence[Record]
) -> Iterator[dg.AssetCheckEvaluation]:
    """For a run of many days."""
    for one in map(check_result, declared_checks(run, stages, records)):
        yield dg.AssetCheckEvaluation(
            key, str(one.check_name), one.passed, one.metadata, severity=one.severity, partition=run.day
        )
