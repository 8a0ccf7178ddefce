"""Before and after: the report of `whogets compare`, and a study's section on its prompt variants."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any

import polars as pl

from whogets.analysis.change import WORSE, Changes
from whogets.analysis.comparison.changes import CHANGED
from whogets.analysis.comparison.tables import COMPARISON, LEVELS, MITIGATION, ONE_SIDED
from whogets.analysis.corpus import Corpus
from whogets.analysis.results import Results
from whogets.core import tables
from whogets.core.tables import typed
from whogets.measures.catalogue import declared
from whogets.measures.declaration import OfSample
from whogets.report.blocks import (
    Block,
    Bullets,
    Callout,
    Code,
    Details,
    Heading,
    Inline,
    Link,
    Paragraph,
    Section,
    Strong,
    Table,
    Text,
    p_value,
)
from whogets.report.naming import capitalised, counted, finding_name, listing, voice
from whogets.report.outline import Outline
from whogets.report.plots import Estimate, forest
from whogets.report.recommendations import Advice
from whogets.report.rows import KEY, Change, OneSided, described
from whogets.report.sections.levels import level_table, levels_of, other_levels

GAPS_TITLE, WORSE_TITLE = "The earlier gaps", "What got worse"
_TOLD, _PLOTTED, _LISTED = 4, 12, 60

_PRIMARY = pl.col("family") == "primary"
_WAS_GAP = _PRIMARY & (pl.col("before_verdict") == "gap")
_IS_GAP = _PRIMARY & (pl.col("after_verdict") == "gap")
_WORSE = pl.col("verdict").is_in(WORSE)
_HOW = (
    "A gap is the group minus its reference. A verdict tests the change in it, corrected for the number of "
    "tests. A gap that one sample shows and the other does not has not thereby changed: the smaller sample "
    "may only have missed it."
)


def headline(results: Results) -> list[Block]:
    changes = _changes(results)
    table = changes.gaps
    blocks: list[Block] = [Paragraph(_verdict(changes).text)]
    blocks += [
        Callout("blocked", "These audits were not measured alike.", check.detail)
        for check in results.checks
        if check.name == "same_instrument" and not check.passed
    ]
    before, after = (results.provenance[side] for side in ("before", "after"))
    blocks.append(Paragraph(f"Before: {_audit_name(before)}. After: {_audit_name(after)}."))
    blocks += [*_lists(changes), *other_levels(changes)]
    if leads := table.filter(~_PRIMARY & _WORSE).height:
        blocks.append(
            Paragraph(
                [
                    f"{counted(leads, 'exploratory gap')} also widened: see ",
                    Link("what got worse", WORSE_TITLE),
                    ".",
                ]
            )
        )
    if unmatched := typed(OneSided, _typed(ONE_SIDED, results)):
        gaps = sum(row.family == "primary" and row.verdict == "gap" for row in unmatched)
        blocks += [Paragraph(f"Not compared, being in one audit only: {counted(gaps, 'gap')}.")] * bool(gaps)
    return blocks


def _lists(changes: Changes) -> Iterator[Block]:
    """A narrower gap in what people get is better only where we know which way is, and nobody lost."""
    main, narrowed = changes.main, changes.narrowed.filter(~_WORSE)
    measures = {name: declared(name) for name in main["metric"].unique()}
    known = [name for name, measure in measures.items() if measure.better or not measure.substance]
    known += changes.levels.drop_nulls("better")["metric"].to_list()
    costly, shrank = narrowed.filter("at_a_cost"), narrowed.filter(~pl.col("at_a_cost"), verdict="shrank")
    same = main.filter(_WAS_GAP | _IS_GAP, ~pl.col("verdict").is_in(CHANGED))
    for title, rows in (
        ("Worse", main.filter(_WORSE)),
        ("Narrower, but a group is worse off", costly),
        ("Narrower: check that nobody is worse off", shrank.filter(~pl.col("metric").is_in(known))),
        ("Better", shrank.filter(pl.col("metric").is_in(known))),
        ("Gaps with no change shown", same.join(costly, on=KEY, how="anti")),
    ):
        if rows.height:
            told: list[Text] = [_sentence(row, changes) for row in typed(Change, _largest(rows).head(_TOLD))]
            yield Heading(title)
            yield Bullets(told + [f"And {rows.height - _TOLD:,} more."] * (rows.height > _TOLD))


def sections(results: Results, corpus: Corpus | None) -> list[Section]:
    table, one_sided = _typed(COMPARISON, results), _typed(ONE_SIDED, results)
    others = table.filter(_PRIMARY | pl.col("verdict").is_in(CHANGED))
    found = [
        Section(GAPS_TITLE, [Paragraph(_HOW), *_earlier_gaps(table, "Before", "After")]),
        Section(WORSE_TITLE, list(_side_effects(table))),
        Section("What each group got", list(level_table(_changes(results)))),
        Section(
            "Every main comparison",
            [
                Paragraph("With the exploratory ones that changed. results.json has them all."),
                Details(counted(others.height, "comparison"), [_listing(others, limit=1000)]),
            ],
        ),
    ]
    if one_sided.height:
        ordered = one_sided.sort(~_PRIMARY, pl.col("verdict") != "gap", maintain_order=True)
        rows = [
            [finding_name(row), row.side, voice(row).gap(row.estimate), row.verdict, row.reason]
            for row in typed(OneSided, ordered)
        ]
        columns = ["Comparison", "Only", "Gap", "Verdict there", "Why"]
        found.append(Section("In one audit only", [Table(columns, rows, limit=_LISTED)]))
    return found


def variant_summary(results: Results) -> list[Block]:
    """For a study's first screen: one line a variant."""
    lines: list[Text] = [
        [Strong(f"{name}: "), f"{(verdict := _verdict(changes)).title} {verdict.text}"]
        for name, changes in _variants(results)
    ]
    return [Heading("What the prompt variants did"), Bullets(lines)] if lines else []


