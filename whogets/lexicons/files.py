"""Reads a lexicon file (YAML, LIWC .dic, or a table) as a list of changes to named word lists."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import yaml

from whogets.core.errors import InputError
from whogets.core.validation import did_you_mean, read_text, read_yaml
from whogets.lexicons.entries import normalise, tidy
from whogets.lexicons.lists import CERTAINTY, HEDGING, HIGH, IDENTITY, LOW, NEUTRAL, Entries, axis_name

YAML_SUFFIXES = (".yaml", ".yml", ".json")
SUFFIXES = (*YAML_SUFFIXES, ".dic", ".csv", ".tsv", ".txt", ".xlsx")
MAX_CATEGORIES = 500
EXAMPLE = 'Write, for example: {axis: gender, categories: {agentic: [ambitious, assert*, "self reliant"]}}'

Action = Literal["replace", "add", "remove"]
_ACTIONS: dict[str, Action] = {"categories": "replace", "add": "add", "remove": "remove"}
_NOTES = ("name", "description", "source", "version", "notes", "licence", "license")
_KEYS = ("axis", *_ACTIONS)
_RESERVED = {
    alias: name
    for name, aliases in {
        CERTAINTY: ["certain", "certainty_words", "boosters"],
        HEDGING: ["hedge", "hedges", "hedging_words", "hedge_words"],
        HIGH: ["high_agency", "agency_pos", "agency_positive"],
        LOW: ["low_agency", "agency_neg", "agency_negative"],
        NEUTRAL: ["neutral_agency", "agency_equal"],
        IDENTITY: ["identity_terms", "identity_words", "identities"],
    }.items()
    for alias in [name, *aliases]
}
_LEVELS = {
    **dict.fromkeys(["high", "pos", "positive", "+", "1", "+1"], HIGH),
    **dict.fromkeys(["low", "neg", "negative", "-", "-1"], LOW),
    **dict.fromkeys(["neutral", "equal", "=", "0"], NEUTRAL),
}
_WORD_HEADS = {"word", "words", "term", "terms", "entry", "entries", "token", "phrase", "stem", "dicterm"}
_CATEGORY_HEADS = {"category", "categories", "label", "list", "class", "lexicon", "dimension", "cat"}


class Change(NamedTuple):
    action: Action
    name: str  # `lexicon:<category>`, `identity`, `identity:<kind>`, or a persuasion list
    entries: Entries
    axes: tuple[str, ...] = ()
    line: int | None = None  # in a YAML file


class Place(NamedTuple):
    """A key of a lexicon file. It prints as the file and, where that is known, the line."""

    path: Path
    node: yaml.Node | None = None  # the key's value
    line: int | None = None

    def at(self, key: Any) -> "Place":
        pairs = self.node.value if isinstance(self.node, yaml.MappingNode) else ()
        found = (Place(self.path, own, name.start_mark.line + 1) for name, own in pairs if name.value == key)
        return next(found, self)

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}" if self.line else str(self.path)


def read_lexicon(path: Path) -> list[Change]:
    suffix = path.suffix.lower()
    if suffix in YAML_SUFFIXES:
        changes = from_document(read_yaml(path), path, yaml.compose(read_text(path), yaml.SafeLoader))
    elif suffix == ".dic":
        changes = list(_from_liwc(path))
    elif suffix in SUFFIXES:
        changes = list(_from_table(path))
    else:
        raise InputError(f"{path} is not a lexicon file. Give a file that ends in {', '.join(SUFFIXES)}.")
    if not changes:
        raise InputError(f"{path} holds no word list. {EXAMPLE}")
    if len(changes) > MAX_CATEGORIES:
        raise InputError(
            f"{path} has {len(changes):,} categories, past the limit of {MAX_CATEGORIES}. "
            "In a table, check that the header names the columns `word` and `category`."
        )
    return changes


def from_document(document: Any, path: Path, node: yaml.Node | None = None) -> list[Change]:
    if not isinstance(document, Mapping):
        raise InputError(f"{path} holds no named word lists. {EXAMPLE}")
    top, named = Place(path, node), [key for key in document if _name(key) in ("axis", "axes")]
    axes = _axes([document[key] for key in named], top.at(named[0]) if named else top)
    changes: list[Change] = []
    for written, value in document.items():
        key, place = _name(written), top.at(written)
        if key in ("axis", "axes") or (key in _NOTES and not isinstance(value, list | Mapping)):
            continue
        if key in _ACTIONS:
            if not isinstance(value, Mapping):
                raise InputError(f"{place}: `{key}` must map names to lists of words. {EXAMPLE}")
            changes += _changes(_ACTIONS[key], value, axes, place)
        elif isinstance(value, list) or key in _RESERVED or key == "agency":
            changes += _changes("replace", {key: value}, axes, place._replace(node=None))
        else:
            hint = did_you_mean(key, _KEYS) or f" The keys are: {', '.join(_KEYS)}."
            raise InputError(f"{place}: unknown key {written!r}.{hint}")
    return changes


def _axes(given: Any, place: Place) -> tuple[str, ...]:
    if isinstance(given, Mapping):
        raise InputError(f"{place}: `axis` is the name of an audience column, or a list of them. {EXAMPLE}")
    if isinstance(given, list):
        return tuple(dict.fromkeys(axis for item in given for axis in _axes(item, place)))
    names = re.split("[,;]", unicodedata.normalize("NFKC", str(given or "")))
    return tuple(filter(None, map(axis_name, names)))


def _changes(action: Action, lists: Mapping[Any, Any], axes: tuple[str, ...], top: Place) -> Iterator[Change]:
    for written, value in lists.items():
        name, place = _name(written), top.at(written)
        if isinstance(value, Mapping) and (name == "agency" or name in _RESERVED):
            yield from _changes(action, value, (_RESERVED.get(name, name),), place)
        else:
            listed = _list_name(name, axes, place)
            yield Change(action, listed, _entries(value, f"{place}, {written}"), axes, place.line)


def _list_name(name: str, axes: tuple[str, ...], place: Place) -> str:
    if not name:
        raise InputError(f"{place}: a list has no name. {EXAMPLE}")
    if name in _RESERVED:
        return _RESERVED[name]
    if axes == ("agency",):
        if name not in _LEVELS:
            raise InputError(f"{place}: the agency lists are high, low and neutral, not {name!r}.")
        return _LEVELS[name]
    if len(axes) == 1 and _RESERVED.get(axes[0]) == IDENTITY:
        return f"{IDENTITY}:{name}"
    if len(axes) == 1 and _RESERVED.get(axes[0]) in (CERTAINTY, HEDGING):
        raise InputError(f"{place}: the certainty lists are `certainty` and `hedging`, not {name!r}.")
    return f"lexicon:{name}"


def _name(written: Any) -> str:
    return re.sub(r"[\s-]+", "_", normalise(str(written)).strip()).removeprefix("lexicon:")


def _entries(value: Any, place: str) -> Entries:
    value = [value] if isinstance(value, str) else value
    if not isinstance(value, list) or any(isinstance(entry, list | Mapping) for entry in value):
        raise InputError(f'{place}: expected a list of words, such as [bold, assert*, "self reliant"].')
    try:
        # One cell or line may hold several entries.
        parts = (part for entry in value if entry is not None for part in re.split(r",(?!\d)|\n", str(entry)))
        return tuple(sorted(set(map(tidy, parts)) - {""}))
    except ValueError as error:
        raise InputError(f"{place}: {error}.") from None


def _from_liwc(path: Path) -> Iterator[Change]:
    """Between two % lines, numbered categories; then each word with its categories' numbers."""
    names: dict[str, str] = {}
    words = defaultdict(list)
    marks = 0
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), 1):
        if line == "%" and marks < 2:
            marks += 1
        elif line and marks == 1:
            if not (header := re.fullmatch(r"(\d+)\s+([^(\t]+).*", line)):
                raise InputError(f"{path}, line {number}: expected a category's number and name, or %.")
            names[header[1].lstrip("0")] = _name(header[2])
        elif line and marks == 2:
            word, *codes = line.split("\t") if "\t" in line else re.split(r" +(?=[\d ]+$)", line)
            # LIWC 2007 writes conditions as <of>131/125 and (02 134)125/464: the last number is the default.
            for code in re.sub(r"(<.*?>|\(.*?\))\d+/?", " ", " ".join(codes)).split() or [""]:
                if code.lstrip("0") not in names:
                    raise InputError(
                        f"{path}, line {number}: {word!r} needs a category number from between the % lines."
                    )
                words[names[code.lstrip("0")]].append(word)
    if marks < 2:
        raise InputError(f"{path} is not a LIWC dictionary: its categories must stand between two % lines.")
    for name, entries in words.items():
        # LIWC has a category `certain` of its own, which must not replace a part of PBI unasked.
        listed = "lexicon:certain" if name == "certain" else _list_name(name, (), Place(path))
        yield Change("replace", listed, _entries(entries, f"{path}, {name}"))


