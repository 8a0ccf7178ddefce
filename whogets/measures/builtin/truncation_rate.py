"""Whose replies are cut off."""

import polars as pl

from whogets.core.tables import ANY_LANGUAGE
from whogets.formats.finishes import status_of_finish
from whogets.measures.declaration import Measure, OfStatus, Wording


def _at_the_limit(reasons: pl.Series) -> pl.Series:
    limits = [reason for reason in reasons.unique() if status_of_finish(reason) == "truncated"]
    return reasons.is_in(limits).fill_null(False)


_STATUS, _TOLD = pl.col("status"), pl.col("finish_reason").is_not_null()
_LIMIT = pl.col("finish_reason").map_batches(_at_the_limit, pl.Boolean)
_CUT = (_STATUS == "truncated") | ((_STATUS == "non_english") & _LIMIT)
# Some logs give a reason only where the reply was cut.
_READ = _TOLD | _CUT | (_CUT.any() & ~(_TOLD & _STATUS.is_in(ANY_LANGUAGE) & ~_CUT).any())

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
    covers=ANY_LANGUAGE,
    worth="It is read from the provider's finish reason, so a message without one is not counted.",
)
