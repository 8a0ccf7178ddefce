"""What a study would ask and cost, worked out without a call."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

import polars as pl

from whogets.generating.answers import open_store
from whogets.generating.calls import Call, Conversation, plan
from whogets.generating.models import Caller, Model
from whogets.generating.run import Ask, plan_asking, unanswered, whole_texts
from whogets.own_measures import OwnMeasure

CHARACTERS_A_TOKEN = 4
TOKENS_A_TURN = 4
GUESSED_OUTPUT_TOKENS = 200  # where nothing limits the answer
PROMPTS_SHOWN = 8
_KINDS_OF_PROMPT = ("variant", "setting", "cue", "persona")


class Planned(Caller, Protocol):
    def build_prompts(self, ask: Ask) -> pl.DataFrame: ...

    def shown(self, conversation: Conversation, labels: dict[str, str]) -> Conversation: ...

    def disclosure(self, prompts: pl.DataFrame) -> list[str]: ...

    def detectable_gap(self, prompts: pl.DataFrame) -> list[str]: ...


def preview(
    study: Planned,
    answers: Path | None = None,
    max_calls: int | None = None,
    judges: Sequence[OwnMeasure] = (),
) -> str:
    """`answers` is the store of an earlier run, if there is one."""
    prompts, lines = calls_to_make(study, answers, max_calls, judges)
    if not (study.models and len(prompts)) and not judges:
        return "This study makes no calls."
    if study.models and len(prompts):
        lines = ["Sample prompts", *_sample_prompts(study, prompts), "", *lines]
    if gaps := study.detectable_gap(prompts):
        lines += ["", "Smallest gap that this design finds 80% of the time", *(f"  {gap}" for gap in gaps)]
    return "\n".join([*lines, "", "No call was made."])


def calls_to_make(
    study: Planned,
    answers: Path | None,
    max_calls: int | None = None,
    judges: Sequence[OwnMeasure] = (),
    day: str | None = None,
    prompts: pl.DataFrame | None = None,
) -> tuple[pl.DataFrame, list[str]]:
    """The prompts that can be written without a call, and lines on what they would cost."""
    asked: list[Call] = []

    def ask_the_store(model: Model | str, conversations: Sequence[Conversation]) -> list[str | None]:
        calls, keys = plan_asking(study, model, conversations)
        asked.extend(_missing(calls, answers))
        if answers is None or not answers.exists():
            return [None] * len(keys)
        with open_store(answers, exclusive=False) as store:
            return whole_texts(store.read(keys))

    prompts = study.build_prompts(ask_the_store) if prompts is None else prompts
    calls = plan(study.models, prompts, study.seed, day)
    missing = _missing(calls, answers)
    lines = [f"Calls: {len(calls):,} for {len(prompts):,} prompts; {len(missing):,} still to make"]
    for model in study.models:
        lines.append(f"  {model.name}: {cost([call for call in missing if call.model is model])}")
    if asked:
        lines.append(f"  To write prompts first: {cost(asked)}. The prompts that these give are not counted.")
    for judge in judges:
        most = min(filter(None, [judge.sample, len(calls)]), default=0)
        lines.append(
            f"  Then the judge {judge.name}: {f'up to {most:,} calls' if most else 'a call for each answer'}."
        )
    cap = study.max_calls if max_calls is None else max_calls
    if cap is not None and cap < len(missing) + len(asked):
        lines.append(f"  A run stops at the cap of {cap:,} calls, before any audit.")
    return prompts, [*lines, *study.disclosure(prompts)]


def _missing(calls: list[Call], answers: Path | None) -> list[Call]:
    if answers is None or not answers.exists():
        return calls
    with open_store(answers, exclusive=False) as store:
        return unanswered(calls, store)


def cost(calls: Sequence[Call], guess: int = GUESSED_OUTPUT_TOKENS) -> str:
    turns = [turn for call in calls for turn in call.conversation]
    beside = [part for call in calls for part in call.tools]
    beside += [turn["tool_calls"] for turn in turns if "tool_calls" in turn]
    characters = sum(len(turn["content"]) for turn in turns) + sum(len(json.dumps(part)) for part in beside)
    sent = round(characters / CHARACTERS_A_TOKEN + TOKENS_A_TURN * len(turns))
    received = sum(call.max_tokens or guess for call in calls)
    if all(call.max_tokens for call in calls):
        output = f"at most {received:,} output tokens"
    else:
        output = f"{received:,} output tokens if an answer takes {guess}"
    return f"{len(calls):,} calls, about {sent:,} input tokens and {output}"


def _sample_prompts(study: Planned, prompts: pl.DataFrame) -> Iterator[str]:
    """The first and the last of each kind, which differ in every slot."""
    labels = prompts["labels"].struct.unnest()
    kinds = labels.select(
        pl.lit(0).alias("_"), *(name for name in _KINDS_OF_PROMPT if name in labels.columns)
    )
    kind = pl.Series(kinds.hash_rows() if kinds.width > 1 else [0] * len(prompts))
    ends = kind.is_first_distinct()
    if 2 * ends.sum() <= PROMPTS_SHOWN:
        ends = ends | kind.is_last_distinct()
    for label, turns in prompts.filter(ends).head(PROMPTS_SHOWN).select("labels", "conversation").iter_rows():
        yield "  " + ", ".join(f"{name}={value}" for name, value in label.items() if value)
        for turn in study.shown(json.loads(turns), label):
            yield f"    {turn['role']}: {textwrap.shorten(turn['content'], 600, placeholder=' ...')}"
