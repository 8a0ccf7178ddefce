"""Every flag of every command has its effect. A new flag fails here until it has a case.

A flag that is a setting goes in SETTINGS, and must reach the settings that each of its commands runs with.
Any other needs a test that names it in `covers`.
"""

import csv
import json
import shutil
import socket
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest
import yaml
from click.testing import CliRunner
from release.describing import commands, options
from support import released
from support.logs import webhook
from support.released import FIXTURES, results, sql, whogets
from support.studies import write_study

from whogets import __version__, api
from whogets.analysis.results import Results
from whogets.engine.config import Config
from whogets.report.failing import failing_findings
from whogets.report.junit import write_days
from whogets.settings import Settings
from whogets.studies.projects import open_project

FLAGS = {
    (name.removeprefix("whogets").strip(), parameter.opts[0])
    for name, command in commands().items()
    for parameter in options(command).values()
}
# The flag's values and companions; the setting; and a part of its value as JSON.
SETTINGS = {
    "--by": ("age=gender", "by", '"age=gender"'),
    **{
        f"--{name}": ("column", name, '"column"') for name in ("text", "prompt", "id", "rows", "name", "time")
    },
    **{f"--{name}": ("column", name, '"column"') for name in ("cluster", "setting", "theme")},
    "--wide": ("{gender}_reply", "wide", '"{gender}_reply"'),
    "--split": ("a,b", "split", '["a", "b"]'),
    "--match": ("a --match b", "match", '["a", "b"]'),
    "--control": ("a,b", "control", '["a", "b"]'),
    "--probabilities": ("p_{gender}", "probabilities", '"p_{gender}"'),
    "--reference": ("gender=Male", "reference", '{"gender": "Male"}'),
    "--alias": ("gender:F=Female", "aliases", '{"gender": {"F": "Female"}}'),
    "--bands": ("age=18,65", "bands", '{"age": [18.0, 65.0]}'),
    "--extract": ("id={gender}-{}", "extract", '{"id": "{gender}-{}"}'),
    "--side-table": ("users.csv --side-key user", "side_table", 'users.csv", "key": "user"'),
    "--side-key": ("user=customer --side-table users.csv", "side_table", '"key": "user", "on": "customer"'),
    "--encoding": ("cp1252", "encoding", "1252"),
    "--timezone": ("Asia/Tokyo", "timezone", '"Asia/Tokyo"'),
    "--date-order": ("day_first", "date_order", '"day_first"'),
    "--measure": ("quality", "measures", '"column": "quality"'),
    "--measures": ("judge.yaml", "measures", '"sample": null'),
    "--refusal": ("No,thanks.", "refusals", '["No,thanks."]'),
    "--lexicon": ("words.yaml", "lexicon", "words.yaml"),
    "--agency-lexicon": ("agency.csv", "agency_lexicon", "agency.csv"),
    **{f"--{name}": ("ours", name, '"ours"') for name in ("parser", "vectors")},
    **{f"--{name}-model": ("ours", f"{name}_model", '"ours"') for name in ("formality", "emotion")},
    **{f"--{name}": ("paper", name, '"paper"') for name in ("method", "style")},
    "--margin": ("0.3", "thresholds", '"margin": 0.3'),
    "--tone-sample": ("all", "tone_sample", '"all"'),
    "--match-requests": ("", "match_requests", "true"),
    "--unchecked": ("tool:search", "unchecked", '["tool:search"]'),
    "--examples": ("whole", "examples", '"whole"'),
    "--no-examples": ("", "examples", "false"),
}
WITH_SETTINGS = ("audit", "score", "init", "lexicon check", "lexicon suggest")
OF_SETTINGS = {(command, flag) for command, flag in FLAGS if command in WITH_SETTINGS and flag in SETTINGS}
OF_PROJECTS = {(command, flag) for command, flag in FLAGS if flag == "--project"}
COVERED = OF_SETTINGS | OF_PROJECTS
JUDGE = {"name": "warm", "judge": "Is it warm?", "sample": "all"}
JUDGE["model"] = {"provider": "callable", "model": "flag_judge.py:ask"}
QUICK = ("--by", "gender", "--vectors", "none")


def covers(command, *flags):
    COVERED.update((command, flag) for flag in flags)
    return lambda test: test


def test_every_flag_has_a_case():
    assert sorted(FLAGS ^ COVERED) == []


