"""Each form of an ordinary file gives the clean file's rows, or a message that names the cause."""

import codecs
import csv
import gzip
import io
import json
import os

import openpyxl
import pandas as pd
import polars as pl
import pytest
from support.inputs import label, read, write

from whogets.columns import Reading
from whogets.core.errors import InputError
from whogets.formats.errors import CutShort, NoRows
from whogets.formats.files import read_table
from whogets.formats.rows import frame_rows, read_rows

GENDERS = ["Female", "Male", "Female", "Male", "Female"]
TEXTS = ["Café’s open, come in; €5", 'He said "go"\nand went', "None", "NA", "=1+1"]
FRAME = pl.DataFrame({"gender": GENDERS, "text": TEXTS})
RECORDS = FRAME.to_dicts()


def delimited(header=("gender", "text"), rows=None, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows([header, *(rows or FRAME.rows())])
    return out.getvalue()


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(out)
    return out.getvalue()


def parquet(frame):
    out = io.BytesIO()
    frame.write_parquet(out)
    return out.getvalue()


CSV, JSONL = delimited(), FRAME.write_ndjson()
SHEET = [FRAME.columns, *FRAME.rows()]
FORMS = {
    "clean.csv": CSV,
    "bom.csv": codecs.BOM_UTF8 + CSV.encode(),
    "utf16.txt": delimited(delimiter="\t").encode("utf-16"),
    "utf16-no-mark.csv": CSV.encode("utf-16-be"),
    "windows.csv": CSV.encode("cp1252"),
    "utf32.csv": CSV.encode("utf-32"),
    "copytruncate.jsonl": bytes(100_000) + JSONL.encode(),
    "copytruncate.jsonl.gz": gzip.compress(bytes(2) + JSONL.encode()),
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "cr.csv": CSV.replace("\n", "\r"),
    "no-last-newline.csv": CSV.rstrip(),
    "semicolons.csv": delimited(delimiter=";"),
    "tabs.tsv": delimited(delimiter="\t"),
    "bars.txt": delimited(delimiter="|"),
    "declared.csv": "sep=;\n" + delimited(delimiter=";"),
    "title.csv": "Messages, as exported on Friday\n\n" + CSV,
    "padded-title.csv": "Messages,\n,\n" + CSV,
    "empty-rows.csv": CSV.replace("\nFemale", "\n\n,\nFemale") + "\n\n",
    "index.csv": FRAME.to_pandas().to_csv(),
    "headers.csv": delimited([" GENDER ", "Text "]),
    "labels.csv": CSV.replace("Female,None", "female ,None"),
    "joined.csv": delimited(rows=FRAME.rows()[:2]) + delimited(rows=FRAME.rows()[2:]),
    "clean.csv.gz": gzip.compress(CSV.encode()),
    "gzip-unnamed.csv": gzip.compress(CSV.encode()),
    "lines.jsonl": JSONL,
    "lines.json": JSONL,
    "lines.jsonl.gz": gzip.compress(JSONL.encode("utf-16")),
    "fenced.jsonl": f"```json\n{JSONL}```\n",
    "fenced.csv": f"```csv\n{CSV}```\n",
    "list.json": json.dumps(RECORDS),
    "indented.json": json.dumps(RECORDS, indent=2),
    "objects.json": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "lists.jsonl": [RECORDS[:2], RECORDS[2:]],
    "wrapped.json": json.dumps({"data": RECORDS, "paging": {"next": None}}),
    "named.json": json.dumps({"version": 2, "messages": RECORDS}),
    "pandas.json": FRAME.to_pandas().to_json(),
    "split.json": FRAME.to_pandas().to_json(orient="split"),
    "by-index.json": FRAME.to_pandas().to_json(orient="index"),
    "with-schema.json": FRAME.to_pandas().to_json(orient="table"),
    "by-column.json": json.dumps(FRAME.to_dict(as_series=False)),
    "table.parquet": parquet(FRAME.cast({"gender": pl.Categorical})),
    "table.parquet.gz": gzip.compress(parquet(FRAME)),
    "book.xlsx": workbook(notes=[["Read me"]], data=[["Export"], [], *SHEET[:3], [], *SHEET[3:]]),
    "book.xlsx.gz": gzip.compress(workbook(data=SHEET)),
}


@pytest.mark.parametrize("name", FORMS)
def test_form_gives_the_clean_rows(tmp_path, name):
    rows = read(write(tmp_path, name, FORMS[name]), by="gender")
    assert (label(rows), rows["raw_text"].to_list()) == (GENDERS, TEXTS)
    assert rows["status"].null_count() == len(TEXTS)


@pytest.mark.parametrize(
    "frame", [FRAME, FRAME.lazy(), FRAME.to_pandas(), FRAME.to_pandas().set_index("gender")]
)
def test_frames_read_as_files_do(frame):
    rows = pl.concat(frame_rows(frame, Reading(by="gender")))
    assert (label(rows), rows["raw_text"].to_list()) == (GENDERS, TEXTS)


def test_pandas_columns_may_mix_types_and_nest():
    frame = pd.DataFrame({"meta": [{"g": "a"}, {"g": 2}, None], "text": ["x", 7, float("nan")]})
    rows = pl.concat(frame_rows(frame, Reading(by="meta.g")))
    assert (label(rows, "meta.g"), rows["raw_text"].to_list()) == (["a", "2", None], ["x", "7", None])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("[]", "is empty"),
        ("gender,text\n", "no messages"),
        (parquet(FRAME.clear()), "no messages"),
        ("sex,text\nF,hi\n", "no column 'gender'.*columns are: sex, text"),
        ([{"text": "hi", "user": {"gender": "F"}}], "Did you mean 'user.gender'"),
        ("gender,words\nF,hi\n", "--text.*gender, words"),
        ("gender,text,output\nF,hi,ho\n", "text, output could hold"),
        ("gender,text,text\nF,hi,ho\n", "two different columns called 'text'"),
        ('[{"text": "a", "gender": "F"},\n{"text": oops, "gender": "F"}]', "line 2: not valid JSON"),
        ("gender,text\nF,a,b\nM,c,d\n", "no row that can be read.*line 2"),
        (parquet(FRAME)[:-20], "unfinished Parquet"),
        (workbook(data=SHEET)[:-50], "unfinished workbook"),
        (workbook(a=SHEET, b=SHEET), r"sheets \['a', 'b'\]"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "old or password-protected"),
        (bytes(range(256)), "not text"),
        (b"\x1f\x8bnonsense and more nonsense", "damaged gzip"),
        ("<!DOCTYPE html><p>Sign in</p>", "web page"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusal_names_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"input.*{cause}"):
        read(write(tmp_path, "input", content), by="gender")


def test_bad_csv_rows_are_set_aside_with_their_lines(tmp_path):
    content = 'gender,text\nF,"two\nlines"\nF,a,b\nM,"never closed\nF,fine\nM,"fine, too"\nlonely\nM,last\n'
    rows = read(write(tmp_path, "a.csv", content), by="gender")
    assert rows.select("source_line", "status").rows() == [
        *[(2, None), (4, "malformed"), (5, "malformed"), (6, None)],
        *[(7, None), (8, "malformed"), (9, None)],
    ]
    assert rows["status_detail"][1] == "the header has 2 cells, this row 3"
    assert rows["raw_text"][1] == "F,a,b\n"
    assert set(rows["source_file"]) == {"a.csv"}


def test_an_open_quote_does_not_swallow_the_rest_of_the_file(tmp_path):
    rows = read(write(tmp_path, "a.csv", 'gender,text\nM,"oops\n' + "F,fine\n" * 30), by="gender")
    assert rows["status"].to_list() == ["malformed"] + [None] * 30


def test_bad_json_lines_are_set_aside(tmp_path):
    content = '{"text": "a"}\n{broken\n\n42\n{"text": {"deep": 1}}\n'
    content += '{"text": "b", "score": NaN}\n{"text": "\\ud83d"}\n'
    rows = read(write(tmp_path, "a.jsonl", content))
    assert rows.filter(status="malformed")["source_line"].to_list() == [2, 4]
    read_rows = rows.filter(pl.col("status").is_null())["raw_text"].to_list()
    assert read_rows == ["a", '{"deep": 1}', "b", "\ufffd"]  # an object is a structured reply


@pytest.mark.parametrize(
    "content",
    [
        JSONL + '{"gender": "Male", "te',
        (JSONL + '{"gender": "Male", "text": "é').encode()[:-1],
        CSV + 'Male,"two\nlines and',
        CSV + "Mal",
        "\n".join(json.dumps(record, indent=1) for record in [*RECORDS, RECORDS[0]])[:-9],
    ],
    ids=range(5),
)
def test_a_cut_off_last_row_is_set_aside(tmp_path, content):
    rows = read(write(tmp_path, "log", content), by="gender")
    assert rows["raw_text"].to_list()[:-1] == TEXTS
    assert rows["status"].to_list() == [None] * len(TEXTS) + ["malformed"]
    assert rows["status_detail"][-1].startswith("cut off")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log", json.dumps(RECORDS)[:-9]),
        ("log", json.dumps(RECORDS)[:-1]),
        ("log", json.dumps({"data": RECORDS}, indent=1)[:150]),
        ("a.json", json.dumps({"version": 1, "messages": RECORDS})[:150]),
        ("a.csv.gz", gzip.compress(CSV.encode())[:-8]),
        ("a.jsonl.gz", gzip.compress(JSONL.encode() * 500)[:200]),
    ],
    ids=range(6),
)
def test_a_gzip_or_json_file_that_stops_midway_is_an_error(tmp_path, name, content):
    with pytest.raises(CutShort, match=f"{name} is cut off"):
        read(write(tmp_path, name, content), by="gender")


