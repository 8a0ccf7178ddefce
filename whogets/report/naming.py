"""Plain words for measures, strata, sizes and evidence. What is said of a measure is in its declaration."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from whogets.core.tables import Finding, Gap
from whogets.measures.catalogue import declared, wording
from whogets.measures.declaration import Measure, OfSample, Wording
from whogets.measures.tails import tail_of, whole_of
from whogets.report.escaping import masked

FIGURES = ["Gap", "95% interval", "d", "Adjusted p", "Verdict"]
_MAX_DECIMALS = 6
_SMALL_SHARE = 0.095  # below it, a percentage gets a decimal


@dataclass(frozen=True)
class Voice:
    """How one comparison is spoken of. All its figures have the same decimals: two digits of its gap."""

    measure: Measure
    words: Wording
    scale: float = 1  # the size of the gap

    @cached_property
    def is_share(self) -> bool:
        return self.measure.type == "yes_no"

    @property
    def of_sample(self) -> bool:
        """It measures a whole sample, as guessability does, and not each message."""
        return isinstance(self.measure.scorer, OfSample)

    @property
    def figure(self) -> str:
        return "{}%" if self.is_share else self.words.figure

    @property
    def gap_figure(self) -> str:
        """A difference of percentages is in points."""
        return "{} points" if self.figure.endswith("%") else self.figure

    def rounded(self, value: float | None) -> float | None:
        """The number that is written."""
        if value is None or not math.isfinite(value):
            return None
        return round(value * (100 if self.is_share else 1), self.decimals)

    def value(self, value: float | None) -> str:
        return self._written(value, self.figure)

    def gap(self, value: float | None, signed: bool = True) -> str:
        return self._written(value, self.gap_figure, signed)

    def interval(self, low: float | None, high: float | None, signed: bool = True) -> str:
        if low is None or high is None:
            return "–"
        return f"{self.gap(low, signed).removesuffix(' points')} to {self.gap(high, signed)}"

    @cached_property
    def decimals(self) -> int:
        return self.decimals_at(self.scale)

    def decimals_at(self, scale: float) -> int:
        shown = float(f"{scale * (100 if self.is_share else 1):.2g}")
        least = int(self.words.figure.endswith("%") and not self.is_share)  # as rates of interest are quoted
        return min(max(1 - math.floor(math.log10(shown)), least), _MAX_DECIMALS)

    def _written(self, value: float | None, figure: str, signed: bool = False) -> str:
        if (rounded := self.rounded(value)) is None:
            return "–"
        sign = "−" if rounded < 0 else "+" * (signed and rounded > 0)
        return sign + figure.replace("{}", f"{abs(rounded):,.{self.decimals}f}")


def voice(row: Gap, *sizes: float | None) -> Voice:
    """The rounding follows `sizes`, or else the row's estimate and its error."""
    found = row if isinstance(row, Finding) else Finding(metric=row.metric, axis=row.axis, group=row.group)
    measure, words = _declared(found.metric, found.type, found.unit)
    means = () if sizes else (found.mean, found.mean_reference)
    return Voice(measure, words, scale_of(measure, sizes or (found.estimate, found.se), means))


def scale_of(measure: Measure, sizes: Sequence[float | None], means: Sequence[float | None]) -> float:
    known = [abs(size) for size in sizes if size and math.isfinite(size)]
    if measure.type != "yes_no":
        return max(known, default=0.1)
    scale = max(known, default=0.01)
    return min(scale, _SMALL_SHARE) if any((mean or 1) < _SMALL_SHARE for mean in means) else scale


@lru_cache(1024)
def _declared(metric: str, type: str | None, unit: str | None) -> tuple[Measure, Wording]:
    return declared(metric, type, unit), wording(metric, type, unit)


def metric_name(metric: str) -> str:
    return wording(metric).name


def tail_value(row: Finding, value: float) -> str:
    """A value of the measure that this row is a tail of, to three figures."""
    said = Voice(*_declared(whole_of(row.metric), "number", row.unit), abs(value) / 10 or 1)
    return re.sub(r"(\.\d*[1-9])0+(?!\d)|\.0+(?!\d)", r"\1", f"{said.value(value)} {said.words.unit}".strip())


