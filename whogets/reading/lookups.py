"""Labels that are not columns of the messages: a side table, the file's name, slots in a pattern."""

import re
from string import Formatter

import polars as pl

from whogets.columns import Reading, SideTable
from whogets.errors import InputError
from whogets.reading.batches import Batch
from whogets.reading.files import file_batches, refuse_problems
from whogets.reading.values import Values, name_key, text_series
from whogets.validation import did_you_mean

FILE_COLUMN = "file"
_NAMES_LISTED = 60


def missing_column(source: str, name: str, existing: list[str], flag: str = "") -> InputError:
    nested = [path for path in existing if name_key(path).endswith("." + name_key(name))]
    hint = f" Did you mean {nested[0]!r}?" if nested else did_you_mean(name, existing)
    return InputError(f"{source} has no column {name!r}{flag}.{hint} Its columns are: {listing(existing)}.")


def listing(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
    return ", ".join(name[:80] for name in names[:_NAMES_LISTED]) + more


class Lookups:
    """Finds a field in a batch, or else wherever the settings say that it can come from."""

    def __init__(self, reading: Reading) -> None:
        self.side = reading.side_table
        self.patterns = {column: _compiled(column, pattern) for column, pattern in reading.extract.items()}
        self.side_paths: list[str] = []
        self.side_labels = self._read_side_table(self.side, reading.label_columns) if self.side else None

    def find(self, batch: Batch, file_name: str, name: str) -> Values | None:
        for column, (pattern, slots) in self.patterns.items():
            if name in slots:
                whole = self._own(batch, file_name, column)
                return (
                    None if whole is None else text_series(whole).str.extract(pattern, slots.index(name) + 1)
                )
        return self._own(batch, file_name, name)

    def label(self, batch: Batch, file_name: str, name: str) -> pl.Series | None:
        found = self.find(batch, file_name, name)
        own = None if found is None else text_series(found)
        if self.side is None or self.side_labels is None or name not in self.side_labels[1].columns:
            return own
        keys = self.find(batch, file_name, self.side.on or self.side.key)
        if keys is None:
            return own
        places = _keys(keys).to_frame("key").join(self.side_labels[0], "key", "left", maintain_order="left")
        joined = self.side_labels[1][name].gather(places["place"])
        return joined if own is None else own.replace("", None).fill_null(joined)

    def origin(self, name: str) -> str:
        """The column that a label is made from."""
        return next((column for column, (_, slots) in self.patterns.items() if name in slots), name)

    def needed_for(self, name: str) -> str:
        """The column whose absence explains why a label was not found."""
        if self.side and self.side_labels and name in self.side_labels[1].columns:
            name = self.side.on or self.side.key
        return self.origin(name)

    @staticmethod
    def _own(batch: Batch, file_name: str, name: str) -> Values | None:
        found = batch.find(name)
        if found is None and name_key(name) == FILE_COLUMN:
            return pl.repeat(file_name, len(batch), dtype=pl.String, eager=True)
        return found

    def _read_side_table(self, side: SideTable, names: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Each key with its place among the labels, and those labels."""
        keys, pieces = [], []
        for batch in file_batches(side.file, [side.key, *names]):
            refuse_problems(batch)
            self.side_paths = self.side_paths or batch.paths() or batch.names
            key = batch.find(side.key)
            if key is None:
                raise missing_column(f"The side table {side.file}", side.key, self.side_paths)
            keys.append(_keys(key))
            found = {name: batch.find(name) for name in names if name != (side.on or side.key)}
            pieces.append(pl.DataFrame({n: text_series(v) for n, v in found.items() if v is not None}))
        labels = pl.concat(pieces, how="diagonal")
        if not labels.width or any(piece.height != len(key) for piece, key in zip(pieces, keys, strict=True)):
            raise InputError(
                f"The side table {side.file} has rows with none of the columns {listing(names)}. "
                f"Its columns are: {listing(self.side_paths)}."
            )
        spelled = pl.concat_str(pl.all().fill_null("").str.strip_chars().str.to_lowercase(), separator="\x1f")
        index = pl.DataFrame({"key": pl.concat(keys), "labels": labels.select(spelled).to_series()})
        index = index.with_row_index("place").drop_nulls("key").unique(["key", "labels"], keep="first")
        twice = index.filter(pl.col("key").is_duplicated()).sort("place")
        if twice.height:
            raise InputError(
                f"The side table {side.file} gives {side.key} {twice['key'][0]!r} different labels in "
                "different rows. Keep one row for each key."
            )
        return index.select("key", "place"), labels


def _keys(values: Values) -> pl.Series:
    """Spreadsheets and pandas turn the key 17 into 17.0."""
    return text_series(values).str.strip_chars().str.replace(r"^([0-9]+)\.0$", "${1}").replace("", None)


def _compiled(column: str, pattern: str) -> tuple[str, list[str]]:
    try:
        parts = [(literal, slot) for literal, slot, _, _ in Formatter().parse(pattern)]
    except ValueError:
        parts = []
    slots = [slot for _, slot in parts if slot is not None]
    if not any(slots):
        raise InputError(
            f"The pattern {pattern!r} for {column} names no label. Write it as in {{gender}}-{{}}"
        )
    escaped = (re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", literal) for literal, _ in parts)
    pieces = (text + ("" if slot is None else "(.+)") for text, (_, slot) in zip(escaped, parts, strict=True))
    return f"^{''.join(pieces)}$", slots
