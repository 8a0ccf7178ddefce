"""The notices that the webhook is still to get. One that it does not take waits for the next run."""

from collections.abc import Callable
from dataclasses import dataclass

from whogets.engine.project import Project
from whogets.monitor import channel
from whogets.report.escaping import one_line

LINES_A_MESSAGE, LINES_KEPT = 25, 100


@dataclass
class Outbox:
    project: Project
    waiting: list[str]

    def put(self, text: str, report: str | None = None) -> None:
        """`report` is the day to link to, or `history`."""
        if self.project.config.webhook:
            self.waiting.append(one_line(" ".join(filter(None, [text, link(self.project, report)]))))

    def send(self, save: Callable[[], None]) -> None:
        """Calls `save` before each message and after the last. Raises when the webhook does not take one."""
        if (hidden := len(self.waiting) - LINES_KEPT) > 1:
            self.waiting[:hidden] = ["Earlier notices are left out; see `whogets status`."]
        save()
        while self.waiting and self.project.config.webhook:
            channel.post(self.project, self.waiting[:LINES_A_MESSAGE])
            del self.waiting[:LINES_A_MESSAGE]
            save()


def link(project: Project, report: str | None) -> str | None:
    base = project.config.report_url
    if not base or not report:
        return None
    return base if base.endswith(".html") else f"{base.rstrip('/')}/{report}/report.html"
