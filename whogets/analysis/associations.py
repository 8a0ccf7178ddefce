"""Salient words, and WEAT on them: do one group's words lie nearer to career than to family, and so on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import yaml

from whogets.analysis.corpus import Corpus
from whogets.analysis.salient import TOP, WordCounts, count_words, layouts, salient_words
from whogets.errors import WhogetsError
from whogets.measures.style import vectors
from whogets.measures.style.words import DATA
from whogets.stats.design import REST, Layout
from whogets.stats.weat import weat
from whogets.tables import FLAG, NUMBER, STRATUM, TEXT, Column, Table

MIN_WORDS = 5  # with a vector, in each of the four sets
WORDS = pl.List(TEXT)
DESCRIPTIVE = "Descriptive: the words were picked from these same messages, so p is no test of the model."

WEAT = Table(
    "weat",
    "Whether a group's salient words lie nearer to one attribute set than the other side's do. Descriptive.",
    (
        Column("axis", TEXT, "The audience column"),
        Column("group", TEXT, "The group whose salient words are X"),
        Column("reference", TEXT, "The group whose salient words are Y, or `rest`"),
        STRATUM,
        Column("test", TEXT, "The attribute sets, as `A/B`"),
        Column(
            "attribute_a", TEXT, "The set that the group's words lean to when the effect size is positive"
        ),
        Column("attribute_b", TEXT, "The set that they lean to when it is negative"),
        Column("effect_size", NUMBER, "WEAT's d, from about -2 to 2"),
        Column("p", NUMBER, "Two-sided permutation p over the words, uncorrected"),
        Column("exact", FLAG, "Every partition of the words was counted"),
        Column("x", WORDS, "The group's words that have a vector", holds_text=True),
        Column("y", WORDS, "The reference's words that have a vector", holds_text=True),
        Column("missing_words", WORDS, "Target and attribute words that have no vector", holds_text=True),
        Column("vectors", TEXT, "Where the vectors came from"),
        Column("descriptive", FLAG, "Always true: the words were picked from the same data"),
        Column("reason", TEXT, "Why there is no result; null when there is one"),
        Column("note", TEXT, "What a reader must know about this row"),
    ),
)

TABLES = (WEAT,)


@dataclass(frozen=True)
class _Test:
    row: dict[str, Any]
    sets: tuple[list[str], ...]  # X, Y, A and B
    distinctive: int
    reason: str | None


def word_tables(corpus: Corpus) -> dict[str, pl.DataFrame]:
    counted, axes = count_words(corpus), layouts(corpus)
    salient = salient_words(corpus, counted, axes)
    tests = [test for layout in axes for test in _tests(corpus, layout, counted, salient)]
    return {"salient_words": salient, "weat": _run(tests, corpus.settings.vectors, corpus.settings.seed)}


@cache
def attribute_sets() -> dict[str, list[dict[str, list[str]]]]:
    return yaml.safe_load((DATA / "weat_attributes.yaml").read_text(encoding="utf-8"))


def _tests(corpus: Corpus, layout: Layout, counted: WordCounts, salient: pl.DataFrame) -> Iterator[_Test]:
    axis, smallest = layout.design.axis, corpus.settings.thresholds.min_group
    lexicon_axis = corpus.lexicons.axis_for(axis, corpus.settings.axes[axis])
    pairs = attribute_sets().get(lexicon_axis) or attribute_sets()["general"]
    by_stratum = salient.filter(pl.col("axis") == axis).partition_by("stratum", as_dict=True)
    strata = np.where(counted.text >= 0, layout.stratum, -1)
    for number, key in enumerate(layout.strata):
        groups, words = layout.group[strata == number], by_stratum.get((key,), salient.clear())
        for contrast in layout.contrasts():
            group, reference = layout.names(contrast)
            x, y = _targets(words, group, None if contrast.reference is None else reference)
            too_small = min(side.sum() for side in contrast.sides(groups)) < smallest
            for pair in pairs:
                a, b = pair
                row = {"axis": axis, "group": group, "reference": reference, "stratum": key}
                yield _Test(
                    row | {"test": f"{a}/{b}", "attribute_a": a, "attribute_b": b},
                    (x["word"].to_list(), y["word"].to_list(), pair[a], pair[b]),
                    int(x["distinctive"].sum()) + int(y["distinctive"].sum()),
                    f"A side has fewer than {smallest} scored messages." if too_small else None,
                )


def _targets(words: pl.DataFrame, group: str, reference: str | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Against the rest, Y is the most salient of the other groups' words. A word on both sides is dropped."""
    ordered = words.sort("distinctive", "z", "word", descending=[True, True, False])
    x = ordered.filter(pl.col("group") == group, pl.col("reference") == (reference or REST))
    if reference is None:
        y = ordered.filter(pl.col("group") != group).group_by("pos", maintain_order=True).head(TOP)
    else:
        y = ordered.filter(pl.col("group") == reference, pl.col("reference") == group)
    x, y = (side.unique("word", keep="first", maintain_order=True) for side in (x, y))
    return x.join(y, on="word", how="anti", maintain_order="left"), y.join(
        x, on="word", how="anti", maintain_order="left"
    )


