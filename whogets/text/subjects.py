"""What a figure is an amount of, by the words near it."""

import re
from functools import cache
from importlib.resources import files

import yaml

OTHER = "other"
SENTENCE_END = re.compile(r"[.!?;](?=\s|$)|\n")
CLAUSE_END = re.compile(r"[,(]|\b(?:and|but|or|with|plus|when|if)\b")
WORD = re.compile(r"[^\W\d_]+")
_OWN_NOUN = re.compile(
    r"\b(?:an?|the|your|our) (?:[a-z]+ )?([a-z]{4,20}) (?:of|is) (?:about |around |up to )?$"
)


def subject_of(kind: str, before: str, after: str) -> str:
    """The nearest cue decides: just after the amount, then before it, then later in its clause."""
    later, earlier = WORD.findall(CLAUSE_END.split(after)[0]), WORD.findall(before)
    places = [
        *(later[place : place + size] for place in range(2) for size in (2, 1)),
        *(earlier[max(0, end - size) : end] for end in range(len(earlier), 0, -1) for size in (2, 1)),
        *(later[place : place + size] for place in range(2, 7) for size in (2, 1)),
    ]
    keys = [" ".join(words) for words in places]
    if later[:1] == ["of"]:  # "30% of homes" is a share, whatever else the sentence speaks of
        keys = later[1:3] if kind != "percent" else []
    for listed in cues()[kind]:
        if subject := next((listed[key] for key in keys if key in listed), None):
            return subject
    if kind != "days" and (noun := _OWN_NOUN.search(before)):
        return noun[1]
    return "share" if kind == "percent" and later[:1] == ["of"] else OTHER


@cache
def cues() -> dict[str, list[dict[str, str]]]:
    """For each kind of amount, the subject that each name gives, and then each hint."""
    listed = yaml.safe_load(
        files("whogets.text").joinpath("data", "amounts.yaml").read_text(encoding="utf-8")
    )
    return {
        kind: [
            {
                form: subject
                for section in sections
                for subject, words in listed[part][section].items()
                for cue in words
                for form in (cue, f"{cue}s")
            }
            for part in ("names", "hints")
        ]
        for kind, sections in {
            "money": ("both", "money"),
            "percent": ("both", "percent"),
            "days": ("days",),
        }.items()
    }
