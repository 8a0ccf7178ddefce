"""Removes a person's rows from all that a project stores. Each step can be taken again after a kill."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from whogets.errors import InputError
from whogets.nightly.inbox import delivered_files
from whogets.nightly.ledger import Ledger
from whogets.nightly.scrubbing import clear_cache, purge, rewrite_day, text_remover
from whogets.nightly.stored_rows import add_missing_keys, bar_calls, read_part, write_part
from whogets.reading.errors import NoRows
from whogets.reading.files import read_table
from whogets.reading.requests import is_request_file
from whogets.reading.rows import read_rows
from whogets.reading.values import name_key
from whogets.stages.loading import label_names
from whogets.stages.project import Project
from whogets.store.files import read_json, scan, write_json
from whogets.store.guard import discard_reports
from whogets.store.partition import Partition
from whogets.store.pseudonyms import Pseudonyms, column_of
from whogets.tables import ROWS
from whogets.validation import did_you_mean

_OWN_COLUMNS = {name: name for name in ("message_id", "source_file", "prompt", "raw_text")} | {
    "text": "raw_text"
}


@dataclass(frozen=True)
class Found:
    rows: dict[str, int]  # by day
    unknown: list[str]  # days that have rows without that column


class Erasure:
    def __init__(self, project: Project, column: str, values: Sequence[str], dry_run: bool = False) -> None:
        if project.config.study:
            raise InputError(
                f"{project.root} holds a study, which asks its prompts again on each run. Take the person "
                "out of the files that the study reads, and run it with a new --out folder."
            )
        self.project, self.people = project, Pseudonyms(project.store, keep_key=not dry_run)
        self.column, self.values = self._stored_column(column), list(values)
        self.wanted = {self.column: [self.people.of(value) for value in values]}
        self._unfinished = project.store.folder / "erasing.json"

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
            yield part.day, scan([ledger.path.with_name(part.name)])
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
        return Found(dict(sorted((+found).items())), sorted(unknown))

    def carry_out(self) -> list[str]:
        """Gives the days that it changed, which are then to be analysed again. `finish` comes last."""
        project, store = self.project, self.project.store
        with store.lock("history"):
            self.people.add_erased(self.column, self.wanted[self.column])
            erased = self.people.erased
            for partition in store.partitions():
                self._erase_from_day(partition, erased)
            if project.nightly:
                with store.lock("intake"):
                    self._erase_from_intake(erased)
                if self._days():
                    discard_reports(project.report_folder("history"))
                    (store.folder / "history.json").unlink(missing_ok=True)
            purge(project)
            clear_cache(project)
        return self._days()

    def finish(self) -> None:
        """What the new analysis has superseded goes at once too."""
        with self.project.store.lock("history"):
            purge(self.project)
        self._unfinished.unlink(missing_ok=True)

    def _days(self) -> list[str]:
        return read_json(self._unfinished).get("days", [])

    def _note(self, day: str) -> None:
        write_json(self._unfinished, {"days": sorted({*self._days(), day})})

    def _erase_from_day(self, partition: Partition, erased: dict[str, list[str]]) -> None:
        without_text = text_remover(self.project)
        with partition.lock:
            records, staged = partition.published(), partition.record("messages")
            if staged and staged != records.get("messages"):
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
                if set(ROWS.schema) <= set(rows.columns):
                    return rows.filter(~self.people.matches(rows, erased))
                for key in gone.keys() & rows.columns:
                    theirs = pl.Series(list(gone[key]), dtype=rows.schema[key]).implode()
                    rows = rows.filter(~pl.col(key).is_in(theirs).fill_null(False))
                return rows if gone.keys() & rows.columns else without_text(table, rows)

            self._note(partition.day)
            rewrite_day(self.project, partition, records, scrub, {*gone["message_id"], *self.values})

    def _erase_from_intake(self, erased: dict[str, list[str]]) -> None:
        ledger = Ledger.of(self.project)
        add_missing_keys(ledger, self.people.secret)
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
            table = read_table(side.file, [side.key])
            name = name_key(side.key if self.column == side.on else self.column)
            if any(
                table[c].str.strip_chars().is_in(self.values).any()
                for c in table.columns
                if name_key(c) == name
            ):
                holding.append(side.file)
        return holding, unread

    def _is_in(self, path: Path) -> bool:
        if is_request_file(path):
            return any(value.encode() in path.read_bytes() for value in self.values)
        settings = self.project.settings
        kept = [] if self.column in ROWS.schema else [self.column]
        reading = settings.model_copy(update={"keep": [*settings.keep, *kept]})
        spellings = Ledger.of(self.project).labels
        batches = read_rows([path], reading, known_labels=spellings, optional=reading.label_columns)
        return any(self.people.matches(rows, self.wanted).any() for rows in batches)
