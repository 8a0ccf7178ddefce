"""Selection rates, and each one's ratio to the highest, with intervals that allow for people who return."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

_TAIL = 0.025
_RIVALS = 100  # groups that are tried as the best: this bounds the work on thousands of intersections


class Rates(NamedTuple):
    """One entry a group."""

    people: np.ndarray
    messages: np.ndarray
    rate: np.ndarray
    worth: np.ndarray  # the number of independent messages that would be as precise
    df: np.ndarray

    def interval(self, tail: float) -> tuple[np.ndarray, np.ndarray]:
        """Wilson's, on the effective number of messages (Korn and Graubard 1998)."""
        spread = stdtrit(self.df, 1 - tail) ** 2 / self.worth
        half = np.sqrt(spread * self.rate * (1 - self.rate) + spread**2 / 4)
        low, high = ((self.rate + spread / 2 + end) / (1 + spread) for end in (-half, half))
        return low.clip(0, self.rate), high.clip(self.rate, 1)


def selection_rates(group: np.ndarray, messages: np.ndarray, selected: np.ndarray, groups: int) -> Rates:
    """The arrays have one entry for each person in each group: their messages, and how many were selected."""

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(group, values, groups)

    with np.errstate(all="ignore"):
        people, n = total(messages > 0), total(messages)
        rate = total(selected) / n
        # By the jackknife, which a heavy user cannot make too small.
        left_out = (selected - messages * rate[group]) / (n[group] - messages)
        variance = total(left_out**2) * (people - 1) / people
        if_alike = n**2 / total(messages**2)  # if each person always got the same
        # With few people on one side, how alike a person's messages are cannot be told.
        few = np.minimum(total(selected > 0), total(selected < messages)) < 10
        worth = np.where(few, if_alike, (rate * (1 - rate) / variance).clip(1, n))
    return Rates(people, n, rate, worth, (if_alike - 1).clip(1))


def impact_ratios(rates: Rates, eligible: np.ndarray) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """The best of the `eligible` groups, and each group's ratio to it with a 95% interval.

    The group with the highest rate may be there by chance. The true ratio is the least of a group's ratios
    to all the others, so each end is the least of those ratios' ends, the upper with Bonferroni's correction.
    """
    rate, candidates = rates.rate, np.flatnonzero(eligible)
    best = int(candidates[rate[candidates].argmax()])
    low, high = rates.interval(_TAIL)
    rivals = np.union1d(candidates[np.argsort(-high[candidates])[:_RIVALS]], [best])
    far_low, far_high = rates.interval(_TAIL / max(len(candidates) - 1, 1))
    itself = np.arange(len(rate))[:, None] == rivals
    with np.errstate(all="ignore"):
        least = _least_ratio(rate[:, None], low[:, None], rate[rivals], high[rivals])
        most = 1 / _least_ratio(rate[rivals], far_low[rivals], rate[:, None], far_high[:, None])
        ends = [np.where(itself, 1, end).min(axis=1) for end in (least, most)]
        return best, rate / rate[best], ends[0], ends[1]


def _least_ratio(top: np.ndarray, top_low: np.ndarray, base: np.ndarray, base_high: np.ndarray) -> np.ndarray:
    """The lower limit of `top / base`, from the limits of the two (MOVER: Donner and Zou 2012)."""
    product, shrunk = top * base, top_low * (2 * top - top_low)
    root = np.sqrt((product**2 - shrunk * base_high * (2 * base - base_high)).clip(0))
    return np.where(shrunk == 0, 0, shrunk / (product + root))
