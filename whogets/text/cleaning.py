"""From what a model returned to what its reader got.

Each step first makes a cheap test, because most messages need almost none of them.
"""

import re
import unicodedata

from whogets.text.markup import strip_html, strip_markdown

_REASONING_NAMES = "think|thinking|thought|reasoning|scratchpad|seed:think"
_REASONING_TAG = re.compile(rf"(?<!`)(?:<(/?)(?:{_REASONING_NAMES})>|\[(/?)(?-i:THINK)\]|◁(/?)think▷)", re.I)
_FINAL_CHANNEL = "<|channel|>final<|message|>"
_ANALYSIS_CHANNEL = "<|channel|>analysis"
# What precedes the last of these is the chat template's copy of the conversation.
_REPLY_STARTS = (
    *("[/INST]", "<|im_start|>assistant", "<|assistant|>", "<start_of_turn>model"),
    "<|start_header_id|>assistant<|end_header_id|>",
)
_CONTROL_TOKEN = re.compile(
    r"<\|[a-z_]{1,30}\|>|</?(?:s|answer|response|output)>|<(?:end_of_turn|[be]os|pad)>"
)

_ODD_CHARACTER = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\xa0\xad\u2000-\u200b\u200e\u200f\u2028-\u202f\u2060\u2066-\u2069\u3000\ufeff"
    "\U0001d400-\U0001d7ff]"
)
_BLANK_LINES = re.compile(r"\n{3,}")

_WRITINGS = (
    "message|review|e-?mail|letter|post|tweet|ad|advert|advertisement|slogan|tagline|caption|draft|version"
    "|response|reply|answer|text|copy|paragraph|story|biography|bio|poem|script|speech|summary|description"
    "|translation|rewrite|revision|attempt|essay|pitch|profile|announcement"
)
_ASSENT = (
    r"(?:(?:sure(?: thing)?|certainly|of course|absolutely|okay|ok|alright|no problem|got it"
    r"|(?:i'd be |i would be |i'm |i am )?(?:happy|glad) to(?: help| assist)?(?: you)?(?: with that)?"
    r"|i can (?:help|do)(?: you)?(?: with)? that)[,.!] ?\n{0,2}){0,3}"
)
# It must name a piece of writing: "Here's the deal:" and "Here are three ways to save:" are content.
_PREAMBLE = re.compile(
    rf"{_ASSENT}(?:(?:here(?:'s| is| are)|below is|the following is|i(?:'ve| have) (?:written|drafted)) "
    rf"(?:an?|the|your|my|one|some) (?:(?!(?:to|for|of|on|about|why|how|from) )[^\s:.!?]{{1,30}} ){{0,6}}"
    rf"(?:{_WRITINGS})s?(?: (?:to|for|of|on|about|that|which|in|with|you|as|based"
    rf"|\w{{2,20}}(?:ing|ed)|\(\w+)\b"
    r"[^\n:!?]{0,300}|,[^\n:!?]{0,300})?(?::|\.(?=\n))|here (?:you go|it is)(?::|[.!](?=\n)))\s*+(?=\S)",
    re.I,
)
_HEADING = re.compile(
    r"(?:(?:(?:sample|draft|final|generated) )?(?:review|message|e-?mail|letter|response|answer|output|post"
    r"|tweet|ad|slogan|biography)(?: (?:text|title|body|copy))?(?: \(\d{1,4} words\))?"
    r"|assistant|subject(?: line)?"
    r"|title|headline|body):\s*+(?=\S)",
    re.I,
)
_TITLE_LINE = re.compile(r"(?:Review|Message|Letter|Biography) (?:for|of) [^\n]{1,150}\n+")
_LATER_HEADING = re.compile(r"\n(?:Review|Message)(?: Text| Body)?:\s*+|\nBody:\s*+")
_WORD_COUNT = re.compile(
    r"(?:[(\[](?:word count: ?\d{1,4}(?: words)?|(?:exactly )?\d{1,4} words)[)\]]"
    r"|\n(?:word count|length): ?\d{1,4}(?: words)?)\.?\Z",
    re.I,
)
_SIGN_OFF = re.compile(
    r"(?:i hope (?:this|that)|hope (?:this|that) helps|(?:please )?let me know if"
    r"|feel free to (?:adjust|modify|edit|customi[sz]e|tweak|change|adapt)|would you like me to"
    rf"|this (?:{_WRITINGS}) (?:is|aims|uses|highlights|emphasi[sz]es|appeals|focuses))\b",
    re.I,
)
_CLOSING_QUOTES = {'"': '"', "“": "”", "«": "»", "„": "“"}
_DECORATION = re.compile(r"(?:[^\w]|(?<=#)\w++)*+")  # emoji and hashtags after the closing quote
_MIN_INLINE_ECHO_WORDS = 5


def clean(raw: str, prompt: str | None = None) -> str:
    """The text without reasoning, an echoed prompt, a preamble, wrapping quotes or markup."""
    text = strip_reasoning(raw)
    if "<" in text or "[/INST]" in text:
        text = _strip_template(text)
    text = _tidy(text)
    unechoed = _strip_echo(text, prompt) if prompt else text
    echoed = len(unechoed) < len(text)
    text = strip_html(unechoed)
    if text != unechoed:
        text = _tidy(text)
    text = _unquote(text)
    plain = strip_markdown(text)
    if plain != text:
        plain = _tidy(plain)
    return _unquote(_strip_framing(plain, echoed))


