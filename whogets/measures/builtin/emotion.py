"""Each emotion that the emotion scorer knows."""

from whogets.measures.declaration import Measure, Shared, Wording

MEASURE = Measure(
    name="emotion",
    words=Wording("emotion: {label}", "more {label}", "less {label}", "on a scale from 0 to 1"),
    scorer=Shared("style_scores"),
    uses=("cleaning", "masking", "parser", "style"),
    family="exploratory",
    rank=31,
)
