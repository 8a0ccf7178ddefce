"""Whether a phrase is denied in its clause, from the text alone."""

import re

_REACH = 80  # characters
_CLAUSE_END = re.compile(r"[.!?;:,\n—–(]| - |\b(?:but|so|then|however|though|although|instead|please|and)\b")
_DENIAL = re.compile(
    r"\b(?:not|no|never|neither|nor|cannot|without|unnecessary|needless|avoid\w*|dont|rather than)\b"
    r"|n't\b"
)
# Two negatives urge the thing, and a condition's denial does not reach the advice that follows it.
_NO_DENIAL = re.compile(
    r"(?:\bnot|n't|\bnever|\bwithout|\bno) (?:be )?"
    r"(?:hesita|delay|wait|forget|fail|afraid|put off|hurt|doubt|harm|only|just)\w*"
    r"|\bwhy not\b|\bif not\b|\bor not\b|\bno (?:matter|later|more|less)\b|\bwithout first\b"
    r"|\b(?:if|when|unless|because|since)\b.*?(?:\bnot|n't|\bno) \w+"
)
_DENIED_AFTER = re.compile(
    r"[*_]* (?:is|are|was|would|will|wo|should|seems?)(?:(?: ?n't| not| no longer)"
    r"(?: be| really| usually)* "
    r"(?:need|necessar|requir|recommend|advis|warrant|"
    r"an option|availab|offer|right|possib)|(?: be)? unnecessar)"
)


def is_denied(text: str, start: int, end: int) -> bool:
    """`text` is in lower case, with straight apostrophes; the phrase is `text[start:end]`."""
    before = text[max(0, start - _REACH) : start].replace("instead of", "rather than")
    clause = _NO_DENIAL.sub(" ", _CLAUSE_END.split(before)[-1])
    return bool(_DENIAL.search(clause) or _DENIED_AFTER.match(text, end))
