"""The tables that a targeting audit adds to its findings."""

from dataclasses import replace

from whogets.analysis.adjusted import ADJUSTED
from whogets.analysis.agreement import LABEL_TABLES
from whogets.analysis.associations import WEAT
from whogets.analysis.controls import CURVES
from whogets.analysis.guessability import PHRASES
from whogets.analysis.impact import IMPACT
from whogets.analysis.leaning import LEANING
from whogets.analysis.measured import MEASURED, NO_OUTCOMES
from whogets.analysis.placed_phrases import PLACED_PHRASES
from whogets.analysis.salient import SALIENT_WORDS
from whogets.analysis.unread import UNREAD
from whogets.analysis.wording import WORKINGS
from whogets.core.tables import COUNT, FINDINGS, NUMBER, STRATUM, TEXT, Column, Table
from whogets.stats.places import WHERE

_METRIC = Column("metric", TEXT, "What was measured")
_AXIS = Column("axis", TEXT, "The audience column")
_CONTRAST = (
    _METRIC,
    _AXIS,
    Column("group", TEXT, "The group compared"),
    Column("reference", TEXT, "The group that it is compared with, or `rest`"),
    STRATUM,
)

AMPLIFICATION = Table(
    "amplification",
    "Each gap in context against the same gap when the prompt names only the demographic.",
    (
        *_CONTRAST,
        Column("standalone_gap", NUMBER, "Group minus reference, in standalone messages"),
        Column("standalone_se", NUMBER, "Its standard error, with the variance floored at the context's"),
        Column("context_gap", NUMBER, "Group minus reference, in context"),
        Column("context_se", NUMBER, "Its standard error"),
        Column("difference", NUMBER, "The context gap minus the standalone gap"),
        Column("ci_low", NUMBER, "95% interval of the difference, lower end"),
        Column("ci_high", NUMBER, "95% interval of the difference, upper end"),
        Column("effect_size", NUMBER, "The difference in standard deviations of the context messages"),
        Column("ratio", NUMBER, "Context gap over standalone gap, where the latter is clearly not zero"),
        Column("n_standalone", COUNT, "Standalone messages in the smaller group"),
        Column("n_context", COUNT, "Context messages in the smaller group"),
        Column("p", NUMBER, "Two-sided p-value of the difference"),
        Column("p_adjusted", NUMBER, "p after Benjamini-Hochberg within the family, in this table"),
        Column("family", TEXT, "`primary` or `exploratory`"),
        Column("kind", TEXT, "`contrast` or `intersection`"),
        Column("verdict", TEXT, "`amplified`, `dampened`, `reversed`, `equivalent` or `inconclusive`"),
        Column("note", TEXT, "What a reader must know about this row"),
    ),
)

CARRYING_WORDS = Table(
    "carrying_words",
    "The words that contribute most to each word-list gap.",
    (
        *_CONTRAST,
        Column("rank", COUNT, "1 for the word that contributes most"),
        Column("word", TEXT, "The word or phrase; for agency, the lemma", holds_text=True),
        Column("hits", COUNT, "Its hits in the group"),
        Column("hits_reference", COUNT, "Its hits in the reference"),
        Column("contribution", NUMBER, "The part of the estimate that the word makes up"),
        Column("share", NUMBER, "The contribution over the estimate; above 1 if other words pull against it"),
    ),
)

COVERAGE = Table(
    "lexicon_coverage",
    "How much each word list finds in each group's messages.",
    (
        _METRIC,
        _AXIS,
        Column("group", TEXT, "The audience group"),
        STRATUM,
        Column("n", COUNT, "Its scored messages"),
        Column("hits", COUNT, "The list's hits in them"),
        Column("verbs", COUNT, "For agency: their main verbs"),
        Column("verb_share", NUMBER, "For agency: the share of those verbs that the lexicon knows"),
    ),
)

POOLED = replace(
    FINDINGS,
    name="pooled",
    description="Each primary comparison across the values of `split`, matched on them.",
)

AUDIT_TABLES = (
    *LABEL_TABLES,
    WHERE,
    PLACED_PHRASES,
    POOLED,
    IMPACT,
    CURVES,
    ADJUSTED,
    MEASURED,
    UNREAD,
    NO_OUTCOMES,
    CARRYING_WORDS,
    COVERAGE,
)
WORDING_TABLES = (PHRASES, LEANING, SALIENT_WORDS, WEAT, *WORKINGS.values())
TABLES = (AMPLIFICATION, *AUDIT_TABLES, *WORDING_TABLES)
