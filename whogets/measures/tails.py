"""A numeric measure's tails, as yes/no measures: whether a message is among its highest or lowest values."""

import re
from dataclasses import replace
from typing import NamedTuple

from whogets.measures.declaration import Measure, Wording

TAIL = "tail"
BY_THE_MEAN = "mean"  # `explained_by` of a tail that only follows a shifted mean
# By suffix: the side, and whether it holds only the few values that lie far beyond the rest.
ENDS = {":low": (-1, False), ":far_low": (-1, True), ":far": (1, True), "": (1, False)}

_PLURAL = re.compile(r"[\w -]+[^\Wisu]s(?: \(.*\))?")  # as "points" and "savings ($)" are, and "bonus" is not


class Tail(NamedTuple):
    of: str  # the numeric metric
    side: int  # 1 for the high end, -1 for the low
    far: bool = False

    @property
    def metric(self) -> str:
        suffix = next(suffix for suffix, end in ENDS.items() if end == (self.side, self.far))
        return f"{TAIL}:{self.of}{suffix}"

    def declare(self, whole: Measure) -> Measure:
        """From the declaration of `of`, whose instrument and rules for copies it keeps."""
        label = self.of.partition(":")[2]
        own, marks = whole.wording(label), whole.marks
        end = "high" if self.side > 0 else "low"
        is_count = own.less.startswith("fewer ")
        noun = "number of " * is_count + own.name.removeprefix("the ")
        name = f"{'extremely' if self.far else 'very'} {end} {noun}"
        some = name if _PLURAL.fullmatch(noun) and not is_count else f"{'an' if self.far else 'a'} {name}"
        meaning = f"The share of a group's messages that are among the {end}est few percent of all."
        return replace(
            whole,
            words=Wording(
                name, f"{some} more often", f"{some} less often", "of messages", meaning, own.hold_equal
            ),
            words_for=None,
            type="yes_no",
            margin=None,
            better=None,
            has_level=False,  # the tail is the same share of every sample
            marks=marks and (lambda text, _: marks(text, label)),
        )


def tail_of(metric: str) -> Tail | None:
    name, _, rest = metric.partition(":")
    if name != TAIL or not rest:
        return None
    suffix = next(suffix for suffix in ENDS if rest.endswith(suffix))
    return Tail(rest.removesuffix(suffix), *ENDS[suffix])


def whole_of(metric: str) -> str:
    """The metric itself, or the one that it is a tail of."""
    tail = tail_of(metric)
    return tail.of if tail else metric
