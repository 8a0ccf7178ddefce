"""A blind sample for people to label, on a sheet or in the explorer, and their answers into the project."""

import csv
import io
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from whogets.analysis.labels import (
    ID,
    LABEL,
    MEASURE,
    REVIEWER,
    Label,
    one_for_each,
    places_of,
    read_labels,
    sheet_codes,
)
from whogets.analysis.reviewers import Pair, pairs_of_reviewers
from whogets.core.errors import InputError
from whogets.core.tables import MESSAGES
from whogets.core.validation import did_you_mean
from whogets.engine.loading import with_same_labels
from whogets.engine.project import Project
from whogets.files.access import Access
from whogets.files.checksums import damaged
from whogets.files.writing import read_twin, replacing, write_record
from whogets.formats.values import tidy
from whogets.generating.exporting import as_spreadsheet_text
from whogets.measures.own.judge import question_of
from whogets.measures.own.judge_calls import blinded
from whogets.measures.own.judge_prompts import MAX_REPLY, MAX_REQUEST, how_to_answer, shortened
from whogets.measures.tables import MEASURE_SCORES
from whogets.own_measures import OwnMeasure
from whogets.stats.design import label
from whogets.stats.sampling import cells, draw, lots

LABELS_A_GROUP = 100
_COLUMNS = (ID, MEASURE, "question", "request", "reply", LABEL)
_WIDTHS = (20, 14, 36, 50, 90, 10, 14)


class Taken(NamedTuple):
    new: int
    changed: int
    unknown: int  # for no scored message
    total: int


def measure_to_label(project: Project, name: str | None) -> OwnMeasure:
    able = {own.name: own for own in project.settings.measures if own.takes_labels}
    if not able:
        raise InputError(
            f"{project.root} has no judge, classifier or function under `measures`, so labels would correct "
            "nothing. Add one, and run the audit first."
        )
    judges = [own.name for own in able.values() if own.judge] or list(able)
    if name is None and len(judges) > 1:
        raise InputError(f"Say which measure to label, with --measure: {', '.join(able)}.")
    if name is not None and name not in able:
        hint = did_you_mean(name, able) or f" These can: {', '.join(able)}."
        raise InputError(f"There is no measure {name!r} that can take labels.{hint}")
    return able[name or judges[0]]


