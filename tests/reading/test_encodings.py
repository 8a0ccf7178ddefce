import gzip

import pytest
from support.inputs import read

from whogets.columns import Reading
from whogets.core.errors import InputError
from whogets.core.validation import validate
from whogets.formats.files import guessed_encoding

RUSSIAN = "Здравствуйте! Вот ваше предложение."


def saved(tmp_path, text, encoding, before=0):
    path = tmp_path / "messages.csv"
    path.write_bytes(
        ("gender,text\n" + "m,Hello there my friend\n" * before + f"f,{text}\n").encode(encoding)
    )
    return path


@pytest.mark.parametrize("before", [0, 25_000], ids=["short", "late"])
@pytest.mark.parametrize(
    ("text", "encoding", "named"),
    [
        ("Plain text", "ascii", None),
        ("Plain +AGE- \x1b[0m text", "ascii", None),
        ("It’s a café", "utf-8", None),
        ("It’s a café", "utf-8-sig", None),
        ("It’s a café", "utf-16", "utf-16"),
        ("It’s a café", "utf-16-le", "utf-16-le"),
        ("It’s great", "cp1252", "windows-1252"),
        ("Take €50 off", "cp1252", "windows-1252"),
        ("A naïve plan", "cp1252", "windows-1252"),
        (RUSSIAN, "cp1251", "windows-1251"),
        ("こんにちは、元気ですか", "cp932", "cp932"),
    ],
)
def test_the_encoding_is_guessed_and_named(tmp_path, text, encoding, named, before):
    path = saved(tmp_path, text, encoding, before)
    assert read(path)["raw_text"][-1] == text
    assert guessed_encoding(path, None) == named


def test_a_compressed_file_is_guessed_by_its_content(tmp_path):
    path = saved(tmp_path, RUSSIAN, "cp1251")
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert read(path)["raw_text"].to_list() == [RUSSIAN]


def test_a_given_encoding_wins_for_the_side_table_too(tmp_path):
    path, side = saved(tmp_path, "Да", "koi8-r"), tmp_path / "people.csv"
    side.write_bytes("gender,town\nf,Уфа\n".encode("koi8-r"))
    rows = read(path, encoding="KOI8-R", by="town", side_table={"file": side, "key": "gender"})
    assert (rows["raw_text"][0], rows["labels"][0]["town"]) == ("Да", "Уфа")
    assert guessed_encoding(path, "koi8-r") is None


@pytest.mark.parametrize("name", ["klingon", "base64", ""])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(InputError, match="is no encoding"):
        validate(Reading, {"encoding": name}, "settings")


def test_bytes_that_do_not_fit_are_named_by_their_line(tmp_path):
    with pytest.raises(InputError, match="line 5: these bytes are not utf-8"):
        read(saved(tmp_path, "A café now", "cp1252", before=3), encoding="utf8")


def test_a_log_may_end_within_a_character_or_hold_zeros(tmp_path):
    path, line = tmp_path / "log.jsonl", '{"gender": "f", "text": "It’s fine"}\n'.encode()
    path.write_bytes(line * 200 + b"\0" * 30 + line + line[: line.index(b"\x80")])
    rows = read(path)
    assert rows["raw_text"][:201].to_list() == ["It’s fine"] * 201
    assert rows["status"][201] == "malformed"
