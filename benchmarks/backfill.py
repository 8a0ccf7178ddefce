"""The first run of many days, and their backfills after lexicon edits.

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

from benchmarks.throughput.corpus import messages
from benchmarks.throughput.measuring import Cost, measure, module

A_DAY = 1_000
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

    def fill(self) -> None:
        compileall.compile_dir(self.checkout / "whogets", quiet=2)  # as an install does
        self.folder.mkdir()
        self.whogets("init", ".", "--by", "gender", "--by", "age", "--time", "time")
        for ago in range(1, self.days + 1):
            day = date.today() - timedelta(days=ago)
            rows = messages(A_DAY, seed=ago).with_columns(time=pl.lit(f"{day}T12:00:00Z"))
            rows.write_ndjson(self.folder / "inbox" / f"{day}.jsonl")


def main(projects: list[Project]) -> None:
    for project in projects:
        project.fill()
    for edit in (None, *EDITS):
        print(f"Backfill after {edit}" if edit else f"First run, of {A_DAY:,} messages a day")
        for project in projects:
            if edit:
                (project.folder / "lexicons/ours.yaml").write_text(LEXICON.format(edit))
            cost = project.whogets("backfill" if edit else "run")
            print(f"  {project.checkout}, {project.days} days: {cost.line(project.days * A_DAY)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("days", type=int, nargs="*", default=[30], help="One project for each number of days")
    parser.add_argument("--beside", type=Path, help="Another checkout, to run on the first number of days")
    arguments = parser.parse_args()
    runs = [(Path(__file__).resolve().parents[1], days) for days in arguments.days]
    if arguments.beside:
        runs.insert(0, (arguments.beside.resolve(), arguments.days[0]))
    with tempfile.TemporaryDirectory() as scratch:
        main([Project(*run, Path(scratch, str(index))) for index, run in enumerate(runs)])
