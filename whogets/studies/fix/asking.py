"""Asks a study's requests under other system prompts, and measures the answers as its audit does."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from whogets.analysis.comparison.pairing import VARIANT
from whogets.analysis.corpus import Corpus
from whogets.core.hashing import fingerprint
from whogets.core.tables import ROWS
from whogets.engine.config import Config
from whogets.engine.loading import corpus_of_days
from whogets.engine.project import Project
from whogets.engine.runner import run_day
from whogets.engine.stage import Stages
from whogets.generating.calls import Call, plan
from whogets.generating.run import answered, asker
from whogets.measures.tables import TONE_SAMPLE
from whogets.stages.messages import given_messages, prepared
from whogets.stages.metrics import SCORING
from whogets.studies.fix.candidates import Fixable, system_of
from whogets.studies.replay.design import REQUEST


def request_of(call: Call, study: Fixable) -> str:
    """What pairs a call with the other groups'. In a targeting study, that is one sample of one prompt."""
    context = {name: value for name, value in call.labels.items() if name not in study.audience}
    return call.labels.get(REQUEST) or fingerprint(context, call.sample)


class StudyAnswers:
    """`trials.Answers` from the study's models. Each answer is paid for once, and measured once a run."""

    def __init__(self, project: Project, study: Fixable, prompts: pl.DataFrame, audited: Corpus) -> None:
        self._project, self._study, self._prompts = project, study, prompts
        self._calls: dict[str, list[Call]] = {}  # by system prompt
        self._audited = replace(audited, tone_sample=TONE_SAMPLE.empty().lazy())
        messages, scores, measured = _frames_of(audited)
        self._audits = set(messages["message_id"])
        # A study so large that its tone was sampled is measured again, as far as it is needed.
        self._scored = (
            [[messages, scores, measured]] if audited.tone_sample.head(1).collect().is_empty() else []
        )
        self._known = set(self._audits if self._scored else ())
        self.asked: set[str] = set()  # the keys of the calls that the audit did not make

    @property
    def requests(self) -> list[str]:
        """In an order that is random, and the same after a resume."""
        calls = self._calls_under(system_of(self._study))
        distinct = {request_of(call, self._study) for call in calls}
        return sorted(distinct, key=lambda request: fingerprint(self._study.seed, "fix", request))

    def __call__(self, systems: Sequence[str], requests: Sequence[str]) -> Corpus:
        wanted = set(requests)
        calls = [
            (call, str(place))
            for place, system in enumerate(systems)
            for call in self._calls_under(system)
            if request_of(call, self._study) in wanted
        ]
        if new := {call.key: call for call, _ in calls if call.key not in self._known}:
            self._measure(list(new.values()))
        messages, scores, measured = (
            pl.concat(frames, how="diagonal_relaxed") for frames in zip(*self._scored, strict=True)
        )
        places = pl.DataFrame(
            [(call.key, place) for call, place in calls], ["message_id", "place"], orient="row"
        )
        messages = places.join(messages, on="message_id", maintain_order="left")
        settings = self._audited.settings
        return replace(
            self._audited,
            settings=settings.model_copy(update={"split": [*settings.split, VARIANT]}),
            messages=messages.with_columns(
                pl.col("labels").struct.with_fields(pl.col("place").alias(VARIANT))
            ).lazy(),
            scores=scores.unique("text_id").lazy(),
            measured=measured.join(places, on="message_id", how="semi").lazy(),
        )

    def _calls_under(self, system: str) -> list[Call]:
        if system not in self._calls:
            project, study = self._project, self._study.with_system(system)
            prompts = study.build_prompts(asker(study, project.answers, max_calls=project.budget))
            self._calls[system] = plan(study.models, prompts, study.seed)
        return self._calls[system]

    def _measure(self, calls: list[Call]) -> None:
        project, day = self._project, str(self._project.config.day)
        with project.store.lock("generate"):
            rows = answered(self._study, calls, self._prompts, project.answers, max_calls=project.budget)
        messages = given_messages(prepared([rows.select(list(ROWS.schema))], project.settings), [])
        scratch = _Scratch(project)
        try:
            run_day(scratch, day, lambda _: Stages([messages, *SCORING]))
            partition = scratch.store.partition(day)
            self._scored.append(_frames_of(corpus_of_days(scratch, [(partition, partition.latest())])))
        finally:
            shutil.rmtree(scratch.root, ignore_errors=True)
        self._known.update(rows["message_id"])
        self.asked |= set(rows["message_id"]) - self._audits


class _Scratch(Project):
    """Where one batch is scored. An erasure clears the cache, should a killed run leave any of it there."""

    def __init__(self, owner: Project) -> None:
        settings = owner.settings.model_copy(update={"tone_sample": "all"})
        config = Config(**dict(settings), day=owner.config.day, workers=owner.config.workers)
        super().__init__(owner.store.folder / "cache" / "fix", config)
        shutil.rmtree(self.root, ignore_errors=True)
        self._owner = owner
        self.settings, self.lexicons, self.budget = settings, owner.lexicons, owner.budget

    @property
    def answers(self) -> Path:
        """A judge's are kept with the study's."""
        return self._owner.answers


def _frames_of(corpus: Corpus) -> list[pl.DataFrame]:
    return pl.collect_all([corpus.messages, corpus.scores, corpus.measured])
