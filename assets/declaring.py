"""Turns a stage of the library into a Dagster asset, with its schema, row counts and checks."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import dagster as dg
import polars as pl

from whogets.expectations.runner import Check
from whogets.stages.loading import checks_of
from whogets.stages.memo import required
from whogets.stages.project import Run
from whogets.stages.tables import AUDITS
from whogets.store.partition import Record
from whogets.tables import LABELS, Table

GROUP = "whogets"  # one group, since the UI folds the lineage of several
BACKFILL_TAG = "whogets/backfill"  # on a history run whose old alerts are not to be sent

# Partitioned checks are a preview in Dagster 1.13, which is why its version is pinned.
warnings.filterwarnings("ignore", category=dg.PreviewWarning)
warnings.filterwarnings("ignore", category=dg.BetaWarning)


@dataclass(frozen=True)
class Stage:
    name: str
    description: str
    table: Table
    steps: Sequence[Callable[[Run], Record]]
    deps: Sequence[str] = ()
    checks: Mapping[str, str] = field(default_factory=dict)  # name -> description

    def options(self, days: dg.PartitionsDefinition) -> dict[str, Any]:
        return {
            "name": self.name,
            "description": self.description,
            "group_name": GROUP,
            "partitions_def": days,
            "metadata": {"dagster/column_schema": column_schema(self.table)},
            "kinds": {"duckdb"},
        }

    def asset(self, days: dg.PartitionsDefinition) -> dg.AssetsDefinition:
        # No check is `blocking`: a blocked day must still get the report that says so.
        specs = [
            dg.AssetCheckSpec(name, asset=self.name, description=description, partitions_def=days)
            for name, description in self.checks.items()
        ]

        @dg.asset(**self.options(days), deps=self.deps, check_specs=specs, required_resource_keys={"project"})
        def materialize(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
            run = run_of(context)
            records = [step(run) for step in self.steps]
            found = {check.name: check for record in records for check in checks_of(record)}
            # Dagster fails a run that leaves a declared check without a result.
            blocked = (
                any(check.blocks for check in checks_of(required(run, "data_checks")))
                if self.checks
                else False
            )
            why = "Not run: the audit is blocked." if blocked else "Not run: it does not apply."
            checks = [found.get(name) or Check(name, not blocked, "warn", why) for name in self.checks]
            yield dg.MaterializeResult(
                metadata=record_metadata(run, records[0], self.table),
                data_version=dg.DataVersion(records[0].fingerprint),
                check_results=[check_result(check) for check in checks],
            )

        return materialize


def run_of(context: dg.AssetExecutionContext | dg.OpExecutionContext) -> Run:
    return Run(context.resources.project, context.partition_key, context.run.run_id)


def column_schema(table: Table) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(name, "Struct" if dtype is LABELS else str(dtype.base_type()), description=meaning)
            for name, dtype, meaning, _ in (*table.columns, *table.families)
        ]
    )


def record_metadata(run: Run, record: Record, table: Table) -> dict[str, Any]:
    rows = {name: run.partition.scan(record, name).select(pl.len()).collect().item() for name in record.files}
    count = rows.pop(table.name, record.facts.get("rows", 0))
    return {
        "dagster/row_count": count,
        "dagster/partition_row_count": count,
        "dagster/table_name": table.name,
        **{f"rows in {name}": n for name, n in rows.items()},
        **{key: record.facts[key] for key in ("counts", "inputs", "models") if key in record.facts},
        **({"report": run.project.report_folder(run.day) / "report.html"} if table is AUDITS else {}),
    }


def check_result(check: Check) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=check.name,
        passed=check.passed,
        severity=dg.AssetCheckSeverity.ERROR if check.severity == "error" else dg.AssetCheckSeverity.WARN,
        # Metadata text, not a description: the UI reads those as Markdown, and this names users' labels.
        metadata={"detail": dg.MetadataValue.text(check.detail)},
    )
