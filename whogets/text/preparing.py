"""Rows become messages: cleaned, with one status each and the key of their text."""

from collections.abc import Sequence

import polars as pl

from whogets.core.hashing import text_id
from whogets.core.tables import MESSAGES
from whogets.formats.finishes import is_tool_call
from whogets.formats.parts import TOOL, listed
from whogets.settings import Method
from whogets.text.status import Judged, judge
from whogets.text.structure import NO_WORDS, structure_in

CLEANING_VERSION = 3  # raise it when a row would get another text or status


def prepare(rows: pl.DataFrame, method: Method, refusals: Sequence[str] = ()) -> pl.DataFrame:
    """The same rows in the same order. Excluded ones keep their cleaned text, so that it can be read."""
    # Rows that the first readers stored quote their cell here, and checks repeat a row's detail.
    rows = rows.with_columns(
        pl.col("status_detail").cast(pl.String).str.replace(r"(?s)^the time '.*' cannot", "its time cannot")
    )
    given = [
        rows[name].to_list() for name in ("raw_text", "prompt", "finish_reason", "status", "status_detail")
    ]
    judged = [
        judge(raw, prompt, finish_reason, status, detail, method, refusals)
        for raw, prompt, finish_reason, status, detail in zip(*given, strict=True)
    ]
    texts, rows = [row.text for row in judged], MESSAGES.filled(rows)
    unread = map(_unread, judged, given[0], rows["finish_reason"], rows["unread"])
    return MESSAGES.conform(
        rows.with_columns(
            pl.Series("unread", list(unread), pl.String),
            pl.Series("language", [row.language for row in judged], pl.String),
            pl.Series("status", [row.status for row in judged], pl.String),
            pl.Series("status_detail", [row.detail for row in judged], pl.String),
            pl.Series("cut", [row.cut for row in judged], pl.String),
            pl.Series("text", texts, pl.String),
            pl.Series("text_id", [None if text is None else text_id(text) for text in texts], pl.UInt64),
        )
    )


def _unread(row: Judged, raw: str | None, finish_reason: str | None, beside: str | None) -> str | None:
    """What the reader found beside the text, and what the text itself holds that is no prose."""
    parts = set(beside.split(",") if beside else ())
    if finish_reason and is_tool_call(finish_reason):
        parts.add(TOOL)
    if raw and row.text is not None and row.status not in ("malformed", "error", "redacted"):
        parts |= structure_in(raw, row.text)
    if row.status == "empty" and row.text and row.text.strip():
        parts.add(NO_WORDS)
    return listed(parts)
