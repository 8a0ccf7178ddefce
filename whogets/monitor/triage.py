"""What people decide about alerts: the one way for the explorer, the commands and the reports to it."""

import getpass
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import get_args

import polars as pl

from whogets.analysis.verdict import harmful_ways
from whogets.core.errors import InputError, WhogetsError
from whogets.core.hashing import fingerprint
from whogets.core.tables import Finding, Gap, typed
from whogets.engine.project import Project
from whogets.engine.store.record import Record
from whogets.monitor.channel import channels, url_of
from whogets.monitor.days import audited_days
from whogets.monitor.gap_alerts import gap_of, of_alerts, review_decisions, subject_of
from whogets.monitor.incidents import (
    OURSELVES,
    WORK_UNDONE,
    Change,
    GapSize,
    Incident,
    Incidents,
    State,
    editing,
    now,
)
from whogets.monitor.replay_alerts import with_replay
from whogets.monitor.sending import send
from whogets.monitor.timeline import Timeline
from whogets.report.escaping import one_line
from whogets.report.failing import Acceptance, read_accepted, stratum_of
from whogets.report.naming import finding_name, voice

STATES: tuple[State, ...] = get_args(State)
LONGEST_TEXT = 10_000  # characters
_MUST_BE_MENDED = (*WORK_UNDONE, "unreadable")


def alerts(project: Project, timeline: Timeline | None = None) -> list[Incident]:
    """Every alert with its state and log, those that stand first. In an audit, each primary gap is one.

    With a `timeline` they are as the night that is under way will leave them, but for the ids of new ones.
    """
    table = Incidents(project)
    _bring_up_to_date(table, timeline)
    rows = [row for row in table.rows if row.kind == "alert" and row.gap]
    return sorted(rows, key=lambda row: (not row.stands, not row.needs_person))


def of_new_audit(project: Project) -> list[Incident]:
    """For its report, which is written before the audit is published."""
    table = Incidents(project)
    if table.rows:
        _take_findings(table, project.store.partition(str(project.config.day)).latest())
    return table.standing


def take_audit(project: Project) -> None:
    """Keeps what a finished audit has ended or reopened, so that the next one starts from there."""
    if Incidents(project).rows:
        with editing(project) as table:
            _bring_up_to_date(table)


def alert_on(rows: list[Incident], gap: Gap) -> Incident | None:
    """Of these alerts, the one on a finding's comparison."""
    subject = subject_of(gap)
    return next((row for row in rows if row.subject == subject), None)


def incident(project: Project, number: int) -> Incident:
    return _with_id(Incidents(project), number)


def _with_id(table: Incidents, number: int) -> Incident:
    _bring_up_to_date(table)
    row = next((row for row in table.rows if row.id == number), None)
    if row is None or not (row.stands or row.gap):
        raise InputError(f"There is no alert {number}. `whogets triage` lists them.")
    return row


def change(
    project: Project,
    number: int,
    by: str | None = None,
    *,
    state: State | None = None,
    reason: str | None = None,
    until: str | None = None,
    owner: str | None = None,
    note: str | None = None,
) -> Incident:
    """Applies one change to the incident with this id, and gives it back. What is None stays as it is.

    Raises InputError, with a sentence for the user, for a change that cannot be made.
    """
    entry = Change(
        now(),
        one_line(by or "").strip() or user(),
        state,
        one_line(reason or "").strip() or None,
        _last_day(project, until),
        None if owner is None else one_line(owner).strip(),
        (note or "").strip() or None,
    )
    with editing(project) as table:
        row = _with_id(table, number)
        _check(row, entry)
        row.record(entry, _newest(project))
        if (
            entry.state or entry.owner is not None
        ):  # notes stay out of the channel, which erasure cannot reach
            table.tell(row, f"is now {row.decision}. Changed by {entry.by}.")
    return row


def acknowledge_all(project: Project) -> list[Incident]:
    """Marks all that is open as seen, unless it is work left undone."""
    with editing(project) as table:
        _bring_up_to_date(table)
        seen = [row for row in table.standing if row.kind not in _MUST_BE_MENDED]
        for row in (row for row in seen if row.state == "open"):
            row.record(Change(now(), user(), "acknowledged"), _newest(project))
    return seen


def acceptances(project: Project, file: Path | None) -> list[Acceptance]:
    """What people have accepted, for a build's verdict. The alerts that `file` accepts are marked so.

    Those follow the file: a build that is given no such entry, or no file, opens them again.
    """
    entries = read_accepted(file) if file else []
    with editing(project) as table:
        _bring_up_to_date(table)
        for row in table.rows:
            if row.gap and (row.from_file or row.needs_person or row.state == "acknowledged"):
                _follow_file(row, row.gap, entries, file.name if file else OURSELVES)
    return [
        Acceptance.model_validate(
            vars(row.gap) | {"stratum": stratum_of(row.gap), "up_to": row.up_to, "reason": row.reason}
        )
        for row in table.rows
        if row.gap and row.state == "accepted" and row.up_to and not row.from_file
    ]


