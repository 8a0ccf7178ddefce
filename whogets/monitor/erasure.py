"""Removes a person's rows from all that a project stores. Each step can be taken again after a kill."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from whogets.core.errors import InputError
from whogets.core.tables import ROWS
from whogets.core.validation import did_you_mean
from whogets.engine.loading import label_names
from whogets.engine.project import Project
from whogets.engine.store.aside import delete_set_aside
from whogets.engine.store.partition import Partition
from whogets.engine.store.pseudonyms import Pseudonyms, column_of
from whogets.engine.store.spellings import likeness, spellings
from whogets.files.guard import discard_reports
from whogets.files.writing import delete_json, read_json, scan, write_json
from whogets.formats.errors import NoRows
from whogets.formats.files import read_table
from whogets.formats.labels import LabelColumn
from whogets.formats.requests import is_request_file
from whogets.formats.rows import read_rows
from whogets.formats.values import name_key
from whogets.monitor.note_erasure import erase_from_notes
from whogets.monitor.outcome import note_erasure
from whogets.monitor.scrubbing import clear_derived, purge, rewrite_day, text_remover
from whogets.sources.inbox import delivered_files
from whogets.sources.ledger import Ledger
from whogets.sources.pulling import delete_copies
from whogets.sources.stored_rows import bar_calls, read_part, write_part
from whogets.studies.replay.copies import forget_marks, mark
from whogets.studies.replay.design import REQUEST
from whogets.studies.replay.requests import request_of, stored_messages

SPELLINGS_VERSION = 1  # goes up when an erased id is known under further spellings
_OWN_COLUMNS = {name: name for name in ("message_id", "source_file", "prompt", "raw_text")} | {
    "text": "raw_text"
}


@dataclass(frozen=True)
class Found:
    rows: dict[str, int]  # by day
    unknown: list[str]  # days that have rows without that column
    similar: list[str]  # stored values that stay, since they may be another person's


class Erasure:
    def __init__(self, project: Project, column: str, values: Sequence[str], dry_run: bool = False) -> None:
        self.project, self.people = project, Pseudonyms(project.store, keep_key=not dry_run)
        self.column = REQUEST if project.config.study else self._stored_column(column)
        self._unfinished = project.store.folder / "erasing.json"
        self._held = self._stored_values() if values else pl.Series(dtype=pl.String)
        given = [*values, *self._as_read(values)]
        # As they are stored too: an earlier release hashed those very spellings on the days that expired.
        stored = self._held.filter(self.people.among(self._held, self.people.to_find(given)))
        self.values = sorted({*values, *stored})
        self.wanted = {self.column: self.people.to_find([*given, *stored])}

    def _stored_values(self) -> pl.Series:
        found = [pl.Series(dtype=pl.String)]
        for _, rows in self._stored():
            if self.column in label_names(rows):
                labels = rows.select(pl.col("labels").struct.field(self.column).unique())
                found.append(labels.collect().to_series())
        return pl.concat(found).drop_nulls().unique()

    def _as_read(self, values: Sequence[str]) -> list[str]:
        """In a column of groups, the readers apply aliases and keep one letter case. A band is no person."""
        column = LabelColumn(self.column, self.project.settings, self._held.to_list())
        if self.column in _OWN_COLUMNS or column.verbatim or column.edges or column.required or not values:
            return []
        given = pl.Series(values, dtype=pl.String)
        column.observe(given, "--where", pl.Series([1] * len(given)))
        column.settle()
        return list(filter(None, column.apply(given)))

    def _stored_column(self, name: str) -> str:
        settings = self.project.settings
        stored = dict.fromkeys(
            [
                *settings.label_columns,
                *self.people.erased,
                *(n for _, rows in self._stored() for n in label_names(rows)),
            ]
        )
        own = _OWN_COLUMNS | ({settings.id: "message_id"} if settings.id else {"id": "message_id"})
        known = {name_key(given): column for given, column in (own | {n: n for n in stored}).items()}
        if name_key(name) in known:
            return known[name_key(name)]
        raise InputError(
            f"The column {name!r} is not stored, so its rows cannot be found.{did_you_mean(name, stored)} "
            f"To keep it, add `keep: [{name}]` to whogets.yaml, and run `whogets run` on the same files. "
            f"Stored: {', '.join(dict.fromkeys([*stored, *_OWN_COLUMNS]))}."
        )

    def _stored(self) -> Iterator[tuple[str, pl.LazyFrame]]:
        """Each day's rows: the intake's, or its messages where there are none."""
        ledger = Ledger.of(self.project)
        for part in ledger.parts:
            yield part.day, scan([ledger.checked(part.name)])
        for partition in self.project.store.partitions():
            record = partition.published().get("messages") or partition.record("messages")
            if record and partition.day not in ledger.by_day():
                yield partition.day, partition.scan(record, "messages")

    def find(self) -> Found:
        found, unknown = Counter[str](), set()
        for day, stored in self._stored():
            rows = stored.collect()
            found[day] += int(self.people.matches(rows, self.wanted).sum())
            values = column_of(rows, self.column)
            if len(rows) and (values is None or values.null_count() == len(rows)):
                unknown.add(day)
        alike = set(map(likeness, self.values))
        similar = [one for one in self._held if one and one not in self.values and likeness(one) in alike]
        return Found(dict(sorted((+found).items())), sorted(unknown), sorted(similar))

    def messages(self) -> tuple[set[str], dict[str, str]]:
        """The marks of their audited messages, and the requests that nobody else made, by id."""
        marks, theirs, others = set[str](), set[str](), set[str]()
        for day, stored in stored_messages(self.project.root).items():
            rows = stored.collect()
            own = self.people.matches(rows, self.wanted)
            marks |= {mark(day, message) for message in rows["message_id"].filter(own)}
            theirs |= set(rows["prompt"].filter(own).drop_nulls())
        for stored in stored_messages(self.project.root).values() if theirs else ():
            rows = stored.filter(pl.col("prompt").is_in(list(theirs))).collect()
            others |= set(rows["prompt"].filter(~self.people.matches(rows, self.wanted)))
        return marks, {request.id: request.text for request in map(request_of, theirs - others)}

    def carry_out(self) -> list[str]:
        """Gives the days that it changed, which are then to be analysed again. `finish` comes last."""
        project, store = self.project, self.project.store
        with store.lock("history"):
            erase_from_notes(project, self.values)  # first, since only hashes of the ids outlast a kill
            write_json(self._unfinished, {"days": self._days()})
            self.people.add_erased(self.column, self.wanted[self.column])
            erased = self.people.erased
            for partition in store.partitions():
                self._erase_from_day(partition, erased)
            with store.lock("intake"):
                delete_copies(project)
                if project.nightly and not project.config.study:
                    self._erase_from_intake(erased)
            if project.nightly and self._days():
                discard_reports(project.report_folder("history"))
                delete_json(store.folder / "history.json")
            purge(project)
            delete_set_aside(store)
            clear_derived(project)
            return self._days()

    def finish(self) -> None:
        """What the new analysis has superseded goes at once too."""
        with self.project.store.lock("history"):
            purge(self.project)
            delete_set_aside(self.project.store)
        write_json(self._unfinished, {"spellings": SPELLINGS_VERSION})

    def _days(self) -> list[str]:
        return read_json(self._unfinished).get("days", [])

    def _note(self, day: str) -> None:
        write_json(self._unfinished, {"days": sorted({*self._days(), day})})

    def _erase_from_day(self, partition: Partition, erased: dict[str, list[str]]) -> None:
        without_text = text_remover(self.project)
        with partition.lock:
            records, staged = partition.published(), partition.record("messages")
            if (asked := partition.record("prompts")) and partition.latest() != records:
                if self._of_prompts(partition.scan(asked, "prompts").collect(), erased).any():
                    partition.replace_all(records)  # a replay that did not end. Its other answers are kept
            elif staged and staged != records.get("messages"):
                rows = partition.scan(staged, "messages").collect()
                if self.people.matches(rows, erased).any():  # in a run that did not end
                    self._note(partition.day)
                    partition.replace_all(records)
            if "messages" not in records:
                return
            messages = partition.scan(records["messages"], "messages").collect()
            theirs = self.people.matches(messages, erased)
            if not theirs.any():
                return
            others = messages.filter(~theirs)
            gone = {
                key: set(messages[key].filter(theirs)) - set(others[key]) for key in ("message_id", "text_id")
            }

            def scrub(table: str, rows: pl.DataFrame) -> pl.DataFrame:
                if {"labels", "raw_text"} <= set(rows.columns):
                    return rows.filter(~self.people.matches(rows, erased))
                if table == "prompts":
                    return rows.filter(~self._of_prompts(rows, erased))
                for key in gone.keys() & rows.columns:
                    theirs = pl.Series(list(gone[key]), dtype=rows.schema[key]).implode()
                    rows = rows.filter(~pl.col(key).is_in(theirs).fill_null(False))
                return rows if gone.keys() & rows.columns else without_text(table, rows)

            self._note(partition.day)
            if self.project.nightly and "metric_tables" in records:
                # A group that is erased as such is not missed afterwards.
                unnamed = self.values if self.column in self.project.settings.axes else []
                note_erasure(self.project, partition.day, int(theirs.sum()), unnamed)
            forget_marks(self.project.store, {mark(partition.day, own) for own in gone["message_id"]})
            rewrite_day(self.project, partition, records, scrub, {*gone["message_id"], *self.values})

    def _of_prompts(self, prompts: pl.DataFrame, erased: dict[str, list[str]]) -> pl.Series:
        return self.people.among(prompts["labels"].struct[REQUEST], erased[REQUEST])

    def _erase_from_intake(self, erased: dict[str, list[str]]) -> None:
        ledger = Ledger.of(self.project)
        parts = []
        for part in ledger.parts:
            rows = read_part(ledger, part)
            kept = rows.filter(~self.people.matches(rows, erased))
            if len(kept) == len(rows):
                parts.append(part)
                continue
            self._note(part.day)
            bar_calls(ledger, part.day, set(rows["call"]) - set(kept["call"]))
            parts += [write_part(ledger, part.day, kept)] if len(kept) else []
            ledger.erased[part.day] = ledger.erased.get(part.day, 0) + len(rows) - len(kept)
            published = self.project.store.partition(part.day).published()
            ledger.note_changes(part.day, published, Counter(erased=len(rows) - len(kept)))
        ledger.parts = parts
        if self.column in ledger.labels:
            ledger.labels[self.column] = [one for one in ledger.labels[self.column] if one not in self.values]
        ledger.save()
        ledger.delete_superseded(grace_seconds=0)

    def input_files(self) -> tuple[list[Path], list[Path]]:
        """The user's own files that still hold the person, and those that could not be searched."""
        project, holding, unread = self.project, [], []
        given = (
            delivered_files(project).values()
            if project.nightly
            else map(project.root.joinpath, project.config.files)
        )
        paths = [path for path in given if path.is_file() and path.stat().st_size]
        for path in paths:
            try:
                holding += [path] if self._is_in(path) else []
            except NoRows:
                continue
            except InputError:
                unread.append(path)
        if (side := project.settings.side_table) and side.file.is_file():
            table = read_table(side.file, [side.key], project.settings.encoding)
            name = name_key(side.key if self.column == side.on else self.column)
            columns = (table[column] for column in table.columns if name_key(column) == name)
            if any(self.people.among(values, self.wanted[self.column]).any() for values in columns):
                holding.append(side.file)
        return holding, unread

    def _is_in(self, path: Path) -> bool:
        if is_request_file(path, self.project.settings.encoding):
            content = path.read_bytes()
            return any(one.encode() in content for value in self.values for one in spellings(value))
        settings = self.project.settings
        kept = [] if self.column in ROWS.schema else [self.column]
        reading = settings.model_copy(update={"keep": [*settings.keep, *kept]})
        known = Ledger.of(self.project).labels
        batches = read_rows([path], reading, known_labels=known, optional=reading.label_columns)
        return any(self.people.matches(rows, self.wanted).any() for rows in batches)


def complete_erasures(project: Project) -> list[str]:
    """Ends one that was killed, and takes the spellings that an earlier release missed. Gives the days."""
    erased, state = Pseudonyms(project.store).erased, read_json(project.store.folder / "erasing.json")
    if not erased or project.config.study or state.get("spellings") == SPELLINGS_VERSION:
        return []
    erasure = Erasure(project, next(iter(erased)), [])
    days = erasure.carry_out()
    erasure.finish()
    return days
