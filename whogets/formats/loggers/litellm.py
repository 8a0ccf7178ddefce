"""LiteLLM's StandardLoggingPayload."""

import re

from whogets.formats.loggers.logger import LogFormat, of_call, withheld
from whogets.formats.replies import Record, Reply, failed, finished, first_of, with_fields
from whogets.formats.responses import is_response, replies_in
from whogets.formats.values import as_text, decoded, members

_ANSWERING = re.compile(
    r"a?(completion|text_completion|responses|anthropic_messages|generate_content(_stream)?|create_interaction)|"
)
_MAY_ANSWER = re.compile(r"pass_?through|responses_websocket")
_REDACTED = "redacted-by-litellm"


def _matches(record: Record) -> bool:
    return ("call_type" in record or "cache_hit" in record) and (
        "response" in record or "error_str" in record
    )


def _read(record: Record) -> list[Reply]:
    kind, response = (
        (record.get("call_type") or "").removeprefix("CallTypes."),
        decoded(record.get("response")),
    )
    if not (_ANSWERING.fullmatch(kind) or (_MAY_ANSWER.search(kind) and is_response(response))):
        return []
    replies = [_failure(record)] if record.get("status") == "failure" else _answers(response)
    cached = str(record.get("cache_hit")).lower() == "true"
    # A cache hit must not take the id of the call that it repeats.
    call = f"{record.get('id')}@{record['startTime']}" if cached else record.get("id")
    settings = members(record.get("model_parameters"))
    system = first_of(settings, "system", "instructions")
    of_call(
        replies, call, record["startTime"], record.get("messages"), tools=settings.get("tools"), system=system
    )
    for reply in replies:
        if cached:
            reply.status, reply.detail = "repeat", "a cache hit"
        elif _REDACTED in (reply.text or ""):
            reply.status, reply.detail = "redacted", "LiteLLM redacted the response"
        elif "litellm_truncated" in (reply.text or ""):
            # Its middle is gone and a notice stands there: not what the reader got.
            reply.status, reply.detail = "redacted", "LiteLLM shortened the response (litellm_truncated)"
        if reply.prompt == _REDACTED:
            reply.prompt = reply.request = None
    metadata = members(record.get("metadata"))
    labels = (
        record.get("request_tags"),
        metadata.get("spend_logs_metadata"),
        metadata.get("requester_metadata"),
    )
    return with_fields(replies, record, *labels, model=record.get("model"))


def _failure(record: Record) -> Reply:
    if members(record.get("status_fields")).get("guardrail_status") == "guardrail_intervened":
        return Reply(status="filtered", detail="a guardrail blocked the call")
    return failed(record.get("error_str") or record.get("error_information"))


def _answers(response: object) -> list[Reply]:
    if not response:
        return [withheld("the log has no response for this call")]
    if isinstance(response, str):
        return [finished(response, None)]
    return replies_in(response) or [finished(as_text(members(response)["text"]), None)]


FORMAT = LogFormat(
    "a LiteLLM log", ("startTime",), _matches, _read, "Log completions with turn_off_message_logging: false."
)
