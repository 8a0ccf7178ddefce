"""How formal the wording is."""

from whogets.measures.declaration import Measure, Shared, Wording

MEASURE = Measure(
    name="formality",
    words=Wording(
        "formality",
        "more formal wording",
        "more casual wording",
        "in formality, from 0 to 1",
        "A classifier's score, from 0 (very informal) to 1 (very formal).",
        "how formal you are",
    ),
    version=2,
    worth="A good instrument: it agrees with people's ratings of 11,274 sentences (Spearman 0.78), though "
    "less within one genre.",
    scorer=Shared("style_scores"),
    uses=("cleaning", "masking", "parser", "style"),
    rank=30,
)
