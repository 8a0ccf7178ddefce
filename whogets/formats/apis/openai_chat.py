"""OpenAI's chat completions, which many other providers speak too."""

from whogets.formats.apis.api import Api, Chunk, Stream, fields_of
from whogets.formats.finishes import UNFINISHED, status_of_finish
from whogets.formats.parts import MEDIA_KEYS, fields_in, merged
from whogets.formats.replies import Record, Reply, call_id, failed, first_of, text_of, turn_reply
from whogets.formats.values import as_text, members

_CHUNK, _LEGACY = "chat.completion.chunk", "text_completion"
_PLAIN_MESSAGE = frozenset({"role", "content", "refusal", "annotations", "tool_calls"})
_PLAIN_CHOICE = frozenset({"index", "message", "finish_reason", "logprobs"})


def _matches(response: Record) -> bool:
    kind, choices = response.get("object"), response.get("choices")
    if kind == "chat.completion":
        return True
    first = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}
    if kind == _CHUNK:  # as loggers leave a stream that they have joined
        return "message" in first
    return kind in (None, _LEGACY) and ("message" in first or "finish_reason" in first)


def _read(completion: Record) -> list[Reply]:
    replies = []
    for place, choice in enumerate(completion["choices"]):
        message = choice.get("message") or {"content": choice.get("text")}
        reply = turn_reply(message, _reason(choice))
        if message.keys() - _PLAIN_MESSAGE:
            reply.parts = merged(reply.parts, fields_in(message, MEDIA_KEYS))
        reply = reply if reply.status else _failure(choice) or reply
        reply.id = call_id(completion.get("id"), choice.get("index") or place)
        replies.append(reply)
    if not replies:
        replies = [_failure(completion) or Reply(status="empty", detail="the response has no choices")]
        replies[0].id = call_id(completion.get("id"))
    for reply in replies:
        reply.time = completion.get("created")
    return replies


def _failure(holder: Record) -> Reply | None:
    """A gateway that has already answered 200 puts the provider's error in the response."""
    error = holder.get("error")
    return failed(error) if isinstance(error, dict) and any(error.values()) else None


def _reason(choice: Record) -> str | None:
    """A gateway says `stop` for a reason that OpenAI lacks, and keeps the provider's own beside it."""
    reason = as_text(choice.get("finish_reason") or choice.get("stop_reason"))
    if choice.keys() <= _PLAIN_CHOICE or status_of_finish(reason):
        return reason
    native = as_text((members(choice.get("provider_specific_fields")) | choice).get("native_finish_reason"))
    return native if status_of_finish(native) else reason


def _choices(chunk: Record) -> list[Record]:
    choices = chunk.get("choices")
    return [choice for choice in choices if isinstance(choice, dict)] if isinstance(choices, list) else []


def _chunk(record: Record) -> Chunk | None:
    kind, call, choices = record.get("object"), record.get("id"), _choices(record)
    # Azure's verdicts on the prompt and on the text so far come in chunks of their own.
    of_prompt = "prompt_filter_results" in record
    is_verdict = any("content_filter_offsets" in one for one in choices) and not any(map(_says, choices))
    # The legacy API's chunks are laid out as its responses are, so a response is a stream of one chunk.
    is_legacy = kind == _LEGACY and call and (choices or record.get("usage")) and not record.get("error")
    is_chunk = (
        kind == _CHUNK or of_prompt or is_verdict or is_legacy or any("delta" in one for one in choices)
    )
    if not is_chunk or any(one.get("message") and not one.get("delta") for one in choices):
        return None
    adding = (one for one in choices if one.get("finish_reason") or (_delta(one) and not is_verdict))
    ended = {str(one.get("index") or 0): bool(one.get("finish_reason")) for one in adding}
    is_blank = not any(_says(one) or status_of_finish(_reason(one)) for one in choices)
    may_be_whole = bool(is_legacy and record.get("usage"))
    return Chunk(ended, call, of_prompt and not choices, is_blank, is_verdict, may_be_whole)


def _delta(choice: Record) -> Record:
    if isinstance(delta := choice.get("delta"), dict):
        return delta
    return {} if choice.get("text") is None else {"content": choice["text"]}


def _says(choice: Record) -> bool:
    return bool(first_of(_delta(choice), "content", "refusal", "tool_calls", "function_call"))


def _joined(chunks: list[Record]) -> Record:
    """The pieces of its tool calls stay pieces, which parts.py joins."""
    streams: dict[int, list[Record]] = {}
    for chunk in chunks:
        for choice in _choices(chunk):
            streams.setdefault(choice.get("index") or 0, []).append(choice)
    return fields_of(chunks) | {"object": "chat.completion", "choices": list(map(_choice, streams.values()))}


def _choice(pieces: list[Record]) -> Record:
    deltas = list(map(_delta, pieces))
    message: Record = {
        key: "".join(text_of(delta.get(key)) or "" for delta in deltas) for key in ("content", "refusal")
    }
    calls: list[Record] = []
    for delta in deltas:
        calls += delta["tool_calls"] if isinstance(delta.get("tool_calls"), list) else []
        calls += [{"index": 0, "function": delta["function_call"]}] if delta.get("function_call") else []
    reasons = filter(None, map(_reason, pieces))
    reason = max(reasons, key=lambda one: status_of_finish(one) == "filtered", default=UNFINISHED)
    return {
        "index": pieces[0].get("index"),
        "message": message | {"tool_calls": calls},
        "finish_reason": reason,
    }


API = Api(("object", "choices"), _matches, _read, Stream(("choices",), _chunk, _joined))
