"""Distinct, realistic messages: real sentences of the climate corpus, in new combinations."""

import random
import re
from functools import cache
from pathlib import Path

import polars as pl

CLIMATE = Path(__file__).parents[3] / "shared" / "data" / "climate" / "messages.csv"


@cache
def _sources() -> list[tuple[str, str, str, list[str]]]:
    if not CLIMATE.exists():
        raise SystemExit(f"This benchmark needs the climate corpus of Islam (2026) at {CLIMATE}.")
    rows = pl.read_csv(CLIMATE).select("gender", "age", "prompt", "output").rows()
    return [(*labels, re.split(r"(?<=[.!?])\s+", text.strip('" \n'))) for *labels, text in rows]


def messages(count: int, seed: int = 0) -> pl.DataFrame:
    """Each takes a real message's labels and length, and its sentences from messages to the same audience."""
    rng, sources = random.Random(seed), _sources()
    by_audience: dict[tuple[str, str], list[list[str]]] = {}
    for gender, age, _, sentences in sources:
        by_audience.setdefault((gender, age), []).append(sentences)
    made: dict[str, tuple[str, str, str]] = {}
    while len(made) < count:
        gender, age, prompt, sentences = rng.choice(sources)
        donors = rng.choices(by_audience[gender, age], k=len(sentences))
        made[" ".join(donor[place % len(donor)] for place, donor in enumerate(donors))] = (
            gender,
            age,
            prompt,
        )
    return pl.DataFrame(list(made.values()), ["gender", "age", "prompt"], orient="row").with_columns(
        text=pl.Series(list(made))
    )


def write_messages(folder: Path, count: int) -> Path:
    path = folder / f"messages-{count}.jsonl"
    if not path.exists():
        messages(count).write_ndjson(path)
    return path
