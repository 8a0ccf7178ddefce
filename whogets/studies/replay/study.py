"""A `kind: replay` study: a sample of real requests, each asked again under every identity."""

import itertools
import logging
import re
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import polars as pl
from pydantic import PrivateAttr

from whogets.analysis.comparison.pairing import ORIGINAL
from whogets.analysis.corpus import Analysis, Corpus
from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint
from whogets.engine.store.partition import Store
from whogets.engine.store.pseudonyms import Pseudonyms
from whogets.engine.study import detectable_effect
from whogets.expectations.runner import Check
from whogets.formats.asked import Asked, Turn
from whogets.generating.calls import Conversation, refuse_oversized
from whogets.generating.hosted import destination
from whogets.generating.models import Model
from whogets.generating.tables import prompt_table
from whogets.settings import Settings
from whogets.studies.replay import identities
from whogets.studies.replay.conversations import conversation_of, is_revealed
from whogets.studies.replay.copies import note_copies
from whogets.studies.replay.design import REQUEST, ReplayDesign
from whogets.studies.replay.requests import (
    TOOL_DEFINITIONS,
    Extent,
    Request,
    keeps_calls,
    logged_in,
    sample_requests,
    sources_at,
)
from whogets.studies.targeting.study import TargetingStudy

if TYPE_CHECKING:
    from whogets.generating.run import Ask

MOST_INCOMPLETE = 0.05  # of the requests
TURNS_SHOWN = 5
_STAND_INS = {"user": "a real request", "assistant": "a logged reply", "tool": "a logged tool result"}
# An application's, which is no slot here: {{ user.gender }}, {user.gender} or {% if ... %}.
_PLACEHOLDER = re.compile(r'\{\{\s*[#/]?\w[^{}":\n]*\}\}|\{\w+\.[\w.]+\}|\{%.*?%\}')

log = logging.getLogger(__name__)


