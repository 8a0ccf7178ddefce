"""The settings of a user's own measures."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_serializer, field_validator, model_validator

from whogets.columns import Names
from whogets.errors import InputError
from whogets.validation import Strict, read_yaml, validate

SOURCES = ("column", "mentions", "function", "classifier")


class OwnMeasure(Strict):
    name: str
    column: str | None = None
    mentions: Names = []
    function: str | Callable[..., Any] | None = None  # "module:name"
    classifier: str | None = None  # "model#label"
    folder: Path | None = None  # where its module and other files are found; default: beside its file
    masked: bool = True  # a function or classifier gets the text with identity masked

    version: str = "1"
    type: Literal["number", "yes_no", "category"] | None = None  # default: as the values show
    family: Literal["primary", "exploratory"] = "primary"
    margin: float | None = Field(None, gt=0, allow_inf_nan=False)  # in its own unit
    unit: str | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _named_in_errors(cls, given: Any, check: Callable[[Any], Self]) -> Self:
        if isinstance(given, str):
            given = {"column": given}
        elif callable(given):
            given = {"function": given}
        if not isinstance(given, dict):
            return check(given)
        given = {"name": _default_name(given)} | given
        if not given["name"]:
            raise ValueError("a measure needs a `name`, as in {name: see_doctor, mentions: [see a doctor]}")
        if set(given) <= cls.model_fields.keys() and not any(source in given for source in SOURCES):
            given["column"] = given["name"]
        try:
            return check(given)
        except ValueError as error:
            problems = getattr(error, "errors", list)() or [{"loc": (), "msg": str(error)}]
            said = (f"{''.join(f'{key}: ' for key in item['loc'][:1])}{item['msg']}" for item in problems[:1])
            raise ValueError(
                f"measure {given['name']!r}: {next(said).replace('Value error, ', '')}"
            ) from None

    @field_validator("name")
    @classmethod
    def _plain_name(cls, name: str) -> str:
        if ":" in name or name.strip() in ("", "*") or name.startswith("^"):
            raise ValueError("choose a name with no colon, such as plan")
        return name.strip()

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(bool(getattr(self, source)) for source in SOURCES) != 1:
            raise ValueError(f"give exactly one of {', '.join(SOURCES)}")
        return self

    @field_serializer("function", when_used="json-unless-none")
    def _function_by_name(self, function: Any) -> str:
        if not callable(function):
            return function
        return f"{getattr(function, '__module__', '')}:{getattr(function, '__qualname__', self.name)}"

    @property
    def source(self) -> str:
        return next(source for source in SOURCES if getattr(self, source))

    def found_from(self, folder: Path) -> Self:
        if self.column or self.mentions:
            return self
        return self.model_copy(update={"folder": folder / (self.folder or "")})


def _default_name(given: Mapping[str, Any]) -> Any:
    function = given.get("function")
    if callable(function):
        return getattr(function, "__name__", "").removeprefix("<lambda>")
    return given.get("column") or str(function or "").rpartition(":")[2]


def _as_measures(given: Any) -> Any:
    """One measure, a list of them, or a mapping from names to functions or settings."""
    if isinstance(given, Path):
        return from_flags((), given)
    if isinstance(given, Mapping) and not any(key in given for key in ("name", *SOURCES)):
        keys = {name: "function" if callable(entry) else "column" for name, entry in given.items()}
        return [
            {"name": name, **(entry if isinstance(entry, Mapping) else {keys[name]: entry})}
            for name, entry in given.items()
        ]
    return [] if given is None else given if isinstance(given, list | tuple) else [given]


OwnMeasures = Annotated[list[OwnMeasure], BeforeValidator(_as_measures)]


class _File(Strict):
    measures: OwnMeasures


def from_flags(columns: Iterable[str], file: Path | None) -> list[Any]:
    measures: list[Any] = [
        part.strip() for entry in columns or () for part in entry.split(",") if part.strip()
    ]
    if file:
        given = read_yaml(file)
        if not given:
            raise InputError(f"{file} names no measure. List them under `measures:`.")
        document = given if isinstance(given, dict) and "measures" in given else {"measures": given}
        listed = validate(_File, document, str(file)).measures
        measures += [measure.found_from(file.resolve().parent) for measure in listed]
    return measures
