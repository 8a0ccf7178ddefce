"""Real requests, from logs, tables, text files or a project, and a seeded sample of them."""

import glob
import heapq
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import polars as pl

from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint
from whogets.core.tables import MESSAGES
from whogets.core.validation import read_text
from whogets.engine.config import CONFIG_NAME
from whogets.engine.store.partition import Store
from whogets.engine.store.pseudonyms import Pseudonyms, column_of
from whogets.formats.asked import Asked, Turn, asked_in
from whogets.formats.batches import Batch
from whogets.formats.files import file_batches
from whogets.formats.logs import log_batch, log_format
from whogets.formats.lookups import listing, missing_column
from whogets.formats.replies import Reply, prompt_of
from whogets.formats.turns import ASSISTANT, speaker, turns_in
from whogets.formats.values import as_list, decoded, name_key, text_series
from whogets.studies.replay.design import REQUEST

# `prompt` is what an audit reads, so it wins. Any two of the others are ambiguous.
_USUAL = "prompt"
_COLUMNS = (
    *("prompts", "request", "requests", "question", "query", "input", "user_message", "user_input"),
    *("user_prompt", "instruction", "messages", "conversation", "conversations", "body", "params"),
)
_MAX_TEXT_FILE = 1_000_000_000
_ROWS_AT_ONCE = 20_000
_CONVERSATION = re.compile(r"(?i)conversation|dialog|chat|transcript|traj|turns")
TOOL_DEFINITIONS = "tool definitions"  # lacking, where a call's turns use tools that its log does not define
_BESIDE = ("system", "system_prompt", "instructions", "tools")  # columns that belong to a row's call


# How much of a logged call is asked again.
Extent = Literal["whole", "without_system", "last_turn"]


class Request(NamedTuple):
    id: str  # a hash of the text and, after a hyphen, of all else that is asked
    text: str  # the user's last turn
    call: Asked

    @property
    def user_turns(self) -> list[str]:
        return [turn.text for turn in self.call.turns if turn.role == "user"]


def request_of(logged: str, call: Asked | None = None, extent: Extent = "whole") -> Request:
    text = logged.replace("\r\n", "\n").strip()
    own, alone = f"r{fingerprint(text)}", Asked(None, (Turn("user", text),))
    if call is None or extent == "last_turn" or all(turn.role != "user" for turn in call.turns):
        return Request(own, text, alone)
    call = call if extent == "whole" else call._replace(system=None)
    if not call.tools and any(turn.calls for turn in call.turns):
        call = call._replace(lacks=call.lacks | {TOOL_DEFINITIONS})
    if len(call.turns) == 1 and not (call.system or call.tools):
        return Request(own, text, alone._replace(lacks=call.lacks))
    return Request(f"{own}-{fingerprint(call.system, call.turns, call.tools)}", text, call)


def words_id(request: str) -> str:
    """The id that a request would have if it were its last turn alone."""
    return request.partition("-")[0]


class Logged(NamedTuple):
    """Some rows of a source."""

    texts: Sequence[str | None]
    column: Callable[[str], pl.Series | None]  # another column of those rows
    # The calls of the row at a place. A conversation has one for each of the assistant's turns.
    calls: Callable[[int], Sequence[Asked | None]] = lambda place: [None]

    def readings(self, place: int) -> dict[str, str]:
        """Every request that some replay may make of a row: its text, by its id. An erasure looks for all."""
        return {one.id: one.text for extent in get_args(Extent) for one in self.requests(place, extent)}

    def requests(self, place: int, extent: Extent) -> Iterator[Request]:
        if text := (self.texts[place] or "").strip():
            *earlier, last = [None] if extent == "last_turn" else self.calls(place)
            for call in filter(None, earlier):
                said = [turn.text for turn in call.turns if turn.role == "user"]
                yield from [request_of(said[-1], call, extent)] if said else ()
            yield request_of(text, last, extent)

    def of(self, people: Pseudonyms, wanted: dict[str, list[str]]) -> list[bool]:
        """Which rows have one of these hashed values."""
        found = pl.repeat(False, len(self.texts), eager=True)
        for name, hashes in wanted.items():
            if (values := self.column(name)) is not None:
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
    logged: Iterable[Logged], extent: Extent, size: int, seed: object, people: Pseudonyms | None = None
) -> list[Request]:
    """The distinct requests with the lowest hashes, so that a larger sample holds the smaller one.

    Those of the `people` who were erased stay out.
    """
    erased = dict(people.erased) if people else {}
    requests, kept = set(erased.pop(REQUEST, [])), dict[str, Request]()
    for rows in logged:
        barred = rows.of(people, erased) if people else [False] * len(rows.texts)
        for place in (place for place, out in enumerate(barred) if not out):
            for request in rows.requests(place, extent):
                ids = {request.id, words_id(request.id)}
                if not (people and requests and requests.intersection(map(people.of, ids))):
                    kept[
                        fingerprint(seed, request.text if request.id == words_id(request.id) else request.id)
                    ] = request
        kept = dict(heapq.nsmallest(size, kept.items()))
    return list(kept.values())


