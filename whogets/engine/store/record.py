"""What a stage leaves in a day's manifest."""

from dataclasses import asdict, dataclass, field
from typing import Any

from pydantic import TypeAdapter

from whogets.expectations.runner import Check


@dataclass(frozen=True)
class Counts:
    """A day's messages."""

    read: int = 0
    scored: int = 0
    excluded: dict[str, int] = field(default_factory=dict)  # by status
    truncated: int = 0
    parsed: int = 0  # by the run that wrote the report


@dataclass(frozen=True)
class Scored:
    """One measure's stored scores."""

    fingerprint: str
    problems: list[str]


@dataclass(frozen=True)
class Drawing:
    """What a study asked and whom, which tells an edit from the model's own drift. None is unknown."""

    asked: str | None = None
    model_settings: str | None = None
    models: list[dict[str, str]] = field(default_factory=list)


@dataclass(frozen=True)
class Record:
    """A stage's files, the fingerprint of all that it depended on, and what later stages ask of it.

    The comments name the stages that fill each field. Records are shared, so never change one in place.
    """

    fingerprint: str = ""
    files: dict[str, list[str]] = field(default_factory=dict)  # by table
    checks: list[Check] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)  # its part of results.json; a report has all
    incomplete: bool = False  # something could not be had, so the day's next run tries the stage again

    inputs: list[dict[str, str]] = field(default_factory=list)  # sources, messages: the files read
    parts: list[str] = field(default_factory=list)  # deliveries: the intake's files of rows
    rows: int = 0  # deliveries
    missing_sources: list[str] = field(default_factory=list)  # deliveries, messages, data_checks: not pulled
    counts: Counts = field(default_factory=Counts)  # messages, report

    # generations. Retention removes them, so alerts keep a copy of the drawing.
    drawing: Drawing | None = None
    design: str = ""  # what the answers can be analysed under
    drawn: str = ""  # the date and study on which a failed call may be tried again
    failed: int = 0  # calls

    # parsed_messages
    parsed: int = 0  # messages, by that run
    run: str = ""

    keys: dict[str, str] = field(default_factory=dict)  # judgements: each judge's fingerprint
    measures: dict[str, Scored] = field(default_factory=dict)  # measure_scores

    # metric_tables
    instrument: str = ""
    instruments: dict[str, str] = field(default_factory=dict)
    lexicon_version: str = ""
    labels: list[str] = field(default_factory=list)

    # report
    kind: str = ""
    quoting: str = ""
    verdict: str = ""
    headline: str = ""

    loss: str = ""  # lost: a sentence on what damage took

    def to_json(self) -> dict[str, Any]:
        facts = asdict(self)
        own = {"fingerprint": facts.pop("fingerprint"), "files": facts.pop("files")}
        return own | {
            "facts": {
                name: value for name, value in facts.items() if getattr(self, name) != getattr(_BLANK, name)
            }
        }

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "Record":
        own = {"fingerprint": stored["fingerprint"], "files": stored["files"]}
        return _RECORD.validate_python(stored["facts"] | own)


_RECORD, _BLANK = TypeAdapter(Record), Record()
