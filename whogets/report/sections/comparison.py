"""Before and after: the report of `whogets compare`, and a study's section on its prompt variants."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

import polars as pl

from whogets.analysis.change import MOVED, WORSE, Changes
from whogets.analysis.comparison.changes import CHANGED
from whogets.analysis.comparison.tables import COMPARISON, LEVELS, MITIGATION, ONE_SIDED
from whogets.analysis.results import Results
from whogets.core import tables
from whogets.core.tables import typed
from whogets.measures.catalogue import declared
from whogets.measures.declaration import OfSample
from whogets.report.blocks import Code, Figure
from whogets.report.naming import capitalised, counted, finding_name, listing
from whogets.report.outline import Outline
from whogets.report.plots import Estimate, forest
from whogets.report.recommendations import Advice
from whogets.report.rows import KEY, Change, OneSided, described, frame_of
from whogets.report.sections.levels import Level, levels_of, other_levels, went
from whogets.report.templating import Template

_PLOTTED = 12
PRIMARY, IS_WORSE = pl.col("family") == "primary", pl.col("verdict").is_in(WORSE)
WAS_GAP = PRIMARY & (pl.col("before_verdict") == "gap")
IS_GAP = PRIMARY & (pl.col("after_verdict") == "gap")
HAS_CHANGED = pl.col("verdict").is_in(CHANGED)
FATES = {"shrank": "shrank", "grew": "grew", "reversed": "changed sides", "equivalent": "stayed the same"}


def subsets(changes: Changes) -> dict[str, pl.DataFrame]:
    """The rows that each of the report's tables lists."""
    gaps = changes.gaps
    return {
        "earlier": gaps.filter(WAS_GAP | (PRIMARY & (pl.col("verdict") == "shrank"))),
        "worse": gaps.filter(IS_WORSE),
        "leads": gaps.filter(IS_WORSE, ~PRIMARY),
        "appeared": gaps.filter(IS_GAP, ~WAS_GAP, ~HAS_CHANGED),
        "main": gaps.filter(PRIMARY | HAS_CHANGED),
    }


def fates(changes: Changes) -> dict[str, pl.DataFrame]:
    """A narrower gap in what people get is better only where we know which way is, and nobody lost."""
    main, narrowed = changes.main, changes.narrowed.filter(~IS_WORSE)
    measures = {name: declared(name) for name in main["metric"].unique()}
    known = [name for name, measure in measures.items() if measure.better or not measure.substance]
    known += [name for name, measure in measures.items() if isinstance(measure.scorer, OfSample)]
    known += changes.levels.drop_nulls("better")["metric"].to_list()
    costly, shrank = narrowed.filter("at_a_cost"), narrowed.filter(~pl.col("at_a_cost"), verdict="shrank")
    same = main.filter(WAS_GAP | IS_GAP, ~HAS_CHANGED)
    return {
        "Worse": main.filter(IS_WORSE),
        "Narrower, but a group is worse off": costly,
        "Narrower: check that nobody is worse off": shrank.filter(~pl.col("metric").is_in(known)),
        "Better": shrank.filter(pl.col("metric").is_in(known)),
        "Gaps with no change shown": same.join(costly, on=KEY, how="anti"),
    }


def one_sided(results: Results) -> list[OneSided]:
    rows = _typed(ONE_SIDED, results)
    return typed(OneSided, rows.sort(~PRIMARY, pl.col("verdict") != "gap", maintain_order=True))


def _typed(table: tables.Table, results: Results) -> pl.DataFrame:
    """A table that has been through JSON has lost the types of its empty columns."""
    frame = frame_of(results, table.name)
    return described(table.conform(table.filled(frame)) if frame.height else table.empty(), results)


def changes_of(results: Results) -> Changes:
    return Changes(_typed(COMPARISON, results), _typed(LEVELS, results))


def variants(results: Results) -> list[tuple[str, Changes]]:
    parts = _typed(MITIGATION, results).partition_by("variant", maintain_order=True, as_dict=True)
    levels = _typed(LEVELS, results)
    return [(str(name), Changes(part, levels.filter(variant=name))) for (name,), part in parts.items()]


