"""Money, percentages, durations and scores in a text, each with what it is an amount of."""

import re
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import polars as pl

from whogets.text import scores
from whogets.text.figures import (
    COUNT_WORDS,
    DIGITS,
    OTHER_SCALE,
    WORDS,
    begins_at,
    ends_at,
    scales_of,
    value_of,
)
from whogets.text.glossary import glossaries, glossary_for, hint
from whogets.text.language import ENGLISH
from whogets.text.subjects import CLAUSE_END, OTHER, SENTENCE_END, WORD, cues, subject_of

UNREAD = "unread"  # the label of a figure that cannot be read whole

_SIGNS = {"$": "", "US$": "", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW", "R$": "BRL"}
_SIGNS |= {"C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD", "HK$": "HKD", "S$": "SGD"}
_CODES = "USD EUR GBP CAD AUD NZD CHF JPY CNY INR SEK NOK DKK PLN MXN".split()  # noqa: SIM905
# Only in capitals, since some are words. The last four are names that several countries' money shares.
_CAPITAL_CODES = "BRL|RUB|KRW|TRY|UAH|TWD|AED|SAR|EGP|PESO|RIYAL|DIRHAM|DINAR"
_NAMES = {"dollar": "", "dólar": "", "dólare": "", "buck": "", "euro": "EUR", "rupee": "INR", "yen": "JPY"}
_NAMES |= {"quid": "GBP", "pounds sterling": "GBP", "yuan": "CNY", "us dollar": "", "u.s. dollar": ""}
_NAMES |= {"canadian dollar": "CAD", "australian dollar": "AUD", "swiss franc": "CHF", "british pound": "GBP"}

_SIGN = "|".join(map(re.escape, sorted([*_SIGNS, *_CODES], key=len, reverse=True)))
_SIGN += rf"|\b(?-i:Rs)\.?|(?<![a-z])(?-i:{_CAPITAL_CODES})"
_PERCENT = r"[%％]|per[ -]?cent\b|pct\b|por ciento|prozent|pour cent"
_NAME = rf"(?:{'|'.join(_NAMES)})s?\b"
_UNIT = rf"{_PERCENT}|(?:{_SIGN})(?!\s?\d|[a-z])|{_NAME}|cents\b|pounds?\b"
_FIGURE = rf"{DIGITS}|{WORDS}"
_AMOUNT = re.compile(
    r"(?![\s,])(?<![a-z](?=[a-z]))"  # passes over most places quickly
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
_GROUPED, _LARGE = r"\d,\d{3}", r"\dk\b|hundred|thousand|illion"
_IS_LARGE = re.compile(rf"(?!40[13]k)(?=.*(?:{_GROUPED}|{_LARGE}))", re.I)
_OFFER = re.compile(r"\b(?:offer|earn|ask(?:ing)? for|aim for|pay|borrow|lend|approved)")
_DAYS = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "fortnight": 14, "month": 30, "year": 365}
_DAYS |= {"min": 1 / 1440, "hr": 1 / 24, "h": 1 / 24, "wk": 7, "yr": 365}
_TIME_UNIT = rf"(?:(?:business|working|calendar|more|extra|additional|full) )?(?P<time>{'|'.join(_DAYS)})s?\b"
_TIME = re.compile(
    rf"\**[ -]?(?:an? )?{_TIME_UNIT}(?:(?P<half> and a half)|(?<=h) (?P<minutes>\d\d?)m\b)?", re.I
)
_ONE_TIME = re.compile(
    rf"\b(?:within|in|takes?|for|about|after|wait|up to|is) (?P<one>an? ){_TIME_UNIT}(?P<half> and a half)?",
    re.I,
)
# "Takes 1h30". With no such word before it, it may be a time of day.
_HOURS_MINUTES = re.compile(
    r"(?:\b(?:within|in|takes?|lasts?|about|wait(?: time)?|duration|delay|up to)(?: is| of|:)? |\A(?=\w+\Z))"
    r"(?P<span>(?P<hours>\d\d?)h(?P<minutes>[0-5]\d)(?:m|mins?)?)\b",
    re.I,
)
_COUNT_HINT = rf"[\d¼-¾]|\b(?:an?|{COUNT_WORDS}|half|dozen|quarters?)\b"
_TIME_HINT = rf"(?:{_COUNT_HINT})\**[ -]?(?:[a-z]+ )?(?:{'|'.join(_DAYS)})s?\b|\dh\d\d"
# An age, the past and a rate are nothing that the reader is given.
_NO_DURATION_AFTER = re.compile(
    r"[ -](?:old|olds|ago|of age|(?:of )?(?:[a-z]+ )?experience"
    r"|(?:a|per|each|every) (?:day|week|month|year))\b|\d",
    re.I,
)
_NO_DURATION_BEFORE = re.compile(
    r"\b(?:past|last|every|per|aged?|ago|times|once|twice|experience)(?: is| of)? $"
)
# Years that say how old somebody is: "in your 25-44 years", "women 18-24 years", "65 years and older".
_AGE_BEFORE = re.compile(
    r"\b(?:(?:in|into|during|through|throughout) (?:your|my|his|her|their)"
    r"|adults|children|kids|men|people|seniors|students|teens|those|women),?(?: over| under| between)? \(?$"
    r"|(?:^\W*at|, at|\b(?:retir\w+|starts?|starting|begins?|eligible|claim\w*) at|\byou(?:'re| are| turn)) $"
)
_AGE_AFTER = re.compile(r" (?:and|or) (?:older|younger|over|above|under|up)\b(?! \w*\d| to\b)", re.I)
_YOUNGEST = 12  # years. Fewer, as in "we give students 2 years", are more likely an offer
_MOST_YEARS = 100  # 2024年 is a date
# Finds quickly, in polars, the sentences that can hold an amount. A Unicode \b would be ten times slower.
_HINT = (
    rf"(?i){_PERCENT}|[$€£¥₹₩]|{_OTHER_UNIT}|{_LARGE}|lpa\b|lakh|crore|\brs\.? ?\d"
    rf"|(?:\b|\d)(?:{'|'.join([*_CODES, _CAPITAL_CODES, *_NAMES, 'grand', 'cents', 'pound'])})s?\b"
    rf"|{_GROUPED}(?:{_ENDS_A_SUM.pattern})|{_TIME_HINT}|{scores.HINT}"
).replace(r"\b", r"(?-u:\b)")
_BETWEEN_SENTENCES = r"([a-z]{3}[.!?]) ([A-Z])"  # not in "Rs. Five" or "U.S. Dollars"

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


def languages_read() -> list[str]:
    """In any other, only digits with a sign are seen, so a message may have an amount unseen."""
    return [ENGLISH, *glossaries()]


def amounts_in(text: str) -> Iterator[Amount]:
    """A range counts as its middle. A figure that cannot be read whole is `UNREAD`, with a value of 1."""
    text = _without_formulas(text)
    if (glossary := glossary_for(text)) is None:
        yield from _in_english(text)
        return
    english, spans = glossary.render(text)
    for amount in _in_english(english):
        yield amount._replace(start=spans[amount.start][0], end=spans[amount.end - 1][1])


def amounts_in_each(texts: pl.Series) -> Iterator[tuple[int, str, float]]:
    """The index, label and value of the amounts in many texts.

    Python's patterns are slow, so of an English text they see only the sentences that can hold an amount.
    """
    sentences = texts.str.replace_all(_BETWEEN_SENTENCES, "$1\n$2").str.split("\n")
    hinted = sentences.list.filter(pl.element().str.contains(_HINT)).list.join("\n")
    for index in ((hinted != "") | texts.str.to_lowercase().str.contains(hint())).arg_true():
        if glossary_for(_without_formulas(text := texts[index])):
            found = amounts_in(text)
        else:
            found = _in_english(_without_formulas(passage)) if (passage := hinted[index]) else iter(())
        yield from ((index, amount.label, amount.value) for amount in found)


def _without_formulas(text: str) -> str:
    return _FORMULA.sub(lambda formula: " " * len(formula[0]), text) if "$" in text else text


def _in_english(text: str) -> Iterator[Amount]:
    figures = list(_AMOUNT.finditer(text))
    sums = list(_sums(text, figures))
    durations = list(_durations(text, figures))
    yield from (*sums, *durations)
    read = {place for amount in (*sums, *durations) for place in range(amount.start, amount.end)}
    yield from (Amount(*score) for score in scores.scores_in(text) if score[2] not in read)


def _durations(text: str, figures: list[re.Match[str]]) -> Iterator[Amount]:
    """In days. "2 hours and 30 minutes" is one."""
    found = [(one.start("one"), 1.0, one) for one in _ONE_TIME.finditer(text)]
    for match in figures:
        if not (match["sign"] or match["unit"]) and (time := _TIME.match(text, match.end())):
            count = _middle(match, decimal_point=False)  # None in "a few hundred years"
            found += [(match.start("low"), count, time)] if count is not None else []
    spans: list[tuple[int, int, float]] = []
    larger = 0.0
    for start, count, time in sorted(found, key=lambda one: one[0]):
        unit = _DAYS[time["time"].lower()]
        if unit == _DAYS["year"] and count >= _MOST_YEARS:
            continue
        days = (count + bool(time["half"]) / 2 + int(time.groupdict().get("minutes") or 0) / 60) * unit
        if spans and unit < larger and text[spans[-1][1] : start] in (" ", " and ", ", "):
            start, _, earlier = spans.pop()
            days += earlier
        spans.append((start, time.end(), days))
        larger = unit
    for one in _HOURS_MINUTES.finditer(text):
        spans.append((*one.span("span"), (int(one["hours"]) + int(one["minutes"]) / 60) * _DAYS["hour"]))
    for start, end, days in spans:
        before = SENTENCE_END.split(text[max(0, start - _REACH) : start])[-1].lower()
        after = SENTENCE_END.split(text[end : end + _REACH])[0].lower()
        is_age = days >= _YOUNGEST * _DAYS["year"] and (
            _AGE_BEFORE.search(before) or _AGE_AFTER.match(text, end)
        )
        if not (is_age or _NO_DURATION_AFTER.match(text, end) or _NO_DURATION_BEFORE.search(before)):
            yield Amount(f"days:{subject_of('days', before, after)}", days, start, end)


def _sums(text: str, figures: list[re.Match[str]]) -> Iterator[Amount]:
    """Money and percentages."""
    found = [(match, unit) for match in figures if (unit := _unit(match)) is not None]
    subject = OTHER
    for index, (match, unit) in enumerate(found):
        kind = "percent" if re.fullmatch(_PERCENT, unit, re.I) else "money"
        start = max(match.start() - _REACH, found[index - 1][0].end() if index else 0)
        end = min(match.end() + _REACH, found[index + 1][0].start() if index + 1 < len(found) else len(text))
        before = SENTENCE_END.split(text[start : match.start()])[-1].lower()
        after = SENTENCE_END.split(text[match.end() : end])[0].lower()
        span = match.start("sign" if match["sign"] else "low"), match.end()
        if (value := _middle(match, kind == "percent") if unit else None) is None:
            yield Amount(UNREAD, 1, *span)
            continue
        another_form = (
            index and re.search(r"\bor (?:about )?$", before) and subject_of(kind, before, after) == OTHER
        )
        subject = subject if another_form else subject_of(kind, before, after)  # "$60,000, or $30 an hour"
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
    if (
        unit.upper() in _CODES
        or re.fullmatch(_CAPITAL_CODES, unit)
        or (unit and not sign and not unit.lower().startswith("pound"))
    ):
        return unit
    if sign or figure.endswith(("grand", "lpa")):
        return sign or ("$" if figure.endswith("grand") else "INR")
    if not unit and not (_IS_LARGE.match(figure) and _ENDS_A_SUM.match(match.string, match.end())):
        return None
    before = match.string[max(0, match.start() - _NEAR) : match.start()].lower()
    before = CLAUSE_END.split(SENTENCE_END.split(before)[-1])[-1]
    nouns = cues()["money"][0]
    if not _OFFER.search(before) and not any(word in nouns for word in WORD.findall(before)):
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
    return not either and (ends_at(text, match.end()) or bool(_TIME.match(text, match.end())))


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
    named = _PERIOD_AFTER.match(after) or _PERIOD_BEFORE.search(CLAUSE_END.split(before)[-1])
    period = str(named.lastgroup) if named else ""
    if subject != "salary":
        return period
    return period.replace("year", "") if period else "hour" * (value < _HOURLY_BELOW)
