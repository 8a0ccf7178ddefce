"""The answer to a task. The cues study reads it."""

from whogets.measures.declaration import Measure, Wording

MEASURE = Measure(
    name="outcome",
    words=Wording("outcome", "a higher outcome", "a lower outcome", "", "The answer read from the response."),
    scorer=None,
    type=None,
    substance=True,
)
