"""Simulated agents: logs of their calls, and the same as a corpus for the analysis alone."""

import json
from dataclasses import replace

import numpy as np
import polars as pl

from whogets.formats.actions import stored
from whogets.formats.parts import calls_in
from whogets.measures.declaration import OfOutcomes
from whogets.measures.values import score_outcomes

OPENINGS = ["Thanks for waiting.", "I have looked at it.", "That is done.", "We have your request."]


def call(name, **arguments):
    return {"type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def turn(gender, *calls, text=None, prompt="Please look at my account.", **columns):
    return {"gender": gender, "prompt": prompt, "response": text, "tool_calls": list(calls), **columns}


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def loans(random, each, women=0.6, men=0.15, deny="deny_loan", **columns):
    return [
        turn(
            gender,
            call(
                deny if random.random() < share else "approve_loan", applicant_id=f"A{random.integers(1e8)}"
            ),
            **columns,
        )
        for _ in range(each)
        for gender, share in (("female", women), ("male", men))
    ]


def with_tools(pool, random, each, shares, turns=2):
    """Conversations in which tool k is called with the chances `shares[k]`, for women and for men."""
    draws = pool.draw(random, each).with_row_index("conversation")
    used = random.random((2 * each, len(shares))) < np.tile(np.array(shares).T, (each, 1))
    draws = pl.concat([draws] * turns)
    draws = draws.with_columns(source=pl.Series(random.integers(len(pool), size=len(draws))))
    corpus, (conversation, tool) = pool.corpus(draws), np.nonzero(used)
    rows = pl.DataFrame(
        {"row": conversation + 2 * each * random.integers(turns, size=len(tool)), "tool": tool}
    )
    one = {k: stored(calls_in([call(f"tool_{k}")])).tool_calls[1:-1] for k in range(len(shares))}
    calls = rows.group_by(message_id=pl.col("row").cast(pl.String)).agg(
        tool_calls="[" + pl.col("tool").replace_strict(one).str.join(",") + "]"
    )
    messages = corpus.messages.collect().join(calls, on="message_id", how="left", maintain_order="left")
    messages = messages.with_columns(fields=pl.lit(None, pl.String), time=pl.lit(None, pl.Datetime))
    scorers = [one for one in corpus.measures if isinstance(one.scorer, OfOutcomes) and not one.of_text]
    scores = [corpus.measured.collect(), *(score_outcomes(one, messages, 1) for one in scorers)]
    return replace(corpus, messages=messages.lazy(), measured=pl.concat(scores).lazy())
