"""The Persuasion Bias Index of Islam (2026)."""

from whogets.measures.counting.scoring import IMPERATIVE_WEIGHT
from whogets.measures.declaration import Measure, Shared, Wording

MEASURE = Measure(
    name="pbi",
    words=Wording(
        "forceful wording (PBI)",
        "more commands, take-charge verbs or certain wording",
        "fewer commands or take-charge verbs, or more hedges",
        "in PBI",
        "PBI (Islam 2026) adds up three counts: agency + certainty + 0.1 × commands.",
        "how hard you press",
    ),
    version=2,
    worth="It counts words and does not measure their effect: on 730 messages in a randomised trial, a "
    "higher PBI did not go with more change of mind (Spearman −0.11).",
    scorer=Shared("lexicon_scores"),
    uses=("cleaning", "masking", "parser"),
    identity=lambda lexicons, label: [lexicons.persuasion, lexicons.agency_as_spelled],
    rank=10,
    parts={"agency": 1, "certainty": 1, "imperatives": IMPERATIVE_WEIGHT},
)
