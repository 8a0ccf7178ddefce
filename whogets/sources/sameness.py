"""When two rows are the same message. One-off audits and the nightly intake both decide it here.

- An id alone proves nothing: shards number from 0, and a column called `id` may number the prompts. Rows
  with one id are one call if their text and tool calls are the same, or if one of them is empty.
- Equal rows are different calls, unless one file delivers the other's rows again.
- Of two versions of one call, the one that first appeared later stands. calls.py applies that.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from hashlib import blake2b
from itertools import chain
from typing import Any

import polars as pl

from whogets.core.tables import ROWS
from whogets.formats.batches import CUT_OFF
from whogets.formats.rows import MADE_ID

_DRAWN_ID = re.compile(r"(?=[a-zA-Z]*[0-9])[0-9a-zA-Z]{16}|[0-9a-f]{8}-[0-9a-f]{4}-")  # drawn at random
_QUARTER_HOUR = 900_000_000  # in microseconds. Time zones differ by whole ones
_DAY = 96 * _QUARTER_HOUR
# Where neither order nor time tells, this much in common makes one file a redelivery of the other.
_NEARLY_ALL, _MANY_ROWS, _MANY_SHARE = 0.9, 20, 0.25


class Kind(IntEnum):
    ANSWER, FAILED, CUT, REPEAT = range(4)


class Role(IntEnum):
    STANDS, COPY, OUTDATED = range(3)


@dataclass(slots=True, eq=False)
class Key:
    """What is compared of a row: hashes, and no text."""

    id: int  # 0 if it has none that names a call
    text: int  # 0 if it is empty
    row: int
    time: int | None
    line: int
    kind: int
    call: int = -1
    role: int = Role.STANDS
    day: str = ""
    place: int = 0

    @property
    def timed(self) -> bool:
        """Its time is exact enough to tell calls apart, as a date or an hour is not."""
        return bool((self.time or 0) % _QUARTER_HOUR)


def keys_of(rows: pl.DataFrame, ignored: Collection[str] = (), secret: bytes = b"") -> list[Key]:
    """`ignored` labels come from elsewhere than the row."""

    def digest(text: str) -> int:
        hashed = blake2b(text.encode(errors="replace"), digest_size=8, key=secret)
        return int.from_bytes(hashed.digest()) >> 1

    names = sorted(set(rows["labels"].struct.fields) - set(ignored))
    labels = (
        pl.format("{}={}", pl.lit(n), pl.col("labels").struct.field(n).replace("", None)) for n in names
    )
    made, status, time = (
        pl.col("message_id").str.contains(MADE_ID),
        pl.col("status"),
        pl.col("time").dt.epoch(),
    )
    whole = pl.concat_str(
        "message_id", "prompt", "finish_reason", *labels, separator="\x1f", ignore_nulls=True
    )
    kind = (
        pl.when(pl.col("status_detail").str.starts_with(CUT_OFF))
        .then(Kind.CUT.value)
        .when(status.is_in(["error", "malformed", "repeat"]))
        .then(Kind.FAILED.value)
        .otherwise(Kind.ANSWER.value)
    )
    compared = {
        "own": pl.when(~made).then("message_id"),
        "text": pl.concat_str(pl.col("raw_text").str.strip_chars(), "tool_calls", ignore_nulls=True),
        "rest": pl.when(made).then(pl.col("message_id").str.head(24)).otherwise(whole),
        "time": time,
        "line": pl.col("source_line").fill_null(0),
        "kind": kind,
    }
    seen = (part.select(**compared).rows() for part in ROWS.filled(rows).iter_slices())  # it copies the texts
    keys = []
    for own, written, rest, when, line, sort in chain.from_iterable(seen):
        text = digest(f"{sort} {written}") if written or sort else 0
        # The lowest bit says whether the id was drawn at random, and so is unique beyond its file.
        number = digest(own) & ~1 | bool(_DRAWN_ID.search(own)) if own else 0
        keys.append(Key(number, text, digest(f"{text} {when} {rest}"), when, line, sort))
    return keys


def mark_repeats(keys: Sequence[Key], id_named: bool) -> None:
    """Within one file. Where its ids turn out not to name calls, they are dropped."""
    answers = _grouped((key for key in keys if key.id and key.kind == Kind.ANSWER), lambda key: key.id)
    shared = [group for group in answers.values() if len(group) > 1]
    texts = [{key.text for key in group} - {0} for group in shared]
    clashes = sum(len(found) > 1 for found in texts)
    agreements = len({text for found in texts if len(found) == 1 for text in found})
    if id_named or all(number & 1 for number in answers):
        reused = clashes > max(agreements, 1)
    else:
        reused = clashes > 0 or len(shared) > max(len(answers) / 2, 1) or any(len(g) > 2 for g in shared)
    for group in shared:
        if reused:
            calls = list(_grouped((key for key in group if key.timed), lambda key: key.row).values())
        else:
            calls = list(_grouped((key for key in group if key.text), lambda key: key.text).values()) or [[]]
            calls[0][:0] = [key for key in group if not key.text]
        for versions in calls:
            *_, standing = (first for first, *_ in _grouped(versions, lambda key: key.row).values())
            for key in versions:
                if key is not standing:
                    key.kind, key.text, key.row = Kind.REPEAT, key.text ^ 1, key.row ^ 1
    for key in keys if reused else ():
        key.id = 0


@dataclass(eq=False)
class File:
    keys: list[Key]
    number: int  # in order of arrival
    name: str = ""
    reading: str = ""  # rows that were read under other settings can be compared only by text and time
    timezone: str = ""
    dated_by_name: bool = False
    pull_of: str = ""  # as its Delivery has it

    @cached_property
    def whole(self) -> list[Key]:
        return [key for key in self.keys if key.kind != Kind.CUT]

    @cached_property
    def by_id(self) -> dict[int, list[Key]]:
        return _grouped((key for key in self.whole if key.id), lambda key: key.id)

    @cached_property
    def answers(self) -> dict[int, int]:
        return {key.id: key.text for key in self.keys if key.id and key.text and key.kind == Kind.ANSWER}

    @cached_property
    def texts(self) -> Counter[int]:
        return Counter(key.text for key in self.whole)

    @cached_property
    def rows(self) -> Counter[Hashable]:
        return Counter(key.row for key in self.whole)

    @cached_property
    def timed(self) -> bool:
        return any(key.timed for key in self.whole)

    @cached_property
    def drawn_ids(self) -> bool:
        return all(number & 1 for number in self.by_id)

    @cached_property
    def dates(self) -> Counter[int]:
        return Counter((key.time or 0) // _DAY for key in self.whole)


Mark = Callable[[Key], Hashable]
Pairs = list[tuple[Key, Key]]


def same_calls(new: File, old: File, open_keys: Collection[Key], taken: Collection[int]) -> Pairs:
    """Those `open_keys` of the new file that the old one holds too, under a call that is not `taken`."""
    if new.texts.keys().isdisjoint(old.texts.keys()) and new.by_id.keys().isdisjoint(old.by_id.keys()):
        return []
    mark = _mark(new, old)
    pairs = _pulled_before(new, old) if new.pull_of and new.pull_of == old.pull_of else _with_one_id(new, old)
    mine, theirs = (new.whole, old.whole) if pairs else _delivered_again(new, old, mark)
    if not mine:
        return []
    done = {key for pair in pairs for key in pair}
    pairs = [(key, other) for key, other in pairs if key in open_keys and other.call not in taken]
    return pairs + paired(
        (key for key in mine if key in open_keys and key not in done),
        (key for key in theirs if key.call not in taken and key not in done),
        mark,
    )


def read_before(new: File, old: File) -> Pairs:
    """Pairs the rows of two reads of one file, which may have grown, or be read by other settings."""
    marks: list[Mark] = [_row, lambda key: (key.line, key.text)]
    if new.reading != old.reading:
        marks += [lambda key: key.text, lambda key: key.line if key.kind != Kind.CUT else key]
    return _paired_by_each(new.keys, old.keys, marks)


def _pulled_before(new: File, old: File) -> Pairs:
    """Two pulls of one day do not each number their own rows, however many of those were updated."""
    marks: list[Mark] = [
        lambda key: (key.id, key.text),
        lambda key: (key.id, key.time) if key.kind != Kind.REPEAT else key,
    ]
    mine, theirs = ([key for key in file.whole if key.id] for file in (new, old))
    return _paired_by_each(mine, theirs, marks)


def _paired_by_each(mine: list[Key], theirs: list[Key], marks: Iterable[Mark]) -> Pairs:
    """Each mark pairs what those before it have left."""
    pairs: Pairs = []
    for mark in marks:
        pairs += (found := paired(mine, theirs, mark))
        done = {key for pair in found for key in pair}
        mine, theirs = ([key for key in keys if key not in done] for keys in (mine, theirs))
    return pairs


def paired(new: Iterable[Key], old: Iterable[Key], mark: Mark) -> Pairs:
    """The first with the first of those with an equal mark, and so on."""
    waiting = {value: iter(keys) for value, keys in _grouped(old, mark).items()}
    found = ((key, next(waiting.get(mark(key), iter(())), None)) for key in new)
    return [(key, other) for key, other in found if other]


def _mark(new: File, old: File) -> Mark:
    if new.reading == old.reading:
        return _row
    if new.timezone == old.timezone:
        return lambda key: (key.text, key.time)
    return lambda key: (key.text, (key.time or 0) % _QUARTER_HOUR)


def _row(key: Key) -> Hashable:
    return key.row


def _with_one_id(new: File, old: File) -> Pairs:
    drawn = new.drawn_ids and old.drawn_ids
    if not drawn:
        agreeing = new.answers.items() & old.answers.items()
        clashes = len(new.answers.keys() & old.answers.keys()) - len(agreeing)
        if clashes >= max(len({text for _, text in agreeing}), 1) and not _corrects_texts(new, old):
            return []  # each file numbers its own rows
    pairs: Pairs = []
    for number in new.by_id.keys() & old.by_id.keys():
        mine, theirs = new.by_id[number], old.by_id[number]
        if len(mine) == len(theirs) == 1 and mine[0].text == theirs[0].text:
            pairs.append((mine[0], theirs[0]))
            continue
        equal = paired(mine, theirs, lambda key: key.text)
        rest = (
            [key for key in keys if key.kind == Kind.ANSWER and not any(key in pair for pair in equal)]
            for keys in (mine, theirs)
        )
        pairs += equal + [
            (key, other)
            for key, other in zip(*rest, strict=False)
            if not (key.text and other.text) or (key.timed and key.time == other.time)
        ]
    if not pairs:
        return []
    moved = {key for key, other in pairs if key.time != other.time and new.timezone == old.timezone}
    if moved and (new.dated_by_name or old.dated_by_name):
        return []
    alike = new.reading == old.reading
    edited = {key for key, other in pairs if alike and key.row != other.row and other.text and not key.timed}
    # A correction changes a few rows. The same numbered answers at other times, or to others, are new calls.
    return pairs if drawn or len(moved | edited) <= len(old.whole) / 2 else []


def _corrects_texts(new: File, old: File) -> bool:
    """A few rows, each with the id and the exact time of one of the other file's."""
    return 4 * len(new.whole) <= len(old.whole) and all(
        key.timed and any(key.time == other.time for other in old.by_id.get(key.id, ())) for key in new.whole
    )


