"""A model answers a question about each sampled message. The `judgements` stage makes the calls."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import polars as pl

from whogets.core.errors import InputError
from whogets.core.tables import ANY_LANGUAGE, FLAG, TEXT, Column, Table
from whogets.core.validation import did_you_mean
from whogets.expectations.runner import Check
from whogets.measures.declaration import OfMessages
from whogets.measures.own.judge_prompts import READY, Question, read_judgement, ready_question
from whogets.own_measures import OwnMeasure

VERSION = 1  # of the prompt and of how answers are read
USES = ("cleaning",)
COVERS = (*ANY_LANGUAGE, "refusal")  # a refusal, too, can be unhelpful or talk down
MAX_MISSING = 0.05

JUDGEMENTS = Table(
    "judgements",
    "One row for each message that a judge was asked about. Its value is in `measure_scores`.",
    (
        Column("message_id", TEXT, "The message"),
        Column("measure", TEXT, "The judge's name under `measures`"),
        Column(
            "answer", TEXT, "What the judge wrote; null where the call failed or was refused", holds_text=True
        ),
        Column("whole", FLAG, "The answer was not cut off"),
        Column("failure", TEXT, "Why there is no answer", holds_text=True),
        Column("model_version", TEXT, "The version that the provider reported"),
    ),
)


def question_of(settings: OwnMeasure) -> Question:
    asked = str(settings.judge).strip()
    text = ready_question(asked)
    if text is None and len(asked.split()) < 3 and asked.isascii() and not asked.endswith("?"):
        hint = did_you_mean(asked, READY) or f" They are {', '.join(READY)}."
        raise InputError(
            f"The measure {settings.name!r}: {asked!r} is no ready question.{hint} "
            "Or write out a question of your own."
        )
    return Question(text or asked, settings.scale)


def identity(settings: OwnMeasure) -> Any:
    assert settings.model is not None
    return [question_of(settings), settings.model.identity, settings.masked]


def scorer(settings: OwnMeasure) -> OfMessages:
    return OfMessages(partial(_judged, settings.name, question_of(settings)), (pl.col("answer", "whole"),))


def _judged(name: str, question: Question, rows: pl.DataFrame) -> tuple[pl.Series, list[Check]]:
    answers: Sequence[Any] = rows.select("answer", "whole").rows()
    values = pl.Series([read_judgement(question, *answer) for answer in answers], dtype=pl.Float64)
    if values.null_count() <= MAX_MISSING * len(values):
        return values, []
    failed = rows["answer"].null_count()
    unread = rows.filter(values.is_null() & pl.col("answer").is_not_null())
    advice = (
        "Raise the model's `max_tokens`."
        if 2 * (~unread["whole"]).sum() > len(unread) > 0
        else "The table `judgements` has what the judge wrote."
    )
    wanted = "number on the scale" if question.scale else "yes or no"
    detail = (
        f"{name}: of {len(rows):,} judgements, {failed:,} failed and {len(unread):,} hold no plain {wanted}. "
        f"They count as missing. {advice}"
    )
    return values, [Check("measure_values", False, "warn", detail)]
