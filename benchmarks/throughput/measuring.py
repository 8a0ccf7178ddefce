"""Clock time, CPU time and peak memory of a process and all its children. Linux only."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    clock: float
    cpu: float
    peak_gb: float

    def line(self, messages: int) -> str:
        return (
            f"{self.clock:.1f} s, {self.cpu:.1f} CPU-s ({messages / self.cpu:.1f} a CPU-second), "
            f"peak {self.peak_gb:.2f} GB"
        )


def module(*arguments: object) -> list[str]:
    return [sys.executable, "-m", *map(str, arguments)]


def measure(command: list[str]) -> Cost:
    started, peak = time.perf_counter(), 0
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, _resident(process.pid))
        time.sleep(0.1)
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    if process.returncode:
        raise SystemExit(f"Exit code {process.returncode}: {' '.join(command)}")
    return Cost(time.perf_counter() - started, ended[2].ru_utime + ended[2].ru_stime, peak / 1e9)


def _resident(pid: int) -> int:
    """Pages that processes share count for each, so this errs high."""
    with suppress(OSError):
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
        return own + sum(_resident(int(child)) for child in children.split())
    return 0


def stage_seconds(project: Path) -> dict[str, float]:
    """Of the project's latest audit, from Dagster's own log."""
    import dagster as dg

    with dg.DagsterInstance.from_config(str(project / ".dagster")) as instance:
        (run,) = instance.get_runs(dg.RunsFilter(job_name="audit"), limit=1)
        return {
            step.step_key: step.end_time - step.start_time for step in instance.get_run_step_stats(run.run_id)
        }
