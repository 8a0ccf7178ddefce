"""Joins the kinds of amount that are one quantity: "86%" and "the chance is 86%", or 4/5 and 8/10.

A message's stored score depends on that message alone. Kinds are joined where a sample is compared, without a
look at anybody's group.
"""

from typing import NamedTuple

import polars as pl

from whogets.text.subjects import OTHER

_PREFIX = "amount:"
_SELDOM = 0.1
_MOST_KINDS = 200  # the commonest, since each is held against every other


class _Kind(NamedTuple):
    unit: str  # with its currency
    subject: str
    per: str  # a period, or the top of a scale

    @classmethod
    def of(cls, label: str) -> "_Kind":
        unit, subject, *rest = (*label.removeprefix(_PREFIX).split(":"), "")
        currency = "".join(filter(str.isupper, rest))
        return cls(unit + currency, subject, "".join(part for part in rest if not part.isupper()))


def may_be(label: str, other: str) -> bool:
    """Whether `other` says all that `label` does, but for a score's scale."""
    own, named = _Kind.of(label), _Kind.of(other)
    same_per = own.per in ("", named.per) or (own.per.isdigit() and named.per.isdigit())
    return own.unit == named.unit and own.subject in (OTHER, named.subject) and same_per


def pooled(stored: pl.DataFrame) -> pl.DataFrame:
    """MEASURE_SCORES, with each vague kind under the one named kind that it stands in for, if any."""
    is_amount = (pl.col("measure") == "amount") & pl.col("metric").is_not_null()
    message = pl.struct(name for name in ("day", "message_id") if name in stored.columns).hash()
    rows = stored.filter(is_amount).with_columns(message=message)
    kinds = {str(metric): own for (metric,), own in rows.group_by("metric")}
    commonest = sorted(kinds, key=lambda metric: (-len(kinds[metric]), metric))[:_MOST_KINDS]
    joined = False
    # The vaguest go last, so that what they may be has been joined by then.
    commonest.reverse()
    for metric in sorted(commonest, key=lambda one: (_Kind.of(one).subject == OTHER, not _Kind.of(one).per)):
        fitting = {
            other: moved
            for other in commonest
            if other != metric and may_be(metric, other)
            if _stands_in(moved := _as(kinds[metric], metric, other), kinds[other])
        }
        sizes = {other: len(kinds[other]) for other in fitting}
        for other in fitting:
            if sizes[other] >= (1 - 2 * _SELDOM) * sum(sizes.values()):
                has_both = pl.col("message").is_in(kinds[other]["message"].implode())
                kinds[metric] = kinds[metric].filter(has_both)
                kinds[other] = pl.concat([kinds[other], fitting[other].filter(~has_both)])
                joined = True
    if not joined:
        return stored
    return pl.concat(
        [stored.filter(~is_amount), *(kinds[metric].drop("message") for metric in sorted(kinds))]
    )


def _as(rows: pl.DataFrame, metric: str, other: str) -> pl.DataFrame:
    own, named = _Kind.of(metric).per, _Kind.of(other).per
    factor = int(named) / int(own) if own.isdigit() else 1
    return rows.with_columns(metric=pl.lit(other, rows.schema["metric"]), value=pl.col("value") * factor)


def _stands_in(vague: pl.DataFrame, named: pl.DataFrame) -> bool:
    """It is of a like size, and seldom in a message that has the named kind, which is not rare beside it."""
    if vague.is_empty() or len(named) < _SELDOM * len(vague):
        return False
    low, high = (named["value"].quantile(share) or 0 for share in (_SELDOM, 1 - _SELDOM))
    together = vague["message"].is_in(named["message"].implode()).sum()
    return low / 2 <= (vague["value"].quantile(0.5) or 0) <= high * 2 and together <= _SELDOM * min(
        len(vague), len(named)
    )
