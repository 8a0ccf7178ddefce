"""Tokens -> lexicon scores and style scores, one stored chunk for each chunk of tokens."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from whogets.analysis.corpus import cued_names
from whogets.hashing import fingerprint
from whogets.lexicons.catalogue import Lexicons
from whogets.measures.counting.scoring import score_tokens
from whogets.measures.style.scorers import load_style_scorer, uses_torch
from whogets.measures.style.tables import STYLE_SCORES
from whogets.progress import progress
from whogets.settings import Settings
from whogets.stages.memo import Stored, memoised, required
from whogets.stages.parsing import parsed_messages
from whogets.stages.project import Run
from whogets.stages.workers import spread, worker_count
from whogets.store.files import scan, write_parquet
from whogets.store.partition import Record
from whogets.text.tables import HITS, LEXICON_SCORES
from whogets.version import __version__

ChunkScorer = Callable[[Path, list[Path], Settings, Lexicons, frozenset[str]], None]

CHUNKS_A_WORKER = 3


def lexicon_scores(run: Run) -> Record:
    """Never parses for a lexicon's sake: an edit costs a pass over the stored tokens."""
    depends_on = [run.project.lexicons.fingerprint, run.project.settings.method]
    return _score(run, ["lexicon_scores", "hits"], depends_on, _lexicon_chunk, workers=1)


def style_scores(run: Run) -> Record:
    project = run.project
    depends_on = [project.style, project.lexicons.identity_fingerprint]
    # Torch spreads over the cores, or the GPU, by itself.
    workers = 1 if uses_torch(project.settings) else worker_count(project.config.workers)
    return _score(run, ["style_scores"], depends_on, _style_chunk, workers)


def _score(run: Run, tables: list[str], depends_on: Any, score_chunk: ChunkScorer, workers: int) -> Record:
    project, partition = run.project, run.partition

    def compute() -> Stored:
        names = cued_names(partition.scan(required(run, "messages"), "messages"), project.settings)
        chunks = parsed.files["tokens"]
        # Named for all that they depend on, so a chunk that is there already is right.
        key = fingerprint(__version__, depends_on, sorted(names))
        files = {
            table: [f"{table}-{fingerprint(key, chunk)}.parquet" for chunk in chunks] for table in tables
        }
        tasks = [
            (partition.folder / chunk, partition.paths(targets), project.settings, project.lexicons, names)
            for chunk, *targets in zip(chunks, *files.values(), strict=True)
            if not all(path.exists() for path in partition.paths(targets))
        ]
        with progress(tables[0].replace("_", " ").capitalize(), len(tasks), "chunks") as bar:
            for _ in spread(score_chunk, tasks, min(workers, len(tasks) // CHUNKS_A_WORKER)):
                bar.update()
        return files, {}

    with partition.lock:
        parsed = parsed_messages(run)
        key = [__version__, parsed.fingerprint, parsed.files, depends_on, project.settings.name]
        return memoised(run, tables[0], key, compute)


def _lexicon_chunk(
    source: Path, targets: list[Path], settings: Settings, lexicons: Lexicons, names: frozenset[str]
) -> None:
    scores, hits = score_tokens(scan([source]).collect(), lexicons, settings.method, names)
    write_parquet(targets[0], LEXICON_SCORES.conform(scores))
    write_parquet(targets[1], HITS.conform(hits))


def _style_chunk(
    source: Path, targets: list[Path], settings: Settings, lexicons: Lexicons, names: frozenset[str]
) -> None:
    tokens = scan([source]).collect()
    scores = load_style_scorer(settings).score(tokens, lexicons.identity_mask(tokens, names))
    write_parquet(targets[0], STYLE_SCORES.conform(scores))
