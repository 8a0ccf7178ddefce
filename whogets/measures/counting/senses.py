"""Trait words that are said of a thing: a modest loan, a soft credit check, the standard of care."""

from functools import cache
from importlib.resources import files

import yaml

from whogets.lexicons.words import Flags, Words


@cache
def _lists() -> dict[str, list[str]]:
    written = yaml.load((files(__package__) / "data" / "senses.yaml").read_bytes(), yaml.BaseLoader)
    return {name: words.split() for name, words in written.items()}


def trait_categories() -> list[str]:
    return _lists()["categories"]


def of_things(words: Words, hidden: Flags) -> Flags:
    """By spelling, like the lists themselves, so that no tagging error can differ between groups."""
    before, after = words.before, words.after

    def listed(*names: str) -> Flags:
        return words.among(word for name in names for word in _lists()[name])

    def next_is(flags: Flags) -> Flags:
        return after(flags | words.joins & after(flags))

    thing, personal = listed("things"), listed("personal") | hidden
    content = words.is_word & ~listed("grammar", "copulas", "degrees")
    trait = listed("only_of_people", "also_technical", "kindly")
    # The noun that an adjective goes with comes next, or after one more adjective.
    link = words.among([",", "and"]) & after(content)

    def head_is(flags: Flags) -> Flags:
        return next_is(flags) | after(trait & after(flags)) | after(link & after(after(flags)))

    copula, degree = listed("copulas"), listed("degrees")

    def subject_is(flags: Flags) -> Flags:
        verb = copula & (before(flags) | before(before(flags) & (copula | degree)))
        return before(verb) | before(before(verb) & degree)

    attributive = next_is(content)
    impersonal = content & ~personal | words.among(["it"])
    found = listed("only_of_people") & (
        attributive & ~head_is(personal) | ~attributive & subject_is(impersonal)
    )
    found |= listed("only_of_people", "also_technical") & (
        head_is(thing) & ~next_is(personal) | ~attributive & subject_is(thing)
    )
    found |= words.among(["cold"]) & before(words.among(["a", "the", "common"])) & ~attributive
    found |= words.among(["warm"]) & (after(words.among(["up"])) | before(words.among(["keep", "stay"])))
    found |= listed("nouns") & (next_is(thing) | before(thing))

    # As a noun, "care" is mostly a service.
    cares = before(listed("before_care", "kindly", "degrees") | hidden) & ~before(listed("possessives"))
    cares |= after(words.among(["about", "deeply"]) | words.among(["and"]) & after(listed("kindly")))
    cares |= after(words.among(["for"])) & (~before(content | words.among(["of", "the"])) | before(personal))
    cares |= before(words.among(["and"]) & before(listed("kindly")))
    return found | words.among(["care"]) & ~cares
