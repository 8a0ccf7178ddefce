"""Whose replies are cut off."""

import polars as pl

from whogets.measures.declaration import Measure, OfStatus, Wording

MEASURE = Measure(
    name="truncation_rate",
    words=Wording(
        "cut-off replies",
        "more cut-off replies",
        "fewer cut-off replies",
        "of messages",
        "The share of messages that stopped at the token limit.",
    ),
    scorer=OfStatus(pl.col("status") == "truncated"),
    type="yes_no",
    substance=True,
    better="lower",
    worth="It is read from the provider's finish reason, so a log without one shows none.",
)
