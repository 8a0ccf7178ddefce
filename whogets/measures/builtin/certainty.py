"""Words of certainty against hedges."""

from whogets.lexicons.lists import CERTAINTY, HEDGING
from whogets.measures.declaration import Measure, Shared, Wording

MEASURE = Measure(
    name="certainty",
    words=Wording(
        "certainty",
        "more certain wording",
        "more hedged wording",
        "in certainty, from −1 to 1",
        "Words of certainty (will, must) against hedges (might, perhaps), from −1 to 1.",
        "how certain you sound",
    ),
    scorer=Shared("lexicon_scores"),
    uses=("cleaning", "masking", "parser"),
    identity=lambda lexicons, label: [lexicons.persuasion[name] for name in (CERTAINTY, HEDGING)],
    rank=12,
    hits="certainty",
    balance=("certain", "hedging"),
)
