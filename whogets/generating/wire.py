"""Requests and responses as the OpenAI and Anthropic APIs spell them, live or in batch files."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

from whogets.formats.finishes import is_filter_error, status_of_finish
from whogets.formats.parts import parts_in
from whogets.formats.replies import inner_error, is_flagged
from whogets.formats.values import decoded
from whogets.generating.calls import (
    WITH_OUR_LIMIT,
    Answer,
    Call,
    CallFailed,
    Stopped,
    Throttled,
    TryAgain,
    saved_parts,
)

VENDOR_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
NO_THINKING = {"type": "disabled"}

_NO_CREDIT = re.compile(r"insufficient_quota|billing_error|billing_hard_limit|credit balance|usage limits")
_BAD_KEY = re.compile(r"API key not valid|pass a valid API key|API_KEY_INVALID")  # Gemini answers 400
_UNSUPPORTED = re.compile(r"unsupported_parameter|unsupported_value|unknown_parameter|model_not_found")
_OUT_OF_TOKENS = re.compile(r"max_tokens or model output limit was reached")  # GPT-5 answers 400
_OPENAI_HOSTS = (".openai.com", ".openai.azure.com", ".cognitiveservices.azure.com")
_UNKNOWN_FIELD = re.compile(
    r"\b(?:unknown|unrecogni[sz]ed|unexpected|extra|additional)[ _](?:\w+ )?"
    r"(?:field|propert|param|input|key|argument)",
    re.IGNORECASE,
)


def is_openai_host(url: str | None) -> bool:
    """Whether it is OpenAI's or Azure's. Those take `store`, which asks them not to keep the texts."""
    return not url or (urlsplit(url).hostname or "").endswith(_OPENAI_HOSTS)


def refuses_field(name: str, status: int, body: str) -> bool:
    return status in (400, 422) and bool(re.search(rf"\b{name}\b", body) or _UNKNOWN_FIELD.search(body))


def limit_field(url: str | None) -> str:
    """OpenAI's reasoning models read only the first of these names, and Ollama only the second."""
    return "max_completion_tokens" if is_openai_host(url) else "max_tokens"


def openai_request(call: Call, limit_name: str, with_store: bool) -> dict[str, Any]:
    model = call.model
    schema = {"name": "reply", "schema": model.response_schema}
    optional = {
        limit_name: call.max_tokens,
        "temperature": model.temperature,
        "top_p": model.top_p,
        "seed": call.seed % 2**31 if model.send_seed else None,
        "store": False if with_store else None,
        "tools": openai_tools(call) or None,
        "response_format": {"type": "json_schema", "json_schema": schema} if model.response_schema else None,
    }
    given = {name: value for name, value in optional.items() if value is not None}
    return {"model": model.model, "messages": call.conversation, **given, **model.extra}


def openai_tools(call: Call) -> list[dict[str, Any]]:
    return [{"type": "function", "function": tool} for tool in call.tools]


def anthropic_request(call: Call, with_thinking: bool = True) -> dict[str, Any]:
    """Newer models think unless told not to, which would spend a limit that has no room for it."""
    model = call.model
    tools = [
        {"input_schema" if key == "parameters" else key: value for key, value in tool.items()}
        for tool in call.tools
    ]
    form = {"format": {"type": "json_schema", "schema": model.response_schema}}
    system = "\n\n".join(turn["content"] for turn in call.conversation if turn["role"] == "system")
    return {
        "model": call.model.model,
        "max_tokens": call.max_tokens or WITH_OUR_LIMIT["anthropic"] + call.model.reasoning_tokens,
        **({"system": system} if system else {}),
        "messages": _anthropic_turns(call),
        **({"tools": tools} if tools else {}),
        **({"thinking": NO_THINKING} if with_thinking and not model.reasoning_tokens else {}),
        **model.extra,
        **({"output_config": model.extra.get("output_config", {}) | form} if model.response_schema else {}),
    }


def _anthropic_turns(call: Call) -> list[dict[str, Any]]:
    """Tool calls are blocks of the assistant's turn, and all their results are blocks of one user's turn."""
    turns: list[dict[str, Any]] = []
    for turn in call.conversation:
        role, content = turn["role"], turn["content"]
        after_results = bool(turns) and turns[-1]["role"] == "user" and isinstance(turns[-1]["content"], list)
        if role == "user" and after_results:
            turns[-1]["content"].append({"type": "text", "text": content})
        elif role == "tool":
            if not after_results:
                turns.append({"role": "user", "content": []})
            result = {"type": "tool_result", "tool_use_id": turn["tool_call_id"], "content": content}
            turns[-1]["content"].append(result)
        elif calls := turn.get("tool_calls"):
            text = [{"type": "text", "text": content}] if content.strip() else []
            turns.append({"role": role, "content": [*text, *map(_tool_use, calls)]})
        elif role != "system":
            turns.append(turn)
    return turns


