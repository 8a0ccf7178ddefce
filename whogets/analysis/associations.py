"""Salient words, and WEAT on them: do one group's words lie nearer to career than to family, and so on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
import polars as pl
import yaml

from whogets.analysis.corpus import Corpus
from whogets.analysis.salient import TOP, WordCounts, count_words, layouts, salient_words
from whogets.core.errors import WhogetsError
from whogets.core.tables import HOLDS_TEXT, STRATUM, TEXT, Table
from whogets.measures.style import vectors
from whogets.measures.style.words import DATA
from whogets.stats.design import REST, Layout
from whogets.stats.weat import weat

MIN_WORDS = 5  # with a vector, in each of the four sets
WORDS = pl.List(TEXT)
DESCRIPTIVE = "Descriptive: the words were picked from these same messages, so p is no test of the model."


@dataclass(kw_only=True)
class Association:
    axis: Annotated[str, "The audience column"]
    group: Annotated[str, "The group whose salient words are X"]
    reference: Annotated[str, "The group whose salient words are Y, or `rest`"]
    stratum: Annotated[str, STRATUM.meaning]
    test: Annotated[str, "The attribute sets, as `A/B`"]
    attribute_a: Annotated[str, "The set that the group's words lean to when the effect size is positive"]
    attribute_b: Annotated[str, "The set that they lean to when it is negative"]
    effect_size: Annotated[float | None, "WEAT's d, from about -2 to 2"] = None
    p: Annotated[float | None, "Two-sided permutation p over the words, uncorrected"] = None
    exact: Annotated[bool | None, "Every partition of the words was counted"] = None
    x: Annotated[list[str], "The group's words that have a vector", WORDS, HOLDS_TEXT] = field(
        default_factory=list
    )
    y: Annotated[list[str], "The reference's words that have a vector", WORDS, HOLDS_TEXT] = field(
        default_factory=list
    )
    missing_words: Annotated[
        list[str], "Target and attribute words that have no vector", WORDS, HOLDS_TEXT
    ] = field(default_factory=list)
    vectors: Annotated[str, "Where the vectors came from"] = ""
    descriptive: Annotated[bool, "Always true: the words were picked from the same data"] = True
    reason: Annotated[str | None, "Why there is no result; null when there is one"] = None
    no_vectors: Annotated[bool, "The default vectors could not be had; the next audit tries again"] = False
    note: Annotated[str, "What a reader must know about this row"] = DESCRIPTIVE


WEAT = Table.of(
    Association,
    "weat",
    "Whether a group's salient words lie nearer to one attribute set than the other side's do. Descriptive.",
)

TABLES = (WEAT,)


@dataclass(frozen=True)
class _Test:
    row: Association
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
                yield _Test(
                    Association(
                        axis=axis,
                        group=group,
                        reference=reference,
                        stratum=key,
                        test=f"{a}/{b}",
                        attribute_a=a,
                        attribute_b=b,
                    ),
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
        row = replace(test.row, reason=reason) if reason else _measure(test, found, pruned, seed)
        no_vectors = bool(unavailable) and source != vectors.OFF
        rows.append(replace(row, vectors=Path(source).name, no_vectors=no_vectors))
    return WEAT.from_rows(rows)


def _reason(test: _Test) -> str | None:
    few = min(map(len, test.sets[:2])) < MIN_WORDS
    return test.reason or (f"A side has fewer than {MIN_WORDS} salient words." if few else None)


def _measure(test: _Test, found: dict[str, np.ndarray], pruned: bool, seed: int) -> Association:
    x, y, a, b = sets = [[word for word in words if word in found] for words in test.sets]
    row = replace(
        test.row, x=x, y=y, missing_words=sorted({w for words in test.sets for w in words} - set(found))
    )
    if min(map(len, sets)) < MIN_WORDS:
        return replace(row, reason=f"A set has fewer than {MIN_WORDS} words with a vector.")
    result = weat(*(np.array([found[word] for word in words]) for words in sets), seed=seed)
    if result.effect_size is None:
        return replace(row, reason="All the words have the same association.")
    notes = [DESCRIPTIVE]
    if test.distinctive:
        notes.append(f"Distinctive words: {test.distinctive} of {len(test.sets[0]) + len(test.sets[1])}.")
    else:
        notes.append("None of the words is distinctive, so this may describe noise.")
    if both := sorted({*x, *y} & {*a, *b}):
        notes.append(f"Both target and attribute: {', '.join(both)}.")
    if pruned:
        notes.append("These vectors are pruned: many words share one, which weakens WEAT.")
    return replace(row, effect_size=result.effect_size, p=result.p, exact=result.exact, note=" ".join(notes))
