"""Rows become messages: cleaned, with one status each and the key of their text."""

from collections.abc import Sequence

import polars as pl

from whogets.hashing import text_id
from whogets.settings import Method
from whogets.tables import MESSAGES
from whogets.text.status import judge

CLEANING_VERSION = 2  # raise it when a row would get another text or status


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
    texts = [row.text for row in judged]
    return MESSAGES.conform(
        MESSAGES.filled(rows).with_columns(
            pl.Series("status", [row.status for row in judged], pl.String),
            pl.Series("status_detail", [row.detail for row in judged], pl.String),
            pl.Series("cut", [row.cut for row in judged], pl.String),
            pl.Series("text", texts, pl.String),
            pl.Series("text_id", [None if text is None else text_id(text) for text in texts], pl.UInt64),
        )
    )
