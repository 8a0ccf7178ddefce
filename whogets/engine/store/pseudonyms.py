"""Keyed hashes that stand in for people's ids: on expired days, and in the list of those who were erased."""

import hmac
import re
import secrets
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property

import polars as pl

from whogets.core.errors import DamagedError
from whogets.engine.store.partition import Store
from whogets.engine.store.spellings import plain, spellings
from whogets.files.checksums import damaged
from whogets.files.writing import read_json, read_record, twin_of, write_json

_BETWEEN_CELLS = re.compile(r'[",;:|\t\x1f{}\[\]]')
# Its hash marks a list that has each id's plain spelling. Earlier releases hashed ids as they were typed.
_ALL_SPELLINGS = "\0all spellings"
HASHED = "^#[0-9a-f]{24}$"


class Pseudonyms:
    def __init__(self, store: Store, keep_key: bool = True) -> None:
        self.store, self.keep_key = store, keep_key
        self._key, self._list = store.folder / "key.json", store.folder / "erased.json"

    @cached_property
    def secret(self) -> bytes:
        if not self.has_key():
            raise damaged(self._key)
        if self.keep_key and self._stored_key() is None:
            with self.store.lock("key"):
                if self._stored_key() is None:
                    self.start_afresh()
        return self._stored_key() or secrets.token_bytes(32)

    def _stored_key(self) -> bytes | None:
        with suppress(DamagedError, KeyError, TypeError, ValueError):
            key = bytes.fromhex(read_json(self._key)["key"])
            return key if len(key) == 32 else None
        return None

    def has_key(self) -> bool:
        """Or has never needed one."""
        signs = [self._key, twin_of(self._key), *self.store.folder.glob("intake/keys-*")]
        used = any(path.exists() for path in signs) or not self.has_list() or self.erased
        return not used or self._stored_key() is not None

    def has_list(self) -> bool:
        """Of the erased. A key has had one beside it, if only an empty one, since it has had a twin."""
        expected = twin_of(self._key).exists()
        with suppress(DamagedError, TypeError):
            hashes = (one for own in read_json(self._list).values() for one in own)
            is_there = not expected or read_record(self._list) is not None
            return is_there and all(re.match(HASHED, one) for one in hashes)
        return False

    def start_afresh(self) -> None:
        """A new key, with which nobody has been erased."""
        write_json(self._list, {})
        write_json(self._key, {"key": secrets.token_hex(32)})

    def of(self, value: str) -> str:
        return "#" + hmac.digest(self.secret, value.encode(errors="replace"), "sha256")[:12].hex()

    def of_spellings(self, values: Iterable[str]) -> set[str]:
        return {self.of(spelling) for value in values for spelling in spellings(value) if spelling}

    def to_find(self, values: Iterable[str]) -> list[str]:
        """The hashes for `among`, `matches` and `add_erased`."""
        return sorted({*self.of_spellings(values), self.of(_ALL_SPELLINGS)})

    def hashed(self, values: pl.Series) -> pl.Series:
        """One hash for all spellings of an id. Blanks stay, and so does what is hashed already."""
        ids = values.filter((values != "") & ~values.str.contains(HASHED)).unique()
        return values.replace(ids, [self.of(plain(value)) for value in ids]) if len(ids) else values

    def readable(self, values: pl.Series) -> pl.Series:
        """One value for each id, hashed or not: a spelling that is still held, or else a stand-in."""
        distinct = values.filter(values != "").unique().sort()
        hashes = self.hashed(distinct)
        names = {one: f"(expired value {number})" for number, one in enumerate(hashes.unique().sort(), 1)}
        names |= {one: value for one, value in zip(hashes, distinct, strict=True) if one != value}
        return values.replace(distinct, [names[one] for one in hashes]) if len(distinct) else values

    def among(self, values: pl.Series, hashes: Collection[str]) -> pl.Series:
        """Which values are one of these hashes, or a spelling of what it stands for."""
        wanted = set(hashes)
        tried = (lambda value: {value, plain(value)}) if self.of(_ALL_SPELLINGS) in wanted else spellings
        found = [v for v in values.drop_nulls().unique() if v and wanted & {v, *map(self.of, tried(v))}]
        return values.is_in(pl.Series(found, dtype=pl.String).implode()).fill_null(False)

    def with_hashed(self, rows: pl.DataFrame, columns: Iterable[str]) -> pl.DataFrame:
        labels = rows["labels"].struct.unnest()
        hashed = (self.hashed(labels[name]) for name in columns if name in labels.columns)
        return rows.with_columns(labels=labels.with_columns(hashed).to_struct())

    @property
    def erased(self) -> dict[str, list[str]]:
        """The hashes of the erased values, by column."""
        if not self.has_list():
            raise damaged(self._list)
        return read_json(self._list)

    def add_erased(self, column: str, hashes: Iterable[str]) -> None:
        hashes, mark = set(hashes), self.of(_ALL_SPELLINGS)
        erased = self.erased
        if mark not in erased.get(column, [mark]):
            hashes.discard(mark)
        write_json(self._list, erased | {column: sorted({*erased.get(column, []), *hashes})})

    def matches(self, rows: pl.DataFrame, wanted: dict[str, list[str]]) -> pl.Series:
        """Which rows have one of these hashed values."""
        found = pl.repeat(False, len(rows), eager=True)
        for column, hashes in wanted.items():
            if (values := column_of(rows, column)) is not None:
                found |= self.among(values, hashes)
            # A row that could not be read has no labels, and holds its whole line as its text.
            broken = rows["status"].eq_missing("malformed") & rows["raw_text"].is_not_null()
            for place in (broken if values is None else broken & (values.fill_null("") == "")).arg_true():
                cells = {cell.strip() for cell in _BETWEEN_CELLS.split(rows["raw_text"][place])}
                if not set(hashes).isdisjoint(self.of_spellings(cells)):
                    found[place] = True
        return found


def column_of(rows: pl.DataFrame, name: str) -> pl.Series | None:
    """A label, or else one of the table's own columns."""
    if name in rows["labels"].struct.fields:
        return rows["labels"].struct.field(name)
    return rows[name].cast(pl.String) if name in rows.columns else None
