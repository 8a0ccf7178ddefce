"""Reads each group's probability from columns such as p_white and p_black, into one label of JSON."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from whogets.columns import pattern_parts
from whogets.core.errors import InputError
from whogets.formats.batches import Batch
from whogets.formats.values import text_series

ANY_GROUP = "(any)"  # the axis's own label, wherever there are probabilities
_BLANK = ["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-"]
_BETWEEN = "[ _-]+"  # as in any column's name, `P White` is `p_white`
_ROUNDING = 0.005  # of each probability, as when they are written with two decimals
_FEW = 0.1  # of the rows. If more add up to too little, some groups have no column
_DECIMALS = 4  # more would point to one surname and place


def group_in(pattern: str, column: str) -> str | None:
    """The group whose probability this column holds, if its name fits the pattern."""
    parts = (
        _BETWEEN.join(map(re.escape, re.split(_BETWEEN, text))) + "(.+)" * (slot is not None)
        for text, slot in pattern_parts(pattern)
    )
    found = re.fullmatch("".join(parts), column.strip(), re.IGNORECASE)
    return found[1] if found else None


class Probabilities:
    """Most of a file's rows so far decide whether it has percentages, and a column for every group."""

    def __init__(self, pattern: str, key: str | None = None) -> None:
        self._pattern, self._key = pattern, key  # a side table's key is no group
        self._seen: dict[str, Counter[str]] = defaultdict(Counter)

    def read(self, batch: Batch) -> pl.Series | None:
        """Null for a row that has none, and None if no column fits."""
        names = batch.paths() if "." in self._pattern else batch.names
        groups = {name: group for name in names if (group := group_in(self._pattern, name))}
        found = {name: batch.find(name) for name in groups if name != self._key}
        cells = {name: text_series(own).str.strip_chars() for name, own in found.items() if own is not None}
        if not cells:
            return None
        chances = np.column_stack([_checked(name, own, batch) for name, own in cells.items()])
        given, several, seen = ~np.isnan(chances).all(axis=1), len(cells) > 1, self._seen[batch.source]
        total, slack = np.nansum(chances, axis=1), _ROUNDING * len(cells) + 1e-9
        given &= (total > 0) | (not several)
        # Small percentages show by a cell over 1, unless it is a stray column beside fractions that add up.
        over = chances > 1
        large = over.any(axis=1) & ((total > 10) | (abs(np.nansum(chances * ~over, axis=1) - 1) > slack))
        seen.update(rows=int((total > 0).sum()), large=int(large.sum()))
        in_percent = any(own.str.contains("%").any() for own in cells.values())
        scale = 100 if in_percent or seen["large"] > seen["rows"] * (0.5 if several else 0.1) else 1
        short = given & (total / scale < 1 - slack)
        seen.update(short=int(short.sum()))
        complete = several and seen["short"] <= _FEW * seen["rows"]
        if len(bad := np.flatnonzero((total / scale > 1 + slack) | (short & complete))):
            raise InputError(
                f"{batch.source}, line {batch.lines[bad[0]]}: the probabilities in {_listed(list(cells))} "
                f"add up to {total[bad[0]]:.4g}, and not to {scale}. Correct the row, or name the columns "
                f"of all the groups, and no others, to fit {self._pattern} (--probabilities)."
                + " If they are percentages, write them with a % sign."
                * (scale == 1)
            )
        columns = dict(zip(map(groups.__getitem__, cells), np.nan_to_num(chances).T / scale, strict=True))
        if not complete:
            rest = "other" if several else f"not {next(iter(columns))}"
            columns[rest] = columns.get(rest, 0) + np.maximum(1 - total / scale, 0)
        packed = pl.DataFrame(columns).select(pl.all().round(_DECIMALS)).to_struct().struct.json_encode()
        return packed.set(pl.Series(~given), None)


def _checked(name: str, cells: pl.Series, batch: Batch) -> np.ndarray:
    # No probability has thousands, so 1,000 is 1. What is past the twelfth decimal is a float's error.
    digits = cells.str.replace_all(r"[\s%']", "").str.replace(",", ".", literal=True)
    numbers = digits.cast(pl.Float64, strict=False).fill_nan(None).round(12)
    blank = cells.fill_null("").str.to_lowercase().is_in(_BLANK)
    if len(bad := (~blank & ~numbers.is_between(0, 100).fill_null(False)).arg_true()):
        number = numbers[bad[0]]  # other text may be a user's
        raise InputError(
            f"{batch.source}, line {batch.lines[bad[0]]}: {name!r} holds "
            f"{'no number' if number is None else f'{number:g}'}, where it needs a probability from 0 to 1, "
            "or a percentage. Correct it, or leave it blank."
        )
    return numbers.to_numpy()


def _listed(names: Sequence[str]) -> str:
    return ", ".join(name[:40] for name in names[:12]) + ", ..." * (len(names) > 12)
