"""`replay` in whogets.yaml: a replay that draws its requests from each day of that project."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import polars as pl

from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint
from whogets.core.tables import MESSAGES
from whogets.core.validation import read_yaml, validate
from whogets.engine.config import CONFIG_NAME
from whogets.engine.project import Project
from whogets.engine.store.partition import Store
from whogets.settings import Cleaning, Comparing, Scoring
from whogets.studies.replay import SOURCE
from whogets.studies.replay.identities import asked_for_by_key, cue_kinds
from whogets.studies.replay.requests import Request, logged_on, sample_requests
from whogets.studies.replay.study import ReplayStudy

# Under each cue, a night. With fewer, a gap of 1 SD often takes more than three nights to alert.
ENOUGH_REQUESTS = 75
_OF_THE_LOGS_ALONE = {"reference", "match_requests", "measures", "lexicon"}


class NightlyReplay(ReplayStudy):
    stratum: ClassVar[dict[str, str]] = SOURCE

    @cached_property
    def sampled(self) -> list[Request]:
        """Only a day has a sample. See `on`."""
        return []

    def on(self, day: str) -> Self:
        """With as many of that day's requests as `max_calls` pays for."""
        partition = Store(self.requests[0]).partition(day)
        logged = logged_on(MESSAGES.filled(partition.scan(partition.published()["messages"], "messages")))
        size = self.sample if "sample" in self.model_fields_set else self.max_calls or self.sample
        requests = sample_requests(logged, self.extent, size, [self.seed, day])
        if not requests:
            raise InputError(
                f"The logs of {day} hold no requests to replay. Log what the model was asked, or name its "
                f"column under `prompt` in {CONFIG_NAME}."
            )
        study, calls = self.model_copy(), 0
        study.sampled = []
        for request in requests:
            calls += self.calls_for(len(request.user_turns))
            if self.max_calls is None or calls <= self.max_calls:
                study.sampled.append(request)
        return study

    def calls_for(self, user_turns: int) -> int:
        """Of one request, at most: its answers, their judgements and its translations."""
        translators = sum(bool(own.translator) for axis in self.dialects.values() for own in axis.values())
        return self._answers_and_judgements + translators * user_turns

    @cached_property
    def _answers_and_judgements(self) -> int:
        return self.answers_a_request * (1 + sum(bool(own.judge) for own in self.audit_settings().measures))

    def asked(self, prompts: pl.DataFrame) -> str:
        """Its requests are new each night, so only an edit of the design counts."""
        ignored = {"models", "requests", "sample", "samples", "seed", "max_calls", "audit", "system_file"}
        return fingerprint(
            self.model_dump(mode="json", exclude=ignored, exclude_defaults=True), self.templates
        )

    def sampling(self) -> str:
        sizes = self.model_dump(include={"sample", "samples", "seed", "max_calls"})
        return fingerprint(self.asked(pl.DataFrame()), sizes, len(self.models))


def load_nightly(logs: Project) -> NightlyReplay:
    """From the keys under `replay`, or from the study file that it names, whose `requests` do not count."""
    given, folder, place = logs.config.replay, logs.root, f"`replay` in {CONFIG_NAME}"
    if isinstance(given, Path):
        path = logs.root / given
        given, folder, place = read_yaml(path), path.resolve().parent, str(path)
    elif given and (NightlyReplay.names_requests(given) or given.keys() & {"days", "column"}):
        raise InputError(
            f"{place} asks each day's own requests. Remove `requests`, `days` and `column` there."
        )
    if not isinstance(given, dict):
        raise InputError(f"{place} must hold a replay's keys, such as `models` and `audience`.")
    keys = given if NightlyReplay.names_requests(given) else given | {"requests": str(logs.root)}
    study = validate(NightlyReplay, keys, place).located_in(folder)
    study.requests, study.days, study.audit = [logs.root], None, _shared_settings(logs) | study.audit
    study = _with_affordable_cues(study)
    least = study.audit_settings().thresholds.min_group * study.calls_for(1)
    if study.max_calls is not None and study.max_calls < least:
        raise InputError(
            f"{place}: each request takes {study.calls_for(1)} calls, so `max_calls` pays for too few. "
            f"Raise it to at least {least}."
        )
    return study


def _with_affordable_cues(study: NightlyReplay) -> NightlyReplay:
    """Leaves out the last of the default cues, until `max_calls` pays for enough requests under the rest."""
    if study.cues or study.by_template or study.max_calls is None or "sample" in study.model_fields_set:
        return study
    cues, wanted = cue_kinds(study), asked_for_by_key(study)
    optional = [kind for kind in cues[1:] if kind not in wanted]
    budget, calls_a_cue = study.max_calls, study.model_copy().calls_for(1) / len(cues)
    while optional and ENOUGH_REQUESTS * calls_a_cue * len(cues) > budget:
        cues.remove(optional.pop())
    return study.model_copy(update={"cues": cues})


def _shared_settings(logs: Project) -> dict[str, Any]:
    """The replay is measured as the logs are, but for measures that need their columns or cost calls."""
    names = {name for group in (Cleaning, Scoring, Comparing) for name in group.model_fields}
    settings = logs.settings
    free = [own for own in settings.measures if not (own.column or own.judge)]
    return settings.model_dump(include=names - _OF_THE_LOGS_ALONE, exclude_defaults=True) | {
        "lexicon": logs.lexicon_files,
        "measures": [own.model_dump(exclude={"labels"}, exclude_defaults=True) for own in free],
    }
