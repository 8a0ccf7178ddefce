"""For `nightly.days`, which still stores its own record."""

from collections.abc import Callable
from typing import Any

from whogets.hashing import fingerprint
from whogets.stages.project import Run
from whogets.stages.runner import Stored
from whogets.stages.runner import refuse_expired as refuse_expired
from whogets.store.partition import Record


def memoised(run: Run, stage: str, depends_on: Any, compute: Callable[[], Stored]) -> Record:
    return Record(fingerprint(depends_on), *compute())
