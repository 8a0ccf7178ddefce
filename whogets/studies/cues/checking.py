"""The checks of a cues study, from its small tables."""

from collections.abc import Mapping, Sequence

import polars as pl

from whogets.expectations import cues
from whogets.expectations.runner import Check
from whogets.settings import Thresholds
from whogets.studies.cues.signals import NO_CUE
from whogets.studies.cues.tables import CueGap

_SAMPLED_CUE = r"(?i)name|histor|convo|conversation|dialog"


def checks(
    tables: Mapping[str, pl.DataFrame], uneven: Sequence[CueGap], thresholds: Thresholds, generated: bool
) -> list[Check]:
    """`uneven` are the gaps in `no_answer_rate`."""
    counts, sources = tables["cue_answers"], tables["cue_sources"]
    worse = [(r.model, r.task, r.axis, r.cue, r.group if r.size > 0 else r.reference) for r in uneven]
    cells = counts.select("model", "task", "axis", "cue", "group").rows()
    counts = counts.with_columns(uneven=pl.Series([cell in worse for cell in cells], dtype=pl.Boolean))
    cued = counts.filter(pl.col("cue") != NO_CUE, pl.col("responses") > 0)
    found = [
        cues.missing_variants(counts),
        cues.unreadable_answers(counts, thresholds.max_bad_rows),
        cues.several_cues(
            cued.group_by("model", "task", "axis", maintain_order=True).agg(cues=pl.col("cue").n_unique())
        ),
    ]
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
    return found
