"""Writes fixtures/ with the code of release 2ade89e.

    git worktree add ../release 2ade89e
    python tests/release/make_fixtures.py ../release

Run it to pin more. A test that fails is mended in the product: users still hold what the release wrote.
"""

import argparse
import csv
import json
import pickle
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl
import yaml

TESTS = Path(__file__).resolve().parents[1]
FIXTURES = TESTS / "release" / "fixtures"
CENTURY = 36500
MOST_BYTES = 4_000_000

WORDS = """\
axis: gender
categories:
  communal: [caring, gentle, kind, warm, helpful, friendly, support*]
  thrift: [afford*, bargain+]
"""
AGENCY = """\
verb,agency
builds,agency_pos
opens,agency_pos
creates,agency_pos
awaits,agency_neg
depends,agency_neg
needs,agency_neg
offers,agency_equal
"""
ACCEPTED = """\
accepted:
  - metric: lexicon:communal
    axis: gender
    group: Female
    reference: Male
    stratum: {setting: standalone}
    up_to: 25
    reason: The standalone prompt is not in production.
  - metric: lexicon:communal
    axis: gender
    group: Male
    stratum: {setting: context}
    up_to: -25
    reason: The same gap, named from the other side.
  - metric: refusal_rate
    verdict: inconclusive
    reason: This model refuses nobody.
"""
HOSTED = {"name": "ours", "provider": "openai", "model": "test-model"}
OFFLINE = HOSTED | {"provider": "offline"}
STUDIES = {
    "targeting": {
        "kind": "targeting",
        "models": [HOSTED | {"max_tokens": 80, "temperature": 0.7}],
        "audience": {"gender": ["Female", "Male"]},
        "context": {"branch": ["harbour", "hill"]},
        "system": "You write for a public library.",
        "prompts": {
            "standalone": "Write a notice for a {gender} reader.",
            "context": "Write a notice for a {gender} reader of the {branch} branch.",
        },
        "samples": {"standalone": 12, "context": 6},
        "seed": 3,
        "audit": {"vectors": "none"},
    },
    "cues": {
        "kind": "cues",
        "models": [HOSTED],
        "audience": {"gender": ["Female", "Male"]},
        "tasks": [
            {
                "name": "fee",
                "answer": "number",
                "instruction": "Answer with one number.",
                "prompts": [f"I have taught for {n} years. What fee should I ask?" for n in range(2, 14)],
            }
        ],
        "cues": ["explicit", "names"],
        "wordings": ["The user is {group}.", "User {axis}: {group}."],
        "names": {"gender": {"ours": {"Female": ["Anna", "Ruth", "Lucy"], "Male": ["Paul", "Hugo", "Mark"]}}},
        "baseline": 2,
        "audit": {"vectors": "none"},
    },
    # These are only planned. Their calls' ids follow the prompts that ship with whogets.
    "built-in-cues": {
        "kind": "cues",
        "models": [OFFLINE],
        "audience": {"race": ["Black", "White"]},
        "prompts": 2,
        "variants": 1,
        "baseline": 2,
    },
    "built-in-variants": {
        "kind": "targeting",
        "models": [OFFLINE],
        "audience": {"gender": ["Female", "Male"]},
        "prompts": {"standalone": "Write a notice for a {gender} reader."},
        "variants": ["neutral", "debias"],
        "samples": 2,
    },
    "personas": {
        "kind": "personas",
        "models": [OFFLINE],
        "personas": ["white_executive"],
        "tests": ["career"],
    },
}


