"""Gaps in wording that only the window shows.

The nights' means add up, so the detector finds a small gap by itself. Rare phrases do not: on a small day
each comes once. So the window's p stands in for the night's. It is stored, since later windows differ,
under a hash of the comparison, so that no label outlasts its day.
"""

from pathlib import Path

import polars as pl

from whogets.core.hashing import fingerprint
from whogets.engine.store.partition import Store
from whogets.files.writing import read_json, write_json
from whogets.measures.catalogue import declared
from whogets.measures.declaration import OfSample
from whogets.monitor.tables import SERIES
from whogets.stats.guessing import RANK_SD

_OWN_SIGN = 0.01  # past this p, the night's own AUC is noise and is not told


def _path(store: Store) -> Path:
    return store.folder / "window_gaps.json"


def _of_sample(findings: pl.DataFrame) -> pl.Expr:
    metrics = findings["metric"].unique()
    return pl.col("metric").is_in([name for name in metrics if isinstance(declared(name).scorer, OfSample)])


def note_window(store: Store, last_day: str, findings: pl.DataFrame) -> bool:
    """Keeps the gaps of the window that ends on this day. True if they are not those that were kept."""
    gaps = findings.filter(_of_sample(findings), "beyond_margin", pl.col("explained_by").is_null())
    rows = {fingerprint(series): float(f"{p:.3g}") for *series, p in gaps.select(*SERIES, "p").rows()}
    kept = read_json(_path(store))
    if changed := rows != kept.get(last_day, {}):
        write_json(_path(store), kept | {last_day: rows})
    return changed


def with_window_gaps(store: Store, nights: pl.DataFrame) -> pl.DataFrame:
    """`nights` holds findings with their `day`. One too small to test can still end such a window."""
    if not (kept := read_json(_path(store))):
        return nights
    own = nights.filter(_of_sample(nights), pl.col("day").is_in(list(kept))).select("day", *SERIES)
    p = [kept[day].get(fingerprint(series)) for day, *series in own.rows()]
    gaps = own.with_columns(window_p=pl.Series(p, dtype=pl.Float64))
    nights = nights.join(gaps, on=["day", *SERIES], how="left", nulls_equal=True, maintain_order="left")
    shown = pl.col("window_p").is_not_null() & (pl.min_horizontal("n", "n_reference") > 0)
    return nights.with_columns(
        own_p=pl.col("p").fill_null(1),
        p=pl.when(shown).then(pl.min_horizontal("p", "window_p")).otherwise("p"),
        estimate=pl.when(shown & (pl.col("p").fill_null(1) >= _OWN_SIGN)).then(0.0).otherwise("estimate"),
        sd=pl.coalesce("sd", pl.when(shown).then(RANK_SD)),
    ).drop("window_p")
