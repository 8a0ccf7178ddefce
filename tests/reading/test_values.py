"""Columns that users' measures read."""

import json
import random

import polars as pl

from whogets.columns import Reading
from whogets.formats.rows import frame_rows, read_rows
from whogets.formats.values import as_text, text_series


class Measured(Reading):
    @property
    def value_columns(self):
        return ["out.value"]


def values(path, cells, known=None, **settings):
    path.write_text("".join(json.dumps({"text": "Hi", "out": {"value": cell}}) + "\n" for cell in cells))
    rows = pl.concat(read_rows([path], Measured(**settings), known_labels=known))
    return rows["labels"].struct["out.value"].to_list()


def test_numbers_stay_as_written_and_words_get_one_spelling(tmp_path):
    cells = ["1.50", " $1,200 ", 3, 0.25, "1e-3", True, "TRUE", "Yes", "yes ", "Yes", None, "", "n/a"]
    assert values(tmp_path / "a.jsonl", cells) == [
        *("1.50", "$1,200", "3", "0.25", "1e-3", "TRUE", "TRUE", "Yes", "Yes", "Yes", "", "", "")
    ]


def test_aliases_and_known_spellings_hold_for_values(tmp_path):
    aliases = {"out.value": {"y": "Yes", "-99": ""}}
    found = values(tmp_path / "a.jsonl", ["Y", "no", "-99.0", 5], {"out.value": ["No"]}, aliases=aliases)
    assert found == ["Yes", "No", "", "5"]


def test_an_optional_column_may_be_absent():
    frame = pl.DataFrame({"text": ["Hi"], "sex": ["Male"]})
    rows = pl.concat(frame_rows(frame, Measured(by="sex"), optional=["out.value"]))
    assert rows["labels"].to_list() == [{"sex": "Male"}]


def test_a_float_has_one_spelling_in_every_file_type():
    draw = random.Random(0)
    numbers = [draw.uniform(-1, 1) * 10 ** draw.randint(-9, 20) for _ in range(2000)]
    numbers += [0.0, -0.0, 34.0, 1e15, 1e-4, float("nan"), float("inf"), None]
    assert text_series(pl.Series(numbers)).to_list() == list(map(as_text, numbers))
