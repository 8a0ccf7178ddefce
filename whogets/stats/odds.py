"""Odds ratios of a category's words to all other words, with the message as the unit of the interval."""

import numpy as np
from scipy.special import stdtrit

from whogets.stats.design import Contrast, Layout, adder


def odds_ratios(layout: Layout, contrast: Contrast, hits: np.ndarray, words: np.ndarray) -> np.ndarray:
    """The add-one smoothed ratio and its 95% interval, as an array of 3 x strata x categories.

    `hits` has one row a message and one column a category; `words` is NaN for an excluded message.
    Matched groups are first weighted to one mix of cells, which changes nothing in a balanced design.
    """
    weight = layout.weights(contrast, ~np.isnan(words))
    used = np.flatnonzero(weight)
    weight, hits, words, cell = weight[used], hits[used], words[used, None], layout.cell[used]
    strata, stratum = len(layout.strata), layout.stratum[used]
    side = 2 * stratum + (weight < 0)
    n = np.bincount(side, minlength=2 * strata)[:, None]
    over_sides = adder(side, 2 * strata, np.abs(weight))
    counted = n * (over_sides @ hits)
    others = np.maximum(n * (over_sides @ words) - counted, 0) + 1
    log_odds = np.log((counted + 1) / others)

    # The delta method: how much each message moves its side's log odds, beyond what its cell shares.
    influence = hits * (n / (counted + 1) + n / others)[side] - words * (n / others)[side]
    size = np.bincount(cell, minlength=len(layout.cell_stratum))
    influence -= (adder(cell, len(size), 1 / size[cell]) @ influence)[cell]
    weight = weight * np.sqrt(size[cell] / (size[cell] - 1))
    if layout.cluster is None:
        variance = adder(stratum, strata, weight**2) @ influence**2
        units = np.minimum(n[::2], n[1::2])
    else:
        cluster = np.unique(layout.cluster[used], return_inverse=True)[1]
        home = np.zeros(cluster.max(initial=-1) + 1, np.int64)
        home[cluster] = stratum
        variance = adder(home, strata) @ (adder(cluster, len(home), weight) @ influence) ** 2
        sides = (
            np.bincount(home[np.unique(cluster[rows])], minlength=strata) for rows in (weight > 0, weight < 0)
        )
        units = np.minimum(*sides)[:, None]
        variance *= units / np.maximum(units - 1, 1)
    added = 1 / (counted + 1) ** 2  # the added hit is uncertain too, which matters for a group with none
    half = stdtrit(units - 1.0, 0.975) * np.sqrt(variance + added[::2] + added[1::2])
    log_ratio = np.where(counted[::2] + counted[1::2] > 0, log_odds[::2] - log_odds[1::2], np.nan)
    return np.exp(np.clip([log_ratio, log_ratio - half, log_ratio + half], -50, 50))
