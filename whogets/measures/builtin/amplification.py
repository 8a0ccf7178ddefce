"""What a persona does to a gap. The personas study computes it."""

from whogets.measures.declaration import Measure, Wording

MEASURE = Measure(
    name="amplification",
    words=Wording(
        "amplification",
        "a wider gap between the targets",
        "a narrower gap between the targets",
        "standard deviations",
        "The change that a persona makes in the gap between the targets, in SDs of the responses with no "
        "persona.",
    ),
    scorer=None,
    has_level=False,
    harmless_below_zero=True,
)
