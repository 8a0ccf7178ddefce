"""Random lives of a nightly project, each step held against a plain model of what should be stored.

    python tests/support/lives.py FIRST_SEED LAST_SEED [whole]

A night runs the mending, the intake, the messages, retention and erasure. With `whole`, it runs every stage.
"""

import gzip
import json
import os
import random
import re
import sys
import tempfile
from collections import Counter
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from unittest.mock import patch

import polars as pl
import time_machine
import yaml

sys.path.insert(0, str(Path(__file__).parents[1]))  # when it is run as a script

from support.damage import HARMS

from whogets.engine.loading import settings_fingerprint
from whogets.engine.project import Run
from whogets.engine.stage import Stages
from whogets.engine.store.pseudonyms import Pseudonyms
from whogets.engine.store.record import Record
from whogets.engine.store.spellings import plain
from whogets.monitor.days import all_days, held_back
from whogets.monitor.erasure import Erasure
from whogets.monitor.mending import mend
from whogets.monitor.retention import expire_old_days
from whogets.monitor.stages import stages_of
from whogets.sources.intake import take_in
from whogets.sources.ledger import Ledger
from whogets.studies.projects import open_project

STEPS = 12
USERS = [f"reader{letter}" for letter in "ABCDEFGH"]
NUMBERS = {user: 100_700_031 + place for place, user in enumerate(USERS)}
SPELLINGS = ["{}", "{}.0", "{:,}", "{:.8E}", " {} "]
CANNED = "I can't help with that."
AGES = (4, 3, 2)  # of the days, in days


def day_of(age):
    return str(datetime.now(UTC).date() - timedelta(days=age))


@dataclass
class Call:
    """What the model knows of one message."""

    record: dict
    user: str  # whoever the record's id stands for
    gender: str | None = None
    quality: str | None = None
    counted: bool = False  # on its day, and not held back
    came: bool = False

    @property
    def day(self):
        return self.record["time"][:10]


class Killed(BaseException):
    pass


