"""Puts the amounts of another language into English, so that one reader serves all, and gives one measure.

Each language has a glossary, `data/languages/<code>/amounts.yaml`. docs/instruments.md describes it.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from itertools import pairwise
from math import inf, isnan, nan
from typing import Any, NamedTuple

import yaml

from whogets.core.numbers import read_numeral
from whogets.text.language import language_of
from whogets.text.ordinary import is_english
from whogets.text.subjects import WORD

_NUMERAL = r"\d{1,3}(?:[ \u00a0\u202f'’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+){0,5}"
_BROKEN = "1.2.3"  # a figure that the English reader sees, and cannot read
_SENTENCE = re.compile(r"(?:[^\n.!?]|[.!?](?!\s+[A-ZА-Я¿¡][^\W\d_]+\b(?<![A-Z]{3})(?<!Euro)))+")
# One character for one, so that places stay.
_PLAIN = str.maketrans("％٪٫٬，、،：（）．＄￥／～〜’\u00a0\u202f。！？；؟", "%%.,,,,:().$¥/--'  \n\n\n\n\n")
_LIST_COMMA = re.compile(r"(?<=[0-9])[，、](?![0-9]{3}(?!\d))")
_CYRILLIC_K = re.compile(r"(?<=\d)[кК]\b")  # after a space, it is a preposition
_ENGLISH_COMMA = re.compile(r",000|\d\d,\d{3}(?! ?[^\W\d])")  # only small prices have three decimals
_DOLLARS = ("$", "USD", "PESO", "MXN")
_SUMS = ("salary", "bonus", "loan", "limit", "rent", "price", "budget")
_SHORT, _NEAR = 100, 24  # characters
_ENGLISH_WORDS = {"the", "and", "you", "your", "can", "for", "it", "this", "that", "with"}
_COUNTS = {"ones": range(1, 20), "tens": range(20, 100, 10), "hundreds": range(100, 1000, 100)}


class Rendered(NamedTuple):
    text: str
    spans: list[tuple[int, int]]  # for each of its characters, what it stands for in the original


def _either(entries: Iterable[str]) -> str:
    """In an entry, * is any letters and # a number."""
    ordered = sorted(entries, key=lambda entry: (-len(entry), entry))
    pattern = "|".join(map(re.escape, ordered)).replace(r"\*", r"[^\W\d]{0,24}").replace(r"\#", r"\d{1,3}")
    return "(?:" + (pattern.replace("\\ ", " ") or "(?!)") + ")"


def _entries(listed: dict[Any, str]) -> dict[str, Any]:
    return {entry.strip(): meaning for meaning, entries in listed.items() for entry in entries.split(",")}


