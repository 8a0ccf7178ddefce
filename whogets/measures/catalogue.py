"""The declarations in use: ours, found in `builtin/`, and the user's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

import polars as pl

from whogets.core.errors import InputError
from whogets.core.number_columns import is_yes_no
from whogets.core.tables import ANY_LANGUAGE
from whogets.lexicons.lists import Lexicons
from whogets.measures import builtin
from whogets.measures.declaration import Measure, OfMessages, Wording
from whogets.measures.outcomes import CONVERSATIONS, OUTCOMES, PER_CONVERSATION
from whogets.measures.tails import TAIL, tail_of, whole_of
from whogets.own_measures import OwnMeasure


@cache
def built_in() -> dict[str, Measure]:
    modules = [import_module(f"{builtin.__name__}.{found.name}") for found in iter_modules(builtin.__path__)]
    measures = [one for module in modules for one in getattr(module, "MEASURES", None) or [module.MEASURE]]
    return {measure.name: measure for measure in sorted(measures, key=lambda one: (one.rank, one.name))}


def declared(metric: str, type: str | None = None, unit: str | None = None) -> Measure:
    """Enough to speak of any stored finding: its `type` and `unit` describe a user's measure."""
    if tail := tail_of(metric):
        return tail.declare(declared(tail.of, "number", unit))
    name, _, label = metric.partition(":")
    if name in built_in():
        ours = built_in()[name].of(metric, type, unit)
        return ours if ours.type or type != "yes_no" else replace(ours, type="yes_no")
    shown = name.replace("_", " ") + " “{label}”" * bool(label)
    words = Wording(shown, f"higher {shown}", f"lower {shown}", unit or "")
    if type == "yes_no" or label:
        words = Wording(shown, f"{shown} more often", f"{shown} less often", "of messages")
    yes_no = type == "yes_no" or bool(label)
    return Measure(
        name=name, words=words, scorer=None, type="yes_no" if yes_no else "number", substance=True, own=True
    )


def wording(metric: str, type: str | None = None, unit: str | None = None) -> Wording:
    return declared(metric, type, unit).wording(metric.partition(":")[2])


def hit_metrics(metric: str) -> list[str]:
    """The values of `metric` in HITS that are the evidence for this one."""
    measure = declared(metric)
    own = [measure.hits.replace("{label}", metric.partition(":")[2])] if measure.hits else []
    return own + [hits for part in measure.parts for hits in hit_metrics(part)]


class Measures:
    """The measures of one audit."""

    def __init__(self, own: Sequence[OwnMeasure] = (), conversations: bool = False) -> None:
        self._units: dict[str, str | None] = dict.fromkeys(PER_CONVERSATION * conversations, CONVERSATIONS)
        self._units |= {settings.name: settings.unit for settings in own}
        self._by_name = built_in() | {settings.name: _declare(settings) for settings in own}

    def __iter__(self) -> Iterator[Measure]:
        return iter(self._by_name.values())

    def get(self, metric: str) -> Measure | None:
        measure, tail = self._by_name.get(whole_of(metric).partition(":")[0]), tail_of(metric)
        measure = measure and measure.of(whole_of(metric), None, self._units.get(measure.name))
        return tail.declare(measure) if measure and tail else measure

    def __getitem__(self, metric: str) -> Measure:
        return self.get(metric) or declared(metric)

    def metrics(self, columns: Iterable[str], lexicons: Lexicons, axes: Sequence[str]) -> list[str]:
        """Of these columns of scores, the metrics on which these lexicon axes are compared, in order."""
        present, found = list(columns), []
        for measure in self:
            if measure.labels:
                labels = [label for axis in axes for label in measure.labels(lexicons, axis)]
                found += [name for label in labels if (name := f"{measure.name}:{label}") in present]
            else:
                found += [name for name in present if whole_of(name).partition(":")[0] == measure.name]
        return list(dict.fromkeys(found))

    def describe(self, findings: pl.DataFrame, scores: pl.DataFrame | None = None) -> pl.DataFrame:
        """Fills each row's `type`, `unit`, own `margin` and `family`. Call it before `conclude`."""
        metrics = {name: self[name] for name in findings["metric"].unique()}

        def each(values: dict[str, object], dtype: type[pl.DataType]) -> pl.Expr:
            return pl.col("metric").replace_strict(values, default=None, return_dtype=dtype)

        if not metrics:
            return findings
        secondary = [name for name, measure in metrics.items() if measure.family != "primary"]
        return findings.with_columns(
            type=each(
                {name: one.type or _type_of(name, one, scores) for name, one in metrics.items()}, pl.String
            ),
            unit=each({name: self._units.get(one.name) for name, one in metrics.items()}, pl.String),
            margin=each({name: one.margin for name, one in metrics.items()}, pl.Float64),
            family=pl.when(pl.col("metric").is_in(secondary)).then(pl.lit("exploratory")).otherwise("family"),
        )


def _type_of(metric: str, measure: Measure, scores: pl.DataFrame | None) -> str:
    known = scores is not None and metric in scores.columns
    flags = scores is not None and known and is_yes_no(scores[metric])
    return "yes_no" if flags or (":" in metric and not measure.variant) else "number"


def _declare(settings: OwnMeasure) -> Measure:
    from whogets.measures.style.tables import STYLE_SCORES
    from whogets.text.tables import LEXICON_SCORES

    if settings.name in {
        *(built_in().keys() - set(OUTCOMES)),  # the user's takes the place of one of those
        *LEXICON_SCORES.schema,
        *STYLE_SCORES.schema,
        TAIL,
        "status",
        "cleaning",
        "masking",
    }:
        source = f"{settings.source}: {settings.column or '...'}"
        raise InputError(
            f"The measure {settings.name!r} has the name of one of ours. "
            f"Give it another under `measures`, as in {{name: our_{settings.name}, {source}}}."
        )
    kind = import_module(f"whogets.measures.own.{settings.source}")
    scorer = kind.scorer(settings)
    of_text = not isinstance(scorer, OfMessages)
    told = settings.model_dump(mode="json", include={settings.source, "type", "masked"})
    identity = [told, getattr(kind, "identity", lambda settings: None)(settings)]
    return Measure(
        name=settings.name,
        words=declared(settings.name, settings.type, settings.unit).words,
        scorer=scorer,
        version=f"{kind.VERSION}.{settings.version}",
        type="yes_no" if settings.type == "category" or settings.mentions else settings.type,
        family=settings.family,
        margin=settings.margin,
        substance=True,
        own=True,
        covers=getattr(kind, "COVERS", ANY_LANGUAGE),
        uses=(("cleaning", "masking") if scorer.masked else ("cleaning",))
        if of_text
        else getattr(kind, "USES", ()),
        identity=lambda lexicons, label: identity,
        marks=kind.marks(settings) if hasattr(kind, "marks") else None,
    )
