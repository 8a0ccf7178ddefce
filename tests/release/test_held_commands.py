"""Flags and exit codes, which users' scripts and builds hold."""

import json
import math
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import yaml
from release.describing import arguments, commands, each, missing, option, options, pinned
from release.outputs import AUDIT_FLAGS, MESSAGES
from support.released import FIXTURES, NEXT_DAY, log_of, results, whogets

pytestmark = pytest.mark.long


@pytest.mark.parametrize(("release", "name"), each("commands"))
def test_a_command_keeps_its_flags(release, name):
    command, flags = commands()[name], pinned("commands", release)[name]
    (fewest, most), (fewest_now, most_now) = flags.pop("arguments"), arguments(command)
    assert fewest_now <= fewest and most_now >= most
    now = options(command)
    assert flags.keys() - now.keys() == set()
    for flag, before in flags.items():
        kept = {key: before[key] for key in ("takes", "repeats", "default") if key in before}
        assert missing(kept, option(now[flag])) == {}, flag
        for choice in before.get("choices", ()):
            now[flag].type.convert(choice, now[flag], None)
    required = [flag for flag, parameter in now.items() if parameter.required]
    assert [
        flag for flag in required if not any(flags.get(f, {}).get("required") for f in now[flag].opts)
    ] == []


def test_the_package_runs_as_a_module():
    subprocess.run([sys.executable, "-m", "whogets", "--version"], check=True, capture_output=True)


@pytest.mark.parametrize(
    "line",
    [
        "no-such-command",
        "demo --out messages.csv",
        "audit messages.csv --out out",
        "audit absent.csv --by gender --out out",
        "audit messages.csv --by absent --vectors none --out out",
        "audit messages.csv --by gender --fail-on gap --accepted broken.yaml --out out",
        "score messages.csv --out scores.txt",
        "study broken.yaml --dry-run",
        "compare . . --out out",
        "init project",
        "run",
        "backfill",
        "status",
        "sql FROM",
        "export --out out",
        "lexicon copy absent",
        "lexicon check",
        "lexicon suggest",
        "ui",
        "worker",
    ],
)
def test_bad_usage_or_input_exits_with_2(line, tmp_path, monkeypatch):
    shutil.copy(MESSAGES, tmp_path)
    (tmp_path / "broken.yaml").write_text("accepted: [unclosed")
    monkeypatch.chdir(tmp_path)
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # `worker` would leave them set
        monkeypatch.setenv(name, "1")
    whogets(*line.split(), code=2)


def test_an_audit_writes_its_three_files(outputs):
    assert {"report.html", "report.md", "results.json"} <= {path.name for path in outputs.audit.iterdir()}


def test_a_gap_exits_with_3_until_it_is_accepted(outputs, tmp_path):
    failed = ElementTree.parse(outputs.audit.with_name("junit.xml")).findall("testsuite/testcase[failure]")
    assert any("lexicon:communal" in case.get("name") for case in failed)
    # Which other findings are gaps is a value, so they are accepted here. The held file must cover its own.
    held = yaml.safe_load((FIXTURES / "accepted.yaml").read_text())["accepted"]
    named = {(entry["metric"], entry.get("axis")) for entry in held}
    others = [
        {key: row[key] for key in ("metric", "axis", "group")}
        | {"up_to": math.copysign(1e6, row["estimate"] or 1), "reason": "Not under test."}
        for row in results(outputs.audit)["findings"]
        if (row["family"], row["verdict"]) == ("primary", "gap") and (row["metric"], row["axis"]) not in named
    ]
    accepted = tmp_path / "accepted.yaml"
    accepted.write_text(yaml.safe_dump({"accepted": held + others}))
    whogets(
        "audit", MESSAGES, *AUDIT_FLAGS, "--out", outputs.audit, "--fail-on", "gap", "--accepted", accepted
    )


def test_a_sample_too_small_to_test_exits_with_4_whatever_the_flags(tmp_path):
    few = tmp_path / "few.csv"
    few.write_text("".join(MESSAGES.read_text().splitlines(keepends=True)[:13]))
    flags = ["--by", "gender", "--vectors", "none", "--fail-on", "inconclusive"]
    whogets("audit", few, *flags, "--out", tmp_path / "out", code=4)
    assert any(not c["passed"] and c["severity"] == "error" for c in results(tmp_path / "out")["checks"])


def test_a_gap_that_grew_exits_with_3_and_one_that_shrank_with_0(outputs, tmp_path):
    fair = outputs.first_night / "reports" / NEXT_DAY
    whogets("compare", fair, outputs.day, "--fail-on", "worse", "--out", tmp_path / "grew", code=3)
    whogets("compare", outputs.day, fair, "--fail-on", "worse", "--out", tmp_path / "shrank")


def test_a_study_that_reaches_its_cap_exits_with_1(tmp_path):
    study = yaml.safe_load((FIXTURES / "studies" / "targeting.yaml").read_text())
    study["models"] = [{"name": "app", "provider": "callable", "model": "held_app.py:write"}]
    (tmp_path / "held_app.py").write_text("def write(prompt):\n    return 'Read the notice.'\n")
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    whogets("study", tmp_path / "study.yaml", "--dry-run")
    whogets("study", tmp_path / "study.yaml", "--out", tmp_path / "out", "--max-calls", 1, code=1)


def test_a_project_with_no_messages_exits_with_4(tmp_path):
    whogets("init", tmp_path, "--by", "gender", "--vectors", "none")
    assert {"whogets.yaml", "inbox", "lexicons"} <= {path.name for path in tmp_path.iterdir()}
    whogets("run", "--project", tmp_path, code=4)


def test_a_night_exits_with_3_when_undecided_and_with_2_for_an_unreadable_file(outputs, tmp_path):
    project = shutil.copytree(outputs.first_night, tmp_path / "project")
    whogets("run", "--project", project, "--fail-on", "inconclusive", code=3)
    log_of(project, "other").write_text(json.dumps({"unrelated": 1}) + "\n")
    whogets("run", "--project", project, code=2)


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_an_export_names_its_files_after_the_tables(outputs, tmp_path, form):
    whogets("export", "--project", outputs.stored, "--format", form, "--out", tmp_path, "findings", "scores")
    assert {f"findings.{form}", f"scores.{form}"} <= {path.name for path in tmp_path.iterdir()}


def test_the_lexicon_commands_succeed(outputs, tmp_path):
    names = ["age", "agency", "certainty", "gender", "identity"]
    whogets("lexicon", "copy", *names, "--out", tmp_path)
    assert {f"{name}.yaml" for name in names} <= {path.name for path in tmp_path.iterdir()}
    for command in ("check", "suggest"):
        flags = ["--project", outputs.audit, "--vectors", "none", "--format", "json"]
        assert json.loads(whogets("lexicon", command, *flags))
