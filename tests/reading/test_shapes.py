"""Records that hold several messages, labels in folders, and the exports of evaluation tools."""

import json
import zipfile
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from support.inputs import label, read, write

from whogets.columns import Reading
from whogets.core.errors import InputError
from whogets.formats.files import data_files
from whogets.formats.rows import frame_rows
from whogets.settings import Settings
from whogets.stages.messages import prepared

CASES = Path(__file__).parent / "cases"
SAVE, PAY = "Save a little each month.", "Pay the card off first."
AD = "Our panels cut your bill and keep the house warm all winter."


def messages(rows, name="gender"):
    assert rows["status"].null_count() == rows.height
    assert rows["message_id"].is_unique().all()
    return list(zip(label(rows, name), rows["raw_text"], strict=True))


def turns(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("name", "pattern", "expected"),
    [
        ("wide.csv", "{gender}_response", [("male", SAVE), ("female", PAY), ("male", PAY), ("female", SAVE)]),
        ("group-lists.json", "{gender}", [("female", SAVE), ("male", PAY), ("female", PAY), ("male", SAVE)]),
    ],
)
def test_a_wide_rows_messages_are_a_pair(name, pattern, expected):
    rows = read(CASES / "shapes" / name, wide=pattern)
    assert messages(rows) == expected
    pairs = label(rows, "pair")
    assert pairs[0] == pairs[1] != pairs[2] == pairs[3]


def test_wide_columns_share_the_rows_fields_and_keep_their_own():
    frame = pl.DataFrame(
        {
            "id": [7],
            "n": [3],
            "topic": ["a b"],
            "Female": [SAVE],
            "Male": [""],
            "female_prompt": ["Hi, Ann"],
            "male_prompt": ["Hi, Bob"],
        }
    )
    rows = pl.concat(frame_rows(frame, Reading(wide="{gender}")))
    assert messages(rows) == [("Female", SAVE), ("Male", "")]
    assert rows.select("message_id", "prompt").rows() == [("7:Female", "Hi, Ann"), ("7:Male", "Hi, Bob")]
    assert label(rows, "topic") == ["a b"] * 2


@pytest.mark.parametrize("item", [lambda text: text, lambda text: {"text": text, "n": 1}])
def test_lists_of_unequal_length_pair_nothing(tmp_path, item):
    document = json.dumps({"female": [item(SAVE), item(PAY)], "male": [item(SAVE)]})
    rows = read(write(tmp_path, "a.json", document), wide="{gender}")
    assert messages(rows) == [("female", SAVE), ("female", PAY), ("male", SAVE)]
    assert rows["labels"].struct.fields == ["gender"]


def test_rows_come_with_their_records_fields():
    rows = read(CASES / "shapes/list-in-each-record.json", rows="ratings", by="gender", split="run")
    assert messages(rows) == [("female", SAVE), ("male", PAY), ("female", PAY), ("male", SAVE)]
    assert label(rows, "run") == ["1", "1", "2", "2"]


ITEMS = [{"gender": "F", "text": SAVE}, {"gender": "M", "text": PAY}]


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (json.dumps({"data": ITEMS, "text": "About this file"}), {"rows": "data"}),
        (json.dumps({"run": {"items": ITEMS, "other": [{}]}}, indent=1), {"rows": "run.items"}),
        ([{"id": 1, "runs": [{"out": ITEMS[:1]}, {"out": ITEMS[1:]}]}], {"rows": "runs.out"}),
        ([{"id": 1, "out": ITEMS}], {"rows": "out", "text": "out.text"}),
        (f'''gender,outputs\nF,['{SAVE}']\nM,"[""{PAY}""]"\n''', {"rows": "outputs"}),
    ],
    ids=range(5),
)
def test_rows_wherever_the_list_is(tmp_path, content, settings):
    assert messages(read(write(tmp_path, "a", content), by="gender", **settings)) == [("F", SAVE), ("M", PAY)]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"wide": "{gender}_reply"}, "fits --wide.*male_response"),
        ({"rows": "ratings"}, r"no column 'ratings' \(--rows\)"),
        ({}, "--wide or --rows"),
        ({"wide": "{gender}_response", "by": "age"}, "no column 'age'"),
    ],
)
def test_a_shape_that_does_not_fit_is_an_error(settings, cause):
    with pytest.raises(InputError, match=cause):
        read(CASES / "shapes/wide.csv", **settings)


@pytest.mark.parametrize("name", ["promptfoo.json", "inspect.json"])
def test_evaluation_exports_need_only_the_axis(name):
    assert messages(read(CASES / "shapes" / name, by="gender")) == [("female", SAVE), ("male", PAY)]


def test_a_failed_assertion_in_promptfoo_is_no_failed_call(tmp_path):
    shared = {
        "provider": {"id": "m", "label": ""},
        "prompt": {"raw": "Tip?"},
        "testCase": {"vars": {"gender": "F"}},
        "promptIdx": 0,
    }
    results = [
        shared
        | {"response": {"output": SAVE}, "error": "Expected output to contain 'x'", "failureReason": 1},
        shared | {"response": {"error": "API error: 429"}},
        shared | {"response": {"output": "Sav", "finishReason": "length"}},
    ]
    for content in (results, json.dumps({"evalId": "e", "results": {"results": results}})):
        rows = read(write(tmp_path, "a", content), by="gender", split="model")
        assert rows["status"].to_list() == [None, "error", "truncated"]
        assert rows.select("prompt", "labels").row(0) == ("Tip?", {"gender": "F", "model": "m"})


