"""The commands that keep running: `whogets ui` and `whogets worker`."""

import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

import click

from whogets.assets import report_server
from whogets.assets.report_server import LOOPBACK
from whogets.core.errors import InputError
from whogets.pipelines.cli.running import project_option


@click.command()
@project_option
@click.option("--port", default=3000, show_default=True, type=click.IntRange(1, 65535))
def ui(folder: Path, port: int) -> None:
    """Serve the Dagster UI on 127.0.0.1, with the daemon that runs the schedule and sensors."""
    from whogets.pipelines.failed_runs import fail_abandoned_runs
    from whogets.pipelines.instance import dagster_home, open_instance
    from whogets.studies.projects import open_project

    project = open_project(folder)
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, port))
        except OSError as error:
            raise InputError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
            ) from None
    with open_instance(project) as instance:
        fail_abandoned_runs(project, instance)
    home = dagster_home(project)
    click.echo(f"Dagster for {project.root} starts at http://{LOOPBACK}:{port} (Ctrl-C stops it).")
    click.echo(f"Its links to reports use port {report_server.port_of(project.root)}.")
    command = [sys.executable, "-P", "-m", report_server.__name__, str(project.root)]
    reports = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    assert reports.stdin
    os.set_inheritable(reports.stdin.fileno(), True)  # it ends when this closes
    module = ["-m", "whogets.pipelines.definitions"]
    _become(
        ["dagster", "dev", *module, "-h", LOOPBACK, "-p", str(port), "--log-level", "warning"],
        project.root,
        home,
    )


def _become(module_and_arguments: list[str], root: Path, home: Path) -> NoReturn:
    """Replaces this process, so that a signal reaches the service itself."""
    sys.stdout.flush()
    # Python files in the working folder would otherwise be imported ahead of libraries.
    os.chdir(home)
    environment = os.environ | {
        "WHOGETS_PROJECT": str(root),
        "DAGSTER_HOME": str(home),
        "DAGSTER_DISABLE_TELEMETRY": "yes",
        "PYTHONWARNINGS": "ignore:Function `dev_command`",  # its successor needs another package
    }
    os.execve(sys.executable, [sys.executable, "-m", *module_and_arguments], environment)


@click.command()
@project_option
def worker(folder: Path) -> None:
    """Take a project's steps from Celery, one at a time. Start one for each core."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    from whogets.pipelines.scale_out import work
    from whogets.studies.projects import open_project

    project = open_project(folder)
    click.echo(f"Starting a worker for {project.root} (Ctrl-C stops it after its current step).")
    work(project)
