"""What the assets of one project share: their key prefix, their partitions and the project's folder."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, lru_cache
from typing import Any

import dagster as dg

from whogets.assets.names import Names
from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint
from whogets.core.tables import LABELS, Table
from whogets.engine.project import Project
from whogets.engine.stage import Stage
from whogets.monitor.days import checked_day
from whogets.monitor.stages import stages_of

GROUP = "whogets"  # one group, since the UI folds the lineage of several

Context = dg.AssetExecutionContext | dg.OpExecutionContext

# Partitioned checks are a preview in Dagster 1.13.
warnings.filterwarnings("ignore", category=dg.PreviewWarning)
warnings.filterwarnings("ignore", category=dg.BetaWarning)


@dataclass(frozen=True, eq=False)
class AssetScope:
    loaded: Project  # as it was when the definitions were built; a run uses `project`
    prefix: tuple[str, ...] = ()
    upstream: Sequence[Any] = ()  # a team's own assets, which deliver the input

    @property
    def names(self) -> Names:
        return Names("_".join(self.prefix) or None, self.prefix)

    @property
    def resource(self) -> str:
        return self.names.own(GROUP)

    def project(self, context: Context) -> Project:
        return getattr(context.resources, self.resource)

    def key(self, name: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, name])

    def keys(self, *names: str) -> list[dg.AssetKey]:
        return [self.key(name) for name in names]

    @cached_property
    def days(self) -> dg.PartitionsDefinition:
        """A nightly project gains a partition with each day. An audit or a study has one."""
        if self.loaded.nightly:
            return dg.DynamicPartitionsDefinition(name=self.names.partitions)
        day = date.fromisoformat(str(self.loaded.config.day))
        # end_offset: the day itself, and not only days that are over, wherever the clock stands.
        return dg.DailyPartitionsDefinition(str(day), end_date=str(day + timedelta(days=1)), end_offset=2)

    @cached_property
    def stages(self) -> dict[str, list[Stage]]:
        """The stages behind each daily asset that this project has, in the order in which they run."""
        assets: dict[str, list[Stage]] = {}
        for stage in stages_of(self.loaded):
            assets.setdefault(stage.asset or stage.name, []).append(stage)
        return assets

    def main_stage(self, name: str) -> Stage:
        return next(stage for stage in self.stages[name] if stage.name == name)

    def inputs(self, name: str) -> list[dg.AssetKey]:
        """The assets that one reads, for those where this differs between studies."""
        read = {one for stage in self.stages[name] for one in stage.inputs}
        found = (asset for asset, stages in self.stages.items() if read & {stage.name for stage in stages})
        return [self.key(asset) for asset in found if asset != name]

    def checks(self, name: str, /, **descriptions: str | None) -> list[dg.AssetCheckSpec]:
        """None is `blocking`: a blocked day must still get the report that says so."""
        days = self.days if name in self.stages else None
        return [
            dg.AssetCheckSpec(check, asset=self.key(name), description=description, partitions_def=days)
            for check, description in descriptions.items()
        ]

    def options(self, name: str, table: Table | None = None, run_by: Sequence[str] = ()) -> dict[str, Any]:
        """Arguments for `dg.asset`. `run_by` names the schedule and sensors that materialize it."""
        metadata: dict[str, Any] = {"dagster/column_schema": column_schema(table)} if table else {}
        if self.loaded.nightly:
            metadata["run by"] = ", ".join(map(self.names.own, run_by))
        return {
            "key": self.key(name),
            "group_name": self.resource,
            "metadata": metadata,
            "kinds": {"duckdb"} if table else None,
            "required_resource_keys": {self.resource},
        }

    def daily(self, name: str) -> dict[str, Any]:
        """Arguments for an asset of one day. Its code version is that of its stages."""
        one_run = self.loaded.nightly and not self.loaded.config.celery
        run_by = ("nightly", "late_files", "changed_settings")
        return self.options(name, self.main_stage(name).tables[0], run_by) | {
            "code_version": fingerprint([stage.version for stage in self.stages[name]]),
            "backfill_policy": dg.BackfillPolicy.single_run() if one_run else None,
        }


@lru_cache(64)
def column_schema(table: Table) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(name, "Struct" if dtype is LABELS else str(dtype.base_type()), description=meaning)
            for name, dtype, meaning, _ in (*table.columns, *table.families)
        ]
    )


def checked_days(context: Context, scope: AssetScope, days: Sequence[str]) -> list[str]:
    """The days in order. One that was mistyped in the launchpad is refused, and its partition removed."""
    for day in days:
        try:
            checked_day(scope.project(context), day)
        except InputError:
            context.instance.delete_dynamic_partition(scope.names.partitions, day)
            raise
    return sorted(days)
