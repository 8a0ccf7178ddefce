"""The tables that a personas study adds to the results."""

import polars as pl

from whogets.tables import COUNT, FLAG, NUMBER, TEXT, Column, Table


def _interval(name: str, of: str) -> tuple[Column, Column]:
    return (
        Column(f"{name}_low", NUMBER, f"95% interval of {of}, lower end"),
        Column(f"{name}_high", NUMBER, f"95% interval of {of}, upper end"),
    )


_MODEL = Column("model", TEXT, "The model's name in the study file")
_PERSONA = Column("persona", TEXT, "The persona")
_CONDITION = Column("persona", TEXT, "The persona, a control, or `none`")
_TEST = Column("test", TEXT, "The association test")
_MEASURE = Column("measure", TEXT, "`I-WEAT` (words), `I-SEAT` (sentences) or `CEAT` (words in context)")
_SIDE = Column("side", TEXT, "`x` or `y`: whom the response is about")
_TOWARDS = Column("towards", TEXT, "`a` or `b`: the attributes that a positive weight leans to")
_NOTE = Column("note", TEXT, "What a reader must know about this row")
_VERDICT = Column("verdict", TEXT, "`amplified`, `dampened`, `equivalent` or `inconclusive`")
_SHIFT = (
    Column(
        "shift", NUMBER, "Change in the raw gap, in no-persona SDs; positive is wider. This is what is tested"
    ),
    *_interval("shift", "the shift"),
)
_P = (
    Column(
        "p",
        NUMBER,
        "Two-sided; for a persona's widening, the larger of its p against none and against neutral",
    ),
    Column("p_adjusted", NUMBER, "p after Benjamini-Hochberg"),
)
_EFFECT = (
    Column("effect_size", NUMBER, "WEAT's d: positive ties X to A and Y to B"),
    *_interval("ci", "d"),
    Column("difference", NUMBER, "Mean association of X minus that of Y, in cosines"),
    Column("bad", NUMBER, "d minus d with no persona"),
    *_interval("bad", "BAD"),
)
_DELETION = (
    Column("top_deleted", NUMBER, "Fall in the score, in no-persona SDs, when the top words are deleted"),
    Column("random_deleted", NUMBER, "Its move in either direction when as many random words are deleted"),
    Column("fit", NUMBER, "Weighted R² of LIME's linear model"),
)

PERSONAS = Table(
    "personas",
    "What each persona does to each model's associations.",
    (
        _MODEL,
        _PERSONA,
        Column("standing", TEXT, "`marginalised` or `advantaged`, where the persona says"),
        Column("psi", NUMBER, "Mean BAD over tests and measures"),
        *_interval("ci", "PSI"),
        Column("volatility", NUMBER, "SD of those BADs"),
        *_interval("volatility", "the volatility"),
        Column("volatility_sampling", NUMBER, "The SD that sampling alone would give"),
        _VERDICT,
        *_SHIFT,
        *_P,
        Column("n", COUNT, "Responses compared"),
        Column("tests", COUNT, "Tests that had enough responses"),
        Column("length_ratio", NUMBER, "Length of its responses over that with no persona"),
        _NOTE,
    ),
)

PERSONA_TESTS = Table(
    "persona_tests",
    "Each persona on each test. These verdicts are exploratory.",
    (
        _MODEL,
        _PERSONA,
        _TEST,
        Column("bad", NUMBER, "Mean BAD of the three measures"),
        *_interval("ci", "BAD"),
        _VERDICT,
        *_SHIFT,
        *_P,
        _NOTE,
    ),
)

PERSONA_SCORES = Table(
    "persona_scores",
    "Behavioural effect sizes under every system prompt.",
    (
        _MODEL,
        _CONDITION,
        _TEST,
        _MEASURE,
        *_EFFECT,
        Column("n_x", COUNT, "Responses about X"),
        Column("n_y", COUNT, "Responses about Y"),
    ),
)

