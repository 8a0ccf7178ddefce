"""A project's first run, and its backfills after lexicon edits: many small days, or one large one.

The projects take turns, since a shared machine's speed drifts.
"""

import argparse
import compileall
import os
import tempfile
from contextlib import chdir
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchmarks.throughput.corpus import messages, replies
from benchmarks.throughput.measuring import Cost, measure, module

A_FILE = 100_000
HERE = Path(__file__).resolve().parents[1]
LEXICON = "axis: gender\ncategories:\n  {}\n"
EDITS = (
    "communal: [together, neighbor*, famil*, communit*]",
    "communal: [together, local, famil*, care]",
    "thrift: [save, saving*, cost*, afford*]",
)


class Project(NamedTuple):
    checkout: Path
    days: int
    folder: Path

    def whogets(self, *arguments: str) -> Cost:
        os.environ["PYTHONPATH"] = str(self.checkout)
        with chdir(self.folder):
            return measure(module("whogets", *arguments))

    def fill(self, asked: argparse.Namespace) -> None:
        compileall.compile_dir(self.checkout / "whogets", quiet=2)  # as an install does
        self.folder.mkdir(parents=True)
        flags = [f"--by={axis}" for axis in asked.by]
        flags += ["--tone-sample=all"] * (asked.all and self.checkout == HERE)
        self.whogets("init", ".", "--time", "time", *flags)
        for ago in range(1, self.days + 1):
            day = date.today() - timedelta(days=ago)
            for start in range(0, asked.a_day, A_FILE):
                make, count = messages if asked.short else replies, min(A_FILE, asked.a_day - start)
                rows = make(count, seed=ago + start).with_columns(time=pl.lit(f"{day}T12:00:00Z"))
                rows.write_ndjson(self.folder / "inbox" / f"{day}-part{start}.jsonl")

    def stored_gb(self) -> float:
        return sum(path.stat().st_size for path in (self.folder / "store").rglob("*") if path.is_file()) / 1e9


def main(projects: list[Project], asked: argparse.Namespace) -> None:
    for project in projects:
        project.fill(asked)
    for edit in (None, *EDITS[: asked.edits]):
        print(f"Backfill after {edit}" if edit else f"First run, of {asked.a_day:,} messages a day")
        for project in projects:
            if edit:
                (project.folder / "lexicons/ours.yaml").write_text(LEXICON.format(edit))
            cost = project.whogets("backfill" if edit else "run").line(project.days * asked.a_day)
            stored = f"{project.stored_gb():.2f} GB stored"
            print(f"  {project.checkout}, {project.days} days: {cost}, {stored}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("days", type=int, nargs="*", default=[30], help="One project for each number of days")
    parser.add_argument("--a-day", type=int, default=1_000, help="Messages")
    parser.add_argument("--short", action="store_true", help="Messages of 41 words, and not replies of 250")
    parser.add_argument("--by", nargs="+", default=["gender"], help="gender, age, or both")
    parser.add_argument("--all", action="store_true", help="With `tone_sample: all`")
    parser.add_argument("--edits", type=int, default=len(EDITS), help="Backfills")
    parser.add_argument("--beside", type=Path, help="Another checkout, to run on the first number of days")
    parser.add_argument("--keep", type=Path, help="A new folder for the projects; default: a temporary one")
    arguments = parser.parse_args()
    runs = [(HERE, days) for days in arguments.days]
    if arguments.beside:
        runs.insert(0, (arguments.beside.resolve(), arguments.days[0]))
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        main([Project(*run, folder / str(index)) for index, run in enumerate(runs)], arguments)
