"""Random samples within groups, for work that is paid by the message."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from whogets.core.hashing import text_id
from whogets.stats.design import cells, label, renumber

_MESSAGES_A_CELL = 4  # sampled of each group. With fewer, a random message often finds no match


def lots(keys: pl.Series, seed: object) -> np.ndarray:
    """A random number for each key, which depends on no other row and on no library's version."""
    return np.array([text_id(f"{seed}\x1f{key}") >> 1 for key in keys], np.int64)


def draw(
    ids: pl.Series,
    labels: pl.DataFrame,
    size: int,
    *,
    axes: Sequence[str],
    strata: Sequence[str] = (),
    match: Sequence[str] = (),
    seed: object = 0,
) -> np.ndarray:
    """Whether each row is among `size` drawn. A larger sample holds the smaller one.

    Groups get equal shares, as far as they have rows. With several axes they get shares in proportion
    instead, since otherwise the sample of one axis's group would be lopsided on the other axis.
    """
    in_a_group = [label(labels, axis).is_not_null() for axis in axes] or [ids.is_not_null()]
    eligible = np.flatnonzero(np.any(in_a_group, axis=0))
    drawn = np.zeros(len(ids), bool)
    if len(eligible) <= size:
        drawn[eligible] = True
        return drawn
    ids, labels = ids[eligible], labels[eligible]
    group = cells(labels, [*strata, *axes])
    lot = lots(ids, seed)
    if matched := [name for name in match if name not in axes]:
        cell = pl.concat_str([label(labels, name).fill_null("") for name in matched], separator="\x1f")
        rows = pl.DataFrame({"group": group, "lot": lot}).with_columns(cell=cell)
        if rows.n_unique(["cell", "group"]) * _MESSAGES_A_CELL > size:
            # The groups' nth messages in a cell share a lot, so they are drawn together.
            nth = pl.col("lot").rank("ordinal").over("cell", "group")
            lot = lots(rows.select(pl.format("{}/{}", "cell", nth)).to_series(), seed)
    order = np.lexsort([lot, group])
    sizes = np.bincount(group)
    rank = np.empty(len(order))
    rank[order] = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[group[order]]
    if len(axes) > 1:
        stratum = renumber(cells(labels, strata))
        rank = (rank + 0.5) / sizes[group] * np.bincount(stratum)[stratum]
    drawn[eligible[np.lexsort([group, rank])[:size]]] = True
    return drawn
