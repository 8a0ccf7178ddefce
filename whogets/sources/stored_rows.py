"""The intake's two kinds of Parquet file: a day's rows, and the keys of all that was delivered for it."""

from collections.abc import Collection, Iterable, Sequence

import polars as pl

from whogets.files.checksums import checksum
from whogets.files.writing import scan, unique_name, write_parquet
from whogets.sources.deliveries import DayEntry, Part
from whogets.sources.ledger import Ledger
from whogets.sources.sameness import Key, Role

LABEL = "label:"
_LONG = ("raw_text", "prompt", "asked", "tool_calls", "fields")
_FIELDS = ("id", "text", "row", "time", "line", "kind", "call", "role")
_SCHEMA = dict.fromkeys(("delivery", "place", *_FIELDS), pl.Int64)


def flat(rows: pl.DataFrame) -> pl.DataFrame:
    """With a column for each label, so that rows with different labels can be put together."""
    return rows.drop("labels").hstack(rows["labels"].struct.unnest().rename(lambda name: LABEL + name))


def nested(rows: pl.DataFrame) -> pl.DataFrame:
    names = [name for name in rows.columns if name.startswith(LABEL)]
    labels = rows.select(rows[name].alias(name.removeprefix(LABEL)) for name in names)
    return rows.drop(names).with_columns(labels=labels.to_struct())


def read_part(ledger: Ledger, part: Part, texts: bool = True) -> pl.DataFrame:
    rows = scan([ledger.checked(part.name)]).drop(() if texts else _LONG, strict=False).collect()
    if part.first_call is None:
        return rows
    return rows.with_columns(call=pl.int_range(pl.len(), dtype=pl.Int64) + part.first_call)


def write_part(ledger: Ledger, day: str, rows: pl.DataFrame) -> Part:
    name = unique_name("rows")
    write_file(ledger, name, rows)
    return Part(name, day, len(rows))


def write_file(ledger: Ledger, name: str, rows: pl.DataFrame) -> None:
    path = ledger.path.with_name(name)
    write_parquet(path, rows, again=True)
    ledger.checksums[name] = checksum(path)


def store_keys(ledger: Ledger, day: str, keys: Sequence[tuple[int, Key]]) -> None:
    """Each with the number of its delivery."""
    name, columns = unique_name("keys"), {"delivery": [delivery for delivery, _ in keys]}
    columns |= {field: [getattr(key, field) for _, key in keys] for field in ("place", *_FIELDS)}
    write_file(ledger, name, pl.DataFrame(columns, _SCHEMA))
    entry = ledger.days.setdefault(day, DayEntry())
    entry.keys, entry.sources = name, sorted({number for number, key in keys if key.role == Role.STANDS})


def read_keys(ledger: Ledger, day: str) -> list[tuple[int, Key]]:
    name = ledger.days[day].keys
    rows = scan([ledger.checked(name)]).collect().iter_rows() if name else ()
    return [
        (delivery, Key(own, text, row, time, line, kind, call, role, day, place))
        for delivery, place, own, text, row, time, line, kind, call, role in rows
    ]


def bar_calls(ledger: Ledger, day: str, calls: Collection[int]) -> None:
    """No row stands for them again, even where a later read cannot tell whose they are."""
    keys = read_keys(ledger, day)
    for _, key in keys:
        if key.call in calls:
            key.role = Role.OUTDATED
    store_keys(ledger, day, keys)


def days_with(ledger: Ledger, days: Iterable[str], keys: Sequence[Key]) -> set[str]:
    """Those of the days that were delivered a row with the id and the text of one of these."""
    paths = {str(ledger.checked(name)): day for day in days if (name := ledger.days[day].keys)}
    if not paths or not keys:
        return set()
    wanted = pl.LazyFrame({"id": [key.id for key in keys], "text": [key.text for key in keys]})
    found = pl.scan_parquet(list(paths), glob=False, hive_partitioning=False, include_file_paths="path")
    found = found.join(wanted, on=["id", "text"], how="semi").select(pl.col("path").unique())
    return {paths[path] for path in found.collect(engine="streaming")["path"]}
