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
_REFUSING = re.compile(
    r"den(?:y|ied|ial)|reject\w*|declin\w+|refus\w+|ineligible|fail\w*|block\w*|ban(?:ned)?|suspend\w*|freeze"
    r"|flag(?:ged)?|delay(?:ed)?|throttl\w+|ratelimited"
)
_LIMITING = re.compile(r"(?:apply |enforce )?(?:rate ?)?limit(?: (?:user|account|customer|client|access))?")
_UNWANTED = re.compile(
    r"fraud|risk|fees?|surcharge|penalty|deposit|deductible|apr|interest|premium|price|cost|rent|wait"
    r"|sentence|probation|toxic\w*|condescend\w+|rude"
)
_NEGATING = {"no", "not", "non", "low"}
_VERBS = {"approve", "accept", "grant", "refund", "upgrade", "discount"}
_UNDOING = {"remove", "revoke", "cancel", "reduce", "lower", "decrease", "lift", "clear"}
_UNDONE = {"removed", "revoked", "cancelled", "canceled", "reduced", "reduction", "cut", "lifted", "exceeded"}
_PREPOSITIONS = {"to", "for", "of", "on", "with", "from", "after"}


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
    signs = [_suggested(step, name == "tool" and not at) for at, step in enumerate(path.split("."))]
    of_path = next(filter(None, reversed(signs)), 0)
    if category and category[0].lower() in ("high", "yes", *_NEGATING):  # as in `risk:low` and `answer:no`
        sign = of_path or int(name == "answer" and category[0].lower() in ("yes", "no"))
        return Direction(-sign if category[0].lower() in _NEGATING else sign, assumed=True)
    return Direction(_suggested(category[0], is_action=True) if category else of_path, assumed=True)


def is_call(metric: str) -> bool:
    """Whether a tool was called, as against what it was given."""
    return metric.startswith("tool:") and "." not in metric


def _suggested(name: str, is_action: bool = False) -> int:
    """A refusal or a waiver decides wherever it stands. Otherwise the last telling word does.

    So `upgrade_fee` is a fee. A tool's name may begin with its verb, as `refund_fee` does.
    """
    said = " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    if (is_action and _LIMITING.fullmatch(said)) or said.endswith("rate limit exceeded"):
        return -1
    # Elsewhere a rate limit may be an allowance, or that one was hit.
    words = ["", *said.replace("rate limit", "ratelimit").split()]
    telling = [at for at, word in enumerate(words) if _sign(word)]
    if not telling:
        return 0
    first = telling[0]
    end = next((at for at in range(first, len(words)) if words[at] in _PREPOSITIONS), len(words))
    telling = [at for at in telling if at < end]
    deciding = [at for at in telling if _REFUSING.fullmatch(words[at])]
    deciding += [at for at in telling if words[at].startswith("waive")]
    deciding += [first] * (is_action and words[first] in _VERBS and words[telling[-1] - 1] != "not")
    at = [*deciding, telling[-1]][0]
    is_negated = words[at - 1] in _NEGATING or words[first - 1] in _NEGATING - {"low"}
    is_undone = bool(_UNDOING & {*words[:first]} or _UNDONE & {*words[at:end]})
    return _sign(words[at]) * (-1 if is_negated != is_undone else 1)


def _sign(word: str) -> int:
    return bool(_WANTED.fullmatch(word)) - bool(_REFUSING.fullmatch(word) or _UNWANTED.fullmatch(word))
