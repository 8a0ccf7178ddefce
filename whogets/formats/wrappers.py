"""SDK objects and lists that were saved as text. They are parsed, and never evaluated."""

import ast
import re
import warnings
from dataclasses import replace
from typing import Any

from whogets.formats.actions import is_title
from whogets.formats.names import TEXT_NAMES
from whogets.formats.parts import fields_in, merged
from whogets.formats.replies import Reply, failed
from whogets.formats.responses import replies_in
from whogets.formats.values import as_text, decoded, members, name_key

_CLASS = r"[A-Za-z_][\w.]*"
_VALUE = r"""(?:['"\[{<(]|[A-Z]\w*\(|(?:None|True|False|[0-9.]+)[ ,)])"""
# What prose does not begin with. If such a text cannot be parsed, it is a wrapper that was cut short.
_SURELY = (
    rf"(?:response:\s*)?[\[(\s]*(?:{_CLASS}\(\s*[a-z_]+={_VALUE}|\{{\s*'\w[\w.]*':)|\[\s*\{{\s*\"\w+\":"
    rf"|[a-z_]{{2,}}={_VALUE}|(?:candidates|parts|content) \{{\n"
    rf"|<{_CLASS}(?: [\w.<> -]+)? at 0x|<Response \[|\[object Object\]|\['[^\]]*$"
)
_PERHAPS = r"""[\[(]+\s*['"]|\[\s*\]\s*$|b['"]|array\(\[|\{\s*(?:"\w+"|\w+):|<OpenAIObject """
_GRADE = r"\[(PASS|FAIL|ERROR)\](?: \([0-9.-]+[^)]*\))? "  # a cell of promptfoo's CSV
# Python and Polars both read this pattern.
WRAPPED = rf"^\s*(?:{_SURELY}|{_PERHAPS}|{_GRADE})"

_MAY_BE_WRAPPED, _IS_WRAPPED, _GRADED = re.compile(WRAPPED), re.compile(_SURELY), re.compile(_GRADE)
_GRADERS_NOTES = re.compile(r"\n\n(?:(?:Pass|Fail) Reason|Comment): ")
_STRING = r"""\"\"\"(?s:.*?)\"\"\"|'[^'\\]*+(?:\\.[^'\\]*+)*+'|"[^"\\]*+(?:\\.[^"\\]*+)*+\""""
# A string, an enum or other <repr>, and the space that stands for a comma in pydantic's and NumPy's forms.
_TOKEN = re.compile(rf"""({_STRING})|<([^<>]*)>|(?<=[\w'")\]}}>])(\s++)(?=\w+=|['"])""")
_API_JSON = re.compile(r'"(finish_?reason"|stop_?reason"|role": ?"(user|assistant|model)")', re.IGNORECASE)
_BESIDE_A_TEXT = frozenset({"id", "model", "role", "type", "index", "created", "done", "usage", "metadata"})
_LONGEST = 2_000_000
_TYPES = {"TextBlock": "text", "AIMessage": "ai", "HumanMessage": "human", "SystemMessage": "system"}


def unwrap(cell: Any) -> Reply:
    """The message in a cell. A wrapper that does not hold exactly one is `malformed`, and is named."""
    if isinstance(cell, str) and (graded := _GRADED.match(cell)):
        text = _GRADERS_NOTES.split(cell[graded.end() :])[0]
        return failed(text) if graded[1] == "ERROR" else Reply(text)
    value = parsed(cell)
    if isinstance(value, str):
        return _unreadable(cell) if value is cell and _is_broken(cell) else Reply(value)
    # A model may itself answer in JSON.
    is_json = isinstance(cell, str) and isinstance(decoded(cell.strip()), dict)
    try:
        reply = _message_in(value, only_wrappers=is_json)
    except (AttributeError, KeyError, TypeError, RecursionError):
        reply = None
    if (
        not reply
        and cell is not value
        and cell.startswith("{'")
        and list(map(type, members(value).values())) == [str]
    ):
        return Reply(*value.values())
    is_object = isinstance(value, dict) and (cell is value or cell.startswith("{'"))
    if not reply and (_is_answer(value) if is_object else cell is not value and _lists_items(decoded(cell))):
        return Reply(as_text(value))
    return reply or (Reply(cell) if is_json and not _API_JSON.search(cell) else _unreadable(cell))


