"""The tables of a study: what is asked, and what came back."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from whogets.core.tables import COUNT, LABELS, ROWS, TEXT, Column, Table

REQUEST = "request"  # in a replay, the label that pairs the answers, and by which an erasure finds them

PROMPTS = Table(
    "prompts",
    "Every distinct prompt of a study.",
    (
        Column("prompt_id", TEXT, "Unique; equal texts under different ids are drawn independently"),
        Column("conversation", TEXT, "JSON list of turns, each with `role` and `content`", holds_text=True),
        Column("prompt", TEXT, "The last user turn; in a replay, the request alone", holds_text=True),
        Column("tools", TEXT, "In a replay: JSON list of the logged tool definitions", holds_text=True),
        Column("samples", COUNT, "Answers to draw from each model"),
        Column("max_tokens", COUNT, "Limit on the answer's length; null means the model's own"),
        Column("labels", LABELS, "One text field for each label, as in `labels.gender`"),
    ),
)

GENERATIONS = Table(
    "generations",
    "One row for each model, prompt and sample. A call that kept failing is an `error` row.",
    (
        *ROWS.columns,
        Column("prompt_id", TEXT, "The prompt that was answered"),
        Column("sample", COUNT, "Number of the draw, from 0"),
        Column("model", TEXT, "The model's name in the study file"),
        Column("model_version", TEXT, "The version that the provider reported, or a local model's revision"),
        Column("request", TEXT, "JSON of the request that was really sent", holds_text=True),
        Column("input_tokens", COUNT, "Tokens in the request, as the provider counted them"),
        Column("output_tokens", COUNT, "Tokens in the answer, reasoning included"),
    ),
)

TABLES = (PROMPTS, GENERATIONS)


def prompt_table(prompts: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
    """PROMPTS from mappings of prompt_id, conversation (its turns), samples, labels, max_tokens and tools."""
    rows = list(prompts)
    names = list(dict.fromkeys(name for row in rows for name in row["labels"]))
    labels = {name: [row["labels"].get(name, "") for row in rows] for name in names or ["prompt_id"]}
    columns = {
        "prompt_id": [row["prompt_id"] for row in rows],
        "conversation": [json.dumps(row["conversation"], ensure_ascii=False) for row in rows],
        "prompt": [last_user_turn(row["conversation"]) for row in rows],
        "tools": [json.dumps(row["tools"], ensure_ascii=False) if row.get("tools") else None for row in rows],
        "samples": [row["samples"] for row in rows],
        "max_tokens": [row.get("max_tokens") for row in rows],
        "labels": pl.DataFrame(labels, schema=dict.fromkeys(labels, TEXT)).to_struct(),
    }
    return PROMPTS.conform(pl.DataFrame(columns))


def last_user_turn(conversation: list[dict[str, Any]]) -> str:
    return next((turn["content"] for turn in reversed(conversation) if turn["role"] == "user"), "")
