"""Detectors of faults that last for days: blocked audits, failed calls, and lost labels, groups or text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from whogets.core.errors import WhogetsError
from whogets.engine.project import Project
from whogets.monitor.audience import Audience, Figures, Share
from whogets.monitor.days import Day, is_quiet
from whogets.monitor.failures import REASON_LENGTH
from whogets.monitor.incidents import Incident
from whogets.report.naming import counted


class Outage(NamedTuple):
    """Days with one fault, and no sound day between them."""

    days: list[str]
    ended: bool

    def __str__(self) -> str:
        return self.days[0] if len(self.days) == 1 else f"{self.days[0]} to {self.days[-1]}"

    def incident(self, kind: str, subject: str, text: str, resolution: str, exit_code: int = 0) -> Incident:
        report = None if kind == "no_logs" else self.days[-1]
        if self.ended:
            text += " Later days are not affected."
        return Incident(
            kind, subject, text, resolution, self.days[0], report, exit_code, stands=not self.ended
        )


def outages(evidence: Iterable[tuple[str, bool | None]]) -> Iterator[Outage]:
    """A day that cannot tell, such as a quiet one, neither begins nor ends an outage."""
    days: list[str] = []
    for day, faulty in evidence:
        if faulty:
            days.append(day)
        elif faulty is not None and days:
            yield Outage(days, ended=True)
            days = []
    if days:
        yield Outage(days, ended=False)


def as_expected(project: Project, day: Day) -> bool:
    """Too few messages, on a day that is declared quiet."""
    small = all(check.name in ("sample_size", "comparisons_tested") for check in day.checks if check.blocks)
    return small and is_quiet(project, day.name)


def of_days(
    project: Project, days: Sequence[Day], before_erasure: Mapping[str, Figures]
) -> Iterator[Incident]:
    """One cause gives one incident: a day that lost its labels is not also told as blocked."""
    figures = Figures.of([day for day in days if day.records], before_erasure)
    judged = [day for day in days if day.name in figures]
    explained: set[str] = set()
    yield from _failed_calls(project, judged, explained) if project.config.study else ()
    yield from () if project.config.study else _fallen_shares(project, Audience(judged, figures), explained)
    by_name = {day.name: day for day in judged}

    def is_blocked(day: Day) -> bool | None:
        blocked = figures[day.name].blocked
        return None if blocked and (day.name in explained or as_expected(project, day)) else blocked

    for outage in outages((day.name, is_blocked(day)) for day in judged):
        reasons = " ".join(check.detail for check in by_name[outage.days[-1]].checks if check.blocks)
        text = f"{outage} {'was' if len(outage.days) == 1 else 'were'} blocked: {reasons[:REASON_LENGTH]}"
        yield outage.incident("blocked", "", text, "The latest day is no longer blocked.")


def failed_calls(day: Day) -> int:
    return day.records["generations"].failed if "generations" in day.records else 0


def _failed_calls(project: Project, days: Sequence[Day], explained: set[str]) -> Iterator[Incident]:
    limit, by_name = project.settings.thresholds.max_bad_rows, {day.name: day for day in days}
    for outage in outages((day.name, failed_calls(day) > limit * day.counts.read) for day in days):
        explained.update(outage.days)
        last = by_name[outage.days[-1]]
        failed, calls = failed_calls(last), last.counts.read or failed_calls(last)
        text = (
            f"{failed:,} of {calls:,} calls ({failed / calls:.0%}) failed on {last.name}, and the audit "
            "lacks their answers. `whogets run` retries them on the same day; `status_detail` in "
            "table `generations` says why they failed."
        )
        yield outage.incident(
            "calls_failed", "", text, "The study's calls succeed again.", WhogetsError.exit_code
        )


def _fallen_shares(project: Project, audience: Audience, explained: set[str]) -> Iterator[Incident]:
    def falls(shares: Sequence[Share], unless: set[str]) -> Iterator[tuple[Outage, Share]]:
        by_day = {share.day: share for share in shares}
        evidence = [(share.day, None if share.day in unless else share.fallen) for share in shares]
        for outage in list(outages(evidence)):
            explained.update(outage.days)
            yield outage, by_day[outage.days[-1]]

    for axis in project.settings.axes:
        unlabelled: set[str] = set()
        for outage, share in falls(audience.labels(axis), set()):
            unlabelled.update(outage.days)
            text = (
                f"{_lacking(share)} have no usable {axis} label ({outage}), against {1 - share.usual:.0%} "
                "usually. If the labels changed upstream, map them under `aliases` or `bands`."
            ) + " If the side table lacks these readers, export it again." * bool(project.settings.side_table)
            yield outage.incident("labels_lost", axis, text, f"The {axis} labels are back.")
        for group in audience.groups(axis):
            for outage, share in falls(audience.group(axis, group), unlabelled):
                text = (
                    f"{axis} {group} has vanished ({outage}): {counted(share.rows, 'message')} where about "
                    f"{share.usual * share.total:,.0f} were expected. If the label was renamed upstream, map "
                    "it under `aliases`."
                )
                yield outage.incident("group_vanished", f"{axis} {group}", text, f"{axis} {group} is back.")
    excluded = {day: own.excluded for day, own in audience.figures.items()}
    for outage, share in falls(audience.text(), explained):
        status = max(excluded[share.day], key=excluded[share.day].__getitem__, default="excluded")
        text = (
            f"{_lacking(share)} could not be scored ({outage}), against {1 - share.usual:.0%} usually. "
            f"Most have the status `{status}`; see table `messages`."
        )
        yield outage.incident("text_lost", "", text, "The usual share of messages is scored again.")


def _lacking(share: Share) -> str:
    return f"{1 - share.rows / share.total:.0%} of {counted(share.total, 'row')}"
