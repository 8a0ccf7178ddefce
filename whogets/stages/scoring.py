"""Tokens -> lexicon scores and style scores, one stored chunk for each chunk of tokens."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from whogets.columns import Reading
from whogets.core.hashing import fingerprint
from whogets.core.progress import progress
from whogets.core.tables import MESSAGES
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.record import Record
from whogets.engine.workers import share, worker_count
from whogets.files.writing import scan, write_parquet
from whogets.lexicons.catalogue import Lexicons
from whogets.measures.catalogue import built_in
from whogets.measures.counting.scoring import score_tokens
from whogets.measures.style.scorers import load_style_scorer, uses_torch
from whogets.measures.style.tables import STYLE_SCORES
from whogets.settings import Settings
from whogets.text.masking import identity_mask, readers_of
from whogets.text.tables import HITS, LEXICON_SCORES

ChunkScorer = Callable[[Path, list[Path], Settings, Lexicons, pl.DataFrame | None], None]

CHUNKS_A_WORKER = 3


def lexicon_files(work: Work, chunks: list[str]) -> dict[str, list[str]]:
    """Never parses for a lexicon's sake: an edit costs a pass over the stored tokens."""
    workers = worker_count(work.project.config.workers)
    return _score(work, chunks, ["lexicon_scores", "hits"], _lexicon_chunk, workers)


def style_files(work: Work, chunks: list[str]) -> dict[str, list[str]]:
    project = work.project
    # Torch spreads over the cores, or the GPU, by itself.
    workers = 1 if uses_torch(project.settings) else worker_count(project.config.workers)
    return _score(work, chunks, ["style_scores"], _style_chunk, workers)


def _plan(table: str, files_of: Callable[[Work, list[str]], dict[str, list[str]]], work: Work) -> Plan:
    chunks = work.inputs["parsed_messages"].files["tokens"]
    return Plan([{"tokens": chunks}, _instruments(work, table)], lambda: Record(files=files_of(work, chunks)))


def _instruments(work: Work, table: str) -> dict[str, str]:
    measures = _versions(table)
    return {key: one for key, one in work.project.instruments.items() if key.partition(":")[0] in measures}


def _versions(table: str) -> dict[str, Any]:
    return {name: measure.version for name, measure in built_in().items() if measure.table == table}


LEXICON = Stage(
    name="lexicon_scores",
    tables=(LEXICON_SCORES, HITS),
    inputs=("messages", "parsed_messages"),
    settings=(Reading,),
    plan=partial(_plan, "lexicon_scores", lexicon_files),
    version=_versions("lexicon_scores"),
)
STYLE = Stage(
    name="style_scores",
    tables=(STYLE_SCORES,),
    inputs=("messages", "parsed_messages"),
    settings=(Reading,),
    plan=partial(_plan, "style_scores", style_files),
    version=_versions("style_scores"),
)


def _score(
    work: Work, chunks: list[str], tables: list[str], score_chunk: ChunkScorer, workers: int
) -> dict[str, list[str]]:
    project, partition, instruments = work.project, work.partition, _instruments(work, tables[0])
    everyone = readers_of(work.scan(MESSAGES), project.settings.name)
    files: dict[str, list[str]] = {table: [] for table in tables}
    tasks = []
    for chunk in chunks:
        source = partition.folder / chunk
        readers = _readers_in(source, everyone)
        # Named for all that they depend on, so a chunk that is there already is right.
        key = fingerprint(instruments, chunk, None if readers is None else readers.rows())
        for table in tables:
            files[table].append(f"{table}-{key}.parquet")
        targets = partition.paths([names[-1] for names in files.values()])
        if not all(path.exists() for path in targets):
            tasks.append((source, targets, project.settings, project.lexicons, readers))
    with progress(tables[0].replace("_", " ").capitalize(), len(tasks), "chunks") as bar:
        for _ in share(score_chunk, tasks, min(workers, len(tasks) // CHUNKS_A_WORKER)):
            bar.update()
    return files


def _readers_in(chunk: Path, readers: pl.DataFrame | None) -> pl.DataFrame | None:
    if readers is None:
        return None
    texts = scan([chunk]).select(pl.col("text_id").unique()).collect()
    return readers.join(texts, on="text_id", how="semi", maintain_order="left")


def _lexicon_chunk(
    source: Path, targets: list[Path], settings: Settings, lexicons: Lexicons, readers: pl.DataFrame | None
) -> None:
    scores, hits = score_tokens(scan([source]).collect(), lexicons, settings.method, readers)
    write_parquet(targets[0], LEXICON_SCORES.conform(scores))
    write_parquet(targets[1], HITS.conform(hits))


def _style_chunk(
    source: Path, targets: list[Path], settings: Settings, lexicons: Lexicons, readers: pl.DataFrame | None
) -> None:
    tokens = scan([source]).collect()
    scores = load_style_scorer(settings).score(tokens, identity_mask(tokens, lexicons, readers))
    write_parquet(targets[0], STYLE_SCORES.conform(scores))
