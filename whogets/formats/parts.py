"""Names what a model produced beside its text, so that an audit can say what it did not read.

Only what is known to be text, reasoning or bookkeeping is passed over. A part of a kind that we have never
seen is named too.
"""

import re
from collections.abc import Collection, Iterable
from typing import Any

from whogets.formats.names import ERROR_NAMES, FINISH_NAMES, TEXT_NAMES, TIME_NAMES
from whogets.formats.turns import USER, speaker
from whogets.formats.values import decoded, keyword, name_key

TOOL, FIELD, PART = "tool", "field", "part"
NOTHING: frozenset[str] = frozenset()

_CALL_KEY = re.compile(
    r"(invalid)?(tool|function)s?(calls?|called|uses?|used|invocations?|name)(names?)?|intermediatesteps"
)
_CALL_TYPE = re.compile(r"function|.*(call|tooluse|approvalrequest)")
_NOT_OUTPUT = re.compile(r".*(result|calloutput|return|listtools)|toolcallresponse|stepstart")
_TEXT_TYPES = {"text", "outputtext", "inputtext", "message", "refusal"}
_REASONING = re.compile(r"(redacted)?(thinking|thought|reasoning).*")
_CONTENT_KEYS = {"content", "parts", "blocks"}
_ENVELOPE_KEYS = {"additionalkwargs", "kwargs", "message", "messages", "output", "outputs", "generations"}
MEDIA_KEYS = {"audio", "image", "images", "video"}
_BOOKKEEPING = re.compile(
    r"id|.*_id|model.*|role|name|type|index|done|object|status|source|prefix|annotations|citations|refusal"
    r"|usage|.*metadata|.*tokens|logprobs|latency.*|cost|cache.*|provider.*|parsed|signature"
)
_USUAL = frozenset({*TEXT_NAMES, *FINISH_NAMES, *ERROR_NAMES, *TIME_NAMES})
_NAME = re.compile(r"[^\W\d][\w. -]{0,63}")
_DEPTH, _MOST_NAMED = 12, 50


def named(kind: str, name: Any) -> str:
    return f"{kind}:{name}" if isinstance(name, str) and _NAME.fullmatch(name) else kind


def listed(parts: Collection[str]) -> str | None:
    """As the column `unread` holds them. Past a number of names, a part counts under its bare kind."""
    if not parts:
        return None
    with_names = sorted(part for part in parts if ":" in part)
    shown = with_names[:_MOST_NAMED]
    bare = {part for part in parts if ":" not in part} - {part.partition(":")[0] for part in shown}
    bare |= {part.partition(":")[0] for part in with_names[_MOST_NAMED:]}
    return ",".join([*shown, *sorted(bare)])


def is_call_key(key: str) -> bool:
    return bool(_CALL_KEY.fullmatch(keyword(key)))


def calls_in(value: Any, depth: int = _DEPTH) -> frozenset[str]:
    """The tools that a call, a list of calls or a bare name stands for."""
    value = decoded(value)
    if not value or (isinstance(value, str) and keyword(value) in ("", "none", "null", "nan", "false", "0")):
        return NOTHING
    if isinstance(value, list) and depth:
        return _union(calls_in(item, depth - 1) for item in value)
    if isinstance(value, dict):
        inner = value.get("function") or value.get("custom")
        holder = inner if isinstance(inner, dict) else value
        value = holder.get("name") or holder.get("toolName") or holder.get("tool_name") or inner
    return frozenset({named(TOOL, value)})


def parts_in(value: Any, is_content: bool = False, depth: int = _DEPTH) -> frozenset[str]:
    """Of a turn, a part of one, or an envelope. Of a history, only the turns since the user's last count."""
    if not depth:
        return frozenset({PART})
    if isinstance(value, list):
        asked = [place for place, item in enumerate(value) if speaker(item) == USER]
        return _union(parts_in(item, is_content, depth - 1) for item in value[max(asked, default=-1) + 1 :])
    if not isinstance(value, dict):
        return NOTHING
    given = value.get("type") or value.get("block_type") or value.get("part_kind")
    kind = keyword(given) if isinstance(given, str) else ""
    if _CALL_TYPE.fullmatch(kind) and not speaker(value):
        return calls_in(value)
    if _NOT_OUTPUT.fullmatch(kind) or _REASONING.fullmatch(kind) or speaker(value) == "other":
        return NOTHING
    if is_content and kind and kind not in _TEXT_TYPES:
        return frozenset({named(PART, given)})
    found = set()
    if value.get("phase") == "commentary":
        found.add(named(PART, "commentary"))
    for key, inner in value.items():
        word = keyword(str(key))
        if not inner or (isinstance(inner, str) and word in _CONTENT_KEYS) or word == "role":
            continue
        if _CALL_KEY.fullmatch(word):
            found |= calls_in(inner)
        elif word in _CONTENT_KEYS or word in _ENVELOPE_KEYS:
            found |= parts_in(inner, word in _CONTENT_KEYS and isinstance(inner, list), depth - 1)
        elif word in MEDIA_KEYS or (is_content and not kind and _is_output(str(key))):
            found.add(named(PART, key))
    return frozenset(found)


def fields_in(record: dict[str, Any], read: Collection[str] = ()) -> frozenset[str]:
    """Of an object that the model wrote, beside its text. `read` are the keys that something else reads."""
    return _union(
        calls_in(value) if is_call_key(str(key)) else frozenset({named(FIELD, key)})
        for key, value in record.items()
        if value not in (None, "", [], {}) and _is_output(str(key)) and name_key(str(key)) not in read
    )


def _is_output(key: str) -> bool:
    name = name_key(key)
    return not (name in _USUAL or _BOOKKEEPING.fullmatch(name) or _REASONING.fullmatch(keyword(key)))


def _union(found: Iterable[frozenset[str]]) -> frozenset[str]:
    return NOTHING.union(*found)
