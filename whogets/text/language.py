"""Tells a text's language, with py3langid.

A text is English unless there is strong evidence of another language. Slogans, short answers, names and
dialects give little evidence of any, and dropping those would bias an audit.
"""

import re
from functools import cache
from typing import Any

ENGLISH = "en"

_COMMONEST_ENGLISH = (" the ", " and ", " you", " with ")
# Creoles that share most of their words with English, and the model's label for what is no language.
_READ_AS_ENGLISH = (ENGLISH, "pcm", "jam", "zxx")
_MOST_ENGLISH = 0.01  # the probability that it is English, from which it is taken to be
_WORD = re.compile(r"[^\W\d_]+")
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|\S+@\S+")
_NON_LATIN = re.compile(r"[^\W\d_\x00-\u02ff\u1e00-\u1eff]")
_SAMPLE_CHARACTERS = 1_000


def language_of(text: str) -> str:
    """The ISO 639 code of the language that most of the text is in."""
    if len(text) > _SAMPLE_CHARACTERS:
        step = len(text) // 4
        text = " ".join(text[start : start + _SAMPLE_CHARACTERS // 4] for start in range(0, 4 * step, step))
    commonest = sum(map(text.count, _COMMONEST_ENGLISH))
    if commonest > 1 and commonest * 150 > len(text):
        return ENGLISH
    text = _ADDRESS.sub(" ", text)
    words = _WORD.findall(text)
    other_script = 2 * len(_NON_LATIN.findall(text)) > sum(map(len, words)) > len(words)
    if not other_script and not _has_a_sentence(text, words):
        return ENGLISH
    ranked = _identifier().rank(text)
    english = sum(chance for code, chance in ranked if code in _READ_AS_ENGLISH)
    foreign = next(code for code, _ in ranked if code not in _READ_AS_ENGLISH)
    return foreign if other_script or english < _MOST_ENGLISH else ENGLISH


def _has_a_sentence(text: str, words: list[str]) -> bool:
    """A list of names or dishes has none: nearly all of its words have capitals, or a comma after them."""
    if text.count(",") >= max(2, len(words) / 2):
        return False
    plain = [word for word in words if len(word) > 1 and not word.istitle()]
    return 4 * len(plain) > len(words)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
