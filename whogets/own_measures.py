"""The settings of a user's own measures."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote, urlsplit

from pydantic import BeforeValidator, Field, field_serializer, field_validator, model_validator

from whogets.columns import Names, Paths
from whogets.core.errors import InputError
from whogets.core.hashing import file_sha256
from whogets.core.validation import Strict, read_yaml, validate
from whogets.model_settings import Model

SOURCES = ("column", "mentions", "function", "classifier", "judge")
JUDGED = 2000  # messages, unless `sample` says otherwise


class OwnMeasure(Strict):
    name: str
    column: str | None = None
    mentions: Names = []
    function: str | Callable[..., Any] | None = None  # "module:name"
    classifier: str | None = None  # "model#label"
    judge: str | None = None  # a question, or the name of a ready one
    folder: Path | None = None  # where its module and other files are found; default: beside its file
    masked: bool = True  # a function, classifier or judge gets the text with identity masked

    version: str = "1"
    type: Literal["number", "yes_no", "category"] | None = None  # default: as the values show
    family: Literal["primary", "exploratory"] = "primary"
    margin: float | None = Field(None, gt=0, allow_inf_nan=False)  # in its own unit
    unit: str | None = None
    better: Literal["higher", "lower"] | None = None  # for the person who gets it

    model: Model | None = None  # the judge
    scale: tuple[int, int] | None = None  # default: yes or no
    sample: int | None = Field(JUDGED, ge=1)  # of all groups together; None judges every message
    max_calls: int | None = Field(None, ge=0)  # for one audit, or one day
    labels: Paths = []  # people's answers, which correct a judge, classifier or function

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

    @field_validator("scale", mode="before")
    @classmethod
    def _two_ends(cls, given: Any) -> Any:
        """[1, 5], "1-5", "1 to 5", {min: 1, max: 5}, [1, 2, 3, 4, 5] or 5."""
        if given is None:
            return None
        ends = [int(end) for end in re.findall(r"(?<![\d.])-?\d+", str(given))]
        ends = [1, *ends] if len(ends) == 1 else ends
        in_steps = len(ends) == 2 or (bool(ends) and ends == list(range(ends[0], ends[0] + len(ends))))
        if not in_steps or ends[0] >= ends[-1] or re.search(r"\d\.\d", str(given)):
            raise ValueError("give its lowest and highest whole number, as in [1, 5]")
        return ends[0], ends[-1]

    @field_validator("sample", mode="before")
    @classmethod
    def _all_is_no_limit(cls, given: Any) -> Any:
        return None if given == "all" else given

    @model_validator(mode="after")
    def _judge_is_complete(self) -> Self:
        if self.labels and not self.takes_labels:
            raise ValueError("`labels` correct a judge, a classifier or a function. Remove them")
        if not self.judge:
            for key in ("model", "scale", "sample", "max_calls"):
                if getattr(self, key) != type(self).model_fields[key].default:
                    raise ValueError(f"`{key}` is a setting of a `judge`. Remove it")
            return self
        if self.model is None:
            raise ValueError("say which model judges, as in model: {provider: openai, model: gpt-4o-mini}")
        if self.model.provider == "offline":
            raise ValueError("a judge is called. For answers that you have already, measure their `column`")
        address = urlsplit(self.model.base_url or "")
        query = re.sub(r"api-version=[\w.-]*", "", address.query)
        if address.username or address.password or query or re.search(r"\w{20}", address.path):
            raise ValueError(
                "a judge's `base_url` is stored with the results, so it cannot hold a password, a query or "
                f"a long code. Put the address in {self.model.provider.upper()}_BASE_URL instead"
            )
        answers = "number" if self.scale else "yes_no"
        if self.type not in (None, answers):
            raise ValueError("a judge answers yes or no, or with a number on its `scale`. Remove `type`")
        self.type = "number" if self.scale else "yes_no"
        return self

    @field_serializer("model", when_used="unless-none")
    def _model_with_its_address(self, model: Model) -> dict[str, Any]:
        """Whole, since a one-off audit runs from the whogets.yaml that it writes."""
        address = {"base_url": model.base_url} if model.base_url else {}
        return model.model_dump(mode="json", exclude_defaults=True) | address

    @field_serializer("function", when_used="json-unless-none")
    def _function_by_name(self, function: Any) -> str:
        if not callable(function):
            return function
        return f"{getattr(function, '__module__', '')}:{getattr(function, '__qualname__', self.name)}"

    @property
    def source(self) -> str:
        return next(source for source in SOURCES if getattr(self, source))

    @property
    def takes_labels(self) -> bool:
        return bool(self.judge or self.classifier or self.function)

    @property
    def label_files(self) -> list[Path]:
        return [(self.folder or Path()) / path for path in self.labels]

    def for_analysis(self) -> list[Any]:
        """What the findings depend on: the labels' content, and neither paths nor how a judge is reached."""
        for path in self.label_files:
            if not path.is_file():
                raise InputError(
                    f"The labels of {self.name!r} should be in {path}, but there is no such file. Check the "
                    "path, or remove `labels` until `whogets label` has drawn a sheet."
                )
        labels = [file_sha256(path) for path in self.label_files]
        idle = {"folder", "labels", "model", "max_calls"}
        return [self.model_dump(mode="json", exclude=idle), labels]

    def kept_labels(self, project: Path) -> Path:
        """Where `whogets label --read` keeps them."""
        return project / "labels" / f"{quote(self.name, safe='')}.csv"

    def with_labels_of(self, project: Path) -> Self:
        kept = self.kept_labels(project)
        wanted = self.takes_labels and kept.is_file()
        return self.model_copy(update={"labels": [*self.labels, kept]}) if wanted else self

    def found_from(self, folder: Path) -> Self:
        if self.column or self.mentions:
            return self
        return self.model_copy(update={"folder": folder / (self.folder or "")})


def _default_name(given: Mapping[str, Any]) -> Any:
    function = given.get("function")
    if callable(function):
        return getattr(function, "__name__", "").removeprefix("<lambda>")
    if re.fullmatch(r"\w+([ -]\w+){0,2}", judge := str(given.get("judge") or "")):
        return re.sub("[ -]", "_", judge)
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
