"""With three groups or more, one that is treated differently makes the others differ from "the rest" too."""

import math
from collections import defaultdict

import polars as pl

from whogets.core.tables import Finding, typed
from whogets.measures.tails import BY_THE_MEAN
from whogets.stats.design import REST

_ON_ITS_OWN = 2.5  # standard errors


def with_mirrors(findings: pl.DataFrame) -> pl.DataFrame:
    """Sets `explained_by` on each gap that is gone once a more different group is left out of the rest."""
    main = (pl.col("kind") == "contrast") | pl.col("crossed").is_not_null()
    against_rest = main & (pl.col("reference") == REST) & (pl.col("se") > 0)
    in_question = against_rest & (
        (against_rest & (pl.col("verdict") == "gap")).sum().over("metric", "axis", "stratum") > 1
    )
    chosen = findings.with_row_index("row").filter(in_question)
    families: dict[tuple[str, ...], dict[int, Finding]] = defaultdict(dict)
    for index, row in zip(chosen["row"], typed(Finding, chosen), strict=True):
        families[row.metric, row.axis, row.stratum][index] = row
    mirrors = {index: group for rows in families.values() for index, group in mirrors_among(rows).items()}
    explained = (
        findings["explained_by"].clone().scatter(list(mirrors), list(mirrors.values()))
        if mirrors
        else findings["explained_by"]
    )
    return findings.with_columns(
        explained_by=pl.when(explained_by=BY_THE_MEAN).then("explained_by").otherwise(explained)
    )


def mirrors_among(rows: dict[int, Finding]) -> dict[int, str]:
    """Of one measure's groups against the rest, each gap that mirrors another group's, with that group."""
    size = {index: row.n or 1 for index, row in rows.items()}
    share = {
        index: (row.n_reference or 0) / (size[index] + (row.n_reference or 0)) for index, row in rows.items()
    }
    level = {index: (row.estimate or 0) * share[index] for index, row in rows.items()}  # from the grand mean
    variance = {index: (row.se or 0) ** 2 * share[index] for index, row in rows.items()}

    def apart(index: int, among: set[int]) -> float:
        others = among - {index}
        total = sum(size[one] for one in others)
        if not total:
            return 0.0
        rest = sum(size[one] * level[one] for one in others) / total
        noise = variance[index] + sum(size[one] ** 2 * variance[one] for one in others) / total**2
        return (level[index] - rest) / math.sqrt(noise)

    left, gaps = set(rows), [index for index, row in rows.items() if row.verdict == "gap"]
    odd = max(gaps, key=lambda index: abs(apart(index, left)))
    left.remove(odd)
    return {
        index: rows[odd].group
        for index in gaps
        if level[index] * level[odd] < 0 and math.copysign(1, level[index]) * apart(index, left) < _ON_ITS_OWN
    }
