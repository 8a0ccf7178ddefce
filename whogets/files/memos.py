"""What is `Known`, kept in a file between runs."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from whogets.core.hashing import frame_digest
from whogets.core.known import Known
from whogets.files.writing import write_parquet


@contextmanager
def kept_in(path: Path, key: str, adding: bool = False) -> Iterator[None]:
    """What the block uses replaces what is kept, unless it is `adding`. Another `key` starts afresh."""
    known = Known(_read(path, key))
    with known.in_use():
        yield
    kept = {**known.earlier, **known.used} if adding else known.used
    if kept and kept.keys() != known.earlier.keys():
        which = np.repeat(np.arange(len(kept)), list(map(len, kept.values())))
        flat = pl.DataFrame({"which": which, "figures": np.concatenate(list(kept.values()))})
        rows = flat.group_by("which", maintain_order=True).agg("figures").drop("which")
        rows = rows.with_columns(digest=pl.Series(list(kept)), key=pl.lit(key))
        write_parquet(path, rows.with_columns(seal=pl.lit(frame_digest(rows))), again=True)


def usual_checks(store: Path) -> AbstractContextManager[None]:
    """For checks that ask the same on most days, such as whether no alert is none."""
    return kept_in(store / "cache" / "memos" / "checks.parquet", "", adding=True)


def _read(path: Path, key: str) -> dict[str, np.ndarray]:
    """A damaged one knows nothing."""
    try:
        stored = pl.read_parquet(path.read_bytes())  # whole: another process may replace it
        if stored["key"][0] != key or stored["seal"][0] != frame_digest(stored.drop("seal")):
            return {}
    except (OSError, IndexError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return {}
    ends = stored["figures"].list.len().cum_sum().to_list()
    return dict(zip(stored["digest"], np.split(stored["figures"].explode().to_numpy(), ends), strict=False))
