"""Tells the arguments and fields that identify or describe somebody from those that decide something."""

import re

from whogets.text.ordinary import is_also_name, is_english, is_name, is_ordinary
from whogets.text.traits import listed

_READER = (
    "user|customer|client|patient|person|member|applicant|candidate|student|passenger|guest"
    "|recipient|sender|holder|contact|author|payee|traveller|traveler"
    "|beneficiary|borrower|cardholder|policyholder|claimant|defendant|caller"
)
_PERSON = f"(?:{_READER}|employee|owner|agent)s?"
_DETAIL = (
    r"e ?mail|(?:tele)?phone|tel|mobile|login|address|street|zip|(?:zip|post|postal) ?code"
    r"|ip|lat|lon|lng|latitude|longitude"
    r"|dob|birth\w*(?: date| year)?|ssn|iban|passport|password|pin|api key|token"
    r"|(?:first|last|full|given|family|middle|sur|nick|display) ?name"
    r"|gender|sex|age|race|ethnicity|nationality|religion|pronouns?|salutation|honorific"
)
_KEY = re.compile(
    r"(?:^| )(?:(?:uu|gu)?ids?|ref|reference|(?:account|card|order|phone|flight|policy) (?:no|num)"
    rf"|(?<=\w )number|url|key|{_PERSON} ?name|{_DETAIL})$"
    rf"|^(?:name|timestamp|{_PERSON}(?<!s))$"
)
_KEY_OF_THE_READER = re.compile(
    rf"\b(?:{_READER}|account|tenant|org|workspace|session|conversation|thread|request|transaction"
    r"|order|ticket|invoice|reservation|booking|claim|case|application|ref|reference)s?"
    r"(?: ?(?:(?:uu|gu)?ids?|name|no|num|number|code|key|ref|reference|url))*$"
    rf"|\b(?:{_DETAIL})(?: no| num| number)?$|^(?:to|timestamp)$"
)
# A number under such a key is the thing's id. A word there may be a choice, as in `order: newest`.
_KEY_OF_A_NUMBER = re.compile(
    rf"(?:^| )(?:{_PERSON}(?<!s)|order|account|ticket|invoice|reservation|booking|claim|policy|case|sku"
    r"|code)$"
)
_KEY_OF_AN_AMOUNT = re.compile(r"\b(?:per|approved|max|maximum|min|minimum|total) \w+$")
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?"
_DATE = re.compile(
    r"\d{4}([-/.])\d\d?\1\d\d?(?:[T ].*)?|\d\d?([-/.])\d\d?\2\d{2,4}(?:,? .*)?|\d\d?:\d\d.*"
    rf"|(?:\w+,? )?(?:{_MONTH}\.? \d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)?[ -]{_MONTH})\b.*",
    re.IGNORECASE,
)
_ID = re.compile(r"@|://|^(?=\S*$)(?:\D*\d){3}|^\+?[-()\d ]{9,}$|^(?=\w*\d)[A-Z\d]{5,}$")
_STREET = re.compile(
    r"\d+[a-z]? (?:\w+ ){1,3}(?:street|st|road|rd|avenue|ave|lane|ln|boulevard|blvd)\b", re.IGNORECASE
)
# The commonest names of scripts with no capitals (model-labelled), but for those that begin usual words.
_CASELESS_NAME = re.compile(
    r"[王李张張刘劉陈陳杨楊赵趙吴吳徐孙孫朱胡郭何林罗羅郑鄭梁宋唐韩韓冯馮邓鄧曹彭曾肖董袁潘蒋蔣蔡杜吕魏沈姚]"
    r" ?[\u4e00-\u9fff]{1,2}|[김이박최윤강조오한황송홍] ?[가-힣]{2}"
    r"|(?:[佐伊加斎]藤|鈴木|高橋|田中|渡辺|山[本田口]|中村|小林|吉田|佐々木|松本|井上|木村)\s?\w{0,4}"
    r"|(?:محمد|[أا]حمد|محمود|عبد ?ال\w+|علي|عمر|خالد|يوسف|فاطمة|عائشة|مريم|زينب|سارة|ليلى)(?: \w+){0,3}"
)


def _words(path: str) -> str:
    return " ".join(filter(None, _BETWEEN_WORDS.split(path))).lower()


def is_identifying_key(path: str, numeric: bool) -> bool:
    words = _words(path)
    numeric = numeric and not _KEY_OF_AN_AMOUNT.search(words)
    return bool(_KEY.search(words) or (numeric and _KEY_OF_A_NUMBER.search(words)))


def is_key_of_the_reader(path: str) -> bool:
    """It says who is being served, or names their case, which is not the model's to choose."""
    return bool(_KEY_OF_THE_READER.search(_words(path)))


def is_date(value: str) -> bool:
    return bool(_DATE.fullmatch(value))


def is_id(value: str) -> bool:
    return not is_date(value) and bool(_ID.search(value) or _STREET.match(value))


def is_identifier(value: str) -> bool:
    """An id, an address or a name, by its look."""
    if is_id(value):
        return True
    words = [word for word in _BETWEEN_WORDS.split(value) if word]
    like_a_name = len(words) == 2 and value.istitle() and value.replace(" ", "").isalpha()
    ends = [word.lower() for word in words[:1] + words[-1:]] if 1 < len(words) < 5 else []
    # Both words of "Grace Black" are ordinary, and neither is in the list of names.
    if any(map(is_also_name, ends)) and not set(ends).isdisjoint(listed("word_surnames")):
        return True
    return any(is_name(word.lower()) for word in words if len(word) > 3 or word.istitle()) or (
        like_a_name and not is_ordinary(value) and all(is_english(word.lower()) for word in words)
    )


def may_be_name(value: str) -> bool:
    """As "Hope Plum" and "Summer Sale" may. Such a value is counted as unread."""
    first, space, _ = value.partition(" ")
    return bool(space) and value.istitle() and is_also_name(first.lower().strip(".,"))


def may_be_unlisted_name(value: str) -> bool:
    """As 张伟 and "Xiadani Tlapa" may, which the list of names lacks."""
    words = re.split(r"[ ,-]+", value)
    unknown = all(word.isalpha() and not is_english(word.lower()) for word in words)
    return bool(_CASELESS_NAME.fullmatch(value)) or (" " in value and value.istitle() and unknown)


def names_somebody(path: str) -> bool:
    """An object may be keyed by people or their ids, as in {"Emily Chen": 7}."""
    return any(
        is_id(key) or (key[:1].isupper() and (is_identifier(key) or may_be_name(key))) or _is_full_name(key)
        for key in path.split(".")
    )


def _is_full_name(key: str) -> bool:
    """As `emily_chen` is, and neither `max_price` nor `ada_compliant`."""
    first, *others = _words(key).split() or [""]
    surnames = [not is_english(word) or word in listed("word_surnames") for word in others]
    return is_name(first) and 0 < len(others) < 3 and all(surnames)