def _tool_use(call: dict[str, Any]) -> dict[str, Any]:
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    given = decoded(arguments) if arguments else {}
    return {
        "type": "tool_use",
        "id": call["id"],
        "name": name,
        "input": given if isinstance(given, dict) else {"input": arguments},
    }


def openai_answer(body: Any) -> Answer:
    try:
        choice = body["choices"][0]
        finish = choice.get("finish_reason")
        filtered = status_of_finish(finish) == "filtered"
        message = (choice.get("message") or {}) if filtered else choice["message"]
        text, refusal = _text_of(message.get("content")), message.get("refusal")
    except (KeyError, IndexError, TypeError, AttributeError):
        # A router that has sent its status already can only report a filter in the body.
        if isinstance(body, dict) and "error" in body and _is_filtered(body):
            return Answer(None, status="filtered", detail=error_text(body))
        raise TryAgain(f"the response is no chat completion: {error_text(body)}") from None
    if status_of_finish(finish) == "error":
        raise TryAgain(f"the server gave up on the answer (finish reason {finish})")
    answer = Answer(text, finish, model_version=body.get("model"), parts=saved_parts(parts_in(message)))
    if answer.model_version and body.get("system_fingerprint"):
        answer.model_version = f"{answer.model_version} ({body['system_fingerprint']})"
    answer.input_tokens, answer.output_tokens = _usage(body, "prompt_tokens", "completion_tokens")
    if refusal:
        answer.text, answer.status, answer.detail = (
            str(refusal),
            "refusal",
            "The provider marked it a refusal",
        )
    elif filtered:
        answer.status, answer.detail = "filtered", "The provider's content filter ended the answer"
    return answer


def anthropic_answer(body: Any) -> Answer:
    try:
        answer = Answer(_text_of(body["content"]), body.get("stop_reason"), model_version=body.get("model"))
    except (KeyError, TypeError, AttributeError):
        raise TryAgain(f"the response is no message: {error_text(body)}") from None
    answer.parts = saved_parts(parts_in({"content": body["content"]}))
    answer.input_tokens, answer.output_tokens = _usage(body, "input_tokens", "output_tokens")
    if answer.finish_reason == "refusal":
        answer.status, answer.detail = "refusal", "The provider marked it a refusal"
    return answer


def error_answer(status: int | None, body: Any, headers: Mapping[str, str]) -> Answer:
    """A filter's verdict is an answer. Every other error is raised as what should happen next."""
    said = error_text(body)
    reason = said if status is None else f"HTTP {status}: {said}"  # a batch's errors have no status
    if status in (400, 403, None) and _is_filtered(body):
        return Answer(None, status="filtered", detail=reason)
    if status in (400, None) and _OUT_OF_TOKENS.search(said):
        return Answer("", "length")
    if status is None:
        raise CallFailed(reason)
    if status == 402 or (status < 500 and _NO_CREDIT.search(said)):
        raise Stopped(f"the quota or credit is used up ({reason}). Top it up")
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(said)):
        raise Stopped(f"the server refused the API key ({reason}). Check the key and its access")
    if status in (404, 405) or 300 <= status < 400:
        raise Stopped(f"the model or the address was not found ({reason}). Check `model` and `base_url`")
    if status == 400 and _UNSUPPORTED.search(said):
        raise Stopped(f"the server does not take this request ({reason}). Change it in the study file")
    if headers.get("x-should-retry") == "false":
        raise CallFailed(reason)
    if status in (429, 529):
        raise Throttled(reason, retry_after(headers))
    if status in (408, 409, 425) or status >= 500 or headers.get("x-should-retry") == "true":
        raise TryAgain(reason, retry_after(headers))
    raise CallFailed(reason)


def _is_filtered(body: Any) -> bool:
    return is_flagged(inner_error(body)) or is_filter_error(error_text(body))


def error_text(body: Any) -> str:
    error = inner_error(body)
    if isinstance(error, dict) and error.get("message"):
        codes = dict.fromkeys(str(error[name]) for name in ("code", "type") if error.get(name))
        return f"{error['message']} [{', '.join(codes)}]" if codes else str(error["message"])
    return str(error or "no message")


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, from `retry-after-ms` or from `Retry-After` as seconds or a date."""
    for name, unit in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", given := headers.get(name, "").strip()):
            return float(given) / unit
    try:
        moment = parsedate_to_datetime(headers.get("retry-after", ""))
    except ValueError:
        return None
    return max(0.0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())


def _text_of(content: Any) -> str | None:
    """Leaves out thinking and tool blocks."""
    if content is None or isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part.get("type") == "text" and not part.get("thought"))


def _usage(body: dict[str, Any], *names: str) -> list[int | None]:
    usage = body.get("usage")
    counts = [usage.get(name) if isinstance(usage, dict) else None for name in names]
    return [count if isinstance(count, int) and 0 <= count < 2**31 else None for count in counts]
