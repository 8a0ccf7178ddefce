"""A stage runs only when something that it depends on has changed."""

from collections.abc import Callable
from typing import Any

from whogets.errors import WhogetsError
from whogets.hashing import fingerprint
from whogets.stages.project import Run
from whogets.store.partition import Record

Stored = tuple[dict[str, list[str]], dict[str, Any]]  # files by table, and facts


def memoised(run: Run, stage: str, depends_on: Any, compute: Callable[[], Stored]) -> Record:
    key = fingerprint(depends_on)
    with run.partition.lock:
        record = run.partition.record(stage)
        if record and record.fingerprint == key:
            return record
        refuse_expired(run)
        return run.partition.commit(stage, Record(key, *compute()))


def required(run: Run, stage: str) -> Record:
    record = run.partition.record(stage)
    if record is None:
        raise WhogetsError(f"{run.day} has no {stage} yet. Materialize that asset first.")
    return record


def refuse_expired(run: Run) -> None:
    if run.partition.record("expired"):
        raise WhogetsError(
            f"The text of {run.day} was removed by the retention setting, so that day can no longer be "
            "backfilled. Its metrics are kept."
        )