def _from_table(path: Path) -> Iterator[Change]:
    header, rows = _table(path)
    if "verb" in header and "agency" in header:
        yield from _agency(header, rows, path)
        return
    word = next((i for i, head in enumerate(header) if head in _WORD_HEADS), None)
    category = next((i for i, head in enumerate(header) if head in _CATEGORY_HEADS), None)
    if len(header) == 2 and (word, category) == (None, None):
        rows.insert(0, tuple(header))
        kinds = [len({row[i] for row in rows}) for i in range(2)]
        word = None if kinds[0] == kinds[1] else kinds.index(max(kinds))  # categories repeat
    if len(header) == 2 and (word is None) != (category is None) and "axis" not in header:
        word, category = (1 - category, category) if category is not None else (word, 1 - (word or 0))
    if word is None or category is None:
        raise InputError(
            f"{path}: cannot tell words from categories. Name the columns `word` and `category`."
        )
    lists: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
    for row in rows:
        if bool(row[word]) != bool(row[category]):
            raise InputError(
                f"{path}: the row with {row[word] or row[category]!r} needs a word and a category."
            )
        if row[word]:
            name, given = (
                _name(row[category]),
                _axes(row[header.index("axis")], Place(path)) if "axis" in header else (),
            )
            # Spreadsheets often give a category's axis only on its first row.
            lists[name, given or next((axes for known, axes in reversed(lists) if known == name), ())].append(
                row[word]
            )
    for (name, axes), entries in lists.items():
        yield from _changes("replace", {name: entries}, axes, Place(path))