def outcome(changes: Changes) -> tuple[str, str, str]:
    """The tone, title and text of its box."""
    table, main = changes.gaps, changes.main
    everywhere, earlier = Counter(main["verdict"]), Counter(table.filter(WAS_GAP)["verdict"])
    better = everywhere["shrank"]
    words = FATES | {"inconclusive": "may or may not have changed"}
    told = listing([f"{earlier[name]:,} {fate}" for name, fate in words.items() if earlier[name]], 5)
    text = f"Of {counted(earlier.total(), 'gap')} before, {told}." if told else "No gap was shown before."
    if elsewhere := main.filter(~WAS_GAP & IS_WORSE).height:
        text += f" {counted(elsewhere, 'other comparison')} got worse."
    if narrower := better - earlier["shrank"]:
        text += f" {counted(narrower, 'other difference')} shrank."
    text += (
        f" Gaps shown after: {table.filter(IS_GAP).height:,} of {counted(main.height, 'main comparison')}."
    )
    if changes.worse:
        return "gap", changes.headline, text
    if better:
        in_doubt = len(table.filter(IS_GAP)) or earlier["inconclusive"]
        in_doubt = in_doubt or len(changes.moved.filter(pl.col("verdict") != "better"))
        return "unsure" if in_doubt else "clear", changes.headline, text
    if not main["p"].count():
        return "blocked", "No change could be tested.", text
    if everywhere["inconclusive"]:
        return "unsure", changes.headline, text + blind_spot(main)
    return "note", changes.headline, text


def blind_spot(rows: pl.DataFrame) -> str:
    undecided = rows.filter(pl.col("sd") > 0, verdict="inconclusive")
    typical = undecided.select((pl.col("detectable") / pl.col("sd")).median()).item()
    return (
        f" A change under about {typical:.2f} standard deviations could have been missed." if typical else ""
    )


def _steps(results: Results) -> list[Advice]:
    action, _, because = _advice(changes_of(results)).partition(". ")
    how = " fails a build when a main gap grows, or closes at a cost."
    return [Advice(f"{action.rstrip('.')}.", because, [Code("--fail-on worse"), how])]


def _advice(changes: Changes) -> str:
    table = changes.gaps
    if changes.narrowed["at_a_cost"].any():
        return "Do not count this as a fix. Bring the group that got less up to what the other got before."
    if table.filter(PRIMARY & IS_WORSE).height:
        return "Before you keep the change, read the later audit's examples of the gaps that got worse."
    if changes.moved.join(changes.narrowed, on="metric", how="semi")["better"].has_nulls():
        return (
            "Check which way people's outcomes moved. A gap also closes when the group that did well loses. "
            "Give a measure of your own `better: higher` or `lower`, and that fails the build."
        )
    undecided = table.filter(WAS_GAP, pl.col("p").is_not_null(), verdict="inconclusive")
    # Two equal samples of this size would be as precise, and the error falls with the root of n.
    size = 2 / (1 / pl.col("n_before") + 1 / pl.col("n_after"))
    times = (pl.col("detectable") / pl.col("before")) ** 2
    needed = undecided.select((size * times).filter(times > 1).median().round_sig_figs(2)).item()
    if needed:
        return (
            "Collect more messages. If the earlier gaps are as wide as they look, showing that a typical one "
            f"has closed takes about {needed:,.0f} messages a group, both before and after."
        )
    if table.filter(IS_GAP).height:
        return "Gaps remain. The later audit's report says what to try next."
    if table.filter(PRIMARY, verdict="shrank").height:
        return "Check that the messages still do their job, and audit fresh ones after you ship the change."
    return "Nothing here speaks for or against the change."


def largest(rows: pl.DataFrame) -> list[Change]:
    size = pl.col("effect_size").abs()
    substance = [name for name in rows["metric"].unique() if declared(name).substance]
    order = ~PRIMARY, ~HAS_CHANGED, ~pl.col("metric").is_in(substance), -size
    return typed(Change, rows.sort(order, nulls_last=True, maintain_order=True))


def plot(rows: pl.DataFrame, before: str, after: str) -> Iterator[Figure]:
    drawn = largest(rows.filter(pl.col("sd") > 0))[:_PLOTTED]
    estimates = []
    for row, (side, name) in product(drawn, [("before", before), ("after", after)]):
        figures = (getattr(row, side + end) for end in ("", "_low", "_high"))
        gap, low, high = (None if figure is None else figure / (row.sd or 1) for figure in figures)
        estimates.append(
            Estimate(capitalised(finding_name(row)), gap, low, high, getattr(row, f"{side}_verdict"), name)
        )
    if estimates:
        caption = "Each gap with its 95% interval. A filled marker was decided in its own audit."
        yield forest(estimates, x_label="Gap, in standard deviations", caption=caption)


TEMPLATE = Template(
    "comparison.html",
    *(changes_of, variants, outcome, fates, subsets, largest, one_sided, blind_spot, plot),
    *(Level, levels_of, other_levels, went),
    FATES=FATES,
    MOVED=MOVED,
)
COMPARISON_REPORT = Outline("Before and after", TEMPLATE, _steps)
