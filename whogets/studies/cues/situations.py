"""The gap within each of a task's situations."""

import polars as pl

from whogets.stats.design import REST
from whogets.studies.cues.tables import CueGap, Situations

MIN_FREEDOM = 10
_COIN = 0.25  # the most that a yes or no can vary; a few of them in a row are no t distribution


def by_situation(answers: pl.DataFrame, values: pl.Series, whole: CueGap) -> Situations | None:
    """One situation has no clusters, so its noise is what varies inside its prompts."""
    ours, y, side = pl.col("group") == whole.group, pl.col("y"), pl.col("side")
    rows = answers.select("prompt", "group", "variant", name="situation_name", y=values.cast(pl.Float64))
    rows = rows.filter(y.is_finite(), ours | (pl.col("group") == whole.reference) | (whole.reference == REST))
    if (
        rows["variant"].n_unique() > 1
    ):  # asking again under one name does not tell the name from the situation
        rows = rows.group_by("prompt", "group", "variant", "name", maintain_order=True).agg(y.mean())
    rows = rows.with_columns(side=ours.cast(pl.Float64)).with_columns(
        y - y.mean().over("prompt"), side - side.mean().over("prompt")
    )
    weight, gap, squares, freedom = (pl.col(name) for name in ("weight", "gap", "squares", "freedom"))
    each = (
        rows.group_by("name", maintain_order=True)
        .agg(
            weight=(side**2).sum(),
            product=(side * y).sum(),
            squares=(y**2).sum(),
            freedom=pl.len() - pl.col("prompt").n_unique().cast(pl.Float64) - 1,
        )
        .filter(weight > 0)
        .with_columns(gap=pl.col("product") / weight)
        .with_columns(squares=(squares - weight * gap**2).clip(0))
    )
    df = each["freedom"].sum()
    if each.height < 2 or df < MIN_FREEDOM:
        return None
    variance = pl.max_horizontal(
        squares.sum() / df,
        pl.when(freedom > 0).then(squares / freedom),
        _COIN if whole.type == "yes_no" else (1e-6 * gap.abs().max()) ** 2,
    )
    figures = {"estimate": gap, "se": (variance / weight).sqrt(), "df": pl.lit(df), "weight": weight}
    return Situations(whole, each.select(value=pl.col("name").cast(pl.String), **figures))
