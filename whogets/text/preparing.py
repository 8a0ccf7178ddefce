"""Rows become messages: cleaned, with one status each and the key of their text."""

from collections.abc import Sequence

import orjson
import polars as pl

from whogets.core.actions import PROSE
from whogets.core.hashing import text_id
from whogets.core.tables import MESSAGES
from whogets.formats.actions import Stored, as_json, items_in
from whogets.formats.finishes import is_tool_call
from whogets.formats.parts import TOOL, listed
from whogets.settings import Method
from whogets.text.cleaning import first_reply
from whogets.text.failures import is_failed_call
from whogets.text.status import MAX_CHARACTERS, Judged, judge
from whogets.text.structure import NO_WORDS, parts_of, structure_in

CLEANING_VERSION = 3  # raise it when a row would get another text or status

_GIVEN = ("raw_text", "prompt", "finish_reason", "status", "status_detail")
_NO_REPLY = ("malformed", "error", "redacted")


def prepare(rows: pl.DataFrame, method: Method, refusals: Sequence[str] = ()) -> pl.DataFrame:
    """The same rows in the same order. Excluded ones keep their cleaned text, so that it can be read."""
    # Rows that the first readers stored quote their cell here, and checks repeat a row's detail.
    rows = rows.with_columns(
        pl.col("status_detail").cast(pl.String).str.replace(r"(?s)^the time '.*' cannot", "its time cannot")
    )
    rows = MESSAGES.filled(rows)
    given = zip(*(rows[name].to_list() for name in (*_GIVEN, *Stored._fields)), strict=True)
    done = [_message(*row[:5], held=Stored(*row[5:]), method=method, refusals=refusals) for row in given]
    judged = [row for row, _ in done]
    texts = [row.text for row in judged]
    return MESSAGES.conform(
        rows.with_columns(
            *(
                pl.Series(name, [own[n] for _, own in done], pl.String)
                for n, name in enumerate(Stored._fields)
            ),
            pl.Series("language", [row.language for row in judged], pl.String),
            pl.Series("prompt_language", [row.prompt_language for row in judged], pl.String),
            pl.Series("status", [row.status for row in judged], pl.String),
            pl.Series("status_detail", [row.detail for row in judged], pl.String),
            pl.Series("cut", [row.cut for row in judged], pl.String),
            pl.Series("text", texts, pl.String),
            pl.Series("text_id", [None if text is None else text_id(text) for text in texts], pl.UInt64),
        )
    )


def _message(
    raw: str | None,
    prompt: str | None,
    finish_reason: str | None,
    status: str | None,
    detail: str | None,
    *,
    held: Stored,
    method: Method,
    refusals: Sequence[str],
) -> tuple[Judged, Stored]:
    """A reply that is JSON has its prose fields for its text. `held` is what the reader found beside it."""
    unread = set(held.unread.split(",") if held.unread else ())
    calls, fields = held.tool_calls, held.fields
    values = orjson.loads(fields) if fields and f'"{PROSE}"' in fields else []
    may_have_parts = raw and ("{" in raw or "</" in raw or "[" in raw) and len(raw) <= MAX_CHARACTERS
    if (
        raw
        and may_have_parts
        and method == "corrected"
        and status not in _NO_REPLY
        and not is_failed_call(raw.strip())
    ):
        parts, around = parts_of(reply := first_reply(raw, prompt, set()))
        if parts:
            written, own, left_out = items_in(parts, prompt)
            # Rows that were restored from messages hold these already.
            values = orjson.loads(fields) if fields else []
            own_calls = [item for item in own if item["call"] is not None and not calls]
            paths = {item["path"] for item in own if item["call"] is None}
            values = [item for item in values if item["call"] is not None or item["path"] not in paths]
            own = [item for item in own if item["call"] is None]
            if around is not reply:
                raw = "\n\n".join(filter(None, [around, *(v["value"] for v in own if v["type"] == PROSE)]))
            calls, fields = calls or as_json(written), as_json([*values, *own_calls, *own])
            values, unread = values + own_calls, unread | left_out
    arguments = "\n\n".join(item["value"] for item in values if item["type"] == PROSE and not item["echoed"])
    row = judge(
        raw, prompt, finish_reason, status, detail, method, refusals, bool(calls or fields), arguments
    )
    if finish_reason and is_tool_call(finish_reason) and not calls:
        unread.add(TOOL)
    if raw and row.text is not None and row.status not in _NO_REPLY:
        unread |= structure_in(raw, row.text)
    if row.status == "empty" and row.text and row.text.strip():
        unread.add(NO_WORDS)
    return row, Stored(listed(unread), calls, fields)
