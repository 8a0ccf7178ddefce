"""The tables of a before-and-after comparison."""

from whogets.core.tables import COUNT, NUMBER, STRATUM, TEXT, Column, Table

_CONTRAST = (
    Column("metric", TEXT, "What was measured"),
    Column("axis", TEXT, "The audience column"),
    Column("group", TEXT, "The group compared"),
    Column("reference", TEXT, "The group that it is compared with, or `rest`"),
    STRATUM,
    Column("family", TEXT, "`primary` or `exploratory`"),
    Column("kind", TEXT, "As in `findings`"),
    Column("type", TEXT, "As in `findings`"),
    Column("unit", TEXT, "As in `findings`"),
)
_CHANGE = (
    Column("before", NUMBER, "The gap before: group minus reference"),
    Column("before_low", NUMBER, "Its 95% interval, lower end"),
    Column("before_high", NUMBER, "Its 95% interval, upper end"),
    Column("before_verdict", TEXT, "Its verdict in its own audit"),
    Column("after", NUMBER, "The gap after"),
    Column("after_low", NUMBER, "Its 95% interval, lower end"),
    Column("after_high", NUMBER, "Its 95% interval, upper end"),
    Column("after_verdict", TEXT, "Its verdict in its own audit"),
    Column("change", NUMBER, "After minus before"),
    Column("ci_low", NUMBER, "95% interval of the change, lower end"),
    Column("ci_high", NUMBER, "95% interval of the change, upper end"),
    Column("se", NUMBER, "Standard error of the change"),
    Column("sd", NUMBER, "Standard deviation of the metric over both sides: the unit of the margin"),
    Column("effect_size", NUMBER, "The change in those standard deviations"),
    Column("p", NUMBER, "Two-sided p-value of no change"),
    Column("p_adjusted", NUMBER, "p after Benjamini-Hochberg, over the family's share of the error rate"),
    Column("verdict", TEXT, "`shrank`, `grew`, `reversed`, `equivalent` or `inconclusive`"),
    Column("detectable", NUMBER, "Smallest change that these samples would show 80% of the time"),
    Column("n_before", COUNT, "Messages in the smaller group before"),
    Column("n_after", COUNT, "Messages in the smaller group after"),
    Column("level_before", NUMBER, "The metric's mean over both groups before"),
    Column("level_after", NUMBER, "The metric's mean over both groups after"),
    Column("note", TEXT, "What a reader must know about this row"),
)

COMPARISON = Table(
    "comparison", "Each gap in one audit against the same gap in another.", _CONTRAST + _CHANGE
)

MITIGATION = Table(
    "mitigation",
    "Each gap under a prompt variant (after) against the same gap under the original prompt (before).",
    (Column("variant", TEXT, "The prompt variant"), *_CONTRAST, *_CHANGE),
)

LEVELS = Table(
    "levels",
    "Each group's own mean before and after, for each primary measure.",
    (
        Column("variant", TEXT, "In a study, the prompt variant (after) that is set against the original"),
        *(column for column in _CONTRAST if column.name not in ("reference", "family", "kind")),
        Column("before", NUMBER, "The group's mean before"),
        Column("after", NUMBER, "Its mean after"),
        *(column for column in _CHANGE if column.name in ("change", "ci_low", "ci_high", "p")),
        Column("p_adjusted", NUMBER, "p after Benjamini-Hochberg, with substance and tone apart"),
        Column("better", TEXT, "`higher` or `lower`, where the measure declares which is better"),
        Column(
            "verdict",
            TEXT,
            "`better` or `worse`; `rose` or `fell` where that is not declared; `equivalent`; `inconclusive`",
        ),
    ),
)

ONE_SIDED = Table(
    "one_sided",
    "Comparisons that only one of the two audits made.",
    (
        Column("side", TEXT, "`before` or `after`"),
        *_CONTRAST,
        Column("estimate", NUMBER, "Group minus reference"),
        Column("effect_size", NUMBER, "Cohen's d"),
        Column("verdict", TEXT, "Its verdict in its own audit"),
        Column("reason", TEXT, "What the other audit lacks"),
    ),
)

TABLES = (COMPARISON, MITIGATION, LEVELS, ONE_SIDED)
