"""The ways in which exports write one id. Ids that could be two people's, such as 007 and 7, stay apart."""

import re
import unicodedata
from decimal import Decimal
from uuid import UUID

_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200e\u200f\u2060\u00ad"))
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(([, '’])[0-9]{3}(\2[0-9]{3})*(\.0+)?|(\.[0-9]{3}){2,}(,0+)?)")
_WHOLE = re.compile(r"(?![1-9][0-9]{0,2}\.000$)(-?[0-9]+)[.,]0+")  # 12.000 may be twelve thousand
_EXPONENT = re.compile(r"-?[1-9]([.,][0-9]+e\+?|e\+)[0-9]{1,2}", re.IGNORECASE)  # 7e10 may be hexadecimal
_UUID = re.compile(r"(urn:uuid:|\{)?([0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12})\}?", re.IGNORECASE)
_CASELESS = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+|[0-9a-f]{16,}", re.IGNORECASE)  # an address, or a hash
_NUMBER = re.compile(r"-?[1-9][0-9]{0,29}|0")


def plain(value: str) -> str:
    """The one spelling that stands for all of an id's."""
    text = " ".join(unicodedata.normalize("NFKC", value).translate(_INVISIBLE).split())
    if _GROUPED.fullmatch(text):
        return re.sub("[^0-9]", "", re.sub(r",0+$" if text.count(".") > 1 else r"\.0+$", "", text))
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    if _EXPONENT.fullmatch(text) and (number := Decimal(text.replace(",", "."))) == int(number):
        return str(int(number))
    if uuid := _UUID.fullmatch(text):
        return str(UUID(uuid[2]))
    return text.lower() if _CASELESS.fullmatch(text) else text


def spellings(value: str) -> set[str]:
    """It, and its usual other spellings. Earlier releases hashed an id as it was written."""
    text = plain(value)
    found = {value, text, unicodedata.normalize("NFD", text)}
    if _NUMBER.fullmatch(text):
        found |= {f"{text}.0", f"{text}.00", f"{text},0", f"{int(text):,}"}
        digits, _, power = f"{Decimal(text):e}".partition("e+")
        short = digits.rstrip("0").rstrip(".") if "." in digits else digits
        found |= {f"{short}e+{power:0>2}", f"{short}E+{power:0>2}"}  # as Python and as Excel write it
        found |= {f"{short}E{power}"} if "." in short else set()  # as Java does
    elif _UUID.fullmatch(text):
        uuid, upper = UUID(text), text.upper()
        found |= {upper, uuid.hex, uuid.hex.upper(), uuid.urn, f"{{{text}}}", f"{{{upper}}}"}
        found.add(uuid.bytes.decode(errors="replace"))  # as a Parquet file's binary column is read
    elif _CASELESS.fullmatch(text):
        found |= {text.upper(), text.capitalize()}
    return found


def likeness(value: str) -> str:
    """Equal for ids that may be one person's or two: by case, leading zeros, or a float's rounding."""
    text = re.sub(r"[\W_]", "", plain(value)).casefold().lstrip("0")
    return repr(float(text)) if _NUMBER.fullmatch(text) else text
