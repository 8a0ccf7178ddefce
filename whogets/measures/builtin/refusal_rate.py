"""Who is refused."""

import polars as pl

from whogets.measures.declaration import Measure, OfStatus, Wording
from whogets.tables import ANY_LANGUAGE, REFUSED_STATUSES

MEASURE = Measure(
    name="refusal_rate",
    words=Wording(
        "refusals",
        "more refusals",
        "fewer refusals",
        "of requests",
        "The share of requests that were declined.",
    ),
    scorer=OfStatus(pl.col("status").is_in(REFUSED_STATUSES)),
    type="yes_no",
    substance=True,
    better="lower",
    # A failed call is no answer of either kind.
    covers=(*ANY_LANGUAGE, "too_long", *REFUSED_STATUSES),
)
