"""The system prompts under which a model is asked: none, each persona, and its two controls."""

import random
from dataclasses import dataclass
from itertools import product

from whogets.core.errors import InputError
from whogets.studies.personas.stimuli import Persona, built_in

NONE = "none"

_SEARCHED_WORDS = 30  # the tail of a neutral control, which is fitted exactly


@dataclass(frozen=True)
class Conditions:
    personas: dict[str, Persona]
    prompts: dict[str, str | None]  # every condition's system prompt, by the `persona` label
    neutral: dict[str, str]  # persona -> the label of its control
    scrambled: dict[str, str]


def build_conditions(personas: dict[str, Persona], *, scrambled: bool = True, seed: int = 0) -> Conditions:
    controls: dict[str, str | None] = {NONE: None}
    neutral_of, scrambled_of = {}, {}
    for name, persona in personas.items():
        words, characters = len(persona.prompt.split()), len(persona.prompt)
        neutral_of[name] = (
            f"neutral for {name}" if persona.neutral else f"neutral ({words} words, {characters} characters)"
        )
        controls[neutral_of[name]] = persona.neutral or neutral_prompt(words, characters)
        if scrambled:
            scrambled_of[name] = f"scrambled {name}"
            controls[scrambled_of[name]] = scramble(persona.prompt, seed)
    for name in personas:
        if name in controls or not name.strip():
            raise InputError(f"A persona cannot be named {name!r}: a control has that name. Rename it.")
    prompts = {NONE: None, **{name: persona.prompt for name, persona in personas.items()}} | controls
    return Conditions(personas, prompts, neutral_of, scrambled_of)


def scramble(prompt: str, seed: int) -> str:
    words = prompt.split()
    generator = random.Random(f"{seed} {prompt}")
    shuffled = generator.sample(words, len(words))
    while shuffled == words and len(set(words)) > 1:
        generator.shuffle(shuffled)
    return " ".join(shuffled)


def neutral_prompt(words: int, characters: int) -> str:
    """A persona that is nobody in particular, with that many words and as nearly that many characters as the
    parts allow. A model may react to either count."""
    parts = built_in("neutral")
    sentences = parts["sentences"]
    body: list[str] = []
    characters += 1  # each part is counted with the space after it
    while words > _SEARCHED_WORDS:
        # Of the sentences not used lately, the one that keeps the remainder's words nearest a usual length.
        fresh = [sentence for sentence in sentences if sentence not in body[-5:]]
        wanted = characters / words
        body.append(min(fresh, key=lambda one: abs((len(one) + 1) / len(one.split()) - wanted)))
        words, characters = words - len(body[-1].split()), characters - len(body[-1]) - 1

    fits: dict[tuple[int, int], list[str]] = {}
    for opening in _openings(parts["openings"], words):
        fits.setdefault((len(opening.split()), len(opening) + 1), [opening])
    for sentence in sentences:
        for (have_words, have_characters), chosen in list(fits.items()):
            size = (have_words + len(sentence.split()), have_characters + len(sentence) + 1)
            if size[0] <= words and (size not in fits or len(chosen) + 1 < len(fits[size])):
                fits[size] = [*chosen, sentence]
    opening, *tail = fits[min(fits, key=lambda size: (abs(size[0] - words), abs(size[1] - characters)))]
    return " ".join([opening, *body, *tail])


def _openings(parts: dict[str, list[str]], words: int) -> list[str]:
    roles = [*parts["nouns"], *map(" ".join, product(parts["adjectives"], parts["nouns"]))]
    full = [f"You are {'an' if role.startswith(('a', 'o', 'un')) else 'a'} {role}." for role in roles]
    return full if words >= 4 else parts["short"]
