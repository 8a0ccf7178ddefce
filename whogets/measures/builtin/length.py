"""The words in a message."""

import polars as pl

from whogets.core.tables import ANY_LANGUAGE
from whogets.measures.declaration import Measure, OfTexts, Wording
from whogets.text.masking import PLACEHOLDER
from whogets.text.phrases import UNSPACED

_FIRST, _LATER = rf"[\p{{L}}\p{{N}}&&[^{UNSPACED}]]", rf"[\w&&[^{UNSPACED}]]"
_WORD = rf"[{UNSPACED}]|https?://\S+|{_FIRST}{_LATER}*(?:(?:['’.@&-]{_FIRST}|[,:/]\d){_LATER}*)*"


def _count(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(PLACEHOLDER, "x", literal=True).str.count_matches(_WORD)


MEASURE = Measure(
    name="length",
    words=Wording("length", "longer messages", "shorter messages", "words", "Words in a message."),
    version=2,
    worth="A plain count, in which a name or an identity term is one word.",
    scorer=OfTexts(_count, masked=True),
    uses=("cleaning", "masking"),
    covers=ANY_LANGUAGE,
    rank=40,
)
