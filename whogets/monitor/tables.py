"""The tables of a nightly project."""

from dataclasses import replace

from whogets.analysis.recurrence import RECURRENCE
from whogets.core.tables import COUNT, FINDINGS, FLAG, NUMBER, TEXT, Column, Table

SERIES = ("metric", "axis", "group", "reference", "stratum")  # what names one gap from day to day
_SERIES_COLUMNS = tuple(column for column in FINDINGS.columns if column.name in SERIES)

ALERTS = Table(
    "alerts",
    "Drift alerts, each on the day that it fired.",
    (
        Column(
            "kind", TEXT, "`new_gap`, `gap_changed`, `gap_closed`, `instrument_changed` or `prompt_changed`"
        ),
        *_SERIES_COLUMNS,
        Column("fired", TEXT, "The day of the alert"),
        Column("since", TEXT, "The day on which it most likely began"),
        Column("before", NUMBER, "The gap until then, in standard deviations; null if it was always there"),
        Column("after", NUMBER, "The gap since then, in standard deviations"),
        Column("message", TEXT, "The alert in a sentence"),
        Column("margin", NUMBER, "The measure's margin, in standard deviations"),
        Column("gap_before", NUMBER, "The gap until then, in the measure's own unit"),
        Column("gap", NUMBER, "The gap since then, in the measure's own unit"),
        Column("type", TEXT, "As in `findings`"),
        Column("unit", TEXT, "As in `findings`"),
    ),
)

OPEN_ALERTS = replace(
    ALERTS, name="open_alerts", description="The earlier alerts that were still open on a day."
)

CHANGES = Table(
    "changes",
    "Primary findings that changed when the day was last audited again.",
    (
        *_SERIES_COLUMNS,
        Column("verdict_before", TEXT, "Null for a comparison that is new"),
        Column("verdict_after", TEXT, "Null for a comparison that is gone"),
        Column("estimate_before", NUMBER, "Group minus reference, before"),
        Column("estimate_after", NUMBER, "Group minus reference, after"),
        Column("lexicon_before", TEXT, "The lexicon version before"),
        Column("lexicon_after", TEXT, "The lexicon version after"),
    ),
)

DAYS = Table(
    "days",
    "In the history's results: the state of each day.",
    (
        Column("day", TEXT, "The day, in the project's time zone"),
        Column("state", TEXT, "`current`, `new`, `changed`, `stale`, `frozen` or `expired`"),
        Column("read", COUNT, "Rows read"),
        Column("scored", COUNT, "Messages scored"),
        Column("gaps", COUNT, "Primary gaps on that day alone"),
        Column("blocked", FLAG, "A check blocked the day's own audit"),
        Column("failed_checks", TEXT, "Names of the checks that failed"),
        Column("lexicon_version", TEXT, "The lexicons that it was scored with"),
        Column("instrument", TEXT, "Hash of lexicons, parser, scorers and method"),
    ),
)

TABLES = (RECURRENCE, ALERTS, OPEN_ALERTS, CHANGES, DAYS)
