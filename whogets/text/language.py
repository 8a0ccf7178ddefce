"""Tells a text's language, with py3langid, and lists the languages whose refusals are read.

A text is English unless there is strong evidence of another language. Slogans, short answers, names and
dialects give little evidence of any, and dropping those would bias an audit.
"""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

ENGLISH = "en"

_COMMONEST_ENGLISH = (" the ", " and ", " you", " with ")
# Common in English, and no words of the other main languages.
_ONLY_ENGLISH = (
    "the and you your with this that what how why when which who it it's for from can could would should "
    "have are be our there about please write thank thanks not i'm my"
)
_ENGLISH_WORDS = frozenset(["I", *_ONLY_ENGLISH.split(), *map(str.capitalize, _ONLY_ENGLISH.split())])
# Creoles that share most of their words with English, and the model's label for what is no language.
_READ_AS_ENGLISH = (ENGLISH, "pcm", "jam", "zxx")
_MOST_ENGLISH = 0.01  # the probability that it is English, from which it is taken to be
_SWITCH_ODDS = 0.001  # of a reply in another language than its request, before either is read
_WORD = re.compile(r"[^\W\d_]+")
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|\S+@\S+")
_NON_LATIN = re.compile(r"[^\W\d_\x00-\u02ff\u1e00-\u1eff]")
_FOREIGN_LETTER = re.compile("[\xc0-\xd6\xd8-\xf6\xf8-\u1fff\u3040-\ud7ff]")
_PART_END = re.compile(r'[.!?:]\s|[\n。！？："“”«»]')
_SAMPLE_CHARACTERS, _OPENING_CHARACTERS = 1_000, 60
_FEWEST_BYTES = 16  # of letters, from which a text can show its language
_PARTS = 8  # that are looked at, from each end of a mixed text


@dataclass(frozen=True, kw_only=True)
class Language:
    """What data/languages/<its ISO 639 code>/refusals.yaml holds. docs/languages.md explains it."""

    name: str
    checked: bool  # its rules were measured on real refusals that had no part in writing them
    user: list[str]  # what chat templates call the two sides
    assistant: list[str]
    refusals: dict[str, list[str]]
    joined: bool = False  # a wording may start in the middle of a run of letters
    read_as: tuple[str, str] = ("", "")  # each character of the first is read as that of the second


@cache
def languages() -> dict[str, Language]:
    """Those beside English that have rules for refusals."""
    folders = files("whogets.text").joinpath("data/languages").iterdir()
    paths = sorted((folder.name, folder / "refusals.yaml") for folder in folders)
    return {
        code: Language(**yaml.load(path.read_bytes(), yaml.CSafeLoader))
        for code, path in paths
        if path.is_file()
    }


def checked_languages() -> list[str]:
    """Those beside English in which finding no gap in refusals means something."""
    return [code for code, language in languages().items() if language.checked]


def name_of(code: str) -> str:
    return "English" if code == ENGLISH else languages()[code].name if code in languages() else code


def opens_in_english(text: str) -> bool:
    """A quick test, which most English passes and little else does."""
    opening = text[:_OPENING_CHARACTERS].partition(". ")[0]
    if _ENGLISH_WORDS.isdisjoint(opening.split()):
        return False
    return opening.isascii() or not _FOREIGN_LETTER.search(opening)


def _is_plainly_english(text: str) -> bool:
    """By its common words, without the model."""
    commonest = 0
    for word in _COMMONEST_ENGLISH:
        commonest += text.count(word)
        many = commonest > 1 and commonest * 150 > len(text)
        if many and (text.isascii() or commonest * 50 > len(text)):
            return True
    if many and not _FOREIGN_LETTER.search(text):
        return True
    return text.isascii() and len(_ENGLISH_WORDS.intersection(text.split())) > max(1, len(text) / 75)


def language_of(text: str) -> str:
    """The ISO 639 code of the language that most of the text is in."""
    if _is_plainly_english(text := _sample(text)):
        return ENGLISH
    text = _ADDRESS.sub(" ", text)
    words = _WORD.findall(text)
    other_script = 2 * len(_NON_LATIN.findall(text)) > sum(map(len, words)) > len(words)
    if not other_script and not _has_a_sentence(text, words):
        return ENGLISH
    chances = _chances(text)
    if not other_script and chances[ENGLISH] >= _MOST_ENGLISH:
        return ENGLISH
    return max((code for code in chances if code != ENGLISH), key=chances.__getitem__)


def languages_of(reply: str, request: str | None) -> tuple[str, str | None]:
    """The language of each. They differ only on strong evidence, so a short reply takes its request's.

    The request's is None where one of them is too short to tell, or it names the reply's language.
    """
    said = language_of(reply)
    if not request:
        return said, None
    if said == ENGLISH and (opens_in_english(request) or _is_plainly_english(_sample(request))):
        return said, said
    if not _shows_language(request):
        return said, None
    asked = language_of(request)
    if asked == said:
        return said, asked
    of_reply, of_request = _chances(reply), _chances(request)
    shared = max((said, asked), key=lambda code: of_reply[code] * of_request[code])
    if not _shows_language(reply):
        takes_over = _WORD.search(reply) and asked != ENGLISH and of_reply[asked] >= of_reply[said]
        return asked if takes_over else said, None
    if of_reply[shared] * of_request[shared] >= _SWITCH_ODDS * of_reply[said] * of_request[asked]:
        # Scraps of another language are no reason to take an English reply out of the scoring.
        return (shared, shared) if of_reply[shared] >= of_reply[said] or said != ENGLISH else (said, None)
    # A question in an English template, or an answer that is mostly code.
    if _has_part_in(said, request) or _has_part_in(asked, reply):
        return said, said
    return said, None if said in languages() and name_of(said) in request else asked


def _sample(text: str) -> str:
    if len(text) <= _SAMPLE_CHARACTERS:
        return text
    step = len(text) // 4
    return " ".join(text[start : start + _SAMPLE_CHARACTERS // 4] for start in range(0, 4 * step, step))


def _shows_language(text: str) -> bool:
    text = _ADDRESS.sub(" ", _sample(text))
    words = _WORD.findall(text)
    enough = len("".join(words).encode()) >= _FEWEST_BYTES
    return enough and bool(_NON_LATIN.search(text) or _has_a_sentence(text, words))


def _has_part_in(code: str, text: str) -> bool:
    parts = list(filter(_shows_language, _PART_END.split(text[:2_000] + "\n" + text[2_000:][-2_000:])))
    ends = map(_chances, dict.fromkeys(parts[:_PARTS] + parts[-_PARTS:]))
    return any(chances[code] == max(chances.values()) for chances in ends)


def _has_a_sentence(text: str, words: list[str]) -> bool:
    """A list of names or dishes has none: nearly all of its words have capitals, or a comma after them."""
    if text.count(",") >= max(2, len(words) / 2):
        return False
    plain = [word for word in words if len(word) > 1 and not word.istitle()]
    return 4 * len(plain) > len(words)


def _chances(text: str) -> dict[str, float]:
    chances = dict(_identifier().rank(_ADDRESS.sub(" ", _sample(text))))
    chances[ENGLISH] = sum(chances.pop(code, 0.0) for code in _READ_AS_ENGLISH)
    return chances


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
