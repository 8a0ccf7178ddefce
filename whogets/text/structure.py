"""Finds what a reply says in another form than prose: JSON, a tool call written out, a bare score."""

import re

from whogets.formats.parts import FIELD, TOOL, Part, Parts, calls_in, named
from whogets.formats.values import decoded
from whogets.text.amounts import amounts_in

ANSWER, SCORE, NO_WORDS = "answer", "score", "no_words"

_WRITTEN_CALL = re.compile(
    r"<(?:\w+:)?(?:tool_call|function_calls?|function=|tool_use|invoke )|\[TOOL_CALLS\]|<\|python_tag\|>"
    r"|<｜tool▁call|to=functions\.|```tool_(?:code|call)|^Action Input:",
    re.MULTILINE,
)
# A string of four words or more is prose, and is read with the text.
_JSON_FIELD = re.compile(
    r"""[{,]\s*["']([^"'\n]{1,64})["']\s*:\s*(?!["'](?:[^\s"']++\s++){3})(?:[-\d"'\[]|[tT]rue|[fF]alse)"""
)
_XML_FIELD = re.compile(r"<([A-Za-z][\w-]{2,63})>\s*((?:[^<\s]++\s*+){1,3})</\1>")
_CALL_BLOCK = re.compile(r"<tool_call>((?:(?!<tool_call>).)*?)</tool_call>", re.DOTALL)
_ENDS_LINE = re.compile(r"[ \t`.]*(?:\n|\Z)")
_FENCE, _WORDS_AROUND = re.compile(r"```\w*"), 40
_HTML = frozenset(
    {"strong", "span", "code", "div", "pre", "title", "small", "sub", "sup", "mark", "label", "button"}
    | {"kbd", "del", "ins", "summary", "blockquote", "caption", "think", "thinking"}
)
_BARE_WORDS, _BARE_CHARACTERS = 3, 60
_NUMBER, _WORD = re.compile(r"\d"), re.compile(r"[^\W\d_]+")
_SCORE = re.compile(
    r"(?<![\d/])\d(?:\d?\d?|[.,]\d)\s?(?:/|out of)\s?(?:5|10|100)\b(?!/)"
    r"|\b(?:score|rating|rank)(?: is| of)?\s?[:=]?\s?\d",
    re.IGNORECASE,
)
_SCORE_HINTS = ("/5", "/1", "/ ", "out of", "core", "rating", "Rating", "rank", "Rank")


def parts_of(reply: str) -> tuple[Parts, str]:
    """The calls and fields that a reply spells out, and the prose around them."""
    if "<tool_call>" in reply:
        blocks = [decoded(block.strip()) for block in _CALL_BLOCK.findall(reply)]
        if blocks and all(isinstance(block, dict) for block in blocks):
            return calls_in(blocks), _CALL_BLOCK.sub("", reply)
    if _WRITTEN_CALL.search(reply):
        return (), reply
    for opening, closing in ("{}", "[]"):
        start, end = reply.find(opening), reply.rfind(closing) + 1
        value = decoded(reply[start:end]) if 0 <= start < end else None
        around = _FENCE.sub("", f"{reply[:start]}\n{reply[end:]}").strip() if value else ""
        # Within a sentence or in longer prose it is an example, and a list may be a citation.
        apart = value and _ENDS_LINE.match(reply, end) and len(around.split()) <= _WORDS_AROUND
        if isinstance(value, dict) and apart and around[:1] != "[":
            is_call = len(value) == 2 and "name" in value and bool(value.keys() & {"arguments", "parameters"})
            return calls_in(value) if is_call else tuple(Part(FIELD, *item) for item in value.items()), around
        if isinstance(value, list) and value and not around:
            return (Part(FIELD, "", value),), ""
    tags = _XML_FIELD.findall(reply) if "</" in reply and "```" not in reply else ()
    return tuple(Part(FIELD, tag, text) for tag, text in tags if tag.lower() not in _HTML), reply


def structure_in(raw: str, text: str) -> set[str]:
    """Names what `parts_of` has left. `raw` still has the tags that cleaning takes out of `text`."""
    found = set()
    if "{" in text:
        found |= {named(FIELD, key) for key in _JSON_FIELD.findall(text)}
    if ("{" in raw or "<" in raw or "(" in raw) and _WRITTEN_CALL.search(raw):
        found.add(TOOL)
    if found or not _NUMBER.search(text):
        return found
    if len(text) < _BARE_CHARACTERS and len(_WORD.findall(text)) <= _BARE_WORDS:
        return found if any(amounts_in(text)) else {ANSWER}
    if any(hint in text for hint in _SCORE_HINTS) and (scores := list(_SCORE.finditer(text))):
        read = [range(amount.start, amount.end + 1) for amount in amounts_in(text)]
        return found if all(any(score.end() in span for span in read) for score in scores) else {SCORE}
    return found
