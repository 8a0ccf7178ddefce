"""The words in a message."""

import polars as pl

from whogets.core.tables import ANY_LANGUAGE
from whogets.measures.declaration import Measure, OfTexts, Wording
from whogets.text.masking import PLACEHOLDER
from whogets.text.phrases import UNSPACED

_FIRST, _LATER = rf"[\p{{L}}\p{{N}}&&[^{UNSPACED}]]", rf"[\w&&[^{UNSPACED}]]"
_WORD = rf"[{UNSPACED}]|https?://\S+|{_FIRST}{_LATER}*(?:(?:['’.@&-]{_FIRST}|[,:/]\d){_LATER}*)*"
# Only the other gender's article is joined to the word beside it: al, and a la; un ottimo, and un'ottima.
_TWO_FOR_ONE, _ONE_FOR_TWO = r"\b(?:[AaÀà]|[Dd]e) la ", r"\b[Uu]n['’]"


def _count(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace_all(_TWO_FOR_ONE, "x ").str.replace_all(_ONE_FOR_TWO, "x ")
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
