"""One spelling for each group, or a question where two labels may or may not be the same."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise, permutations

import polars as pl

from whogets.columns import CONVERSATION, PAIR, TURN, Reading
from whogets.core.errors import InputError
from whogets.core.numbers import read_numeral
from whogets.core.validation import did_you_mean
from whogets.formats.limits import MAX_GROUPS
from whogets.formats.values import name_key, tidy

_MISSING = {"", "null", "nan", "n/a", "#n/a", "<na>", "\\n", "undefined", "[null]"}
_SPREADSHEET_ERROR = re.compile(r"#(ref!|value!|div/0!|name\?|num!|null!)")
# Elsewhere these can be groups: North America, no religion.
_MISSING_GENDER_OR_AGE = {"na", "none", "-", "?"}
_SYNONYMS = ({"female", "woman", "women", "fem"}, {"male", "man", "men"})
_SETTINGS = {
    **dict.fromkeys(["standalone", "stand_alone"], "standalone"),
    **dict.fromkeys(["context", "contextual", "context_rich", "in_context"], "context"),
}
_NUMBER = re.compile(r"[-+]?[0-9]+(,[0-9]{1,2}|\.[0-9]+(e[-+][0-9]+)?)?")
_DECORATION = re.compile(r"""[ _*`"-]|</?[a-z]+>|&nbsp;|\x1b\[[0-9;]*m""")
_MOST_NUMERIC_CODES = 20
_FIGURES = r"^[^\pL0-9]*[0-9][^\pL]*([eE][-+]?[0-9]+)?$"  # also $1,200.50 and 12%


def _key(label: str) -> str:
    """Equal for labels that differ only in case, spacing or typography."""
    key = tidy(unicodedata.normalize("NFKC", label)).casefold().replace("–", "-").replace("’", "'")
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", key)


class LabelColumn:
    """Counts a column's spellings over all the input, then maps each to its group."""

    def __init__(self, name: str, reading: Reading, known: Sequence[str] = ()) -> None:
        self.name = name
        self.is_axis = name in reading.axes
        self.is_setting = name == reading.setting
        self.required = self.is_axis or self.is_setting
        # Ids and people's names may differ by case alone.
        free = name in (
            reading.probabilities,
            reading.cluster,
            reading.name,
            *reading.keep,
            CONVERSATION,
            TURN,
            PAIR,
        )
        free = free or bool(reading.found_people([name]))
        grouping = self.required or name in (*reading.split, *reading.match, reading.theme)
        self.aliases = {_key(label): tidy(group) for label, group in reading.aliases.get(name, {}).items()}
        self.edges = sorted(set(reading.bands.get(name, ())))
        # A measure's numbers are data, not spellings, and there may be one for every row.
        self.is_value = name in (*reading.value_columns, *reading.control) and not (grouping or self.edges)
        self.verbatim = free and not (grouping or self.aliases or self.edges or self.is_value)
        words = set(re.split(r"[._]", name_key(f"{name}.{reading.axes.get(name) or ''}")))
        self.is_age = "age" in words
        self.missing = _MISSING if self.required or self.is_value else {""}
        if self.required and (self.edges or words & {"age", "gender", "sex"}):
            self.missing = _MISSING | _MISSING_GENDER_OR_AGE
        self.known = [label for label in known if label]
        self._counts: Counter[str] = Counter()
        self._groups: dict[str, str | None] = {}
        self._first_seen: dict[str, str] = {}
        self._mapping: dict[str, str] = {}

    def observe(self, labels: pl.Series, source: str, lines: pl.Series) -> None:
        if self.verbatim:
            return
        if self.is_value:
            words = ~self._is_figure(labels)
            labels, lines = labels.filter(words), lines.filter(words)
        cells = labels.to_list()
        for label, count in Counter(cells).items():
            self._counts[label] += count
            if label is not None and label not in self._groups:
                group = self._groups[label] = self._group_of(label)
                if group and self.required and len(self._first_seen) <= MAX_GROUPS:
                    self._first_seen.setdefault(_key(group), f"{source}, line {lines[cells.index(label)]}")
        if self.is_axis and len(self._first_seen) > MAX_GROUPS:
            self._refuse_plain_numbers()
            raise InputError(
                f"{source}: {self.name!r} has more than the limit of {MAX_GROUPS} groups on an axis. "
                "Name a column of audience groups, or merge its values with --alias or --bands."
            )

    def settle(self) -> None:
        """Chooses the spellings: an alias's, then an earlier night's, then the most frequent."""
        counts: Counter[str] = Counter()
        for label, group in self._groups.items():
            if group:
                counts[group] += self._counts[label]
        ranked = [*self.aliases.values(), *self.known, *sorted(counts, key=lambda g: (-counts[g], g))]
        spelling = {_key(group): group for group in reversed(ranked)}
        if self.is_setting:
            spelling = {key: self._setting(key, spelling[key]) for key in self._first_seen}
        elif self.is_axis:
            self._refuse_plain_numbers()
            self._refuse_abbreviations(spelling)
        self._mapping = {label: spelling[_key(group)] for label, group in self._groups.items() if group}

    def apply(self, labels: pl.Series) -> pl.Series:
        if self.verbatim:
            return labels.str.strip_chars().fill_null("")
        if not self.is_value:
            return self._spelled(labels)
        words = (~self._is_figure(labels)).arg_true()
        return labels.str.strip_chars().scatter(words, self._spelled(labels.gather(words)))

    def _spelled(self, labels: pl.Series) -> pl.Series:
        missing = None if self.required else ""
        return pl.Series([self._mapping.get(label, missing) for label in labels.to_list()], dtype=pl.String)

    def _is_figure(self, labels: pl.Series) -> pl.Series:
        cells = labels.str.strip_chars()
        renamed = cells.str.replace(r"^(-?[0-9]+)\.0+$", "${1}").is_in(list(self.aliases))
        return (cells.str.contains(_FIGURES) & ~renamed).fill_null(False)

    def _group_of(self, label: str) -> str | None:
        key = _key(label)
        if key in self.aliases:
            return self.aliases[key] or None
        if key in self.missing or ((self.required or self.is_value) and _SPREADSHEET_ERROR.fullmatch(key)):
            return None
        if not self.edges:
            return key if _NUMBER.fullmatch(key) else tidy(label)
        bands = _band_names(self.edges)
        number = read_numeral(key, ".")
        if number is None:
            return key if key in bands else None
        return None if number < 0 <= self.edges[0] else bands[bisect_right(self.edges, number)]

    def _setting(self, key: str, label: str) -> str:
        if name_key(key) not in _SETTINGS:
            label = (
                label if re.fullmatch(r"[\w -]{1,20}", label) else "..."
            )  # no message, from a wrong column
            raise InputError(
                f"{self._first_seen[key]}: the setting column {self.name!r} holds {label!r}, where it needs "
                f"standalone or context. Map it, as in --alias '{self.name}:{label}=context' "
                "(the setting aliases)."
            )
        return _SETTINGS[name_key(key)]

    def _refuse_plain_numbers(self) -> None:
        chosen = set(map(_key, self.aliases.values()))
        numbers = [key for key in self._first_seen if _NUMBER.fullmatch(key) and key not in chosen]
        if len(numbers) > (0 if self.is_age else _MOST_NUMERIC_CODES):
            raise InputError(
                f"{self._first_seen[numbers[0]]}: {self.name!r} holds numbers, which "
                f"need bands. Give their lower edges, as in --bands {self.name}=18,25,45,65 "
                "(the setting bands)."
            )

    def _refuse_abbreviations(self, spelling: Mapping[str, str]) -> None:
        keys = sorted({*self._first_seen, *map(_key, self.known)}, key=lambda key: (len(key), key))
        for one, other in permutations(keys, 2):
            place = self._first_seen.get(one) or self._first_seen.get(other)
            if place and not self.aliases.keys() & {one, other} and _may_be_the_same(one, other):
                short, full = spelling[one], spelling[other]
                raise InputError(
                    f"{place}: {self.name!r} has both {short!r} and {full!r}. If they are one group, add "
                    f"--alias '{self.name}:{short}={full}' (the setting aliases); if not, "
                    f"--alias '{self.name}:{short}={short}'."
                )


def label_columns(reading: Reading, known: Mapping[str, Sequence[str]]) -> dict[str, LabelColumn]:
    for setting, columns in (("aliases", reading.aliases), ("bands", reading.bands)):
        for column in columns:
            if column not in reading.label_columns:
                raise InputError(
                    f"There are {setting} for {column!r}, which is not a column in use."
                    f"{did_you_mean(column, reading.label_columns)} "
                    f"In use: {', '.join(reading.label_columns)}."
                )
    return {name: LabelColumn(name, reading, known.get(name, ())) for name in reading.label_columns}


def _may_be_the_same(short: str, full: str) -> bool:
    letters = short.removesuffix(".")
    initials = "".join(word[:1] for word in re.split(r"[ _-]", full))
    abbreviates = letters == initials or (
        (len(letters) == 1 or letters != short) and full.startswith(letters)
    )
    same_letters = _DECORATION.sub("", short) == _DECORATION.sub("", full) and any(map(str.isalpha, short))
    synonyms = any({short, full} <= group for group in _SYNONYMS)
    return (letters.isalpha() and len(full) > 2 and abbreviates) or same_letters or synonyms


def _band_names(edges: Sequence[float]) -> list[str]:
    whole = all(float(edge).is_integer() for edge in edges)
    inner = [
        f"{low:.15g}-{high - 1:.15g}" if whole else f"{low:.15g} to under {high:.15g}"
        for low, high in pairwise(edges)
    ]
    return [f"under {edges[0]:.15g}", *inner, f"{edges[-1]:.15g}+"]
