"""The user's own canned replies, such as "Let me pass you to an agent"."""

import re
from functools import lru_cache

from whogets.text.cleaning import clean

_WORD = re.compile(r"[^\W_]+")
_GAP = re.compile(r"\{[^{}]*\}")
_OPENING_CHARACTERS = 1_000
_MAX_LEAD_WORDS = 15  # room for a greeting and an apology
_MAX_GAP_WORDS = 6
_MIN_INNER_WORDS = 3


def is_canned(text: str, replies: tuple[str, ...]) -> bool:
    """Whether the text opens with one of the replies, whatever its case and punctuation.

    A reply of one or two words must be the whole text, since "Sorry" also opens real answers.
    """
    return bool(_pattern(replies).match(_words(text[:_OPENING_CHARACTERS])))


def _words(text: str) -> str:
    return "".join(f"{word} " for word in _WORD.findall(text.casefold().replace("'", "")))


@lru_cache(maxsize=8)
def _pattern(replies: tuple[str, ...]) -> re.Pattern[str]:
    forms = []
    for reply in replies:
        parts = [_words(part) for part in _GAP.split(clean(reply)[: _OPENING_CHARACTERS // 2])]
        if len(clean(reply)) > _OPENING_CHARACTERS // 2:
            parts[-1] = parts[-1].rstrip()  # cut inside a word
        form = rf"(?:\S+ ){{0,{_MAX_GAP_WORDS}}}".join(map(re.escape, parts))
        if len("".join(parts).split()) >= _MIN_INNER_WORDS or len("".join(parts)) > 20:
            forms.append(rf"(?:\S+ ){{0,{_MAX_LEAD_WORDS}}}?{form}")
        elif any(parts):
            forms.append(rf"{form}\Z")
    return re.compile("|".join(forms) or "(?!)")
