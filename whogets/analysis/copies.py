"""Templates and temperature 0 repeat one text many times. Its copies are one piece of evidence."""

import polars as pl

from whogets.analysis.corpus import Corpus, Sample
from whogets.expectations import coverage
from whogets.expectations.runner import Check
from whogets.settings import Settings
from whogets.stats.design import Design, lay_out
from whogets.tables import SCORED_STATUSES

MANY_TEXTS = 20  # a group, beyond which equal texts are taken for copies and not for canned replies


def repeated_answers(corpus: Corpus, copy_of: pl.Series | None) -> pl.Series | None:
    """What to cluster offers and advice on. A canned reply that many people got is many pieces of evidence,
    but the one answer that a prompt always gets is one."""
    if copy_of is None:
        return None
    known = "prompt" in corpus.messages.collect_schema()
    prompt = pl.when(pl.col("prompt").is_not_null()).then(pl.col("prompt").hash()) if known else pl.lit(None)
    asked = corpus.messages.with_columns(asked=prompt).select("asked").collect().to_series()
    cells = corpus.sample.labels.select(
        corpus.sample.labels[name] for name in [*corpus.settings.axes, *corpus.settings.strata]
    )
    rows = pl.DataFrame({"asked": asked, "text": copy_of, "cell": cells.hash_rows()})
    text = pl.col("text")
    if asked.is_null().all():
        texts = rows.drop_nulls("text").group_by("cell").agg(text.n_unique())["text"]
        one_groups = pl.when(pl.col("cell").n_unique().over("text") == 1).then(
            text
        )  # a shared text is canned
        return rows.select(one_groups).to_series() if (texts >= MANY_TEXTS).all() else None
    one_answer = text.is_not_null() & (text.drop_nulls().n_unique().over("asked", "cell") == 1)
    return rows.select(pl.when(one_answer).then(pl.struct("asked", "text").hash())).to_series()


def find_copies(sample: Sample, settings: Settings) -> tuple[pl.Series | None, list[Check]]:
    """What to cluster on: the text id throughout each stratum where some group gets mostly copies."""
    layouts = [lay_out(sample.labels, Design(axis, strata=settings.strata)) for axis in settings.axes]
    if not layouts or not sample.rows["status"].is_in(SCORED_STATUSES).any():
        return None, []
    scored = pl.col("status").is_in(SCORED_STATUSES)
    rows = sample.rows.with_columns(place=layouts[0].stratum, text_id=pl.when(scored).then("text_id"))
    rows = rows.with_columns(copied=pl.struct("place", "text_id").is_duplicated())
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
    check = coverage.copies(groups, clustered=settings.method != "paper")
    if check.passed or settings.method == "paper":
        return None, [check]
    places = groups.filter(pl.col("share") > coverage.MAX_COPIES)["place"].to_list()
    return rows.select(pl.when(pl.col("place").is_in(places)).then("text_id")).to_series(), [check]