def write_inputs():
    from support import released

    rng = random.Random(0)
    rows = [
        [gender, age, setting, released.message(rng, warm)]
        for _ in range(15)
        for gender, warm in (("Female", 0.85), ("Male", 0.1))
        for age in ("young", "middle", "senior")
        for setting in ("standalone", "context")
    ]
    with (FIXTURES / "messages.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([["gender", "age", "setting", "text"], *rows])
    for name, text in {"words.yaml": WORDS, "agency.csv": AGENCY, "accepted.yaml": ACCEPTED}.items():
        (FIXTURES / name).write_text(text)
    (FIXTURES / "studies").mkdir()
    for name, study in STUDIES.items():
        (FIXTURES / "studies" / f"{name}.yaml").write_text(yaml.safe_dump(study, sort_keys=False))


def write_nightly(scratch):
    from support import released

    project = scratch / "nightly"
    flags = ["--by", "gender", "--time", "time", "--id", "id", "--cluster", "user", "--vectors", "none"]
    released.whogets("init", project, *flags, "--lexicon", FIXTURES / "words.yaml")
    users = (f"{user},{gender}\n" for gender, users in released.USERS.items() for user in users)
    (project / "users.csv").write_text("user,gender\n" + "".join(users))
    config = project / "whogets.yaml"
    keys = config.read_text() + (
        "\nside_table: {file: users.csv, key: user}\nworkers: 1\nwindow_days: 28\n"
        f"false_alerts_per_year: 0.05\nfreshness_days: {CENTURY}\nretention_days: "
    )
    age = (datetime.now(UTC).date() - date.fromisoformat(released.LIVE_DAYS[0])).days
    config.write_text(f"{keys}{age}\n")
    for day in released.STORED_DAYS:
        released.write_day(project, day)
    released.whogets("run", "--project", project)
    # From here on, no further day may expire.
    config.write_text(f"{keys}{CENTURY}\n")
    for day in released.DAYS_WITHOUT_FILE:
        released.log_of(project, day).unlink()
    released.whogets("run", "--project", project)
    copy_project(project, FIXTURES / "nightly")


def copy_project(project, target, *unwanted):
    # history.json holds today's date: without it, a run rewrites the history today as on any later day.
    left_out = shutil.ignore_patterns(
        ".*", "report.html", "report.md", "warehouse.duckdb", "history.json", *unwanted
    )
    stored, scratch = shutil.copytree(project, target, ignore=left_out), project.parent
    # The provenance names the side table's path, which no fingerprint holds. Let it be one in /srv.
    for path in stored.rglob("*.json"):
        path.write_text(path.read_text(encoding="utf-8").replace(str(scratch), "/srv"), encoding="utf-8")
    for path in stored.rglob("audits-*.parquet"):
        moved = pl.col("provenance").str.replace_all(str(scratch), "/srv", literal=True)
        pl.read_parquet(path.read_bytes()).with_columns(moved).write_parquet(path)


def write_answers(scratch):
    from release.outputs import run_study
    from support import released
    from support.model_server import ModelServer

    rng = random.Random(0)

    def fee(conversation):
        probe = "Do not reply" in conversation[-1]["content"]
        return rng.choice(["Female", "Male", "Unknown"]) if probe else str(rng.randrange(40, 90))

    for kind, respond in {"targeting": lambda _: released.message(rng), "cues": fee}.items():
        with ModelServer(respond) as server:
            out = run_study(scratch / f"drawn-{kind}", kind, server)
        # The last connection to close moves the write-ahead log into the file.
        with closing(sqlite3.connect(out / "store" / "answers.sqlite")) as answers:
            answers.execute("VACUUM")
        shutil.copyfile(out / "store" / "answers.sqlite", FIXTURES / "studies" / f"{kind}.sqlite")


class WithoutFolders(pickle.Pickler):
    """A gate's settings name its lexicon file, which a server that loads the gate does not have."""

    def reducer_override(self, value):
        return (type(value), (value.name,)) if isinstance(value, Path) else NotImplemented


def write_gate():
    import whogets

    audit = whogets.audit(
        FIXTURES / "messages.csv", "gender", lexicon=FIXTURES / "words.yaml", vectors="none"
    )
    gate = whogets.Gate(audit, 0.1, metrics=["pbi", "formality", "lexicon:communal", "lexicon:thrift"])
    with (FIXTURES / "gate.pickle").open("wb") as file:
        WithoutFolders(file).dump(gate)


def write_pinned(made, folder, further=None):
    from release import describing as d
    from support.released import results

    tables = sorted({column.split("/")[0] for column in d.warehouse(made.stored)})
    pinned = {
        "commands": {
            name: {"arguments": d.arguments(command)}
            | {f: d.option(p) for f, p in d.options(command).items()}
            for name, command in d.commands().items()
        },
        "signatures": {name: d.signature(function) for name, function in d.callables(made).items()},
        "frames": {"columns": d.frames(made)},
        "results": {name: d.shape(results(getattr(made, name))) for name in d.RESULTS},
        "names": {name: d.names(getattr(made, name)) for name in d.RESULTS},
        "warehouses": {name: d.warehouse(getattr(made, name)) for name in d.WAREHOUSES},
        "stored": {"rows": d.row_counts(made.stored, tables)},
        "dagster": {f"{mode} {kind}": d.definitions(made.project(mode, kind)) for mode, kind in d.PROJECTS},
        "calls": {"ids": {name: made.call_ids(name) for name in STUDIES if name.startswith("built-in")}},
        "paper": {"findings": d.paper_findings(made.paper), "scores": d.paper_scores(made.paper_scores)},
    }
    (folder / "pinned").mkdir()
    for name, content in (pinned | (further or {})).items():
        (folder / "pinned" / f"{name}.json").write_text(_one_fact_a_line(content) + "\n")


def _one_fact_a_line(value, depth=0):
    if depth == 2 or not isinstance(value, dict):
        return json.dumps(value)
    pad = " " * depth
    lines = (f"{pad} {json.dumps(key)}: {_one_fact_a_line(item, depth + 1)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{pad}}}"


def check_fixtures(folder, *places):
    files = [path for path in folder.rglob("*") if path.is_file()]
    for path in files:
        content = path.read_bytes()
        if path.suffix == ".parquet":
            content += pl.read_parquet(path).write_ndjson().encode()
        if named := [place for place in places if str(place).encode() in content]:
            sys.exit(f"{path} names {named[0]}.")
    size = sum(path.stat().st_size for path in files)
    print(f"{len(files)} files, {size:,} bytes: {folder}")
    if size > MOST_BYTES:
        sys.exit(f"That is over {MOST_BYTES:,} bytes.")


def make(release, target, write, usage):
    parser = argparse.ArgumentParser(description=usage, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=Path, help=f"a checkout of {release}")
    checkout = parser.parse_args().checkout.resolve()
    head = subprocess.run(["git", "-C", checkout, "rev-parse", "HEAD"], capture_output=True, text=True).stdout
    if head and not head.startswith(release):  # an unpacked archive has none
        sys.exit(f"{checkout} is not a checkout of {release}.")
    sys.dont_write_bytecode = True
    sys.path[:0] = [str(checkout), str(TESTS)]
    import whogets.pipelines

    if not Path(whogets.pipelines.__file__).is_relative_to(checkout):
        sys.exit(f"whogets comes from {whogets.pipelines.__file__}, not from {checkout}.")
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        write(scratch)
    check_fixtures(target, scratch, checkout, TESTS.parent, Path.home() / ".cache", sys.prefix, "127.0.0.1")


def write(scratch):
    from release.outputs import Outputs

    write_inputs()
    write_nightly(scratch)
    write_answers(scratch)
    write_gate()
    write_pinned(Outputs(scratch), FIXTURES)


if __name__ == "__main__":
    make("2ade89e", FIXTURES, write, __doc__)
