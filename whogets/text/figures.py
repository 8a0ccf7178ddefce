"""The value of a figure, in digits or in English words: "1.200,50", "1.2 million", "two and a half".

`DIGITS` and `WORDS` match the whole of what looks like one figure. `value_of` then reads all of it, or none.
"""

import re
import unicodedata
from math import prod

from whogets.core.numbers import read_numeral

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_SMALL += " sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_COUNTS = {word: n for n, word in enumerate(_SMALL.split())}
_COUNTS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)} | {"fourty": 40}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "eighth": 8, "tenth": 10}
_SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_SCALES |= {"lakh": 1e5, "crore": 1e7}
_SHORT_SCALES = {"k": 1e3, "grand": 1e3, "m": 1e6, "mn": 1e6, "mio": 1e6, "bn": 1e9, "tn": 1e12}
_SHORT_SCALES |= {"lakhs": 1e5, "lac": 1e5, "lacs": 1e5, "lpa": 1e5, "cr": 1e7, "crores": 1e7}
_ATTACHED_SCALES = {"mm": 1e6, "b": 1e9, "t": 1e12}  # after a space, these are other things
_FACTORS = _SCALES | _SHORT_SCALES | _ATTACHED_SCALES
_GLYPHS = "¼-¾⅐-⅞"
_MOST_DIGITS = 15

# "Ten grand for it" is money, and "two grand pianos" is not.
_GRAND = (
    r"(?-i:grand)(?! (?!(?:an?|and|annually|as|at|back|bonus|budget|but|by|down|each|every|extra|for|from|if"
    r"|in|is|less|loan|monthly|more|now|off?|on|or|over|per|plus|raise|salary|that|the|this|to|up|when|will"
    r"|with|would|yearly|you)\b)\w)"
)
COUNT_WORDS = "|".join(_COUNTS)
_COUNT, _PART = f"(?:{COUNT_WORDS})\\b", f"(?:{'|'.join(_PARTS)})s?\\b"
_SCALE = f"(?:{'|'.join(_SCALES)})\\b"
_SHORT = f"(?:{'|'.join(_SHORT_SCALES)})\\b".replace("grand", _GRAND)
_GAP = r"[ \u00a0\u202f\u2010\u2011-]"
_FRACTION = rf"(?:an?|{_COUNT}){_GAP}{_PART}"
_NUMERAL = r"\d{1,3}(?:[ \u00a0\u202f'’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+){0,5}"
_TIME = "(?:hour|hr|day|week|month|year)"

DIGITS = (
    rf"(?:{_NUMERAL}|\.\d+|[{_GLYPHS}])"
    rf"(?: ?[{_GLYPHS}]|(?:{_GAP}\d)?/(?:[2348]|16)\b(?= ?%| per ?cent| {_SCALE})"
    rf"|{_GAP}[13]/[24](?=[ -]{_TIME}s?\b)|(?<=\b[13])/[24](?=[ -]{_TIME}\b)"
    rf"| and {_FRACTION}(?= {_SCALE}| per| dollar| euro| hour| day| week| month| year))?"
    rf"(?:(?:{'|'.join(_ATTACHED_SCALES)})\b|{_GAP}?{_SHORT}"
    rf"|(?:{_GAP}?{_SCALE}(?:(?: and)? \d{{1,3}}(?= {_SCALE}| dollars| euros))?){{1,4}})?"
)
_FIRST_WORD = (
    rf"{_COUNT}|point {_COUNT}|{_SCALE}|a (?:{_SCALE}|{_GRAND}\b)"
    rf"|an? {_PART}|half\b|quarter(?={_GAP}{_SCALE})"
)
_NEXT_WORD = (
    rf"{_GAP}(?:{_COUNT}|{_PART}|point {_COUNT}|oh\b|and{_GAP}{_FRACTION}|{_SHORT}"
    rf"|(?:of )?(?:an? )?{_SCALE}(?:,? (?:and )?{_COUNT}|(?: and)? \d{{1,3}}\b)?|(?:of )?a {_GRAND}\b)"
)
WORDS = (
    rf"\b(?:{_SCALE} and {_COUNT}|a {_SCALE},? (?:and )?{_COUNT}|{_FIRST_WORD})(?:{_NEXT_WORD}){{0,24}}"
    r"(?: (?:of )?(?:an?|one)(?= per ?cent\b| dollar\b| euro\b))?"
)
_TOKEN = re.compile(rf"\d+/\d+|{_NUMERAL}|\.\d+|[{_GLYPHS}]|[a-z]+")

# Scales that we do not read: slang, and other languages', in which "mil" and "billón" are other numbers.
OTHER_SCALE = (
    r"(?:mil+|mille|mila|bil|mrd|mln|mld|bln|thou|duizend|tusen|juta|ribu|triệu|тыс\w*|млн|млрд|миллион\w*"
    r"|tis|tisíc\w*|tusind|tuhat\w*|ezer|mii|nghìn|ngàn|тис\w*|хил\w*|χιλ\w*|εκατ\w*"
    r"|[a-z]{1,8}illi?[oó]n\w*|mil[ljhy]\w?[aeoõ](?:rd|n|es|o)\w*|[^\W\d]{0,30}(?:tausend|hundert))\b"
    r"|[百千万萬亿億만억]|लाख|करोड|हज़?ार|লাখ|কোটি|হাজার|லட்சம்|אלף|מיליון|هزار|میلیون|لاکھ|ล้าน"
)
_AFTER_SCALE = r"(?:hundred|thousand|illion)(?:\s+and)?"
_BEFORE_DIGITS = re.compile(rf"(?:\d[^\s\w%$)*|;+&]|\d ?[×^] ?|\de\+?|{_AFTER_SCALE} )$", re.I)
_BEFORE_WORDS = re.compile(
    rf"(?:\b(?:tw|th|fo|fi|si|se|ei|ni)[a-z]{{1,5}}t[yi]|\d|{_AFTER_SCALE}|\bpoint)[\s-]+$", re.I
)
_ONE_SCALE = re.compile(r"\b(?:the|this|that|first|next|every|per|extra|another|your) $", re.I)
_GOES_ON = re.compile(
    rf"\**\s*(?:{OTHER_SCALE}|{_SCALE})|[ -](?:odd|something) (?:{_SCALE}|grand)"
    r"|[.,](?:x+\b|\d)| ?[×^] ?10|(?!(?:off|p[ahmw]|pcm|pp|ish|each|per)\b)[a-z]",
    re.I,
)
_NEAR = 30  # characters


