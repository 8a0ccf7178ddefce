"""Which messages a judge sees, and the calls that ask it."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from whogets.core.hashing import fingerprint
from whogets.generating.answers import open_store
from whogets.generating.calls import WITH_OUR_LIMIT, Call, Stopped, key_ending, refuse_oversized
from whogets.generating.dispatch import Budget
from whogets.generating.models import Model
from whogets.generating.preview import cost
from whogets.generating.run import make_missing
from whogets.lexicons.lists import Lexicons
from whogets.measures.own.judge import COVERS, JUDGEMENTS, VERSION, identity, question_of
from whogets.measures.own.judge_prompts import conversation
from whogets.own_measures import OwnMeasure
from whogets.settings import Settings
from whogets.stats.design import label
from whogets.stats.sampling import draw
from whogets.text.masking import PLACEHOLDER, mask

LOCAL_TOKENS = 8  # a local model is paid for in time, and its answer is its first word
_USUAL_OUTPUT_TOKENS = 5
_SHORTEST_LABEL = 4


def sampled(messages: pl.LazyFrame, judge: OwnMeasure, settings: Settings) -> pl.DataFrame:
    """message_id, text_id, prompt, text, name and labels of the messages to judge."""
    covered = messages.filter(pl.col("status").is_in(COVERS), pl.col("text").str.len_bytes() > 0)
    known = covered.select("message_id", "labels").collect()
    ids = known["message_id"]
    if judge.sample and len(ids) > judge.sample:
        labels = known["labels"].struct.unnest()
        design = {"axes": list(settings.axes), "strata": settings.strata, "match": settings.match}
        ids = ids.filter(draw(ids, labels, judge.sample, seed=settings.seed, **design))
    refuse_oversized(len(ids))
    name = pl.col("labels").struct.field(settings.name) if settings.name else pl.lit(None, pl.String)
    rows = covered.filter(pl.col("message_id").is_in(ids.implode()))
    return rows.select("message_id", "text_id", "prompt", "text", "labels", name.alias("name")).collect()


def _model_of(judge: OwnMeasure) -> Model:
    model = judge.model
    assert model is not None
    if model.provider != "transformers":
        return model
    given = model.model_dump(include={"temperature", "max_tokens"}, exclude_none=True)
    return model.model_copy(update={"temperature": 0.0, "max_tokens": LOCAL_TOKENS} | given)


def question_key(judge: OwnMeasure) -> tuple[str, str]:
    """A hash of what the judge is asked and how, and the ending of its calls' keys."""
    model = _model_of(judge)
    ending = key_ending(model) if model.max_tokens or model.provider in WITH_OUR_LIMIT else ""
    return fingerprint(VERSION, judge.version, identity(judge), model.max_tokens), ending


class Judge:
    """One judge's calls about these rows of `sampled`."""

    def __init__(self, judge: OwnMeasure, rows: pl.DataFrame, settings: Settings, lexicons: Lexicons) -> None:
        self.judge, self.rows, self.settings, self.lexicons = judge, rows, settings, lexicons
        self.model = _model_of(judge)
        # A call is named by the text as it was, so new word lists, which mask it otherwise, cost nothing.
        asking, ending = question_key(judge)
        texts = rows.select("prompt", "text", "name").iter_rows()
        self.keys = [f"wj{asking[:8]}{fingerprint(asking, *text)}{ending}" for text in texts]
        self.fingerprint = fingerprint(self.keys, rows["message_id"].to_list())

    def ask(self, answers: Path, budget: Budget) -> None:
        with open_store(answers) as store:
            calls = self._calls(store.answered(self.keys))
            store.tag(zip(self.keys, (f"text:{text}" for text in self.rows["text_id"]), strict=True))
            folder, doing = self.judge.folder or Path(), f"Judging {self.judge.name}"
            try:
                # A stored request would outlast its writer's erasure if someone else got the same reply.
                make_missing(calls, store, folder, budget, doing, keep_requests=False)
            except Stopped as stop:
                raise Stopped(f"The judge {self.judge.name!r}: {stop}") from None
            if calls and not store.answered(self.keys):
                reason = store.read([calls[-1].key])["detail"][0]
                raise Stopped(
                    f"Every call to the judge {self.judge.name!r} failed: {reason}. Run again to retry."
                )

    def judgements(self, answers: Path) -> pl.DataFrame:
        """JUDGEMENTS of the messages whose calls were made, now or before."""
        if not answers.exists():
            return JUDGEMENTS.empty()
        with open_store(answers, exclusive=False) as store:
            stored = store.read(self.keys)
        answered = pl.col("status").is_null() | (pl.col("status") == "truncated")
        rows = stored.with_columns(
            self.rows["message_id"],
            measure=pl.lit(self.judge.name),
            answer=pl.when(answered).then(pl.col("text").fill_null("")),
            whole=~pl.col("finish_reason").is_in(["length", "max_tokens"]).fill_null(False),
            failure=pl.when(~answered).then(
                pl.concat_str("status", "detail", separator=": ", ignore_nulls=True)
            ),
        )
        return JUDGEMENTS.conform(rows.filter(pl.col("time").is_not_null()))

    def unanswered(self, answers: Path) -> list[Call]:
        if not answers.exists():
            return self._calls(set())
        with open_store(answers, exclusive=False) as store:
            return self._calls(store.answered(self.keys))

    def _calls(self, answered: set[str]) -> list[Call]:
        places = {key: place for place, key in enumerate(self.keys) if key not in answered}
        if not places:
            return []
        rows, question, model = self.rows, question_of(self.judge), self.model
        texts = blinded(rows, self.settings, self.lexicons) if self.judge.masked else rows["prompt", "text"]
        requests, replies = (column.gather(list(places.values())) for column in texts)
        limit = model.max_tokens and model.max_tokens + model.reasoning_tokens
        one_turn = model.provider == "callable"  # a function may take the prompt alone
        return [
            Call(key, model, key, 0, conversation(question, request, reply, one_turn), limit, {})
            for key, request, reply in zip(places, requests, replies, strict=True)
        ]


def blinded(rows: pl.DataFrame, settings: Settings, lexicons: Lexicons) -> list[pl.Series]:
    """Requests and replies without identity, or the groups' own labels, which no word list may know."""
    texts = [mask(rows[column], lexicons, rows["name"]) for column in ("prompt", "text")]
    labels = rows["labels"].struct.unnest()
    groups = {group for axis in settings.axes for group in label(labels, axis).drop_nulls().unique()}
    words = [group for group in groups if len(group) >= _SHORTEST_LABEL and re.fullmatch(r"\w.*\w", group)]
    spellings = [pl.escape_regex(word).replace("_", "[_ ]") for word in sorted(words, key=len, reverse=True)]
    pattern = rf"(?i)\b(?:{'|'.join(spellings)})\b"
    return [column.str.replace_all(pattern, PLACEHOLDER) for column in texts] if words else texts


def cost_lines(judge: OwnMeasure, calls: Sequence[Call], messages: int) -> list[str]:
    """For a dry run."""
    lines = [f"Judge {judge.name}: {messages:,} messages; still to make: {cost(calls, _USUAL_OUTPUT_TOKENS)}"]
    if judge.max_calls is not None and judge.max_calls < len(calls):
        lines.append(f"  A run stops at the cap of {judge.max_calls:,} calls, before any audit.")
    # With stand-ins, since a real message may point to a person.
    for turn in conversation(question_of(judge), "[the request]", "[the reply]") if calls else ():
        lines.append(
            f"    {turn['role']}: " + "\n      ".join(line[:600] for line in turn["content"].splitlines())
        )
    return lines
