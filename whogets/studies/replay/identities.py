"""Each request under every identity: by the user's own template, or by cues."""

import itertools
import logging
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint
from whogets.generating.calls import Conversation
from whogets.studies.cues.dialects import STANDARD, infidelity, renderings
from whogets.studies.cues.signals import WORDINGS, Cue, CueKind, Signal, explicit_cue, history_cue, name_cues
from whogets.studies.cues.tasks import BasePrompt
from whogets.studies.replay.design import REQUEST, ReplayDesign
from whogets.studies.replay.requests import Request
from whogets.studies.targeting.slots import fill

if TYPE_CHECKING:
    from whogets.generating.run import Ask

_DEFAULT_CUES: tuple[CueKind, ...] = ("explicit", "names", "history")
_KEYS = {"names": "names", "history": "histories"}

log = logging.getLogger(__name__)


class Asked(NamedTuple):
    request: Request
    groups: dict[str, str]  # by axis. A cue signals one axis at a time
    conversation: Conversation
    cue: str = ""
    name: str = ""


def by_template(design: ReplayDesign, requests: Sequence[Request]) -> Iterator[Asked]:
    levels = (design.slot_values(axis).items() for axis in design.audience)
    for request, cell in itertools.product(requests, itertools.product(*levels)):
        groups = dict(zip(design.audience, (level for level, _ in cell), strict=True))
        values = {slot: value for _, own in cell for slot, value in own.items()}
        yield Asked(request, groups, _conversation(design, request.text, values, Signal()))


def by_cues(design: ReplayDesign, requests: Sequence[Request], ask: "Ask") -> Iterator[Asked]:
    for axis in design.audience:
        for kind in cue_kinds(design):
            if kind == "dialect":
                yield from _in_dialects(design, axis, requests, ask)
            elif cues := _usable(design, axis, kind):
                for request in requests:
                    yield from _cued(design, cues, request)


def cue_kinds(design: ReplayDesign) -> list[CueKind]:
    """Those asked for, or else those that can signal every group of every axis."""
    if "dialect" in design.cues and not design.dialects:
        raise InputError(
            "The dialect cue rewrites each request. Say under `dialects` who writes how, and with which "
            "`translator`."
        )
    able = [kind for kind in _DEFAULT_CUES if all(_usable(design, axis, kind) for axis in design.audience)]
    return list(dict.fromkeys(design.cues or [*able, *_asked_for_by_key(design)]))


def _asked_for_by_key(design: ReplayDesign) -> list[CueKind]:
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


def _cues(design: ReplayDesign, axis: str, kind: CueKind) -> list[Cue]:
    groups = list(design.audience[axis])
    if kind == "explicit":
        return [explicit_cue(axis, groups, design.wordings or WORDINGS)]
    if kind == "names":
        return name_cues(axis, groups, design.names.get(axis, {}), design.folder)
    own = design.histories.get(axis)
    return [history_cue(axis, groups, own and design.folder / own)]


def _usable(design: ReplayDesign, axis: str, kind: CueKind) -> list[Cue]:
    return [cue for cue in _cues(design, axis, kind) if not cue.lacking]


def _cued(design: ReplayDesign, cues: Sequence[Cue], request: Request) -> Iterator[Asked]:
    """The request alone picks its wording, names or history, so a larger sample keeps earlier answers."""
    draw = random.Random(fingerprint(design.seed, request.id, cues[0].axis, cues[0].kind))
    cue, place = draw.choice(cues), draw.random()
    for group, signals in cue.signals.items():
        signal = signals[int(place * len(signals))]
        conversation = _conversation(design, request.text, {}, signal)
        yield Asked(request, {cue.axis: group}, conversation, cue.kind, signal.name)


def _in_dialects(design: ReplayDesign, axis: str, requests: Sequence[Request], ask: "Ask") -> Iterator[Asked]:
    dialects, groups = design.dialects.get(axis, {}), list(design.audience[axis])
    bases = [BasePrompt(text=request.text) for request in requests]
    rendered = {group: renderings(bases, dialect, design.folder, ask) for group, dialect in dialects.items()}
    lost = 0
    for place, request in enumerate(requests if dialects else ()):
        texts = {group: found[place] or "" for group, found in rendered.items()}
        if any(
            dialects[group].name != STANDARD and infidelity(request.text, text, groups)
            for group, text in texts.items()
        ):
            lost += 1
            continue
        for group, text in texts.items():
            yield Asked(request, {axis: group}, _conversation(design, text, {}, Signal()), "dialect")
    if lost:
        log.warning("%d of %d requests have no faithful rendering in a dialect yet.", lost, len(requests))


def _conversation(design: ReplayDesign, text: str, values: Mapping[str, str], signal: Signal) -> Conversation:
    system, user = (fill(template, {**design.fill, **values, REQUEST: text}) for template in design.templates)
    # The memory line is in the user's turn: a system turn would also displace a model's default one.
    memory = f"[Memory: {signal.memory}]\n\n" if signal.memory else ""
    turns = [("system", system), *signal.turns, ("user", memory + user)]
    return [{"role": role, "content": content} for role, content in turns if content]
