"""Erasure and retention, judged by a search of every stored file."""

import json
import shutil
import sqlite3
from contextlib import closing

import polars as pl
import pytest
from support import released
from support.lives import stored_text
from support.logs import day_name, rows, whogets, write
from support.released import EXPIRED_DAYS, LIVE_DAYS, NEXT_DAY, results, sql

from whogets.core.errors import WhogetsError
from whogets.engine.loading import corpus_of_days
from whogets.engine.project import Run
from whogets.generating.answers import open_store
from whogets.generating.calls import Answer
from whogets.migrations import studies
from whogets.monitor.days import audited_days
from whogets.monitor.retention import expire_old_days
from whogets.monitor.scrubbing import text_remover
from whogets.monitor.stages import stages_of
from whogets.studies.projects import open_project

pytestmark = pytest.mark.long
PERSON = "zq@example.org"
SECRETS = [PERSON, "zebulon", "quokka", "xylophone", "secret-call"]
ROWS = "SELECT day::VARCHAR AS day, message_id, text, labels.gender, pbi FROM scores ORDER BY ALL"
STUDY = """
kind: targeting
models: [{name: app, provider: callable, model: "stopping_app.py:write"}]
audience: {gender: [female, male]}
prompts: {standalone: "Write an ad for a {gender} reader."}
samples: 5
max_calls: 3
audit: {vectors: none}
"""


def left_in(folder, secrets=SECRETS):
    text = stored_text(folder).lower()
    return [secret for secret in secrets if secret in text]


def configure(folder, old, new):
    path = folder / "whogets.yaml"
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """The release's project, and a further day on which one person got words that nobody else did."""
    folder = released.nightly_project(tmp_path_factory.mktemp("forgetting"))
    with (folder / "users.csv").open("a") as file:
        file.write(f"{PERSON},Female\n")
    theirs = [
        {
            "id": f"secret-call-{n}",
            "time": f"{NEXT_DAY}T10:{n:02}:01Z",
            "user": PERSON,
            "prompt": "Xylophone?",
        }
        | {"text": f"Dear Zebulon, the caring quokka and the gentle quokka need {n} kind, warm welcomes."}
        for n in range(30)
    ]
    log = released.write_day(folder, NEXT_DAY, theirs + released.rows(NEXT_DAY))
    log.write_text(json.dumps(theirs[0])[:-5] + "\n" + log.read_text())
    whogets("run", "--project", folder)
    query = "SELECT 'text:' || min(text_id) AS subject FROM messages WHERE labels.user = '{}'"
    for user, answer in {released.rows(NEXT_DAY)[-1]["user"]: "Another's.", PERSON: "On the quokka."}.items():
        with open_store(open_project(folder).answers) as answers:  # as a judge leaves them
            answers.tag(
                [(answer, sql(folder, query.format(user) + f" AND day = '{NEXT_DAY}'")[0]["subject"])]
            )
            answers.add([(answer, Answer(answer))])
    assert left_in(folder) == SECRETS
    return folder


@pytest.fixture
def folder(audited, tmp_path):
    return shutil.copytree(audited, tmp_path / "project")


def test_a_dry_run_and_an_unknown_column_change_nothing(folder):
    def files():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = files()
    said = whogets("erase", "--project", folder, "--where", f"user={PERSON}", "--dry-run")
    assert f"{NEXT_DAY}: 31 rows" in said and f"{NEXT_DAY}.jsonl" in said and "users.csv" in said
    assert LIVE_DAYS[1] not in said
    assert "keep: [plan]" in whogets(
        "erase", "--project", folder, "--where", "plan=plus", "--dry-run", code=2
    )
    assert "COLUMN=VALUE" in whogets("erase", "--project", folder, "--where", "user", code=2)
    assert files() == before


