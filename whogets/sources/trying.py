"""`whogets status --test-sources`: reads a little of each source, and stores none of it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from whogets.analysis.people import FEWEST_PEOPLE
from whogets.columns import Reading
from whogets.core.errors import InputError, WhogetsError
from whogets.engine.project import Project
from whogets.engine.source_settings import RemoteSource
from whogets.formats.errors import NoRows
from whogets.formats.files import file_batches
from whogets.formats.logs import log_batch, log_format
from whogets.formats.names import expected_names
from whogets.formats.requests import is_request_file
from whogets.formats.rows import read_rows
from whogets.report.naming import counted, listing
from whogets.sources.inbox import delivered_files
from whogets.sources.pulling import client_of, folder_for_copies
from whogets.text.ordinary import may_be_personal

NEWEST_FILES, COLUMNS_SHOWN, GROUPS_SHOWN = 20, 60, 12


def try_source(project: Project, source: str | RemoteSource) -> tuple[bool, list[str]]:
    """Whether messages could be read from it, and what to say of it."""
    try:
        if isinstance(source, str):
            alone = Project(project.root, project.config.model_copy(update={"sources": [source]}))
            lines = list(_described(list(delivered_files(alone).values())[-NEWEST_FILES:], project.settings))
        else:
            with folder_for_copies(project) as folder:
                copies = client_of(source, project.settings, folder).sample()
                try:
                    lines = list(_described([copy.path for copy in copies], project.settings))
                except InputError as error:
                    raise InputError(str(error).replace(f"{folder}/", "")) from None
    except WhogetsError as error:
        return False, [f"{source}: failed. {error}"]
    return True, [f"{source}: {lines[0]}", *lines[1:]]


def _described(paths: Sequence[Path], reading: Reading) -> Iterator[str]:
    requests = [path for path in paths if is_request_file(path, reading.encoding)]
    labels, columns, errors = [], dict[str, None](), []
    for path in (path for path in paths if path not in requests):
        try:
            rows = next(read_rows([path, *requests], reading, need_time=True, optional=reading.value_columns))
        except (NoRows, StopIteration):
            continue
        except InputError as error:
            errors.append(error)
            continue
        labels.append(rows["labels"].struct.unnest())
        batch = next(file_batches(path, expected_names(reading), reading.rows, reading.encoding))
        columns |= dict.fromkeys((log_batch(batch) if log_format(batch) else batch).paths())
    if errors and not labels:
        raise errors[0]
    if not labels:
        yield "it answers, but has no recent messages."
        return
    found = pl.concat(labels, how="diagonal")
    yield f"works. A sample has {counted(len(found), 'message')}."
    yield f"Columns: {listing(list(columns), COLUMNS_SHOWN)}"
    for axis in (axis for axis in reading.axes if axis in found.columns):
        sizes = found[axis].replace("", None).value_counts(sort=True, name="#").rows()
        groups = [f"{_shown(group, size)} ({size:,})" for group, size in sizes]
        yield f"Groups of {axis}: {listing(groups, GROUPS_SHOWN)}"
    if errors:
        yield f"{counted(len(errors), 'file')} could not be read. {errors[0]}"


def _shown(group: str | None, size: int) -> str:
    if group is None:
        return "no label"
    return "a rare label" if size < FEWEST_PEOPLE and may_be_personal(group) else group