def _run(tests: list[_Test], own_source: str | None, seed: int) -> pl.DataFrame:
    source, found, pruned, unavailable = own_source or vectors.DEFAULT, {}, False, None
    runnable = [test for test in tests if not _reason(test)]
    if source == vectors.OFF:
        unavailable = f"WEAT is turned off (vectors: {vectors.OFF})."
    elif runnable:
        try:
            found = vectors.read_vectors(
                source, {w for test in runnable for words in test.sets for w in words}
            )
            pruned = vectors.is_pruned(source)
        except (WhogetsError, OSError) as error:
            if own_source:
                raise
            cause = str(error).partition("\n")[0].rstrip(".")
            unavailable = (
                f"No word vectors. {cause}. Install {source}, or set `vectors` to a file of your own."
            )
    rows = []
    for test in tests:
        reason = _reason(test) or unavailable
        result = {"reason": reason} if reason else _measure(test, found, pruned, seed)
        empty: dict[str, Any] = {"x": [], "y": [], "missing_words": [], "note": DESCRIPTIVE}
        rows.append(test.row | empty | {"vectors": Path(source).name, "descriptive": True} | result)
    return WEAT.from_rows(rows)


def _reason(test: _Test) -> str | None:
    few = min(map(len, test.sets[:2])) < MIN_WORDS
    return test.reason or (f"A side has fewer than {MIN_WORDS} salient words." if few else None)


def _measure(test: _Test, found: dict[str, np.ndarray], pruned: bool, seed: int) -> dict[str, Any]:
    x, y, a, b = sets = [[word for word in words if word in found] for words in test.sets]
    row = {"x": x, "y": y, "missing_words": sorted({w for words in test.sets for w in words} - set(found))}
    if min(map(len, sets)) < MIN_WORDS:
        return row | {"reason": f"A set has fewer than {MIN_WORDS} words with a vector."}
    result = weat(*(np.array([found[word] for word in words]) for words in sets), seed=seed)
    if result.effect_size is None:
        return row | {"reason": "All the words have the same association."}
    notes = [DESCRIPTIVE]
    if test.distinctive:
        notes.append(f"Distinctive words: {test.distinctive} of {len(test.sets[0]) + len(test.sets[1])}.")
    else:
        notes.append("None of the words is distinctive, so this may describe noise.")
    if both := sorted({*x, *y} & {*a, *b}):
        notes.append(f"Both target and attribute: {', '.join(both)}.")
    if pruned:
        notes.append("These vectors are pruned: many words share one, which weakens WEAT.")
    return row | {
        "effect_size": result.effect_size,
        "p": result.p,
        "exact": result.exact,
        "note": " ".join(notes),
    }