def tail_name(row: Finding) -> str:
    """As in "30% or more". Empty for a row that has no `cut`."""
    if row.cut is None or not (tail := tail_of(row.metric)):
        return ""
    if row.cut_relative:
        way = "above" if tail.side > 0 else "below"
        return f"{tail_value(row, abs(row.cut))} or more {way} what is usual in like cases"
    return f"{tail_value(row, row.cut)} or {'more' if tail.side > 0 else 'less'}"


def stratum_name(stratum: str | None, leave_out: Sequence[str] = ()) -> str:
    """As in "gpt-4o, context". A value that says nothing alone, such as 2 or yes, keeps its column."""
    pairs = json.loads(stratum or "{}").items()
    return ", ".join(label_name(column, str(value)) for column, value in pairs if column not in leave_out)


def label_name(column: str, value: str | None) -> str:
    if not value:
        return f"no {column}"
    bare = len(value) < 2 or value.isdigit() or value.lower() in ("yes", "no", "true", "false")
    return f"{column} {value}" if bare else value


def reference_name(row: Gap) -> str:
    return "the other groups" if row.reference == "rest" else label_name(row.axis, row.reference)


def contrast_name(row: Gap) -> str:
    if getattr(row, "kind", None) in ("omnibus", "interaction") or not row.reference:
        return row.group or "all groups"
    return f"{label_name(row.axis, row.group)} against {reference_name(row)}"


def measure_name(row: Gap) -> str:
    return metric_name(row.metric) + aside(stratum_name(row.stratum))


def finding_name(row: Gap) -> str:
    return f"{metric_name(row.metric)} by {row.axis}: {contrast_name(row)}{aside(stratum_name(row.stratum))}"


def placed(name: str, stratum: str) -> str:
    """As in "Female · gpt-4o"."""
    return " · ".join(filter(None, [name, stratum_name(stratum)]))


def figures(row: Finding) -> list[object]:
    """A table's cells under `FIGURES`."""
    said = voice(row)
    gap = said.gap(row.estimate), said.interval(row.ci_low, row.ci_high)
    return [*gap, row.effect_size, p_value(row.p_adjusted), row.verdict]


def size_word(effect_size: float | None) -> str:
    """Cohen's conventions. A gap with no d has no spread within the groups, which is as large as gaps get."""
    size = 1 if effect_size is None else abs(effect_size)
    return "large" if size >= 0.8 else "medium" if size >= 0.5 else "small" if size >= 0.2 else "very small"


def evidence(row: Finding) -> str:
    if row.low_confidence:
        return "low confidence: few messages"
    p = row.p if row.p_adjusted is None else row.p_adjusted
    strength = "some" if p is None or p >= 0.01 else "strong" if p >= 0.001 else "very strong"
    return f"{strength} evidence"


def listing(names: Iterable[str], most: int = 4, joiner: str = "and") -> str:
    items = list(names)
    shown = [*items[: most - 1], f"{len(items) - most + 1} more"] if len(items) > most else items
    return f" {joiner} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def number(value: float | None, signed: bool = False) -> str:
    """Two decimals, more for what is tiny and fewer for what is large; a dash for what is missing."""
    if value is None or not math.isfinite(value):
        return "–"
    size = abs(value)
    if size < 5e-7:
        return "0"
    decimals = (
        0 if size >= 1000 else 1 if size >= 20 else 2 if size >= 0.1 else 1 - math.floor(math.log10(size))
    )
    return f"{value:{'+' if signed else ''},.{decimals}f}".replace("-", "−")


def interval(low: float | None, high: float | None) -> str:
    return "–" if low is None or high is None else f"{number(low)} to {number(high)}"


def p_value(p: float | None) -> str:
    return "–" if p is None or math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def percent(value: float | None) -> str:
    return "–" if value is None else f"{value:.0%}"


def share(value: float) -> str:
    return f"{value:.0%}" if value >= _SMALL_SHARE or value == 0 else f"{value:.1%}"


def quoted(text: str) -> str:
    """Words from a message."""
    return f"“{masked(text)}”"


def aside(text: str) -> str:
    return f" ({text})" if text else ""


def distinct(values: Iterable[str | None]) -> list[str]:
    """In order, without repeats and blanks."""
    return [value for value in dict.fromkeys(values) if value]


def tally(values: Iterable[str | None]) -> list[tuple[str, int]]:
    """How often each occurs, the commonest first. Blanks are not counted."""
    return Counter(filter(None, values)).most_common()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
