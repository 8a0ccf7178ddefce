"""A row that replaces a stored one. It keeps the labels that its reader had when the message came."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import polars as pl

from whogets.formats.rows import MADE_ID
from whogets.sources.stored_rows import LABEL

_OLD = " (stored)"
_PLACE = ("source_file", "source_line", "call")


class Relabelling(NamedTuple):
    recoded: Mapping[
        str, Collection[int]
    ]  # each side table column, with the calls whose aliases or bands changed
    afresh: Collection[int]  # calls that take today's side table as it is
    user: str | None  # the column that the side table is joined on
    axes: list[str]
    ids_named: bool  # by the setting `id`


def updated(arrived: pl.DataFrame, stored: pl.DataFrame, how: Relabelling) -> pl.DataFrame:
    old = stored.select(pl.col("call"), pl.exclude("call", "raw_text", "prompt").name.suffix(_OLD))
    rows = arrived.join(old, on="call", how="left", maintain_order="left")
    labels = {name: pl.col(name + _OLD) for name in stored.columns if name.startswith(LABEL)}
    afresh = _among(how.afresh)
    if (user := LABEL + str(how.user)) in labels and user in arrived.columns:
        afresh |= (pl.col(user).replace("", None) != labels[user].replace("", None)).fill_null(False)
    for name, before in labels.items():
        column, now = name.removeprefix(LABEL), pl.col(name)
        if name in arrived.columns and column in how.recoded:
            first, second = now.replace("", None), before.replace("", None)
            kept = pl.when(_among(how.recoded[column])).then(first).otherwise(second)
            labels[name] = pl.when(afresh).then(now).otherwise(pl.coalesce(kept, second, now))
        elif name in arrived.columns:
            labels[name] = now
    # People's labels name its id. So that stays, unless the source changes its own, or the user names them.
    own, before = pl.col("message_id"), pl.col("message_id" + _OLD)
    stays_made = before.str.contains(MADE_ID[:-1]) & (own.str.contains(MADE_ID) | (not how.ids_named))
    same = (own == before.str.replace("~[0-9]+$", "")) | stays_made
    rows = rows.with_columns(**labels, message_id=pl.when(same).then(before).otherwise(own))
    if axes := [
        pl.col(LABEL + axis).is_not_null() for axis in how.axes if LABEL + axis in labels and how.recoded
    ]:
        labelled = pl.when((pl.col("status") == "unlabelled") & pl.any_horizontal(axes))
        was = pl.when(pl.col("status" + _OLD) != "unlabelled")
        rows = rows.with_columns(
            labelled.then(was.then(name + _OLD)).otherwise(name).alias(name)
            for name in ("status", "status_detail")
        )
    return rows.drop(set(old.columns) - {"call"})


def differs(arrived: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """The arrived rows that are not as they are stored, in more than the place that they came from."""
    if arrived.is_empty():
        return arrived
    before = arrived.select("call").join(stored, on="call", maintain_order="left")
    nothing = pl.repeat(None, len(arrived), dtype=pl.String, eager=True)
    unequal = (
        column.ne_missing(before.get_column(column.name, default=nothing))
        for column in arrived.drop(_PLACE).iter_columns()
    )
    return arrived.filter(pl.any_horizontal(unequal))


def _among(calls: Collection[int]) -> pl.Expr:
    return pl.col("call").is_in(pl.Series(list(calls), dtype=pl.Int64).implode())
