"""Starts a process for the checks, which gets ready while the command imports the rest."""

import click

from whogets.engine.workers import side_process, worker_count
from whogets.expectations.validator import loading_beside


def start_checks() -> None:
    if worker_count(None) > 1 and (command := click.get_current_context(silent=True)):
        command.with_resource(loading_beside(side_process))
