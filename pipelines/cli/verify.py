"""`whogets verify`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from whogets.core.errors import DamagedError, InputError
from whogets.pipelines.cli.running import print_damage, project_option

if TYPE_CHECKING:
    from whogets.engine.project import Project


@click.command()
@project_option
@click.option("--mend", is_flag=True, help="Set damaged files aside, and make again all that can be.")
@click.option("--accept-loss", is_flag=True, help="Go on without a lost key, list of erasures or ledger.")
def verify(folder: Path, mend: bool, accept_loss: bool) -> None:
    """Check every stored file, and say what is damaged and what that costs."""
    from whogets.engine.store.aside import losses
    from whogets.files.access import is_store
    from whogets.monitor import mending
    from whogets.report.escaping import one_line
    from whogets.studies.projects import open_project

    if accept_loss and not mend:
        raise InputError("--accept-loss changes the store, so give --mend with it.")
    project = open_project(folder)
    if not is_store(project.store.folder):
        click.echo("Nothing is stored yet.")
        return
    lost = mend and _mend(project, accept_loss)
    if found := [damage for own in _with_replay(project) for damage in mending.verify(own)]:
        print_damage(project, found)
        click.echo(f"The store is damaged. Run: whogets verify --mend --project {folder}")
    else:
        earlier = losses(project.store)
        click.echo("The store is whole, but for what was lost:" if earlier else "The store is whole.")
        click.echo("".join(f"  {one_line(loss)}\n" for loss in earlier), nl=False)
    if found or lost:
        sys.exit(DamagedError.exit_code)


def _with_replay(project: "Project") -> "list[Project]":
    """A nightly replay has a store of its own."""
    from whogets.studies.projects import replay_of

    replay = replay_of(project)
    return [project, replay] if replay and replay.root.exists() else [project]


def _mend(project: "Project", accept_loss: bool) -> bool:
    """Gives whether something is lost, or could not be done."""
    from whogets.engine.store.warehouse import publish
    from whogets.monitor.mending import mend
    from whogets.pipelines.cli.nights import Backfill, bring_up_to_date
    from whogets.pipelines.launching import audit_once

    with project.store.lock("night"):
        found = [
            one for own in _with_replay(project) for one in mend(own, thorough=True, accept_loss=accept_loss)
        ]
        print_damage(project, found)
        failed = any(damage.lost for damage in found)
        waiting = [partition for partition in project.store.partitions() if partition.withdrawn]
        if any(damage.stops for damage in found):
            return True  # the inbox waits until people have been erased again
        if project.nightly and (found or waiting):
            summary, _ = bring_up_to_date(
                project.logs or project, Backfill(lambda day: not _is_published(project, day))
            )
            return failed or bool(summary.failures)
        if found or waiting:
            if not project.store.has_results():
                audit_once(project)
            publish(project.store)
        return failed


def _is_published(project: "Project", day: str) -> bool:
    return bool(project.store.partition(day).published())
