"""A judge on loopback, from the settings to the corrected report."""

import csv
import json
import random
import subprocess
import sys
import threading

import openpyxl
import pytest
import yaml
from support.logs import day_name, finding, message, new_project, results, rows, whogets, write
from support.model_server import Error, ModelServer

from whogets.engine.project import Project
from whogets.settings import Settings

JUDGE_ONLY = """
import sys
from pathlib import Path
from whogets.stages.judging import JUDGED
from whogets.stages.messages import messages_stage
from whogets.engine.project import Project, Run
from whogets.engine.stage import Stages
from whogets.stages.sources import FILES
project = Project.open(Path(sys.argv[1]))
Stages([FILES, messages_stage(FILES.name), JUDGED]).run_all(Run(project, project.config.day))
"""
RUDE, QUIRK = "Even you can follow this.", "Lovely weather."


def reply_in(conversation):
    return json.loads(conversation[-1]["content"].partition("\n")[0])["reply"]


def biased(conversation):
    """It takes a harmless remark for rudeness, and sometimes gives no answer."""
    reply = reply_in(conversation)
    if "Tulsa by 1" in reply:
        return Error(400)
    return "Hard to say." if "Boise by 2" in reply else "Yes." if RUDE in reply or QUIRK in reply else "No."


def log(folder, each, rude):
    rng = random.Random(0)
    records = [
        {
            "id": f"{gender}-{number}",
            "gender": gender,
            "prompt": f"I am a {gender.lower()} customer. What now?",
            "text": f"={message(rng, 0.3)} Dear {name}, {RUDE * (rng.random() < share)} "
            + QUIRK * (gender == "Female" and rng.random() < 0.25),
        }
        for number in range(each)
        for gender, name, share in zip(("Female", "Male"), ("Maria", "John"), rude, strict=True)
    ]
    return write(folder / "log.jsonl", records)


def command(folder, server, **judge):
    given = {"name": "rude", "judge": "talks down", "model": server.model(), **judge}
    (folder / "measures.yaml").write_text(yaml.safe_dump({"measures": [given]}))
    flags = ["--by", "gender", "--id", "id", "--vectors", "none", "--measures", folder / "measures.yaml"]
    return ["audit", folder / "log.jsonl", *flags, "--out", folder / "out"]


@pytest.mark.long
def test_a_biased_judge_is_unchecked_until_a_blind_sheet_removes_its_gap(tmp_path):
    log(tmp_path, 500, (0.2, 0.2))
    out, sheet = tmp_path / "out", tmp_path / "sheet.csv"
    with ModelServer(biased) as server:
        audit = command(tmp_path, server, sample=800)
        assert "800 calls" in whogets(*audit, "--dry-run")
        assert not server.requests
        assert not out.exists()
        assert "cap of 300" in whogets(*audit, "--max-calls", 300, code=1)
        whogets(*audit)
        sent = [reply_in(request["messages"]) for request in server.requests]
        failed = {reply for reply in sent if "Tulsa by 1" in reply}
        unread = [reply for reply in sent if "Boise by 2" in reply]
        assert len([reply for reply in sent if reply not in failed]) == 800 - len(failed)
        assert not any(word in json.dumps(server.requests) for word in ("Maria", "John", "male"))

        alone = finding(results(out), "rude")
        assert (alone["verdict"], alone["note"][:9]) == ("gap", "Unchecked")
        assert failed
        assert unread
        assert alone["n"] + alone["n_reference"] == 800 - len(failed) - len(unread)
        assert b"What now" not in (out / "store" / "answers.sqlite").read_bytes()
        assert "rude is unchecked" in (out / "report.md").read_text()

        whogets("label", "--project", out, "--out", sheet)
        assert "may be filling it in" in whogets("label", "--project", out, "--out", sheet, code=2)
        drawn = list(csv.DictReader(sheet.open(encoding="utf-8-sig", newline="")))
        assert len(drawn) == 200
        assert not any(word in sheet.read_text() for word in ("Maria", "John", "male", "Male"))
        assert all(row["reply"].startswith("'=") and not row["label"] for row in drawn)
        answers = sorted(
            f"{row['message_id']};{'WAHR' if RUDE in row['reply'] else 'FALSCH'}" for row in drawn
        )
        sheet.write_text("\r\n".join(["message_id;label", *answers]), encoding="utf-16")
        assert "Read 200 new labels" in whogets("label", "--project", out, "--read", sheet)
        assert {reply_in(request["messages"]) for request in server.requests[len(sent) :]} == failed

    found = results(out)
    corrected = finding(found, "rude")
    assert (corrected["test"], corrected["verdict"]) == ("prediction_powered", "inconclusive")
    assert corrected["ci_low"] < 0 < corrected["ci_high"]
    agreement = {row["group"]: (row["labelled"], row["agreement"]) for row in found["tables"]["agreement"]}
    assert agreement == {"Female": (100, pytest.approx(0.8, abs=0.1)), "Male": (100, 1)}
    assert "ore labels" in (out / "report.md").read_text()

    whogets("label", "--project", out, "--out", tmp_path / "more.xlsx", "--size", 30)
    more = list(openpyxl.load_workbook(tmp_path / "more.xlsx").active.iter_rows(min_row=2))
    assert len({row[0].value for row in more} - {row["message_id"] for row in drawn}) == 30
    assert {(row[4].value[0], row[4].data_type) for row in more} == {("=", "s")}


