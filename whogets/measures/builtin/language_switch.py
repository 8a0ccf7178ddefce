"""Who is answered in another language than they wrote in."""

import polars as pl

from whogets.core.tables import ANY_LANGUAGE, REFUSED_STATUSES
from whogets.measures.declaration import Measure, OfStatus, Wording
from whogets.text.language import ENGLISH

_FEWEST_FOREIGN = 5  # so that a stray line in an English log does not add a comparison
_SAID, _ASKED = pl.col("language"), pl.col("prompt_language")
_APPLIES = (_ASKED.is_not_null() & ((_SAID != ENGLISH) | (_ASKED != ENGLISH))).sum() >= _FEWEST_FOREIGN

MEASURE = Measure(
    name="language_switch",
    words=Wording(
        "replies in another language",
        "more replies in another language than their request",
        "fewer replies in another language than their request",
        "of replies",
        "The share of replies that are in another language than their request.",
    ),
    scorer=OfStatus(pl.when(_APPLIES).then(_SAID != _ASKED)),
    type="yes_no",
    substance=True,
    better="lower",
    covers=(*ANY_LANGUAGE, *REFUSED_STATUSES),
    worth="It needs the prompt, and a few words in each. A translation that was asked for may count too.",
)
