"""whogets.yaml: an audit's settings, plus where its messages come from and how it is run."""

import re
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from whogets.columns import Paths, Reading
from whogets.core.validation import Strict
from whogets.engine.source_settings import RemoteSource, Sources
from whogets.settings import Cleaning, Comparing, Scoring, Settings

CONFIG_NAME = "whogets.yaml"
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class Celery(Strict):
    """The addresses can hold passwords, so the file names the environment variables that hold them."""

    broker_env: str = "WHOGETS_BROKER_URL"
    storage_env: str = "WHOGETS_POSTGRES_URL"
    shards: int = Field(8, ge=1, le=256)
    wait_seconds: float = Field(45, gt=0)  # for a worker, Redis or PostgreSQL to come back


class Design(Strict):
    """The study that the messages come from, if any."""

    study: Path | None = None
    kind: Literal["targeting", "cues", "personas"] = "targeting"
    fix: bool = False  # `whogets fix` sets it: after the audit, search the system prompt for the cause


class Watching(Strict):
    """How the history looks across days."""

    window_days: int = Field(28, ge=1)
    freshness_days: int = Field(2, ge=1)
    retention_days: int | None = Field(None, ge=1)
    false_alerts_per_year: float = Field(0.05, gt=0, lt=1)


class Running(Strict):
    """Where files are found, when and where work is done, and who hears of it.

    No stored result depends on these values. What a stage reads at these places is in its plan.
    """

    # A one-off audit or study has a `day`, its only partition. A nightly project has none.
    day: str | None = Field(None, pattern=r"^\d{4}-\d\d-\d\d$")
    files: Paths = []
    sources: Sources = ["inbox"]
    baseline: Path | None = None
    replay: dict[str, Any] | Path | None = None  # a replay's keys, or its file. It has a store of its own
    schedule: str = "0 2 * * *"
    webhook: str | list[str] | None = None
    heartbeat: str | None = None
    report_url: str | None = Field(None, pattern=r"^(https?|file)://\S+$")  # where reports/ is served
    quiet_days: list[str] = []  # weekdays and dates on which few messages, or none, are expected
    logs_due_hours: float = Field(0, ge=0)  # after a day's end
    max_run_hours: float = Field(6, gt=0, le=1000)
    workers: int | None = Field(None, ge=1)
    celery: Celery | None = None

    @property
    def remote_sources(self) -> list[RemoteSource]:
        return [source for source in self.sources if isinstance(source, RemoteSource)]

    @field_validator("schedule")
    @classmethod
    def _five_fields(cls, schedule: str) -> str:
        if len(schedule.split()) != 5:
            raise ValueError("give a cron schedule of five fields, such as '0 2 * * *' for 02:00 each night")
        return schedule

    @field_validator("quiet_days", mode="before")
    @classmethod
    def _weekdays_or_dates(cls, given: Any) -> list[str]:
        days = []
        for entry in given if isinstance(given, list) else [given]:
            word = str(entry).strip().lower()
            named = [day for day in WEEKDAYS if len(word) >= 3 and day.startswith(word)]
            try:
                days += named or [date.fromisoformat(word).isoformat()]
            except ValueError:
                raise ValueError(f"{word!r} is no weekday or date; write [sunday, 2026-12-25]") from None
        return days

    @field_validator("webhook", "heartbeat")
    @classmethod
    def _url_or_variable(cls, given: str | list[str] | None, info: ValidationInfo) -> str | list[str] | None:
        scheme = "https?" if info.field_name == "heartbeat" else "[a-z0-9]+"
        for address in given if isinstance(given, list) else filter(None, [given]):
            if not re.match(rf"\$|{scheme}://", address):
                mail = " E-mail is mailtos://USER:PASSWORD@SERVER?to=ADDRESS" * ("@" in address)
                raise ValueError(f"give a URL, or $NAME of an environment variable that holds it.{mail}")
        return given


OF_FINDINGS = (Design, Reading, Cleaning, Scoring, Comparing)  # the groups that a day's findings depend on


class Config(Running, Watching, Design, Settings):
    def settings_from(self, root: Path) -> Settings:
        """The audit's own settings, with paths taken from the project's folder."""
        values: dict[str, Any] = {name: getattr(self, name) for name in Settings.model_fields}
        values["keep_calls"] |= bool(self.replay)
        return with_paths_from(Settings(**values), root)

    @model_validator(mode="after")
    def _replays_logs(self) -> Self:
        if self.replay and (self.study or self.day):
            raise ValueError("`replay` is for a nightly project of logs. Remove it, or run it as a study")
        return self


def with_paths_from(settings: Settings, root: Path) -> Settings:
    changes: dict[str, Any] = {"lexicon": [root / path for path in settings.lexicon]}
    changes["measures"] = [measure.found_from(root) for measure in settings.measures]
    if settings.agency_lexicon:
        changes["agency_lexicon"] = root / settings.agency_lexicon
    if side := settings.side_table:
        changes["side_table"] = side.model_copy(update={"file": root / side.file})
    for name in ("parser", "formality_model", "emotion_model", "vectors"):
        # These are a model's name, unless a file or folder of that name is there.
        if (value := getattr(settings, name)) and (root / value).exists():
            changes[name] = str(root / value)
    return settings.model_copy(update=changes)
