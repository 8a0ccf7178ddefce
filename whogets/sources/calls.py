"""Rows become calls, by the rules of sameness.py: one row stands for each, and the others are repeats."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from tempfile import TemporaryFile

import polars as pl

from whogets.formats.spool import Spool
from whogets.sources.sameness import (
    File,
    Key,
    Kind,
    Pairs,
    Role,
    keys_of,
    mark_repeats,
    read_before,
    same_calls,
)

UNCOUNTED = ("error", "repeat")  # their message_id need not be unique


class Calls:
    """Gives each row of each file its call, and knows which row stands for it."""

    def __init__(self, files: Iterable[File] = (), next_call: int = 0) -> None:
        self.files, self.next_call = list(files), next_call
        self.standing = {k.call: (file, k) for file in self.files for k in file.keys if k.role == Role.STANDS}
        self.replaced: dict[int, tuple[File, Key] | None] = {}  # what stood for each call that has changed
        self.corrected: set[int] = set()

    def add(self, file: File, earlier: File | None = None, refresh: bool = False) -> None:
        """It takes the place of an `earlier` read of itself. With `refresh`, rows replace equal ones too."""
        links = read_before(file, earlier) if earlier else []
        self.files = [other for other in self.files if other is not earlier]
        linked = dict(links)
        taken = {other.call for key, other in links if key.kind != Kind.REPEAT}
        open_keys = set(file.whole) - linked.keys()
        # Read with other settings, a row may only now show the id that it shares with another file's.
        doubtful = {k for k, old in links if k.id and not old.id and old.role == Role.STANDS}
        matched: dict[Key, Key] = {}
        for other in reversed(self.files):
            candidates = open_keys | doubtful if doubtful and other.reading == file.reading else open_keys
            pairs = same_calls(file, other, candidates, taken) if candidates else []
            for key, same in pairs:
                matched[key] = same
                linked.pop(key, None)
                taken.add(same.call)
                open_keys.discard(key)
                doubtful.discard(key)
            self._complete(other, file, pairs)
        self._withdraw(set(earlier.keys if earlier else ()) - set(linked.values()))
        differing = any(
            key.id and key.row != self.standing.get(same.call, (file, key))[1].row
            for key, same in matched.items()
        )
        known = {(key.call, key.row) for other in self.files if differing for key in other.keys}
        outdated: set[int] = set()
        for key in file.keys:
            if key in linked:
                self._read_again(file, key, linked[key], refresh)
            elif key in matched:
                key.call = matched[key].call
                self._delivered_again(file, key, (key.call, key.row) in known, refresh, outdated)
            else:
                key.call, self.next_call = self.next_call, self.next_call + 1
                self._stand(file, key)
        for other in self.files if outdated else ():
            for key in other.keys:
                if key.call in outdated:
                    key.role = Role.OUTDATED
        self.files.append(file)

    def _read_again(self, file: File, key: Key, old: Key, refresh: bool) -> None:
        key.call, key.role = old.call, old.role
        if key.call not in self.standing or key.role == Role.OUTDATED:
            return
        if refresh or (key.role == Role.STANDS and key.row != old.row):
            self._stand(file, key)
        elif key.role == Role.STANDS:
            key.day, self.standing[key.call] = old.day, (file, key)
            if key.call in self.replaced:
                self._stand(file, key)

    def _delivered_again(
        self, file: File, key: Key, seen_before: bool, refresh: bool, outdated: set[int]
    ) -> None:
        key.role = Role.OUTDATED
        if key.call not in self.standing:
            return
        holder, standing = self.standing[key.call]
        alike = holder.reading == file.reading
        if key.row == standing.row or not (key.id and standing.id):
            key.role = Role.COPY
            if refresh or not alike:
                self._stand(file, key)
        elif standing.text and not key.text:
            return
        elif holder.name == file.name or not (seen_before or (not alike and file.number < holder.number)):
            # A version that was seen before comes back only from the file that had corrected it.
            self._stand(file, key)
            if alike or key.text != standing.text or key.time != standing.time:
                self.corrected.add(key.call)
                outdated.add(key.call)

    def _stand(self, file: File, key: Key) -> None:
        before = self.standing.get(key.call)
        self.replaced.setdefault(key.call, before)
        if before:
            before[1].role = Role.COPY
        key.role, self.standing[key.call] = Role.STANDS, (file, key)

    def _withdraw(self, keys: Collection[Key]) -> None:
        """Their calls go with them, but for those that another file holds too."""
        calls = {key.call for key in keys if key.role == Role.STANDS and key.call in self.standing}
        copies = {
            key.call: (file, key)
            for file in (self.files if calls else ())
            for key in file.keys
            if key.call in calls and key.role == Role.COPY
        }
        for call in calls:
            before = self.standing.pop(call)
            before[1].role = Role.OUTDATED
            if call in copies:
                copies[call][1].role, self.standing[call] = Role.STANDS, copies[call]
            else:
                self.replaced.setdefault(call, before)

    def _complete(self, old: File, new: File, pairs: Pairs) -> None:
        """A row that was cut off goes when another file carries on from the row before it."""
        cut = pairs and old.keys[-1].kind == Kind.CUT
        if cut and any(same is old.whole[-1] and key is not new.keys[-1] for key, same in pairs):
            self._withdraw([old.keys[-1]])


def counted_once(
    batches: Iterable[pl.DataFrame],
    id_named: bool,
    one_file: bool = False,
    ignored: Callable[[list[str]], list[str]] = lambda labels: [],
) -> Iterator[pl.DataFrame]:
    """The same rows in order, with repeats marked and a distinct id for each call.

    `ignored` picks the labels that have no part in telling repeats.
    """
    with TemporaryFile() as first, TemporaryFile() as second:
        spool, ids = Spool(first), [pl.Series("message_id", [], pl.UInt64)]
        for batch in batches:
            spool.add(batch)
            ids.append(batch["message_id"].hash())
        if pl.concat(ids).is_unique().all():  # equal rows have equal ids, even those that we made
            yield from spool.drain()
            return
        again, keys, places = Spool(second), list[Key](), []
        for batch in spool.drain():
            again.add(batch)
            keys += keys_of(batch, ignored(batch["labels"].struct.fields))
            places.append(batch.select("source_file", "source_line"))
        name, line = pl.col("source_file"), pl.col("source_line")
        begins = pl.concat(places).select((name != name.shift()) | (line < line.shift())).to_series()
        calls = Calls()
        for number, (start, end) in enumerate(
            pairwise([0, *([] if one_file else begins.arg_true()), len(keys)])
        ):
            mark_repeats(keys[start:end], id_named)
            calls.add(File(keys[start:end], number, str(number)))
        repeats = (key.kind == Kind.REPEAT or key.role != Role.STANDS for key in keys)
        taken: set[str] = set()
        for batch in again.drain():
            yield with_distinct_ids(with_repeats(batch, list(islice(repeats, len(batch)))), taken)


def with_distinct_ids(rows: pl.DataFrame, taken: set[str]) -> pl.DataFrame:
    """A later call with an id in use gets a number after it, as in `7~2`. Adds the ids to `taken`."""
    ids, numbers = [], Counter[str]()
    for own, status in rows.select("message_id", "status").iter_rows():
        given = own
        if status not in UNCOUNTED:
            while given in taken:
                numbers[own] += 1
                given = f"{own}~{numbers[own] + 1}"
            taken.add(given)
        ids.append(given)
    return rows.with_columns(message_id=pl.Series(ids, dtype=pl.String))


def with_repeats(rows: pl.DataFrame, repeats: Sequence[bool]) -> pl.DataFrame:
    repeat = pl.when(pl.Series(repeats, dtype=pl.Boolean))
    return rows.with_columns(
        status=repeat.then(pl.lit("repeat")).otherwise("status"),
        status_detail=repeat.then(pl.lit("another row is the same call")).otherwise("status_detail"),
    )
