"""The offline route, inward: batch results or a filled-in table, into the answer store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from whogets.core.errors import InputError
from whogets.formats.batches import Batch
from whogets.formats.files import file_batches, refuse_problems
from whogets.formats.values import text_series
from whogets.formats.wrappers import unwrap
from whogets.generating import wire
from whogets.generating.answers import AnswerStore
from whogets.generating.calls import Answer, Call, CallFailed, Stopped, saved_parts
from whogets.generating.exporting import batch_request
from whogets.generating.secrets import Secrets

_ID_COLUMNS = ("custom_id", "id")
_TEXT_COLUMNS = ("text", "answer", "response", "output")

Outcome = tuple[str | None, str, Answer | str | None]  # key, form, and an answer, a failure or nothing yet


@dataclass(frozen=True)
class Imported:
    new: int
    already_stored: int
    failed: int
    unknown: int  # rows whose id is no call of this study


def import_answers(calls: Sequence[Call], paths: Sequence[Path], store: AnswerStore) -> Imported:
    """Stores nothing unless every file can be read."""
    by_key = {call.key: call for call in calls}
    secrets = Secrets()
    answers: dict[str, Answer] = {}
    failures: dict[str, str] = {}
    unknown = 0
    for path in paths:
        texts: dict[str, str | None] = {}
        known = 0
        for line, (key, form, outcome) in _outcomes(path):
            if outcome is None:
                continue
            if (key := (key or "").strip().lower()) not in by_key:
                unknown += 1
                continue
            known += 1
            if isinstance(outcome, str):
                failures[key] = secrets.in_error(outcome, by_key[key].conversation)
                continue
            if texts.setdefault(key, outcome.text) != outcome.text:
                raise InputError(f"{path}, line {line}: a second, different answer for {key}. Keep one.")
            outcome.request = batch_request(by_key[key], form)
            outcome.detail = outcome.detail and secrets.in_error(outcome.detail, by_key[key].conversation)
            answers.setdefault(key, outcome)
        if not known:
            raise InputError(
                f"{path} answers none of this study's calls. Fill in its `text` column and keep its ids, or "
                "restore the study file: changing a prompt, a model or the seed changes the ids."
            )
    stored = store.answered([*answers, *failures])
    failures = {key: reason for key, reason in failures.items() if key not in stored and key not in answers}
    store.add(answers.items())
    store.add_failures(failures.items())
    repeated = len(stored & answers.keys())
    return Imported(len(answers) - repeated, repeated, len(failures), unknown)


def _outcomes(path: Path) -> Iterator[tuple[int, Outcome]]:
    for batch in file_batches(path, (*_ID_COLUMNS, *_TEXT_COLUMNS)):
        refuse_problems(batch)
        records = [] if batch.has_header else batch.dicts()
        if any("custom_id" in record and record.keys() & {"body", "params"} for record in records):
            raise InputError(f"{path} holds the requests, not their answers. Give the batch's output file.")
        if any(
            isinstance(record.get(name), dict)
            for record in records
            for name in ("response", "result", "error")
        ):
            yield from zip(batch.lines, map(_batch_outcome, records), strict=True)
        else:
            yield from zip(batch.lines, _table_outcomes(batch), strict=True)


def _batch_outcome(record: dict[str, Any]) -> Outcome:
    form = "anthropic" if "result" in record else "openai"
    try:
        outcome: Answer | str = _batch_answer(record)
    except (CallFailed, Stopped) as failure:
        outcome = str(failure)
    return str(record.get("custom_id")), form, outcome


def _batch_answer(record: dict[str, Any]) -> Answer:
    result, response = record.get("result"), record.get("response")
    if isinstance(result, dict):
        if result.get("type") == "succeeded":
            return wire.anthropic_answer(result.get("message"))
        return wire.error_answer(None, result.get("error") or f"the request is {result.get('type')}", {})
    if not isinstance(response, dict):
        return wire.error_answer(None, record.get("error"), {})
    status = response.get("status_code")
    if isinstance(status, int) and status != 200:
        return wire.error_answer(status, response.get("body"), {})
    answer = wire.openai_answer(response.get("body"))
    if isinstance(created := response["body"].get("created"), int) and 0 < created < 2**33:
        answer.time = datetime.fromtimestamp(created, UTC)
    return answer


def _table_outcomes(batch: Batch) -> Iterator[Outcome]:
    def column(*names: str, required: bool = False) -> list[str | None]:
        found = [
            text_series(values).replace("", None)
            for name in names
            if (values := batch.find(name)) is not None
        ]
        if required and not found:
            raise InputError(
                f"{batch.source} has none of the columns {list(names)}, only {batch.names}. Rename one."
            )
        filled = [values for values in found if values.null_count() < len(values)]
        return filled[0].to_list() if filled else [None] * len(batch)

    ids, texts = column(*_ID_COLUMNS, required=True), column(*_TEXT_COLUMNS, required=True)
    optional = map(column, ("finish_reason", "model_version", "input_tokens", "output_tokens"))
    for line, key, text, finish, version, *tokens in zip(batch.lines, ids, texts, *optional, strict=True):
        counts = [int(count) if count and count.isdecimal() and len(count) < 10 else None for count in tokens]
        reply = unwrap(text)
        if reply.status == "malformed":
            raise InputError(f"{batch.source}, line {line}: {reply.detail}.")
        answer = Answer(
            reply.text,
            finish or reply.finish_reason,
            model_version=version,
            input_tokens=counts[0],
            output_tokens=counts[1],
            parts=saved_parts(reply.parts),
        )
        if reply.status in ("refusal", "filtered"):
            answer.status, answer.detail = reply.status, reply.detail
        # A blank cell is a prompt that nobody has answered yet, unless a finish reason says otherwise.
        answered = answer if (text or "").strip() or finish else None
        yield key, "csv", reply.detail if reply.status == "error" else answered
