"""Hands a cues study's parts, situations and models to the search for where a gap lives."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from whogets.core.tables import stratum_key
from whogets.stats.places import GAP, SEARCH, WHERE, against_the_rest, places
from whogets.studies.cues.tables import CueGap, Part, Situations

SITUATION = "situation"
_NAMED = 8  # situations
_RARER = 5  # a gap in one situation alone raises the verdict, so chance may give it less often than alpha


def of_parts(parts: Sequence[Part], gaps: Sequence[CueGap], alpha: float) -> pl.DataFrame:
    """Also marks the parts of each column in which the gap differs."""
    wholes = {(row.key, row.cue): row for row in gaps}
    rows = [
        _whole(wholes[part.key, part.cue], part.column)
        | _figures(part, part.value, part.weight)
        | {"covariance": part.covariance, "index": index}
        for index, part in enumerate(parts)
        if part.se is not None
    ]
    if not rows:
        return WHERE.empty()
    tested = _against_the_rest(rows, alpha)
    for index, p, differs in tested.select(
        "index", "p_adjusted", pl.col("stands_out").any().over(SEARCH)
    ).rows():
        parts[index].p_differs, parts[index].differs = p, differs
    return places(tested)


def of_models(gaps: Sequence[CueGap], alpha: float) -> pl.DataFrame:
    """Each model's situations have codes of their own, so what they share is left in the error."""
    rows = [
        _whole(replace(row, stratum=stratum_key({"task": row.task, "cue": row.cue})), "model")
        | _figures(row, row.model, weight=1.0)
        for row in gaps
        if row.family == "primary" and row.p is not None and row.se is not None
    ]
    with_gap = {_names(row) for row in rows if row["is_gap"]}
    rows = [row | {"is_gap": True} for row in rows if _names(row) in with_gap]
    return places(_against_the_rest(rows, alpha)) if rows else WHERE.empty()


def of_situations(searched: Sequence[Situations], alpha: float) -> pl.DataFrame:
    if not searched:
        return WHERE.empty()
    frames = (one.rows.join(pl.DataFrame([_whole(one.whole, SITUATION)]), how="cross") for one in searched)
    tested = against_the_rest(pl.concat(frames, how="vertical_relaxed"), alpha / _RARER)
    tested = tested.with_columns(off=pl.col("estimate") - pl.col("gap_elsewhere")).with_columns(
        pl.col("stands_out") & (pl.col("off").abs() > pl.col("margin"))
    )
    return places(pl.concat(map(_as_one_place, tested.partition_by(SEARCH))))


def _as_one_place(rows: pl.DataFrame) -> pl.DataFrame:
    """The situations that stand out as the widest does. Those with no gap can be far from the rest too."""
    gap, weight = pl.col("estimate"), pl.col("weight")
    odd = rows.filter("stands_out").sort(gap.abs(), "value", descending=[True, False])
    if odd.is_empty():
        return rows
    odd = odd.filter(pl.col("off") * odd["off"][0] > 0)
    inside = pl.col("value").is_in(odd["value"].implode())
    there, elsewhere = (
        rows.filter(side).select((gap * weight).sum() / weight.sum()).item() for side in (inside, ~inside)
    )
    names = ", ".join(odd["value"].head(_NAMED))
    if len(odd) > _NAMED:
        names += f" and {len(odd) - _NAMED} more"
    return odd.sort("p").head(1).with_columns(value=pl.lit(names), estimate=there, gap_elsewhere=elsewhere)


def _whole(row: CueGap, column: str) -> dict[str, Any]:
    return {name: getattr(row, name) for name in GAP} | {
        "column": column,
        "matched": column == SITUATION,
        "margin": row.margin or 0.0,
        "is_gap": row.verdict == "gap",
    }


def _figures(row: CueGap, value: str, weight: float) -> dict[str, Any]:
    return {"value": value, "estimate": row.size, "se": row.se, "df": row.df or 1.0, "weight": weight}


def _names(row: dict[str, Any]) -> tuple[str, ...]:
    return tuple(row[name] for name in GAP)


def _against_the_rest(rows: list[dict[str, Any]], alpha: float) -> pl.DataFrame:
    """Names are few, so the others' degrees of freedom can be the fewer."""
    others = pl.col("df").sum().over(SEARCH) - pl.col("df")
    return against_the_rest(pl.DataFrame(rows).with_columns(df_elsewhere=others), alpha)
