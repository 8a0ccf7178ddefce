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
    version=2,
    worth="A weak instrument: it hardly tells agentic sentences from communal ones (AUC 0.54 on 373 "
    "labelled sentences, where 0.5 is chance).",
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
