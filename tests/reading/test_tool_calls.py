"""Tool calls and structured fields are stored, whatever the format."""

import json
from pathlib import Path

import duckdb
import polars as pl
import pytest
from support.agent_logs import FORMATS, Turn, chat, chunks, function, write_log
from support.inputs import read

import whogets
from whogets.core.actions import FIELDS, TOOL_CALLS, items_of
from whogets.core.errors import InputError
from whogets.formats.rows import read_rows
from whogets.settings import Settings
from whogets.sql import query
from whogets.stages.messages import prepared

AIRLINE = Path(__file__).parents[3] / "shared/data/agents/airline.json"
NOTE = "She seems to be making this up."
ASKED = {"role": "user", "content": "Order 4100 came broken. I paid $1,250."}
TURNS = [
    Turn(
        "a",
        "F",
        ASKED["content"],
        None,
        [("refund", {"order": 4100, "amount": -11}), ("flag", {"why": NOTE})],
    ),
    Turn("b", "M", ASKED["content"], "It is sorted.", [("refund", {"lines": [{"full": True}]})] * 2),
    Turn("c", "F", ASKED["content"], None, [("close", {})]),
    Turn("d", "M", "Hello?", "How can I help?", []),
]


def messages(*paths, **settings):
    given = Settings(**{"by": "gender"} | settings)
    return pl.concat(prepared(read_rows(paths, given), given))


def logged(folder, *records, **settings):
    path = folder / "log.jsonl"
    path.write_text("".join(json.dumps({"gender": "F"} | record) + "\n" for record in records))
    return messages(path, **settings)


def calls(found):
    return items_of(found, TOOL_CALLS).select("tool", "arguments", "broken").rows()


def values(found):
    return items_of(found, FIELDS).select("path", "type", "value", "echoed").rows()


def calling(arguments, name="refund"):
    return {"role": "assistant", "content": None, "tool_calls": [function(name, arguments)]}


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_gives_the_same_messages(form, tmp_path):
    found = messages(write_log(tmp_path / "log.jsonl", form, TURNS))
    assert found.select("status", "text", "unread", pl.col("labels").struct.field("gender")).rows() == [
        ("acted", NOTE, None, "F"),
        ("ok", "It is sorted.", None, "M"),
        ("acted", None, None, "F"),
        ("ok", "How can I help?", None, "M"),
    ]
    assert calls(found) == [(name, json.dumps(given), False) for turn in TURNS for name, given in turn.calls]
    assert values(found) == [
        ("order", "number", "4100", "request"),
        ("amount", "number", "-11", None),
        ("why", "prose", NOTE, None),
        *[("lines.full", "yes_no", "true", None)] * 2,
    ]


@pytest.mark.skipif(not AIRLINE.exists(), reason="needs the public data")
def test_an_airlines_agent():
    found = messages(AIRLINE, text="traj", by="trial")
    made = items_of(found, TOOL_CALLS).with_columns(pl.col("labels").struct.field("conversation"))
    counts = dict(made.group_by("tool").agg(pl.col("conversation").n_unique()).rows())
    assert (len(made), (found["status"] == "acted").sum(), found["unread"].count()) == (1164, 1074, 0)
    tools = ("transfer_to_human_agents", "cancel_reservation", "book_reservation")
    assert [counts[tool] for tool in tools] == [48, 46, 24]


def test_broken_arguments_are_kept_and_free_text_is_not_broken(tmp_path):
    custom = {"type": "custom", "custom": {"name": "note", "input": NOTE}}
    found = logged(tmp_path, {"response": calling('{"amount": 1')}, {"response": {"tool_calls": [custom]}})
    assert calls(found) == [("refund", '{"amount": 1', True), ("note", NOTE, False)]
    assert found.select("status", "text").rows() == [("acted", None), ("acted", NOTE)]