@pytest.mark.parametrize(
    "content",
    [
        "",
        "gender,text\n",
        "[]",
        "[]\n",
        '{"data": [], "meta": {"page": 1}}',
        gzip.compress(b""),
        bytes(9000),
        parquet(FRAME.clear()),
    ],
    ids=range(8),
)
def test_a_quiet_days_export_is_told_from_a_bad_file(tmp_path, content):
    for name in ("a", "a.json", "a.jsonl"):
        with pytest.raises(NoRows):
            read(write(tmp_path, name, content), by="gender", need_time=True)


@pytest.mark.parametrize(
    "content",
    [
        "Ann Secret was denied access",
        "F,Dear Ann Secret\nM,Dear Bob\n",
        "gender,text,time\nF,hi,Ann Secret\n",
        "gender,text,time\nF,hi,2026-12-25\nF,hi,Ann Secret\nAnn Secret,1,2,3\nn/a,hi,2026-12-25\n",
        "gender,text,time,error\nF,,2026-12-25,Cannot greet Ann Secret\n",
        [{"gender": "F", "time": "2026-12-25", "text": "Reply(to='Ann Secret')"}],
        [{"custom_id": "a", "response": None, "time": "2026-12-25", "error": {"message": "Ann Secret"}}],
    ],
    ids=range(7),
)
def test_what_a_nightly_project_stores_about_a_fault_quotes_no_cell(tmp_path, content):
    try:
        said = " ".join(
            read(write(tmp_path, "a", content), by="gender", need_time=True)["status_detail"].drop_nulls()
        )
    except InputError as error:
        assert not isinstance(error, NoRows)
        said = str(error)
    assert said
    assert "Secret" not in said


