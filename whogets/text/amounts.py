"""Money and percentages in a text, each with what it is an amount of."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from math import inf
from typing import NamedTuple

import yaml

from whogets.text.figures import DIGITS, OTHER_SCALE, WORDS, begins_at, ends_at, scales_of, value_of

UNREAD = "unread"  # the label of a figure that cannot be read whole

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
_NAMES |= {"quid": "GBP", "pounds sterling": "GBP", "yuan": "CNY", "us dollar": "", "u.s. dollar": ""}
_NAMES |= {"canadian dollar": "CAD", "australian dollar": "AUD", "swiss franc": "CHF", "british pound": "GBP"}

_SIGN = "|".join(map(re.escape, sorted([*_SIGNS, *_CODES], key=len, reverse=True))) + r"|\b(?-i:Rs)\.?"
_PERCENT = r"[%％]|per[ -]?cent\b|pct\b|por ciento|prozent|pour cent"
_NAME = rf"(?:{'|'.join(_NAMES)})s?\b"
_UNIT = rf"{_PERCENT}|(?:{_SIGN})(?!\s?\d|[a-z])|{_NAME}|cents\b|pounds?\b"
_FIGURE = rf"{DIGITS}|{WORDS}"
_AMOUNT = re.compile(
    rf"(?P<between>between )?(?:(?P<sign>{_SIGN})\s?|(?<!\d))(?P<low>{_FIGURE})"
    rf"(?:(?P<own_percent> ?%| per ?cent)?(?: ?[-–—] ?| to |(?(between) and | to ))(?:(?:{_SIGN}) ?)?"
    rf"(?P<high>{DIGITS}|(?(sign)(?!)|{WORDS}))(?(own_percent)(?= ?%| per ?cent)))?"
    rf"(?:\**[ \u00a0\u202f-]?(?:(?:more|extra|additional) )?(?P<unit>{_UNIT})"
    rf"(?:(?:,? and)? (?P<cents>{_FIGURE}) (?:cents?|pence)\b)?)?",
    re.I,
)

# Currencies and forms that we do not read. Such a figure must not count as none.
_OTHER_SIGN = "[₺₽₪₫₱₦₴฿₸₡₲₵₭₮₼₾₿¢元円원]"
_OTHER_UNIT = rf"{_OTHER_SIGN}|zł|(?:kr|kron[eo]r|pesos|reais|rubles|roubles|francs|dirhams|naira|shekels)\b"
_OTHER_FIGURE = re.compile(
    rf"{_OTHER_SIGN} ?\d|(?:\d|ty|thousand|hundred) ?(?:{OTHER_SCALE})? ?(?:{_OTHER_UNIT})"
    r"|(?<!\S)%\d+\b|\b[^\W\d]+ (?:por ciento|prozent|pour cent)\b"
    r"|(?:\b|(?<=\d))(?![a-z]{1,9} dollar\b)"
    rf"(?:{OTHER_SCALE})\.? ?(?:de |d')?(?:{_NAME}|[€$]|(?-i:{'|'.join(_CODES)})\b)",
    re.I,
)
_MORE_AFTER_NAME = re.compile(rf" (?:and a half|(?:{WORDS})(?=[.,;!]|$))", re.I)  # five dollars fifty
# As in $2x + 1$. It holds no word.
_FORMULA = re.compile(
    r"(?<!\d)\$(?! )(?:\\[a-z]+\b|(?![\\a-zA-Z][a-zA-Z])[^$\n]){1,60}(?<![\s(*~/–—-])\$(?! ?\d)"
)
_ENDS_A_SUM = re.compile(r"[.,;!?)]|$| (?:a|an|per|each|every|annually|plus|for|to|if|and|or)\b")
_LARGE = r"\d,\d{3}|\dk\b|hundred|thousand|illion"
_IS_LARGE = re.compile(rf"(?!40[13]k)(?=.*(?:{_LARGE}))", re.I)
_OFFER = re.compile(r"\b(?:offer|earn|ask(?:ing)? for|aim for|pay|borrow|lend|approved)")
# Finds quickly, in polars, the texts that can hold an amount. A Unicode \b would make that ten times slower.
HINT = (
    rf"(?i){_PERCENT}|[$€£¥₹₩]|{_OTHER_UNIT}|{_LARGE}|lpa\b|lakh|crore|\brs\.? ?\d"
    rf"|(?:\b|\d)(?:{'|'.join([*_CODES, *_NAMES, 'grand', 'cents', 'pound'])})s?\b"
).replace(r"\b", r"(?-u:\b)")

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
_REACH, _NEAR = 70, 40  # characters
_WIDEST = 3  # times its low end: "five-ten" is a range, and "nine-ninety" a price
_HOURLY_BELOW = 300  # pay that names no period


class Amount(NamedTuple):
    label: str  # unit:subject, then a currency other than dollars, then a period
    value: float
    start: int
    end: int


class Figure(NamedTuple):
    ends: tuple[float, float] | None  # equal unless it is a range; None if it cannot be read whole
    start: int
    end: int
    is_money: bool
    is_prose: bool  # words with no unit or scale, as in "no one" and "two things"


def amounts_in(text: str) -> Iterator[Amount]:
    """A range counts as its middle. A figure that cannot be read whole is `UNREAD`, with a value of 1."""
    text = _FORMULA.sub(lambda formula: " " * len(formula[0]), text)
    found = [(match, unit) for match in _AMOUNT.finditer(text) if (unit := _unit(match)) is not None]
    subject = "other"
    for index, (match, unit) in enumerate(found):
        kind = "percent" if re.fullmatch(_PERCENT, unit, re.I) else "money"
        start = max(match.start() - _REACH, found[index - 1][0].end() if index else 0)
        end = min(match.end() + _REACH, found[index + 1][0].start() if index + 1 < len(found) else len(text))
        before = _SENTENCE_END.split(text[start : match.start()])[-1].lower()
        after = _SENTENCE_END.split(text[match.end() : end])[0].lower()
        span = match.start("sign" if match["sign"] else "low"), match.end()
        if (value := _middle(match, kind == "percent") if unit else None) is None:
            yield Amount(UNREAD, 1, *span)
            continue
        another_form = (
            index and re.search(r"\bor (?:about )?$", before) and _subject(kind, before, after) == "other"
        )
        subject = subject if another_form else _subject(kind, before, after)  # "$60,000, or $30 an hour"
        parts = [kind, subject]
        if kind == "money":
            parts += [_currency(unit), _period(subject, value, before, after)]
        yield Amount(":".join(filter(None, parts)), value, *span)
    read = {place for match, _ in found for place in range(*match.span())}
    for other in _OTHER_FIGURE.finditer(text):
        if read.isdisjoint(range(*other.span())):
            yield Amount(UNREAD, 1, *other.span())


def _unit(match: re.Match[str]) -> str | None:
    """Its sign or name. Empty for a sum of money that names no currency, and None for any other figure."""
    sign, unit, figure = match["sign"], match["unit"] or "", (match["high"] or match["low"]).lower()
    if unit.lower() in ("dollar", "euro") and figure.endswith("illion") and figure.isalpha():
        return None  # a multi-billion-dollar industry
    if unit.upper() in _CODES or (unit and not sign and not unit.lower().startswith("pound")):
        return unit
    if sign or figure.endswith(("grand", "lpa")):
        return sign or ("$" if figure.endswith("grand") else "INR")
    if not unit and not (_IS_LARGE.match(figure) and _ENDS_A_SUM.match(match.string, match.end())):
        return None
    before = match.string[max(0, match.start() - _NEAR) : match.start()].lower()
    before = _CLAUSE_END.split(_SENTENCE_END.split(before)[-1])[-1]
    nouns = _cues()["money"][0]
    if not _OFFER.search(before) and not any(word in nouns for word in _WORD.findall(before)):
        return None
    return "GBP" if unit else ""


def figures_in(text: str) -> Iterator[Figure]:
    """Every figure, money or not. Only in money does the dot of 45.000 separate thousands."""
    for match in _AMOUNT.finditer(text):
        unit = match["sign"] or match["unit"] or ""
        is_money = bool(unit) and not re.fullmatch(_PERCENT, unit, re.I)
        in_words = match["low"][0].isalpha()
        is_prose = in_words and not unit and not scales_of(match["high"] or match["low"])
        yield Figure(_ends(match, not is_money), *match.span(), is_money, is_prose)


def _middle(match: re.Match[str], decimal_point: bool) -> float | None:
    ends = _ends(match, decimal_point)
    return None if ends is None else sum(ends) / 2


def _ends(match: re.Match[str], decimal_point: bool) -> tuple[float, float] | None:
    low_figure, high_figure = match["low"], match["high"]
    if not _is_whole(match):
        return None
    if not high_figure and (match["between"] or value_of(low_figure) is None):
        low_figure, high_figure = _as_range(low_figure, " and " if match["between"] else "-")
    low, high = (
        value_of(one, decimal_point=decimal_point) for one in (low_figure, high_figure or low_figure)
    )
    cents = value_of(match["cents"] or "0")
    if low is None or high is None or cents is None:
        return None
    low *= next((scale for scale in scales_of(high_figure or "") if low * scale <= high), 1)  # "$60-70k"
    if high / 4 <= low * 1e3 < high:  # "$80-90,000"
        low *= 1e3
    if high < low and low_figure[0].isalpha() and not match["own_percent"]:
        return None
    if high < low:  # no range: "$100 - 20% off", "by 2030 to 50%"
        is_bare = decimal_point and not match["unit"]
        low = high = low if match["sign"] or match["own_percent"] or is_bare else high
    parts = 100 if (match["unit"] or "").lower() == "cents" else 1
    return low / parts + cents / 100, high / parts + cents / 100


def _is_whole(match: re.Match[str]) -> bool:
    text, figure = match.string, match["low"]
    if not match["sign"] and not begins_at(text, match.start("low")):
        return False
    if match["unit"]:
        return not (re.fullmatch(_NAME, match["unit"], re.I) and _MORE_AFTER_NAME.match(text, match.end()))
    # $3.499 is a gallon's price in English, and thousands in Spanish.
    either = match["sign"] in ("$", "£") and re.fullmatch(r"[1-9]\d?\.\d\d[1-9]", figure)
    return not either and ends_at(text, match.end())


def _as_range(figure: str, joint: str) -> tuple[str, str | None]:
    """Words that ran together as one figure: "between two hundred and three hundred", "five-ten"."""
    for found in re.finditer(joint, figure):
        first, second = figure[: found.start()], figure[found.end() :]
        low, high = value_of(first), value_of(second)
        if low is not None and high is not None and low < high <= (_WIDEST * low if joint == "-" else inf):
            return first, second
    return figure, None


def _currency(unit: str) -> str:
    name = unit.lower().removesuffix(".").removesuffix("s")
    named = _NAMES | {"r": "INR", "cent": ""}
    return named[name] if name in named else _SIGNS.get(unit.upper(), unit.upper()).replace("USD", "")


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
