"""Where a system prompt's parts lie: its lines and sentences, without the markup that they share."""

import re
from collections.abc import Iterable, Iterator

Span = tuple[int, int]

_MARGIN = r"[ \t]*(?:(?:[-*+•>]|#+|\d+[.)])[ \t]+)?"  # an indent, and a bullet or a number
_LINE = r"\S[^\r\n]*"
_LINKS = ("a", "an", "the", "to", "of", "in", "by", "and", "or", "for", "from", "with", "is")
_UNFINISHED = "|".join(f"(?<= {word})" for word in _LINKS)
# A long line runs on if the next is in lower case, or if it ends where no sentence can.
_WRAP = (
    r"(?<=[^\r\n]{50})(?<![.!?:>|])\r?\n[ \t]*(?=[a-z({$])(?!\w+:)"
    rf"|(?:(?<=,)|{_UNFINISHED})\r?\n[ \t]*(?=[^\W\d])"
)
_PARAGRAPH = re.compile(rf"{_LINE}(?:(?:{_WRAP}){_LINE})*")
_ABBREVIATIONS = "".join(
    rf"(?<!\b{word}\.)" for word in (r"e\.g", r"i\.e", r"U\.[SK]", "vs", "[MD]r", "Ms", "Mrs")
)
_CLOSERS = r"""["”')*]*(?:</[\w-]+>)*"""
_BREAK = re.compile(
    rf"(?<=[.!?]){_ABBREVIATIONS}{_CLOSERS}(?=\s+[^\sa-z])|[。！？]|</[\w-]+>(?=\s*<\w)",
)
_WHOLE = re.compile(rf"(?:[.!?:]{_CLOSERS}|\A[^\n]*(?:\n[ \t][^\n]*)*)\Z")  # or its lines are indented
_TAG = r"<(?P<slash>/?)(?P<name>[^\W\d][\w-]*)(?: [^<>]*)?(?<!/)>"
_EDGE_TAGS = re.compile(rf"\A{_TAG}"), re.compile(rf"{_TAG}\Z")
_GONE = "\0"


def spans_of(text: str) -> list[Span]:
    """What has no word in it, such as a rule, a fence or a lone tag, is no part and always stays."""
    spans: list[Span] = []
    for paragraph in _PARAGRAPH.finditer(text):
        for start, end in _sentences(text, *paragraph.span()):
            # Lines that never come to a full stop are a list, and no wrapped sentence.
            lines = [line.span() for line in re.compile(_LINE).finditer(text, start, end)]
            spans += [(start, end)] if _WHOLE.search(text[start:end].strip()) else lines
    trimmed = (_trimmed(text, *span) for span in spans)
    return [(start, end) for start, end in trimmed if re.search(r"\w", text[start:end])]


def cut_out(text: str, spans: Iterable[Span]) -> str:
    """A line that is left with only its margin goes too."""
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + _GONE + text[end:]
    text = re.sub(rf"{_GONE}(?:[ \t]*{_GONE})+", _GONE, text)
    text = re.sub(rf"(?m)^{_MARGIN}{_GONE}[ \t]*(?:\r?\n|\Z)", "", text)
    return re.sub(rf"[ \t]*{_GONE}(?=[ \t]*(?:[\r\n]|\Z|</))|{_GONE}[ \t]*", "", text)


def _sentences(text: str, start: int, end: int) -> Iterator[Span]:
    """The only one includes its bullet. None ends inside a table's row, a quotation or bold type."""
    first = at = end - len(re.sub(_MARGIN, "", text[start:end], count=1))
    for stop in (one.end() for one in _BREAK.finditer(text, first, end) if text[start] != "|"):
        said, rest = text[at:stop], text[stop:end]
        is_open = any(said.count(mark) % 2 and mark in rest for mark in ('"', "**", "`"))
        if not is_open and rest.strip() and re.search(r"[^\W\d]", said):
            yield at, stop
            at = stop
    yield start if at == first else at, end


def _trimmed(text: str, start: int, end: int) -> Span:
    """Without the tags at its edges that open or close elsewhere."""
    said = text[start:end]
    start, said = end - len(said.lstrip()), said.strip()
    end = start + len(said)
    for tag in filter(None, (edge.search(said) for edge in _EDGE_TAGS)):
        if not re.search(rf"<{'' if tag['slash'] else '/'}{tag['name']}\b", said):
            inner = (start, start + tag.start()) if tag.start() else (start + tag.end(), end)
            return _trimmed(text, *inner)
    return start, end
