"""`whogets erase` and `whogets relabel`: the two commands that change stored rows on purpose."""

import sys
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from whogets.core.errors import InputError, WhogetsError
from whogets.pipelines.cli.running import print_damage, project_option

if TYPE_CHECKING:
    from whogets.engine.project import Project
    from whogets.monitor.erasure import Erasure
    from whogets.monitor.replay_erasure import ReplayErasure

DAY = click.DateTime(["%Y-%m-%d"])


@click.command()
@project_option
@click.option(
    "--where",
    "conditions",
    required=True,
    multiple=True,
    metavar="COLUMN=VALUE",
    help="Whose rows, by a stored column. Repeat it for more values of that column.",
)
@click.option("--dry-run", is_flag=True, help="Say what would go, and change nothing.")
def erase(folder: Path, conditions: tuple[str, ...], dry_run: bool) -> None:
    """Remove a person's rows and text from all that a project stores, and keep them out."""
    from whogets.studies.projects import open_project

    column, values = _parsed(conditions)
    project = open_project(folder)
    with nullcontext() if dry_run else project.store.lock("night"):
        if not dry_run:
            _mend(project)
        if project.config.study:
            _erase_from_study(project, column, values, dry_run)
        else:
            sys.exit(_erase_from_logs(project, column, values, dry_run))


def _mend(project: "Project") -> None:
    """Every file, since a damaged one cannot be searched."""
    from whogets.monitor.mending import mend

    print_damage(project, mend(project, thorough=True))


def _erase_from_logs(project: "Project", column: str, values: list[str], dry_run: bool) -> int:
    from whogets.monitor.erasure import Erasure
    from whogets.pipelines.instance import forget_days
    from whogets.report.naming import counted, listing
    from whogets.sources.intake import take_in
    from whogets.sources.ledger import Ledger
    from whogets.sources.pulling import pull
    from whogets.sources.pulls import due_sources
    from whogets.studies.projects import open_project

    if project.nightly and not dry_run:  # the column may be new in whogets.yaml
        pull(project, due_sources(project, Ledger.of(project), since=0))
        take_in(project)
    erasure = Erasure(project, column, values, dry_run)
    found = erasure.find()
    for day, rows in found.rows.items():
        click.echo(f"{day}: {counted(rows, 'row')}")
    code = _follow_into_replays(erasure, dry_run)  # first, while the rows still say which requests are theirs
    days = [] if dry_run else erasure.carry_out()
    forget_days(project, days)
    total = counted(sum(found.rows.values()), "row")
    if dry_run:
        click.echo(f"{total} would be erased. Nothing was changed.")
    elif found.rows or days:
        click.echo(f"Erased {total}. They stay out if they are delivered again.")
    else:
        click.echo(f"No stored row has that {erasure.column}. Any that come later stay out.")
    if found.unknown:
        click.echo(
            f"Warning: {listing(found.unknown, 5)} had no {erasure.column} stored to search.",
            err=True,
        )
    if found.similar:
        click.echo(
            f"Warning: {erasure.column} {listing(found.similar, 5)} may be somebody else, and stays. "
            "If it is the same person, erase that too.",
            err=True,
        )
    holding, unread = erasure.input_files()
    for heading, paths in (("still hold them", holding), ("could not be searched", unread)):
        if paths:
            click.echo(f"These files of yours {heading}, and were not touched:")
            click.echo("\n".join(f"  {path}" for path in paths))
    if sources := ", ".join(map(str, project.config.remote_sources)):
        click.echo(f"These sources of yours may still hold them, and were not touched: {sources}")
    if dry_run:
        return code
    erasure.finish()
    if days or any(day.withdrawn for day in project.store.partitions()):
        code = _analyse_again(open_project(project.root)) or code
        erasure.finish()
    return code


def _follow_into_replays(erasure: "Erasure", dry_run: bool) -> int:
    """One that cannot be reached stops neither the others, nor the erasure here."""
    from whogets.monitor.replay_erasure import ReplayErasure
    from whogets.monitor.replays import replays_of

    (replays, missing), code = replays_of(erasure.project), 0
    for root in missing:
        click.echo(f"Warning: the replay in {root} is gone. If you moved it, erase there too.", err=True)
    for replay in replays:
        try:
            if not dry_run:
                _mend(replay)
            copies = ReplayErasure(replay, erasure.column, erasure.values, dry_run)
            copies.follow(erasure)
            _erase_copies(copies)
        except (WhogetsError, OSError) as error:
            click.echo(f"Error: the replay in {replay.root} may still hold them: {error}", err=True)
            code = WhogetsError.exit_code
    return code


