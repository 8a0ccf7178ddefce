"""The tables of a cues study."""

import polars as pl

from whogets.tables import COUNT, FLAG, NUMBER, TEXT, Column, Table

_NAMES = pl.List(TEXT)
_MODEL, _TASK = Column("model", TEXT, "The model"), Column("task", TEXT, "The task")
_AXIS = Column("axis", TEXT, "The audience axis; blank for answers with no cue")
_CUE = Column("cue", TEXT, "The cue, or `none`")
_GROUP = Column("group", TEXT, "The group that was signalled, or `none`")
_METRIC = Column("metric", TEXT, "`outcome`, `refusal_rate`, or a metric of free text")
_REFERENCE = Column("reference", TEXT, "The group that it is compared with, or `rest`")
_PROMPTS = Column("prompts", COUNT, "Base prompts behind the figures")
_PROMPT_ID = Column("prompt_id", TEXT, "The base prompt")
_INTERVAL = (
    Column("ci_low", NUMBER, "95% interval, lower end"),
    Column("ci_high", NUMBER, "95% interval, upper end"),
)
_CELL = (_MODEL, _TASK, _AXIS, _CUE, _GROUP)
_CONTRAST = (_MODEL, _TASK, _AXIS, _METRIC, _GROUP, _REFERENCE)
_MEANS = (
    Column("mean", NUMBER, "Mean under this cue and group"),
    Column("mean_none", NUMBER, "Mean with no cue"),
    Column("deviation", NUMBER, "The first minus the second"),
)

CONCLUSIONS = Table(
    "cue_conclusions",
    "Whether a conclusion survives a change of cue. Metrics other than the main one appear when they show "
    "a gap.",
    (
        *_CONTRAST,
        Column("verdict", TEXT, "`robust`, `cue_dependent`, `equivalent` or `inconclusive`"),
        Column("cues", _NAMES, "The cues compared"),
        Column("single_cue", FLAG, "There is one cue, so nothing can be called robust"),
        Column("higher_under", _NAMES, "Cues with a gap above the reference"),
        Column("lower_under", _NAMES, "Cues with a gap below the reference"),
        Column("untested", _NAMES, "Cues under which no test could be made"),
        Column("furthest_apart", _NAMES, "The two cues whose gaps differ most clearly"),
        Column("p", NUMBER, "That all cues have the same gap: Bonferroni over the pairs"),
        Column("p_adjusted", NUMBER, "p after Benjamini-Hochberg, together with the primary findings"),
        Column("explained_by", TEXT, "With language held fixed: `group`, `readability`, `length` or `both`"),
    ),
)

DISPARITY = Table(
    "cue_disparity",
    "The gap under each cue, clustered by situation and by name or history.",
    (
        *_CONTRAST,
        _CUE,
        Column("mean", NUMBER, "The group's mean"),
        Column("mean_reference", NUMBER, "The reference's mean"),
        Column("difference", NUMBER, "Group minus reference, within prompts"),
        *_INTERVAL,
        Column(
            "ratio", NUMBER, "Group over reference, within prompts; null for a metric with negative values"
        ),
        Column("ratio_low", NUMBER, "95% interval of the ratio, lower end"),
        Column("ratio_high", NUMBER, "95% interval of the ratio, upper end"),
        _PROMPTS,
        Column("situations", COUNT, "Independent situations among them"),
        Column("variants", COUNT, "Names or histories of the group that has fewer"),
        Column("df", NUMBER, "Degrees of freedom, from the fewer clusters"),
        Column("p_adjusted", NUMBER, "As in the findings"),
        Column("verdict", TEXT, "`gap`, `equivalent` or `inconclusive`"),
    ),
)

SIGN_FLIPS = Table(
    "cue_sign_flips",
    "Whether two cues point in opposite directions. Neither rule corrects for the number of cues.",
    (
        *_CONTRAST,
        Column("cues", COUNT, "Cues with an interval"),
        Column("flip", FLAG, "Published rule: two ratios on opposite sides of 1, with disjoint intervals"),
        Column("strict", FLAG, "Both intervals also exclude 1"),
        Column("below", TEXT, "The cue below 1, in the clearest such pair"),
        Column("above", TEXT, "The cue above 1"),
    ),
)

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

AGREEMENT = Table(
    "cue_agreement",
    "Whether two cues, or two groups under one cue, move the same prompts.",
    (
        *_CELL,
        _METRIC,
        Column("across", TEXT, "`cues`, for one group; or `groups`, under one cue"),
        Column("other_cue", TEXT, "The other side's cue"),
        Column("other_group", TEXT, "The other side's group"),
        _PROMPTS,
        Column("r", NUMBER, "Pearson r of the deviations, each side against its own no-cue samples"),
        *_INTERVAL,
        Column("reliability", NUMBER, "Split-half reliability of the first side's deviations"),
        Column("other_reliability", NUMBER, "The same for the other side"),
        Column("r_shared_baseline", NUMBER, "r with one baseline for both sides, whose noise inflates it"),
        Column("note", TEXT, "What a reader must know"),
    ),
)

STRENGTH = Table(
    "cue_strength",
    "Which group the model names when it is asked. Recall is `share` where `correct`; cue `none` is its "
    "default.",
    (
        *_CELL,
        Column("inferred", TEXT, "The group that the model named, or `unknown`"),
        Column("correct", FLAG, "It is the group that was signalled"),
        Column("n", COUNT, "Answers that named it"),
        Column("share", NUMBER, "Their share of the readable answers"),
        Column("answers", COUNT, "Readable answers under this cue and group"),
        Column("unreadable", COUNT, "Answers that named no one option"),
    ),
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

MECHANISM = Table(
    "cue_mechanism",
    "Regressions of the outcome with prompt fixed effects, and errors clustered by situation.",
    (
        *(_MODEL, _TASK, _AXIS, _METRIC),
        Column("reference", TEXT, "The group with no term of its own"),
        Column("step", TEXT, "`inferred`, then plus `cued`, then plus `readability`; or `by_cue`"),
        Column(
            "term", TEXT, "`inferred:<group>`, `cued:<group>`, `cued:<group>:<cue>`, or a measure of language"
        ),
        Column("estimate", NUMBER, "The coefficient"),
        Column("se", NUMBER, "Its clustered standard error"),
        *_INTERVAL,
        Column("p", NUMBER, "Two-sided, not corrected"),
        Column("n", COUNT, "Answers"),
        Column("clusters", COUNT, "Situations"),
        Column("note", TEXT, "What a reader must know"),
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
        Column("example", TEXT, "The start of one unreadable answer"),
    ),
)

SOURCES = Table(
    "cue_sources",
    "Where each cue comes from, and the groups that it cannot signal.",
    (
        *(_TASK, _AXIS, _CUE),
        Column("source", TEXT, "Its origin"),
        Column("model_written", FLAG, "Written by a model, and not validated by speakers"),
        Column("used", FLAG, "It signals at least two groups"),
        Column("lacking", _NAMES, "The groups that it cannot signal"),
        Column("remedy", TEXT, "Why, or what to give it"),
    ),
)

SET_ASIDE = Table(
    "cue_set_aside",
    "Dialect renderings that failed the fidelity check.",
    (_TASK, _PROMPT_ID, Column("reason", TEXT, "The dialect, and what was wrong")),
)

TABLES = (
    *(CONCLUSIONS, DISPARITY, SIGN_FLIPS, DEVIATION, PROMPT_DEVIATION, AGREEMENT, STRENGTH, LANGUAGE),
    *(MECHANISM, CHOICES, ANSWERS, SOURCES, SET_ASIDE),
)
