"""A blind sheet for people to fill in, and their answers back into the project."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from whogets.analysis.labels import (
    ID,
    LABEL,
    MEASURE,
    Label,
    one_for_each,
    places_of,
    read_labels,
    sheet_codes,
)
from whogets.core.errors import InputError
from whogets.core.tables import MESSAGES
from whogets.core.validation import did_you_mean
from whogets.engine.loading import with_same_labels
from whogets.engine.project import Project
from whogets.files.access import Access
from whogets.files.checksums import damaged
from whogets.files.writing import read_twin, replacing, write_record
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
_WIDTHS = (20, 14, 36, 50, 90, 10)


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


def write_sheet(project: Project, own: OwnMeasure, path: Path, size: int | None) -> int:
    """Scored messages with no label yet, in random order, so that half a sheet is a sample too."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"End the sheet's name with .csv or .xlsx, not as in {path.name}.")
    if path.exists():
        raise InputError(f"{path} exists, and someone may be filling it in. Choose another name with --out.")
    settings, scored = project.settings, _scored(project, own)
    earlier = read_labels([file for file in own.label_files if file.exists()], own.name)
    labelled = [
        place for place in places_of(earlier, scored["message_id"], scored["text_id"]) if place is not None
    ]
    left = scored.filter(~pl.int_range(pl.len()).is_in(labelled))
    if left.is_empty():
        raise InputError(f"Every message that {own.name} scored has a label already.")
    labels = left["labels"].struct.unnest()
    groups = max(
        len(set(cells(labels, [*settings.strata, axis])[label(labels, axis).is_not_null().to_numpy()]))
        for axis in settings.axes
    )
    seed = f"labels/{settings.seed}"
    design = {"axes": list(settings.axes), "strata": settings.strata}
    rows = left.filter(draw(left["message_id"], labels, size or LABELS_A_GROUP * groups, seed=seed, **design))
    rows = rows.sort(pl.lit(pl.Series(lots(rows["message_id"], f"order/{seed}"))))
    requests, replies = blinded(rows, settings, project.lexicons)
    question = f"What should {own.name} be for this reply?"
    if own.judge:
        question = f"{question_of(own).text} {how_to_answer(question_of(own))}"
    lines = [
        (code, own.name, question, shortened(request or "", MAX_REQUEST), shortened(reply, MAX_REPLY), "")
        for code, request, reply in zip(
            sheet_codes(rows["message_id"], rows["text_id"]), requests, replies, strict=True
        )
    ]
    with replacing(path, Access.of([project.store.folder], path)) as scratch:
        (_write_workbook if path.suffix.lower() == ".xlsx" else _write_csv)(scratch, [_COLUMNS, *lines])
    return len(lines)


def is_kept_or_edited(path: Path, kept: bytes) -> bool:
    """People can open the file of labels. One that was cut, or has the same length, is taken for damaged."""
    now = path.read_bytes() if path.exists() else b""
    return now == kept or (len(now) != len(kept) and not kept.startswith(now))


def take_labels(project: Project, own: OwnMeasure, paths: Sequence[Path]) -> Taken:
    """Keeps ids and answers, and none of the sheet's text. A later answer replaces an earlier one."""
    scored, target = _scored(project, own), own.kept_labels(project.root)
    given = read_labels(paths, own.name)
    if not given:
        raise InputError(
            f"{paths[0]} has no answer for {own.name} in its `{LABEL}` column. Fill it in first."
        )
    is_category = scored["metric"].str.contains(":").any()

    def value(one: Label) -> str:
        return one.text if is_category else f"{one.number(own.scale, own.type == 'yes_no'):.15g}"

    one_for_each(given, [value(one).casefold() for one in given])
    places = places_of(given, scored["message_id"], scored["text_id"])
    found = {place: value(one) for place, one in zip(places, given, strict=True) if place is not None}
    if not found:
        raise InputError(
            f"None of the {len(given):,} labels in {paths[0]} is for a message that {own.name} scored in "
            f"{project.root}. Check --project, and that the column {ID} is as the sheet had it."
        )
    rows = scored[list(found)]
    new = dict(zip(sheet_codes(rows["message_id"], rows["text_id"]), found.values(), strict=True))
    if (twin := read_twin(target)) and not is_kept_or_edited(target, twin.content):
        raise damaged(target, project.root)
    kept = {one.id: one.text for one in read_labels([target] * target.exists(), own.name)}
    text = io.StringIO()
    csv.writer(text).writerows([(ID, LABEL), *(kept | new).items()])
    write_record(target, text.getvalue().encode(), Access.of_store(project.store.folder))
    changed = sum(kept.get(code, answer) != answer for code, answer in new.items())
    return Taken(len(new.keys() - kept.keys()), changed, places.count(None), len(kept | new))


def _scored(project: Project, own: OwnMeasure) -> pl.DataFrame:
    """The window's messages that the measure gave a value, which are those that labels can correct."""
    frames, name = [], project.settings.name
    for partition in project.store.partitions()[-project.config.window_days :]:
        records = partition.published()
        if "measure_scores" in records and "expired" not in records:
            values = partition.scan(records["measure_scores"], MEASURE_SCORES.name).filter(measure=own.name)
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
    scored = pl.concat(with_same_labels(frames)).collect() if frames else pl.DataFrame()
    if scored.is_empty():
        raise InputError(f"{own.name} has scored no message in {project.root} yet. Run the audit first.")
    return scored.with_columns(name=pl.col("labels").struct.field(name) if name else pl.lit(None, pl.String))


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
