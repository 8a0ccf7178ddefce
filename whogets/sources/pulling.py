"""Pulls sources into the intake. A copy lives only until it has been read, and the ledger notes what it was.

So the stored rows are all that is kept of a source, and retention and erasure have one place to clear.
"""

import shutil
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from whogets.columns import Reading
from whogets.core.errors import InputError
from whogets.engine.project import Project
from whogets.engine.source_settings import BucketSource, DailySource, LangfuseSource, RemoteSource, SqlSource
from whogets.sources.client import Client, Copy, Known, SourceDown
from whogets.sources.deliveries import Pull, Seen
from whogets.sources.intake import Intake
from whogets.sources.protecting import protect
from whogets.sources.pulls import expired_days, outdated, settings_of


def client_of(source: RemoteSource, reading: Reading, folder: Path) -> Client:
    """Imports late, since each kind has a library of its own."""
    if isinstance(source, SqlSource):
        from whogets.sources.databases import Database

        return Database(source, reading, folder)
    if isinstance(source, LangfuseSource):
        from whogets.sources.langfuse import Langfuse

        return Langfuse(source, reading, folder)
    from whogets.sources.buckets import Bucket

    assert isinstance(source, BucketSource)
    return Bucket(source, reading, folder)


def delete_copies(project: Project) -> None:
    """Also those that a killed pull has left. The caller holds the intake's lock."""
    if (folder := project.store.folder / "pulled").exists():
        shutil.rmtree(folder)


def _empty_folder(project: Project) -> Path:
    delete_copies(project)
    (folder := project.store.folder / "pulled").mkdir(mode=0o700)
    return folder


@contextmanager
def folder_for_copies(project: Project) -> Iterator[Path]:
    """Holds the intake's lock. Only the owner can open the folder, and it goes at the end."""
    protect(project)
    with project.store.lock("intake"):
        try:
            yield _empty_folder(project)
        finally:
            delete_copies(project)


def pull(
    project: Project, only: Collection[str] | None = None, relabel: Callable[[str], bool] | None = None
) -> dict[str, Pull]:
    """Gives each source's outcome, by name. One that fails is noted in the ledger, and stops no other.

    `take_in` comes after it, and ends the intake.
    """
    sources = [one for one in project.config.remote_sources if only is None or str(one) in only]
    if not sources:
        return {}
    with folder_for_copies(project):
        intake = Intake(project, relabel)
        return {str(source): _pull(intake, source) for source in sources}


def _pull(intake: Intake, source: RemoteSource) -> Pull:
    project, ledger, name = intake.project, intake.ledger, str(source)
    started, expired = time.time(), expired_days(project)
    intake.totals.clear()
    files = ledger.files_of(name)
    chosen = [file for file, seen in files.items() if intake.is_chosen(seen.delivery)]
    known = Known(files, dict.fromkeys([*outdated(project, ledger, name, expired), *chosen]), expired)
    outcome = Pull(settings_of(project, source), started, ledger.pulls.get(name, Pull()).completed)
    try:
        client = client_of(source, intake.reading, _empty_folder(project))
        for copies in client.fetch(known):
            _take(intake, source, copies)
            _empty_folder(project)
    except (SourceDown, InputError) as error:
        outcome.error, outcome.exit_code = str(error), error.exit_code
    else:
        outcome.completed = started
        for file in {*client.gone, *known.outdated}:
            if ledger.files[file] is files[file]:  # it was not fetched again
                del ledger.files[file]
    outcome.new_rows, outcome.rows_read_again = intake.totals["new rows"], intake.totals["rows read again"]
    ledger.pulls[name] = outcome
    ledger.save()
    return outcome


def _take(intake: Intake, source: RemoteSource, copies: list[Copy]) -> None:
    """A copy's marks are saved with its rows, so a kill can neither lose them nor count them twice."""
    files, now = intake.ledger.files, time.time()
    requests = {copy.name: copy.path for copy in copies if intake.holds_requests(copy.path)}
    for name, path, marks in copies:
        earlier = files.get(name, Seen(""))
        intake.take(name, path, requests)
        seen = files[name]
        seen.source, seen.stamp, seen.marks = str(source), intake.key, list(marks)
        seen.fetched = min(earlier.fetched, now) if marks and earlier.marks == seen.marks else now
        seen.error = seen.error and seen.error.replace(str(path), name)
        if isinstance(source, DailySource) and seen.error:
            seen.marks = []  # unlike an object's, a day's mark stays the same when the source is mended
        elif isinstance(source, DailySource) and seen.delivery is not None:
            intake.ledger.deliveries[seen.delivery].pull_of = name
        intake.store_if_full()
    intake.store()


def copy_buckets(sources: Collection[RemoteSource], reading: Reading, folder: Path) -> list[Path]:
    """All of their logs, for an audit."""
    paths = []
    for source in (one for one in sources if isinstance(one, BucketSource)):
        from whogets.sources.buckets import Bucket

        try:
            found = [copy.path for copy in Bucket(source, reading, folder).everything()]
        except SourceDown as error:
            raise SourceDown(f"Cannot pull {source}. {error}") from None
        if not found:
            raise InputError(f"{source} holds no object. Check the URL.")
        paths += sorted(found)
    return paths


@contextmanager
def buckets_as_files(project: Project) -> Iterator[None]:
    """While an audit runs, the objects of its buckets are among its files."""
    config = project.config
    if project.nightly or not config.remote_sources:
        yield
        return
    with folder_for_copies(project) as folder:
        copies = copy_buckets(config.remote_sources, project.settings, folder)
        project.config = config.model_copy(update={"files": [*config.files, *copies]})
        try:
            yield
        finally:
            project.config = config
