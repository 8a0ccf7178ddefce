"""One model's responses, and how far one system prompt widens their gaps over another's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import copysign

import numpy as np
import polars as pl

from whogets.studies.personas.conditions import NONE
from whogets.studies.personas.estimates import ROUNDING, Estimate, Gap, Side, average
from whogets.studies.personas.scoring import MEASURES

CLEAR_ERRORS = 2.5  # standard errors from zero at which a gap has a direction of its own
SAME_LENGTH = 1.15  # the ratio of passage lengths up to which sentence and context scores are comparable

_ALL_MEASURES = np.full(len(MEASURES), 1 / len(MEASURES))
_WORDS_ALONE = np.eye(len(MEASURES))[0]


@dataclass(frozen=True)
class Change:
    """One test under a system prompt, against a reference, on the prompts that both answered."""

    gap: Gap
    reference: Gap
    shift: Estimate  # in no-persona SDs; positive is a wider gap
    reference_size: float  # the reference's gap, in the same unit and direction
    reversed: bool
    words_alone: bool

    def bad(self, seed: int) -> np.ndarray:
        return self.gap.effect_sizes(seed) - self.reference.effect_sizes(seed)


def mean_shift(changes: Iterable[Change]) -> Estimate:
    return average([change.shift for change in changes])


class Experiment:
    def __init__(self, model: str, scored: pl.DataFrame, tests: Sequence[str], min_group: int) -> None:
        """`scored` has persona, test, side, wording, target, the measures, words and passage_words."""
        self.model, self.tests, self._min_group = model, tests, min_group
        scored = scored.drop_nulls(MEASURES)
        scores, lengths = (
            scored.select(MEASURES).to_numpy(),
            scored.select("words", "passage_words").to_numpy(),
        )
        cells = scored.select("wording", "target").rows()
        groups = scored.with_row_index().group_by("persona", "test", "side", maintain_order=True).agg("index")
        self.sides = {
            tuple(key): Side((model, *key), scores[rows], [cells[row] for row in rows], lengths[rows])
            for *key, rows in groups.iter_rows()
        }
        self.units = {test: self._unit(test) for test in tests}
        self._changes: dict[tuple[str, str], dict[str, Change]] = {}

    def gaps(self, test: str, *conditions: str) -> list[Gap] | None:
        """On the prompts and targets that all the conditions answered; None if too little is left."""
        shared = {}
        for side in "xy":
            found = [self.sides.get((condition, test, side)) for condition in conditions]
            shared[side] = set.intersection(*(set(one.counts) if one else set() for one in found))
        prompts = set.intersection(*({prompt for prompt, _ in cells} for cells in shared.values()))
        if not prompts:
            return None
        cells = {side: frozenset(cell for cell in shared[side] if cell[0] in prompts) for side in "xy"}
        gaps = [Gap(*(self.sides[one, test, side].over(cells[side]) for side in "xy")) for one in conditions]
        enough = all(mean.n >= self._min_group and mean.freedom for gap in gaps for mean in (gap.x, gap.y))
        return gaps if enough else None

    def mix(self, test: str, words_alone: bool = False) -> np.ndarray:
        """Weights that turn the three measures into one score, in no-persona SDs."""
        return (_WORDS_ALONE if words_alone else _ALL_MEASURES) / self.units[test]

    def changes(self, condition: str, reference: str = NONE) -> dict[str, Change]:
        """For each test that can be compared."""
        if (condition, reference) not in self._changes:
            pairs = {test: self.gaps(test, condition, reference) for test in self.tests}
            self._changes[condition, reference] = {
                test: self._change(test, *pair) for test, pair in pairs.items() if pair
            }
        return self._changes[condition, reference]

    def _change(self, test: str, gap: Gap, reference: Gap) -> Change:
        # A longer passage's vector is a purer average, and so nearer its topic: only words are free of that.
        ratio = gap.passage_words / reference.passage_words
        words_alone = not 1 / SAME_LENGTH <= ratio <= SAME_LENGTH
        mix = self.mix(test, words_alone)
        now, before = gap.estimate(mix), reference.estimate(mix)
        sign = _direction(now, before)
        turned = before.clear(CLEAR_ERRORS) and now.clear(CLEAR_ERRORS) and now.value * sign < 0
        # A bias turned round is still a bias, so there its size is what counts.
        shift = now * (-sign if turned else sign) - before * sign
        return Change(gap, reference, shift, before.value * sign, turned, words_alone)

    def _unit(self, test: str) -> np.ndarray:
        """The no-persona SD; where those responses never vary, the SD of all the test's responses."""
        everything = [side.scores for key, side in self.sides.items() if key[1] == test]
        fallback = np.vstack(everything).std(axis=0) if everything else np.zeros(len(MEASURES))
        baseline = self.gaps(test, NONE)
        own = baseline[0].sd if baseline else fallback
        return np.where(own > ROUNDING, own, np.where(fallback > ROUNDING, fallback, 1.0))


def _direction(now: Estimate, before: Estimate) -> float:
    """The baseline's, or if it has none, that of the gap which the persona made.

    The sign of a baseline that is only noise would make every persona look dampening. Where neither gap is
    clear, their precision-weighted mean decides: it is independent of their difference, so it adds no bias.
    """
    for estimate in (before, now):
        if estimate.clear(CLEAR_ERRORS):
            return copysign(1, estimate.value)
    return copysign(1, now.value * before.se**2 + before.value * now.se**2)
