"""Why a piece of work failed, in words that may leave this machine, and whether it still fails."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from whogets.core.errors import WhogetsError
from whogets.core.hashing import fingerprint
from whogets.engine.project import Project
from whogets.monitor import replay_days
from whogets.monitor.days import Day, history_is_stale
from whogets.report.naming import listing
from whogets.sources.ledger import Ledger, waiting
from whogets.sources.pulls import due_sources, start_of_today

# What can fail, besides a day.
RUN, INTAKE, HISTORY, REPLAY = "run", "intake", "history", "replay"
UNDONE = ("new", "changed", "stale")
REASON_LENGTH = 600


class Failure(NamedTuple):
    reason: str
    exit_code: int = WhogetsError.exit_code

    @classmethod
    def of(cls, error: BaseException, day: str | None = None) -> "Failure":
        if isinstance(error, WhogetsError):
            return cls(str(error)[:REASON_LENGTH], error.exit_code)
        if isinstance(error, OSError):
            return cls(f"{str(error)[:REASON_LENGTH]}. Check the disk space and permissions, then run again.")
        return cls.unexpected(type(error).__name__, day)

    @classmethod
    def unexpected(cls, name: str, day: str | None = None) -> "Failure":
        """Its own words may quote a message, so they stay on this machine."""
        first = f"Run `whogets run --day {day}`. " if day else ""
        return cls(f"an unexpected {name}. {first}The run's page in `whogets ui` has the traceback.")

    @property
    def cause(self) -> str:
        return fingerprint(re.sub(r"[\d,]+", "", self.reason))


class DaysFailed(WhogetsError):
    """The other days are done."""

    def __init__(self, failures: dict[str, Failure]) -> None:
        days = sorted(failures)
        super().__init__(f"{failures[days[-1]].reason} (on {listing(days, 5)})")
        self.failures = failures


def still_failing(
    project: Project, days: Sequence[Day], failures: Mapping[str, Failure]
) -> dict[str, Failure]:
    """A failure is over once its work is done, by whichever run."""
    states = {day.name: day.state for day in days}

    def holds(subject: str) -> bool:
        if subject == RUN:
            return False
        if subject == INTAKE:
            ledger = Ledger.of(project)
            return bool(waiting(project, ledger) or due_sources(project, ledger, start_of_today(project)))
        if subject == HISTORY:
            return history_is_stale(project)
        if subject == REPLAY:
            return replay_days.is_due(project)
        if subject in states:
            return states[subject] in UNDONE
        # A study's night cannot be drawn later, so its failure stands until a later night has been.
        return bool(project.config.study) and subject > max(states, default="")

    return {subject: failure for subject, failure in failures.items() if holds(subject)}
