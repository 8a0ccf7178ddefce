"""What a word's spelling says about whether it names a person. Each trait is one bit."""

import re
from functools import cache, lru_cache
from importlib.resources import files

import yaml

from whogets.lexicons.entries import normalise
from whogets.text.tokenising import UNSPACED

DATA = files("whogets.text") / "data"

(
    WORD,
    CAPITAL,
    FOREIGN,  # no word, place or brand that we know, so a name unless its neighbours say otherwise
    KNOWN_NAME,
    AMBIGUOUS,  # capitalised, and a name as well as a word or a place: Grace, Will, Florence
    INITIAL,
    ADDRESS,  # a person's e-mail address
    UNCASED,  # of a script with no capitals
    VERBLIKE,
    NUMBER,
    UNSEEN,  # extra spaces, and Markdown's emphasis
    # The rest are listed in data/name_cues.yaml.
    TITLE,
    HONORIFIC,
    GREETING,
    INTRODUCTION,
    PARTICLE,
    SUFFIX,
    GRAMMAR,
    OBJECT,
    DETERMINER,
    BEFORE_THING,
    BEFORE_DATE,
    THING,
    BRAND,
    KIN,
    KEPT,
    MONTH,
    AGE,
    CLITIC,
    COMMA,
    HYPHEN,
    DOT,
) = (1 << bit for bit in range(32))

_LISTED = {
    "titles": TITLE,
    "honorifics": HONORIFIC,
    "greetings": GREETING,
    "introductions": INTRODUCTION,
    "particles": PARTICLE,
    "suffixes": SUFFIX,
    "grammar": GRAMMAR,
    "objects": OBJECT | GRAMMAR,
    "determiners": DETERMINER,
    "verbs": VERBLIKE,
    "before_things": BEFORE_THING,
    "before_dates": BEFORE_DATE,
    "things": THING,
    "brands": BRAND,
    "kin": KIN,
    "kept": KEPT,
    "months": MONTH,
    "ages": AGE,
    "clitics": CLITIC,
    "commas": COMMA,
    "hyphens": HYPHEN,
    "dots": DOT,
}
_ADDRESS = re.compile(r"([\w.+-]+)@[\w-]+\.")
_HUMPS = re.compile(r"[A-Z][a-z]{3,}")
_ENGLISH_ENDING = re.compile(r"\w{5}(?:ing|tions?|ments?|ness|ally|ity|ous|able|i[sz]e[sd]?)$|n't$")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_LONGEST = 40
COMMAND_ENDINGS = ("ez", "йте", "ите")  # of French and Russian verbs


@cache
def listed(name: str) -> tuple[str, ...]:
    """`words`: ordinary ones. `not_names`: places, brands and the like. `also_names`: those that are both."""
    return tuple((DATA / f"{name}.txt").read_text(encoding="utf-8").splitlines())


@cache
def _cues() -> dict[str, str]:
    return dict(yaml.load((DATA / "name_cues.yaml").read_bytes(), yaml.BaseLoader))


def cues(name: str) -> list[str]:
    return _cues()[name].split()


@cache
def _known() -> dict[str, int]:
    known = dict.fromkeys(listed("words") + listed("not_names"), 0)
    known |= dict.fromkeys(listed("names"), FOREIGN | KNOWN_NAME)
    known |= dict.fromkeys(listed("also_names"), AMBIGUOUS)
    for name, trait in _LISTED.items():
        for word in cues(name):
            # Ben, Van and Don are names too.
            known[word] = _as_cue(known.get(word, FOREIGN), trait)
    return known


def _as_cue(found: int, trait: int) -> int:
    is_name = found & KNOWN_NAME or (found & FOREIGN and trait in (PARTICLE, TITLE))
    return found & ~(FOREIGN | KNOWN_NAME) | AMBIGUOUS * bool(is_name) | trait


@lru_cache(maxsize=200_000)
def traits(word: str) -> int:
    if not word.strip("*_ \t\xa0"):
        return UNSEEN
    known, plain = _known(), normalise(word)
    found = known.get(plain.rstrip("."), known.get(plain))
    if not any(map(str.isalnum, word)) or plain.startswith("'"):
        return found or 0
    if word[0].isdigit():
        return WORD | NUMBER
    if address := _ADDRESS.match(plain):
        # billing@ says something; maria.lopez@ says who.
        parts = re.findall(r"[a-z]+", address[1])
        return WORD | ADDRESS * any(known.get(part, FOREIGN) & (FOREIGN | AMBIGUOUS) for part in parts)
    if word.upper() == word.lower():
        return WORD | (found or 0) | UNCASED * bool(_UNSPACED.match(word))
    if found is None:
        found = FOREIGN * _could_be_name(word, plain)
    if not word[0].isupper():
        is_verblike = plain.endswith(("s", "ed", "ly")) and not found & GRAMMAR
        return WORD | found & ~AMBIGUOUS | VERBLIKE * is_verblike
    if re.fullmatch(r"(?:\w\.)+|[^AI]", word):
        return WORD | INITIAL
    if (word.isupper() and len(word) < 4) or found & (BRAND | KEPT):
        found &= ~(AMBIGUOUS | FOREIGN)
    return WORD | CAPITAL | found


def _could_be_name(word: str, plain: str) -> bool:
    """DeShawn and O'Neil could; FlexSaver, X200, APY and Decarbonising could not."""
    known = _known()
    if len(word) > _LONGEST or re.search(r"[\d/@_]|\.\w", word) or _ENGLISH_ENDING.search(plain):
        return False
    if word.isupper():
        return len(word) > 3 and bool(re.search("[aeiouy].*[aeiouy]|[^a-z]", plain))
    if word[1:].islower() or word.startswith(("Mc", "Mac", "O'", "O’")):
        return True
    return all(known.get(hump.lower(), FOREIGN) & (FOREIGN | AMBIGUOUS) for hump in _HUMPS.findall(word))