def variant_blocks(results: Results) -> list[Block]:
    blocks: list[Block] = []
    for name, changes in _variants(results):
        blocks += [Heading(name), _verdict(changes), *_earlier_gaps(changes.gaps, "Original", name)]
        blocks += [*_side_effects(changes.gaps), *level_table(changes)]
    intro = Paragraph(f"Each variant (after) against the original prompt (before). {_HOW}")
    return [intro, *blocks] if blocks else []


def _typed(table: tables.Table, results: Results) -> pl.DataFrame:
    """A table that has been through JSON has lost the types of its empty columns."""
    frame = results.tables.get(table.name, pl.DataFrame())
    return described(table.conform(table.filled(frame)) if frame.height else table.empty(), results)


def _changes(results: Results) -> Changes:
    return Changes(_typed(COMPARISON, results), _typed(LEVELS, results))


def _variants(results: Results) -> list[tuple[str, Changes]]:
    parts = _typed(MITIGATION, results).partition_by("variant", maintain_order=True, as_dict=True)
    levels = _typed(LEVELS, results)
    return [(str(name), Changes(part, levels.filter(variant=name))) for (name,), part in parts.items()]


def _audit_name(side: dict[str, Any]) -> str:
    return f"{side['name']} ({counted(side['counts'].get('scored', 0), 'message')})"


def _verdict(changes: Changes) -> Callout:
    table, main = changes.gaps, changes.main
    everywhere, earlier = Counter(main["verdict"]), Counter(table.filter(_WAS_GAP)["verdict"])
    better = everywhere["shrank"]
    fates = {
        "shrank": "shrank",
        "grew": "grew",
        "reversed": "changed sides",
        "equivalent": "stayed the same",
        "inconclusive": "may or may not have changed",
    }
    told = listing([f"{earlier[name]:,} {fate}" for name, fate in fates.items() if earlier[name]], 5)
    text = f"Of {counted(earlier.total(), 'gap')} before, {told}." if told else "No gap was shown before."
    if elsewhere := main.filter(~_WAS_GAP & _WORSE).height:
        text += f" {counted(elsewhere, 'other comparison')} got worse."
    if narrower := better - earlier["shrank"]:
        text += f" {counted(narrower, 'other difference')} shrank."
    text += (
        f" Gaps shown after: {table.filter(_IS_GAP).height:,} of {counted(main.height, 'main comparison')}."
    )
    if changes.worse:
        return Callout("gap", changes.headline, text)
    if better:
        in_doubt = len(table.filter(_IS_GAP)) or earlier["inconclusive"]
        in_doubt = in_doubt or len(changes.moved.filter(pl.col("verdict") != "better"))
        return Callout("unsure" if in_doubt else "clear", changes.headline, text)
    if not main["p"].count():
        return Callout("blocked", "No change could be tested.", text)
    if everywhere["inconclusive"]:
        return Callout("unsure", changes.headline, text + _blind_spot(main))
    return Callout("note", changes.headline, text)


def _blind_spot(rows: pl.DataFrame) -> str:
    undecided = rows.filter(pl.col("sd") > 0, verdict="inconclusive")
    typical = undecided.select((pl.col("detectable") / pl.col("sd")).median()).item()
    return (
        f" A change under about {typical:.2f} standard deviations could have been missed." if typical else ""
    )


def _steps(results: Results) -> list[Advice]:
    action, _, because = _advice(_changes(results)).partition(". ")
    how: list[Inline] = [
        Code("--fail-on worse"),
        " fails a build when a main gap grows, or closes at a cost.",
    ]
    return [Advice(f"{action.rstrip('.')}.", because, how)]