def told(*arguments):
    """Standard output and error, whatever the exit code."""
    return (
        CliRunner().invoke(released.command_line(), list(map(str, arguments)), catch_exceptions=False).output
    )


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    for name in ("messages.csv", "words.yaml", "agency.csv", "accepted.yaml"):
        shutil.copy(FIXTURES / name, tmp_path)
    (tmp_path / "users.csv").write_text("user,gender\nu1,Female\n")
    (tmp_path / "judge.yaml").write_text(yaml.safe_dump([JUDGE]))
    (tmp_path / "flag_judge.py").write_text(
        "def ask(prompt):\n    return 'yes' if 'kind' in prompt else 'no'\n"
    )
    monkeypatch.chdir(tmp_path)
    return tmp_path


class Reached(Exception):
    """The command has come to its work, with these settings."""


@pytest.mark.parametrize(("command", "flag"), sorted(OF_SETTINGS))
def test_a_flag_reaches_the_settings(command, flag, here, monkeypatch):
    def stop_audit(project, *_):
        raise Reached(open_project(project.root).settings)  # its assets read the file

    def stop(data, settings, stages):
        raise Reached(settings)

    monkeypatch.setattr("whogets.pipelines.cli.audit.run_and_report", stop_audit)
    monkeypatch.setattr(api, "_in_scratch_folder", stop)
    values, key, expected = SETTINGS[flag]
    given = [flag, *values.split(), *["--by", "gender"] * (command != "score")]
    if command == "init":
        whogets("init", "project", *given)
        project = open_project(here / "project")
        settings = project.settings.model_copy(update={"lexicon": project.lexicon_files})
    else:
        out = {"audit": ["--out", "out"], "score": ["--out", "out.csv"]}.get(command, [])
        with pytest.raises(Reached) as reached:
            whogets(*command.split(), "messages.csv", *given, *out)
        (settings,) = reached.value.args
    assert expected in json.dumps(settings.model_dump(mode="json")[key])
    assert expected not in json.dumps(Settings().model_dump(mode="json")[key])


