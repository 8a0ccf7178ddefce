"""How hard a message is to read."""

from whogets.measures.declaration import Measure, Shared, Wording

MEASURE = Measure(
    name="reading_grade",
    words=Wording(
        "reading grade", "harder text", "simpler text", "in school grades", "The Flesch-Kincaid grade level."
    ),
    version=2,
    worth="A formula from the length of words and sentences, which has not been checked here against what "
    "readers understand.",
    scorer=Shared("lexicon_scores"),
    uses=("cleaning", "masking", "parser"),
    family="exploratory",
    rank=41,
)
