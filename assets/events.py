"""What the assets would have logged, for the steps that change many days at once."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

import dagster as dg

from whogets.assets import features, generations, messages, metrics, reports, sources
from whogets.assets.lexicons import lexicon_metadata
from whogets.assets.links import report_link
from whogets.assets.materializing import check_evaluations, data_version, latest_materialization, metadata_of
from whogets.assets.scope import AssetScope, Context
from whogets.core.hashing import fingerprint
from whogets.engine.project import Run

DATA_VERSION = "dagster/data_version"
_BROKEN_OFF = [dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]


@lru_cache(8)
def daily_assets(scope: AssetScope) -> list[dg.AssetsDefinition]:
    """The assets of a day, each after those that it reads."""
    first = generations if scope.loaded.config.study else sources
    measuring = (
        [features] if "parsed_messages" in scope.stages else []
    )  # logs with no labels are not measured
    return [asset for part in (first, messages, *measuring, metrics, reports) for asset in part.assets(scope)]


def day_events(context: Context, scope: AssetScope, day: str, every: bool = False) -> Iterator[object]:
    """A published day's materializations and checks. The UI tells a stale day by their tags.

    Without `every`, an asset that is as it was last logged is left out, unless a run has broken off since.
    """
    run, latest = Run(scope.project(context), day), dict[dg.AssetKey, dg.EventLogRecord | None]()
    lexicons = run.project.lexicons
    if _version(_latest(context, scope.key("lexicons"))) != lexicons.fingerprint:
        tags = {DATA_VERSION: lexicons.fingerprint}
        yield dg.AssetMaterialization(scope.key("lexicons"), metadata=lexicon_metadata(lexicons), tags=tags)
    broken = context.instance.get_run_records(dg.RunsFilter(statuses=_BROKEN_OFF), limit=1)
    trusted_from = max((record.update_timestamp.timestamp() for record in broken), default=0)
    link = report_link(run.project, context.instance, day).value
    for asset in daily_assets(scope):
        name = asset.key.path[-1]
        records = filter(None, (run.partition.record(stage.name) for stage in scope.stages[name]))
        tags = {
            DATA_VERSION: data_version(run, name).value,
            "dagster/code_version": str(asset.code_versions_by_key[asset.key]),
            "whogets/stored": fingerprint([record.to_json() for record in records], link),
        }
        pointers = {}
        for key in asset.dependency_keys:
            if key not in latest:  # the lexicons, the intake, or a team's own asset
                latest[key] = _latest(context, key)
            read, path = latest[key], key.to_user_string()
            tags[f"dagster/input_data_version/{path}"] = _version(read)
            pointers[f"dagster/input_event_pointer/{path}"] = str(read.storage_id) if read else "NULL"
        logged = None if every else _latest(context, dg.AssetRecordsFilter(asset.key, [day]))
        if not (logged and logged.timestamp > trusted_from and tags.items() <= _tags(logged).items()):
            metadata = metadata_of(context, scope, name, run)
            yield dg.AssetMaterialization(asset.key, partition=day, metadata=metadata, tags=tags | pointers)
            logged = latest_materialization(context, asset.key, day)
            yield from check_evaluations(context, scope, asset, run, logged)
        latest[asset.key] = logged


def _latest(context: Context, key: dg.AssetKey | dg.AssetRecordsFilter) -> dg.EventLogRecord | None:
    return next(iter(context.instance.fetch_materializations(key, limit=1).records), None)


def _tags(record: dg.EventLogRecord | None) -> Mapping[str, str]:
    return (record and record.asset_materialization and record.asset_materialization.tags) or {}


def _version(record: dg.EventLogRecord | None) -> str:
    return _tags(record).get(DATA_VERSION, "INITIAL")
