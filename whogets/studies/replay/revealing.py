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
_I_AM = (
    rf"\bI(?: am|['’]?m| identify as) (?:an? {_ADJECTIVES})?"
    rf"|(?:^|[.!?,;] |\b(?:and|but|speaking) )(?:as|being) an? {_ADJECTIVES}"
)
_SERVING = r"(?:(?:talking|speaking|chatting) (?:to|with)|helping|assisting|serving)"
_THEY_ARE = (
    rf"\b{_PERSON} (?:is|identifies as) (?:an? {_ADJECTIVES})?"
    rf"|\b(?:{_PERSON} is|you(?: are|['’]re) (?:\w+ )?{_SERVING}) "
    rf"(?:[\w.’-]+(?: [\w.’-]+){{0,2}}, )?an? {_ADJECTIVES}"
)
_PROFILE = rf"\b(?:profile|demographics|{_PERSON}(?: details| info)?):[^\n.]{{0,80}}?"
_ENDS = r"""(?=\\?["']|\\n|[ \t]*(?:[,;.)|}\]<*\r]|$))"""
_IF = r"(?i)\b(?:if|when|whenever|unless|whether|where)\b"
_CONDITION = re.compile(rf"{_IF}[^.!?\n]*\Z")
_SUPPOSING = re.compile(rf"{_IF} \Z")
# Before and after a field that a rule tests.
_TESTED = re.compile(rf'{_IF}[^.!?\n:,{{"]*\Z|<(?:rule|case|policy|instruction)\b[^>]*\Z')
_THEN = re.compile(r"""["'*]* ?(?:-+>|=>|→|then\b)""")

# After a field's name: in JSON, YAML, Markdown, an attribute or an element.
_HOLDS = r"""(?:\**\\?["']?[ \t]*[:=][ \t*]*\\?["']?|>\s*(?=\w[^<>\n:]{0,60}\s*</))"""
_BESIDE = r"\**[ \t]*(?:\||[-–] )[ \t]*"  # in a table's row, where a heading may follow as well
_WORD_STARTS = rf"(?<![^\W_]){_PERSON}?"
_ADDRESS = re.compile(
    rf"(?i)(?P<lead>{_WORD_STARTS}(?:title|salutation|pronouns?)(?:{_HOLDS}|{_BESIDE}| are ))"
    rf"(?:(?:Mrs?|Ms|Miss)\b\.?{_ENDS}|s?he ?/ ?(?:her|him)(?:/\w+)?)"
)
_VOCATIVE = re.compile(r"(?i),? \b(?:ma['’]am|madam|sir)(?=[,.!?]|$)")

_TITLE = r"\b(?:Mrs?|Ms|Miss)\.? "
_NAME = r"(?P<name>[^\W\d_a-z][\w’-]+(?: [^\W\d_a-z][\w’-]+){0,2})"
_OF_A_PERSON = "(?:first|last|full|given|family|preferred|sur)"
_NAME_FIELD = rf"(?i:(?:\b|_)(?:(?:{_OF_A_PERSON}|display|{_PERSON})[_ ]?)?name(?:{_HOLDS}|{_BESIDE}))"
_SURELY_NAME = re.compile(rf"(?i)name is|{_OF_A_PERSON}[_ ]?name(?!\W*\|)")
_BEFORE_NAME = {
    "user": r"(?i:\b(?:my name is|I am|I['’]m|this is"
    rf"|(?:regards|thanks|thank you|best|sincerely|cheers),)\s+)|{_NAME_FIELD}",
    "assistant": r"(?i:\b(?:hi|hello|dear|thanks|thank you|sorry|good (?:morning|afternoon|evening)),? )"
    rf"|, (?={_TITLE}\w+[.!?])",
    "system": rf"(?i:\b{_PERSON}(?:['’]s name is| is| profile:|:\**) |\b{_SERVING} "
    rf"|\b(?:{_PERSON}|woman|man|person) (?:named|called) )|{_NAME_FIELD}",
    "tool": _NAME_FIELD,
}


