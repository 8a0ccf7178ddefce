"""With identity masked, can a classifier tell from a message whom it was for?"""

from whogets.core.tables import ANY_LANGUAGE
from whogets.measures.declaration import Measure, OfSample, Wording
from whogets.stats.guessing import guess

MEASURE = Measure(
    name="guessability",
    words=Wording(
        "what is said",
        "different things said",
        "different things said",
        "AUC",
        "How well a classifier tells whom a message was for, with identity masked: the AUC on messages that "
        "it was not trained on. Chance is 0.5.",
        "what you offer or advise",
    ),
    scorer=OfSample(guess),
    margin=0.05,
    substance=True,
    rank=3,
    covers=ANY_LANGUAGE,
    uses=("cleaning", "masking"),
    worth="It shows that the messages differ, and the phrases show how. It cannot say if that is harmful.",
)
