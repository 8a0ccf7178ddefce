"""The part of `whogets run` and `backfill` that is a project's nightly replay."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from whogets.assets.names import REPLAY_JOB
from whogets.engine.project import Project
from whogets.monitor.failures import REPLAY, Failure
from whogets.monitor.replay_days import cost_lines, days_to_ask, days_to_measure, replayed_days
from whogets.report.escaping import one_line

if TYPE_CHECKING:
    from whogets.pipelines.launching import Launcher


def run_replay(
    project: Project, jobs: Callable[[], "Launcher"], day: str | None, pays: bool
) -> dict[str, Failure]:
    """Gives its failure, if any, which holds up neither the history nor retention."""
    asked = days_to_ask(project, day) if pays else []
    if not (days := sorted({*asked, *days_to_measure(project)})):
        return {}
    try:
        for own in asked:
            click.echo("\n".join(cost_lines(project, own)))
        jobs().execute(REPLAY_JOB, config={"ops": {REPLAY: {"config": {"days": days}}}})
    except OSError:
        raise  # a full disk is no fault of the replay
    except Exception as error:  # noqa: BLE001
        return {REPLAY: Failure.of(error)}
    for done in (done for done in replayed_days(project) if done.name in asked):
        report = done.records["report"]
        click.echo(one_line(f"Replay of {done.name}: {report.verdict}: {report.headline}"))
    return {}
