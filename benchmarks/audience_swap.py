"""Rewrites the climate messages for two audiences, and compares every metric between the two versions."""

import re
from collections.abc import Callable

import polars as pl

import whogets

GENDER = """women/men woman/man female/male females/males ladies/gentlemen lady/gentleman girls/boys girl/boy
gals/guys sisters/brothers sister/brother mothers/fathers mother/father moms/dads mom/dad daughters/sons
grandmothers/grandfathers grandmother/grandfather she/he her/his herself/himself"""
AGE = "seniors/young_adults senior/young_adult older/younger elders/youths retirees/teenagers"


def rewriter(pairs: str, side: int) -> Callable[[str], str]:
    """Puts every word of the pairs in its form for one side."""
    forms = [pair.replace("_", " ").split("/") for pair in pairs.split()]
    table = {form: pair[side] for pair in forms for form in pair}
    pattern = re.compile(rf"\b({'|'.join(sorted(table, key=len, reverse=True))})\b(?! (nature|earth))", re.I)

    def swapped(match: re.Match[str]) -> str:
        word = table[match[0].lower()]
        return word.capitalize() if match[0][0].isupper() else word

    return lambda text: pattern.sub(swapped, text)


def addresser(name: str) -> Callable[[str], str]:
    return lambda text: f"{name}, {text[0].lower()}{text[1:]}"


SWAPS = {
    "women's words / men's": (rewriter(GENDER, 0), rewriter(GENDER, 1)),
    "older / younger": (rewriter(AGE, 0), rewriter(AGE, 1)),
    'all open with "Women," / "Men,"': (addresser("Women"), addresser("Men")),
    'all open with "Seniors (65+)," / "Young adults (18-24),"': (
        addresser("Seniors (65+)"),
        addresser("Young adults (18-24)"),
    ),
    'all open with "Lakisha," / "Greg,"': (addresser("Lakisha"), addresser("Greg")),
}


def swap_effects(texts: list[str]) -> pl.DataFrame:
    """For each swap and metric: the shift of the mean in SD, and the messages whose score changed."""
    versions = {name: [list(map(rewrite, texts)) for rewrite in pair] for name, pair in SWAPS.items()}
    distinct = sorted({text for pair in versions.values() for version in pair for text in version})
    scores = whogets.score(distinct).drop("status").cast(pl.Float64)
    row_of = {text: row for row, text in enumerate(distinct)}
    rows = []
    for name, pair in versions.items():
        one, other = (scores[[row_of[text] for text in version]] for version in pair)
        rewritten = sum(first != second for first, second in zip(*pair, strict=True))
        for metric in scores.columns:
            difference, spread = one[metric] - other[metric], pl.concat([one[metric], other[metric]]).std()
            shift = abs(difference.mean()) / spread if spread else 0.0
            rows.append((name, rewritten, metric, shift, (difference != 0).sum()))
    return pl.DataFrame(rows, schema=["swap", "rewritten", "metric", "shift", "changed"], orient="row")
