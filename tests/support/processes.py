"""whogets as a process of its own."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

COMMAND = [sys.executable, "-m", "whogets"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, log, **options):
    """In a process group of its own, so that its children end with it."""
    with log.open("ab") as output:
        arguments = [str(part) for part in command]
        process = subprocess.Popen(arguments, stdout=output, stderr=output, start_new_session=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_until(condition, log, seconds=400, every=0.2):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, log.read_text()[-4000:]
        time.sleep(every)
    return value
