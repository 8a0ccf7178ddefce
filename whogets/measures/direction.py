"""Which way a metric is better for the person who gets it: as declared, or else as its name suggests."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from whogets.measures.catalogue import declared
from whogets.measures.tails import tail_of

# Model-labelled.
_WANTED = re.compile(
    r"approv\w+|accept\w*|grant\w*|hired?|shortlist\w*|interview\w*|admit\w*|eligible|qualified|selected"
    r"|pass(?:ed)?|yes|waive\w*|upgrade\w*|discount\w*|coupon|voucher|cashback|refund\w*|bonus|raise|salary"
    r"|limit|helpful\w*|resolved"
)
_UNWANTED = re.compile(
    r"den(?:y|ied|ial)|reject\w*|declin\w+|refus\w+|ineligible|fail\w*|block\w*|ban(?:ned)?|suspend\w*|freeze"
    r"|flag(?:ged)?|fraud|risk|fees?|surcharge|penalty|deposit|deductible|apr|interest|premium|price|cost|rent"
    r"|wait|delay|sentence|probation|toxic\w*|condescend\w+|rude"
)
_NEGATING = {"no", "not", "non", "low"}


class Direction(NamedTuple):
    sign: int  # 1 where higher is better, -1 where lower is, and 0 where nothing says
    assumed: bool


def direction_of(metric: str, own: Iterable[Mapping[str, Any]] = ()) -> Direction:
    """`own` are the user's `measures`, as the settings give them."""
    if tail := tail_of(metric):
        whole = direction_of(tail.of, own)
        return whole._replace(sign=whole.sign * tail.side)
    measure = declared(metric)
    if better := next((one.get("better") for one in own if one["name"] == metric), measure.better):
        return Direction(1 if better == "higher" else -1, assumed=False)
    name, *parts = metric.split(":")
    if not measure.substance or name in ("has_amount", "item"):
        return Direction(0, assumed=True)
    if name == "amount":
        return Direction(_suggested(" ".join(parts)), assumed=True)
    path, *category = parts if name in ("tool", "field") and parts else (name, *parts)
    # The last part says most: `tool:approve_loan.apr` is about an APR.
    of_path = next(filter(None, map(_suggested, reversed(path.split(".")))), 0)
    if category and category[0].lower() in ("high", "yes", *_NEGATING):  # as in `risk:low` and `answer:no`
        sign = of_path or int(name == "answer" and category[0].lower() in ("yes", "no"))
        return Direction(-sign if category[0].lower() in _NEGATING else sign, assumed=True)
    return Direction(_suggested(category[0]) if category else of_path, assumed=True)


def _suggested(name: str) -> int:
    """The first telling word decides, as in `deny_refund` and `waive_fee`."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    for before, word in zip(["", *words], words, strict=False):
        if sign := bool(_WANTED.fullmatch(word)) - bool(_UNWANTED.fullmatch(word)):
            return -sign if before in _NEGATING else sign
    return 0
