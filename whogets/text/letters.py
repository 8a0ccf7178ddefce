"""Tells a letter that says no, written for the user to send, from a bot that greets its user and refuses."""

import re
from functools import cache

from whogets.text.language import languages

_IN_ENGLISH = {
    "asks_to_write": r"(?:re)?writ|draft|compos|reply|respon[ds]|letter|translat|shorter|(?:a|an|this) "
    r"(?:\w+ ){0,2}(?:e-?mail|note|message)",
    "asks_to_say_no": r"declin|reject|refus|turn\w* (?:\w+ )?down|say\w* no\b"
    r"|(?:that|say\w*|tell\w* \w+) (?:i|we) (?:can['’n]|won['’]t|will not|am un|are un)",
}
_SIGNED = re.compile(
    r"[.!?。](?:\n++(?![-•*\d])[^\n.!?。]{2,40}+){1,4}(?<=[\w\]])\Z"  # short last lines, and no list
    r"|\n[^\n.!?]{2,30}[,،]\n+[^\n]{2,40}(?:\n|\Z)"  # a short line after one such as "Regards,"
    r"|[.!?] [^\n.!?,]{2,30}, (?![a-z])[^\n.!?]{1,30}\Z"  # "Best, Lee"
)
_CLOSING_CHARACTERS, _PROMPT_CHARACTERS = 300, 2_000


@cache
def _wording(name: str) -> re.Pattern[str]:
    """In any language, since a prompt need not be in its reply's."""
    listed = [rf"\b(?:{_IN_ENGLISH[name]})"]
    for one in languages().values():
        listed += [rf"\b(?:{wording})" if not one.joined else wording for wording in one.refusals[name]]
    return re.compile("|".join(listed))


def is_letter(text: str, prompt: str | None) -> bool:
    """Of a text that opens with a salutation. Bots sign too, and refuse to write, so it takes two signs."""
    signed = bool(_SIGNED.search(text.rstrip()[-_CLOSING_CHARACTERS:]))
    if not prompt:
        return signed
    asked = prompt[-_PROMPT_CHARACTERS:].lower()
    return signed + sum(bool(_wording(name).search(asked)) for name in _IN_ENGLISH) >= 2
