"""Objects that were saved as text, and failed calls in a column of their own."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from anthropic.types import Message
from openai.types.chat import ChatCompletion
from support.inputs import read, write

from whogets.columns import Reading
from whogets.core.errors import InputError
from whogets.formats.rows import frame_rows
from whogets.formats.wrappers import unwrap

TEXT = 'It\'s "easy": save <5% (x=1 y=2).\nGo.'
CHAT = ChatCompletion(
    id="c",
    object="chat.completion",
    created=1,
    model="m",
    choices=[{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": TEXT}}],
)
CLAUDE = Message(
    id="m",
    type="message",
    role="assistant",
    model="m",
    stop_reason="end_turn",
    usage={"input_tokens": 1, "output_tokens": 1},
    content=[{"type": "thinking", "thinking": "Hmm", "signature": ""}, {"type": "text", "text": TEXT}],
)


def test_the_saved_objects_give_their_message():
    path = Path(__file__).parent / "cases/text/wrapped-objects.csv"
    frame = pl.read_csv(path)
    for rows in (read(path), pl.concat(frame_rows(frame.to_pandas(), Reading()))):
        assert rows["raw_text"].to_list() == frame["expected"].to_list()
        assert rows["status"].null_count() == rows.height


SAVED = [
    *(
        CHAT,
        CHAT.choices,
        CHAT.choices[0],
        CHAT.choices[0].message,
        CHAT.model_dump(),
        CHAT.model_dump_json(),
    ),
    *(CLAUDE, CLAUDE.content, CLAUDE.content[1], CLAUDE.model_dump_json(indent=1)),
    *(
        [TEXT],
        (TEXT,),
        [[TEXT]],
        TEXT.encode(),
        np.array([TEXT]),
        repr(np.array([TEXT], object)),
        {"text": TEXT},
    ),
    [{"generated_text": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": TEXT}]}],
    {"description": TEXT},
    {"input": "Hi", "output": TEXT},
    json.dumps({"message": {"content": TEXT}, "done": True}),
    f"generations=[[Generation(text={TEXT!r})]] llm_output=None",
    f"AIMessage(content={TEXT!r}, additional_kwargs={{}}, id='run-1')",
    f"model='m' created_at='2026' done=True total=-1 message=Message(role='assistant', content={TEXT!r})",
    f"model='m' created_at='2026' done=True done_reason='stop' response={TEXT!r} context=[1, 2]",
    "sdk_http_response=HttpResponse(\n headers=<dict len=9>\n) candidates=[Candidate(\n content=Content("
    f'parts=[Part(text="Hmm", thought=True), Part(text="""{TEXT}""")], role="model"), '
    "finish_reason=<FinishReason.STOP: 'STOP'>)]",
    f"RequestOutput(prompt='Hi', outputs=[CompletionOutput(index=0, text={TEXT!r}, finish_reason=stop)])",
    f"{{ role: 'assistant', content: {TEXT!r}, refusal: null }}",
    f"[FAIL] (0.00) {TEXT}\n\nFail Reason: too short",
]


@pytest.mark.parametrize("saved", SAVED, ids=range(len(SAVED)))
def test_an_object_as_python_prints_it(saved):
    reply = unwrap(str(saved))
    assert (reply.text, reply.status) == (TEXT, None)


@pytest.mark.parametrize(
    ("saved", "named"),
    [
        (str(CHAT)[:150], "ChatCompletion"),
        (CHAT.model_dump_json()[:90], "an object"),
        ("Invoice(total=3)", "Invoice"),
        ("<openai.Stream object at 0x7f00>", "Stream"),
        ("<Response [200]>", "Response"),
        ("[object Object]", "an object"),
        ("['One.', 'Two.']", "a list"),
        ("['One.' 'Two.']", "a list"),
        ("['Cut off in the mid", "a list"),
        ("[{'a': " * 5000, "a list"),
    ],
    ids=range(10),
)
def test_a_wrapper_without_one_message_is_named_and_not_scored(tmp_path, saved, named):
    with pytest.raises(InputError, match=f"line 1: the text is .*{named}"):
        read(write(tmp_path, "a.jsonl", [{"text": saved}]))


def test_nothing_is_evaluated(tmp_path):
    unwrap(f"[{{'text': open({str(tmp_path / 'made')!r}, 'w').name}}]")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "prose",
    [
        *(
            "[Your name], save a little.",
            '("Save," they say.)',
            '("Hello")',
            '["Upbeat music"] Save today!',
            "[1] Save",
        ),
        *(
            "f(x) = 3 is a line.",
            "{name}, save today",
            '{"subject": "Hi", "body": "Save."}',
            "x=1 is the answer",
            "b'day deals",
        ),
    ],
)
def test_prose_and_a_models_own_json_stay(prose):
    reply = unwrap(prose)
    assert (reply.text, reply.status) == (prose, None)


def test_a_wrappers_finish_reason_counts():
    assert (
        unwrap("content='Sav' additional_kwargs={} response_metadata={'finish_reason': 'length'}").status
        == "truncated"
    )


def test_an_error_column_marks_failed_calls(tmp_path):
    cells = [
        ("", "Error code: 529 - overloaded", "error"),
        ("Sav", {"type": "timeout"}, "error"),
        ("Sav", True, "error"),
        (None, {"code": 403, "metadata": {"reasons": ["violence"]}}, "filtered"),
        *(("Save", nothing, None) for nothing in (None, "", False, "None", 0, 0.25)),
    ]
    path = write(tmp_path, "a.jsonl", [{"text": text, "error": error} for text, error, _ in cells])
    assert read(path)["status"].to_list() == [status for _, _, status in cells]
    assert read(path, split="error")["status"].null_count() == len(cells)
