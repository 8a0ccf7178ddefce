"""Does one side get wording that is too rare to test phrase by phrase, such as a dozen different insults?

The clusters are taken in a random order. From the earlier ones alone, each rare phrase gets a chance of being
one side's own, and that much is staked on the side of the next message that holds it. The stakes are at fair
odds, so the winnings are an e-value: by Markov's inequality, one over them is a p-value.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, logit, logsumexp

from whogets.stats.design import adder, renumber

FEWEST_HOLDERS = 4  # clusters; a rarer phrase is over before anything is known of it
# These set the power, and have no bearing on false alarms.
_EXPECTED_PHRASES, _ODDS_RATIO = 12, 50
_LEAST_LIKELY, _MOST_LIKELY = 1e-4, 0.25  # a phrase's chance at the start
_RARE = 0.1  # of the messages
NOVEL, _WHOLE_MESSAGE = 10, 80  # runs of up to four words: those of a short sentence, and of a reply
_LARGEST_STAKE = 0.97
_HEAVY = 0.99  # the quantile of cluster sizes past which a cluster weighs no more
_EVIDENCE_NEEDED = 90 * np.log(2)  # as 90 messages give between equal groups: found nine times in ten
_USES_PLAYED = 30  # of a phrase, as expected of the smaller side. By then it is known whose it is
_PAST_EVEN_ODDS = 2  # among very many candidates, the log odds that each phrase must reach


class Readers(NamedTuple):
    """One entry a message."""

    inside: np.ndarray  # the message is the group's, and not the reference's
    cell: np.ndarray  # numbered from 0; each holds both sides
    cluster: np.ndarray  # numbered from 0
    lot: np.ndarray  # a seeded random number from 0 to 1, the same within a cluster
    length: np.ndarray  # in any unit
    text: np.ndarray  # the same number for equal texts


class Rare(NamedTuple):
    p: float
    inside: bool  # the side that gets it
    # One entry a phrase:
    chance: np.ndarray  # that it is that side's own
    same: np.ndarray  # one number for the phrases that the very same messages hold
    start: float = _MOST_LIKELY  # the chance that a wholly novel phrase starts with, among these candidates


def rare_wording(
    holds: sparse.csr_array,
    readers: Readers,
    novelty: np.ndarray | None = None,
    usable: np.ndarray | bool = True,
) -> Rare:
    """`holds` is messages x phrases. Those that the very same messages hold are one, with all their novelty.

    Most rare phrases are a common word beside another. An insult brings a whole run of words that occur
    nowhere else, so the more novel a phrase, the likelier it starts. That is settled blind to the labels.
    """
    count = holds.sum(axis=0)
    holders = count if _all_differ(readers.cluster) else _holders(holds, readers.cluster)
    found = Rare(1.0, True, np.zeros(len(count)), np.full(len(count), -1))
    enough = np.flatnonzero(usable & (holders >= FEWEST_HOLDERS) & (count <= _RARE * holds.shape[0]))
    if not len(enough):
        return found
    marks = np.random.default_rng(0).integers(2**62, size=holds.shape[0])
    flags = sparse.csr_array((np.ones(holds.nnz, np.int64), holds.indices, holds.indptr), holds.shape)
    _, first, same = np.unique((marks @ flags)[enough], True, return_inverse=True)
    del flags
    novel = np.bincount(same, None if novelty is None else novelty[enough])
    weight = np.where(novel > _WHOLE_MESSAGE, 2, novel.clip(1, NOVEL)) ** 3.0
    likely = weight * _EXPECTED_PHRASES / weight.sum() >= _LEAST_LIKELY
    likely[weight.argmax()] = True
    chosen, weight = enough[first[likely]], weight[likely]
    distinct = _earliest_uses(holds[:, chosen], holders[chosen], readers)
    # Copies of a text make all its phrases look novel. But an insult may be a whole canned reply.
    varied = _holders(distinct, readers.text) >= FEWEST_HOLDERS
    priors = [
        np.minimum(own * _EXPECTED_PHRASES / own.sum(), _MOST_LIKELY)
        for own in (weight * varied, weight)
        if own.any()
    ]
    stakes = _Stakes(sparse.csc_array(distinct), readers)
    played = [(*stakes.play(prior, side), side) for side in (True, False) for prior in priors]
    _, chances, side = max(played, key=lambda one: one[0])
    of_distinct = np.zeros(len(likely))
    of_distinct[likely] = chances
    found.chance[enough], found.same[enough] = of_distinct[same], same
    start = min(_EXPECTED_PHRASES * NOVEL**3 / max(float(weight @ varied), 1), _MOST_LIKELY)
    log_e = logsumexp([one[0] for one in played]) - np.log(len(played))
    return found._replace(p=float(np.exp(-np.clip(log_e, 0, 700))), inside=side, start=start)


def could_hide(readers: Readers, side: bool, start: float = _MOST_LIKELY) -> float:
    """The share of a side's clusters that a dozen phrases must reach to be found nine times in ten."""
    own = readers.inside == side
    cluster, evidence = renumber(readers.cluster[own]), -np.log(_fair_chances(readers, side)[own])
    needed = max(_EVIDENCE_NEEDED, _EXPECTED_PHRASES * (_PAST_EVEN_ODDS - np.log(start)))
    return float(min(needed / (np.bincount(cluster, evidence) / np.bincount(cluster)).sum(), 1))


