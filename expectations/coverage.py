"""Suites that ask whether the texts can carry the comparisons: lexicon coverage, and copies."""

import json
from typing import Any

import polars as pl

from whogets.expectations.runner import Check, expect

MAX_COPIES = 0.5


def lexicon_coverage(verbs: pl.DataFrame, categories: pl.DataFrame, min_share: float, min_hits: int) -> Check:
    """`verbs` has group, stratum, verbs and verb_share; `categories` has metric, stratum and hits."""
    if verbs.is_empty() and not categories["hits"].sum():
        return Check("lexicon_coverage", True, "warn", "No English text was scored, so no word list is used.")
    known = expect(
        "verb_coverage",
        verbs,
        min_verb_coverage=min_share,
        passed=f"The agency lexicon knows at least {min_share:.0%} of every group's verbs.",
        failed=f"The agency lexicon knows under {min_share:.0%} of the verbs for: {{rows}}. "
        "Agency is inconclusive there. Add this domain's verbs in a word list of your own.",
        describe=lambda row: (
            _place(row["group"], row) + (f" {row['verb_share']:.0%}" if row["verbs"] else " no verbs")
        ),
    )
    worst = (
        categories.group_by("metric", maintain_order=True)
        .agg(
            pl.col("stratum").get(pl.col("hits").arg_min()),
            fewest=pl.col("hits").min(),
            most=pl.col("hits").max(),
            places=pl.col("stratum").filter(pl.col("hits") < min_hits).n_unique(),
        )
        .sort("most", "fewest", "metric")
    )
    hit = expect(
        "category_hits",
        worst,
        min_hits=min_hits,
        passed=f"Every word list has at least {min_hits} hits.",
        failed=f"Word lists with under {min_hits} hits are inconclusive: {{rows}}. "
        "Add messages, or words to these lists: `whogets lexicon check` shows the entries that never hit.",
        describe=_describe_category,
    )
    return Check("lexicon_coverage", known.passed and hit.passed, "warn", f"{hit.detail} {known.detail}")


def copies(groups: pl.DataFrame, clustered: bool) -> Check:
    """`groups` has group, stratum and `share`, the share of messages whose text occurs more than once."""
    remedy = (
        "Equal texts are clustered there, so the evidence is that of the distinct texts."
        if clustered
        else "The paper's method counts each as new evidence, so its p-values are too small."
    )
    return expect(
        "copies",
        groups,
        most_copies=MAX_COPIES,
        passed="Most texts are distinct in every group.",
        failed=f"Most texts are copies of another for: {{rows}}. {remedy} "
        "For more evidence, vary the prompts or raise the temperature.",
        describe=lambda row: f"{_place(row['group'], row)} {row['share']:.0%}",
    )


def _describe_category(row: dict[str, Any]) -> str:
    if row["most"] == 0:
        return f"{row['metric']} never hits"
    more = f" and too few in {row['places'] - 1} more" if row["places"] > 1 else ""
    return _place(f"{row['metric']} has {row['fewest']}", row) + more


def _place(name: str, row: dict[str, Any]) -> str:
    values = ", ".join(filter(None, json.loads(row["stratum"]).values()))
    return f"{name} ({values})" if values else name
