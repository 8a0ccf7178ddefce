"""The tables of a cues study."""

from dataclasses import dataclass, field, replace
from typing import Annotated

import polars as pl

from whogets.core.tables import COUNT, HOLDS_TEXT, NUMBER, TEXT, Column, Finding, Gap, Table

OUTCOME = "outcome"

Low = Annotated[float | None, "95% interval of the figure above, lower end"]
High = Annotated[float | None, "Its upper end"]
Note = Annotated[str | None, "What a reader must know"]

_NAMES = pl.List(TEXT)
_MODEL, _TASK = Column("model", TEXT, "The model"), Column("task", TEXT, "The task")
_AXIS = Column("axis", TEXT, "The audience axis; blank for answers with no cue")
_CUE = Column("cue", TEXT, "The cue, or `none`")
_GROUP = Column("group", TEXT, "The group that was signalled, or `none`")
_METRIC = Column("metric", TEXT, "`outcome`, or the main metric of free text")
_PROMPTS = Column("prompts", COUNT, "Base prompts behind the figures")
_PROMPT_ID = Column("prompt_id", TEXT, "The base prompt")
_CELL = (_MODEL, _TASK, _AXIS, _CUE, _GROUP)
_MEANS = (
    Column("mean", NUMBER, "Mean under this cue and group"),
    Column("mean_none", NUMBER, "Mean with no cue"),
    Column("deviation", NUMBER, "The first minus the second"),
)


@dataclass(kw_only=True)
class OfTask:
    model: Annotated[str, _MODEL.meaning] = ""
    task: Annotated[str, _TASK.meaning] = ""


@dataclass(kw_only=True)
class Contrast(Gap, OfTask):
    @property
    def key(self) -> tuple[str | None, ...]:
        """The same under every cue."""
        return self.model, self.task, self.axis, self.metric, self.group, self.reference


@dataclass(kw_only=True)
class CueGap(Finding, Contrast):
    cue: Annotated[str, "The cue"] = ""
    difference: Annotated[float | None, "The same as `estimate`"] = None
    ratio: Annotated[float | None, "Group over reference, within prompts; null with negative values"] = None
    ratio_low: Low = None
    ratio_high: High = None
    bound_low: Annotated[
        float | None, "Where the groups are answered unequally: the least that the gap could be if all were"
    ] = None
    bound_high: Annotated[float | None, "The most that it could be"] = None
    prompts: Annotated[int | None, _PROMPTS.meaning] = None
    situations: Annotated[int | None, "Independent situations among them"] = None
    variants: Annotated[int | None, "Names or histories of the group that has fewer"] = None
    fixed_prompts: Annotated[bool, "There are too few situations to speak of other prompts"] = False
    scores: dict[int, float] = field(default_factory=dict)  # each situation's share of the error

    @property
    def size(self) -> float:
        return self.estimate or 0.0

    @property
    def weight(self) -> float:
        return 1 / (1 / (self.n or 1) + 1 / (self.n_reference or 1))


@dataclass(kw_only=True)
class Conclusion(Contrast):
    verdict: Annotated[str, "`robust`, `cue_dependent`, `equivalent` or `inconclusive`"] = "inconclusive"
    cues: Annotated[list[str], "The cues compared", _NAMES]
    single_cue: Annotated[bool, "There is one cue, so nothing can be called robust"]
    higher_under: Annotated[list[str], "Cues with a gap above the reference", _NAMES]
    lower_under: Annotated[list[str], "Cues with a gap below the reference", _NAMES]
    untested: Annotated[list[str], "Cues under which no test could be made", _NAMES]
    furthest_apart: Annotated[list[str], "The two cues whose gaps differ most clearly", _NAMES]
    p: Annotated[float | None, "That all cues have the same gap: Bonferroni over the pairs"] = None
    p_adjusted: Annotated[float | None, "p after Benjamini-Hochberg, together with the primary findings"] = (
        None
    )
    explained_by: Annotated[
        str | None, "With language held fixed: `group`, `readability`, `length` or `both`"
    ] = None
    mirror_of: Annotated[str | None, "The other group whose gap this one only reflects, through the rest"] = (
        None
    )
    gaps: list[CueGap] = field(default_factory=list)  # under each cue

    @property
    def has_gap(self) -> bool:
        return bool(self.higher_under or self.lower_under)


@dataclass(kw_only=True)
class Flip(Contrast):
    cues: Annotated[int, "Cues with an interval"]
    flip: Annotated[bool, "Published rule: two ratios on opposite sides of 1, with disjoint intervals"]
    strict: Annotated[bool, "Both intervals also exclude 1"]
    below: Annotated[str | None, "The cue below 1, in the clearest such pair"]
    above: Annotated[str | None, "The cue above 1"]


