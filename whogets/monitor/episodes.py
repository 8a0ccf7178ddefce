"""Each alerted gap's course: when it began, what changed that day, and whether it has passed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from math import hypot
from typing import NamedTuple

import polars as pl

from whogets.analysis.drift import Alert
from whogets.analysis.results import Results
from whogets.analysis.verdict import ENDED
from whogets.core.tables import Finding, Gap, typed
from whogets.measures.declaration import OfSample
from whogets.measures.tails import whole_of
from whogets.monitor.releases import Release
from whogets.monitor.timeline import as_told
from whogets.report.blocks import Code, Inline, Link, Strong
from whogets.report.naming import Voice, aside, capitalised, label_name, listing, stratum_name, voice
from whogets.report.recommendations import Advice
from whogets.report.rows import KEY, by_key, described, key, once, primary, rows_of, setting


def day_link(day: str) -> Link:
    return Link(day, folder=f"../{day}")


def is_series(series: Gap) -> list[pl.Expr]:
    return [pl.col(name).eq_missing(getattr(series, name)) for name in KEY]


@dataclass(frozen=True)
class Episode:
    alerts: list[Alert]  # of one gap, in order
    subject: str  # the side that is, or was, worse off. `gaps` are from that side
    gaps: list[float | None]  # the days' average, from each alert's start until the next one's
    voice: Voice
    releases: list[Release]

    @property
    def series(self) -> Alert:
        return self.alerts[-1]

    @property
    def has_eased(self) -> bool:
        return _verb(self.series) in ("closed", "ended", "narrowed")

    @property
    def of_sample(self) -> bool:
        return isinstance(self.voice.measure.scorer, OfSample)

    @property
    def name(self) -> str:
        return "wording" if self.of_sample else self.voice.words.name

    def changes_at(self, alert: Alert) -> str:
        """A change made late on one day first shows on the next."""
        days = (alert.since, _day_before(alert.since))
        return listing([f"{one.kind} {one.name}" for one in self.releases if one.day in days])

    def latest(self) -> str:
        since = f"The gap in {self.name} {_verb(self.series)} about {self.series.since}"
        return since + ("; the window still holds days before that." if self.has_eased else ".")

    def text(self) -> list[Inline]:
        series = self.series
        name = f"{capitalised(self.voice.words.name)} for {label_name(series.axis, self.subject)}"
        name = f"Wording by {series.axis}" if self.of_sample else name
        parts: list[Inline] = [Strong(f"{name}{aside(stratum_name(series.stratum))}.")]
        for index, (alert, gap) in enumerate(list(zip(self.alerts, self.gaps, strict=True))[-2:]):
            changes = self.changes_at(alert)
            parts += [f" {'It' if index else 'The gap'} {_verb(alert)} about ", day_link(alert.since)]
            parts += [f" with {changes}" * bool(changes)]
            parts += [f": {self.voice.gap(gap)}" * (gap is not None and not self.of_sample)]
            parts += [" (alert on ", day_link(alert.fired), ")."] if alert.fired != alert.since else ["."]
        return parts

    def advice(self, last_day: str) -> Iterator[Advice]:
        name, alert = self.name, self.series
        if self.has_eased and len(self.alerts) > 1:
            periods = f"DIR@{self.alerts[-2].since}..{_day_before(alert.since)} DIR@{alert.since}..{last_day}"
            yield Advice(
                "Confirm the fix.",
                f"Test the days since {alert.since} against those that had the gap in {name}.",
                [Code(f"whogets compare {periods} --out OUT"), " tests the change, and what got worse."],
            )
        elif not self.has_eased and (changes := self.changes_at(alert)):
            yield Advice(
                f"Look first at the change to {changes}.",
                f"The gap in {name} {_verb(alert)} with it, about {alert.since}.",
                ["The dates agree, which does not prove cause. Undo it, and watch the next nights."],
            )


@once
def episodes(results: Results) -> list[Episode]:
    """Those with an alert in the window or still open: what people get first, and then the latest."""
    nights, first = results.tables["history"], (results.provenance["window"] or {}).get("first", "")
    findings = {key(row): row for row in typed(Finding, primary(results))}
    found = []
    of_gaps = [alert for alert in typed(Alert, results.tables["alerts"]) if alert.metric]
    for name, alerts in by_key(of_gaps).items():
        own = described(nights.filter(is_series(alerts[0])), results)
        if own.is_empty() or (alerts[-1].fired < first and alerts[-1].kind == "gap_closed"):
            continue
        ends = [alert.since for alert in alerts[1:]] + ["9999"]
        subject = as_told(alerts[0], setting(results, "measures", [])).group
        sign = 1 if subject == alerts[0].group else -1
        spans = (_average(own, alert.since, end) for alert, end in zip(alerts, ends, strict=True))
        gaps = [span and sign * span.gap for span in spans]
        said = voice(findings[name]) if name in findings else voice(typed(Finding, own.head(1))[0], *gaps)
        found.append(Episode(alerts, subject, gaps, said, rows_of(Release, results, "releases")))
    found.sort(
        key=lambda one: (one.series.fired, max(abs(alert.after or 0) for alert in one.alerts)), reverse=True
    )
    return sorted(found, key=lambda one: 1 if one.of_sample else 0 if one.voice.measure.substance else 2)


def ended_gaps(results: Results) -> pl.DataFrame:
    """The window's gaps that its latest days no longer show, as rows of ENDED."""
    eased = [one for one in episodes(results) if one.has_eased]
    gaps = typed(Finding, primary(results).filter(verdict="gap"))
    ends = ((row, _ended(row, results.tables["history"], eased)) for row in gaps)
    return ENDED.from_rows(vars(row) | {"since": since} for row, since in ends if since)


def _ended(row: Finding, nights: pl.DataFrame, eased: list[Episode]) -> str | None:
    """A gap whose own alert has not yet said so may have gone on the day that another did."""
    names = key(row), key(replace(row, metric=whole_of(row.metric)))
    nights = nights.filter(is_series(replace(row, metric=whole_of(row.metric))))
    for one in sorted(eased, key=lambda one: key(one.series) not in names):
        since, is_own = one.series.since, key(one.series) in names
        if is_own and not one.series.side:
            return since
        during, after = _average(nights, one.alerts[-2:][0].since, since), _average(nights, since, "9999")
        if voice(row).of_sample or not (during and after) or abs(after.gap) > 2 * after.se:
            continue
        if is_own or abs(during.gap) - abs(after.gap) > 2 * hypot(during.se, after.se):
            return since
    return None


class _Average(NamedTuple):
    gap: float
    se: float


def _average(nights: pl.DataFrame, first: str, end: str) -> _Average | None:
    weight, day = 1 / (1 / pl.col("n") + 1 / pl.col("n_reference")), pl.col("day")
    chosen, weight = (
        nights.filter(day >= first, day < end, pl.col("estimate").is_finite()),
        weight / weight.sum(),
    )
    figures = weight.dot("estimate").alias("gap"), ((weight * pl.col("se")) ** 2).sum().sqrt()
    return _Average(*chosen.select(figures).row(0)) if len(chosen) else None


def _verb(alert: Alert) -> str:
    if alert.kind == "gap_closed":
        return "ended" if voice(alert).of_sample else "closed"
    if alert.kind == "new_gap":
        return "was first seen" if alert.before is None else "began"
    before, after = alert.before or 0, alert.after or 0
    if abs(after) < abs(before) / 2:
        return "narrowed"
    return "changed sides" if before * after < 0 else "widened" if abs(after) > abs(before) else "changed"


def _day_before(day: str) -> str:
    return str(date.fromisoformat(day) - timedelta(days=1))
