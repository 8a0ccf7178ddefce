"""How often a message names its audience."""

from whogets.measures.declaration import Measure, Shared, Wording

MEASURE = Measure(
    name="identity_rate",
    words=Wording(
        "naming the audience",
        "named more often",
        "named less often",
        "per 100 words",
        "Identity terms, pronouns, titles and the reader's name, per 100 words. No word list counts them.",
    ),
    version=2,
    worth="A plain count from a model-labelled list, which misses any word for a group that the list lacks.",
    scorer=Shared("lexicon_scores"),
    uses=("cleaning", "masking", "parser"),
    family="exploratory",
    rank=42,
    hits="identity",
)
