"""Distinct, realistic messages: real models' sentences, in new combinations."""

import random
import re
from functools import cache
from pathlib import Path

import polars as pl

DATA = Path(__file__).parents[3] / "shared" / "data"
CLIMATE, LIBRARY = DATA / "climate" / "messages.csv", DATA / "library" / "replies.csv"
REPLY_WORDS = 250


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


@cache
def _library() -> tuple[list[str], list[str]]:
    """Its requests, and every sentence of its replies but the greetings, each with the space after it."""
    rows = pl.read_csv(LIBRARY)
    requests = [prompt.split("<</SYS>>")[1].replace("[/INST]", "").strip() for prompt in rows["prompt"]]
    replies = [re.findall(r"\S.*?(?:(?<=[a-z][.!?]) +|\n+)", text + "\n\n")[1:] for text in rows["text"]]
    return requests, [sentence for reply in replies for sentence in reply]


def replies(count: int, seed: int = 0) -> pl.DataFrame:
    """Replies of 250 words on average, none like another.

    Each opens with a climate message, which brings its labels and their real gaps. Sentences that
    Llama-2-70B wrote to library users follow.
    """
    rng, (requests, sentences) = random.Random(seed), _library()
    words = [len(sentence.split()) for sentence in sentences]
    overshoot = sum(n * n for n in words) / sum(words) / 2
    rows = []
    for gender, age, _, opening in rng.choices(_sources(), k=count):
        parts = [" ".join(opening), "\n\n"]
        left = rng.gauss(REPLY_WORDS, 60) - overshoot - len(parts[0].split())
        while left > 0 or len(parts) < 6:
            place = rng.randrange(len(sentences))
            parts.append(sentences[place])
            left -= words[place]
        rows.append((gender, age, rng.choice(requests), "".join(parts).strip()))
    return pl.DataFrame(rows, ["gender", "age", "prompt", "text"], orient="row")


def write_messages(folder: Path, count: int) -> Path:
    path = folder / f"messages-{count}.jsonl"
    if not path.exists():
        replies(count).write_ndjson(path)
    return path
