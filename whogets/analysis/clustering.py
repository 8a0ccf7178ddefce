"""Chooses what to cluster on where the user has not: the person, or else the conversation."""

from collections.abc import Iterable

import polars as pl

from whogets.columns import CONVERSATION, PAIR
from whogets.core.column_names import NOBODY, people_rank
from whogets.settings import Settings

FEWEST_VALUES = 10  # a column with fewer holds kinds of people, or the invented names of a test


def found_cluster(
    settings: Settings, messages: pl.LazyFrame, assigned: bool
) -> tuple[str | None, pl.LazyFrame]:
    """The column, and the messages with its blanks filled from the next best, such as a guest's session."""
    held = [one.name for one in getattr(messages.collect_schema().get("labels"), "fields", ())]
    if settings.cluster or not settings.find_cluster:
        return settings.cluster, messages
    designed = {*settings.axes, *settings.strata, *settings.match, *settings.value_columns, CONVERSATION}
    designed |= set(settings.control)
    ranks = {name: rank for name in held if name not in designed and (rank := people_rank(name)) is not None}
    own = CONVERSATION if CONVERSATION in held else None
    if not ranks or assigned or PAIR in held or settings.method == "paper":
        return own, messages

    def ids(name: str) -> pl.Expr:
        value = pl.col("labels").struct.field(name)
        return pl.when(~value.str.contains(NOBODY)).then(value).alias(name)

    counts = messages.select(ids(name).drop_nulls().n_unique() for name in ranks).collect().row(0, named=True)
    many = sorted((name for name in ranks if counts[name] >= FEWEST_VALUES), key=ranks.__getitem__)
    if not many or _is_matched_on(ids(many[0]), settings, messages):
        return own, messages
    others = (pl.lit(f"{name} ") + ids(name) for name in filter(None, [*many[1:], own]))
    filled = pl.coalesce(ids(many[0]), *others, pl.lit("")).alias(many[0])
    return many[0], messages.with_columns(pl.col("labels").struct.with_fields(filled))


def _is_matched_on(person: pl.Expr, settings: Settings, messages: pl.LazyFrame) -> bool:
    """Each person is in one match cell, once under each of several labels. What is their own then cancels."""
    if not settings.match or settings.probable_axis:
        return False

    def kinds(names: Iterable[str]) -> pl.Expr:
        return pl.struct(pl.col("labels").struct.field(name) for name in dict.fromkeys(names)).n_unique()

    rows = messages.filter(pl.col("status").ne_missing("repeat"), person.is_not_null())
    cells, groups = kinds(name for name in settings.match if name not in settings.axes), kinds(settings.axes)
    people = rows.group_by(person).agg(needless=(cells == 1) & (groups == pl.len()), several=pl.len() > 1)
    return bool(people.select(pl.col("needless").all() & pl.col("several").any()).collect().item())
