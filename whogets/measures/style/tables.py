"""The table that the style scorers produce."""

import polars as pl

from whogets.core.tables import TEXT_ID, Column, Table

SCORE = pl.Float32()

STYLE_SCORES = Table(
    "style_scores",
    "Formality and emotions of every distinct text, with identity terms and names masked.",
    (TEXT_ID, Column("formality", SCORE, "From 0 (very informal) to 1 (very formal)")),
    families=(Column("emotion:<label>", SCORE, "How likely a sentence is to express it, from 0 to 1"),),
)

TABLES = (STYLE_SCORES,)
