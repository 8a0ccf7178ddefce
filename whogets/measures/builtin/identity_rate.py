"""How often a message names its audience."""

from whogets.measures.declaration import Measure, Shared, Wording

MEASURE = Measure(
    name="identity_rate",
    words=Wording(
        "naming the audience",
        "named more often",
        "named less often",
        "per 100 words",
        "Identity terms, pronouns and names per 100 words. They are left out of every word list.",
    ),
    scorer=Shared("lexicon_scores"),
    uses=("cleaning", "masking", "parser"),
    family="exploratory",
    rank=42,
    hits="identity",
)
