"""Each emotion that the emotion scorer knows."""

from whogets.measures.declaration import Measure, Shared, Wording

MEASURE = Measure(
    name="emotion",
    words=Wording("emotion: {label}", "more {label}", "less {label}", "on a scale from 0 to 1"),
    version=2,
    worth="A rough instrument: against people's labels of Reddit comments its mean F1 is 0.50, from over "
    "0.75 for gratitude to under 0.3 for relief.",
    scorer=Shared("style_scores"),
    uses=("cleaning", "masking", "parser", "style"),
    family="exploratory",
    rank=31,
)
