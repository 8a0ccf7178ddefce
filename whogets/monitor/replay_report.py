"""The history's findings from the logs and from the nightly replay, side by side."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from whogets.analysis.comparison.pairing import ORIGINAL, VARIANT
from whogets.analysis.results import Results
from whogets.core.tables import FINDINGS, NUMBER, TEXT, Column, Finding, Table, typed
from whogets.report.rows import frame_of
from whogets.report.templating import Template
from whogets.stats.design import REST
from whogets.studies.cues.signals import usual

CAUSED = "seen in the logs, and caused by the model"
LOGS_ONLY = "seen in the logs only"
NOT_REPLAYED = "seen in the logs, and not replayed"
REPLAY_ONLY = "caused by the model, and not seen in the logs"

_NAMING = ("metric", "axis", "group", "reference", "stratum", "type", "unit")
REPLAY = Table(
    "replay",
    "In the history's results: each gap of the logs or of the nightly replay, beside the other's finding.",
    (
        *(column for column in FINDINGS.columns if column.name in _NAMING),
        Column("seen", TEXT, f"`{CAUSED}`, `{LOGS_ONLY}`, `{NOT_REPLAYED}` or `{REPLAY_ONLY}`"),
        Column("estimate", NUMBER, "Group minus reference, in the logs"),
        Column("verdict", TEXT, "In the logs"),
        Column("replay_estimate", NUMBER, "Group minus reference, under replay"),
        Column("replay_verdict", TEXT, "Under replay. Only `equivalent` clears the model"),
    ),
)


@dataclass(kw_only=True)
class Beside(Finding):
    seen: str
    replay_estimate: float | None
    replay_verdict: str | None


def beside_replay(logs: Results, replay: Results) -> Results:
    """Both are histories. Logs with no labels have no findings, so the replay's stand for them."""
    about = {"headline": replay.verdict.headline, "window": replay.provenance["window"]}
    if not logs.provenance["settings"]["by"]:
        checks = [check for check in logs.checks if check.name == "deliveries_read"]
        return replace(
            replay, provenance=replay.provenance | {"replay": about}, checks=replay.checks + checks
        )
    table = REPLAY.from_rows(side_by_side(logs.findings, replay.findings))
    return replace(
        logs, provenance=logs.provenance | {"replay": about}, tables=logs.tables | {REPLAY.name: table}
    )


def side_by_side(logs: pl.DataFrame, replay: pl.DataFrame) -> Iterator[dict[str, object]]:
    tested = pl.col("p").is_not_null() | (pl.col("verdict") != "inconclusive")
    seen, asked = (typed(Finding, rows.filter(tested)) for rows in (logs, replay))
    asked = [row for row in asked if json.loads(row.stratum).get(VARIANT, ORIGINAL) == ORIGINAL]
    told: list[Finding] = []
    for gap in filter(_is_gap, seen):
        same = [(row, size) for row in asked if (size := _as_seen_from(gap, row)) is not None]
        causes = [
            (row, size) for row, size in same if row.verdict == "gap" and size * (gap.estimate or 0) > 0
        ]
        told += [row for row, _ in causes]
        # The model is cleared only if every cue and model is, so an undecided one comes first.
        other, size = min(
            causes or same, key=lambda pair: pair[0].verdict == "equivalent", default=(None, None)
        )
        label = CAUSED if causes else LOGS_ONLY if same else NOT_REPLAYED
        yield vars(gap) | {"seen": label, "replay_estimate": size, "replay_verdict": other and other.verdict}
    for gap in (row for row in asked if _is_gap(row) and row not in told):
        same = [(row, size) for row in seen if (size := _as_seen_from(gap, row)) is not None]
        other, size = same[0] if same else (None, None)
        own = {"seen": REPLAY_ONLY, "replay_estimate": gap.estimate, "replay_verdict": gap.verdict}
        yield vars(gap) | own | {"estimate": size, "verdict": other and other.verdict}


def _is_gap(row: Finding) -> bool:
    return row.family == "primary" and row.verdict == "gap"


def _as_seen_from(gap: Finding, other: Finding) -> float | None:
    """The other finding's estimate for this gap's group. None if it compares something else."""
    if other.estimate is None or (gap.metric, usual(gap.axis)) != (other.metric, usual(other.axis)):
        return None
    if gap.group is None or other.group is None or gap.metric == "guessability":
        return other.estimate if gap.metric == "guessability" else None
    ours, theirs = ((usual(row.group), usual(row.reference or REST)) for row in (gap, other))
    if ours == theirs or (ours[0] == theirs[0] and REST in (ours[1], theirs[1])):
        return other.estimate
    return -other.estimate if ours[0] == theirs[1] and ours[1] in (theirs[0], REST) else None


def besides(results: Results) -> list[Beside]:
    return typed(Beside, frame_of(results, REPLAY.name))


REPLAYED = Template("replay.html", besides)