class _Unreadable(ValueError):
    pass


def value_of(figure: str, *, decimal_point: bool = False) -> float | None:
    """None unless all of it is one number. With `decimal_point`, 6.125 is never 6125."""
    tokens = _TOKEN.findall(figure.lower())
    try:
        return _scaled(tokens, decimal_point or any(token in _FACTORS for token in tokens))
    except _Unreadable:
        return None


def begins_at(text: str, start: int) -> bool:
    """False where the figure found there is the end of one: 10^6, thrity-five, a few hundred."""
    before = text[max(0, start - _NEAR) : start]
    if re.match(_SCALE, text[start : start + _NEAR], re.I):
        return bool(_ONE_SCALE.search(before))
    return not (_BEFORE_WORDS if text[start].isalpha() else _BEFORE_DIGITS).search(before)


def ends_at(text: str, end: int) -> bool:
    """False where the figure found there goes on: 1.5e6, 50,XXX, 9 zillion."""
    return not _GOES_ON.match(text, end)


def scales_of(figure: str) -> list[float]:
    """What its last words multiply it by, largest first: 100,000 and 1,000 in "three hundred thousand"."""
    factors: list[float] = []
    for token in reversed(_TOKEN.findall(figure.lower())):
        if token not in _FACTORS:
            break
        factors.append(_FACTORS[token])
    return [prod(factors[:count]) for count in range(len(factors), 0, -1)]


def _scaled(tokens: list[str], decimal_point: bool) -> float:
    """What stands before its largest scale, times that scale, plus what follows."""
    factor = max((_FACTORS.get(token, 0) for token in tokens), default=0)
    if not factor:
        return _unscaled(tokens, decimal_point)
    place = [_FACTORS.get(token) for token in tokens].index(factor)
    before, after = tokens[:place], tokens[place + 1 :]
    value = factor * (1 if before in ([], ["a"]) else _scaled(before, decimal_point))
    if after[:1] == ["and"] and after[1:] == ["a", "half"]:  # a million and a half
        return value + factor / 2
    rest = _scaled(after[after[0] == "and" :], decimal_point) if after else 0
    if rest >= factor or (factor > 1e3 and 0 < rest < 10):  # "a million two" may be 1,200,000
        raise _Unreadable
    return value + rest


def _unscaled(tokens: list[str], decimal_point: bool) -> float:
    match tokens:
        case [*whole, "of", "a" | "an" | "one"] | [*whole, "a" | "an"] | [*whole, "of"] if whole:
            return _fraction(whole)
        case [*whole, "and", count, part] if whole:
            return _unscaled(whole, decimal_point) + _fraction([count, part])
        case [*whole, last] if "/" in last or re.fullmatch(f"[{_GLYPHS}]", last):
            return (_unscaled(whole, decimal_point) if whole else 0) + _fraction([last])
        case [*_, last] if last.removesuffix("s") in _PARTS:
            return _fraction(tokens)
        case [numeral] if numeral[-1].isdigit():
            return _numeral(numeral, decimal_point)
    if "point" not in tokens:
        return _count(tokens)
    whole, places = tokens[: tokens.index("point")], tokens[tokens.index("point") + 1 :]
    digits = [_COUNTS.get(word.replace("oh", "zero"), 10) for word in places]
    decimals = "".join(map(str, digits)) if max(digits, default=10) < 10 else _count(places)
    return float(f"{_count(whole) if whole else 0}.{decimals}")


def _count(words: list[str]) -> int:
    """From zero to ninety-nine."""
    match [_COUNTS.get(word) for word in words]:
        case [int(count)]:
            return count
        case [int(tens), int(ones)] if tens >= 20 and 0 < ones < 10:
            return tens + ones
    raise _Unreadable


def _fraction(tokens: list[str]) -> float:
    match tokens:
        case [glyph] if re.fullmatch(f"[{_GLYPHS}]", glyph):
            return unicodedata.numeric(glyph)
        case [written] if re.fullmatch(r"\d\d?/\d\d?", written):
            count, parts = map(int, written.split("/"))
        case [*words, part] if part.removesuffix("s") in _PARTS:
            count, parts = (
                1 if words in ([], ["a"], ["an"]) else _count(words),
                _PARTS[part.removesuffix("s")],
            )
        case _:
            raise _Unreadable
    if count >= parts:
        raise _Unreadable
    return count / parts


def _numeral(written: str, decimal_point: bool) -> float:
    value = read_numeral(written, "." if decimal_point else None)
    misgrouped = not decimal_point and re.fullmatch(r"\d{4,}[.,]\d{3}", written)  # $1200,000
    if value is None or misgrouped or sum(map(str.isdigit, written)) > _MOST_DIGITS:
        raise _Unreadable
    return value
