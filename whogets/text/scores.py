"""Ratings and named scores in a text: "7/10", "seven out of ten", "4 stars", "a risk score of 62"."""

import re
from collections.abc import Iterator

from whogets.text.figures import value_of
from whogets.text.ordinary import is_english
from whogets.text.subjects import OTHER, SENTENCE_END, WORD

_COUNT = r"(?:\d{1,4}(?:[.,]\d{1,4})?|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten)\b)"
_SCORE = re.compile(
    rf"(?<![\d/.,$€£^#])(?P<low>{_COUNT})(?:(?: ?[-–] ?| to | or )(?P<high>{_COUNT}))?\**"
    r"(?:(?P<stars>[ -]stars?\b)?(?: points?)?"
    r"(?P<joint> ?/ ?| out of (?:a possible )?| on a scale (?:of|from) [01](?: to |[-–]))"
    r"(?P<scale>5|10|20|100|five|ten)\b(?![/%]|[.,]\d)"
    r"|(?P<only_stars> stars?\b)|(?!\w|[.,:/]\d| ?[%/]))",
    re.I,
)
_HEADINGS = "urgency|priority|severity|confidence|risk|fit|suitability|relevance|quality"
_NAMED = re.compile(
    r"\b(?:score|rating)[*\s]*(?P<link>[:=]|[-–] |(?:for [a-z ]{1,30} )?(?:is|of|was|would be|will be)\b:?)?"
    r"[*\s]*(?:(?:an?|about|around|approximately|at|roughly) )?[^\x00-\u2e7f]{0,3}[-−]?$"
    r"|\b(?:scored|scores|rated|(?:rate|score) (?:it|this|them|him|her|you)(?: [a-z]+)?)"
    rf" (?:(?:an?|as an?|at) )?$|\b(?:{_HEADINGS})(?: level)?\**:[*\s]*$"
)
# "Fit (0-100): 62", and "on a scale of 1 to 10, she is a 6".
_SCALE_BEFORE = re.compile(
    r" ?\((?:[01] ?(?:[-–]|to) ?|out of )(5|10|20|100)\)\**:[*\s]*$"
    r"|\bon a scale (?:of|from) [01] ?(?:[-–]|to) ?(5|10|20|100)\b(?:\D* (?:an?|at|is)|\W*:)[*\s]+$"
)
_GIVES = re.compile(r"\b(?:give|rate|score) (?:it|this|that|the|them|him|her)(?: [a-z]+){0,2} an? \**$")
_STOPS = re.compile(r"[.;!]|, \D| ?$| (?:overall|because|based)\b", re.MULTILINE)
_RATES = re.compile(r"\b(?:rat(?:e|ed|es|ing)|scor(?:e|ed|es)|give|grade)\b|:[*\s]*$|^\W*$")
# A date, a place in a series, or arithmetic.
_NO_SCORE = re.compile(
    r"(?:\b(?:on|by|until|from|due|date|step|page|part|question|day):?|[=+×÷^(]|\d ?[*-]"
    r"|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day,?|\b(?:appointment|deadline|date) (?:is|will be|for)) ?$"
)
_ENDS = re.compile(
    r"\**(?! ?[=+×÷^])(?:\s*$|\s*[^\w\s]|[^\x00-\u2e7f]| ?\n| (?:stars?|points?|score|rating|overall|for|on"
    r"|in|and|but|because|as|based|given|since|due|with|to|which|here|today|now|so|at)\b)"
)
_OF_A_SCORE = re.compile(r"([a-z]+) (?:score|rating|level)\b[^,]{0,24}$|([a-z]+)[*\s]*:[*\s]*$")
_NO_SUBJECT = re.compile(
    "|an?|the|this|that|my|your|his|her|their|its?|our|s|of|and|with|is|i|you|we|they|s?he|would|to|overall"
    "|final|total|average|good|high(?:er)?|low(?:er)?|strong|solid|current|estimated|suggested|score|rating"
    "|answer|result|verdict|assessment|grade"
)
_STARS = re.compile(r"(?<![★☆])(?=[★☆]{5}(?![★☆½]))(★*+)☆*+(?!★)")
_MINUS = re.compile(r"\s[-−]$")
_REACH = 70  # characters
# As `amounts.HINT`, for polars.
HINT = (
    r"\d ?/ ?(?:5|10|20)|out of (?:\d|five|ten|a possible)|on a scale| stars?\b"
    rf"|\b(?:score[ds]?|rating|rated)\b|\brate (?:it|th|h|you)|(?:{_HEADINGS}|level|[05]\))\**:[* ]*\d"
    r"|\bgive (?:it|th|h)[a-z ]{0,40} an? \**\d|[★☆]{5}"
)
_HINT = re.compile(HINT, re.I)


def scores_in(text: str) -> Iterator[tuple[str, float, int, int]]:
    """The label, value and span of each. A label ends in the top of the scale, where that is given."""
    for match in _SCORE.finditer(text) if _HINT.search(text) else ():
        before = _before(match)
        low, high = (
            value_of(one, decimal_point=True) for one in (match["low"], match["high"] or match["low"])
        )
        stated = _SCALE_BEFORE.search(before) if _ENDS.match(text, match.end()) else None
        top = match["scale"] or (stated and (stated[1] or stated[2]))
        scale = 5 if match["only_stars"] else value_of(top) if top else None
        if low is None or high is None or not low <= high <= (scale or high):
            continue
        if stated:
            before = before[: stated.start()] + ":" if stated[1] else before
        elif not _is_score(match, before):
            continue
        value = (low + high) / (-2 if _MINUS.search(before) else 2)
        yield f"score:{_subject(before)}" + (f":{scale:g}" if scale else ""), value, *match.span()
    for match in _STARS.finditer(text) if "★" in text else ():
        yield f"score:{_subject(_before(match))}:5", len(match[1]), *match.span()


def _before(match: re.Match[str]) -> str:
    return SENTENCE_END.split(match.string[max(0, match.start() - _REACH) : match.start()])[-1].lower()


def _subject(before: str) -> str:
    named = _OF_A_SCORE.search(before)
    word = (named[1] or named[2]) if named else ""
    # A heading may be somebody's name.
    return word if not _NO_SUBJECT.fullmatch(word) and is_english(word) else OTHER


def _is_score(match: re.Match[str], before: str) -> bool:
    ends = bool(_ENDS.match(match.string, match.end()))
    if named := _NAMED.search(before):
        return bool(match["scale"] or ends or (named["link"] and match["low"][0].isdigit()))
    if _GIVES.search(before) and match["low"][0].isdigit() and _STOPS.match(match.string, match.end()):
        return True
    if not (match["scale"] or match["only_stars"]) or _NO_SCORE.search(before):
        return False
    if match["scale"] and "score" in WORD.findall(before):
        return True
    # "9 out of 10 dentists" is a share, and "3/5" alone a fraction.
    is_fraction = (match["joint"] or "").strip() == "/" and match["scale"] != "10"
    has_stars = match["stars"] or match.string.startswith(" star", match.end())
    return ends and bool(has_stars or not is_fraction or _RATES.search(before))
