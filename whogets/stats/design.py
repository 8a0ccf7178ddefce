"""Who is compared with whom: labels turned into integer codes for strata, cells, groups and clusters."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from whogets.core.tables import stratum_key
from whogets.stats import controls

REST = "rest"
MAX_PAIRWISE_GROUPS = 12  # 66 pairs; beyond that, pairs bury everything else
# A cluster may carry this share of the variance, if its messages are all alike, before it is weighted down.
_HEAVIEST = 1 / 50
_NEVER_HEAVY, _NEVER_HEAVY_MEDIANS = 5, 3  # messages; times the median cluster's size


@dataclass(frozen=True)
class Design:
    """Who is compared with whom, what is held equal, and which messages are not independent."""

    axis: str
    reference: str | None = None
    strata: Sequence[str] = ()
    match: Sequence[str] = ()
    clusters: Sequence[str] = ()  # one column, or two that cross, such as situations and names
    further: bool = True  # with more than two groups, add omnibus and pairwise rows
    covariates: Sequence[str] = ()  # held equal by regression: a number on a line, any other as a category
    controls: Sequence[str] = ()  # held equal as `stats.controls` says. A message with no number is left out
    tried: Sequence[str] = ()  # the same, but a missing number is a value of its own
    probabilities: str | None = (
        None  # a column of JSON objects, each group's probability, in the axis's place
    )

    @property
    def held(self) -> list[str]:
        return [name for name in dict.fromkeys([*self.controls, *self.tried]) if name != self.axis]


class Contrast(NamedTuple):
    kind: str
    group: int
    reference: int | None  # None stands for the rest

    def sides(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inside = groups == self.group
        return inside, (groups >= 0) & ~inside if self.reference is None else groups == self.reference


class Terms(NamedTuple):
    names: list[str]
    values: sparse.csr_array  # one row a message


@dataclass(frozen=True)
class Layout:
    design: Design
    strata: list[str]  # as stratum keys
    groups: list[str]
    reference: int | None
    cell_stratum: np.ndarray
    # One entry a message:
    cell: np.ndarray
    group: np.ndarray  # -1 where the label is missing
    cluster: np.ndarray | None
    weight: np.ndarray | None = None  # under 1 in a heavy cluster, and over 1 in a sample; None if all are 1
    second: np.ndarray | None = None  # the second clustering; -1 where a message has none
    covariates: Sequence[pl.Series] = ()
    curves: Sequence[sparse.csr_array] = ()  # of the controls that are numbers
    uncontrolled: "Layout | None" = None  # the same with the cells of `match` alone, if there are controls
    probabilities: np.ndarray | None = None  # messages x groups. Then no message has a `group`
    sampled: bool = False

    @property
    def has_terms(self) -> bool:
        return bool(self.covariates or self.curves)

    @cached_property
    def terms(self) -> Terms:
        """The covariates as columns of a regression."""
        parts = [part for column in self.covariates for part in _terms_of(column)]
        names, columns = zip(*parts, *(([""] * own.shape[1], own) for own in self.curves), strict=True)
        return Terms([name for own in names for name in own], sparse.hstack(columns, format="csc").tocsr())

    @cached_property
    def stratum(self) -> np.ndarray:
        return self.cell_stratum[self.cell]

    @cached_property
    def lacks_reference(self) -> bool:
        return self.reference is not None and not self.members(self.reference).any()

    def members(self, group: int) -> np.ndarray:
        """For each message, 1 or 0, or else its probability of being the group's."""
        return 1.0 * (self.group == group) if self.probabilities is None else self.probabilities[:, group]

    def clustered_by(self, column: pl.Series) -> "Layout":
        return replace(self, cluster=_clusters(self.stratum, column))

    def of_sample(self, weight: np.ndarray, drawn_with: pl.Series) -> "Layout":
        """For values that only a sample has, in which each message stands for `weight` messages.

        It counts as a cluster of that many copies, so the estimate is that of all messages and the error
        that of the sample. Messages that were drawn together, by `drawn_with`, are one cluster.
        """
        weight = weight if self.weight is None else weight * self.weight
        units = _clusters(self.stratum, drawn_with)
        if self.cluster is None:
            return replace(self, weight=weight, cluster=units, sampled=True)
        return replace(self, weight=weight, second=units if drawn_with.count() else None, sampled=True)

    def contrasts(self, all_pairs: bool = False) -> list[Contrast]:
        groups = range(len(self.groups))
        main = [Contrast("contrast", group, self.reference) for group in groups if group != self.reference]
        if len(groups) == 1:
            return [Contrast("contrast", 0, None)]
        if not self.has_omnibus or len(groups) > MAX_PAIRWISE_GROUPS:
            return main
        pairs = [pair for pair in combinations(groups, 2) if all_pairs or self.reference not in pair]
        return main + [Contrast("pairwise", second, first) for first, second in pairs]

    @property
    def has_omnibus(self) -> bool:
        return self.design.further and len(self.groups) > 2 and self.probabilities is None

    def names(self, contrast: Contrast) -> tuple[str, str]:
        reference = REST if contrast.reference is None else self.groups[contrast.reference]
        return self.groups[contrast.group], reference


