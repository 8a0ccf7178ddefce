"""An alert's view: how its gap went, who it touched, and what people have decided."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, cast

from starlette.background import BackgroundTask
from starlette.responses import Response

from whogets.analysis.drift import Alert
from whogets.core.errors import InputError
from whogets.core.tables import Gap
from whogets.explorer.visit import Visit, messages_of
from whogets.monitor import triage
from whogets.monitor.clock import later
from whogets.monitor.incidents import Incident, State
from whogets.monitor.report import alerts_of, plot
from whogets.report.rows import by_key, key


class Period(NamedTuple):
    """From the day on which an alert's change began, until the next change."""

    alert: Alert
    last: str | None  # None while it lasts

    @property
    def messages(self) -> str:
        return messages_of(self.alert, self.alert.since, self.last)


@dataclass
class Course:
    gap: Gap
    periods: list[Period]  # none in an audit
    incident: Incident | None  # its triage record

    @property
    def messages(self) -> str:
        """Of the last period in which the gap was at least half as wide as it has been."""
        widest = max((abs(one.alert.after) for one in self.periods), default=0)
        wide = [one for one in self.periods if abs(one.alert.after) >= widest / 2]
        return wide[-1].messages if wide else messages_of(self.gap)


def courses(visit: Visit) -> list[Course]:
    """Those that need a person come first."""
    results, incidents = visit.results(), triage.alerts(visit.project)
    fired = by_key(one for one in alerts_of(results) if one.metric) if results else by_key([])
    found = {key(row.gap): Course(row.gap, [], row) for row in incidents if row.gap}
    for name, own in fired.items():
        ends = [max(later(after.since, -1), one.since) for one, after in pairwise(own)]
        found.setdefault(name, Course(own[0], [], None)).periods = list(map(Period, own, [*ends, None]))
    return list(found.values())


def alert(visit: Visit, problem: str = "") -> Response:
    number = visit.request.path_params["number"]
    course = next((one for one in courses(visit) if one.incident and one.incident.id == number), None)
    if course is None:
        raise InputError(f"There is no alert {number}. The first page lists them.")
    results = visit.results()
    return visit.page(
        "alert.html",
        400 if problem else 200,
        course=course,
        figure=plot(results, course.gap) if results and course.periods else None,
        problem=problem,
        user=triage.user(),
    )


def decide(visit: Visit) -> Response:
    """Only what this person changed is sent on, so that it undoes nothing that another did meanwhile."""
    form, number = visit.form, visit.request.path_params["number"]
    try:
        triage.change(
            visit.project,
            number,
            form.get("by"),
            state=cast(State | None, form.get("state") or None),
            reason=form.get("reason"),
            until=form.get("until"),
            owner=None if form.get("owner") == form.get("owner_before") else form.get("owner"),
            note=form.get("note", "").replace("\r\n", "\n"),
        )
    except InputError as error:
        return alert(visit, str(error))
    response = visit.go_to(f"/alerts/{number}?saved=1", form.get("by", ""))
    response.background = BackgroundTask(triage.tell_channel, visit.project)
    return response
