"""The results of OpenAI's and Anthropic's batches. requests.py joins them to their input files."""

from whogets.formats.loggers.logger import LogFormat
from whogets.formats.replies import Record, Reply, failed, with_fields
from whogets.formats.responses import is_response, replies_of
from whogets.formats.values import as_text, decoded


def _is_openais(record: Record) -> bool:
    response = record.get("response", "")
    return (
        (isinstance(response, dict) and ("body" in response or "status_code" in response))
        or (not response and isinstance(record.get("error"), dict))
        or (response is None and str(record.get("id")).startswith("batch_req"))
    )


def _read_openais(record: Record) -> list[Reply]:
    response = record.get("response") or {}
    body = decoded(response.get("body")) or {}
    if is_response(body) and not record.get("error"):
        replies = replies_of(body)
    elif record.get("error") or body.get("error") or response.get("status_code") != 200:
        status = response.get("status_code")
        replies = [failed(record.get("error") or body.get("error") or (status and f"HTTP {status}"))]
        replies[0].id = as_text(record.get("id"))
    else:
        raise TypeError("its body is no chat completion or response")
    return with_fields(replies, record, record["custom_id"])


def _is_anthropics(record: Record) -> bool:
    return isinstance(record.get("result"), dict) and "type" in record["result"]


def _read_anthropics(record: Record) -> list[Reply]:
    result = record["result"]
    if result["type"] == "succeeded":
        replies = replies_of(result["message"])
    else:
        replies = [failed(result.get("error") or {"code": result["type"]})]
        replies[0].finish_reason = result["type"]
    return with_fields(replies, record, record["custom_id"])


OPENAI = LogFormat("OpenAI Batch output", ("custom_id",), _is_openais, _read_openais)
ANTHROPIC = LogFormat("an Anthropic batch result", ("custom_id",), _is_anthropics, _read_anthropics)
