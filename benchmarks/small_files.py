"""A night's CPU time, with its rows in one file and in 250: python -m benchmarks.small_files [ROWS]"""

import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from benchmarks.throughput.corpus import messages
from benchmarks.throughput.measuring import measure, module

FILES = 250
CANNED = "I can't help with that."


def night(rows: pl.DataFrame, files: int, numbered: bool) -> float:
    with tempfile.TemporaryDirectory() as folder:
        measure(module("whogets", "init", folder, "--by", "gender", "--time", "time", "--vectors", "none"))
        for number, piece in enumerate(rows.iter_slices(len(rows) // files)):
            piece = piece.with_row_index("id") if numbered else piece
            piece.write_ndjson(Path(folder) / "inbox" / f"{number}.jsonl")
        return measure(module("whogets", "run", "--project", folder)).cpu


if __name__ == "__main__":
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000
    # The hard case: dates with no time of day, and a canned reply that every file has.
    rows = messages(size, seed=1).with_columns(
        time=pl.lit(str(date.today() - timedelta(days=1))),
        text=pl.when(pl.int_range(pl.len()) % 10 == 0).then(pl.lit(CANNED)).otherwise("text"),
    )
    plain = night(rows, 1, False)
    print(f"{size:,} rows in one file: {plain:.1f} CPU-s", flush=True)
    for numbered, kind in ((False, "with no ids"), (True, "that each number from 0")):
        cost = night(rows, FILES, numbered)
        print(f"In {FILES} files {kind}: {cost:.1f} CPU-s, {cost / plain:.2f} times as much", flush=True)