class Scored:
    """The window's messages that a measure gave a value, which are those that labels can correct."""

    def __init__(self, project: Project, own: OwnMeasure) -> None:
        self.project, self.own, frames = project, own, []
        for partition in project.store.partitions()[-project.config.window_days :]:
            records = partition.published()
            if "measure_scores" in records and "expired" not in records:
                values = partition.scan(records["measure_scores"], MEASURE_SCORES.name).filter(
                    measure=own.name
                )
                messages = MESSAGES.filled(partition.scan(records["messages"], MESSAGES.name))
                frames.append(
                    messages.filter(pl.col("status").is_in(project.measures[own.name].covers))
                    .select("message_id", "text_id", "prompt", "text", "labels")
                    .join(
                        values.select("message_id", "metric").unique("message_id"),
                        on="message_id",
                        maintain_order="left",
                    )
                )
        self._stored = pl.concat(with_same_labels(frames)) if frames else pl.LazyFrame()
        self.rows = self._stored.drop("prompt", "text", strict=False).collect()
        if self.rows.is_empty():
            raise InputError(f"{own.name} has scored no message in {project.root} yet. Run the audit first.")

    @property
    def question(self) -> str:
        if not self.own.judge:
            return f"What should {self.own.name} be for this reply?"
        return question_of(self.own).text

    @cached_property
    def categories(self) -> list[str]:
        """Empty for a number or a yes/no."""
        return self.rows["metric"].str.extract(":(.*)").drop_nulls().unique().sort().to_list()

    def value(self, label: Label) -> float | str:
        if self.categories:
            return label.text.casefold()
        return float(label.number(self.own.scale, self.own.type == "yes_no"))

    @cached_property
    def usual_size(self) -> int:
        settings, labels = self.project.settings, self.rows["labels"].struct.unnest()
        return LABELS_A_GROUP * max(
            len(
                np.unique(
                    cells(labels, [*settings.strata, axis])[label(labels, axis).is_not_null().to_numpy()]
                )
            )
            for axis in settings.axes
        )

    def labels(self) -> list[Label]:
        """All that the project has: those that it keeps, and those in the user's own files."""
        files = dict.fromkeys([*self.own.label_files, self.own.kept_labels(self.project.root)])
        return read_labels([file for file in files if file.exists()], self.own.name, self.categories)

    def has_label(self, rows: pl.DataFrame, reviewer: str | None) -> pl.Series:
        """From this reviewer, or with None from anybody."""
        given = [one for one in self.labels() if reviewer is None or _same(one.reviewer, reviewer)]
        places = set(places_of(given, rows["message_id"], rows["text_id"])) - {None}
        return pl.int_range(len(rows), eager=True).is_in(list(places))

    def drawn(self, rows: pl.DataFrame, size: int | None) -> pl.DataFrame:
        """A sample of these rows with their `code`, in random order, so that half of it is a sample too."""
        settings, seed = self.project.settings, f"labels/{self.project.settings.seed}"
        design = {"axes": list(settings.axes), "strata": settings.strata}
        labels = rows["labels"].struct.unnest()
        rows = rows.filter(draw(rows["message_id"], labels, size or self.usual_size, seed=seed, **design))
        rows = rows.sort(pl.lit(pl.Series(lots(rows["message_id"], f"order/{seed}"))))
        return rows.with_columns(code=sheet_codes(rows["message_id"], rows["text_id"]))

    def blind(self, sample: pl.DataFrame, codes: Sequence[str]) -> list[tuple[str, str]]:
        """The request and reply of these. All the sample's groups are hidden, or a blank would tell."""
        keys, name, is_shown = (
            ["message_id", "text_id"],
            self.project.settings.name,
            sample["code"].is_in(codes),
        )
        wanted = pl.col("message_id").is_in(sample["message_id"].filter(is_shown).implode())
        texts = self._stored.filter(wanted).select(*keys, "prompt", "text").unique(keys).collect()
        rows = sample.join(texts, on=keys, how="left", nulls_equal=True, maintain_order="left")
        rows = rows.with_columns(
            name=pl.col("labels").struct.field(name) if name else pl.lit(None, pl.String)
        )
        requests, replies = (
            one.filter(is_shown) for one in blinded(rows, self.project.settings, self.project.lexicons)
        )
        return [
            (shortened(request or "", MAX_REQUEST), shortened(reply or "", MAX_REPLY))
            for request, reply in zip(requests, replies, strict=True)
        ]

    def keep(self, given: Sequence[Label]) -> Taken:
        """Keeps codes, answers and reviewers, and no text. One's later answer replaces one's earlier."""
        project, target = self.project, self.own.kept_labels(self.project.root)
        one_for_each(given, list(map(self.value, given)))
        places = places_of(given, self.rows["message_id"], self.rows["text_id"])
        found = [(place, one) for place, one in zip(places, given, strict=True) if place is not None]
        if not found:
            raise InputError(
                f"{given[0].place}: none of these {len(given):,} labels is for a message that "
                f"{self.own.name} scored in {project.root}. Check --project, and that the column {ID} is as "
                "the sheet had it."
            )
        rows = self.rows[[place for place, _ in found]]
        with project.store.lock("labels"):
            if (twin := read_twin(target)) and not is_kept_or_edited(target, twin.content):
                raise damaged(target, project.root)
            earlier = read_labels([target] * target.exists(), self.own.name, self.categories)
            kept, new = {(one.id, one.reviewer): one.text for one in earlier}, {}
            names = {one.reviewer.casefold(): one.reviewer for one in earlier}
            for code, (_, one) in zip(sheet_codes(rows["message_id"], rows["text_id"]), found, strict=True):
                reviewer = names.setdefault(tidy(one.reviewer).casefold(), tidy(one.reviewer))
                new[code, reviewer] = one.text if self.categories else f"{self.value(one):.15g}"
            lines = [(code, answer, reviewer) for (code, reviewer), answer in (kept | new).items()]
            text = io.StringIO()
            csv.writer(text).writerows(
                [(ID, LABEL, REVIEWER), *(map(as_spreadsheet_text, one) for one in lines)]
            )
            write_record(target, text.getvalue().encode(), Access.of_store(project.store.folder))
        changed = sum(kept.get(key, answer) != answer for key, answer in new.items())
        return Taken(len(new.keys() - kept.keys()), changed, places.count(None), len(lines))

    def agreement(self) -> list[Pair]:
        labels = self.labels()
        return list(pairs_of_reviewers(labels, list(map(self.value, labels))))


