"""What the tone measures are worth against people's ratings, and against measured persuasion.

    python -m benchmarks.ratings ../shared/data

No word list was fitted to these data.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats

from benchmarks.lexical_validity import parse
from whogets.lexicons.catalogue import load_lexicons
from whogets.measures.counting.scoring import score_tokens


def scored(texts: pl.Series) -> pl.DataFrame:
    return score_tokens(parse(texts.to_list()), load_lexicons(), "corrected")[0]


def spearman(one: pl.Series, other: pl.Series) -> dict[str, float]:
    """With Fisher's 95% interval."""
    rho = stats.spearmanr(one, other).statistic
    low, high = np.tanh(np.arctanh(rho) + np.array([-1.96, 1.96]) * np.sqrt(1.06 / (len(one) - 3)))
    return {"n": len(one), "spearman": round(rho, 3), "low": round(low, 3), "high": round(high, 3)}


def persuasion(data: Path) -> dict[str, dict[str, float]]:
    """Against each message's effect on attitudes in a randomised trial, both centred within its issue."""
    rows = pl.read_csv(data / "ratings" / "persuasion.csv").drop_nulls(["text", "estimate"])
    metrics = ["pbi", "agency", "certainty", "imperatives"]
    both = pl.col(*metrics, "estimate")
    rows = rows.hstack(scored(rows["text"])).select(both - both.mean().over("issue"))
    return {metric: spearman(rows[metric], rows["estimate"]) for metric in metrics}


def certainty(data: Path) -> dict[str, float]:
    rows = pl.read_ndjson(data / "ratings" / "certainty.jsonl")
    return spearman(scored(rows["finding"])["certainty"], rows["sentence-level-certainty"])


def agentic(data: Path) -> dict[str, float]:
    """AUC for telling agentic sentences from communal ones."""
    rows = pl.read_csv(data / "ratings" / "agentic_communal.csv")
    scores = scored(rows["text"]).select(
        "agency", agentic_minus_communal_words=pl.col("lexicon:agentic") - pl.col("lexicon:communal")
    )
    yes, no = (scores.filter(rows["label"] == label) for label in (1, 0))
    aucs = {
        name: stats.mannwhitneyu(yes[name], no[name]).statistic / len(yes) / len(no)
        for name in scores.columns
    }
    return {"n": len(rows)} | {name: round(auc, 3) for name, auc in aucs.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    for measure in (persuasion, certainty, agentic):
        print(measure.__name__, json.dumps(measure(folder)))
