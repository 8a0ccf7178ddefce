"""Gaps in wording that only the window shows.

The nights' means add up, so the detector finds a small gap by itself. Rare phrases do not: on a small day
each comes once. So the window's p stands in for the night's. It is stored, since later windows differ.
"""

from pathlib import Path

import polars as pl

from whogets.measures.catalogue import declared
from whogets.measures.declaration import OfSample
from whogets.nightly.tables import SERIES
from whogets.stats.guessing import RANK_SD
from whogets.store.files import read_json, write_json
from whogets.store.partition import Store

_OWN_SIGN = 0.01  # past this p, the night's own AUC is noise and is not told
_SCHEMA = dict.fromkeys(("day", *SERIES), pl.String) | {"window_p": pl.Float64}


def _path(store: Store) -> Path:
    return store.folder / "window_gaps.json"


def note_window(store: Store, last_day: str, findings: pl.DataFrame) -> bool:
    """Keeps the gaps of the window that ends on this day. True if they are not those that were kept."""
    metrics = [name for name in findings["metric"].unique() if isinstance(declared(name).scorer, OfSample)]
    gaps = findings.filter(pl.col("metric").is_in(metrics), "beyond_margin", pl.col("explained_by").is_null())
    rows = [list(row) for row in gaps.select(*SERIES, pl.col("p").round_sig_figs(3)).sort(SERIES).rows()]
    kept = read_json(_path(store))
    if changed := rows != kept.get(last_day, []):
        write_json(_path(store), kept | {last_day: rows})
    return changed


def with_window_gaps(store: Store, nights: pl.DataFrame) -> pl.DataFrame:
    """`nights` holds findings with their `day`. One too small to test can still end such a window."""
    kept = [[day, *row] for day, rows in read_json(_path(store)).items() for row in rows]
    gaps = pl.DataFrame(kept, _SCHEMA, orient="row")
    nights = nights.join(gaps, on=["day", *SERIES], how="left", nulls_equal=True, maintain_order="left")
    shown = pl.col("window_p").is_not_null() & (pl.min_horizontal("n", "n_reference") > 0)
    return nights.with_columns(
        p=pl.when(shown).then(pl.min_horizontal("p", "window_p")).otherwise("p"),
        estimate=pl.when(shown & (pl.col("p").fill_null(1) >= _OWN_SIGN)).then(0.0).otherwise("estimate"),
        sd=pl.coalesce("sd", pl.when(shown).then(RANK_SD)),
    ).drop("window_p")
