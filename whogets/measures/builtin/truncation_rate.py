"""Whose replies are cut off."""

import polars as pl

from whogets.measures.declaration import Measure, OfStatus, Wording

_CUT, _TOLD = pl.col("status") == "truncated", pl.col("finish_reason").is_not_null()
# Some logs give a reason only where the reply was cut.
_READ = _TOLD | _CUT | (_CUT.any() & ~(_TOLD & (pl.col("status") == "ok")).any())

MEASURE = Measure(
    name="truncation_rate",
    words=Wording(
        "cut-off replies",
        "more cut-off replies",
        "fewer cut-off replies",
        "of messages",
        "The share of messages that stopped at the token limit.",
    ),
    scorer=OfStatus(pl.when(_READ).then(_CUT)),
    version=2,
    type="yes_no",
    substance=True,
    better="lower",
    worth="It is read from the provider's finish reason, so a message without one is not counted.",
)
