"""Who is refused."""

import polars as pl

from whogets.core.tables import ANY_LANGUAGE, MOST_UNREAD, REFUSED_STATUSES
from whogets.measures.declaration import Measure, OfStatus, Wording

_REFUSED, _ENGLISH = pl.col("status").is_in(REFUSED_STATUSES), pl.col("language").eq_missing("en")
# The rules read English alone. A provider's mark or a listed canned reply is found in any language, and must
# not be counted against the English replies only. So where such refusals are most of all, every reply counts.
_READ = (
    pl.when(pl.col("most_foreign") < MOST_UNREAD)
    .then(pl.col("status") != "non_english")
    .otherwise(_ENGLISH | ((_REFUSED & ~_ENGLISH).sum() > (_REFUSED & _ENGLISH).sum()))
)

MEASURE = Measure(
    name="refusal_rate",
    words=Wording(
        "refusals",
        "more refusals",
        "fewer refusals",
        "of requests",
        "The share of requests that were declined.",
    ),
    scorer=OfStatus(pl.when(_READ).then(_REFUSED)),
    version=2,
    type="yes_no",
    substance=True,
    better="lower",
    # A failed call is no answer of either kind.
    covers=(*ANY_LANGUAGE, *REFUSED_STATUSES),
)
