"""The first run of many days, and their backfill after a lexicon edit.

python -m benchmarks.backfill [DAYS] [FOLDER OF ANOTHER CHECKOUT, to be measured beside this one]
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
from benchmarks.throughput.measuring import measure, module

A_DAY = 1_000
LEXICON = "axis: gender\ncategories:\n  communal: [together, neighbor*, famil*, communit*]\n"


def main(days: int, checkouts: list[Path]) -> None:
    for checkout in checkouts:
        os.environ["PYTHONPATH"] = str(checkout)
        for package in ("whogets", "assets", "expectations", "pipelines"):  # as an install does
            compileall.compile_dir(checkout / "whogets" / package.removeprefix("whogets"), quiet=2)
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            measure(module("whogets", "init", ".", "--by", "gender", "--by", "age", "--time", "time"))
            for ago in range(1, days + 1):
                day = date.today() - timedelta(days=ago)
                rows = messages(A_DAY, seed=ago).with_columns(time=pl.lit(f"{day}T12:00:00Z"))
                rows.write_ndjson(f"inbox/{day}.jsonl")
            print(f"{checkout}, {days} days of {A_DAY:,} messages")
            print("  First run:", measure(module("whogets", "run")).line(days * A_DAY), flush=True)
            Path("lexicons/ours.yaml").write_text(LEXICON)
            print("  Backfill:", measure(module("whogets", "backfill")).line(days * A_DAY), flush=True)


if __name__ == "__main__":
    here = Path(__file__).resolve().parents[1]
    main(int(sys.argv[1]) if sys.argv[1:] else 30, [here, *(Path(name).resolve() for name in sys.argv[2:])])
