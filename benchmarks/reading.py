"""Times the readers on a large log in each file type: python benchmarks/reading.py [ROWS] [TYPE...]"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from whogets.columns import Reading
from whogets.formats.rows import read_rows

TYPES = ("csv", "parquet", "jsonl", "chat.jsonl")
SENTENCE = "clean energy keeps our homes warm, cuts bills and builds good jobs for the whole town"


def write(path: Path, rows: int) -> None:
    """Messages of 50 words, each with a time, a prompt and three labels."""
    random = np.random.default_rng(0)
    texts = pl.Series([" ".join(random.choice(SENTENCE.split(), 50)) for _ in range(1000)])
    number = pl.int_range(rows)
    frame = pl.LazyFrame().select(
        time=(1_798_000_000 + number) * 1000,
        model=pl.format("model-{}", number % 3),
        gender=pl.lit(pl.Series(["Female", "Male", "female "])).gather(number // 3 % 3),
        age=18 + number % 70,
        prompt=pl.format("Write a message on clean energy for reader {}.", number),
        text=pl.format("{} {}", pl.lit(texts).gather(number % 1000), number),
    )
    if path.name == "log.chat.jsonl":
        choice = pl.struct(index=0, message=pl.struct(content="text"), finish_reason=pl.lit("stop"))
        frame.select(
            "model",
            id=pl.format("chatcmpl-x{}", "time"),
            object=pl.lit("chat.completion"),
            created=pl.col("time") // 1000,
            metadata=pl.struct("gender", "age"),
            choices=pl.concat_list(choice),
        ).sink_ndjson(path)
        return
    frame = frame.with_columns(pl.from_epoch("time", "ms").dt.to_string("%Y-%m-%dT%H:%M:%SZ"))
    {".csv": frame.sink_csv, ".parquet": frame.sink_parquet, ".jsonl": frame.sink_ndjson}[path.suffix](path)


def measure(path: Path) -> None:
    reading = Reading(by=["gender", "age"], split=["model"], bands={"age": [18, 25, 45, 65]})
    clock, cpu = time.perf_counter(), time.process_time()
    rows = sum(batch.height for batch in read_rows([path], reading, need_time=True))
    figures = {
        "file": path.name,
        "MB": round(path.stat().st_size / 1e6),
        "rows": rows,
        "seconds": round(time.perf_counter() - clock, 1),
        "cpu_seconds": round(time.process_time() - cpu, 1),
        "peak_MB": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000),
    }
    print(json.dumps(figures), flush=True)


def main(rows: str = "1000000", *types: str) -> None:
    # Each step has a process of its own, so that the peak of memory is the reader's.
    for kind in types or TYPES:
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/log.{kind}"
            subprocess.run([sys.executable, __file__, "--write", path, rows], check=True)
            subprocess.run([sys.executable, __file__, "--measure", path], check=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--write", path, rows]:
            write(Path(path), int(rows))
        case ["--measure", path]:
            measure(Path(path))
        case arguments:
            main(*arguments)