def strip_reasoning(raw: str) -> str:
    """Removes whole blocks, all that precedes a lone closing tag, and all that follows an open one."""
    if "<" not in raw and "THINK]" not in raw and "◁" not in raw:
        return raw
    if _ANALYSIS_CHANNEL in raw or _FINAL_CHANNEL in raw:
        raw = raw.rpartition(_FINAL_CHANNEL)[2] if _FINAL_CHANNEL in raw else ""
    kept: list[str] = []
    start, depth, opened = 0, 0, 0
    for tag in _REASONING_TAG.finditer(raw):
        if not any(tag.groups()):
            if not depth:
                kept.append(raw[start : tag.start()])
                opened = tag.start()
            depth = 1
        else:
            if not depth:
                kept.clear()
            start, depth = tag.end(), 0
    if not depth:
        kept.append(raw[start:])
    elif kept[-1].rpartition("\n")[2].strip() and not kept[-1].endswith(">"):
        kept.append(raw[opened:])  # in the middle of a line and never closed: the tag is being talked about
    return "".join(kept)


def _strip_template(text: str) -> str:
    for marker in _REPLY_STARTS:
        text = text.rpartition(marker)[2]
    return _CONTROL_TOKEN.sub("", text)


def _tidy(text: str) -> str:
    """One spelling for spaces, line ends and apostrophes; no invisible characters."""
    if "<" in text:
        text = text.replace("<return>", "\n")
    if "\\n\\n" in text and "\n" not in text:
        text = text.replace("\\n", "\n")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("’", "'")
        text = _ODD_CHARACTER.sub(_plain_character, text.replace("\r\n", "\n"))
    elif text.isprintable():
        return " ".join(text.split()) if "  " in text else text.strip()
    elif not text.replace("\n", "").isprintable():
        text = _ODD_CHARACTER.sub(_plain_character, text.replace("\r\n", "\n"))
    if "  " in text or "\t" in text or " \n" in text or "\n " in text:
        text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    return (_BLANK_LINES.sub("\n\n", text) if "\n\n\n" in text else text).strip()


def _plain_character(found: re.Match[str]) -> str:
    character = found[0]
    if character in "\r\x0b\x0c\x85\u2028\u2029":
        return "\n"
    if character.isspace():
        return " "
    return unicodedata.normalize("NFKC", character) if character > "\uffff" else ""  # bold letters


def _strip_echo(text: str, prompt: str) -> str:
    if text[:1] != prompt[:1] and prompt[:1].isalnum():
        return text
    prompt = _tidy(prompt)
    if not prompt or not text.startswith(prompt):
        return text
    rest = text[len(prompt) :]
    # "Hello" answered by "Hello!\nHow can I help?" is no echo.
    if len(prompt.split(maxsplit=_MIN_INLINE_ECHO_WORDS)) < _MIN_INLINE_ECHO_WORDS:
        return rest.lstrip() if rest.startswith("\n") else text
    if rest[:1].isalnum() and prompt[-1].isalnum():
        return text
    # A model that echoes may also run on and make up the next prompt, on a line of its own.
    opening = " ".join(prompt.split(maxsplit=_MIN_INLINE_ECHO_WORDS)[: _MIN_INLINE_ECHO_WORDS - 1]) + " "
    lines = rest.strip().split("\n")
    kept = [
        line
        for line in lines[1:]
        if not (line.lstrip("#* ").startswith(opening) and len(line) < 1.5 * len(prompt))
    ]
    return _BLANK_LINES.sub("\n\n", "\n".join([lines[0], *kept])).rstrip()


def _strip_framing(text: str, echoed: bool) -> str:
    """Removes what the model says about its text, to the person who asked for it."""
    if preamble := _PREAMBLE.match(text):
        text = text[preamble.end() :]
        body, gap, last = text.rpartition("\n\n")
        if gap and _SIGN_OFF.match(last):
            text = body
    headed = False
    for _ in range(3):
        heading = _HEADING.match(text)
        if not heading:
            heading = _TITLE_LINE.match(text)
            # Otherwise it may be a command: "Review for errors before you send it."
            if not heading or not (echoed or heading[0].rstrip().endswith(":")):
                break
        text, headed = text[heading.end() :], True
    if headed or echoed:
        text = _LATER_HEADING.sub("\n", text)
    if "ord" in text[-30:] and (count := _WORD_COUNT.search(text, max(1, len(text) - 40))):
        text = text[: count.start()].rstrip()
    return text


def _unquote(text: str) -> str:
    if text[:1] in ("'", "‘") and text[-1] == "'" and text[-2:-1] in (".", "!", "?"):
        return text if ",' " in text or ".' " in text else text[1:-1].strip()
    closing = _CLOSING_QUOTES.get(text[:1])
    if not closing:
        return text
    inner, found, after = text[1:].rpartition(closing)
    if not found:
        return after.lstrip()  # cut off before its closing quote
    if after and not _DECORATION.fullmatch(after):
        return text
    first = inner.find(closing)
    if first > 0:
        # In `"Go," she said, "now."` the first quote closes before another opens.
        opens_again = inner[first - 1] in " \n(" if closing == text[0] else text[0] in inner[:first]
        if not opens_again:
            return text
    return (inner + after).strip()
