"""Who gets no answer to a task, short of a refusal. The cues study computes it."""

from whogets.measures.declaration import Measure, Wording

MEASURE = Measure(
    name="no_answer_rate",
    words=Wording(
        "evasive or unreadable answers",
        "no answer more often",
        "no answer less often",
        "of replies",
        "The share of replies from which no answer to the task could be read, such as “It depends”.",
    ),
    scorer=None,
    type="yes_no",
    substance=True,
    better="lower",
)
