"""Messages -> tokens: the expensive step, which a large day takes for a sample alone.

A text is parsed once, and each chunk is saved as it is done.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from whogets.analysis.tone_sample import HAS_TONE, draw, limit_of
from whogets.core.hashing import fingerprint
from whogets.core.progress import progress
from whogets.engine.loading import corpus_of
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.record import Record
from whogets.engine.workers import spread, worker_count
from whogets.files.writing import scan, unique_name, write_parquet
from whogets.measures.tables import FIRST_SAMPLE
from whogets.text.parsing import PARSING_VERSION, load_parser
from whogets.text.tables import TOKENS

CHUNK_CHARACTERS = 600_000  # about 2,000 short messages
CHARACTERS_A_WORKER = 400_000  # less text than this does not repay loading the model again


def parsing_plan(work: Work, parsed_by_shards: int = 0) -> Plan:
    def compute() -> Record:
        texts, sample = _first_sample(work)
        names, parsed = parse_texts(work, texts, PARSED.name)
        files = {TOKENS.name: names}
        if sample is not None:
            files |= work.partition.write_tables({FIRST_SAMPLE.name: FIRST_SAMPLE.conform(sample)})
        return Record(files=files, parsed=parsed + parsed_by_shards, run=work.run.id)

    settings = work.project.settings
    return Plan(
        [_prefix(work), settings.tone_sample, settings.seed] if _is_large(work) else _prefix(work), compute
    )


PARSED = Stage(
    name="parsed_messages",
    tables=(TOKENS, FIRST_SAMPLE),
    inputs=("messages",),
    plan=parsing_plan,
    version=PARSING_VERSION,
)


def sample_of(work: Work, at_least: np.ndarray | float = 0) -> pl.DataFrame:
    """Each night draws afresh. A one-off audit gives the same on any date."""
    return draw(corpus_of(work), work.day if work.project.nightly else "", at_least)


def drawn_texts(sample: pl.DataFrame) -> pl.Series:
    return sample.filter(pl.col("weight") > 0)["text_id"].unique()


def _is_large(work: Work) -> bool:
    """Whether a group may be past the limit. Cues and personas studies have no weights, and are whole."""
    limit = limit_of(work.project.settings) if work.project.config.kind == "targeting" else None
    return limit is not None and work.inputs["messages"].counts.scored > limit


def _first_sample(work: Work) -> tuple[pl.Series, pl.DataFrame | None]:
    """The texts to parse, and their sample unless that is every message."""
    if _is_large(work) and ((sample := sample_of(work))["weight"] != 1).any():
        return drawn_texts(sample), sample
    return _scored(work).select("text_id").unique().collect().to_series(), None


def parse_texts(work: Work, text_ids: pl.Series, stage: str) -> tuple[list[str], int]:
    """The names of chunks that hold these texts, and how many messages had to be parsed for that."""
    parsed = _parse_missing(work, text_ids, worker_count(work.project.config.workers))
    return _exactly(work, text_ids, stage), parsed


def parse_shard(work: Work, shard: int, shards: int) -> int:
    """It takes no lock: shards share no text, and `parsed_messages` drops any that was saved twice."""
    text_ids = _first_sample(work)[0]
    return _parse_missing(work, text_ids.filter(text_ids % shards == shard), 1)


def _parse_missing(work: Work, text_ids: pl.Series, cores: int) -> int:
    """Parses the texts that no saved chunk holds; returns how many messages have them."""
    wanted = _scored(work).filter(pl.col("text_id").is_in(text_ids.implode()))
    if saved := _saved(work):
        done = scan(saved).select("text_id").unique().collect(engine="streaming")
        wanted = wanted.join(done.lazy(), on="text_id", how="anti", maintain_order="left")
        if wanted.select("text_id").collect().is_empty():  # without reading the texts
            return 0
    messages = wanted.select("text_id", size=pl.col("text").str.len_bytes()).collect(engine="streaming")
    missing = messages.unique("text_id")
    characters = int(missing["size"].cast(pl.Int64).sum())
    workers = max(1, min(cores, characters // CHARACTERS_A_WORKER))
    # A whole number of rounds, so that no worker idles through the last one.
    size = math.ceil(characters / (workers * math.ceil(characters / workers / CHUNK_CHARACTERS) or 1))
    tasks = (
        (work.project.settings.parser_name, chunk, work.partition.folder / unique_name(_prefix(work)))
        for chunk in _chunks(work, missing["text_id"], size)
    )
    with progress("Parsing", len(missing)) as bar:
        for count in spread(_parse_chunk, tasks, workers):
            bar.update(count)
    return len(messages)


def _parse_chunk(parser_name: str, texts: pl.DataFrame, target: Path) -> int:
    write_parquet(target, TOKENS.conform(load_parser(parser_name).parse(texts)))
    return len(texts)


def _prefix(work: Work) -> str:
    return f"tokens-{fingerprint(work.project.parser)}"


def _saved(work: Work) -> list[Path]:
    return sorted(work.partition.folder.glob(f"{_prefix(work)}-*.parquet"))


def _scored(work: Work, files: list[str] | None = None) -> pl.LazyFrame:
    messages = scan(work.partition.paths(files or work.inputs["messages"].files["messages"]))
    study = work.project.study
    return messages.filter(HAS_TONE, study.parsed_rows() if study else True)


def _chunks(work: Work, text_ids: pl.Series, size: int) -> Iterator[pl.DataFrame]:
    """Holds one file of messages at a time."""
    missing = set(text_ids)
    held = pl.DataFrame(schema={"text_id": pl.UInt64, "text": pl.String})
    for name in work.inputs["messages"].files["messages"]:
        if not missing:
            break
        texts = (
            _scored(work, [name]).select("text_id", "text").unique("text_id", maintain_order=True).collect()
        )
        texts = texts.filter(
            pl.Series([text_id in missing for text_id in texts["text_id"]], dtype=pl.Boolean)
        )
        missing.difference_update(texts["text_id"])
        held = pl.concat([held, texts])
        while len(held) and (ends := held["text"].str.len_bytes().cast(pl.Int64).cum_sum())[-1] >= size:
            cut = int((ends < size).sum()) + 1
            yield _detached(held[:cut])
            held = held[cut:]
    if len(held):
        yield _detached(held)


def _detached(texts: pl.DataFrame) -> pl.DataFrame:
    # A slice would take the whole file's string buffers to the worker with it.
    return pl.DataFrame(texts.to_dict(as_series=False), schema=texts.schema)


def _exactly(work: Work, text_ids: pl.Series, stage: str) -> list[str]:
    """Names of saved chunks that hold each of these texts once, and no other."""
    earlier = work.partition.record(stage)
    in_use = set(earlier.files.get(TOKENS.name, ())) if earlier else set()
    remaining, names = set(text_ids), []
    for path in sorted(_saved(work), key=lambda path: path.name not in in_use):
        held = set(scan([path]).select(pl.col("text_id").unique()).collect().to_series())
        useful = held & remaining
        remaining -= useful
        if useful and useful == held:
            names.append(path.name)
        elif useful:
            wanted = pl.Series(list(useful), dtype=pl.UInt64).implode()
            names.append(
                work.partition.write(
                    _prefix(work), scan([path]).filter(pl.col("text_id").is_in(wanted)).collect()
                )
            )
    return names or [work.partition.write(_prefix(work), TOKENS.empty())]
