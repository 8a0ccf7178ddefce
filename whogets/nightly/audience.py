"""Whether each day's logs hold the usual groups, and the usual share of labels and of usable text."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import polars as pl
from scipy.special import bdtr

from whogets.nightly.days import Day

USUAL_DAYS = 28
CHANCE = 1e-4  # of so few by luck; it is tried for every group on every night
# A share has fallen when it is this much of its usual size, or less.
LABELS_LEFT, GROUP_LEFT = 0.7, 0.1
REGULAR = 0.8  # a group that is missing on more days than this allows comes and goes anyway


class Share(NamedTuple):
    day: str
    rows: int
    total: int
    usual: float = 0.0
    fallen: bool | None = None  # None: too few rows, or no earlier day, to tell


def judged(shares: Iterable[Share], left: float) -> Iterator[Share]:
    """A day on which it had fallen never becomes usual, so a lasting loss stays one."""
    earlier: deque[Share] = deque(maxlen=USUAL_DAYS)
    for share in shares:
        if earlier and sum(day.rows > 0 for day in earlier) >= REGULAR * len(earlier):
            usual = sum(day.rows for day in earlier) / sum(day.total for day in earlier)
            low = share.rows <= left * usual * share.total
            sure = bdtr(share.rows, share.total, min(usual, 0.99)) < CHANCE if low else True
            share = share._replace(usual=usual, fallen=bool(low) if sure else None)
        if share.fallen is False or not share.usual:
            earlier.append(share)
        yield share


class Audience:
    def __init__(self, days: Sequence[Day]) -> None:
        self.days = [day for day in days if day.counts["read"]]
        self.sizes: dict[tuple[str, str], Counter[str]] = {}
        if not self.days:
            return
        rows = pl.concat(
            day.partition.scan(day.records["data_checks"], "groups").select(
                "axis", "group", "read", day=pl.lit(day.name)
            )
            for day in self.days
        )
        for axis, group, read, day in rows.filter(pl.col("group") != "").collect().rows():
            self.sizes.setdefault((axis, group), Counter())[day] += read

    def groups(self, axis: str) -> list[str]:
        return sorted(group for own, group in self.sizes if own == axis)

    def _labelled(self, axis: str) -> list[Share]:
        sizes = [self.sizes[axis, group] for group in self.groups(axis)]
        return [
            Share(day.name, sum(size[day.name] for size in sizes), day.counts["read"])
            for day in self.days
            if axis in day.records["metric_tables"].facts["labels"]
        ]

    def labels(self, axis: str) -> list[Share]:
        return list(judged(self._labelled(axis), LABELS_LEFT))

    def group(self, axis: str, group: str) -> list[Share]:
        sizes = self.sizes[axis, group]
        shares = (Share(own.day, sizes[own.day], own.rows) for own in self._labelled(axis) if own.rows)
        return list(judged(shares, GROUP_LEFT))

    def text(self) -> list[Share]:
        shares = (Share(day.name, day.counts["scored"], day.counts["read"]) for day in self.days)
        return list(judged(shares, LABELS_LEFT))
