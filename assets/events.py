"""What the assets would have logged, for the job that audits many days in one step."""

from collections.abc import Iterator
from functools import lru_cache

import dagster as dg

from whogets.assets import features, generations, messages, metrics, reports, sources
from whogets.assets.lexicons import lexicon_metadata
from whogets.assets.materializing import check_evaluations, data_version, latest_materialization, metadata_of
from whogets.assets.scope import AssetScope, Context
from whogets.engine.project import Run

DATA_VERSION = "dagster/data_version"


@lru_cache(8)
def daily_assets(scope: AssetScope) -> list[dg.AssetsDefinition]:
    """The assets of a day, each after those that it reads."""
    first = generations if scope.loaded.config.study else sources
    measuring = (
        [features] if "parsed_messages" in scope.stages else []
    )  # logs with no labels are not measured
    return [asset for part in (first, messages, *measuring, metrics, reports) for asset in part.assets(scope)]


def day_events(context: Context, scope: AssetScope, day: str) -> Iterator[object]:
    """A published day's materializations and checks. The UI tells a stale day by their tags."""
    run, latest = Run(scope.project(context), day), dict[dg.AssetKey, dg.EventLogRecord | None]()
    lexicons = run.project.lexicons
    if _version(_latest(context, scope.key("lexicons"))) != lexicons.fingerprint:
        tags = {DATA_VERSION: lexicons.fingerprint}
        yield dg.AssetMaterialization(scope.key("lexicons"), metadata=lexicon_metadata(lexicons), tags=tags)
    for asset in daily_assets(scope):
        name = asset.key.path[-1]
        tags = {
            DATA_VERSION: data_version(run, name).value,
            "dagster/code_version": str(asset.code_versions_by_key[asset.key]),
        }
        for key in asset.dependency_keys:
            if key not in latest:  # the lexicons, the intake, or a team's own asset
                latest[key] = _latest(context, key)
            read, path = latest[key], key.to_user_string()
            tags[f"dagster/input_data_version/{path}"] = _version(read)
            tags[f"dagster/input_event_pointer/{path}"] = str(read.storage_id) if read else "NULL"
        metadata = metadata_of(context, scope, name, run)
        yield dg.AssetMaterialization(asset.key, partition=day, metadata=metadata, tags=tags)
        latest[asset.key] = latest_materialization(context, asset.key, day)
        yield from check_evaluations(context, scope, asset, run)


def _latest(context: Context, key: dg.AssetKey) -> dg.EventLogRecord | None:
    return next(iter(context.instance.fetch_materializations(key, limit=1).records), None)


def _version(record: dg.EventLogRecord | None) -> str:
    tags = (record and record.asset_materialization and record.asset_materialization.tags) or {}
    return tags.get(DATA_VERSION, "INITIAL")
