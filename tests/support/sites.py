"""A team's nightly project, with a clock, a log that rotates, a channel and a cron monitor."""

import gzip
import json
import os
import shutil
import time
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import time_machine
from click.testing import CliRunner
from support.logs import new_project, rows, webhook, whogets

from whogets.pipelines.cli.main import main

FIRST = date(2026, 3, 2)  # a Monday
REPORTS = "https://reports.example.com/whogets"


def day(number):
    return str(FIRST + timedelta(days=number))


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


class Night(NamedTuple):
    code: int
    output: str
    said: list[str]  # lines that the channel got
    beats: int

    def told(self, words):
        return sum(words in line for line in self.said)


class Site:
    def __init__(self, folder, hook, clock):
        self.folder, self.hook, self.clock = folder, hook, clock

    def copy(self, folder):
        self.hook.status = 200
        return Site(shutil.copytree(self.folder, folder), self.hook, self.clock)

    def at(self, number, hour=2):
        self.clock.move_to(datetime.combine(FIRST + timedelta(days=number), datetime.min.time(), UTC))
        self.clock.shift(timedelta(hours=hour))

    def configure(self, text):
        with (self.folder / "whogets.yaml").open("a") as file:
            file.write(text + "\n")

    def put(self, name, content):
        path = self.folder / "inbox" / name
        content = content if isinstance(content, bytes) else lines(content)
        path.write_bytes(content)
        os.utime(path, (time.time(), time.time()))
        return path

    def rotate(self, number, records):
        """As logrotate leaves things at 02:00 after that day: it, gzipped, and the first rows of the next."""
        self.at(number + 1, hour=0)
        self.put(f"app.log.{number}.jsonl.gz", gzip.compress(lines(records)))
        self.at(number + 1)
        self.put("app.jsonl", b"\0" * 64 + lines(rows(day(number + 1), 2)))

    def run(self, *flags):
        self.hook.texts.clear()
        self.hook.calls.clear()
        arguments = ["run", "--project", str(self.folder), *flags]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        said = [line for text in self.hook.texts for line in text.splitlines()[1:]]
        return Night(result.exit_code, result.output, said, self.hook.calls.count("/secret-path/beat"))

    def night(self, number, records=None):
        """The run after that day, whose logs are `records` if it had any."""
        self.at(number + 1)
        if records is not None:
            self.put(f"{day(number)}.jsonl", records)
        return self.run()

    def status(self, code=0):
        return json.loads(
            whogets("status", "--project", self.folder, "--format", "json", "--check", code=code)
        )


@contextmanager
def site(folder, *flags, config="", make=new_project):
    with webhook() as hook, time_machine.travel(datetime.combine(FIRST, datetime.min.time(), UTC)) as clock:
        keys = f"webhook: {hook.url}\nheartbeat: {hook.url}/beat\nreport_url: {REPORTS}\n{config}"
        keys += (
            "\nwindow_days: 1\nexamples: false"  # neither is heard of, and they are half of a night's cost
        )
        yield Site(make(folder, *flags, config=keys), hook, clock)
