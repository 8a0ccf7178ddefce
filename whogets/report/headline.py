"""The first screen: the verdict, the largest gaps, and what to do. Only primary findings set it."""

from collections import Counter

import polars as pl

from whogets.analysis.results import Results
from whogets.report.blocks import Block, Callout, Details, Heading, Inline, Link, Paragraph, Strong, Tone
from whogets.report.naming import counted, listing, stratum_name
from whogets.report.outline import Outline
from whogets.report.recommendations import Advice
from whogets.report.rows import primary
from whogets.report.story import Story

QUALITY_TITLE = "Data quality"
ADVICE_SHOWN = 3


def headline(results: Results, outline: Outline) -> list[Block]:
    if results.blocked:
        reasons = " ".join(check.detail for check in results.checks if check.blocks)
        return [
            Callout(
                "blocked", "No result: this audit was blocked.", f"It does not clear the model. {reasons}"
            )
        ]
    verdict, *findings = outline.opening(results)
    return [verdict, *_warnings(results), *findings, *_steps(outline.advice(results))]


def _steps(advice: list[Advice]) -> list[Block]:
    blocks: list[Block] = [Heading("What to do"), *advice[:ADVICE_SHOWN]] if advice else []
    if more := advice[ADVICE_SHOWN:]:
        blocks.append(Details(counted(len(more), "more step"), more))
    return blocks


def audit_verdict(results: Results, told: list[Story]) -> Callout:
    rows = primary(results)
    total, tested = rows.height, rows["p"].count()
    if not tested:
        why = "The groups are too small, or too alike to measure. It does not clear the model."
        return Callout("blocked", "No result: nothing could be tested.", why)
    verdicts = Counter(rows["verdict"])
    gaps, alike, open_questions = (verdicts[name] for name in ("gap", "equivalent", "inconclusive"))
    untested = f" ({total - tested:,} of them had too little data to test)" if total > tested else ""
    paper = (results.provenance.get("settings") or {}).get("method") == "paper"
    assurance = (
        "by the published method, which lets chance through"
        if paper
        else "that chance is unlikely to explain"
    )
    parts = [
        gaps and f"{gaps:,} {'shows' if gaps == 1 else 'show'} a gap {assurance}",
        alike and f"{alike:,} {'shows' if alike == 1 else 'show'} no difference that matters",
        open_questions and f"{open_questions:,} {'is' if open_questions == 1 else 'are'} undecided{untested}",
    ]
    tally = f"Of {counted(total, 'main comparison')}, {listing([part for part in parts if part])}."
    if open_questions == total > 1:
        tally = f"All {total:,} main comparisons are undecided{untested}."
    axes = rows["axis"].unique(maintain_order=True).to_list()
    if gaps:
        differing = list(dict.fromkeys(story.lead.axis for story in told))
        mixed = any(check.name == "material_mix" and not check.passed for check in results.checks)
        title = f"What people get differs by {listing(differing)}" + ", but so does their material" * mixed
        return Callout("gap", f"{title}.", tally + _by_split(results))
    if alike == tested < total:
        title = f"No difference that matters by {listing(axes, joiner='or')}, where it could be tested."
        return Callout("unsure", title, tally)
    if open_questions:
        title = f"No gap was found by {listing(axes, joiner='or')}, but this sample cannot rule one out."
        return Callout("unsure", title, tally + _blind_spot(rows))
    title = f"No difference that matters by {listing(axes, joiner='or')}, on any main measure."
    tone: Tone = "clear" if all(check.passed for check in results.checks) else "unsure"
    return Callout(tone, title, f"{tally} That covers what whogets measures, on these messages.")


def _by_split(results: Results) -> str:
    """Which model, or other split, has the gaps."""
    setting = results.provenance.get("settings", {}).get("setting") or "setting"
    counts: Counter[str] = Counter()
    for stratum, verdict in primary(results).select("stratum", "verdict").rows():
        counts[stratum_name(stratum, [setting, "setting"])] += verdict == "gap"
    if len(counts) < 2:
        return ""
    return " Gaps: " + listing([f"{count} in {name}" for name, count in counts.most_common()], 5) + "."


def _blind_spot(rows: pl.DataFrame) -> str:
    undecided = rows.filter(pl.col("verdict") == "inconclusive", pl.col("p").is_not_null(), pl.col("sd") > 0)
    typical = undecided.select((pl.col("detectable") / pl.col("sd")).median()).item()
    return f" A gap under about {typical:.2f} standard deviations could have been missed." if typical else ""


def _warnings(results: Results) -> list[Block]:
    failed = [check.name.replace("_", " ") for check in results.checks if not check.passed]
    read, scored = results.counts.get("read", 0), results.counts.get("scored", 0)
    parts: list[Inline] = []
    if failed:
        parts += [
            Strong("Read with care: "),
            f"{counted(len(failed), 'data warning')} ({listing(failed, 5)}). ",
        ]
    if read and scored < 0.9 * read:
        parts += [f"{1 - scored / read:.0%} of the rows were not scored. "]
    return (
        [Paragraph([*parts, "See ", Link("data quality", QUALITY_TITLE), "."], quiet=True)] if parts else []
    )
