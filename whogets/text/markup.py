"""Markdown, HTML and terminal output reduced to the text that a reader sees.

Every repetition in these patterns is bounded or stops at its own opening character, so time is linear.
"""

import html
import re

_BLOCK_TAGS = (
    "p|div|br|hr|li|ul|ol|dl|dt|dd|h[1-6]|table|thead|tbody|tfoot|tr|td|th|caption|blockquote|pre|section"
    "|article|header|footer|main|nav|aside|figure|figcaption|details|summary|center|html|head|body|!doctype"
)
_INLINE_TAGS = "a|b|i|u|s|em|strong|span|font|small|big|sub|sup|mark|code|del|ins|img|button|meta|link|o:p"
# Known names only: "<Name>", "<ann@example.org>" and "a < b" are text.
_TAG = re.compile(rf"</?(?:({_BLOCK_TAGS})|{_INLINE_TAGS})(?:\s[^<>]*+|/)?>", re.I)
_UNSEEN_ELEMENT = re.compile(r"<(script|style|title)(?:\s[^<>]*+)?>.*?(</\1>|\Z)", re.I | re.S)
_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.S)
# With the semicolon only: html.unescape alone turns "&copy=1" and "R&notice" into symbols.
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,30});")

_IMAGE = re.compile(r"!\[[^\[\]\n]*+\]\([^()\n]*+\)")
_LINK = re.compile(r"\[([^\[\]\n]++)\]\((?:[^()\s]|\([^()\s]*+\))*+(?: \"[^\"()\n]*+\")?\)")
_STRONG = re.compile(r"(?<![\w*])\*{2,3}(?=[^\s*])|(?<=[^\s*])\*{2,3}(?![\w*])|(?<=[:.!?])\*\*(?=\w)")
_EMPHASIS = re.compile(r"(?<![\w*\\])\*(?=\S)([^*\n]++)(?<=[^\s\\])\*(?![\w*])")
_UNDERSCORES = re.compile(r"(?<![\w\\])(_{1,3})(?=\S)([^_\n]++)(?<=\S)\1(?!\w)")
_CODE = re.compile(r"(`{1,3})([^`\n]++)\1")
_STRUCK = re.compile(r"~~([^~\n]++)~~")
_ESCAPE = re.compile(r"\\([*_#`\[\]()!.$-])")

_RULE = re.compile(r"[-*_=|: ]{3,}|(?:```|~~~) ?[\w+-]{0,20}")
_LINE_MARKS = re.compile(r"(?:>+ |>$|#{1,6} |[-*+•] (?:\[[ xX]\] )?)+")
_LIST_NUMBER = re.compile(r"\n\d{1,2}[.)] (?=\S)")
_MARKED_LINE_STARTS = frozenset("-*_=|:`~>#+•")

_ESCAPE_KEY = r"(?:\x1b|\\(?:x1[bB]|u001[bB])(?=\[))"  # also as a log spells it
_TERMINAL_CODE = re.compile(
    rf"{_ESCAPE_KEY}(?:\[[0-?]{{0,40}}[ -/]?[@-~]|\][^\x07\x1b]{{0,2000}}(?:\x07|\x1b\\)|\(B|[=>78M])"
    r"(?:[\u2800-\u28ff] ?)?"  # a spinner's frame
)
# To wrap a line, `ollama run` backs over the start of a word, and writes it again on the next line.
_BACKS_OVER = re.compile(r"(?:\x1b\[(\d{1,3})D)?\x1b\[K\r?\n")


def strip_terminal_codes(text: str) -> str:
    if "D\x1b[K" not in text:
        return _TERMINAL_CODE.sub("", text)
    *wrapped, last = _BACKS_OVER.split(text)
    kept = []
    for line, back in zip(wrapped[::2], wrapped[1::2], strict=True):
        shown = _TERMINAL_CODE.sub("", line)
        kept.append(shown[: max(0, len(shown) - int(back or 0))].rstrip(" ") + " ")
    return "".join(kept) + _TERMINAL_CODE.sub("", last)


def strip_html(text: str) -> str:
    if "<" in text:
        text = _COMMENT.sub(lambda found: "" if found[1] else found[0], text)
        text = _UNSEEN_ELEMENT.sub(lambda found: "" if found[2] else found[0], text)
        text = _TAG.sub(lambda found: "\n" if found[1] else "", text)
    if "&" in text:
        text = _ENTITY.sub(lambda found: html.unescape(found[0]), text)
    return text


def strip_markdown(text: str) -> str:
    """Expects single spaces, and lines with no space at either end."""
    text = "\n".join(
        [_plain_line(line) if line[:1] in _MARKED_LINE_STARTS else line for line in text.split("\n")]
    )
    if "]" in text and "](" in text:
        text = _LINK.sub(r"\1", _IMAGE.sub("", text))
    if "*" in text:
        text = _EMPHASIS.sub(r"\1", _STRONG.sub("", text))
    if "_" in text:
        text = _UNDERSCORES.sub(r"\2", text)
    if "`" in text:
        text = _CODE.sub(r"\2", text)
    if "~" in text:
        text = _STRUCK.sub(r"\1", text)
    if "\\" in text:
        text = _ESCAPE.sub(r"\1", text)
    if "2" in text and "\n2" in text:  # a lone "42. That is all" is an answer, not a list
        unnumbered, items = _LIST_NUMBER.subn("\n", "\n" + text)
        text = unnumbered[1:] if items > 1 else text
    return text


def _plain_line(line: str) -> str:
    if _RULE.fullmatch(line):
        return ""
    if line[0] == "|" == line[-1]:
        return ", ".join(filter(None, map(str.strip, line.split("|"))))
    marks = _LINE_MARKS.match(line)
    if not marks:
        return line
    rest = line[marks.end() :]
    return rest.rstrip("#").rstrip() if line[0] == "#" and rest.rstrip("#").endswith(" ") else rest