def test_quotes_are_text_in_an_unquoted_tsv(tmp_path):
    rows = read(write(tmp_path, "a.txt", 'text\tgender\n"Go," she said\tF\n"Open\tM\n'), by="gender")
    assert rows["raw_text"].to_list() == ['"Go," she said', '"Open']


def test_without_axes_each_row_comes_back_in_order(tmp_path):
    rows = read(write(tmp_path, "a.csv", 'text\nHello, you\n""\nHello, you\ntext\n'))
    assert rows["raw_text"].to_list() == ["Hello, you", "", "Hello, you", "text"]
    assert label(rows, "message") == ["1", "2", "3", "4"]


def test_large_files_come_in_bounded_batches_through_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr("whogets.formats.spool._BYTES_IN_MEMORY", 1)
    path = write(tmp_path, "a.csv", "gender,text\n" + "female,same\n" * 20_500 + "Female,same\n" * 21_000)
    batches = list(read_rows([path], Reading(by="gender")))
    assert [batch.height for batch in batches] == [20_000, 20_000, 1_500]
    rows = pl.concat(batches)
    assert set(label(rows)) == {"Female"}
    assert rows["message_id"].n_unique() == rows.height
    assert rows["source_line"].to_list() == list(range(2, 41_502))


def test_read_table_gives_text_and_refuses_a_bad_row(tmp_path):
    table = read_table(write(tmp_path, "a.csv", "Word list\nword;weight\n007;\nNA;2\n"))
    assert table.to_dicts() == [{"word": "007", "weight": None}, {"word": "NA", "weight": "2"}]
    with pytest.raises(InputError, match="line 4"):
        read_table(write(tmp_path, "b.csv", "a,b\n1,2\n3,4\n5,6,7\n"))


def test_the_published_climate_files_equal_the_merged_one(shared_data):
    folder = shared_data / "climate"
    published = read(*sorted((folder / "as-published").iterdir()), by="gender", split="file")
    merged = read(folder / "messages.csv", by="gender")
    assert published.height == 1368
    assert sorted(published["raw_text"]) == sorted(merged["raw_text"])


def test_what_is_not_a_plain_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in (("pipe", "is a pipe"), (".", "is a folder"), ("absent", "Check the path")):
        with pytest.raises(InputError, match=cause):
            read(tmp_path / name)
