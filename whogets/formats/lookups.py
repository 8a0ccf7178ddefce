"""Labels that are not columns of the messages: a side table, the file's name, slots in a pattern."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePath

import polars as pl

from whogets.columns import Reading, SideTable, pattern_parts
from whogets.core.errors import InputError
from whogets.core.validation import did_you_mean
from whogets.formats.batches import Batch
from whogets.formats.errors import NoRows
from whogets.formats.files import file_batches, refuse_problems
from whogets.formats.probabilities import ANY_GROUP, Probabilities
from whogets.formats.values import Values, name_key, text_series

FILE_COLUMN, PATH_COLUMN = _FROM_NAME = "file", "path"
_NAMES_LISTED = 60
_FORMATTED_KEY = r"^([1-9][0-9]{0,2}([,. '][0-9]{3})+|[1-9]([.,][0-9]+)?[eE]\+[0-9]{2})$"


def missing_column(source: str, name: str, existing: list[str], flag: str = "") -> InputError:
    nested = [path for path in existing if name_key(path).endswith("." + name_key(name))]
    hint = f" Did you mean {nested[0]!r}?" if nested else did_you_mean(name, existing)
    return InputError(f"{source} has no column {name!r}{flag}.{hint} Its columns are: {listing(existing)}.")


def listing(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
    return (
        ", ".join(name[:80] for name in names[:_NAMES_LISTED]) + more
        or "none that is known; is there a header?"
    )


@dataclass
class _Pattern:
    """An `extract` pattern, and whether it has matched anything yet."""

    written: str
    regex: str
    slots: list[str]
    matched: bool = False
    example: tuple[str, str] | None = None  # a place, and the value there that it did not match


class Lookups:
    """Finds a field in a batch, or else wherever the settings say that it can come from."""

    def __init__(self, reading: Reading) -> None:
        self.side = reading.side_table
        self.probabilities, self.probable_axis = reading.probabilities, reading.probable_axis
        self._chances = Probabilities(reading.probabilities or "")
        self.patterns = {column: _compiled(column, pattern) for column, pattern in reading.extract.items()}
        self.side_labels = _side_table(reading)

    def find(self, batch: Batch, path: PurePath, name: str) -> Values | None:
        column = self.origin(name)
        pattern = self.patterns.get(column)
        found = self._own(batch, path, column)
        if found is None or pattern is None or name not in pattern.slots:
            return found
        whole = text_series(found)
        labels = whole.str.extract(pattern.regex, pattern.slots.index(name) + 1)
        pattern.matched |= labels.null_count() < len(labels)
        if not (pattern.matched or pattern.example) and len(given := (whole != "").arg_true()):
            pattern.example = f"{batch.source}, line {batch.lines[given[0]]}", whole[given[0]][:200]
        return labels

    def refuse_idle_patterns(self, may_quote: bool) -> None:
        for column, pattern in self.patterns.items():
            if pattern.example and not pattern.matched:
                place, value = pattern.example
                shown = repr(value) if may_quote or name_key(column) in _FROM_NAME else "another form"
                raise InputError(
                    f"{place}: the pattern {pattern.written!r} matches no {column}; here it has {shown}. "
                    "Correct --extract (the setting extract). Write {} for a part that is no label."
                )

    def is_from_name(self, batch: Batch, name: str) -> bool:
        """Whether a label comes from the file's name or folder."""
        column = name_key(self.origin(name))
        return column == FILE_COLUMN or (column == PATH_COLUMN and batch.find(column) is None)

    def label(self, batch: Batch, path: PurePath, name: str) -> pl.Series | None:
        if self.probabilities and name == self.probable_axis:
            packed = self.label(batch, path, self.probabilities)
            return None if packed is None else packed.str.replace("^.+$", ANY_GROUP)
        found = self._chances.read(batch) if name == self.probabilities else self.find(batch, path, name)
        own = None if found is None else text_series(found)
        if self.side is None or self.side_labels is None or name not in self.side_labels[1].columns:
            return own
        keys = self.find(batch, path, self.side.on or self.side.key)
        if keys is None:
            return own
        places = (
            _keys(keys, batch.source)
            .to_frame("key")
            .join(self.side_labels[0], "key", "left", maintain_order="left")
        )
        joined = self.side_labels[1][name].gather(places["place"])
        return joined if own is None else own.replace("", None).fill_null(joined)

    def origin(self, name: str) -> str:
        """The column that a label is made from."""
        return next((column for column, pattern in self.patterns.items() if name in pattern.slots), name)

    def needed_for(self, name: str) -> str:
        """The column whose absence explains why a label was not found."""
        name = self.probabilities or name if name == self.probable_axis else name
        if self.side and self.side_labels and name in self.side_labels[1].columns:
            name = self.side.on or self.side.key
        return self.origin(name)

    @staticmethod
    def _own(batch: Batch, path: PurePath, name: str) -> Values | None:
        found = batch.find(name)
        if found is None and name_key(name) in _FROM_NAME:
            given = path.name if name_key(name) == FILE_COLUMN else path.as_posix()
            return pl.Series([given]).new_from_index(0, len(batch))
        return found


