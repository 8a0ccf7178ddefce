"""Brings the rows of files into their days. A stored file stays as it is unless a row of it changes."""

import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache

import polars as pl

from whogets.engine.project import Project
from whogets.engine.store.pseudonyms import Pseudonyms
from whogets.formats.lookups import side_columns
from whogets.formats.spool import Spool, evenly
from whogets.sources.calls import Calls, with_distinct_ids, with_repeats
from whogets.sources.deliveries import UNKNOWN_VERSION, DayEntry, Delivery, Part
from whogets.sources.ledger import Ledger, method_of
from whogets.sources.sameness import File, Key, Kind, Role, keys_of, mark_repeats
from whogets.sources.stored_rows import (
    LABEL,
    days_with,
    flat,
    nested,
    read_keys,
    read_part,
    store_keys,
    write_part,
)
from whogets.sources.updating import Relabelling, differs, updated

PART_ROWS = 20_000  # as many have their texts in memory at once


@dataclass
class Arrival:
    delivery: Delivery
    rows: Spool
    labels: pl.DataFrame
    known: Delivery | None  # the same file, as it was last read
    before: Delivery | None  # what its name held then
    keys: list[Key] = field(default_factory=list)


def merge(
    project: Project,
    ledger: Ledger,
    arrivals: Sequence[Arrival],
    unkept: Collection[str],
    relabel: Callable[[str], bool] | None,
) -> Counter[str]:
    """Saves the ledger. Gives the number of rows by what befell them."""
    return _Merge(project, ledger, unkept, relabel).run(arrivals) if arrivals else Counter()


