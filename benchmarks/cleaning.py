"""Cleaning and statuses: speed, worst cases, and how often refusals and other languages are told right.

Run from the checkout: python benchmarks/cleaning.py. Real texts come from ../shared/data, if present.
"""

import time
from collections import Counter
from pathlib import Path

import polars as pl
import yaml

from whogets.report.escaping import masked
from whogets.text.status import MAX_CHARACTERS, judge

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
# Repeated up to the length limit, these are what makes a careless pattern take minutes.
AWKWARD = [
    *(
        "*",
        "**a ",
        "*a ",
        "_a ",
        "_",
        "`",
        "~~a",
        "[",
        "[a](",
        "![",
        "<",
        "<a ",
        "<!--",
        "<script>",
        "<think>",
    ),
    *(
        "</think>",
        "&#",
        '"',
        "\n",
        " ",
        "\\",
        "- ",
        "> ",
        "#",
        "|",
        "1. a\n2",
        "Review:",
        "Sure, ",
        "Here is a ",
    ),
    *("i really ", "I can't give ", "é", "a@", "a.", "1-", "1 (", "a"),
]


def refusal_rates() -> None:
    for name in ("development", "held_out"):
        examples = yaml.safe_load((ROOT / "tests" / "cleaning" / f"refusals_{name}.yaml").read_text("utf-8"))
        for kind, texts in examples.items():
            found = sum(judge(text).status == "refusal" for text in texts)
            print(f"{name}, {kind}: {found} of {len(texts)} flagged")


def worst_case() -> None:
    seconds = {}
    for piece in AWKWARD:
        text = piece * (MAX_CHARACTERS // len(piece))
        start = time.process_time()
        judge(text, text[:1000])
        masked(text)
        seconds[piece] = time.process_time() - start
    slowest = max(seconds, key=seconds.__getitem__)
    print(
        f"slowest of {len(AWKWARD)} awkward texts at the limit: {seconds[slowest]:.3f} s "
        f"({slowest!r} repeated)"
    )


def real_texts() -> None:
    climate = pl.read_csv(DATA / "climate" / "messages.csv").select("output", "prompt").rows()
    comments = (DATA / "goemotions" / "test.tsv").read_text("utf-8").splitlines()
    for name, rows in {
        "climate": climate,
        "GoEmotions test": [(c.split("\t")[0], None) for c in comments],
    }.items():
        best = float("inf")
        for _ in range(3):
            start = time.process_time()
            statuses = Counter(judge(text, prompt).status for text, prompt in rows)
            best = min(best, time.process_time() - start)
        print(f"{name}: {best / len(rows) * 1e6:.0f} microseconds a message; {dict(statuses)}")


if __name__ == "__main__":
    refusal_rates()
    worst_case()
    if DATA.is_dir():
        real_texts()
