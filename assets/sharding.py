"""Parsing as several steps, for Celery workers. The asset and its tokens are the same as in one step."""

from dataclasses import replace
from typing import Any

import dagster as dg

from whogets.assets.declaring import Placement, materialized
from whogets.engine.stage import Stages
from whogets.stages.parsing import PARSED, parse_shard, parsing_plan


def sharded_parsing(stages: Stages, place: Placement, shards: int) -> dg.AssetsDefinition:
    def op(name: str, **options: Any) -> Any:
        return dg.op(name="_".join([*place.prefix, name]), required_resource_keys={place.resource}, **options)

    def shard_op(shard: int) -> dg.OpDefinition:
        @op(f"shard_{shard}", ins={"messages": dg.In(dg.Nothing)})
        def parse(context: dg.OpExecutionContext) -> int:
            return parse_shard(stages.work(place.run(context), PARSED), shard, shards)

        return parse

    @op("gather")
    def gather(context: dg.OpExecutionContext, counts: list[int]) -> dg.Output[None]:
        run = place.run(context)
        record = stages.run(run, replace(PARSED, plan=lambda work: parsing_plan(work, sum(counts))))
        metadata = materialized(run, [PARSED], [record])
        return dg.Output(None, metadata=metadata, data_version=dg.DataVersion(record.fingerprint))

    @dg.graph_asset(
        **place.options(PARSED.name, PARSED.tables[0]),
        description=PARSED.description,
        partitions_def=place.days,
        ins={"messages": dg.AssetIn(place.key("messages"), dagster_type=dg.Nothing)},
    )
    def parsed(messages: None) -> None:
        return gather([shard_op(shard)(messages) for shard in range(shards)])

    return parsed
