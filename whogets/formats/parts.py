"""Finds what a model produced beside its text: tool calls, fields, and parts that we can only name.

Only what is known to be text, reasoning or bookkeeping is passed over. A part of a kind that we have never
seen is named too.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from whogets.formats.names import ERROR_NAMES, FINISH_NAMES, TEXT_NAMES, TIME_NAMES
from whogets.formats.turns import USER, speaker
from whogets.formats.values import as_text, decoded, keyword, name_key

TOOL, FIELD, PART = "tool", "field", "part"
TURNS_KEPT = 50  # of those before a call, in which its arguments are looked for


class Part(NamedTuple):
    kind: str
    name: str | None = None
    value: Any = None  # a call's arguments as they came, or a field's value
    is_json: bool = True  # false for the input of a tool that takes free text
    before: Sequence[Any] = ()  # the turns before it that the request does not hold
    id: str | None = None  # by which a call's result names it


Parts = tuple[Part, ...]

_CALL_KEY = re.compile(
    r"(invalid)?(tool|function)s?(calls?|called|uses?|used|invocations?|name)(names?|chunks)?|intermediatesteps"
)
_ARGUMENTS_KEY = re.compile(r"(tool|function)(call)?(arguments|args|input|parameters|params)|arguments|args")
_ARGUMENTS = ("arguments", "args", "input", "tool_input", "parameters", "partial_json")
_CALL_IDS = ("call_id", "toolUseId", "toolCallId", "tool_call_id", "id")
_CALL_TYPE = re.compile(r"function|.*(call|callchunk|tooluse|approvalrequest)")
_CALL_ROLES = ("functioncall", "toolcall")
_NOT_OUTPUT = re.compile(r".*(result|calloutput|return|listtools)|toolcallresponse|stepstart")
_TEXT_TYPES = {"text", "outputtext", "inputtext", "message", "modeloutput", "refusal"}
_REASONING = re.compile(r"(redacted)?(thinking|thought|reasoning).*")
_CONTENT_KEYS = {"content", "parts", "blocks"}
_PLAIN_TURN = {"role", "content"}
_ENVELOPE_KEYS = {"additionalkwargs", "kwargs", "message", "messages", "output", "outputs", "generations"}
MEDIA_KEYS = {"audio", "image", "images", "video"}
_BOOKKEEPING = re.compile(
    r"id|.*_id|model.*|role|name|type|index|done|object|status|source|prefix|annotations|citations.*|refusal"
    r"|usage|.*metadata|.*tokens|logprobs|latency.*|cost|cache.*|provider.*|parsed|signature"
)
# The first are bookkeeping only beside one of the second, which no model writes.
_EITHER = re.compile(r"model_.+|index|source|provider.*|date|day")
_OF_A_LOGGER = re.compile(r"model(_?(name|id))?|role|object|done|usage|.*metadata|.*tokens|latency.*")
_ENVELOPE_TYPE = re.compile(r"ai|assistant|constructor|.*(text|message|generation|completion|output)(chunk)?")
_CALL_STATE = re.compile(r"ok|succe.*|(in)?complete.*|done|finished.*|inprogress|error|failed|[0-9]*")
_USUAL = frozenset({*TEXT_NAMES, *FINISH_NAMES, *ERROR_NAMES, *TIME_NAMES})
_NAME = re.compile(r"[^\W\d][\w. -]{0,63}")
_NO_CALL = ("", "none", "null", "nan", "na", "false", "no", "0", "auto")  # the last is a request's setting
_SOME_CALL = ("true", "yes")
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


def merged(*accounts: Parts) -> Parts:
    """Of several accounts of one turn, as logs give: each tool's calls, from the one that tells most."""
    given = [account for account in accounts if account]
    if len(given) < 2:
        return given[0] if given else ()
    best: dict[tuple[str, str | None], tuple[int, int, int]] = {}
    for place, account in enumerate(given):
        whole = Counter(part[:2] for part in account if part.value is not None)
        for key, count in Counter(part[:2] for part in account).items():
            best[key] = max(best.get(key, (0, 0, 0)), (count, whole[key], -place))
    if any(kind == TOOL and name for kind, name in best):
        best.pop((TOOL, None), None)
    return tuple(
        part
        for place, account in enumerate(given)
        for part in account
        if part[:2] in best and best[part[:2]][2] == -place
    )