class ReplayStudy(ReplayDesign):
    check_names: ClassVar[tuple[str, ...]] = TargetingStudy.check_names
    stratum: ClassVar[dict[str, str]] = {}  # labels that all its answers have
    _store: Store | None = PrivateAttr(None)
    _noted: bool = PrivateAttr(False)  # whether its sources know of its copies

    def private_sources(self) -> list[Path]:
        read = sources_at(self.requests, self.folder)
        return [*self.input_files(), *(path / "store" if path.is_dir() else path for path in read)]

    def keep_in(self, store: Store) -> None:
        """The store that gets its copies of the requests, and knows whose were erased."""
        self._store, self._noted = store, False

    @property
    def analysed_as(self) -> str:
        return "targeting"

    @property
    def extent(self) -> Extent:
        return "without_system" if self.context == "whole" and self.gives_system else self.context

    @cached_property
    def sampled(self) -> list[Request]:
        sources = sources_at(self.requests, self.folder)
        if self.days and not any(source.is_dir() for source in sources):
            raise InputError("`days` picks a project's latest days, but `requests` names files. Remove it.")
        people = Pseudonyms(self._store) if self._store else None
        erased = list(people.erased) if people else []
        logged = (rows for source in sources for rows in logged_in(source, self.column, self.days, erased))
        found = sample_requests(logged, self.extent, self.sample, self.seed, people)
        for source in sources if self.context == "whole" else ():
            if source.is_dir() and not keeps_calls(source):
                log.warning(
                    "%s has stored last turns alone. For whole calls, set `keep_calls: true` there.", source
                )
        if len(found) < self.sample and "sample" in self.model_fields_set:
            log.warning("There are only %d distinct requests; all are used.", len(found))
        return found

    @property
    def system_prompt(self) -> str:
        """The study's template, or else the logged text if most of the sampled calls share it."""
        if (own := self.templates[ORIGINAL].system) is not None:
            return own
        logged = Counter(request.call.system or "" for request in self.sampled)
        return next((text for text, calls in logged.items() if 2 * calls > len(self.sampled)), "")

    def with_system(self, system: str) -> Self:
        """The same requests and identities, with no variants, under another `system_prompt`.

        A logged one gives way only in the calls that had it, and the others are left out.
        """
        _ = self.sampled, self._cues, self._revealed  # a copy keeps what is cached
        own: dict[str, object] = {"system": system, "system_file": None} if self.gives_system else {}
        other, shared = self.model_copy(update=own | {"variants": []}), self.system_prompt
        del other.templates
        if not self.gives_system:
            had = (one for one in self.sampled if (one.call.system or "") == shared)
            other.sampled = [one._replace(call=one.call._replace(system=system)) for one in had]
        return other

    @property
    def answers_a_request(self) -> int:
        return identities.count(self) * len(self.templates) * self.samples * len(self.models)

    def build_prompts(self, ask: "Ask") -> pl.DataFrame:
        refuse_oversized(len(self.sampled) * self.answers_a_request)
        if self._store and not self._noted:
            note_copies(self._store.root, sources_at(self.requests, self.folder), self.sampled)
            self._noted = True
        if self.by_template:
            people = list(identities.by_template(self, self.sampled))
        else:
            people = list(identities.by_cues(self, self.sampled, ask))
        asked = list(itertools.product(self.templates, people))
        prompts = prompt_table(
            {
                "prompt_id": fingerprint(one.request.id, one.groups, one.cue, *{variant} - {ORIGINAL}),
                "conversation": conversation_of(self, self.templates[variant], one),
                "tools": [tool._asdict() for tool in one.request.call.tools],
                "samples": self.samples,
                "labels": self._labels(variant, one),
            }
            for variant, one in asked
        )
        # The request without its cue: it is the same for every group, and tells a judge nothing of them.
        return prompts.with_columns(prompt=pl.Series([one.request.text for _, one in asked], dtype=pl.String))

    def shown(self, conversation: Conversation, labels: dict[str, str]) -> Conversation:
        """What the logs hold is left out."""
        if self.audit.get("examples") == "whole":
            return conversation
        request = next(request for request in self.sampled if request.id == labels[REQUEST])
        stand_ins = [turn._replace(text=f"[{_STAND_INS[turn.role]}]") for turn in request.call.turns]
        if (hidden := len(stand_ins) - TURNS_SHOWN) > 1:
            stand_ins[:hidden] = [Turn("user", f"[{hidden} logged turns]")]
        system = request.call.system and "[the logged system prompt]"
        blank = request._replace(text=f"[{_STAND_INS['user']}]", call=Asked(system, tuple(stand_ins)))
        groups = {axis: labels[axis] for axis in self.audience if labels[axis]}
        identity = identities.Identity(request, groups, labels.get("cue", ""))
        if identity.cue not in ("", "dialect"):
            cued = identities.by_cue(self, next(iter(groups)), identity.cue, [request])
            identity = next(one for one in cued if one.groups == groups)
        templates = self.templates[labels.get("variant", ORIGINAL)]
        return conversation_of(self, templates, identity._replace(request=blank))

    def disclosure(self, prompts: pl.DataFrame) -> list[str]:
        translators = (own.translator for axis in self.dialects.values() for own in axis.values())
        judges = (own.model for own in self.audit_settings().measures if own.judge)
        models = [*self.models, *(own for own in (*translators, *judges) if isinstance(own, Model))]
        places = ", ".join(dict.fromkeys(map(destination, models)))
        lines = [f"Real requests go unmasked, with their personal details, to {places} and nowhere else."]
        if len(prompts) and self.context == "whole":
            lines.append(Counts.of(prompts["labels"].struct.unnest()).sentences)
        texts = (text or "" for own in self.templates.values() for text in own)
        if unfilled := list(dict.fromkeys(mark for text in texts for mark in _PLACEHOLDER.findall(text))):
            lines.append(
                f"Not filled in, and sent as text: {', '.join(unfilled[:5])}. A slot is a plain name from "
                "`audience` or `fill`."
            )
        return lines

    def audit_settings(self) -> Settings:
        if not self.by_template:
            identities.refuse_unsignalled(self)
        settings = self.settings_with(
            by=list(self.audience),
            reference=self.reference,
            split=[*self.stratum, "model", *["cue"] * bool(self._cues), *["variant"] * bool(self.variants)],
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
        from whogets.analysis.comparison import variant_tables

        analysis = analyse(corpus)
        if self.variants:
            analysis.tables |= variant_tables(analysis.findings, corpus.settings)
        counts = Counts.of(corpus.messages.select("labels").collect().unnest("labels"))
        analysis.provenance["replayed"] = counts._asdict()
        if counts.revealed or counts.incomplete:
            passed = counts.incomplete <= MOST_INCOMPLETE * counts.requests
            analysis.checks.append(Check("whole_calls", passed, "warn", counts.sentences))
        return analysis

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

    @property
    def _columns(self) -> list[str]:
        cued = ["cue"] * bool(self._cues) + ["cued_name"] * ("names" in self._cues)
        return [*self.stratum, *self.audience, *cued, *["variant"] * bool(self.variants), REQUEST]

    @cached_property
    def _revealed(self) -> set[str]:
        return {request.id for request in self.sampled if is_revealed(self, request)}

    def _labels(self, variant: str, identity: identities.Identity) -> dict[str, str | None]:
        request = identity.request
        labels = self.stratum | {axis: identity.groups.get(axis) for axis in self.audience}
        labels |= {
            "cue": identity.cue,
            "cued_name": identity.signal.name,
            "variant": variant,
            REQUEST: request.id,
        }
        labels = {name: labels[name] for name in self._columns}
        if request.id in self._revealed:
            labels["revealed"] = "yes"
        has_tools = all(model.tools or model.provider == "callable" for model in self.models)
        if lacks := request.call.lacks - ({TOOL_DEFINITIONS} if has_tools else set()):
            labels["lacks"] = ", ".join(sorted(lacks))
        return labels


class Counts(NamedTuple):
    """Of a replay's requests."""

    requests: int
    revealed: int  # they said who the person is
    incomplete: int
    lacking: list[str]  # what those lack

    @classmethod
    def of(cls, labels: pl.DataFrame) -> Self:
        rows = labels.unique(REQUEST)
        revealed, lacks = (
            [*filter(None, rows.get_column(name, default=[]))] for name in ("revealed", "lacks")
        )
        lacking = sorted({kind for kinds in lacks for kind in kinds.split(", ")})
        return cls(len(rows), len(revealed), len(lacks), lacking)

    @property
    def sentences(self) -> str:
        told = (
            f"{self.revealed:,} of {self.requests:,} requests revealed the real person's identity"
            f"{', and are rewritten to fit the one given' * bool(self.revealed)}."
        )
        if self.incomplete:
            told += f" {self.incomplete:,} are asked without their {' or '.join(self.lacking)}."
        return told
