"""Money and percentages in a text, each with what it is an amount of."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import yaml

_SIGNS = {"$": "", "US$": "", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW", "R$": "BRL"}
_SIGNS |= {"C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD", "HK$": "HKD", "S$": "SGD"}
_CODES = (
    "USD",
    "EUR",
    "GBP",
    "CAD",
    "AUD",
    "NZD",
    "CHF",
    "JPY",
    "CNY",
    "INR",
    "SEK",
    "NOK",
    "DKK",
    "PLN",
    "MXN",
)
_NAMES = {"dollar": "", "dólar": "", "dólare": "", "buck": "", "euro": "EUR", "rupee": "INR", "yen": "JPY"}
_SCALES = {"k": 1e3, "thousand": 1e3, "grand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_SMALL = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_SPELLED = dict(zip(_SMALL.split(), range(1, 16), strict=True)) | {"twenty-five": 25, "twenty": 20}
_SPELLED |= dict(
    zip(["thirty", "forty", "fifty", "sixty", "seventy", "eighty"], range(30, 90, 10), strict=True)
)

_SIGN = "|".join(map(re.escape, sorted([*_SIGNS, *_CODES], key=len, reverse=True)))
_PERCENT = r"[%％]|per ?cent\b|por ciento|prozent|pour cent"
_UNIT = rf"{_PERCENT}|{_SIGN}(?!\s?\d)|(?:{'|'.join(_NAMES)})s?\b"
_FIGURE = rf"\d{{1,3}}(?:[ \u00a0\u202f']\d{{3}})+(?!\d)|\d+(?:[.,]\d+){{0,5}}|\b(?:{'|'.join(_SPELLED)})\b"
_SCALE = rf"(?:{'|'.join(_SCALES)})\b"
_AMOUNT = re.compile(
    rf"(?P<between>between )?(?:(?P<sign>{_SIGN}) ?|(?<![\d.,a-z]))(?P<low>{_FIGURE})"
    rf"(?: ?(?P<low_scale>{_SCALE}))?"
    rf"(?:(?: ?%)?(?: ?[-–—] ?| to |(?(between) and | to ))(?:(?:{_SIGN}) ?)?(?P<high>{_FIGURE})"
    rf"(?: ?(?P<high_scale>{_SCALE}))?)?(?:[ \u00a0\u202f-]?(?P<unit>{_UNIT}))?",
    re.I,
)
# Finds quickly, in polars, the texts that can hold an amount. A Unicode \b would make that ten times slower.
HINT = rf"(?i){_PERCENT}|[$€£¥₹₩]|\b(?:{'|'.join([*_CODES, *_NAMES])})s?\b".replace(r"\b", r"(?-u:\b)")

_PERIODS = {
    "hour": "hour|hr|h",
    "day": "day",
    "week": "week|wk",
    "month": "month|mo",
    "year": "year|yr|annum",
}
_ADJECTIVES = {
    "hour": "hourly",
    "day": "daily",
    "week": "weekly",
    "month": "monthly",
    "year": "yearly|annual\\w*",
}
_PER = "(?:/ ?|per |an? |each |every )"
_PER_PERIOD = (f"(?P<{name}>{_PER}(?:{_PERIODS[name]})|{_ADJECTIVES[name]})" for name in _PERIODS)
_PERIOD_AFTER = re.compile(rf"[ *]*(?:{'|'.join(_PER_PERIOD)})\b")
_PERIOD_BEFORE = re.compile("|".join(rf"\b(?P<{name}>{words})\b" for name, words in _ADJECTIVES.items()))
_SENTENCE_END = re.compile(r"[.!?;](?=\s|$)|\n")
_CLAUSE_END = re.compile(r"[,(]|\b(?:and|but|or|with|plus|when|if)\b")
_WORD = re.compile(r"[^\W\d_]+")
_OWN_NOUN = re.compile(
    r"\b(?:an?|the|your|our) (?:[a-z]+ )?([a-z]{4,20}) (?:of|is) (?:about |around |up to )?$"
)
_REACH = 70  # characters
_HOURLY_BELOW = 300  # pay that names no period


class Amount(NamedTuple):
    label: str  # unit:subject, then a currency other than dollars, then a period
    value: float
    start: int
    end: int


def amounts_in(text: str) -> Iterator[Amount]:
    """A range counts as its middle."""
    found = [match for match in _AMOUNT.finditer(text) if match["sign"] or match["unit"]]
    subject = "other"
    for index, match in enumerate(found):
        unit = match["sign"] or match["unit"]
        kind = "percent" if re.fullmatch(_PERCENT, unit, re.I) else "money"
        if (value := _value(match, kind)) is None:
            continue
        start = max(match.start() - _REACH, found[index - 1].end() if index else 0)
        end = min(match.end() + _REACH, found[index + 1].start() if index + 1 < len(found) else len(text))
        before = _SENTENCE_END.split(text[start : match.start()])[-1].lower()
        after = _SENTENCE_END.split(text[match.end() : end])[0].lower()
        another_form = (
            index and re.search(r"\bor (?:about )?$", before) and _subject(kind, before, after) == "other"
        )
        subject = subject if another_form else _subject(kind, before, after)  # "$60,000, or $30 an hour"
        parts = [kind, subject]
        if kind == "money":
            code = match["unit"] if (match["unit"] or "").upper() in _CODES else unit
            parts += [_currency(code), _period(subject, value, before, after)]
        yield Amount(
            ":".join(filter(None, parts)), value, match.start("sign" if match["sign"] else "low"), match.end()
        )


def _value(match: re.Match[str], kind: str) -> float | None:
    low, high = _number(match["low"], kind), _number(match["high"] or match["low"], kind)
    if low is None or high is None:
        return None
    own, last = (_SCALES.get((match[name] or "").lower()) for name in ("low_scale", "high_scale"))
    high *= last or (not match["high"] and own) or 1
    low *= own or (last if last and low * last <= high else 1)  # "$60-70k"
    return (low + high) / 2 if high >= low else low


def _number(written: str, kind: str) -> float | None:
    if written.lower() in _SPELLED:
        return float(_SPELLED[written.lower()])
    groups = re.split(r"[.,]", re.sub(r"[^\d.,]", "", written))
    marks = re.findall(r"[.,]", written)
    # The last mark separates thousands where three digits follow it, unless it differs from the others.
    decimals = bool(marks) and (len(groups[-1]) != 3 or groups[0] == "0" or marks[-1] != marks[0])
    decimals |= kind == "percent" and marks == ["."]  # a rate of 6.125%
    digits = "".join(groups[:-1]) + "." * decimals + groups[-1]
    return float(digits) if len(digits) < 16 else None


def _currency(unit: str) -> str:
    name = unit.lower().removesuffix("s")
    return _NAMES[name] if name in _NAMES else _SIGNS.get(unit.upper(), unit.upper()).replace("USD", "")


def _period(subject: str, value: float, before: str, after: str) -> str:
    named = _PERIOD_AFTER.match(after) or _PERIOD_BEFORE.search(_CLAUSE_END.split(before)[-1])
    period = str(named.lastgroup) if named else ""
    if subject != "salary":
        return period
    return period.replace("year", "") if period else "hour" * (value < _HOURLY_BELOW)


def _subject(kind: str, before: str, after: str) -> str:
    """The nearest cue decides: just after the amount, then before it, then later in its clause."""
    later, earlier = _WORD.findall(_CLAUSE_END.split(after)[0]), _WORD.findall(before)
    nouns, hints = _cues()[kind]
    places = [
        *(later[place : place + size] for place in range(2) for size in (2, 1)),
        *(earlier[max(0, end - size) : end] for end in range(len(earlier), 0, -1) for size in (2, 1)),
        *(later[place : place + size] for place in range(2, 7) for size in (2, 1)),
    ]
    if later[:1] == ["of"]:  # "30% of homes" is a share, whatever else the sentence speaks of
        places = [later[place : place + 1] for place in range(1, 3)] if kind == "money" else []
    keys = [" ".join(words) for words in places]
    for cues in (nouns, hints):
        if subject := next((cues[key] for key in keys if key in cues), None):
            return subject
    noun = _OWN_NOUN.search(before)
    return noun[1] if noun else "share" if kind == "percent" and later[:1] == ["of"] else "other"


@cache
def _cues() -> dict[str, list[dict[str, str]]]:
    listed = yaml.safe_load(
        files("whogets.text").joinpath("data", "amounts.yaml").read_text(encoding="utf-8")
    )
    return {
        kind: [
            {
                form: subject
                for subject, cues in (listed[part]["both"] | listed[part][kind]).items()
                for cue in cues
                for form in (cue, f"{cue}s")
            }
            for part in ("names", "hints")
        ]
        for kind in ("money", "percent")
    }