class Units:
    """Messages pooled by cell, group and cluster. Within a unit, all have the same weight in any contrast."""

    def __init__(self, layout: Layout, present: np.ndarray) -> None:
        self.layout = layout
        present = present & (layout.group >= 0)
        unit = renumber(layout.cell[present] * len(layout.groups) + layout.group[present])
        if layout.cluster is not None:
            unit = renumber(unit * (layout.cluster.max(initial=0) + 1) + layout.cluster[present])
            if layout.second is not None:
                unit = renumber(unit * (layout.second.max(initial=0) + 2) + layout.second[present] + 1)
        if layout.weight is not None:
            levels, level = np.unique(layout.weight[present], return_inverse=True)
            unit = renumber(unit * len(levels) + level)
        self.n = np.bincount(unit)
        messages = np.flatnonzero(present)
        self.adder = sparse.csr_array((np.ones(len(unit)), (unit, messages)), (len(self.n), len(present)))
        example = self.adder.indices[self.adder.indptr[:-1]]
        self.cell, self.group, self.stratum = (
            layout.cell[example],
            layout.group[example],
            layout.stratum[example],
        )
        self.cluster = None if layout.cluster is None else layout.cluster[example]
        self.second = None if layout.second is None else layout.second[example]
        self._weight = 1 if layout.weight is None else layout.weight[example]

    def weights(self, contrast: Contrast) -> np.ndarray:
        """The weight of one of the unit's messages in the estimate. A side's messages add up to +1 or -1."""
        cell_stratum = self.layout.cell_stratum
        inside, outside = (side * self._weight for side in contrast.sides(self.group))
        n, n_reference = (
            np.bincount(self.cell, side * self.n, len(cell_stratum)) for side in (inside, outside)
        )
        size = np.maximum(n + n_reference, 1)
        information = np.bincount(cell_stratum, n * n_reference / size, len(self.layout.strata))
        scale = size * np.where(information > 0, information, 1)[cell_stratum]
        return inside * (n_reference / scale)[self.cell] - outside * (n / scale)[self.cell]


def lay_out(labels: pl.DataFrame, design: Design) -> Layout:
    groups, group = _code(label(labels, design.axis))
    chances = None
    if design.probabilities:
        (groups, chances), group = (
            _probabilities(label(labels, design.probabilities)),
            np.full_like(group, -1),
        )
    reference = _find_reference(groups, design.reference)
    stratum = cells(labels, design.strata)
    cell = _crossed(stratum, (label(labels, name) for name in design.match if name != design.axis))
    cell_stratum = np.zeros(cell.max(initial=-1) + 1, np.int64)
    cell_stratum[cell] = stratum
    example = np.zeros(stratum.max(initial=-1) + 1, np.int64)
    example[stratum] = np.arange(labels.height)
    values = {
        name: label(labels, name).gather(example).cast(pl.String).fill_null("") for name in design.strata
    }
    keys = [
        stratum_key({name: column[row] for name, column in values.items()}) for row in range(len(example))
    ]
    if len(design.clusters) > 2:
        raise ValueError(f"Errors can be clustered by two columns at most, not by {design.clusters}.")
    cluster = _clusters(stratum, label(labels, design.clusters[0])) if design.clusters else None
    weight, second = None if cluster is None else _weights(stratum, cluster), None
    if design.clusters[1:]:
        column = label(labels, design.clusters[1])
        second = np.where(_ranks(column) > 0, _crossed(stratum, [column]), -1)
    covariates = [labels.get_column(name) for name in design.covariates if name != design.axis]
    layout = Layout(
        design, keys, groups, reference, cell_stratum, cell, group, cluster, weight, second, covariates
    )
    if chances is not None:
        layout = replace(layout, probabilities=np.pad(chances, ((0, 0), (0, len(groups) - chances.shape[1]))))
    return _controlled(layout, labels) if design.held and groups else layout