def _erase_from_study(project: "Project", column: str, values: list[str], dry_run: bool) -> None:
    from whogets.monitor.replay_erasure import ReplayErasure
    from whogets.studies.replay.study import ReplayStudy

    if not isinstance(project.study, ReplayStudy):
        raise InputError(
            f"{project.root} holds a study, which asks its prompts again on each run. Take the person "
            "out of the files that the study reads, and run it with a new --out folder."
        )
    copies = ReplayErasure(project, column, values, dry_run)
    if not copies.searched:
        raise InputError(
            f"Nothing that this replay draws its requests from has a column {column!r} that can be read. "
            "Name another, or give the request itself, as in --where 'prompt=Where is my parcel?'."
        )
    _erase_copies(copies)


def _erase_copies(copies: "ReplayErasure") -> None:
    from whogets.pipelines.instance import forget_days
    from whogets.report.naming import counted

    replay, count = copies.replay, copies.copied
    if copies.dry_run:
        click.echo(f"{counted(count, 'request')} would be erased from the replay in {replay.root}.")
        return
    days = copies.carry_out()
    forget_days(replay, days)
    kept = " It keeps its findings until you run it again." * bool(days)
    click.echo(f"Erased {counted(count, 'request')} from the replay in {replay.root}.{kept}")


def _parsed(conditions: tuple[str, ...]) -> tuple[str, list[str]]:
    parts = [[part.strip() for part in condition.partition("=")] for condition in conditions]
    if not all(column and value for column, _, value in parts):
        raise InputError("Write --where as COLUMN=VALUE, as in --where user=u7.")
    if len({column for column, _, _ in parts}) > 1:
        raise InputError("Give one column in --where, and run the command again for each other column.")
    return parts[0][0], [value for _, _, value in parts]


@click.command()
@project_option
@click.option("--from", "first", type=DAY, help="The first day. Default: the earliest.")
@click.option("--to", "last", type=DAY, help="The last day. Default: the latest.")
def relabel(folder: Path, first: datetime | None, last: datetime | None) -> None:
    """Give past days the labels of today's side table, and the days of today's time zone."""
    from whogets.report.naming import counted, listing
    from whogets.sources.intake import take_in
    from whogets.sources.ledger import Ledger
    from whogets.sources.pulling import pull
    from whogets.studies.projects import open_project

    def is_chosen(day: str) -> bool:
        return (first or datetime.min) <= datetime.fromisoformat(day) <= (last or datetime.max)

    project = open_project(folder)
    if not project.nightly or project.config.study:
        raise InputError(f"{folder} is no nightly project of logs. Run its audit or study again instead.")
    project.validate()
    with project.store.lock("night"):
        _mend(project)
        pulls = pull(project, relabel=is_chosen)
        changed = take_in(project, relabel=is_chosen).get("rows read again", 0)
        changed += sum(one.rows_read_again for one in pulls.values())
    for name, one in pulls.items():
        if one.error:
            click.echo(f"Warning: rows of {name} keep their labels. {one.error}", err=True)
    click.echo(f"{counted(changed, 'row')} changed.")
    ledger = Ledger.of(project)
    present = {seen.delivery for seen in ledger.files.values()}
    days = filter(is_chosen, sorted(ledger.by_day()))
    if gone := [day for day in days if any(one.number not in present for one in ledger.sources(day))]:
        click.echo(
            f"Warning: rows of {listing(gone, 5)} keep their labels, as their files are gone.", err=True
        )
    sys.exit(_analyse_again(project))


def _analyse_again(project: "Project") -> int:
    """As a backfill, so that these days are not measured otherwise than those beside them."""
    from whogets.pipelines.cli.nights import Backfill, bring_up_to_date
    from whogets.pipelines.launching import audit_once

    if not project.nightly:
        if all((project.root / path).exists() for path in project.config.files):
            audit_once(project)
        else:
            click.echo("The audit's files are gone, so it keeps its findings.")
        return 0
    summary, outcome = bring_up_to_date(project, Backfill())
    return outcome.exit_code if summary.failures else 0
