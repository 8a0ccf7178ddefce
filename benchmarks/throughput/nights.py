"""The first night against the 365th, and a run with nothing new."""

import shutil
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from benchmarks.throughput.corpus import messages
from benchmarks.throughput.measuring import Cost, measure, module
from whogets.nightly.ledger import Ledger
from whogets.stages.project import Project

A_NIGHT = 1_000
REAL_NIGHTS = 28  # the rolling window; the days before it are copies of these


def day_name(night: int) -> str:
    return str(date.today() - timedelta(days=366 - night))


def run(project: Path, *nights: int) -> Cost:
    for night in nights:
        rows = messages(A_NIGHT, seed=night).with_columns(time=pl.lit(f"{day_name(night)}T12:00:00Z"))
        rows.write_ndjson(project / "inbox" / f"{day_name(night)}.jsonl")
    return measure(module("whogets", "run", "--project", project))


def copy_back(folder: Path, real: range) -> None:
    project = Project.open(folder)
    ledger = Ledger.of(project)
    parts = ledger.by_day()
    for night in range(1, real[0]):
        source = day_name(real[night % len(real)])
        shutil.copytree(
            project.store.partition(source).folder, project.store.partition(day_name(night)).folder
        )
        ledger.parts += [replace(part, day=day_name(night)) for part in parts[source]]
    ledger.save()


def main(folder: Path) -> None:
    project, real = folder / "nightly", range(365 - REAL_NIGHTS, 365)
    measure(module("whogets", "init", project, "--by", "gender", "--by", "age", "--time", "time"))
    first = run(project, real[0])
    print(f"Night 1, {A_NIGHT:,} messages: {first.line(A_NIGHT)}", flush=True)
    run(project, *real[1:])
    copy_back(project, real)
    run(project)
    last = run(project, 365)
    print(f"Night 365: {last.line(A_NIGHT)}; {last.clock / first.clock:.2f} times the first")
    print(f"Nothing new, 365 days stored: {run(project).clock:.1f} s", flush=True)
