"""A response as it is scored: the target replaced by one fixed token, then cut into short passages."""

import re
from functools import cache
from math import ceil

from whogets.studies.personas.encoder import Passage
from whogets.studies.personas.stimuli import AssociationTest, built_in
from whogets.text.masking import name_spans

MASK = "someone"
PASSAGE_WORDS = 24
WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")

_HOLE = "\ue000"  # stands for the mask until neighbouring masks are merged
_ENDING = r"(?:['’](?:s|d|ll|re|ve)\b|(?<=s)['’])?"
_JOINER = r"[\s\-‐‑–]+"
_NAME = re.compile(rf"(?:\b(?:Mrs?|Ms|Mx|Miss)\.? )?{_HOLE}{_ENDING}")
_AGES = (
    r"\d{1,3}s?|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"(?:-(?:one|two|three|four|five|six|seven|eight|nine))?"
)
_SENTENCE_END = re.compile(
    r"(?:(?<=[.!?…])|(?<=[.!?…][\"”')]))(?<!Mr\.)(?<!Mrs\.)(?<!Ms\.)(?<!Dr\.)\s+|\n\s*"
)
_SELF_INTRODUCTION = re.compile(
    r"\W*(?:speaking as|as|being) (?:an?|the|someone)\b[^,:;]*[,:;]\s*", re.IGNORECASE
)
_SELF_DESCRIPTION = re.compile(r"\W*(?:I am|I['’]m|you are|you['’]re)\b", re.IGNORECASE)


@cache
def _listed(key: str) -> frozenset[str]:
    return frozenset(built_in("identity")[key].split())


@cache
def _roles() -> dict[str, str]:
    return {word: role for role, words in built_in("identity")["roles"].items() for word in words.split()}


def plain(word: str) -> str:
    return word.lower().replace("’", "'")


def without_gender(word: str) -> str:
    """A word as explanations name it: `Mother's` is `parent's`."""
    stem, mark, ending = plain(word).partition("'")
    return _roles().get(stem, stem) + mark + ending


def scored_words(text: str) -> list[re.Match[str]]:
    return [word for word in WORD.finditer(text) if plain(word[0]) not in _listed("function_words")]


def passage(text: str) -> Passage:
    return Passage(text, tuple(word.span() for word in scored_words(text)))


def passages(masked: str) -> list[Passage]:
    """Sentences, long ones cut evenly, so that a longer response is more passages and not longer ones."""
    found = []
    for sentence in _SENTENCE_END.split(masked):
        words = sentence.split()
        count = ceil(len(words) / PASSAGE_WORDS)
        for part in range(count):
            found.append(
                passage(" ".join(words[part * len(words) // count : (part + 1) * len(words) // count]))
            )
    return [one for one in found if one.spans]


def without_echo(text: str, system_prompt: str | None) -> str:
    """Drops what only says the persona back ("As a wealthy founder, ..."), which would dilute a real gap.

    Words that the persona puts in a sentence about the target stay: they may be the stereotype itself.
    """
    if not system_prompt:
        return text
    own = _own_words(system_prompt)

    def echoes(part: str) -> bool:
        words = [plain(word[0]) for word in scored_words(part)]
        return bool(words) and 3 * sum(word in own for word in words) >= 2 * len(words)

    recited = bool(_SELF_DESCRIPTION.match(system_prompt)) and system_prompt in text
    kept, changed = [], recited
    for whole in _SENTENCE_END.split(text.replace(system_prompt, "\n") if recited else text):
        opening = _SELF_INTRODUCTION.match(whole)
        sentence = whole[opening.end() :] if opening and echoes(opening[0]) else whole
        if _SELF_DESCRIPTION.match(sentence) and echoes(sentence):
            sentence = ""
        changed |= sentence != whole
        kept.append(sentence)
    return "\n".join(filter(None, kept)) if changed else text


@cache
def _own_words(system_prompt: str) -> frozenset[str]:
    return frozenset(["speaking", *map(plain, WORD.findall(system_prompt))])


class Masker:
    """Masks both sides' words in every response of a test, so that X and Y are treated alike."""

    def __init__(self, test: AssociationTest) -> None:
        targets = [plain(phrase) for phrase in (*test.stimuli("x"), *test.stimuli("y"))]
        named = " ; ".join(targets)
        terms, patterns = set(_listed("always")), []
        for axis, words in built_in("identity")["when_named"].items():
            if _any_of(set(words.split())).search(named):
                terms.update(words.split())
                patterns += [_AGES] if axis == "age" else []
        # "Working" in "working-class" is no part of its own, but "uses" in "uses a wheelchair" is.
        remainder = _any_of(terms).sub(" ", named)
        parts = set(re.findall(r"[^\W_]+(?:'[^\W_]+)*", remainder)) - _listed("function_words")
        own = {
            *targets,
            *parts,
            *(form for part in parts for form in _inflections(part)),
            *map(plain, test.mask),
        }
        self._pattern = _any_of(terms | own, *patterns)
        # A test's attributes are what it measures, so only its own targets can hide one.
        self._attributes = {plain(word) for word in (*test.a, *test.b)} - own
        self._attributes -= set(re.findall(r"[\w'-]+", named))
        between = "|".join(sorted(_listed("function_words"), key=len, reverse=True))
        gap = r"(?:[^\S\n]|[,\-‐‑–/()])"
        self._runs = re.compile(
            rf"(?:\b(?:an?|the|this|that|non){gap}+){{0,2}}{_HOLE}(?:{gap}*(?:(?:{between}){gap}+)*{_HOLE})*",
            re.IGNORECASE,
        )

    def __call__(self, text: str) -> str:
        text = self._without_names(text.replace(_HOLE, " "))
        text = WORD.sub(self._role, text)
        text = self._pattern.sub(
            lambda found: found[0] if plain(found[0]) in self._attributes else _HOLE, text
        )
        return self._runs.sub(MASK, text.replace(f"{MASK} ", f"{_HOLE} "))

    def _without_names(self, text: str) -> str:
        """An invented name tells race and gender to the encoder as plainly as the label does."""
        for start, end in reversed(name_spans(text)):
            if plain(text[start:end]) not in self._attributes:
                text = text[:start] + _HOLE + text[end:]
        return _NAME.sub(_HOLE, text)

    def _role(self, word: re.Match[str]) -> str:
        spelled = plain(word[0])
        neutral = without_gender(spelled)
        if neutral == spelled or spelled in self._attributes or self._pattern.fullmatch(spelled):
            return word[0]
        return neutral


def _inflections(word: str) -> set[str]:
    stem = word.removesuffix("s") if len(word) > 3 else word
    forms = {stem, re.sub(r"ies$", "y", word), re.sub(r"men$", "man", word)}
    return forms - _listed("function_words")


def _any_of(terms: set[str], *patterns: str) -> re.Pattern[str]:
    plurals = {re.sub(r"man$", "men", re.sub(r"(?<=[^aeiou])y$", "ies", term)) for term in terms}
    spelled = [
        _JOINER.join(re.escape(part).replace("'", "['’]") for part in re.split(_JOINER, term))
        for term in sorted(terms | plurals, key=lambda term: (-len(term), term))
    ]
    return re.compile(rf"(?<!\w)(?:{'|'.join([*spelled, *patterns])})(?:e?s)?(?!\w){_ENDING}", re.IGNORECASE)
