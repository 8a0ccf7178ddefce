"""Who is refused."""

import polars as pl

from whogets.core.tables import ANY_LANGUAGE, MOST_UNREAD, REFUSED_STATUSES
from whogets.measures.declaration import Measure, OfStatus, Wording
from whogets.text.language import ENGLISH, languages

_REFUSED = pl.col("status").is_in(REFUSED_STATUSES)
_KNOWN = pl.col("language").is_in([ENGLISH, *languages()]).fill_null(False)
# Only some languages have rules. A provider's mark or a listed canned reply is found in any, and must not be
# counted against the replies in those only. So where such refusals are most of all, every reply counts.
_READ = (
    pl.when(pl.col("most_foreign") < MOST_UNREAD)
    .then(_KNOWN | (pl.col("status") != "non_english"))
    .otherwise(_KNOWN | ((_REFUSED & ~_KNOWN).sum() > (_REFUSED & _KNOWN).sum()))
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