def _controlled(layout: Layout, labels: pl.DataFrame) -> Layout:
    """With the cells and the curves that hold the design's controls equal."""
    categories, numbers, lacking = [], [], np.zeros(labels.height, bool)
    for name in layout.design.held:
        read = controls.as_number(labels.get_column(name))
        if read is not None and name in layout.design.controls:
            lacking |= read.is_null().to_numpy()
        if read is None or read.drop_nulls().n_unique() <= controls.FEW_VALUES:
            categories.append(label(labels, name) if read is None else read + 0.0)
        else:
            numbers.append(read.to_numpy())
    # A message with no number shares its cell with no other group, so it is counted as having no match.
    layout = _split(layout, [pl.Series(lacking * (layout.group + 2))])
    if layout.probabilities is not None:
        layout = replace(layout, probabilities=layout.probabilities * ~lacking[:, None])
    held, strata = _split(layout, categories), len(layout.strata)
    curves = [controls.curve(values, strata) for values in numbers]
    count = controls.band_count(labels.height / strata, len(held.cell_stratum) / strata)
    if len(numbers) > 1:
        member = np.column_stack([layout.members(group) for group in range(len(layout.groups))])
        labelled = member.sum(axis=1, keepdims=True)
        over_cells = adder(held.cell, len(held.cell_stratum))
        member -= labelled * (over_cells @ member / np.maximum(over_cells @ labelled, 1))[held.cell]
        bands = controls.propensity_bands(curves, member, count)
    else:
        bands = [controls.bands(values, count) for values in numbers]
    return replace(_split(held, bands), curves=curves, uncontrolled=layout)


def _split(layout: Layout, columns: Iterable[pl.Series]) -> Layout:
    cell = _crossed(layout.cell, columns)
    cell_stratum = np.zeros(cell.max(initial=-1) + 1, np.int64)
    cell_stratum[cell] = layout.stratum
    return replace(layout, cell=cell, cell_stratum=cell_stratum)


def _probabilities(column: pl.Series) -> tuple[list[str], np.ndarray]:
    """The groups, and each message's probability of each. A message with none has zeros."""
    column = column.cast(pl.String).replace("", None)
    kinds = column.drop_nulls().str.replace_all(r":[-+.e0-9]+([,}])", ":0${1}").unique()
    groups = _code(pl.Series([group for kind in kinds for group in json.loads(kind)], dtype=pl.String))[0]
    if not groups:
        return [], np.zeros((len(column), 0))
    fields = column.str.json_decode(pl.Struct(dict.fromkeys(groups, pl.Float64))).struct.unnest()
    chances = np.nan_to_num(fields.to_numpy())
    return groups, chances / np.maximum(chances.sum(axis=1, keepdims=True), 1e-9)


def label(labels: pl.DataFrame, name: str) -> pl.Series:
    """The column, renamed: polars would read a user's `*` or `^x$` as a pattern."""
    return labels.get_column(name).alias("label")


def adder(bins: np.ndarray, count: int, weights: np.ndarray | None = None) -> sparse.csc_array:
    """The matrix that adds up an array's rows by bin: `adder(bins, count) @ rows`."""
    data = np.ones(len(bins)) if weights is None else weights
    return sparse.csc_array((data, bins, np.arange(len(bins) + 1)), shape=(count, len(bins)))


