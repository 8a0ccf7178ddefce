"""The first pass over one file: its fields picked out, with labels and times still as written."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from hashlib import blake2b
from pathlib import PurePath
from typing import Any

import polars as pl

from whogets.columns import LANGUAGE, MATERIAL_COLUMNS, VERSION_COLUMNS, Reading
from whogets.core.errors import InputError
from whogets.core.tables import ACTED
from whogets.formats.actions import Stored, is_prose, stored
from whogets.formats.asked import asked_in
from whogets.formats.batches import Batch
from whogets.formats.logs import LogBatch
from whogets.formats.lookups import Lookups, listing, missing_column
from whogets.formats.names import (
    CONVERSATION_NAMES,
    ERROR_NAMES,
    FINISH_NAMES,
    PROMPT_NAMES,
    TEXT_NAMES,
    TIME_NAMES,
    expected_names,
    named_columns,
)
from whogets.formats.parts import (
    Parts,
    call_columns,
    calls_beside,
    fields_in,
    is_arguments_key,
    is_call_key,
    merged,
    parts_in,
)
from whogets.formats.replies import Reply, failed, prompt_of
from whogets.formats.shapes import SAMPLED, Piece, ShapedBatch
from whogets.formats.times import FileTimes
from whogets.formats.turns import with_settings
from whogets.formats.unnamed import Unnamed
from whogets.formats.values import Values, as_list, as_text, decoded, name_key, remainder, text_series
from whogets.formats.wrappers import WRAPPED, parsed, unwrap

LABEL_PREFIX = "label:"
_KEPT_OF_BAD_ROW = 10_000
_FROM_REPLY = ("raw_text", "finish_reason", "status", "status_detail")
_REQUEST_NAMES = (*PROMPT_NAMES, "messages", "input", "request", "question")
_SETTING_NAMES = ("system", "system_prompt", "instructions", "tools", "functions")
_NO_ERROR = r"(?i)^(|false|none|null|nan|n/?a|no|ok|success|-|\{\}|\[\]|0|0\.0|200)$"
# Beside a text, any other number is more likely a measurement than a failure.
_HTTP_FAILURE, _NUMBER = r"^[45][0-9][0-9]$", r"^[-+]?[0-9.,e-]+$"


class Drafter:
    def __init__(
        self,
        source: str,
        path: PurePath,
        reading: Reading,
        lookups: Lookups,
        need_time: bool,
        optional: Collection[str],
    ) -> None:
        self.source, self.path = source, path
        self.reading, self.lookups, self.need_time, self.optional = reading, lookups, need_time, optional
        self.times = FileTimes(source, reading)
        self.unnamed = Unnamed(reading)
        self.text_column = reading.text
        self.time_column = reading.time
        self.found: set[str] = set()
        self.sample: Batch | None = None  # whose columns an error lists
        self._is_log = self._has_texts = False

    def paths(self) -> list[str]:
        """A nightly project stores its errors, and a first line with no known name may be a user's row."""
        if self.sample is None or (self.need_time and self.sample.has_header and not self.has_known_name()):
            return []
        return self.sample.paths() or self.sample.names

    def has_known_name(self) -> bool:
        known = {*TEXT_NAMES, *CONVERSATION_NAMES, *TIME_NAMES, *map(name_key, expected_names(self.reading))}
        return self.sample is not None and not known.isdisjoint(map(name_key, self.sample.names))

    def draft(self, batch: Batch) -> pl.DataFrame:
        if self.sample is None or not self.sample.names:
            self.sample = batch
        self._is_log = isinstance(batch, LogBatch)
        if isinstance(batch, LogBatch):
            columns, parts = self._log_columns(batch), [reply.parts for reply in batch.replies]
        else:
            columns, parts = self._plain_columns(batch)
        columns |= self._actions(batch, parts, columns["prompt"])
        if columns["fields"] and not (self.need_time or self.reading.time):
            columns["time"] = _first_given(columns["time"], self._sure_times(batch))
        columns["asked"] = self._whole_calls(batch, columns["prompt"]) if self.reading.keep_calls else None
        unasked = [*MATERIAL_COLUMNS, *(VERSION_COLUMNS if self.need_time else ())]
        for name in dict.fromkeys([*self.reading.label_columns, *unasked]):
            labels = self.lookups.label(batch, self.path, name)
            if labels is not None:
                columns[LABEL_PREFIX + name] = labels
        if LANGUAGE in self.reading.control:
            columns.setdefault(LABEL_PREFIX + LANGUAGE, None)
        pieces = batch.pieces if isinstance(batch, ShapedBatch) else ()
        for name in dict.fromkeys(name for piece in pieces for name in piece.labels):
            columns.setdefault(LABEL_PREFIX + name, [piece.labels.get(name) for piece in pieces])
        self.found.update(
            name.removeprefix(LABEL_PREFIX) for name in columns if name.startswith(LABEL_PREFIX)
        )
        if batch.has_header:
            self.refuse_missing_columns()
        calls = [*call_columns(batch.names), *filter(is_arguments_key, batch.names)]
        used = [*self.found, self.text_column or "", *calls]
        groups = [columns.get(LABEL_PREFIX + name) for name in self.reading.axes]
        people, columns["other_columns"] = self.unnamed.read(
            batch, used, [text_series(one) for one in groups if one is not None]
        )
        columns |= {LABEL_PREFIX + name: ids for name, ids in people.items()}
        nothing = pl.Series(dtype=pl.String).clear(len(batch))
        series = {
            name: nothing if values is None else text_series(values) for name, values in columns.items()
        }
        if columns["id"] is not None:
            series["id"] = _ids(series["id"], pieces)
        series["row_hash"] = self._hashes(batch, series)
        series["source_line"] = pl.Series(batch.lines, dtype=pl.Int64)
        series |= self.times.parse(series["time"], batch.lines)
        return _with_problems(pl.DataFrame(series), batch.problems)

    def _actions(self, batch: Batch, own: list[Parts], prompts: Values | None) -> dict[str, Values | None]:
        """The columns of calls and fields, from the parts in the text's cell and those beside it."""
        found = [parts for parts in (own, *self._parts_beside(batch)) if any(parts)]
        if not found:
            return dict.fromkeys(Stored._fields)
        requests = self._requests(batch, prompts)
        rows = (stored(merged(*parts), request) for request, *parts in zip(requests, *found, strict=True))
        return dict(zip(Stored._fields, map(list, zip(*rows, strict=True)), strict=True))

    def _requests(self, batch: Batch, prompts: Values | None) -> list[Any]:
        """What the model was sent for each row, as fully as the row tells."""
        requests = [None] * len(batch) if prompts is None else as_list(prompts)
        if (
            not self._is_log
            and (cells := self._find(batch, self.reading.prompt, *_REQUEST_NAMES)) is not None
        ):
            requests = list(map(parsed, as_list(cells)))
        if isinstance(batch, LogBatch | ShapedBatch):
            holders: Sequence[Reply | Piece] = batch.replies if isinstance(batch, LogBatch) else batch.pieces
            requests = [holder.request or other for holder, other in zip(holders, requests, strict=True)]
        return requests

    def _whole_calls(self, batch: Batch, prompts: Values | None) -> list[str | None]:
        """The column `asked`. A system prompt and tools may stand in columns of their own."""
        requests = self._requests(batch, prompts)
        if isinstance(batch, ShapedBatch):
            requests = [piece.history or other for piece, other in zip(batch.pieces, requests, strict=True)]
        labels = set(map(name_key, self.reading.label_columns))
        names = {name_key(name): name for name in batch.names if name_key(name) not in labels}
        beside = {key: as_list(batch.column(names[key])) for key in _SETTING_NAMES if key in names}
        calls = []
        for place, request in enumerate(requests):
            # One word under `system` names a system, and is no prompt.
            cells = {key: parsed(own[place]) for key, own in beside.items() if " " in str(own[place])}
            asked = asked_in(with_settings(request, **cells))
            calls.append(asked.to_json() if asked else None)
        return calls

    def _parts_beside(self, batch: Batch) -> Iterator[list[Parts]]:
        """What stands outside the text's cell: calls in other columns or turns, and sibling fields."""
        read = set(map(name_key, [*named_columns(self.reading), self.text_column or ""]))
        names = [name for name in batch.names if name_key(name) not in read]
        if columns := [map(parsed, as_list(batch.column(name))) for name in call_columns(names)]:
            name = next(filter(is_arguments_key, names), None)
            arguments = as_list(batch.column(name)) if name else [None] * len(batch)
            yield [calls_beside(cells, own) for own, *cells in zip(arguments, *columns, strict=True)]
        if isinstance(batch, ShapedBatch):
            yield [piece.parts for piece in batch.pieces]
        parent = (self.text_column or "").rpartition(".")[0]
        if parent and not self._is_log and (holders := batch.find(parent)) is not None:
            is_reply = name_key(parent.rpartition(".")[2]) in TEXT_NAMES
            keys = {rest for name in read if (rest := remainder(name, parent))}
            yield [
                fields_in(holder, keys) if is_reply and isinstance(holder, dict) else parts_in(holder)
                for holder in map(decoded, as_list(holders))
            ]

    def _needs_no_text(self) -> bool:
        """Scores or calls are enough, unless a column with a name that we do not know holds prose."""
        if self.sample is None or not (self.reading.value_columns or call_columns(self.sample.names)):
            return False
        used = {*map(name_key, named_columns(self.reading)), *_REQUEST_NAMES}
        cells = (
            cell
            for row in self.sample.dicts(SAMPLED)
            for name, cell in row.items()
            if name_key(name) not in used and not (is_call_key(name) or is_arguments_key(name))
        )
        return not any(is_prose(as_text(cell) or "") for cell in cells)

    def refuse_missing_columns(self) -> None:
        reading = self.reading
        if not (self._is_log or self._has_texts or self.text_column or self._needs_no_text()):
            raise InputError(
                f"{self.source}: no column has a name such as text, output or response. Say which holds the "
                "messages with --text COL (the setting text), or with --wide or --rows if a record has "
                f"several. Its columns are: {listing(self.paths())}."
            )
        # A log format has these of its own, so one project can read both logs and tables.
        text = None if self._has_texts else reading.text
        own = [] if self._is_log else [text, reading.prompt, reading.id, reading.time]
        for name in filter(None, [*own, *reading.label_columns]):
            if name not in self.found and name not in self.optional:
                raise missing_column(self.source, self.lookups.needed_for(name), self.paths())

    def _find(self, batch: Batch, *names: str | None) -> Values | None:
        for name in filter(None, names):
            values = self.lookups.find(batch, self.path, name)
            if values is not None:
                self.found.add(name)
                return values
        return None

    def _prompts(self, batch: Batch) -> Values | None:
        prompts = self._find(batch, *([self.reading.prompt] if self.reading.prompt else PROMPT_NAMES))
        if prompts is None or not (places := _wrapped_places(prompts)):
            return prompts
        cells = list(as_list(prompts))
        for place in places:
            turns = parsed(cells[place])
            cells[place] = prompt_of(turns) or (cells[place] if isinstance(cells[place], str) else None)
        return cells

    def _plain_columns(self, batch: Batch) -> tuple[dict[str, Values | None], list[Parts]]:
        if isinstance(batch, ShapedBatch) and batch.has_texts:
            self._has_texts = True
            texts: Values | None = [piece.text for piece in batch.pieces]
        else:
            self.text_column = self.text_column or self._obvious_text(batch)
            texts = self._find(batch, self.text_column)
        columns: dict[str, Values | None] = {
            "id": self._find(batch, self.reading.id or self._unless_named("id")),
            "raw_text": texts,
            "prompt": self._prompts(batch),
            "time": self._find(batch, self.time_column or self._obvious_time(batch)),
            "finish_reason": self._find(batch, *FINISH_NAMES),
            "status": None,
            "status_detail": None,
        }
        if texts is None and not self.text_column and self._needs_no_text():
            columns["status"] = [ACTED] * len(batch)
        parts: list[Parts] = [()] * len(batch)
        replies = {}
        if texts is not None and (places := _wrapped_places(texts)):
            cells = as_list(texts)
            replies = {place: unwrap(cells[place]) for place in places}
        replies |= self._failures(batch, texts)
        if replies:
            given = [columns[name] for name in _FROM_REPLY]
            lists: list[list[Any]] = [
                [None] * len(batch) if values is None else list(as_list(values)) for values in given
            ]
            for place, reply in replies.items():
                reason = reply.finish_reason or lists[1][place]
                found, parts[place] = (reply.text, reason, reply.status, reply.detail), reply.parts
                for cells, value in zip(lists, found, strict=True):
                    cells[place] = value
            columns |= dict(zip(_FROM_REPLY, lists, strict=True))
        return columns, parts

    def _unless_named(self, name: str) -> str | None:
        """A column that the user has a use for, as a label or a key, is not taken for anything else."""
        named = [self.reading.text or "", *named_columns(self.reading)]
        return None if name in map(name_key, named) and name not in self.reading.extract else name

    def _failures(self, batch: Batch, texts: Values | None) -> dict[int, Reply]:
        """The rows that an error column marks."""
        errors = self._find(batch, *map(self._unless_named, ERROR_NAMES))
        if errors is None:
            return {}
        said = text_series(errors).str.strip_chars()
        written = text_series([None] * len(batch) if texts is None else texts)
        measured = (
            said.str.contains(_NUMBER) & ~said.str.contains(_HTTP_FAILURE) & (written.fill_null("") != "")
        )
        places = (~said.str.contains(_NO_ERROR) & ~measured).arg_true()
        return {place: replace(failed(said[place]), text=written[place]) for place in places}

    def _log_columns(self, batch: LogBatch) -> dict[str, Values | None]:
        replies = batch.replies
        own_times = [reply.time for reply in replies]
        named_times = self._find(batch, self.reading.time)
        if named_times is None and self.need_time and not any(own_times):
            named_times = self._find(batch, self._obvious_time(batch))
        # The format's own time comes first where the name is its own, since only it knows the zone.
        if name_key(self.reading.time or "") in ("start_time", "starttime"):
            named_times = None
        return {
            "id": self._log_ids(batch),
            "raw_text": self._named_log_text(batch) or [reply.text for reply in replies],
            "prompt": _first_given([reply.prompt for reply in replies], self._prompts(batch)),
            "time": _first_given(named_times, own_times),
            "finish_reason": [reply.finish_reason for reply in replies],
            "status": [reply.status for reply in replies],
            "status_detail": [reply.detail for reply in replies],
        }

    def _named_log_text(self, batch: LogBatch) -> list[Any] | None:
        """Another field than the format's own, such as the text after the user's own editing."""
        name = self.reading.text or ""
        if not name or name_key(name) in ("output", "response", "content") or "choices" in name:
            return None
        texts = self._find(batch, name)
        return list(texts) if texts is not None and any(isinstance(text, str) for text in texts) else None

    def _log_ids(self, batch: LogBatch) -> Values | None:
        # A project tells an updated row by its id. An audit keeps the made ids, which labels may name.
        is_implied = self.need_time and not self.reading.id and self._unless_named("id")
        rows_have_ids = self.reading.id == "id" or is_implied
        own = [reply.id or (reply.row_id if rows_have_ids else None) for reply in batch.replies]
        named = None if self.reading.id == "id" else self._find(batch, self.reading.id)
        if named is None:
            return own
        # The choices of one call share its fields.
        choice = pl.int_range(pl.len()).over("id", "line")
        ids = pl.DataFrame({"id": text_series(named), "line": batch.lines})
        numbered = pl.when(choice > 0).then(pl.format("{}:{}", "id", choice)).otherwise("id")
        return _first_given(ids.select(numbered).to_series(), own)

    def _obvious_text(self, batch: Batch) -> str | None:
        labels = set(
            map(name_key, [*self.reading.label_columns, self.reading.prompt or "", self.reading.id or ""])
        )
        names = {name_key(name): name for name in batch.names if name_key(name) not in labels}
        obvious = [name for key, name in names.items() if key in TEXT_NAMES]
        if len(obvious) > 1:
            raise InputError(
                f"{self.source}: any of the columns {listing(obvious)} could hold the messages. "
                "Say which with --text COL (the setting text)."
            )
        return obvious[0] if obvious else None

    def _obvious_time(self, batch: Batch) -> str | None:
        if not self.need_time:
            return None
        obvious = _time_columns(batch)
        if len(obvious) > 1:
            raise InputError(
                f"{self.source}: any of the columns {listing(obvious)} could hold the messages' time. "
                "Say which with --time COL (the setting time)."
            )
        self.time_column = obvious[0] if obvious else None
        return self.time_column

    def _sure_times(self, batch: Batch) -> Values | None:
        """Dates in arguments count from these. Nobody asked for them, so a doubtful one is no error."""
        if len(obvious := _time_columns(batch)) != 1:
            return None
        times = text_series(batch.column(obvious[0]))
        return times.set(~times.str.contains(r"^[0-9]{4}[-/]|^[0-9]{10}").fill_null(False), None)

    def _hashes(self, batch: Batch, series: dict[str, pl.Series]) -> pl.Series:
        if not series["id"].null_count():
            return pl.Series(dtype=pl.Binary).clear(len(batch))
        contents = batch.contents()
        for position, (_, held) in batch.problems.items():
            contents[position] = held
        # Other labels follow from the row, and must not change its id when a side table is corrected.
        from_name = [
            series[LABEL_PREFIX + name].first()
            for name in sorted(self.reading.label_columns)
            if self.lookups.is_from_name(batch, name) and LABEL_PREFIX + name in series
        ]
        labels = "".join(f"{label!s}\x1e" for label in from_name)
        digests = [
            blake2b((labels + row).encode(errors="replace"), digest_size=12).digest() for row in contents
        ]
        return pl.Series(digests, dtype=pl.Binary)


