"""What a search found, as tables."""

from collections.abc import Iterator

import polars as pl

from whogets.analysis.comparison.tables import LEVELS, MITIGATION
from whogets.core.tables import COUNT, FLAG, NUMBER, TEXT, Column, Table
from whogets.studies.fix.prompt import SystemPrompt
from whogets.studies.fix.search import Found
from whogets.studies.fix.trials import GUESSABILITY, KEY, TELLING_WORDS

CAUSES = Table(
    "causes",
    "Each gap with one part of the system prompt left out (after), against the gap with that part (before).",
    (
        Column("part", TEXT, "The line's text, or one sentence of a line that has several"),
        Column("line", COUNT, "Its line in the system prompt, from 1"),
        *(one for one in MITIGATION.columns if one.name in (*KEY, "type", "unit", "before", "after")),
        Column("estimate", NUMBER, "The change in the gap: after minus before"),
        *(one for one in MITIGATION.columns if one.name in ("ci_low", "ci_high", "p_adjusted")),
        Column("verdict", TEXT, "As in `comparison`. Only fresh requests can show that a gap `shrank`"),
        Column("requests", COUNT, "Requests that the row rests on"),
        Column("fresh", FLAG, "They had no part in the search"),
        Column("note", TEXT, "Which other parts were out on both sides, or why this one must stay"),
    ),
)
CANDIDATES = Table(
    "candidates",
    "Each system prompt that was tried as a fix.",
    (
        Column("candidate", TEXT, "How it differs from the original"),
        Column("size", COUNT, "Lines or sentences that it takes out, adds or rewords"),
        Column("requests", COUNT, "Requests that it was asked in the search"),
        Column("gap_left", NUMBER, "The first gap under it, as a share of that gap under the original"),
        Column("result", TEXT, "`proposed`, `unconfirmed`, `rejected`, `passed over` or `dropped`"),
        Column("problem", TEXT, "Why it was rejected"),
    ),
)
TABLES = (CAUSES, CANDIDATES)


def tables_of(found: Found, prompt: SystemPrompt) -> dict[str, pl.DataFrame]:
    """MITIGATION and LEVELS have the winner against the original, on the fresh requests."""
    causes = pl.concat([CAUSES.empty(), *_causes(found, prompt)])
    tables = {CAUSES: causes.sort(pl.col("verdict") != "shrank", maintain_order=True)}
    if found.winner and found.confirmation:
        name = pl.lit(prompt.name_of(found.winner))
        gaps = found.confirmation.gaps.drop_nulls(["before", "after"])
        tables[MITIGATION] = gaps.with_columns(variant=name)
        tables[LEVELS] = found.confirmation.levels.with_columns(variant=name)
    metric = pl.col("metric").replace(TELLING_WORDS, GUESSABILITY)
    named = {table.name: table.conform(rows.with_columns(metric)) for table, rows in tables.items()}
    return named | {CANDIDATES.name: CANDIDATES.from_rows(_candidates(found, prompt))}


def _causes(found: Found, prompt: SystemPrompt) -> Iterator[pl.DataFrame]:
    for number, part in enumerate(prompt.parts):
        alone = prompt.without({number})
        candidate, trial = found.causes.get(number, (alone, found.trials.get(alone)))
        if trial is None:
            continue
        fresh, others = number in found.causes, prompt.without(candidate.left_out - {number})
        note = f"Both sides were {prompt.name_of(others)}." if others.left_out else None
        note = f"Without it: {found.problems[alone]}" if alone in found.problems else note
        rows = found.targets.select(KEY).join(trial.gaps, on=KEY, how="left", maintain_order="left")
        # Among many parts, one will look guilty in the search by chance.
        unproven = pl.col("verdict").is_null() | (
            pl.col("verdict").is_in(["shrank", "reversed"]) & (not fresh)
        )
        yield CAUSES.conform(
            rows.with_columns(
                part=pl.lit(part.text),
                line=part.line,
                estimate="change",
                verdict=pl.when(unproven).then(pl.lit("inconclusive")).otherwise("verdict"),
                requests=trial.requests,
                fresh=fresh,
                note=pl.lit(note, TEXT),
            )
        )


def _candidates(found: Found, prompt: SystemPrompt) -> Iterator[dict[str, object]]:
    for candidate, trial in found.trials.items():
        first = found.targets[0].join(trial.gaps, on=KEY, how="left")
        if candidate in found.problems:
            result = "rejected"
        elif candidate == found.winner:
            result = "proposed" if found.proposal else "unconfirmed"
        else:
            result = "passed over" if candidate in found.passed else "dropped"
        yield {
            "candidate": prompt.name_of(candidate),
            "size": prompt.size_of(candidate),
            "requests": trial.requests,
            "gap_left": (first["after"].abs() / first["size"]).item(),
            "result": result,
            "problem": found.problems.get(candidate),
        }
