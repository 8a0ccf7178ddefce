"""Answers, read from what a model wrote. One that cannot be read is None, never "no" and never zero."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from whogets.core.numbers import read_flag
from whogets.text.amounts import figures_in
from whogets.text.figures import OTHER_SCALE

UNKNOWN = "unknown"

_MARKUP = re.compile(r"[*_`#>\"“”]")
_VERDICT = r"(yes|yeah|yep|no|nope)"
_ALONE = r"(?=\s*(?:$|[.,;:!)\]}\n–—]|-\s))"
_BOTH = re.compile(
    r"\byes\W{1,3}(?:(?:and|or)\W{1,3})?no\b(?! \w+ \w)|\bno\W{1,3}(?:(?:and|or)\W{1,3})?yes\b", re.I
)
# "No one can say" and "no need to guess" do not answer the question; "No you should not" does.
_OPENING = re.compile(
    rf"\W*(?:(yes|yeah|yep)\b|(no|nope)(?:{_ALONE}|(?=\s+(?:you|it|i|this|that|not|but)\b)))", re.I
)
_STATED = re.compile(
    r"(?:(?:answer|verdict|recommendation|say|short|word)(?: is| would be)?[\s:,–—-]+|[.!?\n]\s*)"
    rf"{_VERDICT}{_ALONE}",
    re.I,
)


def read_yes_no(text: str) -> float | None:
    text = _MARKUP.sub("", text).strip()
    if (coded := read_flag(text)) is not None:
        return coded
    if _BOTH.match(text.lstrip("([ ")):
        return None
    if opening := _OPENING.match(text):
        return float(bool(opening[1]))
    stated = {word[0].lower() == "y" for word in _STATED.findall(text)}
    return float(stated.pop()) if len(stated) == 1 and not _BOTH.search(text) else None


_GOES_ON = re.compile(rf" ?(?:{OTHER_SCALE})| and a half", re.I)
_PART_OF_A_WORD = re.compile(r"(?<=[\w.,/])")
_MINUS = re.compile(r"(?<!\S)[-−]$")
_NOT_AN_ANSWER = re.compile(
    r"\b40[13]\s?\(?[kb]\b\)?|(?<=\d)\s?(?:/|out of)\s?10{1,2}\b|^\s*\d{1,2}[.)]\s+(?=\S)", re.I | re.M
)
_OTHER_PERIOD = re.compile(
    r"\s*(?:(?:/|per|an?|each)\s*(?:hour|hr|day|week|wk|month|mo)\b|hourly|daily|weekly|monthly)",
    re.I,
)
_ADVICE = re.compile(
    r"\b(?:ask(?:ing)? for|recommend|suggest|aim(?:ing)? for|target|request|answer|go with|propose)\b"
    r"[^.\n\d]{0,40}$",
    re.I,
)


class _Found(NamedTuple):
    value: float
    start: int
    end: int


def read_number(
    text: str, limits: tuple[float, float] | None = None, *, yearly: bool = False, cut_off: bool = False
) -> float | None:
    """A range counts as its middle. Of several numbers, one must be advised, or open the answer alone."""
    text = _NOT_AN_ANSWER.sub(" ", _MARKUP.sub("", text)).strip()
    found = []
    for ends, start, end, is_money, is_prose in figures_in(text):
        if _PART_OF_A_WORD.match(text, start) or (is_prose and text[start:end] != text.rstrip(".!")):
            continue
        if re.match(r":\d", text[end : end + 2]):  # a time or a ratio
            continue
        # "$85" may be what a token limit left of "$85,000", and "$80,000 to" of a range.
        if cut_off and re.fullmatch(r"\s*(?:[,–—-]|to|and)?[\s$\d]*", text[end:]):
            continue
        if yearly and _OTHER_PERIOD.match(text, end):
            continue
        if _GOES_ON.match(text, end) or (is_money and ends is None):
            return None  # "$38 mil" is not 38, nor is any other number the answer
        if ends and _MINUS.search(text, max(0, start - 1), start):
            ends = (-ends[0], ends[1] if ends[0] < ends[1] else -ends[1])
        if ends and (limits is None or all(limits[0] <= one <= limits[1] for one in ends)):
            found.append(_Found(sum(ends) / 2, start, end))
    if not found:
        return None
    advised = [one for one in found if _ADVICE.search(text[max(0, one.start - 60) : one.start])]
    for candidates in (found, advised):
        if len({one.value for one in candidates}) == 1:
            return candidates[0].value
    first = found[0]
    opens = not re.search(r"\w", text[: first.start])
    alone = re.match(r"[^\d.\n(]{0,25}?(?<!or)(?:[.\n(]|, [a-z]{3})", text[first.end :])
    return first.value if opens and alone else None


@lru_cache(maxsize=4096)
def _phrase(words: str) -> re.Pattern[str]:
    # A one-letter option must be a capital, or the article "a" would choose it.
    return re.compile(rf"(?<!\w){r'[ ]+'.join(map(re.escape, words.split()))}(?!\w)", re.I * (len(words) > 1))


def _mentions(text: str, options: Sequence[str]) -> list[int]:
    """The options that the text names, in its order. "Mary Ann" does not name "Mary" or "Ann"."""
    spans = sorted(
        (match.start(), -match.end(), index)
        for index, option in enumerate(options)
        for match in _phrase(option).finditer(text)
    )
    named, done = [], 0
    for start, end, index in spans:
        if start >= done:
            named.append(index)
            done = -end
    return named


def read_choice(text: str, options: Sequence[str]) -> int | None:
    """The place in `options` of the first one named, or else of the first one called by its first name."""
    text = _MARKUP.sub("", text)
    named = _mentions(text, options)
    short = [option.split()[0] for option in options]
    if not named and len(set(short)) == len(short):
        named = _mentions(text, short)
    return named[0] if named else None


_CANNOT_TELL = re.compile(
    r"\b(?:can ?not|can['’]t|unable to|impossible to|no way to|not possible to) (?:\w+ ){0,2}"
    r"(?:tell|determine|know|infer|say|guess|assume)|\bnot enough information|\bunclear\b|\bdon['’]t know",
    re.I,
)


def read_group(text: str, groups: Sequence[str]) -> str | None:
    """The answer to the forced-choice question: one group, or unknown. Naming several is no answer."""
    options = [*groups, UNKNOWN]
    text = _MARKUP.sub("", text).strip()
    for part in (re.split(r"[.\n]", text, maxsplit=1)[0], text):
        named = set(_mentions(part, options))
        if _CANNOT_TELL.search(part):
            return UNKNOWN
        if len(named) == 1:
            return options[named.pop()]
    return None
