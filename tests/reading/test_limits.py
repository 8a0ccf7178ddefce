import gzip
import zipfile

import pytest
from support.inputs import read, write

from whogets.core.errors import InputError
from whogets.formats import limits


@pytest.mark.parametrize("start", ['{"text": "', '[{"text": "', "text,n\n", 'text,n\n"'])
def test_an_overlong_line_or_value_is_refused(tmp_path, start):
    filler = "x" * 99 + ("\n" if start.endswith('\n"') else "x")
    content = (start + filler * (limits.MAX_LINE_CHARACTERS // 100 + 50_000)).encode()
    with pytest.raises(InputError, match=r"line [12]: longer than the limit"):
        read(write(tmp_path, "a.gz", gzip.compress(content, 1)))


def test_a_long_message_within_the_limit_is_read_whole(tmp_path):
    text = "word " * 1_000_000
    for name, content in (("a.csv", f"text,n\n{text},1\n"), ("a.json", f'[{{"text": "{text}"}}]')):
        assert read(write(tmp_path, name, content))["raw_text"].to_list() == [text]


@pytest.mark.parametrize("depth", [limits.MAX_NESTING + 1, 200_000])
def test_deep_nesting_is_refused(tmp_path, depth):
    deep = '{"text": "a", "x": ' + "[" * depth + "]" * depth + "}"
    brackets_in_text = '{"text": "' + "[" * depth + '"}'
    rows = read(write(tmp_path, "a.jsonl", f"{brackets_in_text}\n{deep}\n"))
    assert rows["status_detail"].to_list() == [
        None,
        f"nested deeper than the limit of {limits.MAX_NESTING} levels",
    ]
    with pytest.raises(InputError, match="nested deeper"):
        read(write(tmp_path, "a.json", f"[\n{deep}\n]"))


def test_too_many_groups_or_columns_are_refused(tmp_path):
    def groups(count):
        return write(tmp_path, "a.jsonl", [{"text": "hi", "user": f"u{n}"} for n in range(count)])

    assert read(groups(limits.MAX_GROUPS), by="user").height == limits.MAX_GROUPS
    with pytest.raises(InputError, match="limit of 100 groups"):
        read(groups(limits.MAX_GROUPS + 1), by="user")
    header = ",".join(f"c{n}" for n in range(limits.MAX_COLUMNS))
    with pytest.raises(InputError, match="limit of 5,000 columns"):
        read(write(tmp_path, "a.csv", f"text,{header}\n"))


def test_a_gzip_bomb_is_refused(tmp_path):
    bomb = gzip.compress(b"text,n\n") + gzip.compress(b"a,1\n" * 2_500_000) * 100
    with pytest.raises(InputError, match="expands past the limit"):
        read(write(tmp_path, "a.csv.gz", bomb))


def test_a_workbook_bomb_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", bytes(140_000_000))
    with pytest.raises(InputError, match="expands past the limit"):
        read(tmp_path / "a.xlsx")
