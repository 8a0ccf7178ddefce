"""The stage that keeps what the drift detector needs to allow for users who come back."""

from whogets.analysis.recurrence import RECURRENCE, recurrence
from whogets.core.tables import FINDINGS
from whogets.engine.loading import corpus_of
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.record import Record


def _plan(work: Work) -> Plan:
    def compute() -> Record:
        table = recurrence(corpus_of(work), work.scan(FINDINGS).collect())
        return Record(files=work.partition.write_tables({RECURRENCE.name: table}))

    return Plan(None, compute)


RECURRING = Stage(
    name="recurrence",
    asset="alerts",
    tables=(RECURRENCE,),
    inputs=("messages", "lexicon_scores", "style_scores", "measure_scores", "tone_sample", "metric_tables"),
    reads_part_of=("tone_sample",),  # not every study has it, and the findings change when it does
    plan=_plan,
)
