"""Reads one written number, or one word for yes or no. Every reader of cells and of answers ends here."""

import math
import re
from typing import Literal

DecimalMark = Literal[".", ","]

# Spreadsheets write true and false in the language of their menus.
_YES = ("yes", "y", "true", "t", "ja", "oui", "si", "sí", "sì", "sim", "wahr", "vrai", "verdadero", "vero")
_NO = ("no", "n", "false", "f", "nein", "non", "não", "nee", "falsch", "faux", "falso", "onwaar")
_FLAGS = dict.fromkeys((*_YES, "waar", "✓", "✔"), 1.0) | dict.fromkeys(_NO, 0.0)

_BESIDE_DIGITS = re.compile(r"[\s$€£¥₹%'’]")
_PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
# Groups of two are India's: 1,00,000.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])(?:\d{2,3}\1)*\d{3}(?:(?!\1)[.,]\d+)?")


def read_numeral(written: str, decimal_mark: DecimalMark | None = None) -> float | None:
    """A number in digits, with any currency or percent sign, thousands, or decimal comma. Else None.

    Only a form such as 1.200 or 1,200 can be read two ways. Its mark is for thousands unless it is
    the `decimal_mark`.
    """
    bare = _BESIDE_DIGITS.sub("", written).replace("−", "-")
    if (grouped := _GROUPED.fullmatch(bare)) and not (grouped[1] == decimal_mark and _EITHER.fullmatch(bare)):
        bare = bare.replace(grouped[1], "")
    bare = bare.replace(",", ".")
    return value if _PLAIN.fullmatch(bare) and math.isfinite(value := float(bare)) else None


def read_flag(written: str) -> float | None:
    """1 for a word or a number that means yes, 0 for no, and None for anything else."""
    word = written.casefold().rstrip(".!")
    value = _FLAGS[word] if word in _FLAGS else read_numeral(word, ".")
    return value if value in (0, 1) else None
