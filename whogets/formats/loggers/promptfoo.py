"""The results of promptfoo."""

import re

from whogets.formats.loggers.logger import LogFormat, of_call
from whogets.formats.replies import Record, Reply, failed, with_fields, with_reason
from whogets.formats.responses import is_response, replies_in, replies_of
from whogets.formats.values import as_text, decoded, members

# It shows reasoning before the answer. Only Claude's has a mark at its end.
_SIGNED_THINKING = re.compile(
    r"\A(Thinking: .*?\nSignature: \S*(\n\n|\Z)|Redacted Thinking: \S*\n\n)+", re.DOTALL
)
_THINKING = re.compile(r"(Thinking|Reasoning): ")


def results_in(document: Record) -> list[Record] | None:
    """The calls in a whole export, each with what it needs of the rest."""
    inner = document.get("results")
    summary = inner if isinstance(inner, dict) else document
    results = summary.get("results")
    if not isinstance(results, list) or not all(isinstance(result, dict) for result in results):
        return None
    shared = {"evalId": document.get("evalId"), "timestamp": summary.get("timestamp")}
    return [shared | result for result in results] if any(map(_matches, results)) else None


def _matches(record: Record) -> bool:
    if "vars" not in record and "testCase" not in record:
        return False
    response = record.get("response")
    answered = isinstance(response, dict) and bool(response.keys() & {"output", "error"})
    return answered or bool(record.keys() & {"evalId", "promptIdx", "failureReason"})


def _read(record: Record) -> list[Reply]:
    response, case = members(record.get("response")), members(record.get("testCase"))
    # Beside an output, the record's `error` only tells of a failed assertion.
    error = response.get("error") or (response.get("output") is None and record.get("error"))
    replies = [failed(error)] if error else with_reason(_answers(response), response.get("finishReason"))
    for reply in replies:
        if response.get("cached"):
            reply.status, reply.detail = "repeat", "a cache hit; run promptfoo with --no-cache"
        elif response.get("isRefusal") and reply.status != "filtered":  # which it flags as a guardrail's too
            reply.status, reply.detail = "refusal", "the provider marked it as a refusal"
        elif members(response.get("guardrails")).get("flagged"):
            reply.status, reply.detail = "filtered", "a guardrail flagged the call"
    of_call(replies, record.get("id"), record.get("timestamp"), members(record.get("prompt")).get("raw"))
    provider = record.get("provider")
    model = provider.get("label") or provider.get("id") if isinstance(provider, dict) else provider
    labels = (record.get("namedScores"), case.get("metadata"), record.get("metadata"), case.get("vars"))
    return with_fields(replies, record, *labels, record.get("vars"), model=model)


def _answers(response: Record) -> list[Reply]:
    if replies := replies_in(response.get("output")):
        return replies
    text = _SIGNED_THINKING.sub("", as_text(response.get("output")) or "")
    if not _THINKING.match(text):
        return [Reply(text)]
    if is_response(raw := decoded(response.get("raw"))):
        return replies_of(raw)
    detail = (
        "nothing shows where its reasoning ends and its answer begins; set showThinking: false in promptfoo"
    )
    return [Reply(status="malformed", detail=detail)]


FORMAT = LogFormat("a promptfoo result", ("vars", "testCase"), _matches, _read)
