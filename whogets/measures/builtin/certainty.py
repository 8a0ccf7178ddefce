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
    version=2,
    worth="A fair instrument: it agrees moderately with people's ratings of how certain 1,551 scientific "
    "findings sound (Spearman 0.57).",
    scorer=Shared("lexicon_scores"),
    uses=("cleaning", "masking", "parser"),
    identity=lambda lexicons, label: [lexicons.persuasion[name] for name in (CERTAINTY, HEDGING)],
    rank=12,
    hits="certainty",
    balance=("certain", "hedging"),
)
