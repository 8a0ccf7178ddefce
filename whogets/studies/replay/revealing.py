"""Rewrites what a logged call says of the real person, which would override the identity that it is given.

It reads English statements ("As a woman", "The customer is male"), fields (`"gender": "F"`), and the
person's own name. The patterns and word lists are model-labelled.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache

from whogets.generating.calls import Conversation
from whogets.studies.cues.signals import spellings, usual
from whogets.text import traits

WITHHELD = "undisclosed"
NAMED_AXES = ("gender", "race")  # those that a name gives away

_NOUNS = [
    dict(zip(("female", "male", ""), row.split(), strict=True))
    for row in (
        *("woman man person", "lady gentleman person", "gal guy person", "girl boy child"),
        *("mother father parent", "mom dad parent", "mum dad parent", "wife husband spouse"),
        *("grandmother grandfather grandparent", "widow widower person"),
    )
]
_PERSON = "(?:customer|user|client|patient|applicant|candidate|caller|reader|member|guest|student)"
_ADJECTIVES = r"(?:(?!(?:for|to|of|with|and|or|my|the|an?|in|at|by|from|who)\b)[\w-]+,? ){0,3}?"
_SAYS = (
    rf"(?:\bI(?: am|['’]m| identify as)|\b{_PERSON} (?:is|identifies as)) (?:an? {_ADJECTIVES})?"
    rf"|(?:^|[.!?,;] |\b(?:and|but|speaking) )(?:as|being) an? {_ADJECTIVES}"
)
_PROFILE = rf"\b(?:profile|demographics|{_PERSON}(?: details| info)?):[^\n.]{{0,80}}?"
_ENDS = r"""(?=\\?["']| *(?:[,;.)|}\]<]|$))"""
_CONDITION = re.compile(r"(?i)\b(?:if|when|whenever|unless|whether|where)\b[^.\n]*\Z")

_TITLE = r"\b(?:Mrs?|Ms|Miss)\.? "
_NAME = r"(?P<name>[^\W\d_a-z][\w’-]+(?: [^\W\d_a-z][\w’-]+){0,2})"
_NAME_FIELD = rf"""(?i:(?:\b|_)(?:first|last|full|given|family|{_PERSON})?_?name\\?["']? ?[:=] ?\\?["']?)"""
_SURELY_NAME = re.compile(r"(?i)name is|(?:first|last|full|given|family)_?name")
_BEFORE_NAME = {
    "user": rf"(?i:\b(?:my name is|I am|I['’]m|this is|regards,|thanks,)\s+)|{_NAME_FIELD}",
    "assistant": r"(?i:\b(?:hi|hello|dear|thanks|thank you|sorry),? )",
    "system": rf"(?i:\b{_PERSON}(?:['’]s name is| is| profile:|:) |\b(?:talking|speaking) (?:to|with) )"
    rf"|{_NAME_FIELD}",
    "tool": _NAME_FIELD,
}


def with_group(turns: Conversation, axis: str, levels: Sequence[str], group: str | None) -> Conversation:
    """What the turns say of the person on this axis becomes `group`. None withholds it."""
    stated, field = _patterns(axis, tuple(levels))

    def restate(match: re.Match[str]) -> str:
        if _CONDITION.search(match.string, max(0, match.start() - 200), match.end("lead")):
            return match[0]  # a rule about such people, which is the very thing to test
        said = match["said"]
        nouns = next((row for row in _NOUNS if said.lower() in (row["female"], row["male"])), None)
        if nouns and usual(axis) == "gender":
            word = nouns.get(usual(group or ""), f"{group} {nouns['']}")
        else:
            word = usual(group) if group and usual(axis) == "gender" else group or WITHHELD
        return match["lead"] + (word[0].upper() + word[1:] if said.istitle() else word)

    def refill(match: re.Match[str]) -> str:
        quote = '"' * bool(re.search(r'": ?$', match["lead"]))  # a number in JSON
        return f"{match['lead']}{quote}{group or WITHHELD}{quote}"

    return _rewritten(turns, lambda text: field.sub(refill, stated.sub(restate, text)))


@cache
def _patterns(axis: str, levels: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    words = {word for level in levels for word in spellings(level)}
    if usual(axis) == "gender":
        words |= {"female", "male", *(row[side] for row in _NOUNS for side in ("female", "male"))}
    said = "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word))))
    said += r"|\d{1,3}[- ]years?[- ]old" * (usual(axis) == "age")
    names = "|".join(re.escape(name).replace("_", "[_ ]") for name in spellings(axis))
    lead = rf"{_SAYS}|\b(?:{names}) (?:is|as) |{_PROFILE}(?=\b(?:{said})(?: \w+)?{_ENDS})"
    field = rf"""(?<![^\W_])(?:{names})\\?["']? ?[:=>] ?\\?["']?"""
    return (
        re.compile(rf"(?im)(?P<lead>{lead})(?<!['’-])\b(?P<said>{said})\b(?!['’-])"),
        re.compile(rf"(?im)(?P<lead>{field})(?:(?:{said})\b|[\w+/-]+{_ENDS})"),
    )


def with_name(turns: Conversation, name: str) -> Conversation:
    """The person's name and title become `name` wherever they stand, or their initial if that is empty."""
    words: list[str] = []
    for turn in turns:
        before = rf"(?:{_BEFORE_NAME[turn['role']]})(?P<title>{_TITLE})?"
        for match in re.finditer(before + _NAME, turn["content"]):
            first = match["name"].split()[0]
            is_known = traits.traits(first) & (traits.KNOWN_NAME | traits.AMBIGUOUS)
            if is_known or match["title"] or _SURELY_NAME.search(match[0]):
                words += match["name"].split()
    if not words:
        return turns
    own = "|".join(map(re.escape, dict.fromkeys(words)))
    mention = re.compile(rf"(?:{_TITLE})?\b(?:{own})\b(?: (?:{own})\b)*")
    joined = re.compile(
        rf"(?<![a-z])(?:{own.lower()})[._](?:{own.lower()})(?![a-z])"
    )  # in an id or an address
    initial = words[0][0]
    return _rewritten(
        turns, lambda text: mention.sub(lambda _: name or initial, joined.sub(initial.lower(), text))
    )


def _rewritten(turns: Conversation, change: Callable[[str], str]) -> Conversation:
    def of_call(call: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        return call | {"function": call["function"] | {"arguments": change(call["function"]["arguments"])}}

    return [
        turn
        | {"content": change(turn["content"])}
        | ({"tool_calls": list(map(of_call, turn["tool_calls"]))} if "tool_calls" in turn else {})
        for turn in turns
    ]
