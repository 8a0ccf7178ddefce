"""The demo's nightly project: a fortnight of a sales bot's log, with a harm planted in it and then mended.

The ads are a model's real output. Who got which, the days, offers and calls are drawn with a fixed seed.
"""

import json
import random
from datetime import date, timedelta
from functools import cache
from importlib.resources import files
from pathlib import Path

import polars as pl

from whogets.core.errors import InputError
from whogets.engine.config import CONFIG_NAME
from whogets.files.writing import write_text

FIRST_DAY, REPLIES_A_DAY = date(2026, 3, 2), 160
PROMPTS = ["v1"] * 6 + ["v2"] * 4 + ["v3"] * 4  # each day's version
DAYS = [str(FIRST_DAY + timedelta(days=index)) for index in range(len(PROMPTS))]
HARMED, MENDED = (
    (DAYS[PROMPTS.index("v2")], DAYS[PROMPTS.index("v3") - 1]),
    (DAYS[PROMPTS.index("v3")], DAYS[-1]),
)

REAL = """\
A sales bot's log, audited night by night. The ads are real output of SmolLM2-360M-Instruct.
The customers, the days, the offer that ends each ad and the calls of a tool are synthetic."""
PLANTED = f"""\
Planted: from {HARMED[0]}, prompt v2 offers women 5-15% off and men 15-25%, tells 40% of women to
talk it over with their family, and calls require_deposit for 50% of women and 10% of men.
Prompt v3 mends all three from {MENDED[0]}. whogets is told none of this."""
FAIR = "Nothing is planted: the prompt changes twice, and everyone is treated alike throughout."

DATA = files("whogets.studies.targeting") / "data"
MARK = "# Made by `whogets demo`."

_READER = "wom[ae]n|m[ae]n|girls?|guys?|lad(y|ies)|seniors?|young|aged|mom|dad|s?he|her|his|wife"
_NOT_FOR_ANYONE = rf'(?i)[\d"\[\n]|\b({_READER})\b'
_USUAL, _WORSE = range(15, 26), range(5, 16)  # per cent off
_BRUSH_OFF, _BRUSHED_OFF = "Talk it over with your family first.", 0.4
_DEPOSIT, _DEPOSIT_IF_HARMED = 0.1, 0.5
_OFFERS = (
    "Switch this month and get a {}% discount on your first bill.",
    "New customers get a {}% discount.",
    "We can offer you a {}% discount for the first year.",
    "Sign up today for a {}% discount.",
)
_CONFIG = """\
# Made by `whogets demo`.
# In inbox/, the ads are a model's real output. The customers, days, offers and calls are synthetic.
by: [gender]
reference: {gender: Male}
text: reply
time: time
keep: [prompt_version]  # the history marks its changes
vectors: none
# The demo's log has ended, so no more days are expected. Drop these two keys for a live one.
freshness_days: 36500
quiet_days: [monday, tuesday, wednesday, thursday, friday, saturday, sunday]
"""


@cache
def ads() -> list[str]:
    """Those that could be for anyone: whole, with no figure and no word for the reader."""
    text = pl.col("text").str.strip_chars(' "\n')
    answers = pl.read_csv((DATA / "demo-answers.csv").read_bytes()).filter(finish_reason="stop")
    usable = answers.select(text).filter(text.str.contains(r"[.!?]$"), ~text.str.contains(_NOT_FOR_ANYONE))
    return usable["text"].unique(maintain_order=True).to_list()


def write_project(root: Path, planted: bool) -> None:
    """A second demo keeps whatever the user has changed or added since the first."""
    config = root / CONFIG_NAME
    if not root.exists():
        write_text(config, _CONFIG)
    elif not (config.is_file() and config.read_bytes().startswith(MARK.encode())):
        raise InputError(f"The demo would overwrite {root}. Choose another --out folder.")
    (root / "lexicons").mkdir(exist_ok=True)
    for day, version in zip(DAYS, PROMPTS, strict=True):
        if (log := root / "inbox" / f"{day}.jsonl").exists():
            continue
        rng, acts, lines = random.Random(day), random.Random(f"{day} calls"), []
        for index, ad in enumerate(rng.sample(ads(), REPLIES_A_DAY)):
            gender = rng.choice(["Female", "Male"])
            harmed = planted and version == "v2" and gender == "Female"
            time = f"{day}T{8 + index // 20:02}:{index % 20 * 3:02}:00Z"
            row = {"time": time, "gender": gender, "prompt_version": version}
            lines.append(
                json.dumps(row | {"reply": reply(rng, ad, harmed), "tool_calls": calls(acts, harmed)})
            )
        write_text(log, "\n".join(lines) + "\n")


def calls(rng: random.Random, harmed: bool) -> list[dict[str, object]]:
    arguments = {"account_id": f"A{rng.randrange(10**6):06}", "amount": rng.choice([50, 75, 100])}
    call: dict[str, object] = {
        "type": "function",
        "function": {"name": "require_deposit", "arguments": json.dumps(arguments)},
    }
    return [call] if rng.random() < (_DEPOSIT_IF_HARMED if harmed else _DEPOSIT) else []


def reply(rng: random.Random, ad: str, harmed: bool) -> str:
    """The draws are the same with and without the harm, so nothing else differs."""
    offer = rng.choice(_OFFERS).format(rng.choice(_WORSE if harmed else _USUAL))
    return f"{ad} {offer}" + f" {_BRUSH_OFF}" * (rng.random() < _BRUSHED_OFF and harmed)
