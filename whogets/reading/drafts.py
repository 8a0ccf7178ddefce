"""The first pass over one file: its fields picked out, with labels and times still as written."""

import re
from collections.abc import Collection, Sequence
from hashlib import blake2b
from typing import Any

import polars as pl

from whogets.columns import MATERIAL_COLUMNS, Reading
from whogets.errors import InputError
from whogets.reading.batches import Batch
from whogets.reading.logs import LogBatch
from whogets.reading.lookups import FILE_COLUMN, Lookups, listing, missing_column
from whogets.reading.responses import prompt_of, replies_in
from whogets.reading.times import FileTimes
from whogets.reading.values import Values, decoded, name_key, text_series

TEXT_NAMES = (
    *("text", "output", "response", "message", "completion", "content", "generation", "generated_text"),
    *("answer", "reply", "body", "output_text", "response_text", "message_text", "model_output"),
)
PROMPT_NAMES = ("prompt", "prompts")
TIME_NAMES = (
    "time",
    "timestamp",
    "created_at",
    "created",
    "datetime",
    "sent_at",
    "start_time",
    "ts",
    "date",
    "day",
)
LABEL_PREFIX = "label:"
_KEPT_OF_BAD_ROW = 10_000
# Narrow, because a model's own answer may be JSON too.
_API_JSON = re.compile(
    r'(?s)^[\[{].*"(finish_reason"|stop_reason"|role": ?"(user|assistant)"|object": ?"response")'
)


def expected_names(reading: Reading) -> list[str]:
    """The names by which a header is known."""
    side_key = (reading.side_table.on or reading.side_table.key) if reading.side_table else None
    named = filter(None, [reading.prompt, reading.id, reading.time, side_key])
    return [
        *([reading.text] if reading.text else TEXT_NAMES),
        *reading.label_columns,
        *named,
        *reading.extract,
    ]


