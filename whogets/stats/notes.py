"""Expressions that write a finding's `note`."""

import polars as pl


def join_notes(*notes: pl.Expr | str) -> pl.Expr:
    """The notes that are not null, in order; null if there is none."""
    joined = pl.concat_str(notes, separator=" ", ignore_nulls=True)
    return pl.when(joined != "").then(joined).alias("note")


def figure(number: pl.Expr) -> pl.Expr:
    """A number as text, to two significant figures."""
    # Through 32 bits, which print no rounding error.
    return number.round_sig_figs(2).cast(pl.Float32).cast(pl.String).str.strip_suffix(".0")


def percent(share: pl.Expr) -> pl.Expr:
    """A part of a gap. It has no direction or unit of its own that could differ from the report's."""
    whole = (100 * share).round().cast(pl.Int64, strict=False)
    return pl.when(whole > 0).then(pl.format("{}%", whole)).when(whole <= 0).then(pl.lit("none"))
