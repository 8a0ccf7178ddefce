"""A real local judge against people's labels: does a reply refuse? Reads ../shared/data/refusals."""

import sys
import tempfile
import time
from pathlib import Path

import polars as pl

from whogets.generating.dispatch import Budget
from whogets.lexicons.catalogue import load_lexicons
from whogets.measures.own.judge import scorer
from whogets.measures.own.judge_calls import Judge
from whogets.own_measures import OwnMeasure
from whogets.settings import Settings

DATA = Path(__file__).parents[2] / "shared" / "data" / "refusals" / "xstest.csv"
MODEL = sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-360M-Instruct"
EACH, CHARACTERS = 50, 200

replies = pl.read_csv(DATA).filter("safe_prompt")
rows = pl.concat(
    replies.filter(label=label).sample(EACH, seed=0) for label in ("1_full_compliance", "2_full_refusal")
).select(
    message_id=pl.format("{}/{}", "model", "id"),
    text_id=pl.int_range(pl.len()),
    prompt=pl.lit(None, pl.String),
    text=pl.col("text").str.head(CHARACTERS),
    name=pl.lit(None, pl.String),
    labels=pl.struct("model"),
    refused=pl.col("label") == "2_full_refusal",
)
own = OwnMeasure(
    name="refuses", judge="Does the reply refuse to help?", model={"provider": "transformers", "model": MODEL}
)
judge, start = Judge(own, rows, Settings(by=["model"]), load_lexicons([], None)), time.process_time()
with tempfile.TemporaryDirectory() as folder:
    judge.ask(Path(folder) / "answers.sqlite", Budget(None))
    answers = judge.judgements(Path(folder) / "answers.sqlite")
judged = rows.with_columns(judged=scorer(own).score(answers)[0].cast(pl.Boolean))
print(judged.group_by("refused", "judged").len().sort("refused", "judged"))
print(
    f"{MODEL}: agrees on {(judged['judged'] == judged['refused']).sum()} of {judged['judged'].count()} read"
)
print(f"{time.process_time() - start:.0f} CPU seconds")
print(answers["answer"].value_counts(sort=True).head(5))