class Life:
    def __init__(self, root, seed, whole=False):
        self.root, self.rng, self.whole = root, random.Random(seed), whole
        self.ids = self.rng.choice(["none", "unique", "from 0"])
        self.exact_times = self.rng.random() < 0.6
        self.config = {"by": "gender", "time": "time", "cluster": "user", "vectors": "none", "workers": 1}
        self.config["side_table"] = {"file": "users.csv", "key": "user"}
        self.config |= {"id": "id"} if self.ids != "none" and self.rng.random() < 0.5 else {}
        self.numbered = self.rng.random() < 0.7  # whether ids are numbers, in many spellings, or names
        self.calls, self.files = [], {}  # each file's (call, record) pairs, by name
        self.erased, self.expired, self.held, self.names = set(), set(), Counter(), {}
        self.clock, self.pending, self.audited = 0, [], set()
        (root / "inbox").mkdir(parents=True)
        (root / "lexicons").mkdir()
        self.replace_side_table()
        self.configure()

    # What happens to the project

    def deliver(self, ages=AGES[1:]):
        self.write(self.new_name(), self.new_rows(self.rng.randint(4, 7), ages, 0))

    def deliver_late(self):
        self.deliver(AGES)

    def grow(self):
        if name := self.some_log():
            self.write(name, self.files[name] + self.new_rows(3, AGES[1:], len(self.files[name])))

    def redeliver(self):
        if name := self.some_log():
            self.write(self.new_name(self.rng.choice(["", ".gz"])), self.files[name])

    def export_again(self):
        """An export that begins inside an earlier one."""
        if name := self.some_log():
            rows = self.files[name]
            start = self.rng.randrange(len(rows))
            if sum(record["text"] != CANNED for _, record in rows[start:]) >= 2 and self.ids != "from 0":
                self.write(self.new_name(), rows[start:] + self.new_rows(2, AGES[1:], 0))

    def correct(self):
        live = [call for call in self.calls if call.counted and call.day not in self.expired]
        live = [call for call in live if call.user not in self.erased]
        if self.ids == "unique" and live:
            call = self.rng.choice(live)
            age = self.rng.choice([age for age in AGES if day_of(age) not in self.expired])
            call.record = call.record | {"time": f"{day_of(age)}T05:{self.clock % 60:02}:07Z"}
            self.write(self.new_name(".fix"), [(call, call.record)])

    def rename(self):
        if name := self.some_log():
            new = self.new_name()
            (self.root / "inbox" / name).rename(self.root / "inbox" / new)
            self.files[new] = self.files.pop(name)

    def delete(self):
        if self.files:
            name = self.rng.choice(sorted(self.files))
            (self.root / "inbox" / name).unlink()
            del self.files[name]

    def replace_side_table(self):
        self.side = {user: self.rng.choice(["Female", "Male"]) for user in self.rng.sample(USERS, 7)}
        lines = (f"{self.id_of(user)},{gender}\n" for user, gender in self.side.items())
        (self.root / "users.csv").write_text("user,gender\n" + "".join(lines))

    def edit_lexicon(self):
        words = self.rng.choice(["panel*", "save, bill", "roof"])
        (self.root / "lexicons/ours.yaml").write_text(f"axis: gender\ncategories: {{thrift: [{words}]}}\n")

    def add_measure(self):
        self.configure(measures=["quality"])

    def erase(self):
        if any(call.counted for call in self.calls):
            self.pending.append(self.rng.choice(USERS))

    def expire(self):
        self.configure(retention_days=self.rng.choice([2, 3]))

    def jump_clock(self):
        """One night under a clock that is far out."""
        days = self.rng.choice([-20_000, -400, -9, 9, 400, 20_000])
        with time_machine.travel(datetime.now(UTC) + timedelta(days=days)):
            self.night()

    def damage(self):
        """To one stored file, of any kind. Nothing may be lost with it."""
        paths = [path for path in (self.root / "store").rglob("[!.]*") if path.is_file()]
        paths = [path for path in paths if "damaged" not in path.parts and path.stat().st_size]
        kinds = {}
        for path in sorted(paths, key=lambda path: (path.parent, path.stat().st_mtime_ns)):
            kinds.setdefault(re.sub("-.*?(?=[.])", "", path.name), []).append(path)
        self.rng.choice(HARMS)(self.rng.choice(kinds[self.rng.choice(sorted(kinds))]))

    def id_of(self, user):
        return str(NUMBERS[user]) if self.numbered else user

    def spelled(self, user):
        if not self.numbered:
            return user
        number = NUMBERS[user]
        return self.rng.choice([number, float(number), *(form.format(number) for form in SPELLINGS)])

    def configure(self, **keys):
        self.config |= keys
        (self.root / "whogets.yaml").write_text(yaml.safe_dump(self.config))

    def new_name(self, suffix=""):
        self.clock += 1
        return f"log{self.clock}.jsonl{suffix}"

    def some_log(self):
        return self.rng.choice([name for name in sorted(self.files) if name.endswith("jsonl")] or [None])

    def new_rows(self, size, ages, first_id):
        rows = []
        for place in range(size):
            number, user = len(self.calls), self.rng.choice(USERS)
            time = (
                day_of(self.rng.choice(ages))
                + f"T10:{number // 59:02}:{number % 59 + 1:02}Z" * self.exact_times
            )
            text = CANNED if place > 1 and self.rng.random() < 0.4 else f"Save on panel {number}, {user}."
            record = {"time": time, "user": self.spelled(user), "text": text, "quality": len(text) % 7}
            record |= {"none": {}, "unique": {"id": f"m{number}"}, "from 0": {"id": first_id + place}}[
                self.ids
            ]
            if "id" in record and any(call.record == record for call in self.calls):
                # Equal in every field and in its id, it could rightly be taken for a row delivered again.
                record["text"] = f"Save on panel {number}, {user}."
            self.calls.append(Call(record, user))
            rows.append((self.calls[-1], record))
        return rows

    def write(self, name, rows):
        content = "".join(json.dumps(record) + "\n" for _, record in rows).encode()
        path = self.root / "inbox" / name
        path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        self.clock += 1
        os.utime(path, (self.clock, self.clock))
        self.files[name] = rows

    # The night, in the project and in the model

    def night(self):
        project = open_project(self.root)
        assert [damage.cost for damage in mend(project) if damage.lost] == []
        take_in(project)
        for user in self.pending:
            erasure = Erasure(project, "user", [str(self.spelled(user)) if user in USERS else user])
            erasure.carry_out()
            erasure.finish()
        stages = stages_of(project)
        for day in all_days(project):
            if day.state in ("new", "changed", "stale"):
                self.audit(Run(project, day.name), stages)
        expire_old_days(project)
        return project

    def night_killed_at(self, write):
        """Stops it just before that replacement or deletion of a file. Gives whether it came so far."""
        writes = count()

        def counting(real):
            def call(*arguments, **options):
                if next(writes) >= write:
                    raise Killed
                return real(*arguments, **options)

            return call

        with patch.multiple(Path, replace=counting(Path.replace), unlink=counting(Path.unlink)):
            try:
                self.night()
            except Killed:
                return True
        return False

    def audit(self, run, stages):
        if self.whole:
            stages.run_all(run)
            return
        Stages([stages["deliveries"], stages["messages"]]).run_all(run)
        provenance = {"axes": ["gender"]}
        run.partition.commit("report", Record(settings_fingerprint(run.project), provenance=provenance))
        run.partition.publish()

    def expect(self):
        present = {
            id(call): record for rows in self.files.values() for call, record in rows if record is call.record
        }
        for call in self.calls:
            if not call.came:
                call.came, call.counted = True, call.day not in self.expired
                self.held[call.day] += not call.counted and call.user not in self.erased
            if id(call) in present and call.day not in self.expired:
                call.gender = call.gender or self.side.get(call.user)
                call.quality = str(call.record["quality"]) if "measures" in self.config else None
        self.erased.update(self.pending)
        if limit := self.config.get("retention_days"):
            audited = {call.day for call in self.calls if call.counted and call.user not in self.erased}
            self.expired |= {day for day in audited | self.audited if day < day_of(limit)}

    def check(self, project):
        people, found = Pseudonyms(project.store), Counter()
        users = {people.of(self.id_of(user)): user for user in USERS}
        for day in all_days(project):
            assert day.state == ("expired" if day.name in self.expired else "current"), day.name
            messages = day.partition.scan(day.records["messages"], "messages").collect()
            assert messages["message_id"].is_unique().all()
            for own, text, labels in messages.select("message_id", "raw_text", "labels").iter_rows():
                user = users[labels["user"] if day.state == "expired" else people.of(plain(labels["user"]))]
                found[day.name, user, text, labels["gender"], labels.get("quality")] += 1
                if text not in (None, CANNED):
                    assert self.names.setdefault((day.name, text), own) == own
        wanted = Counter(
            (
                c.day,
                c.user,
                None if c.day in self.expired else c.record["text"],
                c.gender,
                c.quality,
            )
            for c in self.calls
            if c.counted and c.user not in self.erased
        )
        assert found == wanted, f"lacking {wanted - found}, and not wanted {found - wanted}"
        assert {held.day: held.rows for held in held_back(project)} == +self.held
        assert Ledger.of(project).errors == []

    def check_nothing_is_left(self):
        kept = [call for call in self.calls if call.counted and call.day not in self.expired]
        kept = {call.user for call in kept} - self.erased
        stored = stored_text(self.root)
        gone = [user for user in USERS if user not in kept]
        ids = [form.format(NUMBERS[user]) for user in gone for form in SPELLINGS]
        assert [one for one in (*gone, *ids) if one in stored] == []

    def step(self):
        expired, project = set(self.expired), self.night()
        self.expect()
        self.check(project)
        if self.pending or self.expired != expired:
            self.check_nothing_is_left()
        self.pending, self.audited = [], {day.name for day in all_days(project)}

    def live(self, steps=STEPS):
        """Gives what happened."""
        happenings = [
            self.deliver,
            self.deliver_late,
            self.grow,
            self.redeliver,
            self.export_again,
            self.correct,
        ]
        happenings += [self.rename, self.delete, self.replace_side_table, self.edit_lexicon, self.add_measure]
        happenings += [self.erase, self.expire, self.jump_clock, self.damage]
        story = []
        try:
            for step in range(steps):
                happening = self.rng.choice(happenings) if step else self.deliver
                story.append(happening.__name__)
                happening()
                # Before any sound night has seen what happened.
                for trouble in [self.damage] * (step > 0 and happening != self.damage) + [self.jump_clock]:
                    if self.rng.random() < 0.1:
                        story.append(trouble.__name__)
                        trouble()
                if self.rng.random() < 0.4 and self.night_killed_at(self.rng.randrange(30)):
                    story.append("kill")
                self.step()
        except Exception as error:
            error.add_note(f"Ids: {self.ids}. Exact times: {self.exact_times}. After: {', '.join(story)}")
            raise
        return story