def side_columns(reading: Reading) -> list[str]:
    """The labels that the side table holds."""
    table = _side_table(reading)
    return table[1].columns if table else []


def _side_table(reading: Reading) -> tuple[pl.DataFrame, pl.DataFrame] | None:
    """A nightly project reads its files one at a time, so the table is kept while its file stays the same."""
    side = reading.side_table
    if side is None:
        return None
    state = side.file.stat() if side.file.exists() else None
    stamp = state and (state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns)
    try:
        return _read_side_table(
            side.file,
            stamp,
            side.key,
            side.on,
            tuple(reading.label_columns),
            reading.encoding,
            reading.probabilities,
        )
    except NoRows:  # which would pass for a quiet day
        raise InputError(f"The side table {side.file} has no rows. Export it again.") from None


@lru_cache(maxsize=1)
def _read_side_table(
    file: Path,
    stamp: object,
    key_name: str,
    on: str | None,
    names: tuple[str, ...],
    encoding: str | None,
    probabilities: str | None,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each key with its place among the labels, and those labels."""
    side = SideTable(file=file, key=key_name, on=on)
    keys, pieces, lines = [], [], list[int]()
    side_paths: list[str] = []
    chances = Probabilities(probabilities or "", side.key)
    for batch in file_batches(side.file, [side.key, *names], encoding=encoding):
        refuse_problems(batch)
        side_paths = side_paths or batch.paths() or batch.names
        key = batch.find(side.key)
        if key is None:
            raise missing_column(f"The side table {side.file}", side.key, side_paths)
        keys.append(_keys(key, batch.source))
        lines += batch.lines
        found = {name: batch.find(name) for name in names if name != (side.on or side.key)}
        if probabilities:
            found[probabilities] = chances.read(batch)
        pieces.append(pl.DataFrame({n: text_series(v) for n, v in found.items() if v is not None}))
    if not lines:
        raise NoRows
    labels = pl.concat(pieces, how="diagonal")
    if not labels.width or any(piece.height != len(key) for piece, key in zip(pieces, keys, strict=True)):
        raise InputError(
            f"The side table {side.file} has rows with none of the columns {listing(list(names))}. "
            f"Its columns are: {listing(side_paths)}."
        )
    spelled = pl.concat_str(pl.all().fill_null("").str.strip_chars().str.to_lowercase(), separator="\x1f")
    index = pl.DataFrame({"key": pl.concat(keys), "labels": labels.select(spelled).to_series()})
    index = index.with_row_index("place").drop_nulls("key").unique(["key", "labels"], keep="first")
    twice = index.filter(pl.col("key").is_duplicated()).sort("place")
    if twice.height:
        places = twice.filter(key=twice["key"][0])["place"]
        raise InputError(
            f"The side table {side.file} gives one {side.key} different labels, on lines {lines[places[0]]} "
            f"and {lines[places[1]]}. Keep one row for each key."
        )
    return index.select("key", "place"), labels


def _keys(values: Values, source: str) -> pl.Series:
    """Spreadsheets and pandas turn the key 1017 into 1017.0, 1,017 or 1.017E+03."""
    keys = text_series(values).str.normalize("NFKC").str.strip_chars()
    if len(places := keys.str.contains(_FORMATTED_KEY).arg_true()):
        keys = keys.scatter(places, [_plain_number(key, source) for key in keys.gather(places)])
    return keys.str.replace(r"^([0-9]+)\.0+$", "${1}").replace("", None)


def _plain_number(key: str, source: str) -> str:
    mantissa, _, exponent = key.lower().partition("e+")
    digits = re.sub("[^0-9]", "", mantissa)
    if not exponent:
        return digits
    # A spreadsheet shows six digits of a long number, and saves what it shows.
    if int(exponent) >= max(len(digits), 6):
        raise InputError(
            f"{source} has keys such as 1.23457E+11, whose last digits a spreadsheet has rounded away. "
            "Export it again with that column as text."
        )
    return digits.ljust(int(exponent) + 1, "0")[: int(exponent) + 1]


def _compiled(column: str, pattern: str) -> _Pattern:
    # A pattern for `path` fits the path's end, and its slots stay within one folder's name.
    is_path = name_key(column) == PATH_COLUMN
    parts = pattern_parts(pattern.removeprefix("./") if is_path else pattern)
    slots = [slot for _, slot in parts if slot is not None]
    if not any(slots):
        raise InputError(
            f"The pattern {pattern!r} for {column} names no label. Write it as in {{gender}}-{{}}"
        )
    start, any_text = ("(?:^|/)", "([^/]+)") if is_path else ("^", "(.+)")
    escaped = (re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", literal) for literal, _ in parts)
    pieces = (
        text + ("" if slot is None else any_text) for text, (_, slot) in zip(escaped, parts, strict=True)
    )
    return _Pattern(pattern, f"{start}{''.join(pieces)}$", slots)