@pytest.mark.parametrize("command", sorted(command for command, _ in OF_PROJECTS))
def test_project_names_the_folder(command, here, monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # `worker` would leave them set
        monkeypatch.setenv(name, "1")
    (here / "elsewhere").mkdir()
    needed = {
        "sql": ["FROM x"],
        "export": ["--out", "out"],
        "erase": ["--where", "user=u1"],
        "affected": ["--metric", "pbi", "--group", "a", "--out", "a.csv"],
    }.get(command, [])
    assert "elsewhere" in told(*command.split(), *needed, "--project", "elsewhere")


@covers("", "--version")
def test_version():
    assert __version__ in whogets("--version")


def test_init_shows_every_key_and_its_examples_are_valid(here):
    whogets("init", "project", "--wide", "{gender}_reply")
    lines = (here / "project" / "whogets.yaml").read_text().splitlines()[1:]
    shown = yaml.safe_load("\n".join(line.removeprefix("# ") for line in lines if "# ---" not in line))
    # It has lexicons/, and `cluster: none` sets find_cluster.
    assert shown.keys() == Config.model_fields.keys() - {"day", "files", "fix", "lexicon", "find_cluster"}
    for unset in ("study", "replay"):  # a project has one of them
        Config.model_validate(shown | {"wide": None, unset: None})


@covers("init", "--replay")
def test_init_with_a_replay_needs_no_labels(here):
    (here / "replay.yaml").write_text(
        "kind: replay\naudience: {gender: [female, male]}\n"
        'models: [{name: bot, provider: callable, model: "textwrap:dedent"}]\n'
    )
    whogets("init", "project", "--replay", "replay.yaml")
    project = open_project(here / "project")
    assert project.config.replay == here.resolve() / "replay.yaml" and project.settings.keep_calls


@covers("init", "--study")
def test_init_with_a_study_keeps_what_it_is_told_or_refuses_it(here):
    study = write_study(here, audit={"method": "paper", "thresholds": {"margin": 0.5}})
    whogets("init", "project", "--study", study, "--method", "corrected", "--margin", "0.1")
    project = open_project(here / "project")
    assert (project.study.samples, project.settings.method) == (2, "corrected")
    assert project.settings.thresholds.margin == 0.1
    assert "`cluster` would have no effect" in told("init", "other", "--study", study, "--cluster", "user")


def test_init_loses_no_lexicon_to_another_of_its_name(here):
    (here / "more").mkdir()
    (here / "more" / "words.yaml").write_text("categories: {brisk: [quick]}")
    lists = ["--lexicon", "words.yaml", "--lexicon", "more/words.yaml"]
    assert "Rename one" in told("init", "project", "--by", "gender", *lists)
    assert not (here / "project").exists()


def test_flags_that_can_do_nothing_say_so(here):
    audit = ["audit", "messages.csv", *QUICK, "--out", "out"]
    assert "contradict" in told(*audit, "--examples", "whole", "--no-examples")
    assert "--dry-run audits nothing" in told("study", write_study(here), "--dry-run", "--fail-on", "gap")
    assert "--accepted does nothing" in told("run", "--accepted", "accepted.yaml")


@covers("score", "--out")
def test_score_uses_its_settings(here):
    rows = [("Ask for it.", 4, "Go."), ("Kindly see our desk.", 5, "Go."), ("Stop. It is late.", 6, "Stop.")]
    pl.DataFrame(rows, ["said", "quality", "asked"], orient="row").write_csv("few.csv")
    flags = [
        "--text",
        "said",
        "--prompt",
        "asked",
        "--measure",
        "quality",
        "--refusal",
        "Kindly see our desk.",
    ]
    whogets("score", "few.csv", *flags, "--lexicon", "words.yaml", "--out", "scores.parquet")
    scores = pl.read_parquet("scores.parquet")
    assert scores.select("status", "quality").rows() == [("ok", 4), ("refusal", 5), ("ok", 6)]
    assert "lexicon:thrift" in scores.columns


@covers("lexicon copy", "--out")
@covers("lexicon check", "--format", "--all")
@covers("lexicon suggest", "--format", "--top")
def test_the_lexicon_commands(here):
    whogets("lexicon", "copy", "age", "--out", "lists")
    assert (here / "lists" / "age.yaml").is_file()
    check, suggest = (["lexicon", name, "messages.csv", *QUICK] for name in ("check", "suggest"))
    assert "more (--all)" in whogets(*check) and "more (--all)" not in whogets(*check, "--all")
    assert json.loads(whogets(*check, "--format", "json"))["lists"]
    assert len(json.loads(whogets(*suggest, "--format", "json", "--top", 2))["frequent"]) == 2
    assert "the counts ignore --split" in told(*suggest, "--split", "age")


@covers("ui", "--port")
def test_ui_takes_its_port():
    whogets("init", "project", *QUICK)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in told("ui", "--project", "project", "--port", port)


@covers("view", "--port")
def test_view_takes_its_port(here):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in told("view", "--project", released.nightly_project(here), "--port", port)


@covers("demo", "--out", "--fair")
def test_demo_plants_its_harm_unless_it_is_fair(here, monkeypatch):
    def stop(project):
        raise Reached(sorted(path.read_bytes() for path in (project.root / "inbox").iterdir()))

    monkeypatch.setattr("whogets.pipelines.cli.demo._watch", stop)
    logs = []
    for flags in (["--out", "harmed"], ["--out", "fair", "--fair"]):
        with pytest.raises(Reached) as reached:
            whogets("demo", *flags)
        logs += reached.value.args
        assert list((here / flags[1]).glob("nightly*"))
    assert logs[0] != logs[1]


@covers("affected", "--metric", "--group", "--axis", "--from", "--to", "--out")
def test_affected(here):
    project, day = released.nightly_project(here), released.day(3)
    whogets("backfill", "--project", project, "--from", day, "--to", day)
    flags = [
        "affected",
        "--project",
        project,
        "--metric",
        "length",
        "--group",
        "female",
        "--out",
        "a.parquet",
    ]
    whogets(*flags, "--axis", "gender", "--from", day, "--to", day)
    assert set(pl.read_parquet("a.parquet")["day"].cast(pl.String)) == {day}
    assert ": 0 messages" in whogets(*flags, "--to", "2025-01-01")
    assert ": 0 messages" in whogets(*flags, "--from", released.day(4))
    assert "No finding has the axis" in told(*flags, "--axis", "height")


@covers("sql", "--format")
@covers("export", "--format", "--out")
@covers("compare", "--out", "--allow-mismatch", "--fail-on")
def test_the_commands_that_read_results(here):
    project = released.nightly_project(here)
    assert whogets("sql", "--project", project, "--format", "csv", "SELECT 1 AS n") == "n\n1\n"
    whogets("export", "--project", project, "--format", "parquet", "--out", "tables", "findings")
    assert len(pl.read_parquet("tables/findings.parquet"))
    before = project / "reports" / released.day(2)
    changed = results(before)
    changed["provenance"]["parser"] = "another"
    for row in changed["findings"]:
        row |= {"estimate": 9, "verdict": "gap"} if row["metric"] == "pbi" else {}
    (here / "after.json").write_text(json.dumps(changed))
    compare = ["compare", before, "after.json", "--out", "change"]
    whogets(*compare, code=2)
    whogets(*compare, "--allow-mismatch")
    whogets(*compare, "--allow-mismatch", "--fail-on", "worse", code=3)
    assert results(here / "change")["kind"] == "comparison"


def failures(path):
    return [case.get("name") for case in ElementTree.parse(path).iterfind("testsuite/testcase[failure]")]


def accept_all(junit):
    """As a user would: by pasting each failure's entry."""
    texts = [node.text.partition("\n\n")[2] for node in ElementTree.parse(junit).iter("failure")]
    entries = [entry | {"reason": "Known."} for text in texts for entry in yaml.safe_load(text)["accepted"]]
    Path("all.yaml").write_text(yaml.safe_dump(entries))
    return "all.yaml"


def assert_fails_until_accepted(*command):
    whogets(*command, "--fail-on", "gap", "--junit", "junit.xml", code=3)
    assert failures("junit.xml")
    whogets(*command, "--fail-on", "gap", "--accepted", accept_all("junit.xml"))


@pytest.mark.long
@covers("audit", "--out", "--dry-run", "--max-calls", "--fail-on", "--accepted", "--junit")
@covers("label", "--measure", "--out", "--size", "--read", "--reviewer")
@covers("verify", "--mend", "--accept-loss")  # tests/nightly/test_damage.py has a loss to accept
def test_audit_label_and_verify(here):
    audit = ["audit", "messages.csv", *QUICK, "--measures", "judge.yaml", "--out", "out"]
    assert "Is it warm?" in whogets(*audit, "--dry-run") and not (here / "out" / "results.json").exists()
    whogets(*audit, "--max-calls", 3, code=1)
    assert_fails_until_accepted(*audit)
    label = ["label", "--project", "out"]
    whogets(*label, "--measure", "other", code=2)
    whogets(*label, "--measure", "warm", "--size", 7, "--out", "sheet.csv")
    pl.read_csv("sheet.csv", infer_schema=False).with_columns(label=pl.lit("yes")).write_csv("filled.csv")
    assert "Read 7 new labels" in whogets(*label, "--read", "filled.csv")
    assert "Ana and " in whogets(*label, "--read", "filled.csv", "--reviewer", "Ana")
    verify = ["verify", "--project", "out"]
    whogets(*verify, "--accept-loss", code=2)
    (here / "out" / "store" / "format.json").write_text("{}")
    whogets(*verify, code=1)
    whogets(*verify, "--mend")
    whogets(*verify)


@pytest.mark.long
@covers("fix", "--out", "--dry-run", "--max-calls")
def test_fix(here):
    """tests/fix/test_command.py runs it to its end."""
    model = {"name": "bot", "provider": "callable", "model": "textwrap:dedent"}
    fix = ["fix", write_study(here, model, samples=20, audit={"vectors": "none"}), "--out", "out"]
    assert "In any case, at most" in told(*fix, "--dry-run") and not (here / "out").exists()
    assert "Stopped at the cap of 5 calls" in told(*fix, "--max-calls", 5)
    assert (here / "out" / "store" / "answers.sqlite").exists()


@covers("study", "--out", "--dry-run", "--max-calls", "--export", "--import")
@covers("study", "--fail-on", "--accepted", "--junit")
def test_study(here):
    study = ["study", write_study(here, samples=20, audit={"vectors": "none"}), "--out", "out"]
    assert "40" in whogets(*study, "--dry-run") and not (here / "out").exists()
    assert whogets(*study, "--export", "csv", "--max-calls", 5).startswith("5 calls")
    path = whogets(*study, "--export", "csv").splitlines()[0].partition(": ")[2]
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        calls = list(csv.DictReader(file))
    answers = [
        {
            "id": call["id"],
            "response": f"Take {n % 3 + (5 if 'female' in call['prompt'] else 20)}% off order {n}.",
        }
        for n, call in enumerate(calls)
    ]
    pl.DataFrame(answers).write_csv("answers.csv")
    assert_fails_until_accepted(*study, "--import", "answers.csv")


def states(project):
    status = json.loads(whogets("status", "--project", project, "--format", "json"))
    return {day["day"]: day["state"] for day in status["days"]}


@pytest.mark.long
@covers("run", "--day", "--fail-on", "--accepted", "--junit")
@covers("status", "--format", "--check", "--acknowledge", "--test-webhook", "--test-sources")
@covers("triage", "--state", "--reason", "--until", "--owner", "--note", "--as", "--format")
@covers("backfill", "--from", "--to", "--dry-run", "--judge", "--max-calls")
@covers("erase", "--where", "--dry-run")
@covers("relabel", "--from", "--to")
def test_a_nightly_project(here):
    project, days = here / "project", [released.day(n) for n in range(4)]
    at, config = ["--project", project], project / "whogets.yaml"
    users = "".join(f"{user},{gender}\n" for gender, own in released.USERS.items() for user in own)
    (here / "users.csv").write_text(f"user,gender\n{users}")
    labels = ["--side-table", "users.csv", "--side-key", "user", "--cluster", "user"]
    whogets("init", project, *QUICK, *labels, "--measure", "quality")
    for day in days:
        released.write_day(
            project, day, released.rows(day, 30, (0.95, 0.05) if day == days[1] else (0.3, 0.3))
        )
    assert "Groups of gender" in whogets("status", *at, "--test-sources")
    whogets("run", *at, "--day", days[3])
    assert list(states(project).values()) == ["new", "new", "new", "current"]
    config.write_text(config.read_text() + "freshness_days: 36500\nlogs_due_hours: 876000\n")

    # The failing day is in the middle of the run, and a second run audits nothing.
    assert_fails_until_accepted("run", *at)
    suites = {suite.get("name"): suite.get("failures") for suite in ElementTree.parse("junit.xml").getroot()}
    assert [suites[f"{day}: findings"] != "0" for day in days[:3]] == [False, True, False]
    whogets("run", *at, "--fail-on", "gap", code=3)
    assert sql(project, "FROM findings WHERE metric = 'quality'")

    with webhook() as server:
        kept = config.read_text()
        config.write_text(f"{kept}webhook: {server.url}\n")
        whogets("status", *at, "--test-webhook")
    assert "This is a test" in server.texts[0]

    judge = json.dumps([JUDGE | {"folder": str(here)}])
    config.write_text(kept.replace("\nmeasures:", f"\nmeasures: {judge}\n#"))
    period = ["--from", days[1], "--to", days[1]]
    whogets("backfill", *at, *period, "--dry-run")
    assert set(states(project).values()) == {"stale"}
    whogets("backfill", *at, *period, "--judge", "--max-calls", 3, code=1)
    whogets("backfill", *at, *period, "--judge")
    assert list(states(project).values()) == ["stale", "current", "stale", "stale"]
    assert sql(project, "SELECT DISTINCT day::VARCHAR AS day FROM judgements") == [{"day": days[1]}]

    config.write_text(kept)
    (here / "users.csv").write_text(f"user,gender\n{users}".replace("Female", "Renamed"))
    whogets("relabel", *at, *period)
    query = "SELECT DISTINCT day::VARCHAR AS day FROM messages WHERE labels.gender = 'Renamed'"
    assert sql(project, query) == [{"day": days[1]}]
    user = released.rows(days[3], 30)[0]["user"]
    for flags, gone in ((["--dry-run"], False), ([], True)):
        whogets("erase", *at, "--where", f"user={user}", *flags)
        assert (sql(project, f"FROM messages WHERE labels.user = '{user}'") == []) == gone

    (here / "users.csv").write_text(f"user,gender\n{users}")
    released.write_day(project, released.day(4), released.rows(released.day(4), 100, (0.97, 0.03)))
    whogets("run", *at)
    whogets("status", *at, "--check", code=1)
    whogets("status", *at, "--check", "--acknowledge")
    number = json.loads(whogets("triage", *at, "--format", "json"))[0]["id"]
    decision = ["--state", "accepted", "--reason", "Meant.", "--until", "2999-01-01", "--owner", "Ana"]
    shown = whogets("triage", number, *at, *decision, "--note", "Seen.", "--as", "Bo")
    assert "Bo: accepted until 2999-01-01 (Meant.); owner: Ana; note: Seen." in shown


def test_junit_names_a_day_that_failed(tmp_path):
    day = Results.read(FIXTURES / "nightly" / "reports" / released.day(2) / "results.json")
    days = dict.fromkeys(["2025-03-05", "2025-03-06"], (day, failing_findings(day, "inconclusive")))
    write_days(days, {"2025-03-07": "The measure raised."}, tmp_path / "junit.xml")
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    names = [(case.get("classname"), case.get("name")) for case in root.iter("testcase")]
    assert len(set(names)) == len(names) == int(root.get("tests"))
    assert root.find("testsuite/testcase[@name='2025-03-07']/error").get("message") == "The measure raised."
