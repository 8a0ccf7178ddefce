"""What the ledger says of the sources that are pulled: which are due, and which days lack their rows."""

import time
from collections.abc import Collection, Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

from whogets.core.hashing import fingerprint
from whogets.engine.project import Project
from whogets.engine.source_settings import DailySource, RemoteSource
from whogets.report.naming import counted
from whogets.sources.deliveries import Pull, Seen
from whogets.sources.ledger import Ledger, method_of

RETRY_SECONDS = 900
CLOCK_SLACK = 3600  # a time that is further ahead was noted under a wrong clock
SIDE_TABLE_SECONDS = 7 * 86400  # for so long, rows with blank labels are pulled again for a new side table


def settings_of(project: Project, source: RemoteSource) -> str:
    """A fingerprint of what decides the rows of a pull."""
    return fingerprint(source.model_dump(mode="json"), method_of(project).key, project.side_table_sha256)


def start_of_today(project: Project) -> float:
    """A pull that is older may lack some of yesterday."""
    zone = ZoneInfo(project.config.timezone)
    return datetime.combine(project.today(), datetime.min.time(), zone).timestamp()


def expired_days(project: Project) -> set[str]:
    return {one.day for one in project.store.partitions() if "expired" in one.published()}


def outdated(project: Project, ledger: Ledger, source: str, expired: Collection[str]) -> list[str]:
    """The source's files that must be fetched and read again. Those of expired days never are."""
    method, today, now = method_of(project).key, str(project.today()), time.time()

    def is_outdated(seen: Seen) -> bool:
        days = ledger.deliveries[seen.delivery].days if seen.delivery is not None else []
        if days and all(day in expired for day in days):
            return False
        if seen.side_table not in (None, project.side_table_sha256) and (
            seen.error or now - seen.fetched < SIDE_TABLE_SECONDS
        ):
            return True
        return seen.stamp != method or (seen.again_on or "~") <= today or seen.fetched > now + CLOCK_SLACK

    return [name for name, seen in ledger.files_of(source).items() if is_outdated(seen)]


def due_sources(project: Project, ledger: Ledger, since: float) -> list[str]:
    """Those that were not tried `since` that time, that failed a while ago, or whose rows are outdated."""
    if project.config.study or not project.config.remote_sources:
        return []
    expired, now = expired_days(project), time.time()

    def is_due(source: RemoteSource) -> bool:
        last = ledger.pulls.get(str(source), Pull())
        if last.settings != settings_of(project, source) or not since <= last.tried <= now + CLOCK_SLACK:
            return True
        if last.error:
            return now - last.tried >= RETRY_SECONDS
        return bool(outdated(project, ledger, str(source), expired))

    return [str(source) for source in project.config.remote_sources if is_due(source)]


def failed_pulls(project: Project, ledger: Ledger) -> dict[str, Pull]:
    """By source. One that whogets.yaml no longer names does not count."""
    last = {str(source): ledger.pulls.get(str(source), Pull()) for source in project.config.remote_sources}
    return {name: pull for name, pull in last.items() if pull.error}


def missing_sources(project: Project, ledger: Ledger, day: str) -> list[str]:
    """The sources that have had no whole pull since that day ended."""
    missing = []
    for source in () if project.config.study else project.config.remote_sources:
        last = ledger.pulls.get(str(source), Pull())
        first = datetime.fromtimestamp(last.completed, ZoneInfo(project.config.timezone)).date()
        first = max(first, source.since) if isinstance(source, DailySource) else first
        if day >= str(first) and (last.error or day < str(project.today())):
            missing.append(str(source))
    return missing


def pull_lines(project: Project) -> Iterator[str]:
    """A line on each source's last pull."""
    ledger, zone = Ledger.of(project), ZoneInfo(project.config.timezone)
    for name in map(str, project.config.remote_sources):
        last = ledger.pulls.get(name, Pull())
        when = f"{datetime.fromtimestamp(last.completed, zone):%Y-%m-%d %H:%M}"
        if last.error or not last.completed:
            state = f"last pulled whole on {when}" if last.completed else "never pulled whole"
            yield f"{name}: {'down, and ' if last.error else ''}{state}."
        else:
            yield f"{name}: {counted(last.new_rows, 'new row')} on {when}, {ledger.rows_of(name):,} in all."
