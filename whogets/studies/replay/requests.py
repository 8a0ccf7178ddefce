"""Real requests, from logs, tables, text files or a project, and a seeded sample of them."""

import glob
import heapq
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint
from whogets.core.validation import read_text
from whogets.engine.config import CONFIG_NAME
from whogets.engine.store.partition import Store
from whogets.engine.store.pseudonyms import Pseudonyms, column_of
from whogets.formats.batches import Batch
from whogets.formats.files import file_batches
from whogets.formats.logs import log_batch, log_format
from whogets.formats.lookups import listing, missing_column
from whogets.formats.responses import prompt_of
from whogets.formats.values import decoded, name_key, text_series
from whogets.studies.replay.design import REQUEST

# `prompt` is what an audit reads, so it wins. Any two of the others are ambiguous.
_USUAL = "prompt"
_COLUMNS = (
    *("prompts", "request", "requests", "question", "query", "input", "user_message", "user_input"),
    *("user_prompt", "instruction", "messages", "conversation", "conversations", "body", "params"),
)
_MAX_TEXT_FILE = 1_000_000_000


class Request(NamedTuple):
    id: str
    text: str


def request_of(logged: str) -> Request:
    text = logged.replace("\r\n", "\n").strip()
    return Request(f"r{fingerprint(text)}", text)


class Logged(NamedTuple):
    """Some rows of a source."""

    texts: Sequence[str | None]
    column: Callable[[str], pl.Series | None]  # another column of those rows

    def of(self, people: Pseudonyms, wanted: dict[str, list[str]]) -> list[bool]:
        """Which rows have one of these hashed values."""
        found = pl.repeat(False, len(self.texts), eager=True)
        for name, hashes in wanted.items():
            if name == REQUEST:
                ids = [text and request_of(text).id for text in self.texts]
                found |= people.among(pl.Series(ids, dtype=pl.String), hashes)
            elif (values := self.column(name)) is not None:
                found |= people.among(values, hashes)
        return found.to_list()


def sources_at(places: Sequence[Path], folder: Path) -> list[Path]:
    """Files and projects. A pattern, or a folder that is no project, stands for the files in it."""
    found = []
    for place in places:
        path = folder / place.expanduser()
        if path.is_file() or (path / CONFIG_NAME).is_file():
            held = [path]
        elif path.name == CONFIG_NAME or not path.is_dir():
            held = [folder / name for name in sorted(glob.glob(str(place), root_dir=folder, recursive=True))]  # noqa: PTH207
            held = [file for file in held if file.is_file()]
        else:
            held = [file for file in sorted(path.iterdir()) if file.is_file() and file.name[0] not in ".~"]
        if not held:
            raise InputError(
                f"`requests` names {path}, where there is no file or project. "
                "Paths start at the study file's folder."
            )
        found += [file.parent if file.name == CONFIG_NAME else file for file in held]
    return list(dict.fromkeys(found))


def sample_requests(
    sources: Sequence[Path],
    column: str | None,
    days: int | None,
    size: int,
    seed: int,
    people: Pseudonyms | None = None,
) -> list[Request]:
    """The distinct requests with the lowest hashes, so that a larger sample holds the smaller one.

    Those of the `people` who were erased stay out.
    """
    erased = people.erased if people else {}
    kept: dict[str, str] = {}
    for source in sources:
        seen = False
        for rows in logged_in(source, column, days, list(erased)):
            barred = rows.of(people, erased) if people else [False] * len(rows.texts)
            texts = {text for text, out in zip(rows.texts, barred, strict=True) if text and not out}
            tidied = {text.replace("\r\n", "\n").strip() for text in texts} - {""}
            seen = seen or bool(tidied)
            kept |= {fingerprint(seed, text): text for text in tidied}
            kept = dict(heapq.nsmallest(size, kept.items()))
        if not seen:
            fix = (
                "A project keeps them only where its logs have them (the setting `prompt`), and until "
                "`retention_days` have passed"
                if source.is_dir()
                else "Log the user's turn, or name the column that holds it with `column`"
            )
            raise InputError(f"{source} holds no requests. {fix}.")
    return list(map(request_of, kept.values()))


def logged_in(source: Path, column: str | None, days: int | None, others: Sequence[str]) -> Iterator[Logged]:
    """`others` are the columns that will be asked for."""
    if not source.is_dir():
        yield from _of_file(source, column, others)
        return
    if not (stored := list(stored_messages(source).values())):
        raise InputError(f"{source} has no audited day yet. Run it first, or name its log files.")
    for messages in stored[-days if days else 0 :]:
        rows = messages.select("message_id", "prompt", "labels").drop_nulls("prompt").collect()
        yield Logged(rows["prompt"].to_list(), partial(column_of, rows))


def stored_messages(root: Path) -> dict[str, pl.LazyFrame]:
    """A project's, by day."""
    audited = [(day, day.published()) for day in Store(root).partitions()]
    return {day.day: day.scan(own["messages"], "messages") for day, own in audited if "messages" in own}


def _of_file(path: Path, column: str | None, others: Sequence[str]) -> Iterator[Logged]:
    if path.suffix.lower() == ".txt" and not column:
        text = read_text(path, _MAX_TEXT_FILE)
        lines = text.splitlines()
        is_table = bool(lines) and ("\t" in lines[0] or name_key(lines[0]) in (_USUAL, *_COLUMNS))
        if not is_table and not text.lstrip().startswith("{"):
            yield Logged(lines, lambda name: None)
            return
    is_log = None
    for batch in file_batches(path, [*([column] if column else [_USUAL, *_COLUMNS]), *others]):
        is_log = bool(log_format(batch)) if is_log is None else is_log
        if is_log:
            logged = log_batch(batch)
            prompts = [reply.prompt for reply in logged.replies]
            if not column and any(prompts):
                yield Logged(prompts, partial(_column_in, logged))
                continue
            batch = logged if column and logged.find(column) is not None else batch
        name = column or _obvious_column(batch, required=not is_log)
        values = batch.find(name) if name else None
        if values is None and name and batch.has_header:
            raise missing_column(batch.source, name, batch.paths() or batch.names)
        cells = values.to_list() if isinstance(values, pl.Series) else values or []
        if cells:
            texts = [None if place in batch.problems else _request_in(c) for place, c in enumerate(cells)]
            yield Logged(texts, partial(_column_in, batch))


def _column_in(batch: Batch, name: str) -> pl.Series | None:
    return None if (values := batch.find(name)) is None else text_series(values)


def _obvious_column(batch: Batch, required: bool) -> str | None:
    names = {name_key(name): name for name in batch.names}
    obvious = [names[_USUAL]] if _USUAL in names else [names[key] for key in _COLUMNS if key in names]
    if len(obvious) == 1 or not required or not names:
        return obvious[0] if obvious else None
    if len(names) == 1 and names.keys() <= {"text", "message", "content"}:
        return batch.names[0]
    raise InputError(
        f"{batch.source}: say which column holds the users' requests, with `column:` in the study file. "
        f"Its columns are: {listing(batch.paths() or batch.names)}."
    )


def _request_in(cell: Any) -> str | None:
    """A cell may hold a whole conversation. Other JSON is what the user typed."""
    if cell is None:
        return None
    is_chat = not isinstance(cell, str) or (decoded(cell) is not cell and '"role"' in cell)
    return prompt_of(decoded(cell)) if is_chat else cell