def renumber(codes: np.ndarray) -> np.ndarray:
    """The same partition and order, numbered 0, 1, 2, ..."""
    if codes.max(initial=0) > 4 * len(codes):
        return np.unique(codes, return_inverse=True)[1]
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def _find_reference(groups: list[str], named: str | None) -> int | None:
    """A named reference that has no messages joins `groups`, so that its rows can say so."""
    if named is None:
        return 0 if len(groups) == 2 else None
    if named in groups:
        return groups.index(named)
    folded = [group.casefold() for group in groups]
    if named.strip().casefold() in folded:
        return folded.index(named.strip().casefold())
    if not groups:
        return None
    groups.append(named)
    return len(groups) - 1


def _code(column: pl.Series) -> tuple[list[str], np.ndarray]:
    text = column.cast(pl.String)
    levels = sorted(text.drop_nulls().unique().to_list(), key=lambda level: (level.casefold(), level))
    return levels, text.cast(pl.Enum(levels)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()


def _ranks(column: pl.Series) -> np.ndarray:
    """Codes from 1; 0 for a null or a blank, which are the same value."""
    if column.dtype.is_integer():
        return column.rank("dense").fill_null(0).cast(pl.Int64).to_numpy()
    text = column.cast(pl.String).fill_null("")
    levels = pl.concat([text.unique(), pl.Series([""])]).unique().sort()
    return text.cast(pl.Enum(levels)).to_physical().cast(pl.Int64).to_numpy()


def _terms_of(column: pl.Series) -> Iterator[tuple[list[str], sparse.csc_array]]:
    """A missing value is a value of its own, so that a covariate takes no message out."""
    name, column = column.name, column.alias("label")
    if not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        levels, code = _code(column.cast(pl.String).fill_null(""))
        yield [f"{name}={level}" for level in levels], adder(code, len(levels)).T.tocsc()
        return
    values = column.cast(pl.Float64).to_numpy()
    known = np.isfinite(values)
    # Centred, or a number far from zero would lose its digits in the sums of squares.
    centre = np.median(values[known]) if known.any() else 0
    yield [name], sparse.csc_array(np.where(known, values - centre, 0)[:, None])
    if not known.all():
        yield [f"{name}="], sparse.csc_array(1.0 * ~known[:, None])


def cells(labels: pl.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """A code for each combination of these columns' values."""
    return _crossed(np.zeros(labels.height, np.int64), (label(labels, name) for name in columns))


def _crossed(codes: np.ndarray, columns: Iterable[pl.Series]) -> np.ndarray:
    for column in columns:
        ranks = _ranks(column)
        codes = renumber(codes * (ranks.max(initial=0) + 1) + ranks)
    return codes


def _clusters(stratum: np.ndarray, column: pl.Series) -> np.ndarray:
    """Messages with no cluster label have nothing in common, so each is a cluster of its own."""
    ranks = _ranks(column)
    ranks = np.where(ranks > 0, ranks, ranks.max(initial=0) + 1 + np.arange(len(ranks)))
    return renumber(stratum * (ranks.max(initial=0) + 1) + ranks)


def _weights(stratum: np.ndarray, cluster: np.ndarray) -> np.ndarray | None:
    """A heavy cluster counts for as many messages as its stratum's limit, or it would take the test's power.

    The limit is the same for all groups, so that weighting cannot set them apart.
    """
    size = np.bincount(cluster)
    if size.max(initial=0) <= _NEVER_HEAVY:
        return None
    home = np.zeros(len(size), np.int64)
    home[cluster] = stratum
    clusters = np.bincount(home)
    median = size[np.lexsort([size, home])][np.cumsum(clusters) - (clusters + 1) // 2]
    least = np.maximum(_NEVER_HEAVY, _NEVER_HEAVY_MEDIANS * median)[home]
    counted = size
    while True:
        limit = np.sqrt(_HEAVIEST * np.bincount(home, counted**2)).astype(int)[home]
        lower = np.minimum(counted, np.maximum(limit, least))
        if (lower == counted).all():
            return (counted / size)[cluster] if (counted < size).any() else None
        counted = lower
