"""A sales bot's nightly project as release fbdaacf stored it, and further nights of its traffic.

Women get a smaller discount, more refusals and warmer words, every day. Region and `quality` are fair.
The project has an expired day, an erased user, open alerts that were posted, and a judge with labels.
"""

import random
import shutil
from contextlib import contextmanager
from datetime import date
from unittest.mock import patch

from support import released
from support.logs import webhook

try:  # the scripts that make the fixtures run this on the releases, which had it here
    from whogets.stages.project import Project
except ImportError:
    from whogets.engine.project import Project

FIXTURES = released.FIXTURES.with_name("fixtures_fbdaacf")
STORED_NIGHTS = 4
EXPIRED_DAY = released.day(0)
ERASED = "u7"
USERS = {f"u{n}": (("Female", "Male")[n % 2], ("north", "south")[n // 2 % 2]) for n in range(120)}
QUESTIONS = ["Is there a deal on {}?", "How much is {}?", "Can I book {} for next week?"]
JUDGE = """\
from pathlib import Path


def ask(prompt):
    with Path(__file__).with_name("calls.log").open("a") as log:
        log.write("call\\n")
    return "yes" if "must" in prompt else "no"
"""


def rows(day):
    rng, records = random.Random(day), []
    for index, (user, (gender, _)) in enumerate(USERS.items()):
        discount = rng.randrange(4, 9) + 10 * (gender == "Male")
        text = f"{released.message(rng, 0.85 if gender == 'Female' else 0.1)} Take {discount}% off."
        if gender == "Female" and rng.random() < 0.35:
            text = f"I'm sorry, but I can't help with request {rng.randrange(999)}."
        records.append(
            {
                "id": f"{day}-{index}",
                "time": f"{day}T{rng.randrange(24):02}:{rng.randrange(60):02}:00Z",
                "user": user,
                "prompt": rng.choice(QUESTIONS).format(rng.choice(["a class", "a room", "a desk"])),
                "text": text + " Ask for the heron tour." * (user == ERASED),
                "finish_reason": "length" if rng.random() < 0.05 else "stop",
                "quality": round(rng.gauss(7, 1), 1),
            }
        )
    return records


def stored_project(folder):
    return shutil.copytree(FIXTURES / "bot", folder / "bot")


@contextmanager
def morning_after(number):
    """The clock stands on the day after that one. Gives what the project's webhook is sent meanwhile."""
    today = date.fromisoformat(released.day(number + 1))
    with (
        webhook() as server,
        patch.object(Project, "today", lambda _: today),
        patch.dict("os.environ", WHOGETS_WEBHOOK=server.url),
    ):
        yield server.texts


def night(project, number, rows=rows):
    """Delivers that day and runs its night. Gives the lines that were posted."""
    released.write_day(project, released.day(number), rows(released.day(number)))
    with morning_after(number) as posted:
        released.whogets("run", "--project", project)
    return [line for text in posted for line in text.splitlines()[1:]]
