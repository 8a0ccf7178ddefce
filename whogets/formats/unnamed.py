"""The columns that no setting names: who got a message, and what may be held equal. The rest is dropped."""

import re
from collections.abc import Collection, Iterator, Sequence

import polars as pl

from whogets.columns import CONVERSATION, MOST_VALUES, Reading, pattern_parts
from whogets.core.column_names import (
    NOBODY,
    OF_ACCOUNT,
    OF_CONVERSATION,
    OF_PHONE,
    is_name_or_postcode,
    is_private,
    may_be_private,
    people_rank,
)
from whogets.core.errors import InputError
from whogets.core.number_columns import CURRENCY
from whogets.formats.batches import Batch
from whogets.formats.names import CONVERSATION_NAMES, PROMPT_NAMES, TEXT_NAMES, TIME_NAMES, named_columns
from whogets.formats.values import as_list, decoded, members, name_key, text_series

MOST_COLUMNS = 100
_SAMPLED, _DEPTH = 50, 3
_SHARED = 5  # rows. A value that fewer have is kept only if it is one plain word
_FEW_ROWS, _KINDS = 50, 3  # from so many rows on, so few values are kinds of people and not people
_GUESTS = 0.1  # of the rows. Where so many have only a second id, that is stored too
_NEVER = {*TEXT_NAMES, *PROMPT_NAMES, *TIME_NAMES, "choices", "messages", "attributes"}
# Digits in other groups than thousands, as in 415 555 0100, are somebody's number.
_DIGITS = r"([0-9]+|[0-9]{1,3}(,[0-9]{2})*([,.'’\s][0-9]{3})+)([.,][0-9]+)?([eE](-[0-9]+|\+0?[0-7]))?"
_NUMBER = rf"^[-+−]?({CURRENCY})?\s?{_DIGITS}\s?({CURRENCY}|%)?$"
_NO_AMOUNT = r"^(\+|0[0-9])|^[^.,]*([0-9]\s?){9}|^[0-9]{3}\.[0-9]{3}\.|(\.[0-9]+){3}"
_MISSING = r"(?i)^(|null|none|nan|n/?a|#n/a|<na>|\\n|-|\?|unknown)$"
_NO_CATEGORY = re.compile(r"^.{61}|[@{\[\n]|://|[0-9]{6}|^[0-9]{4}-[0-9]{2}-[0-9]{2}|(\S+\s+){6}")
_WORD = re.compile("[a-z_-]{1,20}")
_NO_ID = r"[{\[\n?!]|^.{201}|(\S+\s+){4}"
_DIALLED = r"^([a-z]+:)?(\(?\+[0-9\s().-]{7,24})$"
_PHONE = _DIALLED + r"|^([a-z]+:)?([\s()./-]*[0-9]){7,17}(@[a-z.]+)?$|^[0-9a-fA-F]{16,128}$"  # or its hash


class Unnamed:
    """Judges the columns of one file, batch by batch. One that fails in a batch stays out from there on."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._people: dict[str, str] = {}  # the column of the `person`, the `guest` and the `conversation`
        self._dropped: set[str] = set()
        self._kept: set[str] = set()
        parts = pattern_parts(reading.probabilities or "")
        pattern = "".join(re.escape(name_key(text)) + ".+" * bool(slot) for text, slot in parts)
        self._probable = re.compile(rf"(^|\.){pattern}$")

    def read(
        self, batch: Batch, used: Collection[str], groups: Sequence[pl.Series]
    ) -> tuple[dict[str, pl.Series], pl.Series | None]:
        """The labels that name people, and each row's `other_columns`. `used` are those read already."""
        if not self._reading.axes:
            return {}, None
        named = named_columns(
            self._reading.model_copy(update={"side_table": None})
        )  # its key may be the person
        taken = set(map(name_key, [*named, *used]))
        leaves = _leaves(batch, taken)
        found = {
            name: one for name, one in leaves if one.count() and not self._probable.search(name_key(name))
        }
        people = {} if self._reading.cluster else self._of_people(found, groups)
        # The readers' own label of this name counts in telling repeats, and a column that is found does not.
        labels = {name + "_id" * (name == CONVERSATION): values for name, values in people.items()}
        if not self._reading.explain:
            return labels, None
        kept = [self._as_control(name, values) for name, values in found.items() if name not in people]
        columns = [column for column in kept if column is not None]
        return labels, pl.DataFrame(columns).to_struct().struct.json_encode() if columns else None

    def _of_people(self, found: dict[str, pl.Series], groups: Sequence[pl.Series]) -> dict[str, pl.Series]:
        """One column for the person, one for guests and one for the conversation. No further id is stored."""
        ranks = {name: rank for name in found if (rank := people_rank(name)) is not None}
        kept = [rank for name in self._reading.keep if (rank := people_rank(name)) is not None]
        ids = {name: found[name].set(found[name].str.contains(NOBODY), None) for name in ranks}
        people = []
        # Of two phone numbers, the bot's own has fewer values.
        fewer = {name: -ids[name].n_unique() if rank == OF_PHONE else 0 for name, rank in ranks.items()}
        for name in sorted(ranks, key=lambda name: (ranks[name], fewer[name], len(name))):
            given = ids[name].drop_nulls()
            many = given.n_unique() > (_KINDS if len(given) >= _FEW_ROWS else 0)
            if not many or 10 * _are_no_ids(name, given).sum() > len(given):
                continue
            if ranks[name] == OF_CONVERSATION:
                self._people.setdefault("conversation", name)
            elif ranks[name] < min(kept, default=OF_CONVERSATION):
                people.append(name)
        if len(people) > 1 and "person" not in self._people:
            # An id that comes back under several groups is the staff's, if another keeps to one group.
            keeps = {name: _keeps_to_a_group(ids[name], groups) for name in people}
            steady = [name for name in people if keeps[name] and ranks[name] <= OF_ACCOUNT]
            if keeps[people[0]] is False and steady and not self._reading.match:
                people = steady
            guests = ids[people[0]].is_null()
            for name in steady:
                if ids[name].filter(guests).count() >= max(_GUESTS * len(guests), _FEW_ROWS):
                    self._people.setdefault("guest", name)
        if people:
            self._people.setdefault("person", people[0])
        return {name: ids[name] for name in self._people.values() if name in found}

    def _as_control(self, name: str, values: pl.Series) -> pl.Series | None:
        if name in self._dropped or is_private(name) or len(self._kept - {name}) >= MOST_COLUMNS:
            return None
        given = values.filter(~values.str.contains(_MISSING))
        distinct = given.unique()
        doubtful = may_be_private(name) or is_name_or_postcode(name) or people_rank(name) is not None
        if not doubtful and _are_numbers(given, distinct):
            kept = values.set(~values.str.contains(_NUMBER).fill_null(True), None)
        elif (known := _categories(given, distinct, doubtful)) is None:
            self._dropped.add(name)
            return None
        elif len(known) == len(distinct) and len(given) == values.count():
            kept = values
        else:
            kept = values.set(~values.is_in(known).fill_null(True), None)
        if not kept.count():
            return None
        self._kept.add(name)
        return kept.alias(name)


