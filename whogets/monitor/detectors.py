"""Detectors of work that failed, files that cannot be read, a wrong clock and losses to damage.

Like those of outages and of alerts, they read the stored state alone. So cron and the daemon find the same.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from whogets.core.errors import InputError, WhogetsError
from whogets.engine.project import Project
from whogets.engine.store.aside import losses
from whogets.monitor.clock import Clock
from whogets.monitor.days import Day, held_back
from whogets.monitor.failures import HISTORY, INTAKE, REASON_LENGTH, REPLAY, RUN, Failure
from whogets.monitor.incidents import Incident, Incidents
from whogets.sources.ledger import Ledger
from whogets.sources.pulls import failed_pulls

LIVE_LOG_HOURS = 20  # a log that was written to since may have half a row in its writer's buffer


def run_failed(failure: Failure, subject: str = RUN) -> Incident:
    what = {
        RUN: "The run",
        INTAKE: "Reading the deliveries",
        HISTORY: "Writing the history",
        REPLAY: "The replay",
    }[subject]
    text, resolution = f"{what} failed: {failure.reason}", f"{what} works again."
    return Incident("failed", subject, text, resolution, exit_code=failure.exit_code, cause=failure.cause)


def of_failures(days: Sequence[Day], failures: Mapping[str, Failure]) -> Iterator[Incident]:
    yield from (run_failed(failures[job], job) for job in (INTAKE, HISTORY, REPLAY) if job in failures)
    failed = {day: failure for day, failure in sorted(failures.items()) if day[0].isdigit()}
    if failed:
        names, stale = list(failed), {day.name for day in days if day.state == "stale"}
        last = failed[names[-1]]
        listed = names[0] if len(names) == 1 else f"{len(names)} days from {names[0]} to {names[-1]}"
        yield Incident(
            "failed",
            "days",
            f"The audit of {listed} failed: {last.reason}",
            "No day's audit fails any more.",
            since=names[0],
            # A night does not try a stale day, so a backfill's failure is not the night's.
            exit_code=min((own.exit_code for day, own in failed.items() if day not in stale), default=0),
            cause=last.cause,
        )


def of_deliveries(project: Project) -> Iterator[Incident]:
    ledger = Ledger.of(project)
    for name, last in failed_pulls(project, ledger).items():
        text = f"The source {name} cannot be pulled. {last.error} The days that lack it wait for its rows."
        yield Incident("failed", name, text, f"The source {name} is back.", exit_code=last.exit_code)
    for name, reason in ledger.unreadable:
        resolution = f"{name} is no longer unreadable." if name else "The deliveries can be read again."
        yield Incident("unreadable", name, reason[:REASON_LENGTH], resolution, exit_code=InputError.exit_code)
    for name in ledger.cut_off:
        with suppress(OSError):  # rotated away
            # Nobody is still writing an object of a bucket.
            idle = time.time() - (0 if ledger.files[name].source else (project.root / name).stat().st_mtime)
            if idle > (LIVE_LOG_HOURS + project.config.logs_due_hours) * 3600:
                text = f"{name} ends in the middle of a row, so more may be missing. Deliver it again, whole."
                yield Incident("cut_off", name, text, f"{name} is no longer cut short.")
    for held in held_back(project):
        if held.reason != "expired":  # that is what the retention setting is for
            resolution = f"No rows{f' of {held.day}' if held.day else ''} are held back any more."
            yield Incident("held_back", f"{held.reason} {held.day}", held.sentence, resolution)


def of_clock(clock: Clock) -> Iterator[Incident]:
    if clock.doubt:
        code = WhogetsError.exit_code * clock.behind
        yield Incident("clock", "", clock.doubt, "The clock is no longer in doubt.", exit_code=code)


def of_losses(table: Incidents) -> Iterator[Incident]:
    """A loss can never be made good, so it ends when it is acknowledged."""
    for number, sentence in enumerate(losses(table.project.store)):
        row = table.get("loss", str(number))
        if row is None or row.needs_person:
            yield Incident("loss", str(number), f"Lost to damage on {sentence}")
