"""Parsing as several steps, for Celery workers. The asset and its tokens are the same as in one step."""

import dagster as dg

from whogets.assets.declaring import record_metadata, run_of
from whogets.assets.features import PARSED
from whogets.stages.parsing import parse_shard, parsed_messages


def sharded_parsing(days: dg.PartitionsDefinition, shards: int) -> dg.AssetsDefinition:
    def shard_op(shard: int) -> dg.OpDefinition:
        @dg.op(name=f"shard_{shard}", ins={"messages": dg.In(dg.Nothing)}, required_resource_keys={"project"})
        def parse(context: dg.OpExecutionContext) -> int:
            return parse_shard(run_of(context), shard, shards)

        return parse

    @dg.op(required_resource_keys={"project"})
    def gather(context: dg.OpExecutionContext, counts: list[int]) -> dg.Output[None]:
        run = run_of(context)
        record = parsed_messages(run, parsed_by_shards=sum(counts))
        metadata = record_metadata(run, record, PARSED.table)
        return dg.Output(None, metadata=metadata, data_version=dg.DataVersion(record.fingerprint))

    @dg.graph_asset(**PARSED.options(days), ins={"messages": dg.AssetIn(dagster_type=dg.Nothing)})
    def parsed(messages: None) -> None:
        return gather([shard_op(shard)(messages) for shard in range(shards)])

    return parsed
