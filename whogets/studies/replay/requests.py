"""Real requests, from logs, tables, text files or a project, and a seeded sample of them."""

import glob
import heapq
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from whogets.errors import InputError
from whogets.hashing import fingerprint
from whogets.reading.batches import Batch
from whogets.reading.files import file_batches
from whogets.reading.logs import log_batch, log_format
from whogets.reading.lookups import listing, missing_column
from whogets.reading.responses import prompt_of
from whogets.reading.values import decoded, name_key
from whogets.stages.config import CONFIG_NAME
from whogets.store.partition import Store
from whogets.validation import read_text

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
    sources: Sequence[Path], column: str | None, days: int | None, size: int, seed: int
) -> list[Request]:
    """The distinct requests with the lowest hashes, so that a larger sample holds the smaller one."""
    kept: dict[str, str] = {}
    for source in sources:
        seen = False
        for texts in _of_project(source, days) if source.is_dir() else _of_file(source, column):
            tidied = {text.replace("\r\n", "\n").strip() for text in texts if text} - {""}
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
    return [Request(f"r{fingerprint(text)}", text) for text in kept.values()]


def _of_project(root: Path, days: int | None) -> Iterator[Iterable[str | None]]:
    audited = [(day, day.published()) for day in Store(root).partitions()]
    stored = [day.scan(records["messages"], "messages") for day, records in audited if "messages" in records]
    if not stored:
        raise InputError(f"{root} has no audited day yet. Run it first, or name its log files.")
    for messages in stored[-days if days else 0 :]:
        yield messages.select(pl.col("prompt").unique()).collect().to_series()


def _of_file(path: Path, column: str | None) -> Iterator[Iterable[str | None]]:
    if path.suffix.lower() == ".txt" and not column:
        text = read_text(path, _MAX_TEXT_FILE)
        lines = text.splitlines()
        is_table = bool(lines) and ("\t" in lines[0] or name_key(lines[0]) in (_USUAL, *_COLUMNS))
        if not is_table and not text.lstrip().startswith("{"):
            yield lines
            return
    is_log = None
    for batch in file_batches(path, [column] if column else [_USUAL, *_COLUMNS]):
        is_log = bool(log_format(batch)) if is_log is None else is_log
        if is_log:
            logged = log_batch(batch)
            prompts = [reply.prompt for reply in logged.replies]
            if not column and any(prompts):
                yield prompts
                continue
            batch = logged if column and logged.find(column) is not None else batch
        name = column or _obvious_column(batch, required=not is_log)
        values = batch.find(name) if name else None
        if values is None and name and batch.has_header:
            raise missing_column(batch.source, name, batch.paths() or batch.names)
        cells = values.to_list() if isinstance(values, pl.Series) else values or []
        yield (_request_in(cell) for place, cell in enumerate(cells) if place not in batch.problems)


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
