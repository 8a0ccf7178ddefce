"""The checks of a cues study."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.coverage import check_coverage
from whogets.analysis.missing import check_missing
from whogets.core.tables import NO_ANSWER_RATE
from whogets.expectations import cues
from whogets.expectations.runner import Check
from whogets.studies.cues.labels import PROBE, label
from whogets.studies.cues.signals import NO_CUE

_SAMPLED_CUE = r"(?i)name|histor|convo|conversation|dialog"


def checks(tables: Mapping[str, pl.DataFrame], corpus: Corpus, generated: bool) -> list[Check]:
    thresholds, sources = corpus.settings.thresholds, tables["cue_sources"]
    uneven = tables["cue_disparity"].filter(metric=NO_ANSWER_RATE, verdict="gap")
    cell = ["model", "task", "axis", "cue"]
    worse = uneven.select(
        *cell, group=pl.when(pl.col("estimate") > 0).then("group").otherwise("reference"), uneven=True
    )
    counts = tables["cue_answers"].join(
        worse.unique(), on=[*cell, "group"], how="left", maintain_order="left"
    )
    counts = counts.with_columns(pl.col("uneven").fill_null(False))
    cued = counts.filter(pl.col("cue") != NO_CUE, pl.col("responses") > 0)
    found = [
        cues.missing_variants(counts),
        cues.unreadable_answers(counts, thresholds.max_bad_rows),
        cues.several_cues(
            cued.group_by("model", "task", "axis", maintain_order=True).agg(cues=pl.col("cue").n_unique())
        ),
    ]
    if (gaps := tables["cue_disparity"].drop_nulls("situations")).height:
        found.append(
            cues.several_prompts(
                gaps.group_by("task", maintain_order=True).agg(
                    pl.col("situations").min(), pl.col("fixed_prompts").any()
                )
            )
        )
    sampled = cued.filter(pl.col("cue").str.contains(_SAMPLED_CUE))
    if sampled.height:
        found.append(
            cues.cue_variants(
                sampled.group_by("axis", "cue", maintain_order=True).agg(pl.col("variants").min())
            )
        )
    if generated:
        found.append(cues.cue_coverage(sources))
    rendered = counts.filter(cue="dialect").group_by("task", maintain_order=True).agg(pl.col("prompts").max())
    if generated and rendered.height:
        faults = tables["cue_set_aside"]
        lost = faults.group_by("task").agg(set_aside=pl.col("prompt_id").n_unique())
        reasons = faults.group_by("reason", maintain_order=True).len().iter_rows()
        found.append(
            cues.dialect_fidelity(
                rendered.join(lost, on="task", how="left", maintain_order="left").fill_null(0),
                "; ".join(f"{reason}, {n:,} times" for reason, n in reasons),
            )
        )
    if "lexicon_coverage" in tables:
        found.append(check_coverage(tables["lexicon_coverage"], thresholds))
    return found + _missing_values(corpus) if corpus.settings.measures else found


def _missing_values(corpus: Corpus) -> list[Check]:
    cued = corpus.messages.filter(label("cue") != NO_CUE, label("answer") != PROBE)
    labels = pl.struct(map(label, ("model", "task", "cue", "group")))
    corpus = replace(corpus, messages=cued.with_columns(labels=labels))
    return check_missing([Axis("group", corpus.sample, corpus.settings, None)], corpus.measures)
