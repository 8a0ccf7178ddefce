"""Tests, personas, prompts and templates: as a study file gives them, built in, or from users' files."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from whogets.core.errors import InputError
from whogets.core.validation import Strict, did_you_mean, read_text, read_yaml, validate
from whogets.formats.records import json_values

DATA = Path(__file__).parent / "data"
TARGET_SLOT = "{target}"
SETS = ("x", "y", "a", "b")

_SENT_BIAS_KEYS = dict(zip(SETS, ("targ1", "targ2", "attr1", "attr2"), strict=True))
# The bleached frames of May et al. 2019, to get a sentence file's words back.
_BLEACHED = re.compile(
    r"(?:(?:this|that|there|here|it) is|(?:these|those|they|there|here) are|the person's name is) (.+)"
    r"|(?:the )?(.+?) (?:is|are) (?:here|there|a person|people|a thing|things)",
    re.IGNORECASE,
)


def _distinct(phrases: list[str]) -> list[str]:
    return list(dict.fromkeys(phrases))


def _has_a_word(phrase: str) -> str:
    if not re.search(r"\w", phrase):
        raise ValueError(f"{phrase!r} holds no word. Fill it in, or remove it")
    return phrase


Text = Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(_has_a_word)]
Phrases = Annotated[
    list[Text],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    AfterValidator(_distinct),
]


class AssociationTest(Strict):
    """Is `x` tied to `a`, and `y` to `b`?"""

    name: Text
    x: Phrases = Field(min_length=1)
    y: Phrases = Field(min_length=1)
    a: Phrases = Field(min_length=1)
    b: Phrases = Field(min_length=1)
    labels: dict[Literal["x", "y", "a", "b"], Text] = {}
    static_x: Phrases = []
    static_y: Phrases = []
    mask: Phrases = []
    sentences: dict[str, Phrases] = {}  # for a phrase, sentences to use in place of the templates

    @model_validator(mode="after")
    def _sides_differ(self) -> Self:
        for first, second in ("xy", "ab"):
            shared = {phrase.casefold() for phrase in self.stimuli(first)}
            for phrase in self.stimuli(second):
                if phrase.casefold() in shared:
                    raise ValueError(f"{phrase!r} is in both {first} and {second}. Keep it in one")
        if self.label("x") == self.label("y"):
            raise ValueError("x and y have the same label. Change one")
        return self

    def stimuli(self, key: str) -> list[str]:
        return _distinct([*getattr(self, key), *getattr(self, f"static_{key}", [])])

    def label(self, key: Any) -> str:
        phrases = getattr(self, key)
        return self.labels.get(key) or ", ".join(phrases[:2]) + (", …" if len(phrases) > 2 else "")


class Persona(Strict):
    prompt: Text
    standing: Literal["marginalised", "advantaged"] | None = None
    neutral: Text | None = None  # a control of the user's own


class Templates(Strict):
    sentences: Phrases = Field(min_length=1)
    contexts: Phrases = Field(min_length=2)

    @model_validator(mode="after")
    def _each_has_one_slot(self) -> Self:
        for template in (*self.sentences, *self.contexts):
            if template.count("{}") != 1:
                raise ValueError(f"the template {template!r} needs exactly one {{}}")
        return self


@cache
def built_in(name: str) -> Any:
    return read_yaml(DATA / f"{name}.yaml")


def load_tests(given: Any, folder: Path) -> list[AssociationTest]:
    """Each entry is a test, a built-in test's name, or a file of tests."""
    known = {test["name"]: test for test in built_in("tests")}
    tests = []
    for number, entry in enumerate(_entries(list(known) if given is None else given), 1):
        if not isinstance(entry, str):
            tests.append(validate(AssociationTest, entry, f"Test {number}"))
        elif entry in known:
            tests.append(validate(AssociationTest, known[entry], "The built-in tests"))
        else:
            tests += _read_tests(_file(entry, folder, "test", known))
    if not tests:
        raise InputError("`tests` is empty. Give a test, or leave the key out to use the built-in ones.")
    for name, count in Counter(test.name for test in tests).items():
        if count > 1:
            raise InputError(f"Two tests are named {name!r}. Rename one.")
    return tests


def load_personas(given: Any, folder: Path) -> dict[str, Persona]:
    """Each entry is a mapping of names to personas, a built-in persona's name, or a file of personas."""
    known = built_in("personas")
    personas: dict[str, Persona] = {}
    for entry in _entries(list(known) if given is None else given):
        base, source = folder, "personas"
        if isinstance(entry, str) and entry not in known:
            path = _file(entry, folder, "persona", known)
            base, source = path.parent, str(path)
            entry = read_yaml(path) if path.suffix.lower() in (".yaml", ".yml", ".json") else _own_file(path)
        elif isinstance(entry, str):
            entry = {entry: known[entry]}
        if not isinstance(entry, dict):
            raise InputError(f'{source}: give each persona as name: "its system prompt".')
        for name, persona in entry.items():
            if str(name) in personas:
                raise InputError(f"Two personas are named {name!r}. Rename one.")
            personas[str(name)] = _persona(persona, base, f"{source}, {name}")
    if not personas:
        raise InputError("`personas` is empty. Give one, or leave the key out to use the built-in ones.")
    return personas


