"""A row's own id names its message, where the response in it has none."""

import pytest
from support.inputs import read, write
from support.logs import day_name
from support.sources import project_with

from whogets.formats import rows
from whogets.sources.intake import take_in
from whogets.sources.ledger import Ledger
from whogets.sources.stored_rows import read_part
from whogets.studies.projects import open_project


def logged(number, gender="female", **response):
    said = {"output": {"message": {"content": [{"text": f"Reply {number}."}]}}, "stopReason": "end_turn"}
    time = f"{day_name(1)}T10:00:{number + 1:02}Z"
    return {"id": number, "time": time, "gender": gender, "response": said | response}


def stored(folder, name, records):
    write(folder / "inbox", name, records)
    take_in(project := open_project(folder))
    return sum(part.rows for part in Ledger.of(project).parts)


def ids(folder):
    ledger = Ledger.of(open_project(folder))
    return {one for part in ledger.parts for one in read_part(ledger, part)["message_id"]}


def test_the_responses_id_comes_first_and_a_label_is_no_id(tmp_path):
    named = {"id": "chat-1", "object": "chat.completion", "choices": [{"message": {"content": "Hello."}}]}
    path = write(tmp_path, "a.jsonl", [logged(0), logged(1) | {"response": named}])
    assert read(path, need_time=True)["message_id"].to_list() == ["0", "chat-1"]
    assert read(path, id="id")["message_id"].to_list() == ["0", "chat-1"]
    assert read(path, need_time=True, cluster="id")["message_id"][0] != "0"
    assert read(path)["message_id"][0] != "0"  # as the labels of an earlier audit have it


@pytest.mark.parametrize("grown", [0, 1])
def test_rows_stored_without_their_ids_count_once_and_can_then_be_updated(tmp_path, monkeypatch, grown):
    project_with(tmp_path, "inbox")
    with monkeypatch.context() as earlier:
        earlier.setattr("whogets.sources.ledger.READING_VERSION", rows.READING_VERSION - 1)
        earlier.setattr("whogets.formats.loggers.own.call_id", lambda *given: None)
        assert stored(tmp_path, "a.jsonl", [logged(n) for n in range(8)]) == 8
    labelled = ids(tmp_path)
    again = [logged(n) for n in reversed(range(9))] if grown else [logged(n) for n in range(8)]
    assert stored(tmp_path, "a.jsonl", again) == 8 + grown
    assert stored(tmp_path, "b.jsonl", [logged(3, "male")]) == 8 + grown
    assert len(labelled) == 8 and ids(tmp_path) - labelled == ({"8"} if grown else set())
