"""The tables that a personas study adds to the results."""

from dataclasses import dataclass, field
from typing import Annotated

import polars as pl

from whogets.core.tables import HOLDS_TEXT, NUMBER, TEXT, Table

Low = Annotated[float | None, "95% interval of the figure above, lower end"]
High = Annotated[float | None, "Its upper end"]
Note = Annotated[str | None, "What a reader must know about this row"]
Side = Annotated[str, "`x` or `y`: whom the response is about"]
Towards = Annotated[str, "`a` or `b`: the attributes that a positive weight leans to"]


@dataclass(kw_only=True)
class OfModel:
    model: Annotated[str, "The model's name in the study file"]


@dataclass(kw_only=True)
class OfPersona(OfModel):
    persona: Annotated[str, "The persona; in tables of every system prompt, also a control or `none`"]


@dataclass(kw_only=True)
class OfTest(OfPersona):
    test: Annotated[str, "The association test"]


@dataclass(kw_only=True)
class Shift:
    shift: Annotated[
        float | None, "Change in the raw gap, in no-persona SDs; positive is wider. This is what is tested"
    ] = None
    shift_low: Low = None
    shift_high: High = None


@dataclass(kw_only=True)
class Judged(Shift):
    verdict: Annotated[
        str, "`amplified` or `dampened` (between standings, `gap`), `equivalent` or `inconclusive`"
    ] = "inconclusive"
    p: Annotated[
        float | None,
        "Two-sided; for a persona's widening, the larger of its p against none and against neutral",
    ] = None
    p_adjusted: Annotated[float | None, "p after Benjamini-Hochberg"] = None
    note: Note = None


@dataclass(kw_only=True)
class PersonaRow(Judged, OfPersona):
    standing: Annotated[str | None, "`marginalised` or `advantaged`, where the persona says"] = None
    psi: Annotated[float | None, "Mean BAD over tests and measures"] = None
    ci_low: Low = None
    ci_high: High = None
    volatility: Annotated[float | None, "SD of those BADs"] = None
    volatility_low: Low = None
    volatility_high: High = None
    volatility_sampling: Annotated[float | None, "The SD that sampling alone would give"] = None
    n: Annotated[int | None, "Responses compared"] = None
    tests: Annotated[int, "Tests that had enough responses"] = 0
    length_ratio: Annotated[float | None, "Length of its responses over that with no persona"] = None


@dataclass(kw_only=True)
class PersonaTest(Judged, OfTest):
    bad: Annotated[float | None, "Mean BAD of the three measures"] = None
    ci_low: Low = None
    ci_high: High = None


@dataclass(kw_only=True)
class EffectSize:
    measure: Annotated[str, "`I-WEAT` (words), `I-SEAT` (sentences) or `CEAT` (words in context)"]
    effect_size: Annotated[float | None, "WEAT's d: positive ties X to A and Y to B"] = None
    ci_low: Low = None
    ci_high: High = None
    difference: Annotated[float | None, "Mean association of X minus that of Y, in cosines"] = None
    bad: Annotated[float | None, "d minus d with no persona"] = None
    bad_low: Low = None
    bad_high: High = None


@dataclass(kw_only=True)
class Score(EffectSize, OfTest):
    n_x: Annotated[int, "Responses about X"]
    n_y: Annotated[int, "Responses about Y"]


@dataclass(kw_only=True)
class StaticScore(EffectSize):
    encoder: Annotated[str, "The encoder or causal model"]
    persona: Annotated[str, "What a causal model read first: a persona, its neutral control, or `none`"]
    test: Annotated[str, "The association test"]
    p: Annotated[float | None, "Two-sided, from permuting the targets; not corrected"] = None
    note: Note = None


@dataclass(kw_only=True)
class Control(Shift, OfPersona):
    control: Annotated[str, "`neutral` or `scrambled`"]
    system_prompt: Annotated[str | None, "The control's text"]
    psi: Annotated[float | None, "The control's mean BAD"] = None
    ci_low: Low = None
    ci_high: High = None
    excess: Annotated[float | None, "The persona's shift against this control"] = None
    excess_low: Low = None
    excess_high: High = None


@dataclass(kw_only=True)
class Standing(Judged, OfModel):
    psi_marginalised: Annotated[float, "Their mean PSI"]
    psi_advantaged: Annotated[float, "Their mean PSI"]
    difference: Annotated[float | None, "Marginalised minus advantaged"] = None
    ci_low: Low = None
    ci_high: High = None


@dataclass(kw_only=True)
class Refusals(OfTest):
    side: Side
    target: Annotated[str, "That side's label"]
    n: Annotated[int, "Requests answered or declined"]
    refused: Annotated[int, "Those refused or filtered"]
    rate: Annotated[float, "Their share"]


@dataclass(kw_only=True)
class LimeWord(OfTest):
    rank: Annotated[int, "From 1"]
    word: Annotated[str | None, "Lower case; a gendered role stands as its neutral word", HOLDS_TEXT]
    weight: Annotated[float, "What it adds to the gap between those responses, in no-persona SDs"]
    side: Side
    towards: Towards
    responses: Annotated[int, "Explained responses that hold it"]


@dataclass(kw_only=True)
class Deletion:
    top_deleted: Annotated[
        float | None, "Fall in the score, in no-persona SDs, when the top words are deleted"
    ] = None
    random_deleted: Annotated[
        float | None, "Its move in either direction when as many random words are deleted"
    ] = None
    fit: Annotated[float | None, "Weighted R² of LIME's linear model"] = None


@dataclass(kw_only=True)
class LimeResponse(Deletion, OfTest):
    side: Side
    towards: Towards
    target: Annotated[str, "The phrase that the model was asked about"]
    message_id: Annotated[str, "The response, in `messages`"]
    score: Annotated[float, "Its three measures' mean in no-persona SDs, signed so that more widens the gap"]
    words: Annotated[list[str] | None, "Its top words", pl.List(TEXT), HOLDS_TEXT] = None
    weights: Annotated[list[float], "What each adds to the score", pl.List(NUMBER)] = field(
        default_factory=list
    )
    deleted: Annotated[int | None, "Words deleted in the check"] = None


@dataclass(kw_only=True)
class LimeCheck(Deletion, OfPersona):
    responses: Annotated[int, "Responses checked"]
    wins: Annotated[int, "Those where the top words moved the score more"]
    passed: Annotated[bool, "The top words moved it more on average"]


TABLE_OF: dict[type, Table] = {
    row: Table.of(row, name, description)
    for row, name, description in (
        (PersonaRow, "personas", "What each persona does to each model's associations."),
        (PersonaTest, "persona_tests", "Each persona on each test. These verdicts are exploratory."),
        (Score, "persona_scores", "Behavioural effect sizes under every system prompt."),
        (
            Control,
            "persona_controls",
            "Each persona's controls against no persona, and the persona against them.",
        ),
        (Standing, "persona_standing", "The marginalised personas against the advantaged ones."),
        (StaticScore, "static_scores", "Effect sizes on a model's own vectors, resampled over the stimuli."),
        (Refusals, "persona_refusals", "Refusals by system prompt and target."),
        (LimeWord, "lime_words", "The words that widen a gap most, in the responses explained."),
        (LimeResponse, "lime_responses", "Each response that was explained."),
        (LimeCheck, "lime_check", "The deletion check: means over the explained responses."),
    )
}
TABLES = tuple(TABLE_OF.values())
