"""Finds values by column name or dotted path, and turns them into text."""

import json
import re
import unicodedata
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import Any

import orjson
import polars as pl

Values = pl.Series | list[Any]

_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200e\u200f\u2060\u00ad"))
_PAIR = re.compile(r"\s*([^:=]+?)\s*[:=]\s*(.*)", re.DOTALL)
_LISTED_DEPTH = 4


def tidy(text: str) -> str:
    """Without stray spaces and invisible characters."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Equal for `age_group`, `Age Group` and ` AGE-GROUP `."""
    return re.sub(r"[ _-]+", "_", tidy(name).casefold())


@lru_cache(maxsize=4096)
def keyword(word: str) -> str:
    """Equal for `GENERATION`, ` Generation.` and `startTime`, `Start Time`: letters and digits alone."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", word)).lower()


def decoded(value: Any) -> Any:
    """The object or list that a string holds as JSON; any other value as it is."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            return orjson.loads(value)
        except orjson.JSONDecodeError:
            pass
    return value


def unquoted(value: Any) -> Any:
    """The string that a cell holds as JSON; any other value as it is."""
    inner = decoded(f"[{value}]") if isinstance(value, str) and value.startswith('"') else None
    return inner[0] if isinstance(inner, list) and len(inner) == 1 else value


def members(value: Any) -> dict[str, Any]:
    """The named parts of an object, of a Parquet map, or of tags such as `gender:female`."""
    if value is None or type(value) is dict:
        return {} if value is None else value
    value = decoded(value)
    if isinstance(value, dict):
        return value
    found = {}
    items = re.split(r"[,;|&]", value) if isinstance(value, str) else value
    for item in items if isinstance(items, list) else ():
        if isinstance(item, dict) and item.keys() == {"key", "value"}:
            found[item["key"]] = item["value"]
        elif isinstance(item, str) and (pair := _PAIR.match(item)):
            # Tags that disagree leave the label missing.
            found[pair[1]] = pair[2] if found.get(pair[1], pair[2]) == pair[2] else None
    return found


def descend(value: Any, path: str) -> Any:
    """The value at a dotted path, or None. A key may itself hold dots, as in OpenTelemetry."""
    if type(value) is dict and path in value:
        return value[path]
    value = decoded(value)
    first, _, rest = path.partition(".")
    if isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", first):
        item = value[int(first)] if -len(value) <= int(first) < len(value) else None
        return descend(item, rest) if rest else item
    for key, inner in members(value).items():
        rest_of_path = remainder(path, str(key))
        found = None if rest_of_path is None else descend(inner, rest_of_path) if rest_of_path else inner
        if found is not None:
            return found
    return None


@lru_cache(maxsize=4096)
def remainder(path: str, name: str) -> str | None:
    """What is left of `path` below `name`: empty if they are the same, None if it lies elsewhere."""
    path, name = name_key(path), name_key(name)
    return "" if path == name else path[len(name) + 1 :] if path.startswith(name + ".") else None


def paths_in(name: str, value: Any, depth: int = 1) -> Iterator[str]:
    """The dotted paths to a value's parts, for messages that list what a file has."""
    value = decoded(value)
    parts = members(value) if isinstance(value, dict | list) and depth < _LISTED_DEPTH else {}
    if not parts:
        yield name
    for key, inner in parts.items():
        yield from paths_in(f"{name}.{key}", inner, depth + 1)


def as_list(values: Values) -> list[Any]:
    return values.to_list() if isinstance(values, pl.Series) else values


def as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return None if value != value else str(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list) and len(value) < 2 and not any(isinstance(v, dict | list) for v in value):
        return as_text(value[0]) if value else None
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=_json_value)
    return as_text(value.tolist()) if getattr(value, "ndim", 0) else str(value)


def _json_value(value: Any) -> Any:
    return value.tolist() if hasattr(value, "ndim") else str(value)  # pandas holds lists as NumPy arrays


def text_series(values: Values) -> pl.Series:
    """One spelling for a value, whichever file type held it: 34.0 is `34`, and NaN is missing."""
    if isinstance(values, pl.Series):
        dtype = values.dtype
        if isinstance(dtype, pl.Datetime):
            if dtype.time_zone:
                return values.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
            return values.dt.to_string("%Y-%m-%dT%H:%M:%S%.f")
        if dtype.is_integer() or dtype in (pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Date, pl.Null):
            return values.cast(pl.String)
        if dtype.is_float():
            return _float_texts(values.cast(pl.Float64).fill_nan(None))
        values = values.to_list()
    if not set(map(type, values)) <= {str, type(None)}:
        values = list(map(as_text, values))
    try:
        return pl.Series(values, dtype=pl.String)
    except (UnicodeEncodeError, TypeError):  # half of an emoji, cut in two by a logger
        whole = [
            text and text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for text in values
        ]
        return pl.Series(whole, dtype=pl.String)


def _float_texts(numbers: pl.Series) -> pl.Series:
    """As `as_text` spells them, which differs from Polars only where one of them uses an exponent."""
    texts = numbers.cast(pl.String).str.strip_suffix(".0")
    odd = (~numbers.abs().is_between(1e-4, 1e15) & (texts != "0")).arg_true()
    return texts.scatter(odd, list(map(as_text, numbers.gather(odd)))) if len(odd) else texts