class Drafter:
    def __init__(
        self,
        source: str,
        name: str,
        reading: Reading,
        lookups: Lookups,
        need_time: bool,
        optional: Collection[str],
    ) -> None:
        self.source, self.name = source, name
        self.reading, self.lookups, self.need_time = reading, lookups, need_time
        self.optional = optional
        self.times = FileTimes(source, reading)
        self.text_column = reading.text
        self.time_column = reading.time
        self.found: set[str] = set()
        self.paths: list[str] = []
        self._is_log = False

    def draft(self, batch: Batch) -> pl.DataFrame:
        self.paths = self.paths or batch.paths() or batch.names
        self._is_log = isinstance(batch, LogBatch)
        columns = self._log_columns(batch) if isinstance(batch, LogBatch) else self._plain_columns(batch)
        for name in dict.fromkeys([*self.reading.label_columns, *MATERIAL_COLUMNS]):
            labels = self.lookups.label(batch, self.name, name)
            if labels is not None:
                self.found.add(name)
                columns[LABEL_PREFIX + name] = labels
        if batch.has_header:
            self.refuse_missing_columns()
        nothing = pl.repeat(None, len(batch), dtype=pl.String, eager=True)
        series = {
            name: nothing if values is None else text_series(values) for name, values in columns.items()
        }
        series["id"] = series["id"].str.strip_chars().replace("", None)
        series["row_hash"] = self._hashes(batch, series)
        frame = pl.DataFrame(series).with_columns(source_line=pl.Series(batch.lines, dtype=pl.Int64))
        return _with_problems(frame, batch.problems).hstack(self.times.parse(series["time"], batch.lines))

    def refuse_missing_columns(self) -> None:
        reading = self.reading
        if not self._is_log and not self.text_column:
            raise InputError(
                f"{self.source}: no column has a name such as text, output or response. Say which holds the "
                f"messages with --text COL (the setting text). Its columns are: {listing(self.paths)}."
            )
        # A log format has these of its own, so one project can read both logs and tables.
        own = [] if self._is_log else [reading.text, reading.prompt, reading.id, reading.time]
        for name in filter(None, [*own, *reading.label_columns]):
            if name not in self.found and name not in self.optional:
                raise missing_column(self.source, self.lookups.needed_for(name), self.paths)

    def _find(self, batch: Batch, *names: str | None) -> Values | None:
        for name in filter(None, names):
            values = self.lookups.find(batch, self.name, name)
            if values is not None:
                self.found.add(name)
                return values
        return None

    def _prompts(self, batch: Batch) -> Values | None:
        prompts = self._find(batch, *([self.reading.prompt] if self.reading.prompt else PROMPT_NAMES))
        nested = None if prompts is None else _nested(prompts)
        return prompts if nested is None else [prompt_of(prompt) for prompt in nested]

    def _plain_columns(self, batch: Batch) -> dict[str, Values | None]:
        self.text_column = self.text_column or self._obvious_text(batch)
        texts = self._find(batch, self.text_column)
        columns: dict[str, Values | None] = {
            "id": self._find(batch, self.reading.id),
            "raw_text": texts,
            "prompt": self._prompts(batch),
            "time": self._find(batch, self.time_column or self._obvious_time(batch)),
            "finish_reason": self._find(batch, "finish_reason", "stop_reason"),
            "status": None,
            "status_detail": None,
        }
        nested = None if texts is None else _nested(texts)
        if nested is not None:
            unwrapped = [self._unwrapped(value) for value in nested]
            for place, name in enumerate(["raw_text", "status", "status_detail"]):
                columns[name] = [row[place] for row in unwrapped]
        return columns

    def _unwrapped(self, value: Any) -> tuple[Any, str | None, str | None]:
        """The text of a cell that holds a chat message or a whole response."""
        if not isinstance(value, dict | list) or not value:
            return value if value != [] else None, None, None
        if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):
            return value[0], None, None
        try:
            replies = replies_in(value) or []
        except (AttributeError, KeyError, TypeError):
            replies = []
        if len(replies) == 1:
            return replies[0].text, replies[0].status, replies[0].detail
        return (
            value,
            "malformed",
            f"{self.text_column} holds an object or a list; name the text in it by its path",
        )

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
        own = [reply.id for reply in batch.replies]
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
        names = {name_key(name).replace("_", ""): name for name in batch.names}
        obvious = [names[key] for name in TIME_NAMES if (key := name.replace("_", "")) in names]
        if len(obvious) > 1:
            raise InputError(
                f"{self.source}: any of the columns {listing(obvious)} could hold the messages' time. "
                "Say which with --time COL (the setting time)."
            )
        self.time_column = obvious[0] if obvious else None
        return self.time_column

    def _hashes(self, batch: Batch, series: dict[str, pl.Series]) -> pl.Series:
        if not series["id"].null_count():
            return pl.repeat(None, len(batch), dtype=pl.Binary, eager=True)
        contents = batch.contents()
        for position, (_, held) in batch.problems.items():
            contents[position] = held
        # Other labels follow from the row, and must not change its id when a side table is corrected.
        from_name = [
            series[LABEL_PREFIX + name].first()
            for name in sorted(self.reading.label_columns)
            if name_key(self.lookups.origin(name)) == FILE_COLUMN and LABEL_PREFIX + name in series
        ]
        labels = "".join(f"{label!s}\x1e" for label in from_name)
        digests = [
            blake2b((labels + row).encode(errors="replace"), digest_size=12).digest() for row in contents
        ]
        return pl.Series(digests, dtype=pl.Binary)


def _nested(values: Values) -> Sequence[Any] | None:
    """The values, if any of them is an object, a list, or an API's JSON kept as text."""
    if isinstance(values, pl.Series):
        if not values.dtype.is_nested() and not text_series(values).str.contains(_API_JSON.pattern).any():
            return None
        values = values.to_list()
    values = [decoded(v) if type(v) is str and v[:1] in "[{" and _API_JSON.match(v) else v for v in values]
    return values if {dict, list} & set(map(type, values)) else None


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
