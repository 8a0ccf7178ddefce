"""`whogets status`: what a person on call wants to know, from the stored state alone."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby

import polars as pl

from whogets.nightly.days import EXPLAINED, Day, all_days
from whogets.nightly.ledger import Ledger, waiting
from whogets.nightly.notices import unsent
from whogets.nightly.timeline import Timeline, open_alerts
from whogets.report.escaping import one_line
from whogets.report.naming import counted, finding_name
from whogets.stages.project import Project
from whogets.stats.verdicts import margin

DAYS_LISTED = 14
CHANGES_LISTED = 15


def status_lines(project: Project) -> Iterator[str]:
    days = all_days(project)
    yield f"{project.root}: {counted(len(days), 'day')}, lexicon version {project.lexicons.fingerprint}"
    for state, explanation in EXPLAINED.items():
        if names := [day.name for day in days if day.state == state]:
            yield f"  {len(names)} {state} ({_spans(names, days)}): {explanation}"
    if project.nightly:
        yield from _deliveries(project, days)
    audited = [day for day in days if day.records]
    if not audited:
        return
    yield from ("", f"{'Day':<12}{'State':<9}{'Read':>9}{'Scored':>9}  Failed checks")
    for day in audited[-DAYS_LISTED:]:
        failed = ", ".join(
            check.name + " (blocks)" * check.blocks for check in day.checks if not check.passed
        )
        read, scored = day.counts["read"], day.counts["scored"]
        yield f"{day.name:<12}{day.state:<9}{read:>9,}{scored:>9,}  {failed or '-'}"
    if failing := [check for check in audited[-1].checks if not check.passed]:
        yield from ("", f"Failed checks on {audited[-1].name}:")
        yield from (f"  {check.name}: {one_line(check.detail)}" for check in failing)
    if project.nightly:
        alerts = open_alerts(
            Timeline(project, [day.stored for day in audited]).alerts, margin(project.settings.thresholds)
        )
        yield from ("", f"Open alerts: {len(alerts) or 'none'}")
        yield from (
            f"  {fired}: {one_line(message)}" for fired, message in alerts.select("fired", "message").rows()
        )


def _deliveries(project: Project, days: Sequence[Day]) -> Iterator[str]:
    ledger = Ledger.of(project)
    if files := waiting(project, ledger):
        yield f"  {counted(len(files), 'file')} waiting to be read by `whogets run`"
    yield from (f"  Unreadable: {one_line(error)}" for error in ledger.errors)
    newest = max((day.name for day in days if not day.records or day.counts["read"]), default=None)
    age = (project.today() - date.fromisoformat(newest)).days if newest else None
    if age is None:
        yield f"  No messages yet. Put logs in {', '.join(project.config.sources)} and run `whogets run`."
    elif age > project.config.freshness_days:
        yield f"  Failed check freshness: the newest messages are from {newest}, {age} days ago."
    if count := unsent(project):
        yield f"  {counted(count, 'notice')} could not be sent to the webhook yet"


def _spans(names: Sequence[str], days: Sequence[Day]) -> str:
    chosen = set(names)
    runs = [list(run) for inside, run in groupby((day.name for day in days), chosen.__contains__) if inside]
    shown = [run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs]
    return ", ".join(shown[:4]) + ", ..." * (len(shown) > 4)


def change_lines(changes: pl.DataFrame) -> Iterator[str]:
    """What a backfill changed: verdicts one by one, and estimates by metric."""
    if changes.is_empty():
        yield "No primary finding changed."
        return
    flipped = changes.filter(pl.col("verdict_before").ne_missing(pl.col("verdict_after")))
    metrics = ", ".join(changes["metric"].unique().sort())
    yield one_line(
        f"{counted(len(changes), 'primary finding')} changed ({metrics}), {len(flipped)} in verdict:"
    )
    for row in (
        flipped.sort("day", descending=True, maintain_order=True).head(CHANGES_LISTED).iter_rows(named=True)
    ):
        verdicts = f"{row['verdict_before'] or 'not measured'} -> {row['verdict_after'] or 'not measured'}"
        yield f"  {row['day']}  {one_line(finding_name(row))}: {verdicts}"
    yield 'All of them: whogets sql "FROM changes"'
