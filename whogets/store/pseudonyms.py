"""Keyed hashes that stand in for people's ids: on expired days, and in the list of those who were erased."""

import hmac
import re
import secrets
from collections.abc import Iterable
from functools import cached_property

import polars as pl

from whogets.errors import WhogetsError
from whogets.store.files import read_json, write_json
from whogets.store.partition import Store

_BETWEEN_CELLS = re.compile(r'[",;:|\t\x1f{}\[\]]')
_HASHED = "^#[0-9a-f]{24}$"


class Pseudonyms:
    def __init__(self, store: Store, keep_key: bool = True) -> None:
        self.store, self.keep_key = store, keep_key
        self._list = store.folder / "erased.json"

    @cached_property
    def secret(self) -> bytes:
        path = self.store.folder / "key.json"
        if not path.exists():
            if not self.keep_key:
                return secrets.token_bytes(32)
            with self.store.lock("key"):
                if not path.exists():
                    if self._list.exists() or any(self.store.folder.glob("intake/keys-*")):
                        raise WhogetsError(
                            f"{path} is missing, and without it neither repeated rows nor erased people "
                            "can be known again. Restore it from a backup."
                        )
                    write_json(path, {"key": secrets.token_hex(32)})
        return bytes.fromhex(read_json(path)["key"])

    def of(self, value: str) -> str:
        return "#" + hmac.digest(self.secret, value.encode(errors="replace"), "sha256")[:12].hex()

    def hashed(self, values: pl.Series) -> pl.Series:
        """Blanks stay, and so does what is hashed already."""
        plain = values.filter((values != "") & ~values.str.contains(_HASHED)).unique()
        return values.replace(plain, [self.of(value) for value in plain]) if len(plain) else values

    def with_hashed(self, rows: pl.DataFrame, columns: Iterable[str]) -> pl.DataFrame:
        labels = rows["labels"].struct.unnest()
        hashed = (self.hashed(labels[name]) for name in columns if name in labels.columns)
        return rows.with_columns(labels=labels.with_columns(hashed).to_struct())

    @property
    def erased(self) -> dict[str, list[str]]:
        """The hashes of the erased values, by column."""
        return read_json(self._list)

    def add_erased(self, column: str, hashes: Iterable[str]) -> None:
        erased = self.erased
        write_json(self._list, erased | {column: sorted({*erased.get(column, []), *hashes})})

    def matches(self, rows: pl.DataFrame, wanted: dict[str, list[str]]) -> pl.Series:
        """Which rows have one of these hashed values."""
        found = pl.repeat(False, len(rows), eager=True)
        for column, hashes in wanted.items():
            if (values := column_of(rows, column)) is not None:
                found |= self.hashed(values).is_in(hashes).fill_null(False)
            # A row that could not be read has no labels, and holds its whole line as its text.
            broken = rows["status"].eq_missing("malformed") & rows["raw_text"].is_not_null()
            for place in (broken if values is None else broken & (values.fill_null("") == "")).arg_true():
                cells = {cell.strip() for cell in _BETWEEN_CELLS.split(rows["raw_text"][place])}
                if not set(hashes).isdisjoint(map(self.of, cells)):
                    found[place] = True
        return found


def column_of(rows: pl.DataFrame, name: str) -> pl.Series | None:
    """A label, or else one of the table's own columns."""
    if name in rows["labels"].struct.fields:
        return rows["labels"].struct.field(name)
    return rows[name].cast(pl.String) if name in rows.columns else None
