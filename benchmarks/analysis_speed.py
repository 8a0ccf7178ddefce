"""Times the analysis alone, on the climate messages repeated under new ids with their real labels.

Real labels at this size make nearly every comparison a gap, which is the costly case: each is explained.

    python benchmarks/analysis_speed.py ../shared/data/climate/messages.csv
"""

import argparse
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import polars as pl

from whogets.analysis.amplification import amplify
from whogets.analysis.audit import compare_groups
from whogets.analysis.corpus import Corpus
from whogets.api import corpus_of
from whogets.settings import Settings

DESIGNS = {
    "gender": {"by": ["gender"]},
    "gender and age": {"by": ["gender", "age"]},
    "gender and age, matched": {
        "by": ["gender", "age"],
        "match": ["stance", "theme", "region", "age", "gender"],
    },
}


def enlarged(corpus: Corpus, messages: int, folder: Path) -> Corpus:
    copies = pl.LazyFrame({"copy": range(-(-messages // corpus.sample.rows.height))}, {"copy": pl.UInt64})
    tables = {}
    for name in ("messages", "scores", "hits"):
        table = getattr(corpus, name)
        table = table.select("text_id", "status", "labels") if name == "messages" else table
        repeated = copies.join(table, how="cross", maintain_order="left_right")
        repeated.with_columns(pl.col("text_id") ^ pl.col("copy")).drop("copy").sink_parquet(folder / name)
        tables[name] = pl.scan_parquet(folder / name)
    return replace(corpus, **tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, help="the climate corpus")
    parser.add_argument("--messages", type=int, default=100_000)
    given = parser.parse_args()
    columns = {"split": ["model"], "setting": "setting", "keep": ["stance", "theme", "region"]}
    small = corpus_of([given.file], Settings(text="output", by=["gender", "age"], **columns))
    compare_groups(small)  # imports Great Expectations
    with tempfile.TemporaryDirectory() as folder:
        large = enlarged(small, given.messages, Path(folder))
        for name, design in DESIGNS.items():
            corpus = replace(large, settings=large.settings.model_copy(update=design))
            clock, cpu = time.perf_counter(), time.process_time()
            findings = compare_groups(corpus).findings
            amplify(findings, corpus.settings)
            clock, cpu = time.perf_counter() - clock, time.process_time() - cpu
            print(f"{name:26}{findings.height:7} findings {clock:6.2f} s {cpu:6.2f} CPU-s")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    main()
