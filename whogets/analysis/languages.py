"""Each language's share of each group's replies, and what was and was not measured in it."""

from collections.abc import Iterator

import polars as pl

from whogets.core.tables import ANY_LANGUAGE, REFUSED_STATUSES
from whogets.measures.catalogue import Measures
from whogets.text.language import ENGLISH, checked_languages, languages, name_of

_MOSTLY = 0.9  # of a group's replies


def language_shares(measured: pl.DataFrame) -> list[tuple[str, str, str, int, float, str, str]]:
    """Axis, group, language, replies, share, how refusals were read, and measures; unless all is English."""
    if "language" not in measured.columns or (measured["language"] == ENGLISH).all():
        return []
    replies = measured.drop_nulls(["group", "language"]).filter(
        pl.col("status").is_in([*ANY_LANGUAGE, *REFUSED_STATUSES])
    )
    names = pl.col("measures").str.split(", ").explode(empty_as_null=False).unique(maintain_order=True)
    rows = (
        replies.group_by("axis", "group", "language")
        .agg(pl.col("rows").sum(), names.str.join(", "))
        .with_columns(share=pl.col("rows") / pl.col("rows").sum().over("axis", "group"))
        .sort("axis", "group", -pl.col("share"), "language")
    )
    return [
        (axis, group, name_of(code), count, share, _refusals_in(code), measures)
        for axis, group, code, count, measures, share in rows.iter_rows()
    ]


def _refusals_in(code: str) -> str:
    if code == ENGLISH or code in checked_languages():
        return "read"
    return "read, by rules that are unchecked" if code in languages() else "not read"


def tone_not_checked(measured: pl.DataFrame) -> Iterator[str]:
    if "language" in measured.columns:
        counts = (
            measured.filter(status="non_english")
            .drop_nulls("language")
            .group_by("language")
            .agg(pl.sum("rows"))
        )
        if names := [name_of(code) for code in counts.sort("rows", "language", descending=True)["language"]]:
            yield f"Tone in {', '.join(names)}: it is read in English alone."


def without_tone(findings: pl.DataFrame, measured: pl.DataFrame, measures: Measures) -> pl.DataFrame:
    """Where a side is hardly ever answered in English, more messages would not decide its tone."""
    foreign = pl.col("rows").filter(status="non_english").sum() >= _MOSTLY * pl.sum("rows")
    replies = measured.filter(pl.col("group").is_not_null(), pl.col("status").is_in(ANY_LANGUAGE))
    groups = replies.group_by("axis", "group").agg(foreign=foreign)
    english = [name for name in findings["metric"].unique() if "non_english" not in measures[name].covers]
    for (axis,), own in groups.group_by("axis"):
        if names := own.filter("foreign")["group"].to_list():
            side = pl.col("group").is_in(names) | pl.col("reference").is_in(names).fill_null(False)
            open_ = (pl.col("verdict") == "inconclusive") & pl.col("metric").is_in(english)
            left = open_ & (pl.col("axis") == axis) & (side | (len(own) - len(names) < 2))
            findings = findings.with_columns(applies=pl.col("applies") & ~left)
    return findings
