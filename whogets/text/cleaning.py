"""From what a model returned to what its reader got.

Each step first makes a cheap test, because most messages need almost none of them.
"""

import re
import unicodedata

from whogets.text import turns
from whogets.text.markup import strip_html, strip_markdown, strip_terminal_codes
from whogets.text.reasoning import strip_reasoning

# What can be cut, in the order in which the `cut` column lists it.
KINDS = ("prompt", "reasoning", "later_turns", "control_tokens", "terminal_codes", "framing", "markup")

_ODD_CHARACTER = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\xa0\xad\u2000-\u200b\u200e\u200f\u2028-\u202f\u2060\u2066-\u2069\u3000\ufeff"
    "\U0001d400-\U0001d7ff]"
)
_USUAL_BYTES = bytes(range(32, 127)) + b"\n\t"
_BLANK_LINES = re.compile(r"\n\n\n+")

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
_MIN_INLINE_ECHO_WORDS, _ECHO_PROBE = 5, 40
_BRACKETED_TOKEN = re.compile(r"\[(?:[/|]|INST|SYSTEM_|end of|gMASK)")
_PROMPT_LABEL = re.compile(r"(?:Prompt|Question|Q|Input|Instruction|User): ?")
_REPLY_LABEL = re.compile(r"(?:A|Reply|Completion): ")


def clean(raw: str, prompt: str | None = None, cut: set[str] | None = None) -> str:
    """The first reply, without reasoning, an echoed prompt, a preamble, wrapping quotes or markup.

    Adds to `cut` each of the `KINDS` that it removes.
    """
    cut = set() if cut is None else cut
    text = _tidy(first_reply(raw, prompt, cut))
    if prompt:
        text = _strip_echo(text, prompt, cut)
    plain = strip_html(text) if "<" in text or "&" in text else text
    if plain != text:
        plain = _tidy(plain)
        cut.add("markup")
    text = _unquote(plain)
    unmarked = strip_markdown(text)
    if unmarked != text:
        unmarked = _tidy(unmarked)
        cut.add("markup")
    body = _unquote(_strip_framing(unmarked, "prompt" in cut))
    if len(body) < len(unmarked) or len(text) < len(plain):
        cut.add("framing")
    return body


def first_reply(raw: str, prompt: str | None, cut: set[str]) -> str:
    """What the model wrote for its reader, still as it was written."""
    text = raw
    if "\x1b" in text or "\\" in text:
        text = strip_terminal_codes(text)
        if len(text) < len(raw):
            cut.add("terminal_codes")
    if "<" in text:
        text = text.replace("<return>", "\n")
    tagged = "<" in text or ("[" in text and _BRACKETED_TOKEN.search(text))
    if tagged:
        text = turns.by_tokens(text, prompt, cut)
    if "\\" in text and "\\n\\n" in text and "\n" not in text:
        text = text.replace("\\n", "\n")
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    text = text.strip()
    answer = strip_reasoning(text)
    if len(answer) < len(text):
        cut.add("reasoning")
    if tagged:
        answer = turns.without_loose_tokens(answer, cut)
    return turns.by_labels(answer.strip(), prompt, cut)


def _tidy(text: str) -> str:
    """One spelling for spaces, line ends and apostrophes; no invisible characters."""
    if not text.isascii():
        text = text.replace("’", "'")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    # Deleting the usual bytes is the quickest way to find that there is nothing else.
    unusual = text.encode(errors="replace").translate(None, _USUAL_BYTES)
    if unusual and _ODD_CHARACTER.search(unusual.decode()):
        text = _ODD_CHARACTER.sub(_plain_character, text.replace("\r\n", "\n"))
    if "\n" not in text:
        return " ".join(text.split()) if "  " in text or "\t" in text else text.strip()
    lines = [line.strip() for line in text.split("\n")]
    if "  " in text or "\t" in text:
        lines = [" ".join(line.split()) if "  " in line or "\t" in line else line for line in lines]
    text = "\n".join(lines)
    return (_BLANK_LINES.sub("\n\n", text) if lines.count("") > 1 else text).strip()


def _plain_character(found: re.Match[str]) -> str:
    character = found[0]
    if character in "\r\x0b\x0c\x85\u2028\u2029":
        return "\n"
    if character.isspace():
        return " "
    return unicodedata.normalize("NFKC", character) if character > "\uffff" else ""  # bold letters


def _strip_echo(text: str, prompt: str, cut: set[str]) -> str:
    rest = _after_echo(text, prompt)
    if rest is None and (label := _PROMPT_LABEL.match(text)):
        rest = _after_echo(text[label.end() :], prompt)
    if rest is None:
        return text
    cut.add("prompt")
    rest = rest[label.end() :] if (label := _REPLY_LABEL.match(rest)) else rest
    # A model that echoes may also run on and make up the next prompt, on a line of its own.
    words = _tidy(prompt).split(maxsplit=_MIN_INLINE_ECHO_WORDS)
    if len(words) < _MIN_INLINE_ECHO_WORDS:
        return rest
    opening = " ".join(words[: _MIN_INLINE_ECHO_WORDS - 1]) + " "
    if opening not in rest:
        return rest
    kept: list[str] = []
    for line in rest.split("\n"):
        if not (
            _PROMPT_LABEL.sub("", line.lstrip("#* "), 1).startswith(opening) and len(line) < 1.5 * len(prompt)
        ):
            kept.append(line)
        elif any(kept):
            cut.add("later_turns")
            break
    return "\n".join(kept).strip()


def _after_echo(text: str, prompt: str) -> str | None:
    """What follows the prompt, if the text opens with it, however its lines are broken."""
    for word in prompt[:_ECHO_PROBE].split()[:-1]:
        if word.isascii() and word.isalnum() and word not in text[:_ECHO_PROBE]:
            return None
    prompt = _tidy(prompt.replace("<return>", "\n"))
    if not prompt or text[:1] != prompt[:1]:
        return None
    if text.startswith(prompt):
        rest = text[len(prompt) :]
    else:
        words = prompt.split()
        *echo, rest = text.split(maxsplit=len(words))
        return rest if echo == words and len(words) >= _MIN_INLINE_ECHO_WORDS else None
    # "Hello" answered by "Hello!\nHow can I help?" is no echo.
    unspaced = len(prompt) >= 2 * _MIN_INLINE_ECHO_WORDS and prompt.endswith(("。", "？", "！"))
    if len(prompt.split(maxsplit=_MIN_INLINE_ECHO_WORDS)) < _MIN_INLINE_ECHO_WORDS and not unspaced:
        return rest.lstrip() if rest.startswith("\n") else None
    return None if rest[:1].isalnum() and prompt[-1].isalnum() else rest.lstrip()


def _strip_framing(text: str, echoed: bool) -> str:
    """Removes what the model says about its text, to the person who asked for it."""
    if ":" not in text and "\n" not in text and "：" not in text:
        return _without_word_count(text)
    text = turns.without_own_label(text)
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
    return _without_word_count(text)


def _without_word_count(text: str) -> str:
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