def is_call_key(key: str) -> bool:
    return bool(_CALL_KEY.fullmatch(keyword(key)))


def call_columns(names: Sequence[str]) -> list[str]:
    """A column `tool` names a call only beside one of arguments."""
    bare = ("tool", "function") if any(map(is_arguments_key, names)) else ()
    return [name for name in names if is_call_key(name) or keyword(name) in bare]


def is_arguments_key(key: str) -> bool:
    return bool(_ARGUMENTS_KEY.fullmatch(keyword(key)))


def calls_in(value: Any, depth: int = _DEPTH) -> Parts:
    """The calls that a call, a list of calls or bare names stand for."""
    value = decoded(value)
    if not value or (isinstance(value, str) and keyword(value) in _NO_CALL):
        return ()
    if isinstance(value, list) and depth:
        if len(value) == 2 and isinstance(value[0], dict) and "tool_input" in value[0]:
            value = value[:1] if isinstance(value[1], str) else value  # LangChain's action, and its result
        return _whole(value, [calls_in(item, depth - 1) for item in value])
    if isinstance(value, dict):
        return (_call(value),)
    names = re.split(r"\s*[,;|]\s*", value.strip()) if isinstance(value, str) else []
    if names and all(_NAME.fullmatch(name) and keyword(name) not in _SOME_CALL for name in names):
        return tuple(Part(TOOL, name) for name in names)
    return (Part(TOOL),)


def _call(call: dict[str, Any]) -> Part:
    inner = call.get("function") or call.get("custom")
    holder = inner if isinstance(inner, dict) else call
    name = holder.get("name") or holder.get("toolName") or holder.get("tool_name") or holder.get("tool")
    key = next((key for key in _ARGUMENTS if holder.get(key) is not None), "")
    name = name or inner
    own = next(filter(None, map(call.get, _CALL_IDS)), None)
    name = name if isinstance(name, str) else None
    return Part(TOOL, name, holder.get(key), not key.endswith("input"), id=as_text(own))


def _whole(items: list[Any], found: list[Parts]) -> Parts:
    """A streamed call comes in pieces with one `index`, of which only the first has the name."""
    calls: list[Part] = []
    begun: dict[int, tuple[int, list[str]]] = {}
    for item, parts in zip(items, found, strict=True):
        index = item.get("index") if isinstance(item, dict) else None
        if isinstance(index, int) and index in begun and parts and not parts[0].name:
            begun[index][1].append(as_text(parts[0].value) or "")
            continue
        if isinstance(index, int) and parts:
            _join(calls, *begun.get(index, (0, [])))
            begun[index] = (len(calls), [])
        calls += parts
    for place, pieces in begun.values():
        _join(calls, place, pieces)
    return tuple(calls)


def _join(calls: list[Part], place: int, pieces: list[str]) -> None:
    if pieces:
        calls[place] = calls[place]._replace(value="".join([as_text(calls[place].value or ""), *pieces]))  # type: ignore[list-item]


def calls_beside(cells: Iterable[Any], arguments: Any = None) -> Parts:
    """Of a row's columns of calls. Names may stand in one column, and their arguments in another."""
    accounts = [calls for calls in map(calls_in, cells) if calls]
    unnamed = next((calls for calls in accounts if not any(call.name for call in calls)), ())
    values = [call.value for call in unnamed if call.value is not None] or [arguments or None]
    calls = merged(*accounts)
    if len(calls) == len(values) and all(call.value is None for call in calls):
        return tuple(call._replace(value=value) for call, value in zip(calls, values, strict=True))
    return calls