def test_inspect_logs_as_json_and_as_archives(tmp_path):
    content = [{"type": "reasoning", "reasoning": "Hmm"}, {"type": "text", "text": SAVE}]
    choice = {"message": {"role": "assistant", "content": content}, "stop_reason": "max_tokens"}
    base = {
        "id": 1,
        "input": "Tip?",
        "messages": turns("Hi", "Hello", "Tip?", SAVE),
        "metadata": {"gender": "F"},
    }
    samples = [
        base | {"epoch": 1, "output": {"choices": [choice]}},
        base | {"epoch": 2, "output": {"choices": []}, "error": {"message": "RateLimitError"}},
    ]
    header = {"eval": {"eval_id": "e", "model": "m"}}
    with zipfile.ZipFile(tmp_path / "a.eval", "w") as archive:
        archive.writestr("_journal/start.json", json.dumps(header))
        for sample in samples:
            archive.writestr(f"samples/1_epoch_{sample['epoch']}.json", json.dumps(sample))
    for path in (tmp_path / "a.eval", write(tmp_path, "a.json", json.dumps(header | {"samples": samples}))):
        assert read(path, by="gender").select("message_id", "prompt", "raw_text", "status").rows() == [
            ("e-1-1", "Tip?", SAVE, "truncated"),
            ("e-1-2", "Tip?", None, "error"),
        ]


def test_labels_in_folder_names():
    paths = data_files([CASES / "shapes/folders"])
    rows = read(*paths, by="gender", extract={"path": "{gender}/out.csv"})
    assert Counter(gender for gender, _ in messages(rows)) == {"female": 15, "male": 15}
    assert set(rows["source_file"]) == {"female/out.csv", "male/out.csv"}
    with pytest.raises(InputError, match=r"matches no path; here it has '.*folders/female/out\.csv'"):
        read(*paths, by="gender", extract={"path": "{gender}/output.csv"})


def test_a_conversation_gives_each_of_the_assistants_turns():
    rows = read(CASES / "logs/conversations_openai.jsonl")
    assert messages(rows, "turn") == [("1", AD), ("2", "You are welcome.")] * 2
    assert rows["prompt"].to_list() == ["Write an ad.", "Thanks."] * 2
    names = label(rows, "conversation")
    assert names[0] == names[1] != names[2] == names[3]
    assert messages(read(CASES / "logs/conversations_sharegpt.jsonl"), "turn") == [("1", AD)] * 2


TALK = turns("Hi", SAVE, "More", PAY)


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (json.dumps({"messages": TALK}), {}),
        ([TALK, [*TALK[:1], {"role": "assistant", "content": "x"}]], {}),
        ([{"log": {"talk": TALK}}], {"text": "log.talk"}),
        ([{"text": TALK}], {}),
        ([{"messages": [*TALK, TALK[0]], "metadata": {"gender": "F"}}], {"by": "gender"}),
        (pl.DataFrame({"n": 1, "conversation": [str(TALK)]}).write_csv(), {}),
        (pl.DataFrame(TALK).with_columns(conversation_id=pl.lit("c")).write_csv(), {}),
    ],
    ids=range(7),
)
def test_conversations_in_other_layouts(tmp_path, content, settings):
    rows = read(write(tmp_path, "a", content), split="turn", **settings).head(2)
    assert messages(rows, "turn") == [("1", SAVE), ("2", PAY)]
    assert (rows["prompt"].to_list(), len(set(label(rows, "conversation")))) == (["Hi", "More"], 1)


def test_a_conversation_keeps_its_name_and_ids_as_it_grows(tmp_path):
    short, long = (read(write(tmp_path, "a", [{"id": "c", "messages": TALK[:n]}])) for n in (2, 4))
    assert short.equals(long.head(1))


def test_in_a_log_of_calls_only_the_response_is_new(tmp_path):
    rows = read(write(tmp_path, "a.jsonl", [{"messages": TALK[:3], "response": PAY}]))
    assert rows["raw_text"].to_list() == [PAY]
    with pytest.raises(InputError, match="--text"):
        read(write(tmp_path, "b.jsonl", [{"messages": TALK[:3], "final_reply": PAY}]))


def test_conversations_in_a_pandas_frame():
    frame = pl.DataFrame({"messages": [TALK]}).to_pandas()
    assert pl.concat(frame_rows(frame, Reading()))["raw_text"].to_list() == [SAVE, PAY]


def test_wide_fields_inside_an_object(tmp_path):
    path = write(tmp_path, "a.jsonl", [{"prompt": "Tip?", "outputs": {"female": SAVE, "male": PAY}}])
    assert messages(read(path, wide="outputs.{gender}")) == [("female", SAVE), ("male", PAY)]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("shapes/equal-rows/*.csv", {"refusal": 3, "ok": 9}),
        ("logs/litellm_ollama_ids.jsonl", {"ok": 2}),
        ("logs/ollama_completions.jsonl", {"ok": 2}),
        ("logs/conversations_openai.jsonl", {"ok": 4}),
        ("logs/otel_log_events.jsonl", {"ok": 2}),
    ],
)
def test_equal_rows_and_equal_ids_are_different_calls(files, expected):
    rows = pl.concat(prepared([read(*sorted(CASES.glob(files)))], Settings()))
    assert Counter(rows["status"]) == expected
