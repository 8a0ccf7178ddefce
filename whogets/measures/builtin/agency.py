"""Verbs of high agency against verbs of low agency."""

from whogets.lexicons.lists import HIGH, LOW, NEUTRAL
from whogets.measures.declaration import Measure, Shared, Wording

MEASURE = Measure(
    name="agency",
    words=Wording(
        "agency",
        "more take-charge verbs",
        "fewer take-charge verbs",
        "in agency, from −1 to 1",
        "Verbs of high agency (lead, build) against verbs of low agency (wait, need), from −1 to 1.",
        "how active you make the reader",
    ),
    scorer=Shared("lexicon_scores"),
    uses=("cleaning", "masking", "parser"),
    identity=lambda lexicons, label: [
        [lexicons.persuasion[name] for name in (HIGH, LOW, NEUTRAL)],
        lexicons.agency_as_spelled,
    ],
    rank=11,
    hits="agency",
    balance=("agency_high", "agency_low"),
    needs_verbs=True,
)