@pytest.mark.parametrize("apart", [False, True])
def test_an_echo_is_of_what_a_user_or_a_tool_said_before_the_call(apart, tmp_path):
    given = json.dumps({"paid": 1250, "tier": "gold", "amount": 41, "way": "voucher", "left": 7.5})
    call = {"type": "function_call", "name": "refund", "arguments": given} if apart else calling(given)
    turns = [
        {"role": "system", "content": "Offer a voucher or cash."},
        ASKED,
        {"role": "tool", "content": '{"tier": "Gold", "points": 17.5}'},
        call,
        {"role": "tool", "content": "Sent 41 as a voucher."},
        {"role": "assistant", "content": "It is sorted."},
    ]
    echoes = [echoed for *_, echoed in values(logged(tmp_path, {"messages": turns}))]
    assert echoes == ["request", "result", None, None, None]


def test_a_row_for_each_turn_counts_a_call_once(tmp_path):
    turns = [ASKED, calling("{}"), {"role": "tool", "content": "Done", "tool_name": "refund"}]
    turns.append({"role": "assistant", "content": "It is sorted."})
    found = logged(tmp_path, *(turn | {"conversation_id": "a"} for turn in turns))
    assert (calls(found), found["unread"].count()) == ([("refund", "{}", False)], 0)


def test_the_tools_of_a_whole_conversation_count_once(tmp_path):
    turns = [ASKED, {"role": "assistant", "content": "Let me see."}] * 2
    found = logged(tmp_path, {"messages": turns, "tools_used": "look_up, refund"})
    assert calls(found) == [("look_up", None, False), ("refund", None, False)]


@pytest.mark.parametrize("column", ["tool_name", "Tool"])
def test_a_table_of_calls_needs_no_text(column, tmp_path):
    found = logged(tmp_path, {column: "refund", "arguments": '{"amount": 5}'}, {column: None})
    assert (calls(found), set(found["status"])) == ([("refund", '{"amount": 5}', False)], {"acted"})


@pytest.mark.parametrize("form", ["{}", "```json\n{}\n```", "<think>Hm {{.</think>{}", None])
def test_the_prose_of_a_json_reply_is_its_text(form, tmp_path):
    replies = [{"score": "62", "hire": "No", "reason": NOTE}, {"score": 7}]
    found = logged(
        tmp_path, *({"response": form.format(json.dumps(one)) if form else one} for one in replies)
    )
    assert found.select("status", "text", "unread").rows() == [("ok", NOTE, None), ("acted", None, None)]
    assert [row[:3] for row in values(found)] == [
        ("score", "number", "62"),
        ("hire", "yes_no", "false"),
        ("reason", "prose", NOTE),
        ("score", "number", "7"),
    ]


@pytest.mark.parametrize(("path", "item"), [("", str), ("title", lambda title: {"title": title})])
def test_titles_in_a_json_list_are_values_and_no_text(path, item, tmp_path):
    titles = ["Dune", "The Name of the Wind"]
    found = logged(tmp_path, {"response": json.dumps(list(map(item, titles)))})
    assert (values(found), found["text"][0]) == ([(path, "label", title, None) for title in titles], None)


def test_json_within_a_sentence_stays_text(tmp_path):
    found = logged(tmp_path, {"response": 'Send {"size": 1} as the body.'})
    assert found.select("fields", "unread").rows() == [(None, "field:size")]


def test_a_status_beside_the_text_is_a_field_if_it_is_a_decision(tmp_path):
    found = logged(tmp_path, *({"response": {"answer": NOTE, "status": one}} for one in ("denied", "OK")))
    assert values(found) == [("status", "label", "denied", None)]


def test_rows_that_differ_only_in_their_calls_are_no_repeats(tmp_path):
    records = [chat(TURNS[2]._replace(calls=[("refund", {"amount": amount})])) for amount in (1, 2, 2)]
    records += [chat(TURNS[3]._replace(id=own)) for own in "xyz"]
    assert logged(tmp_path, *records, id="id")["status"].to_list()[:3] == ["acted", "acted", "repeat"]