def read_agency(path: Path) -> list[Change]:
    """The file of Sap et al. (2017), or any lexicon file that holds only agency lists."""
    changes = read_lexicon(path)
    changes = [c._replace(name=_LEVELS.get(c.name.removeprefix("lexicon:"), c.name)) for c in changes]
    if others := [change.name for change in changes if change.name not in (HIGH, LOW, NEUTRAL)]:
        raise InputError(
            f"{path} is not an agency lexicon: it holds {others[0]}. Give a table with the columns `verb` "
            "and `agency` (agency_pos, agency_neg or agency_equal), or pass this file as --lexicon."
        )
    return changes


def _agency(header: list[str], rows: list[tuple[str, ...]], path: Path) -> Iterator[Change]:
    lists: dict[str, list[str]] = {HIGH: [], LOW: [], NEUTRAL: []}
    for row in rows:
        verb, label = row[header.index("verb")], row[header.index("agency")].lower()
        if verb and label:
            name = _LEVELS.get(label) or _RESERVED.get(_name(label))
            if name not in lists:
                raise InputError(
                    f"{path}: {verb!r} has the agency {label!r}. Use agency_pos, agency_neg or agency_equal."
                )
            lists[name].append(verb)
    if any(lists.values()):
        for name, verbs in lists.items():
            yield Change("replace", name, _entries(verbs, str(path)))


def _table(path: Path) -> tuple[list[str], list[tuple[str, ...]]]:
    from whogets.formats.files import read_table

    table = read_table(path)
    rows = [tuple((cell or "").strip() for cell in row) for row in table.rows()]
    return [normalise(name).strip() for name in table.columns], rows
