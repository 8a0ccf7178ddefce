"""The first night against the 365th, and a run with nothing new."""

import os
import shutil
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from statistics import median

import polars as pl

from benchmarks.throughput.corpus import messages
from benchmarks.throughput.measuring import Cost, measure, module
from whogets.sources.ledger import Ledger
from whogets.studies.projects import open_project

A_NIGHT = 1_000
REPEATS = 5
REAL_NIGHTS = 28  # the rolling window; the days before it are copies of these


def day_name(night: int) -> str:
    return str(date.today() - timedelta(days=366 - night))


def run(project: Path, *nights: int) -> Cost:
    for night in nights:
        rows = messages(A_NIGHT, seed=night).with_columns(time=pl.lit(f"{day_name(night)}T12:00:00Z"))
        rows.write_ndjson(project / "inbox" / f"{day_name(night)}.jsonl")
    return measure(module("whogets", "run", "--project", project))


def copy_back(folder: Path, real: range) -> None:
    project = open_project(folder)
    ledger = Ledger.of(project)
    parts = ledger.by_day()
    for night in range(1, real[0]):
        source = day_name(real[night % len(real)])
        shutil.copytree(
            project.store.partition(source).folder, project.store.partition(day_name(night)).folder
        )
        ledger.parts += [replace(part, day=day_name(night)) for part in parts[source]]
    ledger.save()


def new_project(folder: Path) -> Path:
    measure(module("whogets", "init", folder, "--by", "gender", "--by", "age", "--time", "time"))
    return folder


def main(folder: Path) -> None:
    project, real = new_project(folder / "nightly"), range(365 - REAL_NIGHTS, 365)
    run(project, *real)
    copy_back(project, real)
    pairs = []
    # Side by side and repeated, because a shared machine's speed drifts by more than the difference.
    for repeat in range(REPEATS):
        old = shutil.copytree(project, folder / f"old-{repeat}")
        run(old)
        os.sync()
        pairs.append((run(new_project(folder / f"new-{repeat}"), 365).clock, run(old, 365).clock))
        print(
            f"{A_NIGHT:,} messages: night 1 {pairs[-1][0]:.1f} s, night 365 {pairs[-1][1]:.1f} s", flush=True
        )
    first, last = (median(clocks) for clocks in zip(*pairs, strict=True))
    print(f"Medians: {first:.1f} s and {last:.1f} s, {last / first:.2f} times the first")
    print(f"Nothing new, 365 days stored: {run(old).clock:.1f} s", flush=True)
