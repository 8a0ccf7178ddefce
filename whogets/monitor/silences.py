"""Days for which no row is stored, and why: none came, or those that came could not be read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import PurePath
from zoneinfo import ZoneInfo

from whogets.core.errors import BlockedError
from whogets.engine.project import Project
from whogets.formats.times import day_in_name
from whogets.monitor.days import Day, is_quiet, logs_due_through
from whogets.monitor.incidents import Incident
from whogets.monitor.outages import Outage, outages
from whogets.report.naming import listing
from whogets.sources.deliveries import Seen
from whogets.sources.ledger import Ledger, waiting
from whogets.sources.pulls import missing_sources


def silences(project: Project, days: Sequence[Day], night: str) -> list[Outage]:
    """Days without a message, from the first day that had one."""
    ledger = Ledger.of(project)
    with_rows = {*ledger.by_day(), *ledger.erased, *(d.name for d in days if d.records and d.counts.read)}
    if project.config.study or not with_rows:
        return []
    first, last = map(date.fromisoformat, (min(with_rows), min(night, logs_due_through(project))))
    with_rows |= ledger.days.keys()  # rows came, though they were erased, held back or lost
    calendar = (str(first + timedelta(days=offset)) for offset in range((last - first).days + 1))

    def is_silent(day: str) -> bool | None:
        if day in with_rows:
            return False
        return None if is_quiet(project, day) or missing_sources(project, ledger, day) else True

    return list(outages((day, is_silent(day)) for day in calendar))


def unread_files(project: Project, outage: Outage, intake_failed: bool) -> list[str]:
    """The files whose rows are not all in, and may be of these days: by their name, or when they came."""
    ledger, zone = Ledger.of(project), project.config.timezone
    names = {*ledger.cut_off, *(waiting(project, ledger) if intake_failed else ())}
    for name, seen in ledger.files.items():
        if seen.error or (seen.delivery is not None and ledger.deliveries[seen.delivery].undated):
            names.add(name)
    found = []
    for name in sorted(names):
        if named := day_in_name(PurePath(name).name, zone):
            # A rotated log bears the date of its rows, or of the day after.
            found += [name] * any(str(named.date() - timedelta(days=back)) in outage.days for back in (0, 1))
            continue
        with suppress(OSError):  # rotated away
            came = ledger.files.get(name, Seen("")).fetched or (project.root / name).stat().st_mtime
            written = datetime.fromtimestamp(came, ZoneInfo(zone))
            found += [name] * (str(written.date()) >= outage.days[0])
    return found


def of_silences(
    project: Project, days: Sequence[Day], night: str, first_night: str, intake_failed: bool
) -> Iterator[Incident]:
    for outage in silences(project, days, night):
        # Old logs that are audited once have not stopped: the project never saw them come.
        live = night > first_night and outage.days[0] >= first_night
        live |= not outage.ended and any(day.name > night for day in days)
        one = len(outage.days) == 1
        text = (
            f"{outage} {'is' if one else 'are'} empty: no messages arrived. Check that the logs still come "
            "in. If that is expected, list such days under `quiet_days`."
        )
        if files := unread_files(project, outage, intake_failed):
            text = (
                f"{outage} {'has' if one else 'have'} no audit: rows of {listing(files, 3)} could not be "
                "read or are held back, and no others came."
            )
        resolution = f"Messages arrive again, after the silence that began on {outage.days[0]}."
        incident = outage.incident("no_logs", "", text, resolution, BlockedError.exit_code * live)
        yield replace(incident, cause="unread" if files else "")