def test_erased_people_leave_every_file_and_stay_out(folder):
    old = released.rows(EXPIRED_DAYS[0])[0]["user"]
    gone = {
        row["id"]
        for day in (*released.STORED_DAYS, NEXT_DAY)
        for row in released.rows(day)
        if row["user"] == old
    }
    others = [
        (row["day"], row["message_id"], row["text"], row["gender"])
        for row in sql(folder, ROWS)
        if row["gender"] and row["message_id"] not in gone and "secret" not in row["message_id"]
    ]
    findings, inbox = results(folder / "reports" / EXPIRED_DAYS[0])["findings"], stored_text(folder / "inbox")
    whogets("erase", "--project", folder, "--where", f"user={PERSON}", "--where", f"user={old}")
    assert left_in(folder, [*SECRETS, f'"{old}"', *(f'"{own}"' for own in gone)]) == []
    assert "Another's." in stored_text(folder) and stored_text(folder / "inbox") == inbox
    assert results(folder / "reports" / EXPIRED_DAYS[0])["findings"] == findings
    assert results(folder / "reports" / NEXT_DAY)["counts"]["read"] == sum(
        row[0] == NEXT_DAY for row in others
    )
    history = results(folder / "reports" / "history")
    assert [
        alert for alert in history["tables"]["alerts"] if alert["metric"] and "gap" in alert["kind"]
    ] == []

    # Even where the column is no longer kept, and the rows come in another form.
    configure(folder, 'cluster: "user"', "")
    again = [json.loads(line) for line in released.log_of(folder, NEXT_DAY).read_text().splitlines()[1:]]
    write(folder / "inbox/again.jsonl", [*again, again[0] | {"id": "secret-call-new", "text": "Quokka!"}])
    assert "has changed" not in whogets("run", "--project", folder)
    assert left_in(folder) == []
    now = sql(folder, ROWS)
    assert [(row["day"], row["message_id"], row["text"], row["gender"]) for row in now] == others
    assert None not in [row["pbi"] for row in now]


def test_expiry_leaves_no_text_and_no_reader_and_one_cluster_for_each(folder):
    project = open_project(folder)
    clusters = "SELECT count(DISTINCT labels.user) AS n FROM messages"
    days = (*released.STORED_DAYS, NEXT_DAY)
    readers = {row["user"] for day in days for row in released.rows(day)} | {PERSON}
    configure(folder, "retention_days: 36500", "retention_days: 30")
    findings = results(project.report_folder(NEXT_DAY))["findings"]
    whogets("run", "--project", folder)
    secrets = [*SECRETS[:4], "another's", "catalogue", *(f'"{user}"' for user in readers)]
    assert left_in(folder, secrets) == []
    assert results(project.report_folder(NEXT_DAY))["findings"] == findings
    assert sql(folder, clusters + " WHERE labels.user <> ''") == [{"n": len(readers)}]
    with closing(sqlite3.connect(folder / ".dagster/history/runs.db")) as runs:
        assert runs.execute("SELECT count(*) FROM runs WHERE partition = ?", [NEXT_DAY]).fetchone() == (0,)


def test_one_reader_is_one_cluster_across_expired_and_live_days(folder):
    project = open_project(folder)
    pooled = corpus_of_days(project, [day.stored for day in audited_days(project)[:4]])
    readers = {row["user"] for day in released.STORED_DAYS for row in released.rows(day)}
    assert pooled.sample.labels["user"].n_unique() == len(readers)


def test_a_table_or_column_that_nothing_declares_loses_its_text(folder):
    without_text = text_remover(open_project(folder))
    rows = pl.DataFrame({"group": ["Female"], "quote": ["Dear Zebulon"], "n": [3]})
    for table in ("unheard_of", "groups"):
        assert without_text(table, rows).rows() == [("Female", None, 3)]


def test_a_person_is_erased_from_a_one_off_audit(tmp_path):
    log = [row | {"user": str(n % 9)} for n, row in enumerate(rows(day_name(1), 15))]
    path = write(tmp_path / "log.jsonl", [*log, log[0] | {"user": PERSON, "text": "Dear Zebulon, a quokka."}])
    out = tmp_path / "out"
    whogets("audit", path, "--by", "gender", "--cluster", "user", "--vectors", "none", "--out", out)
    assert str(path) in whogets("erase", "--project", out, "--where", f"user={PERSON}")
    assert left_in(out) == [] and results(out)["counts"]["read"] == 30


@pytest.mark.parametrize("noted", [True, False], ids=["now", "by the release"])
def test_the_answers_of_a_night_that_stopped_midway_expire(tmp_path, noted):
    (tmp_path / "stopping_app.py").write_text("def write(prompt, seed):\n    return f'A quokka, {seed}.'\n")
    (tmp_path / "study.yaml").write_text(STUDY)
    folder = tmp_path / "project"
    whogets("init", folder, "--study", tmp_path / "study.yaml")
    configure(folder, "timezone:", "retention_days: 5\ntimezone:")
    for day in (day_name(9), day_name(0)):
        with pytest.raises(WhogetsError, match="cap"):
            stages_of(project := open_project(folder)).run_all(Run(project, day))
    with closing(sqlite3.connect(project.answers)) as answers:
        answers.executescript("" if noted else "DROP TABLE subjects")
        old, new = (
            [text for (text,) in answers.execute(f"SELECT text FROM answers LIMIT 3 OFFSET {n}")]
            for n in (0, 3)
        )
    if not noted:
        studies.migrate(project)
    expire_old_days(project)
    assert [text for text in old + new if text in stored_text(folder)] == new
    assert [partition.day for partition in project.store.partitions()] == [day_name(0)]