def _time_columns(batch: Batch) -> list[str]:
    names = {name_key(name).replace("_", ""): name for name in batch.names}
    return [names[key] for name in TIME_NAMES if (key := name.replace("_", "")) in names]


def _wrapped_places(values: Values) -> list[int]:
    """Where a value is an object or a list, or may be one that was saved as text."""
    if isinstance(values, pl.Series) and values.dtype.is_nested():
        return values.is_not_null().arg_true().to_list()
    nested = []
    if not isinstance(values, pl.Series) and {dict, list} & set(map(type, values)):
        nested = [place for place, value in enumerate(values) if isinstance(value, dict | list)]
        values = [value if isinstance(value, str) else None for value in values]
    return nested + text_series(values).str.contains(WRAPPED).arg_true().to_list()


def _ids(given: pl.Series, pieces: Sequence[Piece]) -> pl.Series:
    ids = given.str.strip_chars().replace("", None)
    return ids + pl.Series([piece.place for piece in pieces]) if pieces else ids


def _first_given(first: Values | None, second: Values | None) -> Values | None:
    if first is None or second is None:
        return second if first is None else first
    return text_series(first).fill_null(text_series(second))


def _with_problems(frame: pl.DataFrame, problems: dict[int, tuple[str, str]]) -> pl.DataFrame:
    if not problems:
        return frame
    places = list(problems)
    reasons = text_series([reason for reason, _ in problems.values()])
    held = text_series([text[:_KEPT_OF_BAD_ROW] for _, text in problems.values()])
    return frame.with_columns(
        frame["status"].clone().scatter(places, "malformed"),
        frame["status_detail"].clone().scatter(places, reasons),
        frame["raw_text"].clone().scatter(places, held),
    )