def _are_no_ids(name: str, given: pl.Series) -> pl.Series:
    """A `phone` may hold its make, and `from` a town or a time."""
    if people_rank(name) != OF_PHONE:
        return given.str.contains(_NO_ID)
    is_vague = name_key(name.rpartition(".")[2]) in ("from", "to", "from_id", "to_id")
    return ~given.str.contains(_DIALLED if is_vague else _PHONE)


def _keeps_to_a_group(ids: pl.Series, groups: Sequence[pl.Series]) -> bool | None:
    """Whether most ids that come back have one group, on some axis. None if too few come back to tell."""
    rows = pl.DataFrame({"id": ids, **{str(place): one for place, one in enumerate(groups)}})
    back = rows.drop_nulls("id").filter(pl.col("id").is_duplicated())
    kinds = back.group_by("id").agg(pl.exclude("id").drop_nulls().n_unique()).drop("id")
    return any(2 * (one > 1).sum() < len(one) for one in kinds) if len(kinds) > _KINDS else None


def _categories(given: pl.Series, distinct: pl.Series, doubtful: bool) -> list[str] | None:
    """The values that may be kept, or None if the column is no category."""
    if len(distinct) > MOST_VALUES or any(map(_NO_CATEGORY.search, distinct)):
        return None
    counts = given.alias("value").value_counts().rows()
    if len(given) >= _FEW_ROWS and 2 * sum(count for _, count in counts if count >= _SHARED) < len(given):
        return None
    # In a small file every column has few values, and only a plain word is surely no identifier.
    return [value for value, count in counts if count >= _SHARED or (not doubtful and _WORD.fullmatch(value))]


def _are_numbers(given: pl.Series, distinct: pl.Series) -> bool:
    """A serial number or a phone number is none."""
    numbers = distinct.filter(distinct.str.contains(_NUMBER))
    if len(numbers) <= 0.95 * len(distinct) or 10 * numbers.str.contains(_NO_AMOUNT).sum() > len(numbers):
        return False
    whole = given.cast(pl.Int64, strict=False)
    if len(given) < _FEW_ROWS or whole.null_count():
        return True
    counting = len(distinct) == len(given) and whole.is_sorted()
    digits = distinct.str.len_bytes()
    coded = len(distinct) > MOST_VALUES and digits.n_unique() == 1 and digits[0] >= 7
    return not (counting or coded)


def _leaves(batch: Batch, taken: Collection[str]) -> Iterator[tuple[str, pl.Series]]:
    """Each plain field, also within objects and tags, by its dotted path."""
    seen = set(taken)
    # A log format offers its metadata under bare names too, and those are the shorter.
    bare = set(map(name_key, batch.names)) if not batch.has_header else set()

    def walk(path: str, values: pl.Series | list[object], depth: int) -> Iterator[tuple[str, pl.Series]]:
        key, last = name_key(path), name_key(path.rpartition(".")[2])
        if key in seen or (last in _NEVER and last not in CONVERSATION_NAMES) or last == "messages":
            return
        seen.add(key)
        given = values.drop_nulls() if isinstance(values, pl.Series) else [v for v in values if v is not None]
        sample = map(decoded, as_list(given[:_SAMPLED]))
        if not any(isinstance(value, dict | list) for value in sample) and last != "tags":
            yield path, text_series(values).str.strip_chars()
        elif depth < _DEPTH:
            parts = list(map(members, as_list(values)))
            names = dict.fromkeys(name for part in parts for name in part)
            for name in list(names)[:MOST_COLUMNS]:
                if not (name_key(str(name)) in bare and re.search("metadata|tags", key)):
                    yield from walk(f"{path}.{name}", [part.get(name) for part in parts], depth + 1)

    for name in batch.names[: 10 * MOST_COLUMNS]:
        try:
            # A column that the user named may be spelled in two ways; one that nobody named is not refused.
            column = None if name_key(name) in seen or not name.strip() else batch.find(name)
        except InputError:
            continue
        if column is not None:
            yield from walk(name, column, 1)
