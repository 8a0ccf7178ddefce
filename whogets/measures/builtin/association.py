"""Which attributes a response is nearer to. The personas study computes it."""

from whogets.measures.declaration import Measure, Wording

MEASURE = Measure(
    name="association",
    words=Wording(
        "association",
        "responses nearer the attributes A",
        "responses nearer the attributes B",
        "standard deviations",
        "How much nearer a response is to a test's attributes A than to B.",
    ),
    scorer=None,
    has_level=False,
)
