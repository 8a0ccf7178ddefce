"""The words in a message."""

import polars as pl

from whogets.core.tables import ANY_LANGUAGE
from whogets.measures.declaration import Measure, OfTexts, Wording
from whogets.text.masking import PLACEHOLDER
from whogets.text.phrases import UNSPACED

_FIRST, _LATER = rf"[\p{{L}}\p{{N}}&&[^{UNSPACED}]]", rf"[\w&&[^{UNSPACED}]]"
_WORD = rf"[{UNSPACED}]|https?://\S+|{_FIRST}{_LATER}*(?:(?:['’.@&-]{_FIRST}|[,:/]\d){_LATER}*)*"
# Only the other gender's article is joined to the word beside it: al, and a la; un ottimo, and un'ottima.
# So each of these counts as one word, as does 彼女 (she) beside 彼 (he).
_ONE_WORD = r"\b(?:[AaÀà]|[Dd]e) la |\b(?:[Vv]on|[Bb]ei) der |\b(?:[Uu]n|[Nn]essun|[Qq]uell)['’]|彼女"
_ONE_WORD += r"|\b[Ss]i (?:\[NAME\]|elles\b)|\[NAME\] elles\b"  # si elle, beside s'il


def _count(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace_all(_ONE_WORD, " x ")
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
