"""The first screen: is anything wrong, who got what, since when, how sure we are, and what to do."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from whogets.analysis.results import Results
from whogets.analysis.unread import in_words, remedy
from whogets.analysis.verdict import State
from whogets.report.blocks import (
    Block,
    Bullets,
    Callout,
    Details,
    Heading,
    Inline,
    Link,
    Paragraph,
    Strong,
    Tone,
    plain,
    with_commands,
)
from whogets.report.naming import aside, capitalised, counted, listing
from whogets.report.outline import Outline
from whogets.report.recommendations import Advice
from whogets.report.rows import primary, setting

QUALITY_TITLE = "Data quality"
SURENESS = Heading("How sure")
ADVICE_SHOWN = 3
TONES: dict[State, Tone] = {
    "differs": "gap",
    "may_matter": "lead",
    "clear": "clear",
    "undecided": "unsure",
    "blocked": "blocked",
}


def headline(results: Results, outline: Outline) -> list[Block]:
    verdict = results.verdict
    if results.blocked:
        reasons = " ".join(check.detail for check in results.checks if check.blocks)
        return [
            Callout("blocked", verdict.headline, f"It does not clear the model. {reasons}"),
            *_unread(results),
        ]
    own, *findings = outline.opening(results)
    box = Callout(TONES[verdict.state], verdict.headline, gist(own, verdict.headline))
    if verdict.state == "blocked":
        return [box, *findings, *_unread(results), *_steps(outline.advice(results))]
    return [
        box,
        *findings,
        *_unread(results),
        SURENESS,
        *_sureness(results),
        *_steps(outline.advice(results)),
    ]


def gist(opening: Block, headline: str = "") -> str:
    """What an outline's first block adds to the verdict's headline."""
    assert isinstance(opening, Callout | Paragraph)
    title = opening.title if isinstance(opening, Callout) and opening.title not in headline else ""
    return f"{title} {plain(opening.text)}".strip()


def _unread(results: Results) -> Iterator[Block]:
    table = results.tables.get("unread", pl.DataFrame())
    if len(table) and len(blocking := table.filter("blocks_clear")):
        yield Heading("What was not read")
        yield Bullets([capitalised(f"{told}.") for told in in_words(blocking)])
        yield Paragraph(with_commands(remedy(blocking)))


def _sureness(results: Results) -> Iterator[Block]:
    verdict = results.verdict
    if len(primary(results)):
        yield Paragraph(_tally(results))
    if failed := [check.name.replace("_", " ") for check in results.checks if not check.passed]:
        warnings: list[Inline] = [
            Strong("Read with care: "),
            f"{counted(len(failed), 'data warning')} ({listing(failed, 5)}). ",
        ]
        yield Paragraph([*warnings, "See ", Link("data quality", QUALITY_TITLE), "."], quiet=True)
    checked = Paragraph([Strong("Checked: "), " ".join(verdict.checked)])
    if verdict.state == "clear":  # it claims no more than this
        yield checked
    if verdict.not_checked:
        yield Paragraph([Strong("Not checked: "), " ".join(verdict.not_checked)])
    if verdict.checked and verdict.state != "clear":
        yield Details("What was checked", [checked])


def _tally(results: Results) -> str:
    rows = primary(results).filter(pl.col("applies").fill_null(True))
    verdicts, beyond = Counter(rows["verdict"]), rows["beyond_margin"].sum()
    gaps, alike, undecided = (verdicts[name] for name in ("gap", "equivalent", "inconclusive"))
    if undecided == len(rows) > 1:
        return f"All {undecided:,} main comparisons are undecided."
    paper = setting(results, "method") == "paper"
    assurance = (
        "by the published method, which lets chance through"
        if paper
        else "that chance is unlikely to explain"
    )
    mattering = aside(f"{beyond:,} beyond the margin, the least that matters" * bool(beyond))
    parts = [
        gaps and f"{gaps:,} {'shows' if gaps == 1 else 'show'} a gap {assurance}{mattering}",
        alike and f"{alike:,} {'shows' if alike == 1 else 'show'} no difference that matters",
        undecided and f"{undecided:,} {'is' if undecided == 1 else 'are'} undecided",
    ]
    return f"Of {counted(len(rows), 'main comparison')}, {listing([part for part in parts if part])}."


def _steps(advice: list[Advice]) -> list[Block]:
    blocks: list[Block] = [Heading("What to do"), *advice[:ADVICE_SHOWN]] if advice else []
    if more := advice[ADVICE_SHOWN:]:
        blocks.append(Details(counted(len(more), "more step"), more))
    return blocks