class _Merge:
    def __init__(
        self, project: Project, ledger: Ledger, unkept: Collection[str], relabel: Callable[[str], bool] | None
    ) -> None:
        self.project, self.ledger, self.unkept = project, ledger, unkept
        self.relabel = relabel or (lambda day: False)
        self.pseudonyms, self.method = Pseudonyms(project.store), method_of(project)
        self.published = cache(lambda day: project.store.partition(day).published())
        self.side_columns = side_columns(project.settings)
        self.totals: Counter[str] = Counter()
        self.earlier: dict[int, Delivery] = {}  # deliveries as they were before this merge
        self.touched: set[str] = set()  # days whose keys have changed
        self.counted: set[int] = set()  # calls that an expired day had counted before any keys were kept
        self.spool = Spool()  # the rows that arrived, in pieces of one day
        self.no_rows = pl.DataFrame()  # with the columns of them all

    def run(self, arrivals: Sequence[Arrival]) -> Counter[str]:
        ledger = self.ledger
        self.earlier = {one.known.number: one.known for one in arrivals if one.known}
        if ledger.side_table != self.project.side_table_sha256:
            ledger.side_table, ledger.side_table_since = self.project.side_table_sha256, ledger.next_call
        rows, keys = self._with_keys(arrivals)
        calls = Calls(self._stored_files(arrivals), ledger.next_call)
        roles = {key: key.role for file in calls.files for key in file.keys}
        for arrival in arrivals:
            self._add(calls, arrival)
        self.touched |= {key.day for key, role in roles.items() if key.role != role}
        self._store_rows(calls, rows, keys)
        self._store_keys(calls)
        ledger.next_call = calls.next_call
        ledger.save()
        return self.totals

    def _with_keys(self, arrivals: Sequence[Arrival]) -> tuple[pl.DataFrame, list[Key]]:
        """Each row's place in the spool, and its key. Files go together, since small frames are costly."""
        alike: dict[tuple[str, ...], list[Arrival]] = {}
        for arrival in arrivals:
            alike.setdefault(tuple(arrival.delivery.columns), []).append(arrival)
        places, keys, settings = list[pl.DataFrame](), list[Key](), self.project.settings
        for columns, group in alike.items():
            ignored = [*self.side_columns, *self.unkept, *settings.found_people(list(columns))]
            first = len(keys)
            for rows in evenly(batch for arrival in group for batch in arrival.rows.drain()):
                days = rows["time"].dt.convert_time_zone(self.method.timezone).dt.date().cast(pl.String)
                places += self._spooled(rows, days, len(keys))
                for key, day in zip(keys_of(rows, ignored, self.pseudonyms.secret), days, strict=True):
                    key.day = sys.intern(day or "")  # one string for a day's million keys
                    keys.append(key)
            for arrival in group:
                arrival.keys = keys[first : first + arrival.delivery.rows]
                first += arrival.delivery.rows
                self._date(arrival)
                mark_repeats(arrival.keys, settings.id is not None)
        repeat = pl.Series([key.kind == Kind.REPEAT for key in keys], dtype=pl.Boolean)
        return pl.concat(places).sort("place").with_columns(repeat=repeat), keys

    def _spooled(self, rows: pl.DataFrame, days: pl.Series, first: int) -> Iterator[pl.DataFrame]:
        erased, settings = self.pseudonyms.matches(rows, self.pseudonyms.erased), self.project.settings
        # Erasing one person must not end the clustering of all the others.
        dropped = set(self.unkept) - set([] if settings.cluster else settings.found_people(self.unkept))
        rows = flat(rows).drop([LABEL + name for name in dropped], strict=False)
        self.no_rows = pl.concat([self.no_rows, rows.clear()], how="diagonal")
        rows = rows.with_columns(erased=erased, day=days).with_row_index("place", first)
        for piece in rows.partition_by("day", include_key=False):
            yield piece.select("place", "erased", piece=self.spool.add(piece.drop("erased")))

    def _whole(self, places: pl.DataFrame) -> pl.DataFrame:
        """The rows at these places, which are in order, with their calls."""
        wanted = pl.col("place").is_in(places["place"].implode())
        pieces = (self.spool.get(number).filter(wanted) for number in places["piece"].unique())
        rows = pl.concat([self.no_rows.with_row_index("place"), *pieces], how="diagonal").sort("place")
        return with_repeats(rows.drop("place"), places["repeat"].to_list()).with_columns(places["call"])

    def _date(self, arrival: Arrival) -> None:
        """A row with no usable time is set aside on the day of its neighbours."""
        last = next((key.day for key in arrival.keys if key.day), "")
        for place, key in enumerate(arrival.keys):
            key.day = last = key.day or last
            key.place = place
        whole = [key for key in arrival.keys if key.kind != Kind.CUT]
        arrival.delivery.undated = 0 if last else len(whole)
        arrival.delivery.cut_off = len(whole) < len(arrival.keys)

    def _stored_files(self, arrivals: Sequence[Arrival]) -> list[File]:
        """The keys of every day on which these rows may be already."""
        own = {key.day for arrival in arrivals for key in arrival.keys} - {""}
        days = {str(date.fromisoformat(day) + timedelta(days=step)) for day in own for step in (-1, 0, 1)}
        days |= {day for one in arrivals for old in (one.known, one.before) if old for day in old.days}
        days &= self.ledger.days.keys()
        movable: list[Key] = []
        for arrival in arrivals:
            texts = Counter(key.text for key in arrival.keys)
            movable += [key for key in arrival.keys if key.id & 1 or (key.id and texts[key.text] == 1)]
        days |= days_with(self.ledger, self.ledger.days.keys() - days, movable)
        keys: dict[int, list[Key]] = {}
        for day in days:
            for number, key in read_keys(self.ledger, day):
                keys.setdefault(number, []).append(key)
        return [
            self._file(
                self.earlier.get(n) or self.ledger.deliveries[n], sorted(keys[n], key=lambda k: k.place)
            )
            for n in sorted(keys)
        ]

    def _file(self, delivery: Delivery, keys: list[Key]) -> File:
        method, timezone = delivery.method, self.ledger.methods[delivery.method].timezone
        return File(
            keys, delivery.number, delivery.file, method, timezone, delivery.dated_by_name, delivery.pull_of
        )

    def _add(self, calls: Calls, arrival: Arrival) -> None:
        delivery, known, before = arrival.delivery, arrival.known, arrival.before
        file = self._file(delivery, [key for key in arrival.keys if key.day])
        last = known or before
        old = next((other for other in calls.files if last and other.number == last.number), None)
        if old and not known and (old.reading != file.reading or not old.rows <= file.rows):
            old = None  # other content under the same name. With all of its rows, it is that file grown
        refresh = bool(
            any(map(self.relabel, {key.day for key in file.keys}))
            or (known and known.method != delivery.method)
            or (known and known.unlabelled and known.side_table != delivery.side_table)
        )
        first_new = calls.next_call
        calls.add(file, old, refresh)
        if known and self.ledger.methods[known.method].version == UNKNOWN_VERSION:
            self.counted |= set(range(first_new, calls.next_call))
        self.touched |= {key.day for key in (old.keys if old else ())}
        if old and before and not known:
            before.days = []
        for key in file.keys:
            replaced = calls.replaced.get(key.call)
            if (
                key.role == Role.STANDS
                and replaced
                and self._stays(key, *replaced, key.call in calls.corrected)
            ):
                key.day = replaced[1].day
        delivery.days = sorted({key.day for key in file.keys})
        self.touched |= set(delivery.days)

    def _stays(self, key: Key, file: File, old: Key, corrected: bool) -> bool:
        """A new time zone moves no row out of an audited day, and nothing does out of an expired one."""
        if key.day == old.day or not self.published(old.day):
            return False
        if "expired" in self.published(old.day) or ("expired" in self.published(key.day) and not corrected):
            return True
        if self.relabel(old.day):
            return False
        if key.time is None or old.time is None:
            return key.time == old.time
        return key.time == old.time or (not corrected and file.timezone != self.method.timezone)

    def _store_rows(self, calls: Calls, rows: pl.DataFrame, keys: Sequence[Key]) -> None:
        stands = [bool(key.day) and key.role == Role.STANDS and key.call in calls.replaced for key in keys]
        self.totals["rows delivered again"] += sum(bool(key.day) for key in keys) - sum(stands)
        self.totals["rows with no day"] += sum(not key.day for key in keys)
        rows = rows.with_columns(
            call=pl.Series([key.call for key in keys], dtype=pl.Int64),
            day=pl.Series([key.day for key in keys], dtype=pl.String),
        ).filter(pl.Series(stands, dtype=pl.Boolean))
        self.totals["rows of erased people"] += int(rows["erased"].sum())
        for call in rows.filter("erased")["call"]:
            calls.standing.pop(call)[1].role = Role.OUTDATED  # so that no later read stores it
        calls.standing.clear()  # the keys' roles say the same, and writing needs the memory
        rows = rows.filter(~pl.col("erased")).drop("erased")
        left = {before[1].day for before in calls.replaced.values() if before}
        changing = pl.Series(list(calls.replaced), dtype=pl.Int64)
        stored = {
            day: [(part, self._rows_of(part, changing)) for part in self.ledger.by_day().get(day, [])]
            for day in left | set(rows["day"].unique())
        }
        old = [frame for day in left for _, frame in stored[day]]
        before, how = pl.concat(old, how="diagonal") if old else None, self._relabelling(calls)

        def whole(places: pl.DataFrame) -> pl.DataFrame:
            if before is None:
                return self._whole(places)
            mine = before.filter(pl.col("call").is_in(places["call"].implode()))
            return updated(self._whole(places), mine, how)

        for day, parts in sorted(stored.items()):
            arrived = rows.filter(day=day).drop("day")
            entry = self.ledger.days.setdefault(day, DayEntry())
            if "expired" in self.published(day):
                late = [c for c in arrived["call"] if not calls.replaced[c] or c in calls.corrected]
                count = len(set(late) - self.counted)
                entry.held_back += count
                self.totals.update(
                    {"rows for expired days": count, "rows delivered again": len(arrived) - count}
                )
            else:
                self._store_day(calls, day, parts, arrived, whole)

    def _rows_of(self, part: Part, changing: pl.Series) -> pl.DataFrame:
        """A part that stays as it is gives no texts, so a large day is never in memory whole."""
        rows = read_part(self.ledger, part, texts=False)
        return flat(read_part(self.ledger, part) if rows["call"].is_in(changing.implode()).any() else rows)

    def _relabelling(self, calls: Calls) -> Relabelling:
        settings, afresh = self.project.settings, set()
        recoded: dict[str, set[int]] = {column: set() for column in self.side_columns}
        columns = cache(lambda key: [c for c in recoded if self.method.recodes(self.ledger.methods[key], c)])
        for call, before in calls.replaced.items() if recoded else ():
            if before:
                file, key = before
                # Under the same side table, a correction's other label can only be the row's own.
                if self.relabel(key.day) or (
                    call in calls.corrected and call >= self.ledger.side_table_since
                ):
                    afresh.add(call)
                for column in columns(file.reading):
                    recoded[column].add(call)
        user = (table.on or table.key) if (table := settings.side_table) else None
        return Relabelling(recoded, afresh, user, list(settings.axes), settings.id is not None)

    def _unasked(self, day: str, rows: pl.DataFrame) -> list[str]:
        """Columns that are stored with a row, and are no reason to store it again."""
        if self.relabel(day):
            return []
        settings = self.project.settings
        labels = (name.removeprefix(LABEL) for name in rows.columns if name.startswith(LABEL))
        return [
            *(LABEL + name for name in settings.found_people(labels)),
            *["other_columns"] * settings.explain,
        ]

    def _store_day(
        self,
        calls: Calls,
        day: str,
        parts: list[tuple[Part, pl.DataFrame]],
        arrived: pl.DataFrame,
        whole: Callable[[pl.DataFrame], pl.DataFrame],
    ) -> None:
        """`arrived` has only the rows' places. They are made `whole` a part at a time."""
        changes: Counter[str] = Counter()
        replaced = pl.Series(list(calls.replaced), dtype=pl.Int64).implode()
        taken: set[str] = set()
        kept = []
        for part, rows in parts:
            mine = whole(arrived.filter(pl.col("call").is_in(rows["call"].implode())))
            arrived = arrived.join(mine, on="call", how="anti", maintain_order="left")
            changed = differs(mine.drop(self._unasked(day, mine), strict=False), rows)
            changed = mine.join(changed, on="call", how="semi", maintain_order="left")
            gone = rows["call"].is_in(replaced) & ~rows["call"].is_in(mine["call"].implode())
            corrected = len(calls.corrected.intersection(changed["call"]))
            changes.update(
                {"corrected": corrected, "read again": len(changed) - corrected, "gone": int(gone.sum())}
            )
            self.totals["rows delivered again"] += len(mine) - len(changed)
            if gone.any() or len(changed):
                order = rows.filter(~gone).select("call")
                merged = pl.concat([changed, rows], how="diagonal").unique("call", keep="first")
                rows = order.join(merged, on="call", maintain_order="left").select(merged.columns)
                rows = with_distinct_ids(rows, taken)
                kept += [write_part(self.ledger, day, nested(rows))] if len(rows) else []
            else:
                with_distinct_ids(rows, taken)
                kept.append(part)
        changes["new"] = len(arrived)
        for piece in arrived.iter_slices(PART_ROWS):
            kept.append(write_part(self.ledger, day, nested(with_distinct_ids(whole(piece), taken))))
        self.ledger.parts = [part for part in self.ledger.parts if part.day != day] + kept
        self.ledger.note_changes(day, self.published(day), +changes)
        self.totals.update(
            {
                "new rows": changes["new"],
                "rows corrected": changes["corrected"],
                "rows read again": changes["read again"],
            }
        )

    def _store_keys(self, calls: Calls) -> None:
        by_day: dict[str, list[tuple[int, Key]]] = {day: [] for day in self.touched}
        for file in calls.files:
            for key in file.keys:
                if key.day in by_day:
                    by_day[key.day].append((file.number, key))
        for day, keys in by_day.items():
            store_keys(self.ledger, day, keys)
