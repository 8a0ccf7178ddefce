"""Whatever a standard writer writes is read back exactly, and no bytes end in anything but an InputError."""

import csv
import gzip
import io
import json
from contextlib import suppress
from datetime import UTC, datetime
from unittest.mock import patch
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.inputs import label, read, write

from whogets.core.errors import InputError
from whogets.formats.errors import CutShort

AWKWARD = st.sampled_from([*",;|\"'\t\n\\{}[] é€😀\u2028", "text", "gender", "None", '""', "sep=;"])
TEXT = st.lists(AWKWARD | st.characters(min_codepoint=32, codec="utf-8"), max_size=8).map("".join)
ROWS = st.lists(st.tuples(st.sampled_from(["Female", "Male"]), TEXT), min_size=1, max_size=8)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | TEXT
    | st.sampled_from(["chat.completion", "response", "GENERATION", "message", "assistant", "succeeded"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["content", "role", "message", "type", "body", "text", "key", "value"]),
            inner,
            max_size=3,
        )
    ),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def serialised(rows, form):
    records = [{"gender": gender, "text": text} for gender, text in rows]
    if form == "json":
        return json.dumps(records, indent=1, ensure_ascii=False)
    if form == "jsonl":
        return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    out = io.StringIO()
    csv.writer(out, delimiter=form).writerows([("gender", "text"), *rows])
    return out.getvalue()


FORMS = st.sampled_from([",", ";", "\t", "json", "jsonl"])


@given(ROWS, FORMS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.booleans(), st.integers(40, 200))
def test_round_trip_wherever_blocks_end(folder, rows, form, encoding, zipped, block):
    content = serialised(rows, form).encode(encoding)
    with patch("whogets.formats.opening._BLOCK_BYTES", block):
        found = read(write(folder, "a", gzip.compress(content) if zipped else content), by="gender")
    assert list(zip(label(found), found["raw_text"], strict=True)) == rows
    assert found["status"].null_count() == len(rows)


@given(ROWS, ROWS, FORMS)
def test_ids_survive_a_longer_delivery_under_another_name(folder, rows, more, form):
    first = read(write(folder, "a", serialised(rows, form)), by="gender")["message_id"]
    longer = read(write(folder, "b", serialised(rows + more + rows, form)), by="gender")["message_id"]
    assert longer.head(len(rows)).equals(first)
    assert longer.is_unique().all()


@given(ROWS, st.data())
def test_a_json_document_cut_anywhere_is_an_error(folder, rows, data):
    content = serialised(rows, "json").encode()
    with pytest.raises(CutShort):
        read(write(folder, "a.json", content[: data.draw(st.integers(1, len(content) - 1))]), by="gender")


@given(ROWS, st.data())
def test_json_lines_cut_anywhere_give_only_whole_rows(folder, rows, data):
    content = serialised([("Male", "first"), *rows], "jsonl").encode()
    cut = data.draw(st.integers(content.index(b"}") + 1, len(content)))
    found = read(write(folder, "a.jsonl", content[:cut]), by="gender")
    whole = [text for text, status in found.select("raw_text", "status").rows() if not status]
    assert whole == ["first", *(text for _, text in rows)][: len(whole)]
    assert all(detail.startswith("cut off") for detail in found["status_detail"].drop_nulls())


@given(ROWS, FORMS, st.binary(max_size=6), st.data())
def test_damage_is_never_a_crash(folder, rows, form, noise, data):
    content = serialised(rows, form).encode()
    start = data.draw(st.integers(0, len(content)))
    with suppress(InputError):
        found = read(write(folder, "a", content[:start] + noise + content[start + 3 :]), by="gender")
        assert found["message_id"].is_unique().all()
        assert all(gender or status for gender, status in zip(label(found), found["status"], strict=True))


LOG_RECORDS = [
    {"object": "chat.completion", "id": "a", "created": 1, "choices": [], "metadata": {}, "messages": []},
    {"object": "response", "output": [], "status": "incomplete", "incomplete_details": {}, "error": None},
    {"custom_id": "a", "response": {"body": {}}, "error": None},
    {"custom_id": "a", "result": {"type": "errored"}},
    {"type": "GENERATION", "start_time": "", "output": "a", "input": "b", "tags": [], "metadata": {}},
    {"startTime": 1, "call_type": "completion", "response": "a", "messages": [], "metadata": {}},
    {"resourceSpans": []},
    {"text": "a", "prompt": "b", "theme": "c", "error": None, "id": 1},
    {"resourceLogs": []},
    {"candidates": [{"finishReason": "STOP"}], "promptFeedback": {}},
    {"vars": {}, "response": {"output": "a"}, "provider": "m", "prompt": {}},
    {"messages": [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}], "metadata": {}},
]


@pytest.mark.parametrize("record", LOG_RECORDS, ids=range(len(LOG_RECORDS)))
@settings(max_examples=15)
@given(value=JSON, data=st.data())
def test_a_field_of_the_wrong_shape_is_never_a_crash(folder, record, value, data):
    odd = record | {data.draw(st.sampled_from(list(record))): value}
    with suppress(InputError):
        assert set(read(write(folder, "a.jsonl", [record, odd]))["source_line"]) <= {1, 2}


@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2036, 1, 1), timezones=st.just(UTC)),
    st.sampled_from(["Asia/Kolkata", "America/St_Johns", "Europe/Paris"]),
)
def test_times_agree_with_the_standard_library(folder, moment, zone):
    moment = moment.replace(microsecond=0)
    local = moment.astimezone(ZoneInfo(zone))
    forms = [
        local.isoformat(),
        f"{local:%d/%m/%Y %I:%M:%S %p %z}",
        moment.timestamp(),
        1000 * moment.timestamp(),
    ]
    path = write(folder, "a.jsonl", [{"text": "hi", "time": form} for form in forms])
    assert read(path, time="time", date_order="day_first")["time"].to_list() == [moment] * len(forms)
