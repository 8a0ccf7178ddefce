"""The notices that some channel is still to get, and how far each channel has come."""

import time
from dataclasses import dataclass

from whogets.engine.project import Project
from whogets.report.escaping import one_line

LINES_KEPT = 100
FIRST_WAIT, LONGEST_WAIT = 30, 3600  # seconds before the daemon tries a channel again
LONGEST_ASKED = 20 * 3600  # whatever a service asks for, the next night tries it


@dataclass
class Progress:
    """Of one channel."""

    taken: int = 0  # of the notices that wait, from the first
    failures: int = 0  # in a row
    failed: float = 0  # when the last one was
    asked: float = 0  # its `Retry-After`, in seconds
    error: str = ""

    def rests(self, daemon: bool) -> bool:
        """The daemon comes by every few seconds, so it leaves a channel that is down ever longer alone."""
        own = min(FIRST_WAIT * 2 ** (self.failures - 1), LONGEST_WAIT) if daemon and self.failures else 0
        return 0 <= time.time() - self.failed < max(own, min(self.asked, LONGEST_ASKED))


@dataclass
class Outbox:
    project: Project
    waiting: list[str]
    progress: dict[str, Progress]  # by the hash of a channel's address

    def put(self, text: str, report: str | None = None) -> None:
        """`report` is the day to link to, or `history`."""
        if self.project.config.webhook:
            self.waiting.append(one_line(" ".join(filter(None, [text, link(self.project, report)]))))

    def tidy(self, keys: list[str]) -> None:
        """Drops what all of these channels have taken, and the oldest of too many.

        A new address gets all that waits, so a corrected one gets what the wrong one missed.
        """
        self.progress = {key: self.progress.get(key, Progress()) for key in keys}
        done = min((own.taken for own in self.progress.values()), default=0)
        hidden = len(self.waiting) - LINES_KEPT - 1
        dropped = max(done, hidden)
        del self.waiting[:dropped]
        for own in self.progress.values():
            own.taken = max(own.taken - dropped, 0)
        if hidden > done:
            self.waiting[0] = "Earlier notices are left out; see `whogets status`."


def link(project: Project, report: str | None) -> str | None:
    base = project.config.report_url
    if not base or not report:
        return None
    return base if base.endswith(".html") else f"{base.rstrip('/')}/{report}/report.html"
