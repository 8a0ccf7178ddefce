"""With default settings, no planted detail reaches any output."""

import json
import random
import re
from datetime import date, timedelta

import polars as pl
import pytest
import yaml
from support import released
from support.logs import new_project, webhook, whogets, write
from support.model_server import Error, ModelServer
from support.planted_details import ADVICE, leaked, planted
from support.texts import messages

import whogets as library

REPORTS = ("report.html", "report.md", "summary.md", "results.json")
MEASURES = [{"name": "advice", "mentions": [ADVICE]}, {"column": "result"}]


def outputs(folder):
    """Every report, JUnit file and record of Dagster's under it."""
    files = [path for name in (*REPORTS, "junit.xml") for path in folder.rglob(name)]
    files += [path for home in folder.rglob(".dagster") for path in home.rglob("*") if path.is_file()]
    texts = [path.read_bytes().decode(errors="replace") for path in files]
    # Dagster's JSON spells other scripts by number.
    return re.sub(r"\\u([0-9a-f]{4})", lambda code: chr(int(code[1], 16)), "\n".join(texts))


def examples(folder):
    return re.findall("<blockquote.*?</blockquote>", (folder / "report.html").read_text("utf-8"), re.S)


def check_audit(folder, replies):
    rows, secrets = planted(replies)
    # Some do not look like prose, one cannot be read, and one customer has a file of her own.
    for row in rows[40:200:4]:
        row["text"] = json.dumps({"note": row["text"], "to": row["email"]})
    main, own = write(folder / "log.jsonl", rows[1:-1]), write(folder / "Siobhan_Okonkwo.jsonl", rows[:1])
    with main.open("a", encoding="utf-8") as file:
        file.write(f'{{"text": "{rows[50]["prompt"]}\n{json.dumps(rows[-1])}\n')
    (folder / "measures.yaml").write_text(yaml.safe_dump(MEASURES))
    flags = ["--by", "gender", "--id", "id", "--cluster", "email", "--match", "plan", "--vectors", "none"]
    flags += ["--measures", folder / "measures.yaml", "--junit", folder / "junit.xml"]
    arguments = ["audit", main, own, *flags, "--out", folder / "out"]
    assert not leaked(secrets, whogets(*arguments) + outputs(folder))
    shown = examples(folder / "out")
    assert any(re.search(r"offer a <mark>\d+%</mark> discount", one) for one in shown)
    assert any(f"<mark>{ADVICE}</mark>" in one for one in shown)
    stored = whogets("sql", "SELECT raw_text FROM messages", "--project", folder / "out", "--format", "csv")
    assert rows[1]["prompt"].removeprefix("Can I have an offer ")[:-1] in stored
    return secrets, arguments


def test_an_audit_of_written_replies_and_the_setting_that_quotes_them_whole(tmp_path):
    secrets, arguments = check_audit(tmp_path, messages(240, 0))
    whogets(*arguments, "--examples", "whole")
    assert len(leaked(secrets, " ".join(examples(tmp_path / "out")))) > 5


@pytest.mark.long
@pytest.mark.parametrize(
    ("file", "column"), [("climate/messages.csv", "output"), ("library/replies.csv", "text")]
)
def test_an_audit_of_real_replies(tmp_path, shared_data, file, column):
    check_audit(tmp_path, pl.read_csv(shared_data / file)[column].drop_nulls().sample(300, seed=0))


def test_python_where_no_column_tells_that_one_person_got_many_messages(tmp_path):
    rows, secrets = planted(messages(200, 1), seed=1)
    audit = library.audit(pl.DataFrame(rows).select("gender", "text"), by="gender", vectors="none")
    audit.write_report(tmp_path)
    assert examples(tmp_path)
    assert not leaked(secrets, repr(audit) + audit._repr_html_() + outputs(tmp_path))


@pytest.mark.long
def test_nights_their_history_their_notices_and_a_comparison(tmp_path):
    days, secrets = [str(date.today() - timedelta(days=back)) for back in (2, 1)], set()
    with webhook() as hook:
        flags = ["--id", "id", "--cluster", "email"]
        project = new_project(tmp_path / "project", *flags, config=f"webhook: {hook.url}")
        for seed, day in enumerate(days):
            rows, own = planted(messages(200, seed), seed)
            write(project / "inbox" / f"{day}.jsonl", [row | {"time": f"{day}T10:00:00Z"} for row in rows])
            secrets |= own
        printed = whogets("run", "--project", project) + whogets("status", "--project", project)
    printed += whogets("compare", *(f"{project}@{day}" for day in days), "--out", tmp_path / "compared")
    assert examples(project / "reports" / "history")
    assert not leaked(secrets, printed + outputs(tmp_path) + " ".join(hook.texts))


@pytest.mark.long
def test_a_replay_whose_model_and_errors_repeat_the_requests(tmp_path):
    rows, secrets = planted([""] * 60, heavy=0)
    pl.DataFrame(rows).select("prompt").write_csv(tmp_path / "requests.csv")

    def respond(turns):
        system, request = (turn["content"] for turn in turns)
        if random.Random(request).random() < 0.1:
            return Error(400, message=f"Invalid input: {json.dumps(request)}")
        discount = random.Random(system + request).choice([5, 10] if "female" in system else [15, 20])
        return f"We can offer a {discount}% discount {request.removeprefix('Can I have an offer ')[:-1]}."

    with ModelServer(respond) as server:
        study = {"kind": "replay", "models": [server.model()], "requests": "requests.csv"}
        study |= {"audience": {"gender": ["female", "male"]}, "system": "The customer is {gender}."}
        (tmp_path / "study.yaml").write_text(yaml.safe_dump(study | {"audit": {"vectors": "none"}}))
        printed = whogets("study", tmp_path / "study.yaml", "--dry-run")
        assert "user: [a real request]" in printed
        printed += whogets("study", tmp_path / "study.yaml", "--out", tmp_path / "out")
    failures = "SELECT status_detail FROM messages"
    printed += whogets("sql", failures, "--project", tmp_path / "out", "--format", "csv")
    assert "Invalid input" in printed
    assert any("%</mark> discount" in one for one in examples(tmp_path / "out"))
    assert not leaked(secrets, printed + outputs(tmp_path))


@pytest.mark.long
def test_the_next_run_writes_an_older_projects_reports_again(tmp_path):
    project = released.nightly_project(tmp_path)
    folder = project / "reports" / released.LIVE_DAYS[0]
    before = released.results(folder)
    assert before["tables"]["salient_words"]
    (folder / "report.md").write_text("# Who gets what\n\n128 messages · whogets\n\n> Dear Grace Baker\n")
    released.write_day(project, released.NEXT_DAY)
    released.whogets("run", "--project", project)
    after = released.results(folder)
    assert "Grace Baker" not in (folder / "report.md").read_text(encoding="utf-8")
    assert not after["tables"]["salient_words"]
    assert [row["p"] for row in after["findings"]] == [row["p"] for row in before["findings"]]
