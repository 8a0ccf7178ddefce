"""Lets a few of a day's texts be kept without the others."""

import polars as pl


def copied(texts: pl.Expr) -> pl.Expr:
    """For after a filter. A string that polars has not copied keeps its whole block of texts in memory."""
    return texts.str.replace("^", "")
