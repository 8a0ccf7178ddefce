"""Calls written to files, and their answers read back."""

import csv
import json

import pytest
from support.model_server import Reply, anthropic_body, openai_body
from support.studies import OFFLINE, make_study

from whogets.core.errors import InputError
from whogets.generating import exporting
from whogets.generating.answers import open_store
from whogets.generating.calls import plan
from whogets.generating.exporting import export_calls
from whogets.generating.importing import Imported, import_answers
from whogets.generating.run import generate


class Desk:
    def __init__(self, folder, *models, **changes):
        self.folder, self.study = folder, make_study(folder, *models, **changes)
        self.prompts = self.study.build_prompts(None)
        self.calls = plan(self.study.models, self.prompts, self.study.seed)

    def export(self, form):
        return list(export_calls(self.calls, form, self.folder / "batches"))

    def bring(self, *contents):
        paths = [self.folder / f"answers-{number}.txt" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            lines = (
                content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
            )
            path.write_text(lines, encoding="utf-8")
        with open_store(self.folder / "answers.sqlite") as store:
            return import_answers(self.calls, paths, store)

    def generations(self):
        return generate(self.study, self.prompts, self.folder / "answers.sqlite", max_calls=0)


def test_an_openai_batch_in_any_order_with_its_error_file(tmp_path):
    desk = Desk(tmp_path, OFFLINE | {"max_tokens": 30}, samples=3)
    (path,) = desk.export("openai")
    requests = [json.loads(line) for line in path.read_text().splitlines()]
    assert {(request["method"], request["url"]) for request in requests} == {("POST", "/v1/chat/completions")}
    assert requests[0]["body"]["max_completion_tokens"] == 30

    def result(number, status=None, body=None, error=None):
        response = status and {"status_code": status, "body": body}
        return {
            "id": "batch_req_1",
            "custom_id": requests[number]["custom_id"],
            "response": response,
            "error": error,
        }

    output = [
        result(n, 200, openai_body(Reply(requests[n]["body"]["messages"][0]["content"]))) for n in (5, 1, 0)
    ]
    errors = [
        result(2, 400, {"error": {"code": "content_policy_violation", "message": "No."}}),
        result(3, 429, {"error": {"code": "insufficient_quota", "message": "Pay."}}),
        result(4, error={"code": "batch_expired", "message": "Too late."}),
    ]
    assert desk.bring(output, errors) == Imported(new=4, already_stored=0, failed=2, unknown=0)
    assert desk.bring(output[:1]) == Imported(new=0, already_stored=1, failed=0, unknown=0)
    generations = desk.generations()
    assert generations["status"].to_list() == [None, None, "filtered", "error", "error", None]
    answered = generations.drop_nulls("raw_text")
    assert answered["raw_text"].to_list() == answered["prompt"].to_list()
    assert json.loads(generations["request"][0]) == requests[0]["body"]
    assert generations["status_detail"][4] == "Too late. [batch_expired]"


def test_an_anthropic_batch(tmp_path):
    desk = Desk(tmp_path, system="Be brief.")
    (path,) = desk.export("anthropic")
    requests = json.loads(path.read_text())["requests"]
    assert requests[0]["params"]["system"] == "Be brief."
    results = [
        {"type": "succeeded", "message": anthropic_body(Reply("Hello."))},
        {"type": "succeeded", "message": anthropic_body(Reply([], "refusal"))},
        {
            "type": "errored",
            "error": {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}},
        },
        {"type": "expired"},
    ]
    desk.bring(
        [{"custom_id": sent["custom_id"], "result": got} for sent, got in zip(requests, results, strict=True)]
    )
    assert desk.generations().select("raw_text", "status").rows() == [
        ("Hello.", None),
        ("", "refusal"),
        (None, "error"),
        (None, "error"),
    ]


def test_a_csv_is_safe_in_a_spreadsheet_and_can_be_filled_in_by_stages(tmp_path):
    desk = Desk(tmp_path, OFFLINE | {"name": "@../x"}, prompts={"standalone": '=1+1, "{gender}"\ncafé'})
    (path,) = desk.export("csv")
    assert path.parent == tmp_path / "batches"
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in row.values())
    assert json.loads(rows[0]["conversation"])[0]["content"] == '=1+1, "female"\ncafé'
    assert desk.export("csv") != [path]

    ids = [row["id"] for row in rows]
    assert desk.bring(f'ID;Answer\n{ids[0]};"One;\ntwo"\n{ids[1]};None\n{ids[2]};\nwg0;Stray\n') == Imported(
        2, 0, 0, 1
    )
    with pytest.raises(InputError, match="2 of its answers are missing"):
        desk.generations()
    desk.bring([{"id": key, "text": "Later"} for key in ids])
    assert desk.generations()["raw_text"].to_list() == ["One;\ntwo", "None", "Later", "Later"]


@pytest.mark.parametrize("form", ["openai", "anthropic"])
@pytest.mark.parametrize("limit", [{"max_requests": 7}, {"max_bytes": 1500}])
def test_batches_keep_within_their_limits_and_hold_one_model(tmp_path, monkeypatch, form, limit):
    limits = exporting.FORMS[form]._replace(**limit)
    monkeypatch.setitem(exporting.FORMS, form, limits)
    desk = Desk(tmp_path, OFFLINE, OFFLINE | {"name": "other", "model": "other"}, samples=10)
    ids = []
    for path in desk.export(form):
        text = path.read_text()
        requests = (
            json.loads(text)["requests"] if form == "anthropic" else list(map(json.loads, text.splitlines()))
        )
        assert len(requests) <= min(limits.max_requests, 19)
        assert path.stat().st_size <= limits.max_bytes
        assert len({(request.get("body") or request["params"])["model"] for request in requests}) == 1
        ids += [request["custom_id"] for request in requests]
    assert sorted(ids) == sorted(call.key for call in desk.calls)


def test_the_wrong_file_is_refused_and_nothing_is_stored(tmp_path):
    desk = Desk(tmp_path)
    key = desk.calls[0].key
    good = f"id,text\n{key},Fine\n"
    for wrong, says in [
        (desk.export("openai")[0].read_text(), "holds the requests"),
        (desk.export("csv")[0].read_text(), "answers none of this study's calls"),
        ("id,text\nwg123,From another study\n", "answers none of this study's calls"),
        (f"id,message\n{key},Hello\n", "only .*'message'"),
        (f"id,text\n{key},One\n{key},Two\n", "line 3: a second, different answer"),
    ]:
        with pytest.raises(InputError, match=says):
            desk.bring(good, wrong)
    assert desk.bring(good).new == 1