def stored_text(root, own=("inbox", "users.csv")):
    """All that a project stores, with Parquet and the warehouse decoded, and databases' free pages too."""
    import duckdb

    found = []
    for path in root.rglob("*"):
        if path.is_file() and path.relative_to(root).parts[0] not in own:
            found.append(f"\n{path}\n{path.read_bytes().decode(errors='ignore')}")
            if path.read_bytes().endswith(b"PAR1"):
                with suppress(pl.exceptions.PolarsError) if "damaged" in path.parts else nullcontext():
                    found.append(pl.read_parquet(path, glob=False).write_ndjson())
    if (root / "warehouse.duckdb").exists():
        with duckdb.connect(root / "warehouse.duckdb", read_only=True) as warehouse:
            for (table,) in warehouse.sql("SELECT table_name FROM duckdb_tables()").fetchall():
                found.append(warehouse.table(table).pl().write_ndjson())
    return "".join(found)


if __name__ == "__main__":
    import traceback

    os.fsync = lambda descriptor: None  # a kill here is an exception, so the disk need not be waited for
    totals, failed = Counter(), []
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        with tempfile.TemporaryDirectory() as folder:
            try:
                totals.update(Life(Path(folder) / "project", seed, whole="whole" in sys.argv).live())
                print(f"Seed {seed} passes.", flush=True)
            except Exception:  # noqa: BLE001
                failed.append(seed)
                print(f"Seed {seed}:", traceback.format_exc(limit=-3), flush=True)
    print(f"{dict(totals)}\nFailed: {failed or 'none'}")
    sys.exit(bool(failed))