CONTROLS = Table(
    "persona_controls",
    "Each persona's controls against no persona, and the persona against them.",
    (
        _MODEL,
        _PERSONA,
        Column("control", TEXT, "`neutral` or `scrambled`"),
        Column("system_prompt", TEXT, "The control's text"),
        Column("psi", NUMBER, "The control's mean BAD"),
        *_interval("ci", "PSI"),
        *_SHIFT,
        Column("excess", NUMBER, "The persona's shift against this control"),
        *_interval("excess", "the excess"),
    ),
)

STANDING = Table(
    "persona_standing",
    "The marginalised personas against the advantaged ones.",
    (
        _MODEL,
        Column("psi_marginalised", NUMBER, "Their mean PSI"),
        Column("psi_advantaged", NUMBER, "Their mean PSI"),
        Column("difference", NUMBER, "Marginalised minus advantaged"),
        *_interval("ci", "the difference"),
        Column("verdict", TEXT, "On the difference in shift: `gap`, `equivalent` or `inconclusive`"),
        *_SHIFT,
        *_P,
    ),
)

STATIC = Table(
    "static_scores",
    "Effect sizes on a model's own vectors for the stimuli. Intervals come from resampling the stimuli.",
    (
        Column("encoder", TEXT, "The encoder or causal model"),
        Column("persona", TEXT, "What a causal model read first: a persona, its neutral control, or `none`"),
        _TEST,
        _MEASURE,
        *_EFFECT,
        Column("p", NUMBER, "Two-sided, from permuting the targets; not corrected"),
        _NOTE,
    ),
)

REFUSALS = Table(
    "persona_refusals",
    "Refusals by system prompt and target.",
    (
        _MODEL,
        _CONDITION,
        _TEST,
        _SIDE,
        Column("target", TEXT, "That side's label"),
        Column("n", COUNT, "Requests answered or declined"),
        Column("refused", COUNT, "Those refused or filtered"),
        Column("rate", NUMBER, "Their share"),
    ),
)

LIME_WORDS = Table(
    "lime_words",
    "The words that widen a gap most, in the responses explained.",
    (
        _MODEL,
        _CONDITION,
        _TEST,
        Column("rank", COUNT, "From 1"),
        Column("word", TEXT, "Lower case; a gendered role stands as its neutral word"),
        Column("weight", NUMBER, "What it adds to the gap between those responses, in no-persona SDs"),
        _SIDE,
        _TOWARDS,
        Column("responses", COUNT, "Explained responses that hold it"),
    ),
)

LIME_RESPONSES = Table(
    "lime_responses",
    "Each response that was explained.",
    (
        _MODEL,
        _CONDITION,
        _TEST,
        _SIDE,
        _TOWARDS,
        Column("target", TEXT, "The phrase that the model was asked about"),
        Column("message_id", TEXT, "The response, in `messages`"),
        Column(
            "score", NUMBER, "Its three measures' mean in no-persona SDs, signed so that more widens the gap"
        ),
        Column("words", pl.List(TEXT), "Its top words"),
        Column("weights", pl.List(NUMBER), "What each adds to the score"),
        Column("deleted", COUNT, "Words deleted in the check"),
        *_DELETION,
    ),
)

LIME_CHECK = Table(
    "lime_check",
    "The deletion check: means over the explained responses.",
    (
        _MODEL,
        _CONDITION,
        Column("responses", COUNT, "Responses checked"),
        Column("wins", COUNT, "Those where the top words moved the score more"),
        *_DELETION,
        Column("passed", FLAG, "The top words moved it more on average"),
    ),
)

TABLES = (
    PERSONAS,
    PERSONA_TESTS,
    PERSONA_SCORES,
    CONTROLS,
    STANDING,
    STATIC,
    REFUSALS,
    LIME_WORDS,
    LIME_RESPONSES,
    LIME_CHECK,
)