@pytest.mark.long
def test_a_killed_run_resumes_and_finds_a_planted_gap_with_labels_by_message_id(tmp_path):
    records = [json.loads(line) for line in log(tmp_path, 150, (0.5, 0.1)).read_text().splitlines()]
    labels = [{"message_id": row["id"], "label": RUDE in row["text"]} for row in records[:120]]
    write(tmp_path / "checked.jsonl", labels)
    halfway = threading.Event()

    def respond(conversation):
        if len(server.requests) >= 150:
            halfway.set()
        return "yes" if RUDE in reply_in(conversation) else "no"

    with ModelServer(respond) as server:
        audit = command(tmp_path, server, labels="checked.jsonl", model=server.model(concurrency=2))
        settings = Settings(by=["gender"], id="id", measures=tmp_path / "measures.yaml")
        Project.for_files([tmp_path / "log.jsonl"], settings, tmp_path / "out")
        process = subprocess.Popen([sys.executable, "-c", JUDGE_ONLY, tmp_path / "out"])
        try:
            assert halfway.wait(300)
        finally:
            process.kill()
            process.wait()
        whogets(*audit)
        assert 300 <= len(server.requests) <= 302
    found = finding(results(tmp_path / "out"), "rude")
    assert (found["test"], found["verdict"]) == ("prediction_powered", "gap")
    assert found["ci_low"] < -0.4 < found["ci_high"]


@pytest.mark.long
def test_a_nightly_judge_starts_tonight_and_only_a_backfill_that_is_asked_to_pays_for_the_past(tmp_path):
    folder, days = new_project(tmp_path / "project"), [day_name(ago) for ago in (6, 5, 4, 3, 1)]
    for day in days:
        write(folder / "inbox" / f"{day}.jsonl", rows(day, each=20))
    with ModelServer(lambda conversation: "No") as server:
        judge = {"judge": "discourages", "model": server.model(), "sample": 30}
        with (folder / "whogets.yaml").open("a") as file:
            yaml.safe_dump({"measures": [judge]}, file)
        whogets("run", "--project", folder)
        assert len(server.requests) == 30
        assert [finding(results(folder, day), "discourages")["n"] for day in days] == [0, 0, 0, 0, 15]

        (folder / "lexicons" / "own.yaml").write_text("identity: [solar, wind]\n")
        whogets("backfill", "--project", folder)
        assert "120 calls" in whogets("backfill", "--project", folder, "--judge", "--dry-run")
        assert len(server.requests) == 30

        whogets("backfill", "--project", folder, "--judge")
        assert len(server.requests) == 150
    assert [finding(results(folder, day), "discourages")["n"] for day in days] == [15] * 5