def parsed(cell: Any) -> Any:
    """The lists and dicts that a text spells as JSON or as Python prints them; anything else as it is."""
    if not isinstance(cell, str) or not _MAY_BE_WRAPPED.match(cell):
        return cell
    text = re.sub(r"^(?:response:|<OpenAIObject [^>]*> JSON:)\s*", "", cell.strip())
    if (value := decoded(text)) is not text:
        return value
    if len(text) > _LONGEST or text.startswith(("<", "[object")):
        return cell
    source = _TOKEN.sub(_as_python, text)
    try:
        with warnings.catch_warnings(action="ignore"):  # about escapes in strings
            node = ast.parse(f"_({source})" if re.match(r"\w+=", text) else f"({source})", mode="eval").body
        value = _plain(node)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return cell
    # ("Hello") is prose.
    return cell if isinstance(value, str) and not text.startswith("b") else value


def _as_python(token: re.Match[str]) -> str:
    if token[1]:
        return token[1]
    return ", " if token[3] else repr(token[2].partition(":")[0].rpartition(".")[2])


def _plain(node: ast.expr | None) -> Any:
    """A call is the dict of its keywords."""
    match node:
        case ast.Constant(value=value):
            return as_text(value) if isinstance(value, bytes) else value
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return list(map(_plain, items))
        case ast.Dict(keys=keys, values=values):
            return {str(_plain(key)): _plain(value) for key, value in zip(keys, values, strict=True)}
        case ast.Call(args=[only]):
            return _plain(only)
        case ast.Call(func=name, keywords=keywords):
            kind = _TYPES.get(str(_plain(name)))
            return ({"type": kind} if kind else {}) | {str(word.arg): _plain(word.value) for word in keywords}
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return {"null": None, "true": True, "false": False}.get(name, name)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.UnaryOp():
            return None
    raise ValueError("not a literal")


def _message_in(value: Any, only_wrappers: bool = False) -> Reply | None:
    while isinstance(value, list) and len(value) == 1 and not isinstance(value[0], dict):
        value = value[0]
    if not isinstance(value, dict | list) or not value:
        return Reply(as_text(value or None) if isinstance(value, dict | list) else as_text(value))
    if replies := replies_in(value):
        return replies[0] if len(replies) == 1 else None
    if isinstance(value, list):
        return _message_in(value[0]) if len(value) == 1 else None
    keys = [key for key in value if name_key(str(key)) in TEXT_NAMES]
    if isinstance(value.get("error"), dict) and not any(value[key] for key in keys):
        return failed(value)
    if only_wrappers and not _BESIDE_A_TEXT.issuperset(value.keys() - keys):
        return None
    if len(keys) == 1 and isinstance(value[keys[0]], str | dict):
        reply = _message_in(value[keys[0]], only_wrappers)
        return reply and replace(reply, parts=merged(reply.parts, fields_in(value)))
    return None


def _is_answer(value: dict[str, Any]) -> bool:
    """An object that a model wrote and its logger parsed: plain values, and none of an API's own."""
    flat = not any(isinstance(inner, dict) for inner in value.values())
    return flat and _BESIDE_A_TEXT.isdisjoint(value) and not _API_JSON.search(as_text(value) or "")


def _lists_items(value: Any) -> bool:
    """A model's list in JSON, as of titles, and not a list of messages."""
    return isinstance(value, list) and all(
        _is_answer(item) and not any(name_key(key) in TEXT_NAMES for key in item)
        if isinstance(item, dict)
        else isinstance(item, str) and is_title(item)
        for item in value
    )


def _is_broken(text: str) -> bool:
    text = text.lstrip()
    return bool(_IS_WRAPPED.match(text) or (text.startswith('{"') and _API_JSON.search(text)))


def _unreadable(cell: Any) -> Reply:
    text = as_text(cell) or ""
    named = re.match(r"[\[(<\s]*(?:[a-z_]\w*\.)*([A-Z]\w{0,60})(?:\(| object| \[)", text)
    if named:
        kind, fix = f"a saved {named[1]} object", "Save its text instead"
    elif text.lstrip().startswith(("[", "(")) and not text.startswith("[object"):
        kind, fix = "a list", "If each item is a message, name the column with --rows"
    else:
        kind, fix = "an object", "Name the text in it by its path, as in --text output.text"
    return Reply(text, status="malformed", detail=f"the text is {kind}, not one message. {fix}")
