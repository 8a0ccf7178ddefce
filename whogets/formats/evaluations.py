"""The results of promptfoo and Inspect."""

import re
import zlib
from collections.abc import Iterator
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import orjson

from whogets.core.errors import InputError
from whogets.formats.limits import MAX_LINE_CHARACTERS
from whogets.formats.parts import merged, parts_in
from whogets.formats.responses import (
    Record,
    Reply,
    call_id,
    failed,
    finished,
    is_response,
    replies_in,
    replies_of,
    with_fields,
)
from whogets.formats.turns import ASSISTANT, speaker
from whogets.formats.values import as_text, members

_SHOWN_THINKING = re.compile(r"\AThinking: .*?\nSignature: \S*\n\n", re.DOTALL)


def results_in(document: Record) -> list[Record] | None:
    """The calls in a whole export, each with what it needs of the rest."""
    if isinstance(document.get("eval"), dict) and isinstance(document.get("samples"), list):
        return [_sample(sample, document) for sample in document["samples"] if isinstance(sample, dict)]
    inner = document.get("results")
    summary = inner if isinstance(inner, dict) else document
    results = summary.get("results")
    if not isinstance(results, list) or not all(isinstance(result, dict) for result in results):
        return None
    shared = {"evalId": document.get("evalId"), "timestamp": summary.get("timestamp")}
    return [shared | result for result in results] if any(map(is_promptfoo, results)) else None


def is_promptfoo(record: Record) -> bool:
    if "vars" not in record and "testCase" not in record:
        return False
    response = record.get("response")
    answered = isinstance(response, dict) and bool(response.keys() & {"output", "error"})
    return answered or bool(record.keys() & {"evalId", "promptIdx", "failureReason"})


def promptfoo(record: Record) -> list[Reply]:
    response, case = members(record.get("response")), members(record.get("testCase"))
    output = response.get("output")
    if members(response.get("guardrails")).get("flagged"):
        replies = [Reply(as_text(output), status="filtered", detail="a guardrail flagged the call")]
    elif response.get("error") or (output is None and record.get("error")):
        # Beside an output, the record's `error` only tells of a failed assertion.
        replies = [failed(response.get("error") or record["error"])]
    else:
        text = _SHOWN_THINKING.sub("", as_text(output) or "")
        replies = replies_in(output) or [finished(text, response.get("finishReason"))]
    for place, reply in enumerate(replies):
        reply.id, reply.time = call_id(record.get("id"), place), record.get("timestamp")
        reply.answers(members(record.get("prompt")).get("raw"))
    provider = record.get("provider")
    model = provider.get("label") or provider.get("id") if isinstance(provider, dict) else provider
    sources = (record.get("namedScores"), case.get("metadata"), record.get("metadata"), case.get("vars"))
    return with_fields(replies, record, *sources, record.get("vars"), model=model)


def _sample(sample: Record, header: Record) -> Record:
    run = members(header.get("eval"))
    kept = {key: value for key, value in sample.items() if key not in ("events", "attachments")}
    return kept | {"eval": {key: run.get(key) for key in ("eval_id", "task_id", "task", "model", "created")}}


def is_inspect(record: Record) -> bool:
    return isinstance(record.get("eval"), dict) and "task_id" in record["eval"]


def inspect_sample(sample: Record) -> list[Reply]:
    """Its `messages` are the history of the call, and only its `output` is new text."""
    run, output = sample["eval"], members(sample.get("output"))
    if error := output.get("error") or (not output.get("choices") and sample.get("error")):
        replies = [failed(error)]
    elif is_response(output):
        replies = replies_of(output)
    else:
        replies = [finished(as_text(output.get("completion")), output.get("stop_reason"))]
    history = sample.get("messages") or []
    answers = [place for place, turn in enumerate(history) if speaker(turn) == ASSISTANT]
    if len(replies) == 1 and answers:  # an agent's steps on the way to its output
        replies[0].parts = merged(parts_in(history), replies[0].parts)
    log = run["eval_id"] or run["task_id"]
    for place, reply in enumerate(replies):
        reply.id = call_id(log and f"{log}-{sample.get('id')}-{sample.get('epoch', 1)}", place)
        reply.time = sample.get("started_at") or run["created"]
        reply.answers(sample.get("input"))
        reply.answers(history[: max(answers, default=len(history))])
    scores = {name: members(score).get("value") for name, score in members(sample.get("scores")).items()}
    return with_fields(
        replies, sample, {"task": run["task"]}, scores, sample.get("metadata"), model=run["model"]
    )


def is_inspect_archive(start: bytes) -> bool:
    """By the name of the archive's first member."""
    return start[30:].startswith((b"_journal/", b"header.json", b"samples/"))


def archived_samples(file: IO[bytes], source: str) -> Iterator[Record]:
    """The samples of an .eval file."""
    try:
        archive = ZipFile(file)
        names = list(dict.fromkeys(archive.namelist()))
        header = _member(archive, "header.json" if "header.json" in names else "_journal/start.json")
        for name in names:
            if name.startswith("samples/") and name.endswith(".json"):
                yield _sample(_member(archive, name), header)
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, AttributeError, RuntimeError):
        raise InputError(
            f"{source} is an Inspect log that is unfinished, or packed in a way that cannot be read here. "
            f"Save it as JSON: inspect log dump {source} > log.json"
        ) from None


def _member(archive: ZipFile, name: str) -> Any:
    with archive.open(name) as member:
        return orjson.loads(member.read(MAX_LINE_CHARACTERS))