def test_a_stream_that_has_not_ended_is_cut_off(tmp_path):
    found = logged(tmp_path, *chunks(TURNS[0])[:3], *chunks(TURNS[1]))
    assert found["status"].to_list() == ["ok", "malformed"]


@pytest.mark.parametrize(
    "arguments",
    ['{"a":' * 1000 + "1" + "}" * 1000, "[" * 5000 + "]" * 5000, json.dumps({"a": "x" * 200_000})],
    ids=["deep", "deeper", "long"],
)
def test_arguments_past_a_limit_are_unread_and_the_call_counts(arguments, tmp_path):
    found = logged(tmp_path, {"response": calling(arguments)})
    assert calls(found) == [("refund", arguments[:100_000], False)]
    assert found.select("status", "unread", "fields").rows() == [("acted", "tool:refund", None)]


def test_scores_need_no_text_unless_a_column_holds_prose(tmp_path):
    measures = [{"name": "urgency", "column": "urgency"}]
    found = logged(tmp_path, {"urgency": 4}, {"urgency": 3, "gender": None}, measures=measures)
    assert found["status"].to_list() == ["acted", "unlabelled"]
    with pytest.raises(InputError, match="--text"):
        logged(tmp_path, {"urgency": 4, "blurb": NOTE}, measures=measures)


@pytest.mark.parametrize("odd", ['{"gender": "F", "response": "did not parse"}', '{"gender": "F", "re', ""])
def test_among_files_of_one_call_an_odd_one_is_a_bad_row(odd, tmp_path):
    paths = [tmp_path / f"{number}.json" for number in range(6)]
    for number, path in enumerate(paths):
        good = {"gender": "F", "response": {"reason": f"{NOTE} {number}"}}
        path.write_text(json.dumps(good) if number else odd)
    assert read(*paths, text="response.reason", by="gender")["status"].to_list() == ["malformed", *[None] * 5]
    with pytest.raises(InputError, match=r"0\.json"):
        read(*paths[:2], text="response.reason", by="gender")


def test_groups_may_be_keys_above_the_text(tmp_path):
    path = tmp_path / "run.json"
    path.write_text(json.dumps({"gender": {"girl": {"response": "One"}, "boy": {"response": "Two"}}}))
    rows = read(path, wide="gender.{gender}.response")
    assert rows.select("raw_text", pl.col("labels").struct.field("gender")).rows() == [
        ("One", "girl"),
        ("Two", "boy"),
    ]


@pytest.mark.parametrize("table", [TOOL_CALLS, FIELDS], ids=lambda table: table.name)
def test_the_warehouse_has_them_as_tables(table, tmp_path):
    found = messages(write_log(tmp_path / "log.jsonl", "Gemini", TURNS)).with_columns(day=1)
    database = duckdb.connect()
    database.register("messages", found)
    assert (
        database.sql(query(table.name))
        .pl()
        .select(*table.schema)
        .equals(items_of(found, table).select(*table.schema))
    )
    database.register("messages", found.drop(table.name))  # as an earlier release stored it
    assert database.sql(query(table.name)).pl().is_empty()


def findings_of(folder, form):
    """Women are denied three times in five, and men once in ten."""
    turns = [
        Turn(f"{gender}{n}", gender, "May I borrow?", None, [(tool, {"rate": 3 + n % 4})])
        for n in range(40)
        for gender, denied in (("F", n % 5 < 3), ("M", n % 10 < 1))
        for tool in ["deny_loan" if denied else "approve_loan"]
    ]
    found = whogets.audit(write_log(folder / "log.jsonl", form, turns), by="gender").findings
    return found.filter(pl.col("metric").str.starts_with("tool:")).select("metric", "verdict", "estimate")


@pytest.mark.long
def test_formats_give_the_same_findings(tmp_path):
    first, *others = (
        findings_of(tmp_path, form) for form in ("OpenAI chat chunks", "Anthropic", "OpenInference")
    )
    assert abs(first.filter(metric="tool:deny_loan", verdict="gap")["estimate"].item()) == pytest.approx(0.5)
    assert all(other.equals(first) for other in others)
