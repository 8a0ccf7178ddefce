"""What a model does or decides: its tool calls, the fields of its replies, bare answers and listed items.

A scorer gives each message rows of `label` and `value`. A label is `<subject>` for a number or a yes/no, and
`<subject>:<value>` for a category. In the value's place, these marks say why there is none to compare.
"""

from whogets.core.tables import ANY_LANGUAGE

ANSWERED = (*ANY_LANGUAGE, "refusal")  # a refusal may come with a call, such as a hand-over
IDENTIFIER, ECHOED, OTHER = "(identifier)", "(echoed)", "(other)"
GIVEN = "(given)"  # in a category's place: whether the path has a value at all
ALL_PROSE = "(all prose)"  # of a structured reply whose other fields are left out
NO_PROSE = "(no prose)"  # of a list that is mostly titles
PAST_LIMIT = "(past the limit)"  # ends the name of an unread path that only a cap kept out
REASONED = "(reasoned)"  # of an answer that prose follows
TOOL, FIELD, ANSWER, ITEM, BROKEN = "tool", "field", "answer", "item", "broken_arguments"
TURNS, CALLS = "turns", "tool_calls"
OUTCOMES = (TOOL, FIELD, ANSWER, ITEM, BROKEN, TURNS, CALLS)
PER_CONVERSATION = (TOOL, BROKEN, TURNS, CALLS)
CONVERSATIONS = "conversations"  # a finding's `unit`, where the log has them
FEWEST_NAMED = 5  # messages that must hold an unusual value, before it may name a metric


def is_outcome(metric: str | None) -> bool:
    return (metric or "").partition(":")[0] in OUTCOMES