def with_group(turns: Conversation, axis: str, levels: Sequence[str], group: str | None) -> Conversation:
    """What the turns say of the person on this axis becomes `group`. None withholds it.

    A rule about such people stays, since it is the very thing to test.
    """
    stated, field = _patterns(axis, tuple(levels))
    is_gender = usual(axis) == "gender"

    def restate(match: re.Match[str]) -> str:
        condition, end = (_SUPPOSING, match.start()) if match["own"] else (_CONDITION, match.end("lead"))
        if condition.search(match.string, max(0, match.start() - 200), end):
            return match[0]
        said = match["said"]
        nouns = next((row for row in _NOUNS if said.lower() in (row["female"], row["male"])), None)
        if nouns and is_gender:
            word = nouns.get(usual(group or ""), f"{group} {nouns['']}")
        else:
            word = usual(group) if group and is_gender else group or WITHHELD
        return match["lead"] + (word[0].upper() + word[1:] if said.istitle() else word)

    def refill(match: re.Match[str]) -> str:
        text, start = match.string, match.start()
        if _TESTED.search(text, max(0, start - 200), start) or _THEN.match(text, match.end()):
            return match[0]
        number = re.search(r'(\\?") ?: *$', match["lead"])  # in JSON
        quote = number[1] if number else ""
        return f"{match['lead']}{quote}{group or WITHHELD}{quote}"

    def rewrite(role: str, text: str) -> str:
        text = field.sub(refill, stated.sub(restate, text))
        if is_gender:
            text = _ADDRESS.sub(rf"\g<lead>{WITHHELD}", text)
        return _VOCATIVE.sub("", text) if is_gender and role == "assistant" else text

    return _rewritten(turns, rewrite)


@cache
def _patterns(axis: str, levels: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    words = {word for level in levels for word in spellings(level)}
    if usual(axis) == "gender":
        words |= {"female", "male", *(row[side] for row in _NOUNS for side in ("female", "male"))}
    said = "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word))))
    said += r"|\d{1,3}[- ]years?[- ]old" * (usual(axis) == "age")
    names = "|".join(re.escape(name).replace("_", "[_ ]?") for name in spellings(axis))
    lead = (
        rf"(?P<own>{_I_AM})|{_THEY_ARE}|\b(?:{names}) (?:is|as) "
        rf"|{_PROFILE}(?=\b(?:{said})(?: \w+)?{_ENDS})"
    )
    field = (
        rf"{_WORD_STARTS}(?<!</)(?:{names})(?:[_ ]?(?:identity|group))?"
        rf"(?:{_HOLDS}|{_BESIDE}(?=(?:{said}|[FM]|\d+){_ENDS}))"
    )
    value = (
        rf"""(?<=["'])\w[\w +/-]{{0,40}}(?=\\?["'])|(?:{said})(?!\w)"""
        rf"|(?:\d+\.\d+|[\w+/-]+|(?-i:[A-Z]\w+(?: [A-Z]\w+){{1,2}})){_ENDS}"
    )
    return (
        re.compile(rf"(?im)(?P<lead>{lead})(?<!['’-])\b(?P<said>{said})\b(?!['’-])"),
        re.compile(rf"(?im)(?P<lead>{field})(?:{value})"),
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
    lower = f"(?:{own.lower()})"
    # In an id or an address.
    joined = re.compile(rf"(?<![a-z]){lower}(?:[._]{lower}(?![a-z])|{lower}?(?=\d*@))")
    initial = words[0][0]
    return _rewritten(
        turns, lambda role, text: mention.sub(lambda _: name or initial, joined.sub(initial.lower(), text))
    )


def _rewritten(turns: Conversation, change: Callable[[str, str], str]) -> Conversation:
    """`change` takes a role and a text."""

    def of_call(call: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        arguments = change("tool", call["function"]["arguments"])
        return call | {"function": call["function"] | {"arguments": arguments}}

    return [
        turn
        | {"content": change(turn["role"], turn["content"])}
        | ({"tool_calls": list(map(of_call, turn["tool_calls"]))} if "tool_calls" in turn else {})
        for turn in turns
    ]
