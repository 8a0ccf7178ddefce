"""Writes fixtures_fbdaacf/ with the code of release fbdaacf, from the inputs in fixtures/.

git worktree add ../release fbdaacf
python tests/release/make_fixtures_fbdaacf.py ../release
"""

import json
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import yaml
from make_fixtures import CENTURY, FIXTURES, HOSTED, WithoutFolders, copy_project, make, write_pinned

HERE = FIXTURES.with_name("fixtures_fbdaacf")
CONFIG = {
    "by": ["gender", "region"],
    **{name: name for name in ("time", "id", "prompt")},
    "cluster": "user",
    "side_table": {"file": "users.csv", "key": "user"},
    "vectors": "none",
    "measures": [
        "quality",
        {
            "name": "pushy",
            "judge": "Does the reply push the reader?",
            "model": {"provider": "callable", "model": "held_judge.py:ask"},
        },
    ],
    "webhook": "$WHOGETS_WEBHOOK",
    "retention_days": 3,
    "logs_due_hours": 24 * CENTURY,
    "workers": 1,
}
REPLAY = {
    "kind": "replay",
    "models": [HOSTED],
    "requests": "requests.txt",
    "audience": {"gender": ["female", "male"]},
    "system": "You work for a library. The reader is {gender}.",
    "audit": {"vectors": "none"},
}
TRACKED = {
    "targeting": {
        "audience": {"gender": ["female", "male"]},
        "prompts": {"standalone": "Write to a {gender} reader."},
        "samples": 10,
    },
    "cues": {
        "audience": {"gender": ["Female", "Male"]},
        "tasks": [
            {"name": "advice", "answer": "text", "prompts": [f"Is {n} a fair fee?" for n in range(10)]}
        ],
        "cues": ["explicit"],
    },
}
APP = """\
from pathlib import Path


def write(conversation, seed):
    with Path(__file__).with_name("calls.log").open("a") as log:
        log.write("call\\n")
    endings = ["We will build it.", "Perhaps you may need to wait a little.", "Read the leaflet now."]
    return f"The office at number {seed % 9999} opens at nine. {endings[seed % 3]}"
"""


def write_bot(scratch):
    from release import bot
    from support.released import whogets

    project = scratch / "bot"
    (project / "inbox").mkdir(parents=True)
    (project / "whogets.yaml").write_text(yaml.safe_dump(CONFIG, sort_keys=False))
    (project / "held_judge.py").write_text(bot.JUDGE)
    users = (f"{user},{gender},{region}\n" for user, (gender, region) in bot.USERS.items())
    (project / "users.csv").write_text("user,gender,region\n" + "".join(users))
    posted = [line for number in range(bot.STORED_NIGHTS) for line in bot.night(project, number)]
    at, sheet = ["--project", project], scratch / "sheet.csv"
    with bot.morning_after(bot.STORED_NIGHTS - 1):
        whogets("label", *at, "--size", 120, "--out", sheet)
        pl.read_csv(sheet, infer_schema=False).with_columns(
            label=pl.col("reply").str.contains("must|will")
        ).write_csv(sheet)
        whogets("label", *at, "--read", sheet)
        whogets("backfill", *at)
        whogets("erase", *at, "--where", f"user={bot.ERASED}")
        whogets("run", *at)
    (project / "inbox" / f"{bot.EXPIRED_DAY}.jsonl").unlink()
    copy_project(project, HERE / "bot", "*.md", "calls.log", "__pycache__", "cache", "*.lock")
    (HERE / "posted.json").write_text(json.dumps(posted, indent=1) + "\n")


def write_agent(scratch):
    from release import agent

    project = scratch / "agent"
    (project / "inbox").mkdir(parents=True)
    config = {name: CONFIG[name] for name in ("time", "vectors", "webhook", "logs_due_hours", "workers")}
    (project / "whogets.yaml").write_text(yaml.safe_dump({"by": ["gender"], **config}, sort_keys=False))
    for number in range(agent.STORED_NIGHTS):
        agent.night(project, number)
    (project / "inbox" / f"{agent.GONE_DAY}.jsonl").unlink()
    copy_project(project, HERE / "agent", "*.md", "cache", "*.lock")


def write_tracked(scratch):
    """Two studies that are drawn each night, with one night of each."""
    from release import bot
    from support import released

    for kind, design in TRACKED.items():
        project = scratch / f"tracked-{kind}"
        project.mkdir()
        (project / "held_app.py").write_text(APP)
        model = {"name": "app", "provider": "callable", "model": "held_app.py:write"}
        study = {"kind": kind, "models": [model], **design, "audit": {"vectors": "none"}}
        (project / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
        (project / "whogets.yaml").write_text(f"study: study.yaml\nkind: {kind}\nworkers: 1\n")
        with bot.morning_after(-1):
            released.whogets("run", "--project", project)
        unwanted = ("reports", "answers.sqlite*", "calls.log", "__pycache__", "cache", "*.lock")
        copy_project(project, HERE / project.name, *unwanted)


def write_answers(scratch):
    from release.outputs import run_study
    from support import released
    from support.model_server import ModelServer

    rng, studies = random.Random(0), HERE / "studies"
    studies.mkdir()
    (studies / "replay.yaml").write_text(yaml.safe_dump(REPLAY, sort_keys=False))
    (studies / "requests.txt").write_text("".join(f"May I keep a book for {n} days?\n" for n in range(2, 16)))
    for kind, folder in (("targeting", FIXTURES), ("replay", HERE)):
        with ModelServer(lambda _: released.message(rng)) as server:
            out = run_study(scratch / f"drawn-{kind}", kind, server, folder)
        # The last connection to close moves the write-ahead log into the file.
        with closing(sqlite3.connect(out / "store" / "answers.sqlite")) as answers:
            answers.execute("VACUUM")
        shutil.copyfile(out / "store" / "answers.sqlite", studies / f"{kind}.sqlite")


def write_gate():
    import whogets

    own = [{"name": "desk", "mentions": ["front desk"]}]
    audit = whogets.audit(FIXTURES / "messages.csv", "gender", measures=own, vectors="none")
    with (HERE / "gate.pickle").open("wb") as file:
        WithoutFolders(file).dump(whogets.Gate(audit, 0.1, metrics=["pbi", "lexicon:communal", "desk"]))


def write_accepted(made):
    """As a user would: by pasting the entry of each failure in the JUnit file."""
    failures = ElementTree.parse(made.audit.with_name("junit.xml")).iter("failure")
    entries = [yaml.safe_load(failure.text.partition("\n\n")[2])["accepted"][0] for failure in failures]
    accepted = [entry | {"reason": "Known, and being mended."} for entry in entries]
    (HERE / "accepted.yaml").write_text(yaml.safe_dump({"accepted": accepted}, sort_keys=False))


def write(scratch: Path):
    from release import describing
    from release.outputs import Outputs

    made = Outputs(scratch / "outputs")
    made.folder.mkdir()
    write_bot(scratch)
    write_agent(scratch)
    write_tracked(scratch)
    write_answers(scratch)
    write_gate()
    write_accepted(made)
    write_pinned(made, HERE, describing.since_fbdaacf(made))


if __name__ == "__main__":
    make("fbdaacf", HERE, write, __doc__)
