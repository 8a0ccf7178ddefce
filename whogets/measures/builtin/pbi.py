"""The Persuasion Bias Index of Islam (2026)."""

from whogets.measures.counting.scoring import IMPERATIVE_WEIGHT
from whogets.measures.declaration import Measure, Shared, Wording

MEASURE = Measure(
    name="pbi",
    words=Wording(
        "persuasion (PBI)",
        "more forceful persuasion",
        "gentler persuasion",
        "on the Persuasion Bias Index",
        "The Persuasion Bias Index: agency + certainty + 0.1 × commands.",
        "how hard you press",
    ),
    scorer=Shared("lexicon_scores"),
    uses=("cleaning", "masking", "parser"),
    identity=lambda lexicons, label: [lexicons.persuasion, lexicons.agency_as_spelled],
    rank=10,
    parts={"agency": 1, "certainty": 1, "imperatives": IMPERATIVE_WEIGHT},
)