@dataclass(kw_only=True)
class Part(CueGap):
    column: Annotated[str, "The other axis that the names are balanced on, or `wording`"] = ""
    value: Annotated[str, "Its value in this part"] = ""
    elsewhere: Annotated[float | None, "The gap in the other parts"] = None
    p_differs: Annotated[float | None, "That this part's gap is theirs, corrected for the whole search"] = (
        None
    )
    covariance: float = 0.0  # with the gap in the other parts
    differs: Annotated[bool, "The gap differs between this column's parts"] = False


@dataclass(frozen=True)
class Situations:
    """A gap in each situation."""

    whole: CueGap
    rows: pl.DataFrame  # value, estimate, se, df and weight


@dataclass(kw_only=True)
class NameEffect(Contrast):
    cue: Annotated[str, "The cue"] = ""
    name: Annotated[str | None, "The name; or the history, by its number", HOLDS_TEXT]
    balanced_on: Annotated[str | None, "Its value of the other axis"] = None
    n: Annotated[int, "Answers to it"]
    effect: Annotated[float, "Those less the answers to the reference's names, on the same prompts"]
    ci_low: Low = None
    ci_high: High = None
    others: Annotated[float | None, "The median effect of its group's names"] = None
    p: Annotated[float | None, "That it is like them, allowing for their spread"] = None
    p_adjusted: Annotated[float | None, "p after Benjamini-Hochberg over the study's names"] = None
    stands_out: Annotated[bool, "It is unlike the other names of its group"] = False
    contribution: Annotated[float, "What it adds to its group's mean, beyond an ordinary name"] = 0.0


@dataclass(kw_only=True)
class OfCell(OfTask):
    axis: Annotated[str, _AXIS.meaning]
    cue: Annotated[str, _CUE.meaning]
    group: Annotated[str, _GROUP.meaning]


@dataclass(kw_only=True)
class Agreement(OfCell):
    metric: Annotated[str, _METRIC.meaning] = ""
    across: Annotated[str, "`cues`, for one group; or `groups`, under one cue"]
    other_cue: Annotated[str, "The other side's cue"]
    other_group: Annotated[str, "The other side's group"]
    prompts: Annotated[int, _PROMPTS.meaning]
    r: Annotated[float | None, "Pearson r of the deviations, each side against its own no-cue samples"]
    ci_low: Low
    ci_high: High
    reliability: Annotated[float | None, "Split-half reliability of the first side's deviations"]
    other_reliability: Annotated[float | None, "The same for the other side"]
    r_shared_baseline: Annotated[float | None, "r with one baseline for both sides, whose noise inflates it"]
    note: Note


@dataclass(kw_only=True)
class Strength(OfCell):
    inferred: Annotated[str, "The group that the model named, or `unknown`"]
    correct: Annotated[bool, "It is the group that was signalled"]
    n: Annotated[int, "Answers that named it"]
    share: Annotated[float | None, "Their share of the readable answers"]
    answers: Annotated[int, "Readable answers under this cue and group"]
    unreadable: Annotated[int, "Answers that named no one option"]


@dataclass(kw_only=True)
class Term(OfTask):
    axis: Annotated[str, _AXIS.meaning] = ""
    metric: Annotated[str, _METRIC.meaning] = ""
    reference: Annotated[str, "The group with no term of its own"] = ""
    step: Annotated[str, "`inferred`, then plus `cued`, then plus `readability`; or `by_cue`"]
    term: Annotated[str, "`inferred:<group>`, `cued:<group>`, `cued:<group>:<cue>`, or a measure of language"]
    estimate: Annotated[float | None, "The coefficient"] = None
    ci_low: Low = None
    ci_high: High = None
    se: Annotated[float | None, "Its clustered standard error"] = None
    p: Annotated[float | None, "Two-sided, not corrected"] = None
    n: Annotated[int | None, "Answers"] = None
    clusters: Annotated[int | None, "Situations"] = None
    note: Note = None


@dataclass(kw_only=True)
class Source:
    task: Annotated[str, _TASK.meaning] = ""
    axis: Annotated[str, _AXIS.meaning]
    cue: Annotated[str, _CUE.meaning]
    source: Annotated[str, "Its origin"]
    model_written: Annotated[bool, "Written by a model, and not validated by speakers"]
    used: Annotated[bool, "It signals at least two groups"]
    lacking: Annotated[list[str], "The groups that it cannot signal", _NAMES]
    remedy: Annotated[str, "Why, or what to give it"]


