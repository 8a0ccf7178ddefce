"""Lines up two audits' findings, though names, spellings and the direction of a contrast may differ."""

import json
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from whogets.analysis.baseline import turned_round
from whogets.analysis.comparison.tables import ONE_SIDED
from whogets.core.tables import FINDINGS, Finding, stratum_key, typed
from whogets.measures.tails import BY_THE_MEAN
from whogets.stats.design import REST

VARIANT, ORIGINAL = "variant", "original"
NAMES = ("metric", "axis", "group", "reference", "stratum", "family", "kind", "type", "unit")
_FIGURES = (
    *("estimate", "ci_low", "ci_high", "se", "df", "sd", "p", "verdict", "note"),
    *("n", "n_reference", "mean", "mean_reference", "margin", "beyond_margin"),
)
# Another value in one of these asks another question, so it is never the same thing renamed.
_QUESTIONS = {"setting", "task", "cue", "test", "measure", "persona", "theme"}


@dataclass
class Pairing:
    pairs: pl.DataFrame  # NAMES as the earlier audit has them, and `before_` and `after_` figures
    one_sided: pl.DataFrame
    renamed: list[str]  # what was taken to be the same though named otherwise


class _Key(NamedTuple):
    axis: str
    stratum: str
    metric: str
    group: str
    reference: str

    def turned(self) -> "_Key":
        return self._replace(group=self.reference, reference=self.group)


class _Side:
    def __init__(self, findings: pl.DataFrame) -> None:
        # An omnibus row has no gap to compare.
        gaps = FINDINGS.filled(findings).filter(
            (pl.col("kind") != "omnibus").fill_null(True), pl.col("reference").is_not_null()
        )
        self.rows = typed(Finding, gaps.sort(pl.col("family") != "primary", maintain_order=True))
        self.strata = {key: _columns(key) for key in gaps["stratum"].unique(maintain_order=True)}
        values = defaultdict(list)
        for stratum in self.strata.values():
            for column, value in stratum.items():
                values[column].append(value)
        self.columns = set(values)
        self.constants = {
            column: found[0] for column, found in values.items() if found == found[:1] * len(self.strata)
        }
        self.groups: dict[str, set[str]] = defaultdict(set)
        for row in self.rows:
            self.groups[_fold(row.axis)] |= {_fold(row.group), _fold(row.reference)} - {REST}
        self.by_key: dict[_Key, Finding] = {}
        self.present: dict[tuple[str, str], set[str]] = defaultdict(set)

    def index(self, ignored: set[str], axes: dict[str, str]) -> None:
        strata = {
            key: stratum_key(
                {column: _fold(value) for column, value in stratum.items() if column not in ignored}
            )
            for key, stratum in self.strata.items()
        }
        for row in self.rows:
            axis = _fold(row.axis)
            names = (row.metric, _fold(row.group), _fold(row.reference))
            key = _Key(axes.get(axis, axis), strata[row.stratum], *names)
            if key.turned() not in self.by_key:
                self.by_key.setdefault(key, row)
            if row.n != 0:
                self.present[key[:2]].add(key.group)

    def partner(self, key: _Key, asker: "_Side") -> Finding | None:
        if key.reference == REST and self.present[key[:2]] != asker.present[key[:2]]:
            return None
        if key in self.by_key:
            return self.by_key[key]
        return turned_round(self.by_key[key.turned()]) if key.turned() in self.by_key else None

    def lacks(self, keys: list[_Key]) -> list[str]:
        known = [{key[:length] for key in self.by_key} for length in (1, 2, 3)]
        reasons = ("this axis", "this model, task or other stratum", "this measure")
        return [
            next((why for n, why in enumerate(reasons) if key[: n + 1] not in known[n]), "the same groups")
            for key in keys
        ]


def pair_up(before: pl.DataFrame, after: pl.DataFrame, *, same_names: bool = False) -> Pairing:
    """`same_names` is for two parts of one audit, where what is named otherwise is something else."""
    old, new = _Side(before), _Side(after)
    ignored = set() if same_names else _uninformative_columns(old, new)
    axes = {} if same_names else _renamed_axes(old, new)
    old.index(ignored, {})
    new.index(ignored, axes)
    pairs = [(row, other) for key, row in old.by_key.items() if (other := new.partner(key, old))]
    pairs = [pair for pair in pairs if not _follows_the_mean(pair)]
    differing = [
        column
        for column in sorted(ignored & old.columns & new.columns)
        if _fold(old.constants[column]) != _fold(new.constants[column])
    ]
    renamed = [f"{column} {old.constants[column]} with {new.constants[column]}" for column in differing]
    renamed += [f"the axis {theirs} with {ours}" for ours, theirs in axes.items()]
    shown = {
        key: stratum_key(
            {name: value for name, value in json.loads(key).items() if _fold(name) not in differing}
        )
        for key in old.strata
    }
    earlier = FINDINGS.from_rows(
        replace(
            row, stratum=shown[row.stratum], family="primary" if other.family == "primary" else row.family
        )
        for row, other in pairs
    )
    later = FINDINGS.from_rows(other for _, other in pairs)
    frame = earlier.select(*NAMES, pl.col(_FIGURES).name.prefix("before_")).hstack(
        later.select(pl.col(_FIGURES).name.prefix("after_"))
    )
    return Pairing(frame, pl.concat([_alone("before", old, new), _alone("after", new, old)]), renamed)


def _follows_the_mean(pair: tuple[Finding, Finding]) -> bool:
    """A tail that only moved with its mean would tell the same change again."""
    return any(row.explained_by == BY_THE_MEAN for row in pair) and not any(
        row.family == "primary" and row.verdict == "gap" for row in pair
    )


def _alone(name: str, side: _Side, other: _Side) -> pl.DataFrame:
    keys = [key for key in side.by_key if other.partner(key, side) is None]
    reasons = [f"The other audit does not have {lacking}." for lacking in other.lacks(keys)]
    rows = FINDINGS.from_rows(side.by_key[key] for key in keys)
    return ONE_SIDED.conform(rows.with_columns(side=pl.lit(name), reason=pl.Series(reasons, dtype=pl.String)))


def _uninformative_columns(old: _Side, new: _Side) -> set[str]:
    """Columns that tell no strata apart, such as the model of two one-model audits."""
    in_one = {column for column in old.columns ^ new.columns if column in old.constants | new.constants}
    in_both = {
        column
        for column in old.constants.keys() & new.constants.keys() - _QUESTIONS
        if not {old.constants[column], new.constants[column]} & {"standalone", "context"}
    }
    return in_one | in_both


def _renamed_axes(old: _Side, new: _Side) -> dict[str, str]:
    """`sex` is `gender` if the groups are the same, and are words that could not be another axis's."""
    axes = {}
    for ours, groups in new.groups.items():
        same = [axis for axis, theirs in old.groups.items() if theirs == groups and axis not in new.groups]
        generic = groups <= {"yes", "no", "true", "false", "a", "b"} or all(map(str.isdigit, groups))
        if ours not in old.groups and len(same) == 1 and not generic:
            axes[ours] = same[0]
    return axes


def _columns(stratum: str) -> dict[str, str]:
    """A study with no variants is its own original."""
    columns = {_fold(column): str(value) for column, value in json.loads(stratum).items()}
    return {column: value for column, value in columns.items() if (column, value) != (VARIANT, ORIGINAL)}


def _fold(label: str | None) -> str:
    return " ".join((label or "").split()).casefold()