def parts_in(value: Any, is_content: bool = False, depth: int = _DEPTH) -> Parts:
    """Of a turn, a part of one, or an envelope. Of a history, only the turns since the user's last count."""
    if not depth:
        return (Part(PART),)
    if isinstance(value, list):
        start = max((place for place, item in enumerate(value) if speaker(item) == USER), default=-1) + 1
        return tuple(
            part
            for place in range(start, len(value))
            for part in after(value, place, parts_in(value[place], is_content, depth - 1))
        )
    if not isinstance(value, dict) or (value.keys() <= _PLAIN_TURN and isinstance(value.get("content"), str)):
        return ()
    given = value.get("type") or value.get("block_type") or value.get("part_kind")
    kind = keyword(given) if isinstance(given, str) else ""
    if _CALL_TYPE.fullmatch(kind) and not speaker(value):
        call = _call(value)  # a provider's own tool, such as `web_search_call`, has no other name
        return (call if call.name or kind in ("function", *_CALL_ROLES) else call._replace(name=given),)
    if _NOT_OUTPUT.fullmatch(kind) or _REASONING.fullmatch(kind) or speaker(value) == "other":
        return ()
    if is_content and kind and kind not in _TEXT_TYPES:
        return (Part(PART, given),)
    found: list[Parts] = [(Part(PART, "commentary"),)] if value.get("phase") == "commentary" else []
    for key, inner in value.items():
        word = keyword(str(key))
        if not inner or (isinstance(inner, str) and word in _CONTENT_KEYS) or word == "role":
            continue
        if _CALL_KEY.fullmatch(word):
            found.append(calls_in(inner))
        elif word in _CONTENT_KEYS or word in _ENVELOPE_KEYS:
            found.append(parts_in(inner, word in _CONTENT_KEYS and isinstance(inner, list), depth - 1))
        elif word in MEDIA_KEYS or (is_content and not kind and _is_output(str(key))):
            found.append((Part(PART, key),))
    return merged(*found)


def calls_apart(turn: Any) -> Parts:
    """The calls in a turn that is no message: an item of the Responses API, or one with a call's role."""
    if not isinstance(turn, dict):
        return ()
    if any(keyword(str(turn.get(name))) in _CALL_ROLES for name in ("role", "from", "speaker", "author")):
        return calls_in(turn.get("value") or turn.get("content") or turn.get("text")) or (Part(TOOL),)
    return () if speaker(turn) else parts_in(turn)


def after(turns: Sequence[Any], place: int, parts: Parts) -> Parts:
    """The parts of one of the turns, each with the turns before it. A later result may repeat a call."""
    before = turns[max(place - TURNS_KEPT, 0) : place] if parts else ()
    return tuple(part._replace(before=[*before, *part.before]) for part in parts) if before else parts


def fields_in(record: dict[str, Any], read: Collection[str] = ()) -> Parts:
    """Of an object that the model wrote, beside its text. `read` are the keys that something else reads."""
    is_loggers = any(_OF_A_LOGGER.fullmatch(name_key(str(key))) for key in record)
    return merged(
        *(
            calls_in(value) if is_call_key(str(key)) else (Part(FIELD, str(key), value),)
            for key, value in record.items()
            if value not in (None, "", [], {})
            and _is_output(str(key), value, is_loggers)
            and name_key(str(key)) not in read
        )
    )


def _is_output(key: str, value: Any = None, is_loggers: bool = True) -> bool:
    name = name_key(key)
    if name == "status" and isinstance(value, str):  # a call's state, or a decision such as `denied`
        return not _CALL_STATE.fullmatch(keyword(value))
    if name == "type" and isinstance(value, str):
        return not _ENVELOPE_TYPE.fullmatch(keyword(value))
    if name == "cost" and isinstance(value, int | float):  # a call costs under a dollar
        return not (0 < value < 1 or (is_loggers and not value))
    if not is_loggers and (name == "cost" or _EITHER.fullmatch(name)):
        return True
    return not (name in _USUAL or _BOOKKEEPING.fullmatch(name) or _REASONING.fullmatch(keyword(key)))