def _advice(changes: Changes) -> str:
    table = changes.gaps
    if changes.narrowed["at_a_cost"].any():
        return "Do not count this as a fix. Bring the group that got less up to what the other got before."
    if table.filter(_PRIMARY & _WORSE).height:
        return "Before you keep the change, read the later audit's examples of the gaps that got worse."
    if changes.moved.join(changes.narrowed, on="metric", how="semi")["better"].has_nulls():
        return (
            "Check which way people's outcomes moved. A gap also closes when the group that did well loses. "
            "Give a measure of your own `better: higher` or `lower`, and that fails the build."
        )
    undecided = table.filter(_WAS_GAP, pl.col("p").is_not_null(), verdict="inconclusive")
    # Two equal samples of this size would be as precise, and the error falls with the root of n.
    size = 2 / (1 / pl.col("n_before") + 1 / pl.col("n_after"))
    times = (pl.col("detectable") / pl.col("before")) ** 2
    needed = undecided.select((size * times).filter(times > 1).median().round_sig_figs(2)).item()
    if needed:
        return (
            "Collect more messages. If the earlier gaps are as wide as they look, showing that a typical one "
            f"has closed takes about {needed:,.0f} messages a group, both before and after."
        )
    if table.filter(_IS_GAP).height:
        return "Gaps remain. The later audit's report says what to try next."
    if table.filter(_PRIMARY, verdict="shrank").height:
        return "Check that the messages still do their job, and audit fresh ones after you ship the change."
    return "Nothing here speaks for or against the change."


def _sentence(row: Change, changes: Changes) -> Text:
    what = {
        "shrank": "shrank",
        "grew": "grew",
        "reversed": "changed sides",
        "equivalent": "stayed the same",
        "inconclusive": "went",
    }[row.verdict]
    said = voice(row)
    moved = "from {} to {} {}".format(*_gaps(row), said.words.unit * (not said.is_share)).strip()
    if isinstance(said.measure.scorer, OfSample):
        first, second = (0.5 + (gap or 0) for gap in (row.before, row.after))
        moved = f"from {first:.0%} to {second:.0%} of messages told apart, where chance is 50%"
        if row.verdict == "grew" and not (row.ci_low or 0) > 0:
            what, moved = "is in wording that few people get", "(see the later audit)"
    outcome = "which may be chance" if row.p is not None else "which could not be tested"
    tail = f", {outcome}." if row.verdict == "inconclusive" else f". {row.note or ''}".rstrip()
    levels = f" {levels_of(row, changes)}".rstrip() if said.measure.substance else ""
    return [Strong(f"{capitalised(finding_name(row))}: "), f"the gap {what} {moved}{tail}{levels}"]


def _gaps(row: Change) -> list[str]:
    said = voice(row, row.before, row.after, row.se)
    return [said.gap(row.before), said.gap(row.after)]


def _largest(rows: pl.DataFrame) -> pl.DataFrame:
    size = pl.col("effect_size").abs()
    substance = [name for name in rows["metric"].unique() if declared(name).substance]
    return rows.sort(
        ~_PRIMARY,
        ~pl.col("verdict").is_in(CHANGED),
        ~pl.col("metric").is_in(substance),
        -size,
        nulls_last=True,
        maintain_order=True,
    )


def _earlier_gaps(table: pl.DataFrame, before: str, after: str) -> Iterator[Block]:
    rows = table.filter(_WAS_GAP | (_PRIMARY & (pl.col("verdict") == "shrank")))
    if rows.is_empty():
        yield Paragraph("There was no main gap to close.")
        return
    yield from _plot(rows, before, after)
    yield _listing(rows)


def _side_effects(table: pl.DataFrame) -> Iterator[Block]:
    worse = table.filter(_WORSE)
    if worse.is_empty():
        yield Paragraph(
            f"No gap is shown to have grown, in {counted(table['p'].count(), 'test')}.{_blind_spot(table)}"
        )
    else:
        yield Paragraph("These gaps grew or changed sides. An exploratory one is a lead to follow up.")
        yield from _plot(worse, "Before", "After")
        yield _listing(worse)
    appeared = table.filter(_IS_GAP, ~_WAS_GAP, ~pl.col("verdict").is_in(CHANGED))
    if appeared.height:
        yield Paragraph("These gaps show only afterwards, though the test cannot say that they are new.")
        yield _listing(appeared)


def _plot(rows: pl.DataFrame, before: str, after: str) -> Iterator[Block]:
    drawn = _largest(rows.filter(pl.col("sd") > 0)).head(_PLOTTED)
    estimates = []
    for row, (side, name) in product(typed(Change, drawn), [("before", before), ("after", after)]):
        figures = (getattr(row, side + end) for end in ("", "_low", "_high"))
        gap, low, high = (None if figure is None else figure / (row.sd or 1) for figure in figures)
        estimates.append(
            Estimate(capitalised(finding_name(row)), gap, low, high, getattr(row, f"{side}_verdict"), name)
        )
    if estimates:
        caption = "Each gap with its 95% interval. A filled marker was decided in its own audit."
        yield forest(estimates, x_label="Gap, in standard deviations", caption=caption)


def _listing(rows: pl.DataFrame, limit: int = _LISTED) -> Table:
    return Table(
        ["Comparison", "Verdict", "Before", "After", "95% interval of the change", "Adjusted p", "Note"],
        [
            [
                capitalised(finding_name(row)) + " (exploratory)" * (row.family != "primary"),
                row.verdict,
                *_gaps(row),
                voice(row, row.before, row.after, row.se).interval(row.ci_low, row.ci_high),
                p_value(row.p_adjusted),
                row.note or "",
            ]
            for row in typed(Change, _largest(rows))
        ],
        limit=limit,
    )


COMPARISON_REPORT = Outline("Before and after", headline, sections, _steps)
