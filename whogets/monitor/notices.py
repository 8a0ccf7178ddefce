"""What the channel has been told, and what it is still to hear. A notice that was not taken waits."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from whogets.core.hashing import fingerprint
from whogets.core.tables import Gap
from whogets.engine.project import Project
from whogets.files.writing import read_json, write_json
from whogets.monitor import channel
from whogets.monitor.clock import Clock, later
from whogets.monitor.concerns import Concern, is_quiet
from whogets.monitor.days import Day, yesterday
from whogets.monitor.tables import SERIES
from whogets.monitor.timeline import open_alerts
from whogets.report.escaping import one_line
from whogets.report.naming import finding_name

LINES_A_MESSAGE, LINES_KEPT = 25, 100
GAP_KINDS = ("new_gap", "gap_changed", "gap_closed")
# A late file can take an alert away for a few nights, until the evidence is there again.
SETTLING_DAYS = 7


class Word(NamedTuple):
    """One alert of one gap. The last that was told is what the channel believes."""

    kind: str
    fired: str
    since: str
    side: int  # the gap's sign, or 0 within the margin
    name: str
    message: str


def news_of_gap(told: Word | None, words: Sequence[Word], first_new_day: str | None) -> Iterator[Word]:
    """Late rows move alerts by days, so an alert is known by what it says and not by when it fired."""
    for word in words:
        if first_new_day is None or word.fired < first_new_day or (told and word.fired < told.since):
            continue
        if told is None:
            fresh = word.kind != "gap_closed"
        else:
            moved_again = word.kind == "gap_changed" and word.since > told.fired
            # What ends a state must have begun after it did.
            fresh = (word.side != told.side and word.since > told.since) or moved_again
            fresh |= word is words[-1] and word.side != told.side and word.fired >= told.fired
        if fresh:
            told = word
            yield word


@dataclass
class Notices:
    path: Path
    outbox: list[str] = field(default_factory=list)
    rows: dict[str, int] = field(default_factory=dict)  # of each day, when alerts were last looked at
    open: dict[str, dict[str, str]] = field(default_factory=dict)  # concerns: cause, and words for the end
    gaps: dict[str, Word] = field(default_factory=dict)
    doubted: dict[str, str] = field(default_factory=dict)  # gaps whose last word lost its ground, and when
    marks: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, project: Project) -> "Notices":
        path = project.store.folder / "notices.json"
        known = {own.name for own in fields(cls)}
        notices = cls(path, **{key: value for key, value in read_json(path).items() if key in known})
        notices.gaps = {series: Word(*word) for series, word in notices.gaps.items()}
        return notices

    def save(self) -> None:
        content = {key: value for key, value in asdict(self).items() if key != "path"}
        if json.loads(json.dumps(content)) != read_json(self.path):
            write_json(self.path, content)

    def queue(self, project: Project, text: str, report: str | None = None) -> None:
        if project.config.webhook:
            self.outbox.append(one_line(" ".join(filter(None, [text, link(project, report)]))))

    def note_concerns(self, project: Project, concerns: Sequence[Concern]) -> None:
        standing = {c.key: c for c in concerns if not c.ended and c.kind not in ("alert", "loss")}
        for key in [key for key in self.open if key not in standing]:
            told = self.open.pop(key)
            if (silent := told.get("silent")) and is_quiet(project, silent):
                told["over"] = f"{silent} is now one of the `quiet_days`."
            self.queue(project, f"Resolved: {told['over']}")
        for concern in concerns:
            if concern.ended:
                self.queue(project, f"{concern.text} Later days are not affected.", concern.report)
        for key, concern in standing.items():
            if key not in self.open or self.open[key]["cause"] != concern.cause:
                self.queue(project, concern.text, concern.report)
            if project.config.webhook:  # one that is set later hears of all that is open
                self.open[key] = {"cause": concern.cause, "over": concern.over}
                self.open[key] |= {"silent": str(concern.since)} if concern.kind == "no_logs" else {}

    def note_alerts(
        self, project: Project, days: Sequence[Day], alerts: pl.DataFrame, backfill: bool, clock: Clock
    ) -> None:
        """Only new rows make news: an alert that an old day gets from being measured again is not sent."""
        grown = [day.name for day in days if self.rows.get(day.name) != day.counts["read"]]
        grown += [day.name for day in days[-1:] if project.config.study and day.name == str(project.today())]
        first = min((day for day in grown if not backfill or day >= str(yesterday(project))), default=None)
        self.rows = {day.name: day.counts["read"] for day in days}
        others = alerts.filter(~pl.col("kind").is_in(GAP_KINDS))
        for kind, fired, message in others.select("kind", "fired", "message").rows():
            if (key := f"{kind} {fired}") not in self.marks:
                self.marks.append(key)
                if first and fired >= first:
                    self.queue(project, f"{fired} alert ({kind}): {message}", fired)
        histories, news = _words(alerts), []
        for series in {*histories, *self.gaps}:
            words = histories.get(series, [])
            known = [word for word in words if first is None or word.fired < first]
            if series not in self.gaps and known:  # from a backfill, or told by an older whogets
                self.gaps[series] = known[-1]
            for word in news_of_gap(self.gaps.get(series), words, first):
                self.gaps[series] = word
                news.append(word)
            if series in self.gaps and clock.reached:
                self._correct(project, series, words[-1] if words else None, clock.reached)
        for word in sorted(news, key=lambda word: (word.fired, word.name)):
            self.queue(project, f"{word.fired} alert ({word.kind}): {word.message}", word.fired)

    def _correct(self, project: Project, series: str, last: Word | None, today: str) -> None:
        """The channel's last word must not stay wrong, though no new alert says so."""
        told = self.gaps[series]
        if told.side == (last.side if last else 0):
            self.doubted.pop(series, None)
        elif today >= later(self.doubted.setdefault(series, today), SETTLING_DAYS):
            text = f"Correction: as the days now stand, the alert of {told.fired} on {told.name} is gone."
            self.queue(project, f"{text} {last.message}" if last else text, "history")
            del self.doubted[series], self.gaps[series]
            self.gaps |= {series: last} if last else {}

    def send(self, project: Project) -> None:
        """Raises when the webhook does not take them."""
        if (hidden := len(self.outbox) - LINES_KEPT) > 1:
            self.outbox[:hidden] = ["Earlier notices are left out; see `whogets status`."]
        while self.outbox and project.config.webhook:
            channel.post(project, self.outbox[:LINES_A_MESSAGE])
            del self.outbox[:LINES_A_MESSAGE]
            self.save()


def gap_of(row: Mapping[str, Any]) -> Gap:
    return Gap(**{key: row[key] for key in SERIES})


def link(project: Project, report: str | None) -> str | None:
    base = project.config.report_url
    if not base or not report:
        return None
    return base if base.endswith(".html") else f"{base.rstrip('/')}/{report}/report.html"


def _words(alerts: pl.DataFrame) -> dict[str, list[Word]]:
    words: dict[str, list[Word]] = {}
    gaps = alerts.filter(pl.col("kind").is_in(GAP_KINDS))
    for index, alert in enumerate(gaps.iter_rows(named=True)):
        side = len(open_alerts(gaps.slice(index, 1))) and (1 if alert["after"] > 0 else -1)
        words.setdefault(fingerprint([alert[key] for key in SERIES]), []).append(
            Word(
                alert["kind"],
                alert["fired"],
                alert["since"],
                side,
                finding_name(gap_of(alert)),
                alert["message"],
            )
        )
    return words