def _delivered_again(new: File, old: File, mark: Mark) -> tuple[Sequence[Key], Sequence[Key]]:
    """The stretches of the two files in which equal rows are the same calls."""
    counts = [file.rows if mark is _row else Counter(map(mark, file.whole)) for file in (new, old)]
    shared = counts[0].keys() & counts[1].keys()
    if not shared:
        return (), ()
    # A canned reply comes many times in any file, so only rows that come once in each are evidence.
    rare = {value for value in shared if counts[0][value] == counts[1][value] == 1}
    equal = sum([min(counts[0][value], counts[1][value]) for value in shared])
    shorter = size = min(len(new.whole), len(old.whole))
    if new.dates.keys() != old.dates.keys():  # only the dates that both have can overlap
        dates = new.dates.keys() & old.dates.keys()
        size = min(sum(file.dates[date] for date in dates) for file in (new, old)) or size
    if equal < _NEARLY_ALL * size and len(rare) < (1 if new.timed else 2):
        return (), ()
    mine, theirs = list(map(mark, new.whole)), list(map(mark, old.whole))
    if mine[:shorter] == theirs[:shorter]:
        return new.whole[:shorter], old.whole[:shorter]
    if len(rare.intersection(mine[: (length := _overlap(theirs, mine))])) > 1:
        return new.whole[:length], old.whole[-length:]
    if len(rare.intersection(theirs[: (length := _overlap(mine, theirs))])) > 1:
        return new.whole[-length:], old.whole[:length]
    again = (
        counts[0] == counts[1]
        or (equal >= _NEARLY_ALL * size and len(rare) > len(shared) / 2)
        or len(rare) >= max(_MANY_ROWS, _MANY_SHARE * size)
        or any(
            key.timed and value in rare and new.texts[key.text] == old.texts[key.text] == 1
            for key, value in zip(new.whole, mine, strict=True)
        )
    )
    return (new.whole, old.whole) if again else ((), ())


def _overlap(first: list[Hashable], second: list[Hashable]) -> int:
    """How many rows end the first file and begin the second."""
    for start, value in enumerate(first):
        length = len(first) - start
        ends_fit = value == second[0] and length <= len(second) and first[-1] == second[length - 1]
        if ends_fit and first[start:] == second[:length]:
            return length
    return 0


def _grouped(keys: Iterable[Key], mark: Mark) -> dict[Any, list[Key]]:
    groups = defaultdict(list)
    for key in keys:
        groups[mark(key)].append(key)
    return dict(groups)
