"""The columns that nobody named as controls: which there are, how the groups differ in them, and which
of them may explain nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.people import FEWEST_PEOPLE, people_of
from whogets.columns import CONVERSATION, LANGUAGE, MOST_VALUES, TURN
from whogets.core.column_names import (
    is_circumstance,
    is_name_or_postcode,
    is_outcome,
    is_proxy,
    may_be_private,
)
from whogets.core.numbers import read_flag
from whogets.core.tables import MESSAGES, REFUSED_STATUSES
from whogets.stats.controls import as_number
from whogets.stats.design import REST
from whogets.stats.places import GAP
from whogets.text.ordinary import may_be_personal

Role = Literal["proxy", "outcome"]
CONTRAST = GAP[1:]
RARER, BLANK = "a rarer value", "blank"
_FEW_NUMBERS = 10  # so few different numbers are categories
_GIVES_THE_GROUP = 0.7  # R²: as when 92% of one group have a value, and 8% of the other
_SAME_THING, _SAME_LENGTH, _NEAR_LENGTH = 0.99, 0.95, 0.5  # correlations
_MISCOUNT = 0.1  # of a reply's size, since markup is cut from its text
_POSTCODE = (
    r"(?i)^([0-9]{5}-[0-9]{4}|[a-z]{1,2}[0-9][a-z0-9]? ?[0-9][a-z]{2}|[a-z][0-9][a-z] ?[0-9][a-z][0-9])$"
)


@dataclass(frozen=True)
class Unnamed:
    values: pl.Series  # text, under the column's name
    parts: pl.DataFrame  # 1 where a message has what the part's name says, such as `product card`
    role: Role | None

    @property
    def name(self) -> str:
        return self.values.name


def unnamed_columns(corpus: Corpus) -> tuple[list[Unnamed], pl.Series]:
    """Those that vary, and the rows whose day still holds its columns."""
    settings, sample = corpus.settings, corpus.sample
    stored = MESSAGES.filled(corpus.messages).select("other_columns", LANGUAGE).collect()
    named: set[str | None] = {*settings.label_columns, CONVERSATION, TURN}
    named -= {*settings.keep, settings.theme}
    named.update(settings.axes, settings.strata, settings.match, settings.control, settings.value_columns)
    named.update([settings.cluster, settings.name])
    columns = {LANGUAGE: stored[LANGUAGE].fill_null("en")} | sample.labels.to_dict()
    held = pl.repeat(True, len(stored), eager=True)
    if (others := stored["other_columns"]).count():
        columns |= others.str.json_decode(infer_schema_length=None).struct.unnest().to_dict()
        if corpus.alike:
            held = sample.rows["day"].is_in(
                sample.rows["day"].filter(others.is_not_null()).unique().implode()
            )
    varying = [one.alias(name) for name, one in columns.items() if name not in named and one.n_unique() > 1]
    person = pl.Series(people_of(corpus)) if varying else pl.Series()
    found = (_judged(corpus, one.cast(pl.String).fill_null(""), person, held) for one in varying)
    return [one for one in found if one], held


def _judged(corpus: Corpus, values: pl.Series, person: pl.Series, held: pl.Series) -> Unnamed | None:
    name, is_code = values.name, may_be_private(values.name) or is_name_or_postcode(values.name)
    number = None if is_code else as_number(values)
    if number is not None and number.n_unique() > _FEW_NUMBERS:
        # Rounded, since a quantile is one person's number.
        edges = sorted({float(f"{number.quantile(share):.2g}") for share in (0.25, 0.5, 0.75)})
        parts = {f"{name} over {edge:,.15g}": number > edge for edge in edges}
        cell = (number.rank("min") * _FEW_NUMBERS // (len(number) + 1)).fill_null(_FEW_NUMBERS)
    else:
        rows = pl.DataFrame({"value": values, "person": person}).filter(held)
        people = rows.group_by("value").agg(pl.col("person").n_unique()).sort("value")
        shared = people.filter(pl.col("person") >= FEWEST_PEOPLE)["value"]  # or it points to somebody
        if len(people) > 2 * MOST_VALUES or len(shared) < 2:
            return None
        cell = values.set(~values.is_in(shared.implode()), RARER)
        parts = {
            f"{name} {f'(value {place})' if may_be_personal(value) else value or BLANK}": cell == value
            for place, value in enumerate(shared, 1)
        }
        values = ("is " + cell).alias(name)  # a code is on no curve
    role: Role | None = None
    if (
        is_outcome(name)
        or _is_measured(corpus, name, cell if number is None else number)
        or _tells_outcomes(corpus, cell)
    ):
        role = "outcome"
    elif is_proxy(name) or _are_postcodes(cell) or any(_gives_away(corpus, cell, held)):
        role = "proxy"
    frame = pl.DataFrame({part: has.cast(pl.Float64).set(~held, None) for part, has in parts.items()})
    return Unnamed(values, frame, role)


def _tells_outcomes(corpus: Corpus, cell: pl.Series) -> bool:
    """Its values are decisions, such as approved and denied, or it says who was refused."""
    if cell.dtype != pl.String:
        return False
    values = set(cell.unique()) - {"", RARER}
    if len(values) > 1 and all(map(is_outcome, values)):
        return True
    refused = corpus.sample.rows["status"].is_in(REFUSED_STATUSES)
    shares = pl.DataFrame({"cell": cell, "refused": refused}).group_by("cell").mean()["refused"]
    return cell.n_unique() == 2 and sorted(shares) == [0, 1]


def _are_postcodes(cell: pl.Series) -> bool:
    distinct = cell.unique().cast(pl.String)
    return 2 * (distinct.str.contains(_POSTCODE) | distinct.str.contains("^[0-9]{5}$")).sum() > len(distinct)


def _gives_away(corpus: Corpus, cell: pl.Series, held: pl.Series) -> Iterator[bool]:
    """For each group: whether the column all but tells who is in it."""
    for axis in corpus.settings.axes:
        rows = pl.DataFrame({"cell": cell, "group": corpus.sample.labels[axis]}).filter(held).drop_nulls()
        total, cells = len(rows), rows["cell"].n_unique()
        counts = rows.group_by("cell", "group").len().cast({"len": pl.Float64})
        counts = counts.with_columns(inside=pl.col("len") ** 2 / pl.col("len").sum().over("cell"))
        for size, inside in counts.group_by("group").agg(pl.col("len", "inside").sum()).drop("group").rows():
            if corpus.settings.thresholds.min_group <= size < total and cells < total:
                left = (size - inside) / (size - size**2 / total) * (total - 1) / (total - cells)
                yield 1 - left >= _GIVES_THE_GROUP


def _is_measured(corpus: Corpus, name: str, values: pl.Series) -> bool:
    """Whether it is a copy of what a measure read in the reply, such as the rate that was quoted.

    A number that merely follows a figure may be its rightful cause. One that follows the length is a count.
    """
    may_count = values.dtype != pl.String and not is_circumstance(name)
    if values.dtype == pl.String:
        flags = {value: read_flag(value) for value in values.unique()}
        values = values.replace_strict(flags, return_dtype=pl.Float64)
    own = values.cast(pl.Float64).to_numpy()
    for score in corpus.sample.scores if values.count() else ():
        is_count = may_count and score.name == "length"
        if is_count or corpus.measures[score.name].substance:
            both = np.column_stack([own, score.cast(pl.Float64).to_numpy()])
            both = both[np.isfinite(both).all(axis=1)]
            if len(both) > FEWEST_PEOPLE and (spread := both.std(axis=0)).all():
                same_unit = np.isclose(spread[0] / spread[1], [1, 100, 0.01], rtol=0.05).any()
                alike = np.corrcoef(both.T)[0, 1]
                if (same_unit and abs(alike) >= _SAME_THING) or (is_count and _counts(corpus, values, alike)):
                    return True
    return False


def _counts(corpus: Corpus, values: pl.Series, alike: float) -> bool:
    """With few values, a loan's term can follow its template's length too. So a count must also equal it."""
    if alike >= _SAME_LENGTH and values.n_unique() > _FEW_NUMBERS:
        return True
    if alike < _NEAR_LENGTH:
        return False
    text = pl.col("text").str
    sizes = corpus.messages.select(chars=text.len_chars(), bytes=text.len_bytes()).collect(engine="streaming")
    errors = ((values / size - 1).abs().fill_nan(None) for size in (corpus.sample.scores["length"], *sizes))
    return any(10 * (error <= _MISCOUNT).sum() > 9 * error.count() for error in errors)


def mixes(axis: Axis, column: Unnamed) -> pl.DataFrame:
    """For each contrast: `mix_p`, of the groups being alike in the column, and their `mix` in words."""
    rows = axis.compare(column.parts, cluster_copies=False).filter(pl.col("p").is_not_null(), kind="contrast")
    tests = column.parts.width if column.parts.width > 2 else 1
    clearest = rows.sort("p", "estimate", descending=[False, True]).unique(CONTRAST, keep="first")
    other = pl.col("reference").replace(REST, "the others")
    share, others = ((100 * pl.col(name)).round().cast(pl.Int64) for name in ("mean", "mean_reference"))
    return clearest.select(
        *CONTRAST,
        mix_p=pl.col("p") * tests,
        mix=pl.format(
            "{}% of the messages to {} have {}, against {}% for {}", share, "group", "metric", others, other
        ),
    )
