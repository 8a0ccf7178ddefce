"""The days on which the model or the prompt changed, as far as the messages and the study show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import polars as pl

from whogets.core.column_names import release_kind
from whogets.core.hashing import fingerprint
from whogets.core.tables import Table
from whogets.engine.loading import StoredDay
from whogets.engine.store.pseudonyms import HASHED

_DAYS = 120  # as many as the history plots
_COMMON, _RARE = (
    0.1,
    0.01,
)  # a value is new when it goes from under one share of a day's rows to over the other


@dataclass(kw_only=True)
class Release:
    day: Annotated[str, "The first day of it"]
    kind: Annotated[str, "`model`, `prompt` or `release`"]
    name: Annotated[str, "The label's new value, or the start of a hash of a study's design"]


RELEASES = Table.of(Release, "releases", "Changes of model and prompt.")


def releases(days: Sequence[StoredDay]) -> pl.DataFrame:
    seen = [(day[0].day, shares) for day in days[-_DAYS:] if (shares := dict(_shares(day)))]
    return RELEASES.from_rows(
        Release(day=day, kind=kind, name=name)
        for (_, before), (day, after) in pairwise(seen)
        for (kind, column, name), share in after.items()
        if share >= _COMMON
        and before.get((kind, column, name), 0) < _RARE
        # A column that was not kept the day before says nothing of a change.
        and any(known[:2] == (kind, column) for known in before)
    )


def _shares(day: StoredDay) -> Iterator[tuple[tuple[str, str, str], float]]:
    partition, records = day
    if study := records["report"].provenance.get("study"):
        design = {key: value for key, value in study.items() if key not in ("models", "seed", "max_calls")}
        yield ("prompt", "", fingerprint(design)[:6]), 1
    labels = partition.scan(records["messages"], "messages").select(pl.col("labels").struct.unnest())
    kinds = {name: kind for name in labels.collect_schema() if (kind := release_kind(name))}
    for column in labels.select(list(kinds)).collect():
        named = (column != "") & ~column.str.contains(
            HASHED
        )  # an earlier release hashed some as they expired
        counts = column.filter(named).rename("value").value_counts(normalize=True).sort("value")
        yield from (((kinds[column.name], column.name, value), share) for value, share in counts.rows())
