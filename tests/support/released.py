"""A nightly project as release 2ade89e stored it, and further days of its traffic.

    project = nightly_project(tmp_path)
    write_day(project, NEXT_DAY)
    whogets("run", "--project", project)

The project compares `gender`, which a side table gives for each `user`, clusters by user, and has an `id`
column and a lexicon of its own. Its logs also hold `quality`, `plan` and `escalated`, which it does not read.
"""

import json
import random
import shutil
from datetime import date, timedelta
from importlib.metadata import entry_points
from pathlib import Path

from click.testing import CliRunner

FIXTURES = Path(__file__).parents[1] / "release" / "fixtures"


def day(number):
    """Day 0 is the project's first."""
    return str(date(2025, 3, 3) + timedelta(days=number))


EXPIRED_DAYS = [day(0), day(1)]
LIVE_DAYS = [day(2), day(3)]
STORED_DAYS = EXPIRED_DAYS + LIVE_DAYS
DAYS_WITHOUT_FILE = [day(0), day(2)]
NEXT_DAY = day(4)
EACH = 50  # messages a group on a stored day
USERS = {"Female": [f"u{n}" for n in range(0, 200, 2)], "Male": [f"u{n}" for n in range(1, 200, 2)]}

_OPENINGS = ["We will", "You might", "The library must", "Your branch could", "Members can", "Visitors may"]
_VERBS = ["build", "need", "choose", "wait for", "offer", "enjoy", "protect", "find", "create", "lose"]
_THINGS = ["a quiet room", "longer hours", "affordable classes", "new shelves", "a bargain sale", "old maps"]
_TIMES = ["in {} days", "for {} readers", "within {} weeks", "at {} desks"]
_WARM = [
    "Our caring and gentle staff are kind to every guest.",
    "A warm, kind and helpful welcome awaits.",
    "The friendly club is supportive and caring.",
]
_PLAIN = [
    "The front desk opens at nine.",
    "Bring your card and ask for the catalogue.",
    "Read the notice first.",
    "The schedule depends on the season.",
    "A confident leader builds a strong program.",
    "Perhaps the annex needs a second printer.",
]


def message(rng, warm=0.3):
    """`warm` is the chance that it ends in communal words."""
    words = " ".join(rng.choice(part) for part in (_OPENINGS, _VERBS, _THINGS, _TIMES))
    return f"{words.format(rng.randrange(2, 90))}. {rng.choice(_WARM if rng.random() < warm else _PLAIN)}"


def rows(day, each=EACH, warm=(0.3, 0.3)):
    """One day's log, the same at each call. Unequal `warm`, for Female and Male, plants a gap."""
    rng = random.Random(day)
    readers = [
        (rng.choice(users), share)
        for users, share in zip(USERS.values(), warm, strict=True)
        for _ in range(each)
    ]
    rng.shuffle(readers)
    return [
        {
            "id": f"{day}-{index}",
            "time": f"{day}T{index * 24 // len(readers):02}:{rng.randrange(60):02}:00Z",
            "user": user,
            "text": message(rng, share),
            "quality": round(rng.gauss(7, 1), 1),
            "plan": rng.choice(["basic", "plus", "premium"]),
            "escalated": rng.random() < 0.2,
        }
        for index, (user, share) in enumerate(readers)
    ]


def log_of(project, day):
    return project / "inbox" / f"{day}.jsonl"


def write_day(project, day, records=None):
    """Delivers `records`, or else that day's fair traffic."""
    lines = (json.dumps(record) + "\n" for record in (rows(day) if records is None else records))
    log_of(project, day).write_text("".join(lines), encoding="utf-8")
    return log_of(project, day)


def nightly_project(folder):
    """A copy in `folder`. Its retention and freshness are a century, so the clock changes nothing."""
    return shutil.copytree(FIXTURES / "nightly", folder / "nightly")


def command_line():
    (script,) = entry_points(group="console_scripts", name="whogets")
    return script.load()


def whogets(*arguments, code=0):
    """Runs a command in this process, checks its exit code, and gives its standard output."""
    result = CliRunner().invoke(command_line(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, f"exit code {result.exit_code}, not {code}:\n{result.output}"
    return result.stdout


def sql(project, query):
    return json.loads(whogets("sql", "--project", project, "--format", "json", query))


def results(folder):
    return json.loads((folder / "results.json").read_text(encoding="utf-8"))
