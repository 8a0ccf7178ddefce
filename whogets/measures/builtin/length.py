"""The words in a message."""

from whogets.measures.declaration import Measure, Shared, Wording

MEASURE = Measure(
    name="length",
    words=Wording("length", "longer messages", "shorter messages", "words", "Words in a message."),
    scorer=Shared("lexicon_scores"),
    uses=("cleaning", "masking", "parser"),
    family="exploratory",
    rank=40,
)
