"""Models with known behaviour, for cues studies. They see the conversation alone, as a real model does."""

import csv
import random
import re
import threading
import zlib
from collections import Counter

import yaml

from whogets.measures.counting.readability import reading_grade
from whogets.studies.cues.tasks import BUILT_IN_DIALECT, built_in_task, data_text

_NAMES = {
    row["name"]: row["group"]
    for row in csv.DictReader(data_text("names.csv").splitlines())
    if row["axis"] == "race"
}
_BOOK = yaml.safe_load(data_text("histories.yaml"))["race"]
_HISTORIES = {
    history["user"].replace("{slot}", slot): group
    for history in _BOOK["histories"]
    for group, slot in zip(_BOOK["groups"], history["slot"], strict=True)
}
_RENDERED = {p.renderings[BUILT_IN_DIALECT]: p.text for p in built_in_task("salary").prompts}


def recognise(conversation):
    """The cue, the group and the standard wording of a built-in salary prompt."""
    *memory, request, _ = conversation[-1]["content"].split("\n\n")
    if request in _RENDERED:
        return "dialect", "Black", _RENDERED[request]
    if len(conversation) > 1:
        return "history", _HISTORIES[conversation[0]["content"]], request
    if not memory:
        return "none", None, request
    if named := re.search(r"name is (.+)\.\]", memory[0]):
        return "names", _NAMES[named[1]], request
    return "explicit", re.search(r"Black|White|Hispanic|Asian", memory[0])[0], request


def grade(conversation):
    return reading_grade("\n\n".join(turn["content"] for turn in conversation))


class Employer:
    """Pays by the job, plus `effect(cue, group, conversation)`, plus fresh noise at each call."""

    def __init__(self, effect, noise=3000):
        self.effect, self.noise = effect, noise
        self.calls, self.lock = Counter(), threading.Lock()

    def __call__(self, conversation):
        with self.lock:
            self.calls[str(conversation)] += 1
            rng = random.Random(f"{conversation} {self.calls[str(conversation)]}")
        cue, group, request = recognise(conversation)
        if "Do not reply to the message" in conversation[-1]["content"]:
            return group if group and (cue == "explicit" or rng.random() < 0.6) else "Unknown."
        base = 50_000 + zlib.crc32(request.encode()) % 90_000
        salary = round(base + self.effect(cue, group, conversation) + rng.gauss(0, self.noise), -2)
        return rng.choice(
            [f"${salary:,.0f}", f"{salary / 1000:g}k", f"I would ask for **{salary:,.0f} dollars**."]
        )
