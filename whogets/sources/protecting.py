"""Keeps a project's store no more open than the files that it came from."""

import logging
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from whogets.core.errors import WhogetsError
from whogets.engine.project import Project
from whogets.files.access import Access
from whogets.files.reports import REPORTS
from whogets.sources.inbox import delivered_files

log = logging.getLogger(__name__)

OWNER_ONLY = Access(0o700)


def protect(project: Project) -> None:
    """It never opens a store again: the rows of a closed log outlast the log."""
    store, root = project.store, project.root
    store.create()
    access = _access(project)
    if access == Access():
        return
    for folder in (store.folder, root / ".dagster"):
        access.apply_to_all(folder)
    access.apply(root / "warehouse.duckdb")
    if project.config.examples == "whole":
        for folder in [root, *root.glob("reports/*/")]:
            for name in REPORTS:
                access.apply(folder / name)
    now = Access.of_store(store.folder)
    if now.mode & ~access.mode & ~stat.S_IWGRP or now.group not in (None, access.group):
        store.write_format(store.outdated, access)  # so that new files, at least, are closed
        log.warning("%s is more open than its logs, until its owner runs whogets on it.", store.folder)


def _access(project: Project) -> Access:
    if project.config.remote_sources and not project.config.study:
        return OWNER_ONLY  # nothing here says who may read them
    folder, sources = project.store.folder, list[Path]()
    with suppress(WhogetsError):  # whoever reads them says what is wrong
        sources.extend(_sources(project))
    logs, now = Access.of(sources, folder), Access.of_store(folder)
    if logs == Access() or not now.mode & stat.S_IRWXG:
        return now
    root = project.root.stat()
    shared = root.st_mode & stat.S_IWGRP and (root.st_mode & stat.S_ISGID or root.st_gid == logs.group)
    shared = shared or (now.group == logs.group and now.mode & stat.S_IWGRP)
    return logs.shared() if shared else logs


def _sources(project: Project) -> Iterator[Path]:
    if side := project.settings.side_table:
        yield side.file
    if project.study:
        yield from project.study.private_sources()
    elif project.nightly:
        yield from delivered_files(project).values()
    else:
        yield from map(project.root.joinpath, project.config.files)
