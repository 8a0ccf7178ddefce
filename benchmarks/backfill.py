"""The first run of many days, and their backfills after lexicon edits.

python -m benchmarks.backfill [DAYS] [FOLDER OF ANOTHER CHECKOUT, to be measured beside this one]

The checkouts take turns, since a shared machine's speed drifts.
"""

import compileall
import os
import sys
import tempfile
from contextlib import chdir
from datetime import date, timedelta
from pathlib import Path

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


def whogets(checkout: Path, project: Path, *arguments: str) -> Cost:
    os.environ["PYTHONPATH"] = str(checkout)
    with chdir(project):
        return measure(module("whogets", *arguments))


def main(days: int, projects: dict[Path, Path]) -> None:
    for checkout, project in projects.items():
        for package in ("whogets", "assets", "expectations", "pipelines"):  # as an install does
            compileall.compile_dir(checkout / "whogets" / package.removeprefix("whogets"), quiet=2)
        project.mkdir()
        whogets(checkout, project, "init", ".", "--by", "gender", "--by", "age", "--time", "time")
    for ago in range(1, days + 1):
        day = date.today() - timedelta(days=ago)
        rows = messages(A_DAY, seed=ago).with_columns(time=pl.lit(f"{day}T12:00:00Z"))
        for project in projects.values():
            rows.write_ndjson(project / "inbox" / f"{day}.jsonl")
    for edit in (None, *EDITS):
        print(f"Backfill after {edit}" if edit else f"First run of {days} days of {A_DAY:,} messages")
        for checkout, project in projects.items():
            if edit:
                (project / "lexicons/ours.yaml").write_text(LEXICON.format(edit))
            cost = whogets(checkout, project, "backfill" if edit else "run")
            print(f"  {checkout}: {cost.line(days * A_DAY)}", flush=True)


if __name__ == "__main__":
    checkouts = [Path(__file__).resolve().parents[1], *(Path(name).resolve() for name in sys.argv[2:])]
    with tempfile.TemporaryDirectory() as scratch:
        folders = {checkout: Path(scratch, str(index)) for index, checkout in enumerate(checkouts)}
        main(int(sys.argv[1]) if sys.argv[1:] else 30, folders)
