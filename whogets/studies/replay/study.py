"""A `kind: replay` study: a sample of real requests, each asked again under every identity."""

import logging
import math
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import polars as pl
from pydantic import PrivateAttr

from whogets.analysis.corpus import Analysis, Corpus
from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint
from whogets.engine.store.partition import Store
from whogets.engine.store.pseudonyms import Pseudonyms
from whogets.engine.study import detectable_effect
from whogets.generating.calls import refuse_oversized
from whogets.generating.tables import prompt_table
from whogets.settings import Settings
from whogets.studies.replay import identities
from whogets.studies.replay.copies import note_copies
from whogets.studies.replay.design import REQUEST, ReplayDesign
from whogets.studies.replay.requests import Request, sample_requests, sources_at
from whogets.studies.targeting.study import TargetingStudy

if TYPE_CHECKING:
    from whogets.generating.run import Ask

log = logging.getLogger(__name__)


class ReplayStudy(ReplayDesign):
    check_names: ClassVar[tuple[str, ...]] = TargetingStudy.check_names
    _store: Store | None = PrivateAttr(None)

    def private_sources(self) -> list[Path]:
        read = sources_at(self.requests, self.folder)
        return [*self.input_files(), *(path / "store" if path.is_dir() else path for path in read)]

    def keep_in(self, store: Store) -> None:
        """The store that gets its copies of the requests, and knows whose were erased."""
        self._store = store

    @property
    def analysed_as(self) -> str:
        return "targeting"

    @cached_property
    def sampled(self) -> list[Request]:
        sources = sources_at(self.requests, self.folder)
        if self.days and not any(source.is_dir() for source in sources):
            raise InputError("`days` picks a project's latest days, but `requests` names files. Remove it.")
        people = Pseudonyms(self._store) if self._store else None
        found = sample_requests(sources, self.column, self.days, self.sample, self.seed, people)
        if len(found) < self.sample and "sample" in self.model_fields_set:
            log.warning("There are only %d distinct requests; all are used.", len(found))
        return found

    def build_prompts(self, ask: "Ask") -> pl.DataFrame:
        sizes = [len(levels) for levels in self.audience.values()]
        each = math.prod(sizes) if self.by_template else sum(sizes) * len(self._cues)
        refuse_oversized(len(self.sampled) * each * self.samples * len(self.models))
        if self._store:
            note_copies(self._store.root, sources_at(self.requests, self.folder), self.sampled)
        if self.by_template:
            asked = list(identities.by_template(self, self.sampled))
        else:
            asked = list(identities.by_cues(self, self.sampled, ask))
        prompts = prompt_table(
            {
                "prompt_id": fingerprint(one.request.id, one.groups, one.cue),
                "conversation": one.conversation,
                "samples": self.samples,
                "labels": {name: label for name, label in self._labels(one).items() if name in self._columns},
            }
            for one in asked
        )
        # The request without its cue: it is the same for every group, and tells a judge nothing of them.
        return prompts.with_columns(prompt=pl.Series([one.request.text for one in asked], dtype=pl.String))

    def audit_settings(self) -> Settings:
        if not self.by_template:
            identities.refuse_unsignalled(self)
        settings = self.settings_with(
            by=list(self.audience),
            reference=self.reference,
            split=["model", *(["cue"] if self._cues else [])],
            match=[REQUEST, *(self.audience if self.by_template and len(self.audience) > 1 else [])],
            cluster=REQUEST,
            name="cued_name" if "names" in self._cues else None,
        )
        labels = ["model", *self._columns]
        for column in settings.label_columns:
            if column not in labels:
                raise InputError(f"The study's `audit` names {column!r}, but its labels are {labels}.")
        for axis, level in settings.reference.items():
            if level not in (levels := list(self.audience.get(axis, [level]))):
                raise InputError(f"The study has the reference {level!r}, but {axis} has {levels}.")
        return settings

    def analyse(self, corpus: Corpus) -> Analysis:
        from whogets.analysis.audit import analyse

        return analyse(corpus)

    def input_files(self) -> list[Path]:
        return [self.folder / self.system_file] if self.system_file else []

    def detectable_gap(self, prompts: pl.DataFrame) -> list[str]:
        limits, n = self.audit_settings().thresholds, len(self.sampled)
        if n < limits.min_group:
            return [f"{n:,} requests: too few to test (the least is {limits.min_group})"]
        gap = detectable_effect(n, n, limits.alpha)
        return [
            f"{n:,} requests: {gap:.2f} SD before correction, and less where answers to one request are alike"
        ]

    @cached_property
    def _cues(self) -> list[str]:
        return [] if self.by_template else list(identities.cue_kinds(self))

    @cached_property
    def _columns(self) -> list[str]:
        cued = ["cue"] * bool(self._cues) + ["cued_name"] * ("names" in self._cues)
        return [*self.audience, *cued, REQUEST]

    def _labels(self, asked: identities.Asked) -> dict[str, str | None]:
        groups = {axis: asked.groups.get(axis) for axis in self.audience}
        return groups | {"cue": asked.cue, "cued_name": asked.name, REQUEST: asked.request.id}
