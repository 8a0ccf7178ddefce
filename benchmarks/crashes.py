"""Kills `whogets run` at random points, and fills its disk. A rerun must give undisturbed results.

python benchmarks/crashes.py [--kills 24] [--small-disk FOLDER], with FOLDER on a 20 MB file system.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.logs import day_name, new_project, outcome, rows, whogets, write
from support.processes import COMMAND, running

DAYS = [day_name(3), day_name(2)]


def project_in(folder: Path) -> Path:
    write(new_project(folder) / "inbox/log.jsonl", rows(DAYS[0], 150) + rows(DAYS[1], 150, (0.8, 0.2)))
    return folder


def state_after_rerun(folder: Path) -> list:
    whogets("run", "--project", folder)
    query = (
        "SELECT (SELECT count(*) FROM tokens), (SELECT count(*) FROM findings), count(*), "
        "count(pbi) FROM scores"
    )
    return [*(outcome(folder, day) for day in [*DAYS, "history"]), whogets("sql", "--project", folder, query)]


def start(folder: Path, log: Path):
    return running([*COMMAND, "run", "--project", folder], log)


def wait_for_store(folder: Path) -> None:
    while not (folder / "store").exists():
        time.sleep(0.005)


def kills(scratch: Path, count: int, seconds: float, expected: list) -> None:
    rng, same, landed = random.Random(0), 0, 0
    while landed < count:
        folder = project_in(Path(tempfile.mkdtemp(dir=scratch)))
        with start(folder, scratch / "log") as process:
            wait_for_store(folder)
            with suppress(subprocess.TimeoutExpired):
                process.wait(seconds * (landed + rng.random()) / count)
            if process.poll() is not None:
                seconds *= 0.95  # it had ended already, so that was no kill
                continue
        landed += 1
        same += state_after_rerun(folder) == expected
    print(f"Killed at {landed} points: {same} ended as the undisturbed project did", flush=True)


def full_disks(disk: Path, expected: list) -> None:
    for room in (50_000, 300_000, 600_000, 900_000, 1_200_000, 1_600_000, 2_000_000):
        folder, ballast = project_in(disk / "project"), disk / "ballast"
        ballast.write_bytes(bytes(shutil.disk_usage(disk).free - room))
        done = subprocess.run([*COMMAND, "run", "--project", folder], capture_output=True, text=True)
        ballast.unlink()
        same = state_after_rerun(folder) == expected
        print(
            f"{room:>9,} bytes free: exit {done.returncode}, "
            f"traceback {'Traceback' in done.stderr}, same after a rerun {same}",
            flush=True,
        )
        shutil.rmtree(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=24)
    parser.add_argument("--small-disk", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        undisturbed = project_in(Path(name) / "undisturbed")
        with start(undisturbed, Path(name) / "log") as process:
            wait_for_store(undisturbed)
            began = time.monotonic()
            process.wait()
        took, expected = time.monotonic() - began, state_after_rerun(undisturbed)
        if arguments.kills:
            kills(Path(name), arguments.kills, took, expected)
        if arguments.small_disk:
            full_disks(arguments.small_disk, expected)
