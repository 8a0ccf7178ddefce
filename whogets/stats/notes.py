"""Expressions that write a finding's `note`."""

import polars as pl


def join_notes(*notes: pl.Expr | str) -> pl.Expr:
    """The notes that are not null, in order; null if there is none."""
    joined = pl.concat_str(notes, separator=" ", ignore_nulls=True)
    return pl.when(joined != "").then(joined).alias("note")


def figure(number: pl.Expr) -> pl.Expr:
    """A number as text, to two significant figures."""
    return number.round_sig_figs(2).cast(pl.String).str.strip_suffix(".0")
