"""What the code on the path makes of the fixtures. Each output is made once, when it is first asked for."""

import csv
import pickle
import shutil
from functools import cached_property

import yaml
from release import bot
from support import released
from support.model_server import ModelServer
from support.released import FIXTURES, NEXT_DAY, whogets

import whogets as library

MESSAGES = FIXTURES / "messages.csv"
AUDIT_FLAGS = [
    *("--by", "gender", "--by", "age", "--setting", "setting", "--reference", "gender=Male"),
    *("--lexicon", FIXTURES / "words.yaml", "--vectors", "en_core_web_md"),
]
# Word lists of its own, so that the paper's values do not follow edits to the built-in ones.
PAPER_LISTS = {"lexicon": FIXTURES / "words.yaml", "agency_lexicon": FIXTURES / "agency.csv"}
GAP_DAY = released.day(5)


def study_file(folder, kind, server, fixtures=FIXTURES):
    """The held file names no port, since each server has its own."""
    study = yaml.safe_load((fixtures / "studies" / f"{kind}.yaml").read_text())
    study["models"] = [model | {"base_url": server.url} for model in study["models"]]
    study |= {"requests": str(fixtures / "studies" / study["requests"])} if kind == "replay" else {}
    folder.mkdir(exist_ok=True)
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return folder / "study.yaml"


def run_study(folder, kind, server, fixtures=FIXTURES):
    whogets("study", study_file(folder, kind, server, fixtures), "--out", folder / "out")
    return folder / "out"


class Outputs:
    def __init__(self, folder):
        self.folder = folder
        self.calls = {}  # that each study's rerun made

    @cached_property
    def audit(self):
        """Of messages in which Female gets far more communal words, so that it fails a build."""
        build = ["--fail-on", "gap", "--junit", self.folder / "junit.xml"]
        whogets("audit", MESSAGES, *AUDIT_FLAGS, *build, "--out", self.folder / "audit", code=3)
        return self.folder / "audit"

    @cached_property
    def comparison(self):
        whogets("compare", self.first_night / "reports" / NEXT_DAY, self.day, "--out", self.folder / "change")
        return self.folder / "change"

    @cached_property
    def stored(self):
        """The released project, on which nothing is run."""
        return released.nightly_project(self.folder / "stored")

    @cached_property
    def bot(self):
        """The project that fbdaacf stored, on which nothing is run."""
        return bot.stored_project(self.folder / "stored")

    @cached_property
    def first_night(self):
        """The released project after a further night of fair traffic."""
        project = released.nightly_project(self.folder / "first")
        released.write_day(project, NEXT_DAY)
        whogets("run", "--project", project)
        return project

    @cached_property
    def second_night(self):
        """And after one more, with a gap that no detector can miss."""
        project = shutil.copytree(self.first_night, self.folder / "second")
        released.write_day(project, GAP_DAY, released.rows(GAP_DAY, 100, warm=(0.97, 0.03)))
        whogets("run", "--project", project)
        return project

    @property
    def day(self):
        return self.second_night / "reports" / GAP_DAY

    @property
    def history(self):
        return self.second_night / "reports" / "history"

    @cached_property
    def targeting(self):
        return self._rerun("targeting")

    @cached_property
    def cues(self):
        return self._rerun("cues")

    def _rerun(self, kind):
        store = self.folder / kind / "out" / "store"
        store.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(FIXTURES / "studies" / f"{kind}.sqlite", store / "answers.sqlite")
        with ModelServer(lambda _: "This answer was paid for twice.") as server:
            out = run_study(self.folder / kind, kind, server)
        self.calls[kind] = server.requests
        return out

    def call_ids(self, name):
        """The keys under which a study's answers are stored, and its batch files are imported."""
        out = self.folder / f"export-{name}"
        whogets("study", FIXTURES / "studies" / f"{name}.yaml", "--out", out, "--export", "csv")
        (batch,) = (out / "batches").glob("*.csv")
        with batch.open(encoding="utf-8-sig", newline="") as file:
            return sorted(row["id"] for row in csv.DictReader(file))

    def project(self, mode, kind):
        """A folder that is enough for `build_defs`. `mode` is `once` or `nightly`."""
        folder = self.folder / f"{mode}-{kind}"
        folder.mkdir()
        if kind == "logs":
            config = {"by": ["gender"]} | ({"files": [str(MESSAGES)]} if mode == "once" else {})
        else:
            config = {"study": str(FIXTURES / "studies" / f"{kind}.yaml"), "kind": kind}
        config |= {"day": NEXT_DAY} if mode == "once" else {"webhook": "$WHOGETS_WEBHOOK"}
        (folder / "whogets.yaml").write_text(yaml.safe_dump(config))
        (folder / "inbox").mkdir()
        return folder

    @cached_property
    def paper(self):
        return library.audit(
            MESSAGES, ["gender", "age"], setting="setting", method="paper", vectors="none", **PAPER_LISTS
        )

    @cached_property
    def paper_scores(self):
        out = self.folder / "paper.parquet"
        lists = ["--lexicon", PAPER_LISTS["lexicon"], "--agency-lexicon", PAPER_LISTS["agency_lexicon"]]
        whogets("score", MESSAGES, "--method", "paper", *lists, "--out", out)
        return out

    @cached_property
    def gate(self):
        return pickle.loads((FIXTURES / "gate.pickle").read_bytes())
