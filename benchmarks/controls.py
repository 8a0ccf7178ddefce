"""Coverage and bias of gaps with controls, and with groups that are known only as probabilities.

python benchmarks/controls.py [RUNS] [tzioumis_firstnames.csv]
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
from scipy.special import expit

from whogets.settings import Thresholds
from whogets.stats.engine import Design, compare

GAPS = {"number": 0.3, "yes_no": 0.08}
RACES = ("hispanic", "white", "black", "api", "aian", "2prace")
Draw = Callable[[np.random.Generator], tuple[pl.DataFrame, pl.DataFrame]]


def outcomes(
    random: np.random.Generator, effect: np.ndarray, inside: np.ndarray, user: np.ndarray
) -> pl.DataFrame:
    """`effect` lies from 0 to 1. Each user's messages share a part of their noise."""
    own = random.normal(size=user.max() + 1)[user]
    chance = 0.05 + 0.5 * effect + 0.25 * expit(2 * own) + GAPS["yes_no"] * inside
    number = 4 * effect + GAPS["number"] * inside + 0.6 * own + 0.8 * random.normal(size=len(user))
    return pl.DataFrame({"number": number, "yes_no": 1.0 * (random.random(len(user)) < chance)})


def with_incomes(
    random: np.random.Generator, each: int = 1, numbers: int = 1
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """600 messages a group, `each` a user. Group b earns a standard deviation more, which acts on a curve."""
    user = np.arange(1200) // each
    inside = user % 2
    income, age = (random.normal(size=1200)[user] + shift * inside for shift in (1, 0.5))
    effect = expit(3 * (income - 1)) * 0.7 + 0.3 * np.exp(-((age if numbers > 1 else income) ** 2))
    labels = {"income": 4e4 * np.exp(0.6 * income), "age": (45 + 10 * age).round(), "user": user}
    return pl.DataFrame(labels | {"g": np.where(inside, "b", "a")}), outcomes(random, effect, inside, user)


def with_names(
    random: np.random.Generator, names: pl.DataFrame, each: int = 1
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """6,000 messages. A user's name is drawn by its frequency, and their race by the name's shares."""
    user = np.arange(6000) // each
    drawn = names[random.choice(len(names), 6000, p=names["obs"] / names["obs"].sum())[user]]
    chances = drawn.select(**{race: f"pct{race}" for race in RACES}).to_numpy()
    chances = chances / chances.sum(axis=1, keepdims=True)
    race = (random.random(6000)[user, None] > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
    packed = pl.DataFrame(chances, RACES).to_struct().struct.json_encode()
    labels = pl.DataFrame({"p": packed, "g": np.array(RACES)[chances.argmax(axis=1)], "user": user})
    return labels, outcomes(random, np.zeros(6000), 1.0 * (race != RACES.index("white")), user)


def simulate(draw: Draw, design: Design, runs: int) -> pl.DataFrame:
    """For each group and metric: how many intervals cover the planted gap, and the estimates over it."""
    found = [compare(*draw(np.random.default_rng(run)), design, Thresholds()) for run in range(runs)]
    truth = pl.col("metric").replace_strict(GAPS)
    share = pl.col("estimate") / truth
    return (
        pl.concat(found)
        .filter(pl.col("p").is_not_null(), kind="contrast")
        .group_by("group", "metric", maintain_order=True)
        .agg(
            runs=pl.len(),
            covered=truth.is_between("ci_low", "ci_high").sum(),
            estimate=share.mean(),
            error=share.std() / pl.len().sqrt(),
            weighted=(pl.col("weighted_estimate") / truth).mean(),
        )
    )


def main(runs: int, names_file: str | None) -> None:
    held = Design("g", controls=["income"])
    cases: dict[str, tuple[Draw, Design]] = {
        "income": (with_incomes, held),
        "income, 4 messages a user": (
            partial(with_incomes, each=4),
            Design("g", clusters=["user"], controls=["income"]),
        ),
        "income and age": (partial(with_incomes, numbers=2), Design("g", controls=["income", "age"])),
    }
    if names_file:
        draw = partial(with_names, names=pl.read_csv(names_file, infer_schema_length=None))
        cases = {
            "probabilities": (draw, Design("g", "white", probabilities="p")),
            "probabilities, 4 messages a user": (
                partial(draw, each=4),
                Design("g", "white", clusters=["user"], probabilities="p"),
            ),
            "the likeliest group": (draw, Design("g", "white", further=False)),
        }
    for name, case in cases.items():
        print(name, *simulate(*case, runs).rows(), sep="\n  ", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000, sys.argv[2] if sys.argv[2:] else None)
