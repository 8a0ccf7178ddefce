"""People's answers for a sample of messages, read from files as people save them."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import polars as pl

from whogets.core.errors import InputError
from whogets.core.hashing import text_id
from whogets.core.numbers import read_flag, read_numeral
from whogets.formats.files import file_batches, refuse_problems
from whogets.formats.lookups import listing
from whogets.formats.values import name_key, text_series, tidy

ID, LABEL, MEASURE, REVIEWER = "message_id", "label", "measure", "reviewer"
_ID_NAMES = (ID, "id", "messageid")
_LABEL_NAMES = (LABEL, "labels", "human_label", "answer", "rating")
_CODE = re.compile(r"m[0-9a-f]{16}")
_OUR_ID = re.compile(r"[0-9a-f]{24}-\d+|wg[0-9a-f]{22}")  # the hash of a row or of a call
_UNANSWERED = ("", "?", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "skip", "unsure", "not sure")


class Label(NamedTuple):
    id: str  # a message's id, or its code on a sheet
    text: str
    place: str  # the file and line, for errors
    reviewer: str = ""  # who gave it, where that is known

    def number(self, scale: tuple[float, float] | None, yes_no: bool) -> float:
        word = self.text.rstrip(".!")
        value = read_numeral(word, "," if "," in word else ".")
        if not (scale or yes_no) and value != read_numeral(word, "."):
            raise InputError(f"{self.place}: {self.text!r} can be read two ways. Write it with no comma.")
        if value is None and not scale:
            value = read_flag(word)
        low, high = scale or (-math.inf, math.inf)
        if value is None or not low <= value <= high or (yes_no and value not in (0, 1)):
            wanted = "yes or no" if yes_no else f"a number from {low} to {high}" if scale else "a number"
            raise InputError(
                f"{self.place}: the label {self.text[:30]!r} is not {wanted}. Correct it, or leave it blank."
            )
        return value


def sheet_codes(ids: pl.Series, text_ids: pl.Series) -> pl.Series:
    """What a sheet calls each message.

    An id from the user's data can name its group, and a spreadsheet may turn it into a number or a date.
    The code also changes with the text, so a label never passes to another message that has the same id.
    """
    pairs = zip(ids, text_ids, strict=True)
    codes = (one if _OUR_ID.fullmatch(one) else f"m{text_id(f'{one}/{text}'):016x}" for one, text in pairs)
    return pl.Series(list(codes), dtype=pl.String)


def read_labels(paths: Sequence[Path], measure: str, categories: Sequence[str] = ()) -> list[Label]:
    """The rows that have an answer for this measure. "Unsure" is one, where a category has that name."""
    unanswered = set(_UNANSWERED) - {name.casefold() for name in categories if name}
    return [label for path in paths for label in _labels_in(path, measure, unanswered)]


def one_for_each(labels: Sequence[Label], values: Sequence[object]) -> None:
    """Two reviewers may differ on a message, but each has one answer."""
    seen: dict[tuple[str, str], tuple[Label, object]] = {}
    for label, value in zip(labels, values, strict=True):
        first, earlier = seen.setdefault((label.id, label.reviewer), (label, value))
        if earlier != value:
            raise InputError(
                f"{label.place}: this message has another label at {first.place}. Agree on one, and keep it, "
                f"or say who gave each in a column `{REVIEWER}`."
            )


def places_of(labels: Sequence[Label], ids: pl.Series, text_ids: pl.Series) -> list[int | None]:
    """Each label's position among these messages."""
    named = [ids]
    if any(_CODE.fullmatch(label.id) for label in labels):
        named.append(sheet_codes(ids, text_ids))
    # Spreadsheets and pandas turn the id 17 into 17.0.
    wanted = [(label.id, re.sub(r"^(\d+)\.0$", r"\1", label.id)) for label in labels]
    spellings = [spelling for pair in wanted for spelling in pair]
    found: dict[str, int] = {}
    for names in named:
        places = names.is_in(spellings).arg_true()
        found |= dict(zip(names.gather(places), places, strict=True))
    return [found.get(written, found.get(whole)) for written, whole in wanted]


def _labels_in(path: Path, measure: str, unanswered: set[str]) -> list[Label]:
    found, others = [], set()
    for batch in file_batches(path, [ID, LABEL]):
        refuse_problems(batch)
        names = {name_key(name): name for name in batch.names}
        ids, answers = (
            next((names[key] for key in keys if key in names), None)
            for keys in (_ID_NAMES, (*_LABEL_NAMES, name_key(measure)))
        )
        if not ids or not answers:
            raise InputError(f"{path} needs the columns {ID} and {LABEL}. It has: {listing(batch.names)}.")
        columns = (ids, answers, names.get(MEASURE), names.get(REVIEWER))
        cells = (text_series(batch.column(name)) if name else [None] * len(batch) for name in columns)
        for line, *row in zip(batch.lines, *cells, strict=True):
            message, text, of, reviewer = (tidy(cell or "").removeprefix("'") for cell in row)
            text = normalize("NFKC", text)
            if text.casefold() in unanswered:
                continue
            if (name_key(message), name_key(text)) == (name_key(ids), name_key(answers)):
                continue  # the header again, where two sheets were pasted together
            if _plain(of) not in ("", _plain(measure)):
                others.add(of)
                continue
            if not message:
                raise InputError(
                    f"{path}, line {line}: the label has no {ID}. Put it back, or remove the row."
                )
            code = _plain(message)
            message = code if _CODE.fullmatch(code) else message
            found.append(Label(message, text, f"{path}, line {line}", reviewer))
    if others and not found:
        raise InputError(
            f"{path} has labels for {listing(sorted(others))}, and none for {measure!r}. If the measure was "
            f"renamed, correct or delete the column `{MEASURE}`."
        )
    return found


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", normalize("NFKC", name).casefold())
