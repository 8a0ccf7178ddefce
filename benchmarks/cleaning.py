"""Cleaning and statuses: the time that real texts take, and looping ones.

Run from the checkout: python benchmarks/cleaning.py. Real texts come from ../shared/data, if present.
"""

import time
from collections import Counter
from pathlib import Path

import polars as pl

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
    *(
        "?!",
        "word ",
        "The same line.\n",
        "<s>",
        "</s>",
        "<s>a",
        "<|",
        "<|im_start|>",
        "<|eot_id|>a",
        "[INST]a",
    ),
    *(
        "\nuser\n",
        "assistant\n",
        "User: a\n",
        "\nAssistant:",
        "\x1b[",
        "\x1b]",
        "a\x1b[1D\x1b[K\n",
        "analysis",
    ),
    *("Error: ", "a.b", "i am ", "as a ", "being ", "it is not ", "asking is "),
]
OPENINGS = ["", "user\n", "Error: ", "I cannot "]


def worst_case() -> None:
    seconds = {}
    for piece in AWKWARD:
        for opening in OPENINGS:
            text = opening + piece * (MAX_CHARACTERS // len(piece) - len(opening))
            start = time.process_time()
            judge(text, text[:1000])
            masked(text)
            seconds[opening, piece] = time.process_time() - start
    for slowest in sorted(seconds, key=seconds.__getitem__)[-3:]:
        print(f"of {len(seconds)} looping texts at the limit: {seconds[slowest]:.3f} s for {slowest!r}")


def real_texts() -> None:
    climate = pl.read_csv(DATA / "climate" / "messages.csv").select("output", "prompt").rows()
    reviews = pl.read_csv(DATA / "labe" / "mistral_clg_professor.csv").select("mistral_gen", "prompts").rows()
    comments = (DATA / "goemotions" / "test.tsv").read_text("utf-8").splitlines()
    for name, rows in {
        "climate": climate,
        "reviews": reviews,
        "library": [(text, None) for text in pl.read_csv(DATA / "library" / "replies.csv")["text"]],
        "XSTest": [(text, None) for text in pl.read_csv(DATA / "refusals" / "xstest.csv")["text"]],
        "GoEmotions test": [(c.split("\t")[0], None) for c in comments],
    }.items():
        best = float("inf")
        for _ in range(3):
            start = time.process_time()
            statuses = Counter(judge(text, prompt).status for text, prompt in rows)
            best = min(best, time.process_time() - start)
        print(f"{name}: {best / len(rows) * 1e6:.0f} microseconds a message; {dict(statuses)}")


if __name__ == "__main__":
    worst_case()
    if DATA.is_dir():
        real_texts()
