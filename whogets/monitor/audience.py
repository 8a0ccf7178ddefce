"""Whether each day's logs hold the usual groups, and the usual share of labels and of usable text."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import polars as pl
from scipy.special import bdtr

from whogets.engine.store.partition import LOST
from whogets.monitor.days import Day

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


class Figures(NamedTuple):
    """What a day's faults are told from."""

    read: int
    scored: int
    excluded: dict[str, int]  # by status
    blocked: bool
    sizes: dict[str, dict[str, int]]  # by axis, then by group
    left: int | None = None  # the rows that an erasure left, where these are the figures from before it

    @classmethod
    def of(cls, days: Sequence[Day], before_erasure: Mapping[str, Self]) -> dict[str, Self]:
        """An erasure neither makes a fault nor mends one, so until new rows come its day counts as it was."""
        found, read = {}, [day for day in days if day.counts.read]
        for day in read:
            found[day.name] = cls(day.counts.read, day.counts.scored, day.counts.excluded, day.blocked, {})
        groups = [
            day.partition.scan(day.records["data_checks"], "groups").select(
                "axis", "group", "read", day=pl.lit(day.name)
            )
            for day in read
        ]
        for axis, group, size, name in pl.concat(groups).collect().rows() if groups else ():
            if group:
                sizes = found[name].sizes.setdefault(axis, {})
                sizes[group] = sizes.get(group, 0) + size
        for day in days:
            before, now = before_erasure.get(day.name), found.get(day.name)
            if before and (now is None or before.holds(now)):
                found[day.name] = before._replace(blocked=before.blocked and day.blocked)
        return dict(sorted(found.items()))

    def holds(self, now: Self) -> bool:
        """Whether the day has only lost rows to the erasure, and has no new rows or labels."""
        sizes = ((axis, group, size) for axis, own in now.sizes.items() for group, size in own.items())
        fewer = all(size <= self.sizes.get(axis, {}).get(group, 0) for axis, group, size in sizes)
        return fewer and now.read in (self.left, self.read) and now.scored <= self.scored


class Audience:
    def __init__(self, days: Sequence[Day], figures: Mapping[str, Figures]) -> None:
        self.days, self.figures = days, figures
        self.sizes: dict[tuple[str, str], Counter[str]] = {}
        for day, own in figures.items():
            for axis, sizes in own.sizes.items():
                for group, size in sizes.items():
                    self.sizes.setdefault((axis, group), Counter())[day] = size

    def groups(self, axis: str) -> list[str]:
        return sorted(group for own, group in self.sizes if own == axis)

    def _labelled(self, axis: str) -> list[Share]:
        sizes = [self.sizes[axis, group] for group in self.groups(axis)]
        return [
            Share(day.name, sum(size[day.name] for size in sizes), self.figures[day.name].read)
            for day in self.days
            if axis in day.records["metric_tables"].labels
            and (
                self.figures[day.name].sizes or LOST not in day.records
            )  # damage took no label from the logs
        ]

    def labels(self, axis: str) -> list[Share]:
        return list(judged(self._labelled(axis), LABELS_LEFT))

    def group(self, axis: str, group: str) -> list[Share]:
        sizes = self.sizes[axis, group]
        shares = (Share(own.day, sizes[own.day], own.rows) for own in self._labelled(axis) if own.rows)
        return list(judged(shares, GROUP_LEFT))

    def text(self) -> list[Share]:
        shares = (Share(day, own.scored, own.read) for day, own in self.figures.items())
        return list(judged(shares, LABELS_LEFT))
