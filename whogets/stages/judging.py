"""Messages -> what each judge answered. The only stage after generation that can cost money."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from whogets.core.hashing import fingerprint, frame_digest
from whogets.core.tables import MESSAGES
from whogets.engine.config import Config, with_paths_from
from whogets.engine.project import Project
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.record import Record
from whogets.files.writing import read_json, write_json
from whogets.formats.rows import read_rows
from whogets.measures.own.judge import JUDGEMENTS
from whogets.own_measures import OwnMeasure
from whogets.settings import Settings
from whogets.stages.messages import prepared

if TYPE_CHECKING:
    from whogets.measures.own.judge_calls import Judge


def judges_of(project: Project) -> list[OwnMeasure]:
    return [own for own in project.settings.measures if own.judge]


def _judgements(work: Work) -> Plan:
    project, earlier = work.project, work.partition.record(JUDGEMENTS.name)
    keys, frames = {}, [JUDGEMENTS.empty()]
    for own in judges_of(project):
        judge = _judge(project, own, work.scan(MESSAGES))
        keys[own.name] = judge.fingerprint
        unchanged = earlier is not None and earlier.keys.get(own.name) == keys[own.name]
        if _may_pay(work, own, unchanged):
            _ask(project, judge)
        elif earlier and unchanged:
            frames.append(work.partition.scan(earlier, JUDGEMENTS.name).filter(measure=own.name).collect())
            continue
        frames.append(judge.judgements(project.answers))
    if keys and project.nightly:
        _note(project, lambda state: state["asked"].pop(work.day, None))
    frame = pl.concat(frames)
    return Plan(
        [keys, frame_digest(frame)],
        lambda: Record(files=work.partition.write_tables({JUDGEMENTS.name: frame}), keys=keys),
    )


JUDGED = Stage(
    name=JUDGEMENTS.name,
    tables=(JUDGEMENTS,),
    inputs=("messages",),
    plan=_judgements,
    asset="measure_scores",
    looks_outside=True,
)


def _judge(project: Project, own: OwnMeasure, messages: pl.LazyFrame) -> "Judge":
    from whogets.measures.own.judge_calls import Judge, sampled

    return Judge(own, sampled(messages, own, project.settings), project.settings, project.lexicons)


def _ask(project: Project, judge: "Judge") -> None:
    """Under the judge's own cap, and under what is left of the run's."""
    from whogets.generating.dispatch import Budget

    shared = project.budget
    caps = [judge.judge.max_calls, None if shared.cap is None else shared.cap - shared.spent]
    budget = Budget(min((cap for cap in caps if cap is not None), default=None))
    try:
        judge.ask(project.answers, budget)
    finally:
        shared.take(budget.spent)


def _may_pay(work: Work, own: OwnMeasure, unchanged: bool) -> bool:
    """A nightly project pays for new messages from the judge's first night on, and otherwise when asked."""
    project = work.project
    if not project.nightly:
        return True
    # A night's run audits the day before.
    tonight, instrument = str(project.today() - timedelta(days=1)), project.instruments[own.name]

    def begin(state: dict[str, Any]) -> None:
        # A date that is still to come was noted by a clock that was ahead.
        state["since"][instrument] = min(state["since"].get(instrument, tonight), tonight)

    state = _note(project, begin)
    if work.day in state["asked"]:
        return True
    published, now = work.partition.published().get("messages"), work.inputs["messages"]
    arrived = published is None or published.inputs != now.inputs
    is_today = work.day >= str(project.today())
    return work.day >= state["since"][instrument] and (arrived or (is_today and not unchanged))


def _note(project: Project, change: Callable[[dict[str, Any]], object]) -> dict[str, Any]:
    """In a file, so that it holds for runs in other processes, and for one that was killed."""
    path = project.store.folder / "judges.json"
    with project.store.lock("judges"):
        state: dict[str, Any] = {"since": {}, "asked": {}} | read_json(path)
        before = fingerprint(state)
        change(state)
        if fingerprint(state) != before:
            write_json(path, state)
    return state


def _unjudged(project: Project, days: Iterable[str]) -> Iterator[tuple[str, "Judge", int]]:
    for day in days:
        partition = project.store.partition(day)
        records = partition.published()
        if "messages" not in records or "expired" in records:
            continue
        for own in judges_of(project):
            judge = _judge(project, own, MESSAGES.filled(partition.scan(records["messages"], MESSAGES.name)))
            done = pl.Series(dtype=pl.String)
            stored = records.get(JUDGEMENTS.name)
            if stored and stored.keys.get(own.name) == judge.fingerprint:
                done = (
                    partition.scan(stored, JUDGEMENTS.name).filter(measure=own.name).collect()["message_id"]
                )
            yield day, judge, len(judge.rows) - len(done)


def allow_calls(project: Project, days: Iterable[str]) -> list[str]:
    """Lets the judges pay for these past days when they are next audited. Gives those that lack answers."""
    due = {
        day
        for day, judge, lacking in _unjudged(project, days)
        if lacking or judge.unanswered(project.answers)
    }
    _note(project, lambda state: state["asked"].update(dict.fromkeys(due, True)))
    return sorted(due)


def preview_days(project: Project, days: Iterable[str]) -> list[str]:
    """What `allow_calls` would cost."""
    return _preview([judge for _, judge, _ in _unjudged(project, days)], project.answers)


def preview_files(files: list[Path], settings: Settings, out: Path) -> list[str]:
    """What an audit of these files would cost. It writes nothing."""
    settings = with_paths_from(settings, Path.cwd())
    project = Project(out, Config(**dict(settings), day=date.today().isoformat()))
    judges = [own for own in judges_of(project) if project.measures.get(own.name)]
    messages = pl.concat(prepared(read_rows(files, settings), settings)).lazy() if judges else pl.LazyFrame()
    return _preview([_judge(project, own, messages) for own in judges], project.answers)


def _preview(judges: list["Judge"], answers: Path) -> list[str]:
    from whogets.measures.own.judge_calls import cost_lines

    lines = []
    for own in {judge.judge.name: judge.judge for judge in judges}.values():
        same = [judge for judge in judges if judge.judge is own]
        calls = {call.key: call for judge in same for call in judge.unanswered(answers)}
        lines += cost_lines(own, list(calls.values()), sum(len(judge.rows) for judge in same))
    return [*(lines or ["No judge has anything to ask."]), "", "No call was made."]
