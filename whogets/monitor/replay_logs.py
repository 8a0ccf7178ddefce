"""The stages of a day of logs that have no labels. It is kept for its requests, and nothing is compared."""

from collections.abc import Sequence
from dataclasses import replace

from whogets.core.tables import FINDINGS, Table
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.record import Record
from whogets.engine.tables import GROUPS

_KEPT = ("deliveries", "messages", "data_checks", "metric_tables", "alerts", "changes", "report")
_EMPTY = {"data_checks": GROUPS, "metric_tables": FINDINGS}  # the days and the history read these


def without_comparing(stages: Sequence[Stage]) -> list[Stage]:
    kept = [
        replace(stage, inputs=tuple(name for name in stage.inputs if name in _KEPT), reads_part_of=())
        for stage in stages
        if stage.name in _KEPT
    ]
    return [_storing_empty(stage, _EMPTY[stage.name]) if stage.name in _EMPTY else stage for stage in kept]


def _storing_empty(stage: Stage, table: Table) -> Stage:
    def plan(work: Work) -> Plan:
        return Plan(None, lambda: Record(files=work.partition.write_tables({table.name: table.empty()})))

    return replace(stage, plan=plan, tables=(table,))
