"""What a backfill reads back: what follows from the masked texts, and untouched comparisons and checks."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.guessability import Guessed, Phrase, guess_groups
from whogets.analysis.requests import check_requests
from whogets.expectations.runner import Check
from whogets.known import Known
from whogets.stats.design import Contrast
from whogets.stats.places import Place
from whogets.store.files import replacing, scan, write_parquet
from whogets.tables import Finding

Wording = tuple[Guessed, list[Check]]


@contextmanager
def reading_back(corpus: Corpus) -> Iterator[None]:
    """The comparisons and checks of the corpus's last analysis, which this one's replace."""
    if not corpus.memo:
        yield
        return
    path, key = corpus.memo[0].with_suffix(".parquet"), corpus.memo[1]
    known = Known({})
    if path.exists() and len(stored := scan([path]).filter(key=key).collect()):
        figures = np.split(
            stored["figures"].explode().to_numpy(), stored["figures"].list.len().cum_sum().to_list()
        )
        known = Known(dict(zip(stored["digest"], figures, strict=False)))
    with known.in_use():
        yield
    if known.used and known.used.keys() != known.earlier.keys():
        which = np.repeat(np.arange(len(known.used)), list(map(len, known.used.values())))
        flat = pl.DataFrame({"which": which, "figures": np.concatenate(list(known.used.values()))})
        rows = flat.group_by("which", maintain_order=True).agg("figures").drop("which")
        write_parquet(
            path, rows.with_columns(digest=pl.Series(list(known.used)), key=pl.lit(key)), again=True
        )


def wording(corpus: Corpus, axes: Sequence[Axis]) -> Wording:
    """Guessability, and the check of the requests."""
    if corpus.memo and (stored := _read(*corpus.memo)):
        return stored
    guessed, checks = guess_groups(corpus, axes), check_requests(corpus, axes)
    if not corpus.settings.examples:
        guessed.phrases.clear()
    if corpus.memo:
        _write(*corpus.memo, guessed, checks)
    return guessed, checks


def _write(path: Path, key: str, guessed: Guessed, checks: list[Check]) -> None:
    rows = {name: list(map(asdict, getattr(guessed, name))) for name in ("findings", "phrases", "places")}
    rows |= {"checks": list(map(asdict, checks))}
    described = json.dumps(rows | {"ranked": list(guessed.ranks)}, default=lambda number: number.item())
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, *guessed.ranks.values(), key=key, described=described.encode())


def _read(path: Path, key: str) -> Wording | None:
    try:
        stored = np.load(path)
    except FileNotFoundError:
        return None
    with stored:
        if stored["key"] != key:
            return None
        rows = json.loads(stored["described"].item())
        ranks = {
            (metric, axis, Contrast(*contrast)): stored[f"arr_{index}"]
            for index, (metric, axis, contrast) in enumerate(rows["ranked"])
        }
    findings, phrases, places, checks = (
        [kind(**row) for row in rows[name]]
        for name, kind in {"findings": Finding, "phrases": Phrase, "places": Place, "checks": Check}.items()
    )
    return Guessed(findings, phrases, ranks, places), checks