def logged_in(source: Path, column: str | None, days: int | None, others: Sequence[str]) -> Iterator[Logged]:
    """`others` are the columns that will be asked for."""
    if not source.is_dir():
        logged = _of_file(source, column, others)
    elif stored := list(stored_messages(source).values()):
        logged = (rows for messages in stored[-days if days else 0 :] for rows in logged_on(messages))
    else:
        raise InputError(f"{source} has no audited day yet. Run it first, or name its log files.")
    seen = False
    for rows in logged:
        seen = seen or any(text and text.strip() for text in rows.texts)
        yield rows
    if not seen:
        fix = (
            "A project keeps them only where its logs have them (the setting `prompt`), and until "
            "`retention_days` have passed"
            if source.is_dir()
            else "Log the user's turn, or name the column that holds it with `column`"
        )
        raise InputError(f"{source} holds no requests. {fix}.")


def logged_on(messages: pl.LazyFrame) -> Iterator[Logged]:
    """Of a project's day."""
    rows = messages.select("message_id", "prompt", "asked", "labels").drop_nulls("prompt").collect()
    return map(of_stored, rows.iter_slices(_ROWS_AT_ONCE))


def keeps_calls(root: Path) -> bool:
    """Whether a project's latest day has its whole calls."""
    latest = list(stored_messages(root).values())[-1]
    return bool(latest.select(pl.col("asked").count()).collect().item())


def of_stored(rows: pl.DataFrame) -> Logged:
    """Of a project's messages. Without `keep_calls`, it has stored the last turn alone."""
    asked = rows["asked"].to_list()

    def calls(place: int) -> list[Asked | None]:
        return [Asked.from_json(asked[place]) if asked[place] else None]

    return Logged(rows["prompt"].to_list(), partial(column_of, rows), calls)


def stored_messages(root: Path) -> dict[str, pl.LazyFrame]:
    """A project's, by day."""
    audited = [(day, day.published().get("messages")) for day in Store(root).partitions()]
    return {day.day: MESSAGES.filled(day.scan(own, "messages")) for day, own in audited if own}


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
                yield Logged(prompts, partial(_column_in, logged), partial(_call_of, logged.replies))
                continue
            batch = logged if column and logged.find(column) is not None else batch
        name = column or _obvious_column(batch, required=not is_log)
        values = batch.find(name) if name else None
        if values is None and name and batch.has_header:
            raise missing_column(batch.source, name, batch.paths() or batch.names)
        cells = values.to_list() if isinstance(values, pl.Series) else values or []
        if cells:
            texts = [None if place in batch.problems else _request_in(c) for place, c in enumerate(cells)]
            beside = {key: as_list(own) for key in _BESIDE if (own := batch.find(key)) is not None}
            yield Logged(texts, partial(_column_in, batch), partial(_calls_in, str(name), cells, beside))


def _call_of(replies: Sequence[Reply], place: int) -> list[Asked | None]:
    return [asked_in(replies[place].request)]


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
    return prompt_of(decoded(cell)) if _is_chat(cell) else cell


def _calls_in(
    column: str, cells: Sequence[Any], beside: Mapping[str, Sequence[Any]], place: int
) -> list[Asked | None]:
    """A cell holds a whole conversation if the assistant has the last word, or its column says so."""
    cell = cells[place]
    request = decoded(cell) if _is_chat(cell) else [{"role": "user", "content": cell}]
    given = {name: values[place] for name, values in beside.items()}
    call = asked_in(given | (request if isinstance(request, dict) else {"messages": request}))
    is_answered = speaker([None, *turns_in(request)][-1]) == ASSISTANT
    if not call or not (is_answered or _CONVERSATION.search(column)):
        return [call]
    steps = (end for end, turn in enumerate(call.turns) if end and turn.role == "assistant")
    return [*(call._replace(turns=call.turns[:end]) for end in steps), call]


def _is_chat(cell: Any) -> bool:
    return not isinstance(cell, str) or (decoded(cell) is not cell and '"role"' in cell)
