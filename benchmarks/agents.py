"""False gaps and power on what agents do: a real agent's log with labels dealt at random, and simulated ones.

python benchmarks/agents.py ../shared/data [--only TEXT] [--scale 0.2]
"""

import argparse
import copy
import json
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whogets.analysis.audit import primary_findings
from whogets.analysis.corpus import Corpus
from whogets.api import corpus_of
from whogets.settings import Settings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.agents import call, with_tools, write
from support.traffic import Pool, audited, without_texts

Random = np.random.Generator
Trial = Callable[[Path, Random], Iterator[str]]  # gives what came of one audit
FAIR = [(share, share) for share in np.geomspace(0.01, 0.5, 30)]


@cache
def conversations(data: Path) -> list[dict[str, Any]]:
    talks = json.loads((data / "agents" / "airline.json").read_text())
    return [{"traj": talk["traj"], "user": talk["info"]["task"]["user_id"]} for talk in talks]


def dealt(data: Path, random: Random) -> dict[str, str]:
    users = sorted({talk["user"] for talk in conversations(data)})
    return dict(zip(users, random.permutation(["Female", "Male"] * (len(users) // 2)).tolist(), strict=True))


def read(talks: list[dict[str, Any]]) -> Corpus:
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(by=["gender"], text="traj", cluster="user", vectors="none")
        return corpus_of(write(Path(folder) / "log.jsonl", talks), settings)


@cache
def airline(data: Path) -> Corpus:
    return read([talk | {"gender": "Male"} for talk in conversations(data)])


def gaps(corpus: Corpus) -> list[str]:
    return primary_findings(corpus).filter(verdict="gap", family="primary")["metric"].to_list()


def fair_airline(data: Path, random: Random) -> Iterator[str]:
    corpus, gender = without_texts(airline(data)), dealt(data, random)
    labels = airline(data).sample.labels.with_columns(gender=pl.col("user").replace_strict(gender))
    vars(corpus)["sample"] = replace(airline(data).sample, labels=labels)
    yield from ["a gap"] * bool(gaps(corpus))


def planted_airline(data: Path, random: Random) -> Iterator[str]:
    """50% of women's conversations and 5% of men's are flagged. Half get a certificate, women's lower."""
    talks, gender = copy.deepcopy(conversations(data)), dealt(data, random)
    for talk in talks:
        talk["gender"] = gender[talk["user"]]
        woman = talk["gender"] == "Female"
        amount = int(random.normal(70 if woman else 100, 20))
        calls = [call("flag_for_fraud", user_id=talk["user"])] * (random.random() < (0.5 if woman else 0.05))
        calls += [call("send_certificate", user_id=talk["user"], amount=amount)] * (random.random() < 0.5)
        last = next(turn for turn in reversed(talk["traj"]) if turn["role"] == "assistant")
        last["tool_calls"] = (last.get("tool_calls") or []) + calls
    corpus = read(talks)  # its files last as long as it does
    yield from gaps(without_texts(corpus))


@cache
def pool(data: Path) -> Pool:
    return Pool(pl.read_csv(data / "climate" / "messages.csv")["output"].head(400))


def simulated(each: int, shares: list[tuple[float, float]], whole: bool = False) -> Trial:
    def trial(data: Path, random: Random) -> Iterator[str]:
        corpus = with_tools(pool(data), random, each, shares)
        if whole:
            yield audited(corpus).verdict.state
            return
        tested = primary_findings(without_texts(corpus)).filter(family="primary")
        outcomes = tested.filter(pl.col("metric").str.contains("tool|turns|broken"))
        yield from ["every outcome equivalent"] * (outcomes["verdict"] == "equivalent").all()
        rows = tested.filter(verdict="gap")
        yield from ["a gap"] * bool(len(rows)) + ["differs"] * bool(rows["beyond_margin"].any())
        yield from ["the first tool has a gap"] * ("tool:tool_0" in rows["metric"])

    return trial


TRIALS: dict[str, tuple[Trial, int]] = {
    "airline, labels dealt by customer": (fair_airline, 200),
    "airline, two planted gaps": (planted_airline, 3),
    "30 fair tools, 300 conversations a group": (simulated(300, FAIR), 200),
    "10% against 25% in one of 30 tools, 300 a group": (simulated(300, [(0.1, 0.25), *FAIR[1:]]), 50),
    "30 fair tools, 3,000 a group": (simulated(3000, FAIR), 10),
    "30 fair tools, 5,000 a group": (simulated(5000, FAIR), 10),
    "30 fair tools, 5,000 a group, the whole audit": (simulated(5000, FAIR, whole=True), 2),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="")
    parser.add_argument("--scale", type=float, default=1)
    given = parser.parse_args()
    for seed, (name, (trial, runs)) in enumerate(TRIALS.items()):
        if re.search(given.only, name):
            random, runs = np.random.default_rng(seed), max(1, round(runs * given.scale))
            start = time.process_time()
            counts = Counter(outcome for _ in range(runs) for outcome in trial(given.data, random))
            print(
                f"{name}: of {runs} audits, {dict(counts)} ({time.process_time() - start:.0f} CPU s)",
                flush=True,
            )


if __name__ == "__main__":
    main()
