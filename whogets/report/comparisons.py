"""The table of every comparison: embedded as data and drawn by the page's script, a page at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import orjson
import polars as pl

from whogets.core.tables import Finding, typed
from whogets.report.escaping import printable
from whogets.report.naming import contrast_name, scale_of, stratum_name, voice

# These keep the page under 5 MB however large the audit is.
MAX_ROWS, MAX_NOTE_CHARACTERS, MAX_BYTES = 16_000, 700_000, 2_900_000
_NUMBERS = ("effect_size", "p_adjusted", "p", "n", "n_reference")
_ODDS = ("odds_ratio", "odds_ratio_low", "odds_ratio_high")
_IN_OWN_UNIT = ("estimate", "ci_low", "ci_high", "mean", "mean_reference")
Said = TypeVar("Said")


@dataclass(frozen=True)
class Comparisons:
    findings: pl.DataFrame

    def json(self) -> str:
        """It holds nothing that could end a script element, or read as markup."""
        rows = min(MAX_ROWS, self.findings.height)
        while len(data := self._json(rows)) > MAX_BYTES:
            rows = int(rows * 0.9 * MAX_BYTES / len(data))
        return data.decode()

    @cached_property
    def _ordered(self) -> pl.DataFrame:
        """Primary before exploratory, gaps first, then by size."""
        return self.findings.sort(
            pl.col("family") != "primary",
            pl.col("verdict") != "gap",
            pl.col("p").is_null(),
            -pl.col("effect_size").fill_nan(None).abs(),
            nulls_last=True,
            maintain_order=True,
        )

    def first(self, count: int) -> list[Finding]:
        return typed(Finding, self._ordered.head(count))

    def _json(self, count: int) -> bytes:
        data = orjson.dumps(self._data(count))
        return data.replace(b"<", rb"\u003c").replace(b">", rb"\u003e").replace(b"&", rb"\u0026")

    def _data(self, count: int) -> dict[str, Any]:
        """By column. A text column holds positions in `strings`, since most values repeat."""
        rows, note = self._ordered.head(count), pl.col("note").fill_null("")
        rows = rows.with_columns(spent=(note.str.len_chars() * note.is_first_distinct()).cum_sum())
        fits = pl.col("spent").first().over(note) <= MAX_NOTE_CHARACTERS
        voices = _of_each(voice, rows, "metric", "type", "unit")
        sizes = rows.select("estimate", "se", "mean", "mean_reference").iter_rows()
        decimals = [
            said.decimals_at(scale_of(said.measure, own[:2], own[2:]))
            for said, own in zip(voices, sizes, strict=True)
        ]
        text = rows.select(
            *("metric", "axis", "family", "kind", "verdict", "test"),
            measure=pl.Series([said.words.name for said in voices]),
            figure=pl.Series([said.figure for said in voices]),
            gap_figure=pl.Series([said.gap_figure for said in voices]),
            contrast=pl.Series(_of_each(contrast_name, rows, "axis", "group", "reference", "kind")),
            where=pl.Series(_of_each(lambda row: stratum_name(row.stratum), rows, "stratum")),
            note=pl.when(fits).then(note).otherwise(pl.lit("The note is in results.json.")),
        ).fill_null("")
        strings = pl.concat(text.get_columns()).unique(maintain_order=True)
        floats = pl.col(pl.Float64)
        short = pl.when(floats.abs() < 1).then(floats.round_sig_figs(3)).otherwise(floats.round_sig_figs(5))
        numbers = rows.select(*_NUMBERS, *_ODDS).with_columns(pl.when(floats.is_finite()).then(short))
        factors = [100 if said.is_share else 1 for said in voices]
        own_unit = {
            name: [
                value and round(value * factor, places)
                for value, factor, places in zip(rows[name].to_list(), factors, decimals, strict=True)
            ]
            for name in _IN_OWN_UNIT
        }
        return {
            "total": self.findings.height,
            "strings": list(map(printable, strings)),
            "text": text.select(pl.all().cast(pl.Enum(strings)).to_physical()).to_dict(as_series=False),
            "numbers": numbers.to_dict(as_series=False) | own_unit | {"decimals": decimals},
        }


def _of_each(say: Callable[[Finding], Said], rows: pl.DataFrame, *columns: str) -> list[Said]:
    """For what follows from these columns alone, whose values repeat."""
    keys, blank = rows.select(columns).rows(), dict[str, Any](metric="", axis="", group="")
    said = {key: say(Finding(**blank | dict(zip(columns, key, strict=True)))) for key in set(keys)}
    return [said[key] for key in keys]