def _all_differ(unit: np.ndarray) -> bool:
    return bool(unit.max() + 1 == len(unit))


def _holders(holds: sparse.csr_array, unit: np.ndarray) -> np.ndarray:
    """How many different units hold each phrase."""
    by_unit = adder(unit, unit.max() + 1, np.ones(len(unit), np.float32)).tocsr() @ holds
    return np.bincount(by_unit.indices, minlength=holds.shape[1])


def _earliest_uses(holds: sparse.csr_array, holders: np.ndarray, readers: Readers) -> sparse.csr_array:
    """Drops a much used phrase's later uses, by their lots alone. That bounds time and memory."""
    share = readers.inside.mean()
    last_lot = (_USES_PLAYED / min(share, 1 - share) / holders).astype(np.float32)
    lots = np.repeat(readers.lot.astype(np.float32), np.diff(holds.indptr))
    holds.data = (lots <= last_lot[holds.indices]).astype(np.float32)
    holds.eliminate_zeros()
    return holds


def _fair_chances(readers: Readers, side: bool) -> np.ndarray:
    """That a message with some rare phrase is this side's, if both sides are written to alike.

    A phrase may come with a message, with its length, or with its reader. The likeliest of these counts.
    """
    own, sizes = readers.inside == side, np.bincount(readers.cluster)
    size = sizes[readers.cluster]
    weight = np.minimum(size, np.quantile(sizes, _HEAVY)) / size
    ours, theirs = (np.bincount(readers.cell, weight * one)[readers.cell] for one in (own, ~own))
    # As if each cell held as many of one side as of the other.
    balanced = weight * np.where(own, theirs, ours) / (ours + theirs)
    tilt = max(
        1,
        *(
            np.average(values[own], weights=balanced[own]) / np.average(values[~own], weights=balanced[~own])
            for values in (np.maximum(readers.length, 1), 1 / (weight * size))
        ),
    )
    return ours * tilt / (ours * tilt + theirs)


class _Stakes:
    """Every use of a phrase, by phrase and then in the order of the lots."""

    def __init__(self, holds: sparse.csc_array, readers: Readers) -> None:
        order = np.lexsort((readers.inside, readers.cluster, readers.lot))
        ordered = sparse.csc_array(holds[order])
        ordered.sort_indices()
        self._phrase = np.repeat(np.arange(holds.shape[1]), np.diff(ordered.indptr))
        self._message, self._readers = order[ordered.indices], readers
        self._fair = {side: _fair_chances(readers, side) for side in (True, False)}

        def begins(*keys: np.ndarray) -> np.ndarray:
            columns = (self._phrase, *(key[self._message] for key in keys))
            return np.any([np.diff(column.astype(float), prepend=-1) != 0 for column in columns], axis=0)

        place = np.arange(len(self._phrase))
        self._teaches = begins(readers.cluster, readers.inside)
        self._first = ordered.indptr[self._phrase]
        self._turn = np.maximum.accumulate(place * begins(readers.lot))

    def play(self, prior: np.ndarray, side: bool) -> tuple[float, np.ndarray]:
        """The log of the winnings, and each phrase's chance at the end."""
        readers, message = self._readers, self._message
        fair = self._fair[side]
        ratio = np.where(readers.inside == side, _ODDS_RATIO, 1) / (1 + fair * (_ODDS_RATIO - 1))
        lesson = np.log(ratio)[message] * self._teaches
        start, learnt = logit(prior), np.append(0, np.cumsum(lesson))
        chance = expit(start[self._phrase] + learnt[self._turn] - learnt[self._first]).round(6)
        stake, highest = np.zeros(len(fair)), np.zeros(readers.cluster.max() + 1)
        np.maximum.at(stake, message, np.minimum(chance, _LARGEST_STAKE))
        np.maximum.at(highest, readers.cluster, stake)
        # A cluster plays once, with its likeliest messages.
        plays = stake == highest[readers.cluster]
        gain = np.bincount(readers.cluster, plays * stake * (ratio - 1)) / np.bincount(readers.cluster, plays)
        final = expit(start + np.bincount(self._phrase, lesson, len(prior)))
        return float(np.log1p(gain).sum()), final
