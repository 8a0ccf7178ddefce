"""Users' YAML files and keyword arguments, turned into typed objects or a plain error."""

import difflib
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from whogets.core.decoding import decode, guess_encoding
from whogets.core.errors import InputError

MAX_YAML_BYTES = 10_000_000
MAX_YAML_VALUES = 1_000_000
MAX_YAML_DEPTH = 50

Model = TypeVar("Model", bound=BaseModel)


def did_you_mean(wrong: str, options: Iterable[str]) -> str:
    close = difflib.get_close_matches(wrong, list(options), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


class Strict(BaseModel):
    """A model for what users write: an unknown key is an error that suggests the right one."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, protected_namespaces=())

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                hint = did_you_mean(str(key), known) or f" The keys are: {', '.join(known)}."
                raise ValueError(f"unknown key {key!r}.{hint}")
        return given


def validate(model: type[Model], given: Any, source: str) -> Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problems = [
            ": ".join(
                filter(None, [".".join(map(str, item["loc"])), item["msg"].removeprefix("Value error, ")])
            )
            for item in error.errors()
        ]
        raise InputError(f"{source}: " + "\n  ".join(problems[:10])) from None


def read_text(path: Path, max_bytes: int = MAX_YAML_BYTES) -> str:
    """A small text file, in whatever encoding an editor saved it."""
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is larger than the limit of {max_bytes // 10**6} MB. Split it.")
        content = path.read_bytes()
        return "".join(decode(BytesIO(content), guess_encoding(BytesIO(content)), path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


class _Loader(yaml.SafeLoader):
    """Leaves `no`, `on`, `06:30`, `007` and dates as text: here they are words and labels."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"the key {key.value!r} is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _flag_or_text(loader: yaml.SafeLoader, node: yaml.ScalarNode) -> bool | str:
    text: str = node.value
    return {"true": True, "false": False}.get(text.lower(), text)


def _integer_or_text(loader: yaml.SafeLoader, node: yaml.ScalarNode) -> int | str:
    digits = node.value.removeprefix("-").replace("_", "")
    plain = digits.isdigit() and len(digits) < 30 and (digits == "0" or not digits.startswith("0"))
    return int(node.value.replace("_", "")) if plain else node.value


_Loader.add_constructor("tag:yaml.org,2002:bool", _flag_or_text)
_Loader.add_constructor("tag:yaml.org,2002:int", _integer_or_text)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)


def read_yaml(path: Path) -> Any:
    text = read_text(path)
    try:
        _refuse_oversized(text, path)
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        # An unclosed bracket or quote is noticed only later, so name the line where it opens.
        unclosed = any(word in (getattr(error, "context", None) or "") for word in ("flow", "quoted"))
        mark = getattr(error, "context_mark" if unclosed else "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or error
        raise InputError(
            f"{path}{place}: not valid YAML ({problem}). Check the indents, and quote text with : * or {{."
        ) from None


def _refuse_oversized(text: str, path: Path) -> None:
    """Counts values as aliases would expand them, without expanding them."""
    anchored: dict[str, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    count = 0
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.AliasEvent):
            count += anchored.get(event.anchor or "", 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, count))
            count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_nodes.pop()
            if anchor:
                anchored[anchor] = count - before
        else:
            count += 1
        if count > MAX_YAML_VALUES or len(open_nodes) > MAX_YAML_DEPTH:
            raise InputError(
                f"{path} expands past the limit of {MAX_YAML_VALUES:,} values or {MAX_YAML_DEPTH} levels. "
                "Remove nested aliases, or split the file."
            )
