"""Large days of simulated traffic, whose tone is known for every message, and their tone samples."""

from dataclasses import replace

import numpy as np
import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.second_look import chances_needed
from whogets.analysis.tone_sample import draw
from whogets.monitor.window import matched_on_day
from whogets.settings import Settings

METRICS = ["pbi", "formality", "imperatives", "lexicon:agentic", "lexicon:communal"]


def day(pool, random, labels, shift=0.0, **settings):
    """Each message takes the scores of one in the pool. `shift` moves its PBI and formality, in SDs."""
    labels = pl.DataFrame(labels).cast(pl.String)
    ids = pl.int_range(len(labels), dtype=pl.UInt64, eager=True)
    scores = pool.rows.drop("text")[random.integers(len(pool), size=len(ids))].with_columns(text_id=ids)
    scores = scores.with_columns(
        pl.col(name) + pl.lit(shift * pool.rows[name].std()) for name in ("pbi", "formality")
    )
    messages = pl.DataFrame({"message_id": ids.cast(pl.String), "text_id": ids, "labels": labels.to_struct()})
    return replace(
        pool.scored,
        settings=Settings(**{"by": ["gender"], "tone_sample": 1000} | settings),
        messages=messages.with_columns(status=pl.lit("ok")).lazy(),
        scores=scores.lazy(),
        measured=pool.scored.measured.clear(),
    )


def sampled(corpus, seed=0, twice=False):
    corpus = replace(corpus, settings=corpus.settings.model_copy(update={"seed": seed}))
    if corpus.alike:
        days = corpus.messages.collect().partition_by("day", as_dict=True)
        drawn = (
            draw(replace(corpus, messages=own.lazy()), name).with_columns(day=pl.lit(name))
            for (name,), own in days.items()
        )
        return replace(corpus, tone_sample=pl.concat(drawn).drop("text_id").lazy())
    first = replace(corpus, tone_sample=draw(corpus).lazy())
    return replace(corpus, tone_sample=draw(corpus, "", chances_needed(first)).lazy()) if twice else first


def gaps(corpus, metrics=METRICS):
    corpus = matched_on_day(corpus) if corpus.alike else corpus
    axes = [Axis(name, corpus.sample, corpus.settings, None) for name in corpus.settings.axes]
    return pl.concat(part for axis in axes for part in axis.compare_metrics(corpus.measures, metrics))


def gender(women):
    return np.where(women, "Female", "Male")


# In each design the gap differs between the parts that are sampled at different rates, so an estimate
# without the weights would miss.


def two_axes(pool, random, size):
    """The old are few, mostly women, and written to otherwise."""
    age = random.choice(["young", "middle", "old"], size, p=[0.7, 0.28, 0.02])
    women = random.random(size) < np.where(age == "old", 0.9, 0.4)
    return day(
        pool, random, {"gender": gender(women), "age": age}, 1.5 * (age == "old"), by=["gender", "age"]
    )


def pairs(pool, random, size):
    case, women = np.arange(size) // 2, np.arange(size) % 2 == 0
    shift = random.normal(0, 2, size)[case] + 0.3 * women
    return day(pool, random, {"gender": gender(women), "case": case}, shift, match=["case"])


def cells(pool, random, size, people=False):
    """From a few messages to thousands, each with a gap and a mix of its own."""
    cell = (random.pareto(0.5, size) * 20).astype(int) % 1000
    women = random.random(size) < random.uniform(0.2, 0.8, 1000)[cell]
    shift = random.normal(size=1000)[cell] + women * (random.normal(0, 0.7, 1000)[cell] + 0.5 * (cell > 300))
    labels = {"gender": gender(women), "cell": cell}
    if people:
        labels["user"] = 2 * random.integers(size // 10, size=size) + women
    return day(pool, random, labels, shift, match=["cell"], cluster="user" if people else None)


def users(pool, random, size):
    rate = random.lognormal(0, 1.3, size // 10)
    user = random.choice(len(rate), size, p=rate / rate.sum())
    women = user % 5 == 0
    shift = random.normal(0, 0.6, len(rate))[user] + 0.3 * women
    return day(pool, random, {"gender": gender(women), "user": user}, shift, cluster="user")


def controlled(pool, random, size):
    women = random.random(size) < 0.15
    income = random.normal(size=size) - women
    labels = {"gender": gender(women), "income": income.round(3)}
    return day(pool, random, labels, np.sin(income) + 0.4 * women * income, control=["income"])


def pooled_days(pool, random, size):
    """A large day with no gap, and a small one with a gap."""
    late, women = np.arange(size) < size // 30, random.random(size) < 0.3
    corpus = day(pool, random, {"gender": gender(women)}, 1.0 * late * women)
    named = pl.Series("day", np.where(late, "b", "a"))
    frames = {name: getattr(corpus, name).with_columns(named) for name in ("messages", "scores")}
    instruments = {*corpus.sample.scores.columns}
    return replace(corpus, **frames, alike={"a": instruments, "b": instruments})


DESIGNS = {
    "two axes": two_axes,
    "pairs": pairs,
    "cells": cells,
    "cells and users": lambda *given: cells(*given, people=True),
    "users": users,
    "a control": controlled,
    "pooled days": pooled_days,
}
