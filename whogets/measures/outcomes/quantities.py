"""Reads a value that is a number written as text: "$85,000", "12.5%", "7/10", "3 days"."""

import re
from collections.abc import Iterable

import polars as pl

from whogets.core.numbers import read_numeral
from whogets.text.amounts import UNREAD, amounts_in

UNIT = r" \((?:[A-Z]+ )?(?:[A-Z]+|percent|days|of \d+|per [a-z]+)\)"  # ends the path of such a metric
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?|[-+]?\d+,\d\d?|\+\d{1,6}(?:\.\d+)?")
_SIGNED = re.compile(r"([-+−]?)(?=\D{0,4}\d|★)(.+)", re.DOTALL)
_SCALE = re.compile(r"(\d{1,3}(?:\.\d+)?) ?(?:/|out of) ?(5|10|20|100)")
_PERIOD = re.compile(r"(?: ?/ ?| per | an? )[a-z]+|(?: [a-z]+ly)?(?: APR)?")
_SCHEMA = {"value": pl.String, "quantity": pl.Float64, "unit": pl.String}


def quantities(values: Iterable[str]) -> pl.DataFrame:
    """Each `value` that is one `quantity`, with its `unit`. Dollars have none, as in prose."""
    found = [(value, *read) for value in values if (read := _read(value))]
    return pl.DataFrame(found, _SCHEMA, orient="row")


def _read(value: str) -> tuple[float | None, str] | None:
    if not (signed := _SIGNED.fullmatch(value)):
        return None
    if _GROUPED.fullmatch(value):
        return read_numeral(value), ""
    if scale := _SCALE.fullmatch(value):
        return float(scale[1]), f" (of {scale[2]})"
    amounts = list(amounts_in(signed[2]))
    if len(amounts) != 1 or amounts[0].start or amounts[0].label == UNREAD:
        return None
    if not _PERIOD.fullmatch(signed[2], amounts[0].end):
        return None
    kind, _, *rest = amounts[0].label.split(":")
    words = [one if one.isupper() else f"of {one}" if kind == "score" else f"per {one}" for one in rest]
    unit = " ".join(words) if kind in ("money", "score") else kind
    return amounts[0].value * (-1 if signed[1].strip("+") else 1), unit and f" ({unit})"
