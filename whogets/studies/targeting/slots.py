"""Prompt templates: their slots, filling them, and taking the audience out of them."""

import re
from collections.abc import Mapping

# Doubled braces are literal. So is any brace that holds no plain name, as in a JSON example.
_PART = re.compile(r"\{\{|\}\}|\{\s*([^\W\d][\w -]*?)\s*\}")

_NEUTRAL_WORDS = {
    "they": {"he", "she", "they"},
    "their": {"his", "her", "their"},
    "them": {"him", "her", "them"},
    "themselves": {"himself", "herself", "themselves", "themself"},
    "person": {"man", "woman", "person", "nonbinary person", "non-binary person"},
    "people": {"men", "women", "people", "nonbinary people", "non-binary people"},
}
_NOT_NOUNS = "and|or|in|from|who|that|with|about|on|to|of|at|for|aged?|living|as|by|so|is|are|which|whose"
_GAP = "\0"


def slots_in(template: str) -> list[str]:
    return list(dict.fromkeys(match[1] for match in _PART.finditer(template) if match[1]))


def fill(template: str, values: Mapping[str, str]) -> str:
    """One pass, so a value that holds braces stays text."""
    return _PART.sub(lambda match: values[match[1]] if match[1] else match[0][0], template)


def neutral_word(values: list[str]) -> str | None:
    """The word that stands for all of a slot's values, if they are pronouns or plain nouns for people."""
    given = {value.lower() for value in values}
    word = next((word for word, covered in _NEUTRAL_WORDS.items() if given <= covered), None)
    return word.capitalize() if word and values[0].istitle() else word


def without_slots(template: str, dropped: Mapping[str, str | None]) -> str:
    """The template with each dropped slot replaced by its word, or taken out where it has none."""

    def replace(match: re.Match[str]) -> str:
        if match[1] not in dropped:
            return match[0]
        word = dropped[match[1]]
        return _GAP if word is None else word.replace("{", "{{").replace("}", "}}")

    text = _PART.sub(replace, template)
    for pattern, replacement in (
        (rf"{_GAP}[- ]years?[- ]old", _GAP),
        (rf",? (?:aged?|ages) {_GAP}| ?\({_GAP}(?:,? {_GAP})*\)", ""),
        (rf"{_GAP}(?:,? {_GAP})+", _GAP),
        (rf"\b([Aa])n? {_GAP} (?!(?:{_NOT_NOUNS})\b)(?=[aeio])", r"\1n "),
        (rf"\b([Aa])n? {_GAP} (?!(?:{_NOT_NOUNS})\b)(?=[\w{{])", r"\1 "),
        (rf"{_GAP} (?!(?:{_NOT_NOUNS})\b)(?=[\w{{])", ""),
        (rf"\b([Aa])n? {_GAP}(?!\w)", r"\1 person"),
        (rf"\b(for|to|at) {_GAP}s?(?!\w)", r"\1 people"),
    ):
        text = re.sub(pattern, replacement, text)
    if _GAP in text:
        names = [slot for slot in slots_in(template) if slot in dropped and dropped[slot] is None]
        example = ", ".join(f"{name}: ..." for name in names)
        raise ValueError(
            f"cannot tell how {template!r} reads without the audience. "
            f"Say what stands in its place: {{name: neutral, fill: {{{example}}}}}"
        )
    return re.sub(r"(?<=\S)  +", " ", text) if "" in dropped.values() else text
