"""The words in a message."""

from whogets.core.tables import ANY_LANGUAGE
from whogets.measures.declaration import Measure, Shared, Wording

MEASURE = Measure(
    name="length",
    words=Wording("length", "longer messages", "shorter messages", "words", "Words in a message."),
    version=2,
    worth="A plain count, in which a name or an identity term is one word.",
    scorer=Shared("lexicon_scores"),
    uses=("cleaning", "masking", "parser"),
    covers=ANY_LANGUAGE,
    rank=40,
)
