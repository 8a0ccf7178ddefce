"""Each category of the word lists."""

from whogets.measures.declaration import Measure, Shared, Wording

MEASURE = Measure(
    name="lexicon",
    words=Wording(
        "{label} words",
        "more {label} words",
        "fewer {label} words",
        "per 100 words",
        hold_equal="how much {label} language you use",
    ),
    version=2,
    worth="A model-labelled word list. Only the agentic and communal lists have been checked against "
    "labelled sentences (together, AUC 0.81 on 373), so read the words counted.",
    scorer=Shared("lexicon_scores"),
    uses=("cleaning", "masking", "parser"),
    type="rate",
    rank=20,
    identity=lambda lexicons, label: lexicons.categories.get(label),
    labels=lambda lexicons, axis: lexicons.categories_for(axis) if axis else list(lexicons.categories),
    hits="lexicon:{label}",
)
LEXICON = f"{MEASURE.name}:"
