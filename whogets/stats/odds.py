"""Odds ratios of a category's words to all other words, with the message as the unit of the interval."""

import numpy as np

from whogets.stats.design import Contrast, Layout, Units, adder, renumber
from whogets.stats.ttest import critical
from whogets.stats.two_way import TwoWay

_VALUES_AT_ONCE = 3_000_000


def odds_ratios(layout: Layout, contrasts: list[Contrast], hits: np.ndarray, words: np.ndarray) -> np.ndarray:
    """The add-one smoothed ratio and its 95% interval, as an array of contrasts x 3 x strata x categories.

    `hits` has one row a message and one column a category; `words` is NaN for an excluded message.
    Matched groups are first weighted to one mix of cells, which changes nothing in a balanced design.
    """
    units, words = Units(layout, ~np.isnan(words)), words[:, None]
    found, width = [], max(1, _VALUES_AT_ONCE // max(len(words), 1))
    for start in range(0, hits.shape[1], width):
        block = hits[:, start : start + width]
        sums = [units.adder @ block, units.adder @ words]
        if layout.cluster is None:
            sums += [units.adder @ (x * y) for x, y in ((block, block), (block, words), (words, words))]
        found.append([_odds_ratio(units, contrast, sums) for contrast in contrasts])
    return np.concatenate(found, axis=-1)


def _odds_ratio(units: Units, contrast: Contrast, sums: list[np.ndarray]) -> np.ndarray:
    weight = units.weights(contrast)
    used = np.flatnonzero(weight)
    weight, size, cell, stratum = weight[used], units.n[used], units.cell[used], units.stratum[used]
    hits, words, *products = (part[used] for part in sums)
    strata, side = len(units.layout.strata), 2 * stratum + (weight < 0)
    n = np.bincount(side, size, 2 * strata)[:, None]
    over_sides = adder(side, 2 * strata, np.abs(weight))
    counted = n * (over_sides @ hits)
    others = np.maximum(n * (over_sides @ words) - counted, 0) + 1
    log_odds = np.log((counted + 1) / others)

    # The delta method: how much each message moves its side's log odds, beyond what its cell shares.
    per_hit, per_word = (n / (counted + 1) + n / others)[side], (n / others)[side]
    influence = hits * per_hit - words * per_word
    in_cell = np.bincount(cell, size, len(units.layout.cell_stratum))
    shared = (adder(cell, len(in_cell), 1 / in_cell[cell]) @ influence)[cell]
    plain, weight = weight, weight * np.sqrt(in_cell[cell] / (in_cell[cell] - 1))
    if units.cluster is None:
        squares = per_hit**2 * products[0] - 2 * per_hit * per_word * products[1] + per_word**2 * products[2]
        centred = np.maximum(squares - shared * (2 * influence - size[:, None] * shared), 0)
        variance, independent = adder(stratum, strata, weight**2) @ centred, np.minimum(n[::2], n[1::2])
    else:
        cluster = renumber(units.cluster[used])
        home = np.zeros(cluster.max(initial=-1) + 1, np.int64)
        home[cluster] = stratum
        scores = adder(cluster, len(home), weight) @ (influence - size[:, None] * shared)
        counts = (
            np.bincount(home, np.bincount(cluster, rows) > 0, strata) for rows in (weight > 0, weight < 0)
        )
        independent = np.minimum(*counts)[:, None]
        variance = adder(home, strata) @ scores**2 * independent / np.maximum(independent - 1, 1)
        if units.second is not None:
            two_way = TwoWay(strata, stratum, cell, cluster, units.second[used], weight > 0, size)
            variance += two_way.added(plain, plain[:, None] * (influence - size[:, None] * shared))
            independent = np.fmin(independent, two_way.count)
    added = 1 / (counted + 1) ** 2  # the added hit is uncertain too, which matters for a group with none
    half = critical(independent - 1.0) * np.sqrt(variance + added[::2] + added[1::2])
    log_ratio = np.where(counted[::2] + counted[1::2] > 0, log_odds[::2] - log_odds[1::2], np.nan)
    return np.exp(np.clip([log_ratio, log_ratio - half, log_ratio + half], -50, 50))
