"""What a model did beside writing prose: its tool calls, their arguments, and the fields of its replies.

A message holds them as JSON lists, in its columns `tool_calls` and `fields`, so that they are stored,
corrected, expired and erased with it. These tables are those lists, with a row for each item.
"""

import polars as pl

from whogets.core.tables import COUNT, FLAG, TEXT, Column, Frame, Table

NUMBER, YES_NO, LABEL, PROSE = "number", "yes_no", "label", "prose"
REQUEST, RESULT, OPTIONS = "request", "result", "options"

TOOL_CALLS = Table(
    "tool_calls",
    "Each call of a tool that a message made.",
    (
        Column("call", COUNT, "Its place among the message's calls, from 0"),
        Column("tool", TEXT, "The tool's name"),
        Column("arguments", TEXT, "As they came, to 100,000 characters; null if not logged", holds_text=True),
        Column("broken", FLAG, "The arguments should be JSON, and are not"),
    ),
)
FIELDS = Table(
    "fields",
    "Each value in a call's arguments, or in a structured reply.",
    (
        Column("call", COUNT, "The call, as in `tool_calls`; null for a field of the reply"),
        Column("tool", TEXT, "That call's tool"),
        Column("path", TEXT, "The keys down to the value, with dots between", holds_text=True),
        Column("listed", FLAG, "It lies in a list, so its path may come several times"),
        Column(
            "type", TEXT, "`number`, `yes_no`, `label`, or `prose`, which is read as text unless it is echoed"
        ),
        Column(
            "value",
            TEXT,
            "The value; a label is cut at 200 characters, and a yes or no is `true` or `false`",
            holds_text=True,
        ),
        Column(
            "echoed",
            TEXT,
            "`request` or `result` where the user or a tool had said it; `options` if as one of several",
        ),
    ),
)


def items_of(messages: Frame, table: Table) -> Frame:
    """A row for each item of TOOL_CALLS or FIELDS, beside its message's other columns."""
    items = pl.col(table.name).str.json_decode(pl.List(pl.Struct(table.schema)))
    return (
        messages.drop_nulls(table.name)
        .with_columns(items)
        .explode(table.name, empty_as_null=False)
        .unnest(table.name)
    )
