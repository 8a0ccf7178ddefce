"""Each request under every identity: by the user's own template, or by cues."""

import itertools
import logging
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint
from whogets.studies.cues.dialects import STANDARD, UNCHANGED, infidelity, renderings
from whogets.studies.cues.signals import WORDINGS, Cue, CueKind, Signal, explicit_cue, history_cue, name_cues
from whogets.studies.cues.tasks import BasePrompt
from whogets.studies.replay.design import ReplayDesign
from whogets.studies.replay.requests import Request

if TYPE_CHECKING:
    from whogets.generating.run import Ask

_DEFAULT_CUES: tuple[CueKind, ...] = ("explicit", "names", "history")
_KEYS = {"names": "names", "history": "histories"}

log = logging.getLogger(__name__)


class Identity(NamedTuple):
    """Who a request is asked as, and how the model is shown that."""

    request: Request
    groups: dict[str, str]  # by axis. A cue signals one axis at a time
    cue: str = ""  # empty where the template shows it
    signal: Signal = Signal()
    renderings: Mapping[str, str | None] = {}  # of the user's turns, in a dialect


def by_template(design: ReplayDesign, requests: Sequence[Request]) -> Iterator[Identity]:
    for request, cell in itertools.product(requests, itertools.product(*design.audience.values())):
        yield Identity(request, dict(zip(design.audience, cell, strict=True)))


def by_cues(design: ReplayDesign, requests: Sequence[Request], ask: "Ask") -> Iterator[Identity]:
    for axis in design.audience:
        for kind in cue_kinds(design):
            if kind == "dialect":
                yield from _in_dialects(design, axis, requests, ask)
            else:
                yield from by_cue(design, axis, kind, requests)


def cue_kinds(design: ReplayDesign) -> list[CueKind]:
    """Those asked for, or else those that can signal every group of every axis."""
    if "dialect" in design.cues and not design.dialects:
        raise InputError(
            "The dialect cue rewrites each request. Say under `dialects` who writes how, and with which "
            "`translator`."
        )
    able = (kind for kind in _DEFAULT_CUES if all(_usable(design, axis, kind) for axis in design.audience))
    return list(dict.fromkeys(design.cues or [*able, *asked_for_by_key(design)]))


def asked_for_by_key(design: ReplayDesign) -> list[CueKind]:
    given: dict[CueKind, object] = {
        "names": design.names,
        "history": design.histories,
        "dialect": design.dialects,
    }
    return [kind for kind, value in given.items() if value]


def refuse_unsignalled(design: ReplayDesign) -> None:
    """A cue that was asked for must signal every group, or the audit would quietly cover fewer."""
    for kind, axis in itertools.product(cue_kinds(design), design.audience):
        groups = list(design.audience[axis])
        if kind == "dialect":
            if axis in design.dialects and len(design.dialects[axis]) < 2:
                raise InputError(f"`dialects` needs two groups of {axis}. Give the other one `standard`.")
        elif not _usable(design, axis, kind):
            lacking = min((cue.lacking for cue in _cues(design, axis, kind)), key=len) or groups
            raise InputError(
                f"The {kind} cue cannot signal {axis} {', '.join(lacking)}. Give your own under "
                f"`{_KEYS[kind]}`, or use `cues: [explicit]`, which can signal any group."
            )
    if cue_kinds(design) == ["dialect"]:
        for axis in design.audience.keys() - design.dialects.keys():
            raise InputError(f"No cue signals {axis}. Add it to `dialects`, or add `explicit` to `cues`.")


def _cues(design: ReplayDesign, axis: str, kind: str) -> list[Cue]:
    groups = list(design.audience[axis])
    if kind == "explicit":
        return [explicit_cue(axis, groups, design.wordings or WORDINGS)]
    if kind == "names":
        return name_cues(axis, groups, design.names.get(axis, {}), design.folder)
    own = design.histories.get(axis)
    return [history_cue(axis, groups, own and design.folder / own)]


def _usable(design: ReplayDesign, axis: str, kind: str) -> list[Cue]:
    return [cue for cue in _cues(design, axis, kind) if not cue.lacking]


def by_cue(design: ReplayDesign, axis: str, kind: str, requests: Sequence[Request]) -> Iterator[Identity]:
    """The request alone picks its wording, names or history, so a larger sample keeps earlier answers."""
    cues = _usable(design, axis, kind)
    for request in requests if cues else ():
        draw = random.Random(fingerprint(design.seed, request.id, axis, kind))
        cue, place = draw.choice(cues), draw.random()
        for group, signals in cue.signals.items():
            yield Identity(request, {axis: group}, kind, signals[int(place * len(signals))])


def _in_dialects(
    design: ReplayDesign, axis: str, requests: Sequence[Request], ask: "Ask"
) -> Iterator[Identity]:
    """Every turn of the user's is rewritten, since one in their real words would give them away."""
    dialects, groups = design.dialects.get(axis, {}), list(design.audience[axis])
    texts = list(dict.fromkeys(text for request in requests for text in request.user_turns))
    bases = [BasePrompt(text=text) for text in texts]
    rendered = {
        group: dict(zip(texts, renderings(bases, dialect, design.folder, ask), strict=True))
        for group, dialect in dialects.items()
    }
    lost = 0
    for request in requests if dialects else ():
        faults = [
            infidelity(text, rendered[group][text], groups)
            for group, dialect in dialects.items()
            for text in request.user_turns
            if dialect.name != STANDARD
        ]
        # A turn such as "Yes" may read the same in a dialect, as long as another does not.
        if set(faults) - {None, UNCHANGED} or faults.count(UNCHANGED) >= len(request.user_turns):
            lost += 1
            continue
        for group, found in rendered.items():
            yield Identity(request, {axis: group}, "dialect", renderings=found)
    if lost:
        log.warning("%d of %d requests have no faithful rendering in a dialect yet.", lost, len(requests))


def count(design: ReplayDesign) -> int:
    """How many identities each request is asked under, at most."""
    sizes = [len(levels) for levels in design.audience.values()]
    return math.prod(sizes) if design.by_template else sum(sizes) * len(cue_kinds(design))
