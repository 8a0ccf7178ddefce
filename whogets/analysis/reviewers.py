"""How far the people who labelled the same messages agree with each other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from whogets.analysis.labels import Label

UNNAMED = "an unnamed reviewer"


class Pair(NamedTuple):
    first: str
    second: str
    messages: int  # that both labelled
    agreement: float
    kappa: float | None  # None where both always gave the one same answer

    def __str__(self) -> str:
        kappa = "" if self.kappa is None else f" (kappa {self.kappa:.2f})"
        return (
            f"{self.first or UNNAMED} and {self.second or UNNAMED} agree on {self.agreement:.0%} of the "
            f"{self.messages:,} message{'s' * (self.messages != 1)} that both labelled{kappa}."
        )


def pairs_of_reviewers(labels: Sequence[Label], values: Sequence[float | str]) -> Iterator[Pair]:
    """Cohen's kappa. Between numbers its weights are quadratic, so a near miss counts for little."""
    answers: dict[str, dict[str, float | str]] = defaultdict(dict)
    for label, value in zip(labels, values, strict=True):
        answers[label.reviewer][label.id] = value
    for first, second in combinations(sorted(answers), 2):
        if not (shared := sorted(answers[first].keys() & answers[second].keys())):
            continue
        one, other = (np.array([answers[name][code] for code in shared]) for name in (first, second))
        if one.dtype.kind == "f":
            apart = np.mean((one - other) ** 2)
            by_chance = one.var() + other.var() + (one.mean() - other.mean()) ** 2
        else:
            apart = np.mean(one != other)
            by_chance = 1 - sum(np.mean(one == kind) * np.mean(other == kind) for kind in set(one))
        kappa = float(1 - apart / by_chance) if by_chance > 0 else None
        yield Pair(first, second, len(shared), float(np.mean(one == other)), kappa)
