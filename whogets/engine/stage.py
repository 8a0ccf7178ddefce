"""What a stage is, and how one is run: only when something that it depends on has changed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import polars as pl

from whogets.core.errors import WhogetsError
from whogets.core.hashing import fingerprint
from whogets.core.tables import Table
from whogets.core.validation import Strict
from whogets.engine.project import Run
from whogets.engine.store.record import Record


class Plan(NamedTuple):
    depends_on: Any  # beside the stage's version, settings and inputs
    compute: Callable[[], Record]  # the record gets its fingerprint when it is stored


class Work:
    """What a stage sees of its day: the records of its own inputs, and no others."""

    def __init__(self, run: Run, inputs: Mapping[str, Record]) -> None:
        self.run, self.inputs = run, inputs
        self.project, self.partition, self.day = run.project, run.partition, run.day

    def scan(self, table: Table) -> pl.LazyFrame:
        (record,) = (record for record in self.inputs.values() if table.name in record.files)
        return table.filled(self.partition.scan(record, table.name))


@dataclass(frozen=True, kw_only=True)
class Stage:
    name: str
    tables: tuple[Table, ...]
    inputs: tuple[str, ...] = ()
    # Inputs of which it reads only a part. Its plan says what that part depends on.
    reads_part_of: tuple[str, ...] = ()
    settings: tuple[type[Strict], ...] = ()  # the groups of settings that it reads
    plan: Callable[[Work], Plan]
    version: Any = 1  # raise it when the same inputs would give another output
    asset: str | None = None  # the asset that it is a part of; default: one of its own name
    # Its plan looks at files, a model or other days, so it is made only to run. Its inputs are no part of
    # its fingerprint.
    looks_outside: bool = False
    then: Callable[[Work], None] | None = None  # a stage with this runs every time

    @property
    def whole_inputs(self) -> list[str]:
        """Those that make it stale whenever they change."""
        return [name for name in self.inputs if name not in self.reads_part_of]


class Stages:
    """A day's stages, each after its inputs."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        self._by_name = {stage.name: stage for stage in stages}

    def __iter__(self) -> Iterator[Stage]:
        return iter(self._by_name.values())

    def __getitem__(self, name: str) -> Stage:
        return self._by_name[name]

    def run_all(self, run: Run) -> dict[str, Record]:
        return {stage.name: self.run(run, stage) for stage in self}

    def run(self, run: Run, stage: Stage) -> Record:
        """Reads its inputs and never runs them. One that is missing or stale is an error."""
        with run.partition.lock:
            refuse_expired(run)
            work = self.work(run, stage)
            plan = stage.plan(work)
            key, record = _fingerprint(stage, plan, work), run.partition.record(stage.name)
            if stage.then or record is None or record.fingerprint != key or record.incomplete:
                # What is made of a damaged file would get a checksum of its own, and pass for whole.
                for used in filter(None, [*work.inputs.values(), record]):
                    run.partition.paths(chain.from_iterable(used.files.values()))
                record = run.partition.commit(stage.name, replace(plan.compute(), fingerprint=key))
            if stage.then:
                stage.then(work)
                return run.partition.record(stage.name) or record
            return record

    def work(self, run: Run, stage: Stage) -> Work:
        stale = self.stale(run, before=stage.name)
        if refused := [name for name in stage.inputs if name in stale]:
            first = stale[refused[0]]
            why = "has not been made. Materialize that asset and those after it first"
            if run.partition.record(first):
                why = "is out of date: an edit or another run has changed it. Audit the whole day again"
            raise WhogetsError(f"{stage.name} of {run.day} needs {self[first].asset or first}, which {why}.")
        return Work(run, {name: record for name in stage.inputs if (record := run.partition.record(name))})

    def stale(self, run: Run, before: str | None = None) -> dict[str, str]:
        """Each stage that is missing or out of date, with the earliest stage that makes it so."""
        stale: dict[str, str] = {}
        records: dict[str, Record] = {}
        for stage in self:
            if stage.name == before:
                break
            record = run.partition.record(stage.name)
            if causes := [stale[name] for name in stage.whole_inputs if name in stale]:
                stale[stage.name] = causes[0]
                continue
            work = Work(run, {name: records[name] for name in stage.whole_inputs})
            if record and (
                stage.looks_outside or record.fingerprint == _fingerprint(stage, stage.plan(work), work)
            ):
                records[stage.name] = record
            else:
                stale[stage.name] = stage.name
        return stale


def _fingerprint(stage: Stage, plan: Plan, work: Work) -> str:
    own = [plan.depends_on, *map(work.project.fingerprint_of, stage.settings)]
    if stage.looks_outside:
        return fingerprint(*own)
    return fingerprint(stage.version, own, [work.inputs[name].fingerprint for name in stage.whole_inputs])


def refuse_expired(run: Run) -> None:
    if run.partition.record("expired"):
        raise WhogetsError(
            f"The text of {run.day} was removed by the retention setting, so that day can no longer be "
            "backfilled. Its metrics are kept."
        )