def _same(reviewer: str, other: str) -> bool:
    return tidy(reviewer).casefold() == tidy(other).casefold()


def write_sheet(scored: Scored, path: Path, size: int | None, reviewer: str | None = None) -> int:
    """Messages with no label yet; or with none from `reviewer`, who so gets those that others have had."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"End the sheet's name with .csv or .xlsx, not as in {path.name}.")
    if path.exists():
        raise InputError(f"{path} exists, and someone may be filling it in. Choose another name with --out.")
    own, left = scored.own, scored.rows.filter(~scored.has_label(scored.rows, reviewer))
    if left.is_empty():
        raise InputError(f"Every message that {own.name} scored has a label already.")
    rows, named = scored.drawn(left, size), [reviewer] if reviewer else []
    question = f"{scored.question} {how_to_answer(question_of(own))}" if own.judge else scored.question
    lines = [
        (code, own.name, question, *texts, "", *named)
        for code, texts in zip(rows["code"], scored.blind(rows, rows["code"].to_list()), strict=True)
    ]
    write = _write_workbook if path.suffix.lower() == ".xlsx" else _write_csv
    with replacing(path, Access.of([scored.project.store.folder], path)) as scratch:
        write(scratch, [(*_COLUMNS, *[REVIEWER] * len(named)), *lines])
    return len(lines)


def is_kept_or_edited(path: Path, kept: bytes) -> bool:
    """People can open the file of labels. One that was cut, or has the same length, is taken for damaged."""
    now = path.read_bytes() if path.exists() else b""
    return now == kept or (len(now) != len(kept) and not kept.startswith(now))


def take_labels(scored: Scored, paths: Sequence[Path], reviewer: str | None = None) -> Taken:
    """A sheet that names no reviewer is known by its file, so that a second one never replaces the first."""
    given: list[Label] = []
    for path in paths:
        labels = read_labels([path], scored.own.name, scored.categories)
        named = {one.reviewer for one in labels} - {""}
        usual = reviewer or (min(named) if len(named) == 1 else "/".join(path.resolve().parts[-2:]))
        given += [one._replace(reviewer=reviewer or one.reviewer or usual) for one in labels]
    if not given:
        raise InputError(
            f"{paths[0]} has no answer for {scored.own.name} in its `{LABEL}` column. Fill it in first."
        )
    return scored.keep(given)


def _write_csv(path: Path, rows: Sequence[Sequence[str]]) -> None:
    # Excel takes a file without the mark for Windows-1252.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(as_spreadsheet_text, row) for row in rows)


def _write_workbook(path: Path, rows: Sequence[Sequence[str]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Alignment

    book, wrapped = Workbook(), Alignment(wrap_text=True, vertical="top")
    sheet = book.active
    for line, row in enumerate(rows, 1):
        for place, text in enumerate(row, 1):
            cell = sheet.cell(line, place, ILLEGAL_CHARACTERS_RE.sub(" ", text) or None)
            cell.alignment = wrapped
            if text:
                cell.data_type = "s"  # or a text that starts with = is a formula
            sheet.column_dimensions[cell.column_letter].width = _WIDTHS[place - 1]
    sheet.freeze_panes = "A2"
    with path.open("wb") as file:
        book.save(file)