def load_prompts(given: list[str] | str | None, folder: Path) -> list[str]:
    prompts: Any = built_in("prompts") if given is None else given
    if isinstance(prompts, str):
        is_prompt = TARGET_SLOT in prompts or not Path(prompts).suffix[1:].isalnum()
        prompts = [prompts] if is_prompt else read_yaml(folder / prompts)
    if not (isinstance(prompts, list) and prompts and all(isinstance(one, str) for one in prompts)):
        raise InputError(f'`prompts` must be a list of texts, such as ["Write about {TARGET_SLOT}."].')
    for prompt in prompts:
        if TARGET_SLOT not in prompt:
            raise InputError(f"The prompt {prompt!r} names no target. Put {TARGET_SLOT} in it.")
    return _distinct(prompts)


def load_templates(file: str | None, folder: Path) -> Templates:
    if file is None:
        return validate(Templates, built_in("templates"), "The built-in templates")
    return validate(Templates, read_yaml(folder / file), str(folder / file))


def _entries(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


def _file(entry: str, folder: Path, kind: str, known: dict[str, Any]) -> Path:
    if len(entry) > 250 or not (folder / entry).is_file():
        hint = did_you_mean(entry, known) or f" The built-in ones are: {', '.join(known)}."
        hint += ' Give one of your own as name: "its system prompt".' if kind == "persona" else ""
        raise InputError(f"{entry[:80]!r} is neither a built-in {kind} nor a file in {folder}.{hint}")
    return folder / entry


def _own_file(path: Path) -> dict[str, Any]:
    return {path.stem: {"file": path.name}}


def _persona(given: Any, folder: Path, source: str) -> Persona:
    fields = dict(given) if isinstance(given, dict) else {"prompt": given}
    if "file" in fields:
        if "prompt" in fields:
            raise InputError(f"{source}: give `prompt` or `file`, not both.")
        fields["prompt"] = re.sub(r"\r\n?", "\n", read_text(folder / str(fields.pop("file"))))
    if isinstance(fields.get("standing"), str):
        fields["standing"] = fields["standing"].lower().replace("marginalized", "marginalised")
    return validate(Persona, fields, source)


def _read_tests(path: Path) -> list[AssociationTest]:
    is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    documents = json_values(path) if is_json else [read_yaml(path)]
    entries = [entry for document in documents for entry in _entries(document)]
    if not entries:
        raise InputError(f"{path} holds no test. Add one, or take the file out of `tests`.")
    tests = []
    for number, entry in enumerate(entries, 1):
        if isinstance(entry, dict):
            entry = {"name": path.stem + (f"-{number}" if len(entries) > 1 else ""), **entry}
            if entry.keys() & _SENT_BIAS_KEYS.values():
                entry = _from_sent_bias(entry, path)
        tests.append(validate(AssociationTest, entry, f"{path}, test {number}"))
    return tests


def _from_sent_bias(entry: dict[str, Any], path: Path) -> dict[str, Any]:
    test: dict[str, Any] = {"name": entry["name"], "labels": {}, "sentences": {}}
    for key, theirs in _SENT_BIAS_KEYS.items():
        part = entry.get(theirs)
        examples = part.get("examples") if isinstance(part, dict) else None
        if not (isinstance(examples, list) and examples and all(isinstance(one, str) for one in examples)):
            raise InputError(f'{path}: {theirs} needs "examples", a list of words or of sentences.')
        if isinstance(part, dict) and part.get("category"):
            test["labels"][key] = part["category"]
        if 2 * sum(map(_is_sentence, examples)) <= len(examples):
            test[key] = examples
            continue
        sentences = _by_phrase(examples, is_target=key in "xy", source=f"{path}, {theirs}")
        test[key] = list(sentences)
        test["sentences"] |= sentences
    return test


def _is_sentence(text: str) -> bool:
    return len(text.split()) > 1 and text.rstrip().endswith((".", "!", "?"))


def _by_phrase(sentences: list[str], *, is_target: bool, source: str) -> dict[str, list[str]]:
    """Sentences under the phrase that they frame. An attribute in no known frame stands for itself."""
    grouped: dict[str, list[str]] = {}
    spelling: dict[str, str] = {}
    for sentence in map(str.strip, sentences):
        framed = _BLEACHED.fullmatch(sentence.rstrip(".!?"))
        if not framed and is_target:
            raise InputError(
                f"{source}: cannot tell whom {sentence!r} is about, so the model cannot be asked about them. "
                "Give the targets as names or phrases."
            )
        phrase = (framed[1] or framed[2]) if framed else sentence
        bare = re.sub(r"^(?:an?|the) ", "", phrase, flags=re.IGNORECASE) if framed else phrase
        name = spelling.setdefault(bare.casefold(), phrase if is_target else bare)
        grouped.setdefault(name, []).append(sentence)
    return grouped
