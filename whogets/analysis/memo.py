"""What a backfill reads back: what follows from the masked texts, and untouched comparisons and checks."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from pathlib import Path

import numpy as np

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.guessability import Guessed, Phrase, guess_groups
from whogets.analysis.leaning import Leaning
from whogets.analysis.requests import check_requests
from whogets.core.tables import Finding
from whogets.expectations.runner import Check
from whogets.files.memos import kept_in
from whogets.files.writing import replacing
from whogets.stats.design import Contrast
from whogets.stats.places import Place

Wording = tuple[Guessed, list[Check]]
_ROWS = {"findings": Finding, "phrases": Phrase, "sentences": Leaning, "places": Place}


def reading_back(corpus: Corpus) -> AbstractContextManager[None]:
    """The comparisons and checks of the corpus's last analysis, which this one's replace."""
    return kept_in(corpus.memo[0].with_suffix(".parquet"), corpus.memo[1]) if corpus.memo else nullcontext()


def wording(corpus: Corpus, axes: Sequence[Axis]) -> Wording:
    """Guessability, and the check of the requests."""
    if corpus.memo and (stored := _read(*corpus.memo)):
        return stored
    guessed, checks = guess_groups(corpus, axes), check_requests(corpus, axes)
    if corpus.memo:
        _write(*corpus.memo, guessed, checks)
    return guessed, checks


def _write(path: Path, key: str, guessed: Guessed, checks: list[Check]) -> None:
    rows = {name: list(map(asdict, getattr(guessed, name))) for name in _ROWS}
    rows |= {"checks": list(map(asdict, checks))}
    described = json.dumps(rows | {"ranked": list(guessed.ranks)}, default=lambda number: number.item())
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, *guessed.ranks.values(), key=key, described=described.encode())


def _read(path: Path, key: str) -> Wording | None:
    try:
        with np.load(path) as stored:
            if stored["key"] != key:
                return None
            rows = json.loads(stored["described"].item())
            ranks = {
                (metric, axis, Contrast(*contrast)): stored[f"arr_{index}"]
                for index, (metric, axis, contrast) in enumerate(rows["ranked"])
            }
    except Exception:  # noqa: BLE001  missing, or damaged: a zip file has checksums, and fails in many ways
        return None
    lists = {name: [kind(**row) for row in rows.get(name, [])] for name, kind in _ROWS.items()}
    return Guessed(**lists, ranks=ranks), [Check(**row) for row in rows["checks"]]
