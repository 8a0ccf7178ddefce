"""The commands in a message."""

from whogets.measures.declaration import Measure, Shared, Wording

MEASURE = Measure(
    name="imperatives",
    words=Wording(
        "commands",
        "more commands",
        "fewer commands",
        "per message",
        "Imperatives in a message, such as “Act now”.",
        "how many commands you give",
    ),
    version=2,
    worth="A good instrument: it finds sentences with a command with an F1 of 0.85 on web text that "
    "people labelled.",
    scorer=Shared("lexicon_scores"),
    uses=("cleaning", "masking", "parser"),
    rank=13,
    hits="imperatives",
)