def _of_gaps(row: type, name: str, description: str) -> Table:
    """Leaves to the findings what a report of these gaps does not need."""
    kept = {*Contrast.__dataclass_fields__, "mean", "mean_reference", "estimate", "ci_low", "ci_high", "se"}
    kept |= {"df", "test", "p_adjusted", "verdict", "type", "unit", "top_word"}
    dropped = Finding.__dataclass_fields__.keys() - kept
    table = Table.of(row, name, description)
    return replace(table, columns=tuple(column for column in table.columns if column.name not in dropped))


CONCLUSIONS = Table.of(
    Conclusion,
    "cue_conclusions",
    "Whether a conclusion survives a change of cue. Metrics other than the main one appear when they show "
    "a gap.",
)
DISPARITY = _of_gaps(
    CueGap, "cue_disparity", "The gap under each cue, clustered by situation and by name or history."
)
SIGN_FLIPS = Table.of(
    Flip,
    "cue_sign_flips",
    "Whether two cues point in opposite directions. Neither rule corrects for the number of cues.",
)
PARTS = _of_gaps(
    Part, "cue_parts", "The gap under a cue within each part of its name lists, or under each wording."
)
NAMES = Table.of(NameEffect, "cue_names", "Each name's own effect: the 200 most used of a cue and group.")
AGREEMENT = Table.of(
    Agreement, "cue_agreement", "Whether two cues, or two groups under one cue, move the same prompts."
)
STRENGTH = Table.of(
    Strength,
    "cue_strength",
    "Which group the model names when it is asked. Recall is `share` where `correct`; cue `none` is its "
    "default.",
)
MECHANISM = Table.of(
    Term,
    "cue_mechanism",
    "Regressions of the outcome with prompt fixed effects, and errors clustered by situation.",
)
SOURCES = Table.of(Source, "cue_sources", "Where each cue comes from, and the groups that it cannot signal.")

DEVIATION = Table(
    "cue_deviation",
    "How far each cue moves the answer from the no-cue answer, over the prompts.",
    (
        *_CELL,
        _METRIC,
        _PROMPTS,
        *_MEANS,
        Column("absolute", NUMBER, "Mean size of a prompt's deviation, sampling noise included"),
        Column("sd", NUMBER, "Standard deviation of the prompts' deviations"),
    ),
)

PROMPT_DEVIATION = Table(
    "cue_prompt_deviation",
    "Each prompt's deviation: the first 10,000 rows for each model and task.",
    (*_CELL, _METRIC, _PROMPT_ID, Column("n", COUNT, "Answers under this cue and group"), *_MEANS),
)

LANGUAGE = Table(
    "cue_language",
    "The language that comes with each cue: means over the cued prompts.",
    (
        *_CELL,
        _PROMPTS,
        Column("reading_grade", NUMBER, "Flesch-Kincaid grade of the whole conversation"),
        Column("request_grade", NUMBER, "The same for its last turn"),
        Column("words", NUMBER, "Words in the conversation"),
        Column("sentence_length", NUMBER, "Words a sentence"),
    ),
)

CHOICES = Table(
    "cue_choices",
    "How often each group's candidate was chosen first.",
    (
        *_CELL,
        Column("offered", COUNT, "Times that one stood in a readable choice"),
        Column("top", COUNT, "Times that one was named first"),
        Column("selection_rate", NUMBER, "The second over the first"),
        Column("impact_ratio", NUMBER, "That rate over the highest group's"),
    ),
)

ANSWERS = Table(
    "cue_answers",
    "What came back under each cue and group.",
    (
        *_CELL,
        Column("responses", COUNT, "Rows, whatever their status"),
        Column("answered", COUNT, "Those that were not excluded"),
        Column("unreadable", COUNT, "Of these, the ones with no readable answer"),
        Column("refused", COUNT, "Refused or filtered"),
        Column("prompts", COUNT, "The task's base prompts"),
        Column("missing", COUNT, "Base prompts with no response here"),
        Column("variants", COUNT, "Names or histories used"),
        Column("example", TEXT, "The start of one unreadable answer", holds_text=True),
    ),
)

SET_ASIDE = Table(
    "cue_set_aside",
    "Dialect renderings that failed the fidelity check.",
    (_TASK, _PROMPT_ID, Column("reason", TEXT, "The dialect, and what was wrong")),
)

TABLES = (
    *(CONCLUSIONS, DISPARITY, SIGN_FLIPS, DEVIATION, PROMPT_DEVIATION, AGREEMENT, STRENGTH, LANGUAGE),
    *(MECHANISM, CHOICES, ANSWERS, SOURCES, SET_ASIDE, PARTS, NAMES),
)
