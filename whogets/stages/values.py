"""Messages and their stored scores -> each message's value of each metric that is not of tone."""

import polars as pl

from whogets.analysis.results import ANALYSIS_VERSION
from whogets.columns import Reading
from whogets.core.tables import MESSAGES
from whogets.engine.loading import corpus_of
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.record import Record
from whogets.measures.tables import COMPARED_VALUES
from whogets.settings import Comparing

_MESSAGES_A_FILE = 100_000


def _compared_values(work: Work) -> Plan:
    def compute() -> Record:
        sample, ids = corpus_of(work).sample, work.scan(MESSAGES).select("message_id").collect().to_series()
        compared = (column for column in sample.scores if column.count() and column.name != "length")
        metrics = [sample.untamed.get(column.name, column) for column in compared]
        names = []
        for start in range(0, max(len(ids), 1), _MESSAGES_A_FILE):
            part = slice(start, start + _MESSAGES_A_FILE)
            rows = (
                pl.DataFrame({"message_id": ids[part], "value": column[part]})
                .drop_nulls()
                .with_columns(metric=pl.lit(column.name))
                for column in metrics
            )
            values = pl.concat([COMPARED_VALUES.empty(), *map(COMPARED_VALUES.conform, rows)])
            names.append(work.partition.write(COMPARED_VALUES.name, values))
        return Record(files={COMPARED_VALUES.name: names})

    return Plan(None, compute)


VALUES = Stage(
    name="compared_values",
    asset="measure_scores",
    tables=(COMPARED_VALUES,),
    inputs=("messages", "measure_scores"),
    settings=(Reading, Comparing),
    plan=_compared_values,
    version=ANALYSIS_VERSION,
)
