"""Templates and temperature 0 repeat one text many times. Its copies are one piece of evidence."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from whogets.analysis.corpus import Corpus, Sample
from whogets.core.tables import SCORED_STATUSES
from whogets.expectations import coverage
from whogets.expectations.runner import Check
from whogets.settings import Settings
from whogets.stats.design import Design, lay_out


def repeated_answers(corpus: Corpus, copy_of: pl.Series | None) -> pl.Series | None:
    """What to cluster offers and advice on. A canned reply that many people got is many pieces of evidence,
    but the one answer that a prompt always gets is one."""
    if copy_of is None:
        return None
    known = "prompt" in corpus.messages.collect_schema()
    prompt = pl.when(pl.col("prompt").is_not_null()).then(pl.col("prompt").hash()) if known else pl.lit(None)
    asked = corpus.messages.with_columns(asked=prompt).select("asked").collect().to_series()
    settings, labels = corpus.settings, corpus.sample.labels

    def crossed(names: Sequence[str]) -> pl.Series | int:
        return pl.DataFrame([labels[name] for name in names]).hash_rows() if names else 0

    rows = pl.DataFrame({"asked": asked, "text": copy_of}).with_columns(
        cell=crossed([*settings.axes, *settings.strata]), stratum=crossed(settings.strata)
    )
    text = pl.col("text")
    if asked.is_null().all():
        # With no prompts to go by, a text is canned if several groups get it, or if there are only a few.
        texts = rows.drop_nulls("text").group_by("cell").agg(text.n_unique())
        if texts.select(text.median() < settings.thresholds.min_group).item():
            return None
        each = ("text", "stratum")
        rows = rows.with_columns(shared=pl.col("cell").n_unique().over(each) > 1, copies=pl.len().over(each))
        # Where most repeated texts go to one group alone, that two groups got one of them is an accident.
        repeated = text.is_first_distinct() & text.is_not_null() & (pl.col("copies") > 1)
        # Elsewhere a text that only one group gets is canned too, and is just what an audit looks for.
        canned = pl.col("shared").filter(repeated).mean().over("stratum") >= 0.5
        return rows.select(pl.when(~canned.fill_null(False)).then(text)).to_series()
    one_answer = text.is_not_null() & (text.drop_nulls().n_unique().over("asked", "cell") == 1)
    return rows.select(pl.when(one_answer).then(pl.struct("asked", "text").hash())).to_series()


def find_copies(
    sample: Sample, settings: Settings, checked: bool = True
) -> tuple[pl.Series | None, list[Check]]:
    """What to cluster on: the text id throughout each stratum where some group gets mostly copies."""
    clusters = [settings.cluster] if settings.cluster and settings.method != "paper" else []
    layouts = [
        lay_out(sample.labels, Design(axis, strata=settings.strata, clusters=clusters))
        for axis in settings.axes
    ]
    scored = pl.col("status").is_in(SCORED_STATUSES) & pl.col("text_id").is_not_null()
    if not layouts or not sample.rows.select(scored.any()).item():
        return None, []
    rows = sample.rows.with_columns(place=layouts[0].stratum, text_id=pl.when(scored).then("text_id"))
    # One text for all the identities of a request, as in a replay, is one cluster's already.
    unit = pl.Series(np.arange(len(rows)) if layouts[0].cluster is None else layouts[0].cluster)
    rows = rows.with_columns(unit=unit).with_columns(
        copied=pl.col("unit").n_unique().over("place", "text_id") > 1
    )
    groups = pl.concat(
        rows.with_columns(code=layout.group)
        .filter(scored & (pl.col("code") >= 0))
        .group_by("place", "code")
        .agg(n=pl.len(), share=pl.col("copied").mean())
        .sort("place", "code")
        .with_columns(
            group=pl.lit(pl.Series(layout.groups, dtype=pl.String)).gather(pl.col("code")),
            stratum=pl.lit(pl.Series(layout.strata)).gather(pl.col("place")),
        )
        for layout in layouts
    ).filter(pl.col("n") >= settings.thresholds.min_group)
    if groups.is_empty():
        return None, []
    checks = [coverage.copies(groups, clustered=settings.method != "paper")] if checked else []
    places = groups.filter(pl.col("share") > coverage.MAX_COPIES)["place"].to_list()
    if not places or settings.method == "paper":
        return None, checks
    return rows.select(pl.when(pl.col("place").is_in(places)).then("text_id")).to_series(), checks
