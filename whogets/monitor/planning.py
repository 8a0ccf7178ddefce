"""Reads the state that `plan` decides from, and explains a plan for `whogets backfill --dry-run`."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from whogets.core.hashing import fingerprint
from whogets.engine.loading import settings_fingerprint
from whogets.engine.planning import DayState, State, plan
from whogets.engine.project import Project, Run
from whogets.generating.answers import open_store
from whogets.generating.calls import Conversation
from whogets.generating.calls import plan as plan_calls
from whogets.generating.models import Model
from whogets.generating.run import plan_asking, unanswered, whole_texts
from whogets.monitor.clock import clock_of
from whogets.monitor.days import Day, all_days, tonight, why_changed
from whogets.monitor.replay_days import outlook
from whogets.monitor.stages import stages_of
from whogets.report.escaping import one_line
from whogets.report.naming import counted, listing
from whogets.sources.ledger import Ledger, waiting
from whogets.stages.judging import judges_of
from whogets.stages.sources import can_retry


def state_of(project: Project, night: str | None = None) -> State:
    """As of `night`, the last day that is due. Default: tonight."""

    def described(day: Day) -> DayState:
        retry = can_retry(project, day.records.get("generations"))
        # With the last report in the goal, undoing an edit is a new goal and not an old one tried again.
        goal = fingerprint(day.target, day.records.get("report"))
        return DayState(day.name, day.state, bool(day.records), bool(day.partition.withdrawn), retry, goal)

    days, night, today = all_days(project), night or tonight(project), str(project.today())
    drawing = project.config.study and night == today and not clock_of(project, days).behind
    fresh = drawing and today not in (day.name for day in days)
    to_draw = DayState(today, "new", goal=settings_fingerprint(project)) if fresh else None
    return State([described(day) for day in days], night, to_draw)


def plan_lines(project: Project, chosen: Callable[[str], bool]) -> Iterator[str]:
    """What a backfill of the `chosen` days would do, why, and how many model calls it would take."""
    names = [day.name for day in plan(state_of(project)).backfill if chosen(day.name)]
    days = [day for day in all_days(project) if day.name in names]
    for (why, stages), alike in groupby(days, lambda day: (_why(project, day), _stages(project, day))):
        names = [day.name for day in alike]
        span = names[0] if len(names) == 1 else f"{names[0]} to {names[-1]} ({len(names)} days)"
        yield one_line(f"{span}: {why}.")
        yield f"  Stages: {stages}"
    if not days:
        yield "No day is stale."
    if files := waiting(project, Ledger.of(project)):
        yield f"{counted(len(files), 'file')} would be read first, and may add days."
    yield from _calls(project, days)
    yield from outlook(project)
    yield "Nothing was changed."


def _why(project: Project, day: Day) -> str:
    if day.state == "new":
        return "not audited yet"
    before, reasons = day.records["report"].provenance, []
    if day.state == "changed":
        reasons.append(why_changed(project, day))
    then, now = day.records["metric_tables"].instruments, project.instruments
    if added := sorted(now.keys() - then.keys()):
        reasons.append(f"{listing(added, 6)} not measured yet")
    if changed := sorted(key for key in now if then.get(key, now[key]) != now[key]):
        reasons.append(f"another instrument for {listing(changed, 6)}")
    elif before["lexicon_version"] != project.lexicons.fingerprint:
        reasons.append("other lexicons")
    # Paths are left out, as a moved folder changes them and nothing else.
    settings = project.settings.model_dump(mode="json", exclude={"lexicon", "agency_lexicon", "side_table"})
    if keys := [key for key, value in settings.items() if before["settings"].get(key, value) != value]:
        reasons.append(f"another setting of {listing(keys, 6)}")
    return "; ".join(reasons) or "another study file, baseline or version of the analysis"


def _stages(project: Project, day: Day) -> str:
    stages = stages_of(project)
    if day.state == "new" or _is_drawn_again(project, day):
        return "all"
    if day.state == "changed":
        return "all, but only new text is parsed"
    stale = stages.stale(Run(project, day.name))
    return ", ".join(stage.name for stage in stages if stage.name in {*stale, "alerts", "report"})


def _is_drawn_again(project: Project, day: Day) -> bool:
    return bool(project.study) and day.name >= str(project.today())


def _calls(project: Project, days: Sequence[Day]) -> Iterator[str]:
    drawn = [day.name for day in days if _is_drawn_again(project, day)]
    yield f"Model calls: {sum(calls_for(project, day) for day in drawn):,}."
    arrived = [day for day in days if day.state != "stale" or day.name >= str(project.today())]
    if judges_of(project):
        yield (
            f"A judge is asked about the new rows of at most {counted(len(arrived), 'day')}. "
            "`--judge --dry-run` counts what past days lack."
        )


def calls_for(project: Project, day: str) -> int:
    """With those that write the prompts, but not the prompts that these would give."""
    study, first = project.study, 0
    assert study
    with open_store(project.answers, exclusive=False) as store:

        def ask(model: Model | str, conversations: Sequence[Conversation]) -> list[str | None]:
            nonlocal first
            calls, keys = plan_asking(study, model, conversations)
            first += len(unanswered(calls, store))
            return whole_texts(store.read(keys))

        calls = plan_calls(study.models, study.build_prompts(ask), study.seed, day)
        return first + len(unanswered(calls, store))