def _follow_file(row: Incident, gap: Gap, entries: list[Acceptance], name: str) -> None:
    entry = next((one for one in entries if row.is_within(one.limit_for(gap))), None)
    if entry and not (row.from_file and row.reason == entry.reason):
        row.record(Change(now(), name, "accepted", entry.reason))
        row.from_file = True
    elif not entry and row.from_file:
        row.record(Change(now(), name, "open", "no entry of --accepted covers it any longer"))


def tell_channel(project: Project) -> bool:
    """Posts the decisions now, and not with the next night. False if they must wait for a channel."""
    try:
        for channel in channels(project):
            url_of(channel.name, channel.address)
    except WhogetsError:  # the night has that variable, and a person's shell need not
        return False
    return not project.config.webhook or send(project)


def user() -> str:
    """Who makes a change, where they give no name."""
    with suppress(KeyError, OSError):  # a container's user may have none
        return getpass.getuser()
    return "unknown"


def _last_day(project: Project, until: str | None) -> str | None:
    if not until:
        return None
    try:
        day = date.fromisoformat(until.strip())
    except ValueError:
        raise InputError(f"{until!r} is no date. Write the end date as 2027-03-31.") from None
    if day < project.today():
        raise InputError(f"{day} has passed. Give the last day on which the acceptance holds.")
    return str(day)


def _check(row: Incident, entry: Change) -> None:
    if entry.state not in (None, *STATES):
        raise InputError(f"{entry.state!r} is no state. Choose from: {', '.join(STATES)}.")
    if entry.state == "accepted" and not (entry.reason and entry.until):
        raise InputError("To accept an alert, give a reason and an end date.")
    if entry.until and entry.state != "accepted":
        raise InputError("Only an acceptance has an end date.")
    if entry.reason and not entry.state:
        raise InputError("A reason goes with a new state. Give that too, or write a note.")
    if not str(entry):
        raise InputError("Nothing would change. Give a state, an owner or a note.")
    if max(len(text or "") for text in vars(entry).values()) > LONGEST_TEXT:
        raise InputError(f"Keep each text under {LONGEST_TEXT:,} characters, and link to the rest.")
    if entry.state in ("accepted", "fixed") and row.kind != "alert":
        raise InputError(f"{row.id} is a fault and no gap, so it can be acknowledged but not {entry.state}.")
    if entry.state == "acknowledged" and row.kind in _MUST_BE_MENDED:
        raise InputError(f"{row.id} is work left undone, which stays open until it is done.")


def _newest(project: Project) -> str | None:
    """What a decision rests on: the newest day, or the messages of an audit."""
    days = [one for one in project.store.partitions() if one.published()]
    if not days or project.nightly:
        return max((one.day for one in days), default=None)
    return _audited(project, days[-1].published())


def _audited(project: Project, records: Mapping[str, Record]) -> str:
    """An audit's messages go by their files, since an erasure or a new release does not make them others."""
    files = sorted(one["sha256"] for one in records["messages"].inputs if "sha256" in one)
    return fingerprint(files) if files and not project.config.study else records["messages"].fingerprint


def _bring_up_to_date(table: Incidents, timeline: Timeline | None = None) -> None:
    """A night fills the table as it ends. An audit does not, nor did the nights of earlier releases."""
    project = table.project
    if not project.nightly:
        return _take_findings(table, project.store.partition(str(project.config.day)).published())
    if not timeline and table.rows_seen and all(row.gap for row in table.standing if row.kind == "alert"):
        return
    if not timeline or timeline.project.logs:  # the replay's own would leave out the alerts of the logs
        timeline = Timeline(project, [day.stored for day in audited_days(project)])
    others = {row.kind for row in table.rows} - {"alert"}
    watched = with_replay(timeline)
    table.update(list(of_alerts(*watched)), unless=others)
    review_decisions(table, *watched)


def _take_findings(table: Incidents, records: Mapping[str, Record]) -> None:
    """An audit's gaps as its alerts. A gap is open again if other messages speak against the decision."""
    partition = table.project.store.partition(str(table.project.config.day))
    if not (record := records.get("metric_tables")):
        return
    findings = harmful_ways(partition.scan(record, "findings").filter(family="primary").collect())
    gaps = typed(Finding, findings.filter(pl.col("verdict") == "gap"))
    before = {row.id: _is_positive(row) for row in table.standing}
    table.update([_incident(gap, partition.day) for gap in gaps])
    for row in (row for row in table.standing if not row.from_file):
        if row.state == "fixed" and row.seen != _audited(table.project, records):
            table.reopen(row, "a new audit still shows the gap")
        elif row.state == "accepted" and not row.is_within(row.up_to):
            table.reopen(row, "a new audit shows a gap that is wider, or on the other side")
        elif row.state == "acknowledged" and before.get(row.id) != _is_positive(row):
            table.reopen(row, "a new audit shows that the gap came back, or changed sides")


def _is_positive(row: Incident) -> bool:
    return bool(row.size and row.size.estimate > 0)


def _incident(gap: Finding, day: str) -> Incident:
    size = gap.estimate or 0
    text = f"Gap in {finding_name(gap)}: {voice(gap).gap(size)}."
    spread = GapSize(
        size, size if gap.ci_low is None else gap.ci_low, size if gap.ci_high is None else gap.ci_high
    )
    return Incident("alert", subject_of(gap), text, since=day, report=day, gap=gap_of(gap), size=spread)