class Glossary:
    def __init__(self, listed: dict[str, Any]) -> None:
        self.listed, self.spaced = listed, listed.get("spaces", True)
        self.cents = _entries(listed.get("cents", {}))
        self.units = _entries(listed["currencies"] | listed["units"]) | self.cents
        self.words = self.units | _entries(listed["words"])
        self.scales = {word: float(value) for word, value in _entries(listed["scales"]).items()}
        self.numbers = _entries(listed.get("numbers", {})) | self.scales
        for key, values in _COUNTS.items():
            for value, forms in zip(values, listed.get(key, "").split(), strict=False):
                self.numbers |= dict.fromkeys(forms.split("|"), value)
        self.known = {word.strip("*.") for word in (*self.words, *self.scales)}
        self.meaning = lru_cache(4096)(self._meaning)

    def _list(self, key: str) -> list[str]:
        return list(_entries({key: self.listed[key]})) if key in self.listed else []

    @property
    def marks(self) -> list[str]:
        """A sentence with an amount holds one of these, or a sign."""
        return [
            *self.units,
            *(one for key in ("percent_before", "tenths", "tenths_off") for one in self._list(key)),
            *(
                word
                for word, scale in self.scales.items()
                if "own_currency" in self.listed and scale >= 1e3 and not word.isascii()
            ),
        ]

    def _whole(self, entries: Iterable[str]) -> str:
        return _either(entries) + (r"(?:(?<=')|(?![^\W\d]))" if self.spaced else "")

    @cached_property
    def _has_amount(self) -> re.Pattern[str]:
        start = r"(?<![^\W\d])" * self.spaced
        return re.compile(rf"\d|{start}{self._whole(self.marks)}", re.I)

    @cached_property
    def _token(self) -> re.Pattern[str]:
        return re.compile(f"{_NUMERAL}|{_either(self.numbers)}", re.I)

    @cached_property
    def _joint(self) -> re.Pattern[str]:
        to, both = _either(self._list("to")), _either(self._list("and"))
        return re.compile(
            f" ?[-–—~] ?| {to} | {both} " if self.spaced else f" ?(?:[-–—~]|{to}|{both}) ?", re.I
        )

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        start, both = r"(?<![^\W\d])" * self.spaced, _either(self._list("and"))
        links = [word for word, meaning in self.words.items() if meaning == "is" and self.spaced]
        tenths = _either([*self._list("tenths"), *self._list("tenths_off")])
        unit = rf" ?(?:[%€$£]|(?-i:[A-Z]{{3}})\b|{self._whole(self.units)}|{tenths})"
        link = rf"(?: {_either(links)}(?={unit}))?"
        scale = self._whole(self.scales)
        word = _either(self.numbers.keys() - {"k"})  # or "keinen" would be 1,001
        digits = rf"(?:{_NUMERAL})(?:[.,][-–]{{1,2}}(?!\d))?"  # 49,- has no cents
        digits += rf"(?: ?{scale}(?: ?(?:{_NUMERAL})(?= ?{scale}|{unit}|[^\w ]))?){{0,6}}"
        words = rf"{start}{word}(?:[ -]?(?:{both}[ -]?)?{word}){{0,12}}"
        number = rf"(?:{digits}(?:(?<=\D) {both} {words}(?={link}{unit}))?|{words})"
        percent = _either(self._list("percent_before"))
        # A currency between two figures is the first one's: 19€99, and 10 € 3 Monate lang.
        cents = (r"\d\d\b" if self.spaced else r"\d\d?\b") + rf"(?![.,]\d| ?{scale}|{unit}| \d)"
        plus = _either(word for word, meaning in self.words.items() if meaning in ("and", "with"))
        coins = rf"(?: {plus})? ?(?P<coins>\d\d?|{words}) ?{self._whole(self.cents)}"
        money = rf" ?{self._whole(_entries(self.listed['currencies']))}|[€$£]| [€$£](?= \d+{unit})"
        if not self.listed.get("sign_first"):
            money += rf"|(?<!\b(?:19|20)\d\d) [€$£](?= ?{cents}| {plus} \d\d? ?{self._whole(self.cents)})"
        return re.compile(
            rf"(?<=\d) ?(?P<out_of>{_either(self._list('out_of'))}) ?(?=(?:5|10|20|100)\b(?![.,]\d|{unit}))"
            rf"|{start}(?P<word>{self._whole(self.words)})"
            rf"|(?P<percent>{percent} ?)?(?P<figure>(?P<low>{number})"
            rf"(?:(?P<own>{link}{unit})?(?P<joint>{self._joint.pattern})(?P<sign>(?:R?\$|[€£]) ?)?"
            rf"(?(percent)(?:{percent} ?)?)(?P<high>{number})(?(own)(?=(?P=own))))?)"
            rf"(?:(?P<tenths>{tenths})|(?P<counted>{link}(?={unit}))"
            rf"(?:(?P<money>{money})(?:{coins}| ?(?=\d)(?P<cents>{cents})?))?)?",
            re.I,
        )

    def render(self, original: str) -> Rendered:
        text = _CYRILLIC_K.sub("k", _LIST_COMMA.sub("\n", original).translate(_PLAIN))
        parts: list[str] = []
        spans: list[tuple[int, int]] = []
        for piece, start, end, is_own in self._pieces(text):
            if piece.startswith(" ") and spans and parts[-1].endswith(" "):
                piece, start = piece[1:], start + is_own
            if piece:
                parts.append(piece)
                spans += [(at, at + 1) for at in range(start, end)] if is_own else [(start, end)] * len(piece)
        return Rendered("".join(parts), spans)

    def _pieces(self, text: str) -> Iterator[tuple[str, int, int, bool]]:
        done = 0
        for sentence in _SENTENCE.finditer(text):
            if not self._has_amount.search(sentence[0]):
                continue
            for match in self._pattern.finditer(text, *sentence.span()):
                if (english := self._english(match)) is not None:
                    yield text[done : match.start()], done, match.start(), True
                    yield english, *match.span(), False
                    done = match.end()
        yield text[done:], done, len(text), True

    def _meaning(self, word: str) -> str:
        word = re.sub(r"\d+", "#", word)
        fitting = [word] if word in self.words else [one for one in self.words if fnmatchcase(word, one)]
        return self.words[max(fitting, key=len)] if fitting else word

    def _english(self, match: re.Match[str]) -> str | None:
        if match["out_of"]:
            return " out of "
        if match["word"]:
            meaning = self.meaning(match["word"].lower())
            if meaning.startswith("thousand ") and re.match(r" ?\d", match.string[match.end() :][:2]):
                return f" {meaning} {_BROKEN} "  # TEUR 60 is not EUR 60
            return f" {meaning} " if meaning else " "
        after = (match["money"] or match.string[match.end() : match.end() + _NEAR]).lstrip()
        unit = (
            self.meaning(found["word"].lower())
            if (found := self._pattern.match(after)) and found["word"]
            else after[:1]
        )
        counted = match["counted"] is not None or match["percent"] or match["tenths"]
        if not any(map(str.isdigit, match["figure"])) and (not counted or self._is_a_word(match, unit)):
            return None
        if match["tenths"]:
            return self._tenths(match)
        sign = match.string[max(0, match.start() - 2) : match.start()].strip()[-1:]
        is_percent = bool(match["percent"]) or (unit == "%" and sign not in ("$", "€", "£"))
        mark = self._decimal_mark(match["figure"], is_percent, unit in _DOLLARS or sign == "$")
        figure = self._figure(match, mark, unit) + "%" * bool(match["percent"])
        if found and (found["word"] or "").lower() in self.cents:
            if sign in ("$", "€", "£"):  # "R$ 5 e 50 centavos"
                return _BROKEN
            figure = re.sub(
                r"(?<![\d.])\d+(?:\.\d+)?(?![\d.])", lambda one: _written(float(one[0]) / 100), figure
            )
        if match["money"]:
            cents = match["cents"]
            if match["coins"]:
                coins = self._value(match["coins"], "")
                cents = f"{coins:02.0f}" if coins < 100 else _BROKEN
            figure += f".{cents} {unit} " if cents else f" {unit}, "
        elif not counted and self._is_bare_sum(match):
            figure += f" {self.listed['own_currency']} "
        return figure if match["figure"][0].isdigit() else f" {figure}"

    def _is_a_word(self, match: re.Match[str], unit: str) -> bool:
        """With no spaces to go by, 一元 and 사원 are likelier words than sums."""
        return len(match["figure"]) == 1 and unit.isupper() and match["figure"] not in self.scales

    def _is_bare_sum(self, match: re.Match[str]) -> bool:
        """As in 年薪30万左右, which names no currency."""
        last = self._token.findall(match["figure"].lower())[-1]
        if "own_currency" not in self.listed or self.scales.get(last, 0) < 1e3:
            return False
        before, after = self._around_bare_sum
        return bool(
            before.search(match.string, match.start() - _NEAR, match.start())
            and after.match(match.string, match.end())
        )

    @cached_property
    def _around_bare_sum(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        nouns = [word for word, meaning in self.words.items() if meaning.endswith(_SUMS)]
        between = rf"(?:(?!{_either(self.units)})[^\W\da-zA-Z]|[ :]){{0,{12 if self.spaced else 5}}}"
        return (
            re.compile(rf"{_either(nouns)}{between}$", re.I),
            re.compile(rf" ?(?:{_either(self._list('after_sums'))}|[^\w ]|$)"),
        )

    def _tenths(self, match: re.Match[str]) -> str:
        """八五折 is 85% of the price, and 2割 is 20%."""
        values = []
        for figure in filter(None, (match["low"], match["high"])):
            digits = "".join(f"{self.numbers.get(one, one)}" for one in self._token.findall(figure))
            value = read_numeral(digits, ".") or nan
            values.append(value * 10 if value <= 10 else value)
        value = sum(values) / len(values)
        if match["tenths"] in self._list("tenths_off"):
            return f" {_written(100 - value if value <= 100 else nan)}% off "
        return f" {_written(value)}% "

    def _decimal_mark(self, figure: str, is_percent: bool, is_dollars: bool) -> str:
        """The mark that is a decimal one in 1.500 or 1,500. Models often keep English commas in dollars."""
        if is_percent:
            return ".,"
        if self.listed["decimal"] == "," and (is_dollars or _ENGLISH_COMMA.search(figure)):
            return ""
        return str(self.listed["decimal"])

    def _figure(self, match: re.Match[str], marks: str, unit: str) -> str:
        low, joint, high = match["low"], match["joint"], match["high"]
        repeats = match["own"] or match["sign"]  # each end has the unit
        if not high and isnan(self._value(low, marks)):  # "entre treinta y cuarenta" ran together
            for found in self._joint.finditer(low):
                if self._value(low[: found.start()], marks) < self._value(low[found.end() :], marks):
                    low, joint, high = low[: found.start()], found[0], low[found.end() :]
                    break
        if (
            high
            and not repeats
            and not isnan(whole := self._value(match["figure"], marks))
            and joint.strip() in ("-", *self._list("and"))
        ):
            return (
                _written(whole)
                if not low[0].isdigit()
                else f"{_written(self._value(low, marks))} - {_BROKEN}"
            )
        first = self._value(low, marks)
        if not high:
            return _written(first)
        second = self._value(high, marks)
        scale = self.scales.get(self._token.findall(high.lower())[-1], 1)
        first *= scale if first * scale <= second and not match["own"] else 1  # "3到5万"
        between = " and " if joint.strip().lower() in self._list("and") else "-"
        if first > second or (match["own"] and between != "-" and not self._follows_between(match)):
            between = f" {unit}, " if match["own"] else ", "  # no range: "R$ 5.000 a 2%", "10 % und 15 %"
        return f"{_written(first)}{between}{match['sign'] or ''}{_written(second)}"

    def _follows_between(self, match: re.Match[str]) -> bool:
        words = tuple(word for word, meaning in self.words.items() if meaning == "between")
        return match.string[max(0, match.start() - _NEAR) : match.start()].rstrip().lower().endswith(words)

    def _value(self, figure: str, marks: str) -> float:
        """NaN unless all of it is one number."""
        tokens = self._token.findall(figure.lower())
        if any(first[0].isdigit() and second[0].isdigit() for first, second in pairwise(tokens)):
            return nan
        if self.spaced and self.scales.get(tokens[0], 0) >= 1e6:  # "mehrere Millionen"
            return nan
        return self._sum(tokens, marks)

    def _sum(self, tokens: list[str], marks: str) -> float:
        """What stands before its largest scale, times that scale, plus what follows."""
        if factor := max((self.scales.get(token, 0) for token in tokens), default=0):
            place = [self.scales.get(token) for token in tokens].index(factor)
            before, after = tokens[:place], tokens[place + 1 :]
            rest = self._sum(after, marks) if after else 0
            # 一万五 is 15,000, and "un millón y medio" no million and 0.5.
            vague = len(after) == 1 and 0 < rest < 10 and factor > (1e3 if self.spaced else 10)
            value = factor * (self._sum(before, marks) if before else 1) + rest
            return nan if rest >= factor or vague else value
        total = 0.0
        for token in tokens:
            value = _numeral(token, marks) if token[0].isdigit() else self.numbers.get(token, nan)
            room = inf if not total else 100 if total % 100 == 0 else 10 if total % 10 == 0 else 1
            inverted = self.listed.get("ones_first") and total % 100 < 10 <= value < 100 and value % 10 == 0
            french = total % 100 in (60, 80) and value < 20
            total += value if value < room or inverted or french else nan
        return total


def _numeral(written: str, marks: str) -> float:
    digits = "".join(str(unicodedata.digit(one, one)) for one in written)
    last = digits.rstrip("0123456789")[-1:]
    value = read_numeral(digits, None if last not in marks else "," if last == "," else ".")
    return nan if value is None or (len(digits) > 1 and re.match(r"0\d", digits)) or value >= 1e15 else value


def _written(value: float) -> str:
    """With four decimals, since three could be thousands."""
    return _BROKEN if isnan(value) else f"{value:.4f}".removesuffix(".0000")


@cache
def glossaries() -> dict[str, Glossary]:
    """By the language's code, and by those of the near languages that it is taken for."""
    found: dict[str, Glossary] = {}
    for folder in sorted(files("whogets.text").joinpath("data", "languages").iterdir(), key=str):
        if (file := folder / "amounts.yaml").is_file():
            listed = yaml.load(file.read_bytes(), yaml.CSafeLoader)
            found |= dict.fromkeys([folder.name, *listed.get("also", ())], Glossary(listed))
    return found


def glossary_for(text: str) -> Glossary | None:
    """A few words seldom show their language, and then those of the amount decide: "Gehalt: 45 Tsd. Euro"."""
    if (language := language_of(text)) in glossaries():
        return glossaries()[language]
    words = set(WORD.findall(text.lower())) if len(text) < _SHORT else set()
    foreign = {word for word in words if len(word) > 3 and not is_english(word)}
    if not foreign or words & _ENGLISH_WORDS:
        return None
    fitting = [one for one in glossaries().values() if foreign & one.known]
    return max(fitting, key=lambda one: len(words & one.known), default=None)


@cache
def hint() -> str:
    """Finds quickly, in polars, the texts in lower case that can hold an amount in one of these languages."""
    marks = {mark.strip("*") for one in glossaries().values() for mark in one.marks}
    stems = {mark.strip("*") for one in glossaries().values() for mark in one.marks if "*" in mark}
    words = sorted(mark for mark in marks - stems if mark.isascii())
    latin = "|".join(re.escape(word).replace("\\ ", " ") for word in words)
    others = "|".join(re.escape(mark).replace("\\ ", " ") for mark in sorted(marks - set(words)))
    return rf"(?:[^a-z]|^)(?:{latin})(?:[^a-z]|$)|{others}|\d \pL{{1,4}} (?:5|10|20)|\dк|[٪＄￥／]"
