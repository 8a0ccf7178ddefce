"""What to do next, each step drawn from this audit's own findings, the most pressing first."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from whogets.analysis.results import Results
from whogets.core.tables import REFUSAL_RATE, REFUSED_STATUSES
from whogets.report.blocks import Code, Inline, with_commands
from whogets.report.naming import capitalised, counted, distinct, listing, metric_name, quoted, stratum_name
from whogets.report.rows import primary, setting
from whogets.report.setup import Setup
from whogets.report.story import Story

THEN_COMPARE: list[Inline] = [
    Code("whogets compare BEFORE AFTER --out DIR"),
    " then tests whether it helped.",
]
_REFUSALS = Code(
    f'whogets sql --project DIR "SELECT prompt, text FROM messages WHERE status IN {REFUSED_STATUSES}"'
)


@dataclass(frozen=True)
class Advice:
    """A step, its grounds, and how to take it."""

    macro: ClassVar = "advice"
    action: str
    because: str
    how: list[Inline]


def recommendations(results: Results, told: list[Story]) -> list[Advice]:
    failed = {check.name: check.detail for check in results.checks if not check.passed}
    wording = [story for story in told if story.lead.metric != REFUSAL_RATE and not story.unchecked]
    setup = Setup(results)
    advice = [
        *_confounding(setup, failed, told),
        *_requests(setup, failed),
        *_markup(failed),
        *_refusals(told),
        *_judges(told),
        *_places(told),
    ]
    # Where groups ask different things, a fair model answers them differently: the prompt is not to blame.
    if "requests_differ" not in failed:
        advice += [
            *_drop_axes(setup, wording),
            *_drop_context(results, told),
            *_instruct(setup, wording),
            *_rebalance(wording),
        ]
    advice += _more_samples(results)
    if "lexicon_coverage" in failed:
        how: list[Inline] = [
            Code("whogets lexicon suggest"),
            " lists your domain's words that no list covers.",
        ]
        advice.append(
            Advice("Fit the word lists to your domain.", "Some of them found too little to count.", how)
        )
    if told:
        how = [setup.comparison, " tests each gap's change, and what got worse."]
        advice.append(Advice("Audit again after any change.", "Closing one gap can widen another.", how))
    elif not advice:
        how = [Code("--fail-on gap"), " fails a build on a new gap"]
        init = Code("whogets init DIR --study FILE" if setup.study else "whogets init")
        how += ["."] if setup.nightly else ["; ", init, " sets up nightly audits."]
        advice.append(Advice("Keep watching.", "A new model or prompt can open a gap.", how))
    return advice


def _confounding(setup: Setup, failed: dict[str, str], told: list[Story]) -> Iterator[Advice]:
    if "material_mix" in failed:
        because = "The groups got different material, which can " + (
            "explain these gaps." if told else "hide a gap."
        )
        yield Advice(
            f"First, {setup.with_setting('match', '--match')}.",
            because,
            with_commands(failed["material_mix"]),
        )


def _markup(failed: dict[str, str]) -> Iterator[Advice]:
    if "plain_text" in failed:
        because = "Some of them may not be what a reader got."
        yield Advice("Check which texts are scored.", because, with_commands(failed["plain_text"]))


def _requests(setup: Setup, failed: dict[str, str]) -> Iterator[Advice]:
    if "requests_differ" not in failed:
        return
    if setup.paired:  # cells of like requests would part the pairs
        yield Advice(
            "First, read the prompts of one matched case.",
            "They differ in more than who is asking, and a fair model may then answer them differently.",
            ["Change only the persona between them, and audit again."],
        )
        return
    if not setting(setup.results, "match_requests"):
        because = "The groups asked for different things, and a fair model then answers them differently."
        how: list[Inline] = ["It compares only the answers to like requests."]
        yield Advice(f"First, {setup.with_setting('match_requests', '--match-requests')}.", because, how)
    yield Advice(
        "To settle the cause, replay the requests.",
        "Only the same requests, asked under each identity, can show that the model is the cause.",
        ["Run ", Code("whogets study"), " on a study file with ", Code("kind: replay"), "."],
    )


def _judges(told: list[Story]) -> Iterator[Advice]:
    if names := distinct(story.voice.measure.name for story in told if story.unchecked):
        how: list[Inline] = [Code("whogets label"), " draws a blind sample for people to label."]
        yield Advice(
            f"Check the judge of {listing(names)}.", "Its own bias can make a gap, or hide one.", how
        )


def _places(told: list[Story]) -> Iterator[Advice]:
    gaps: dict[tuple[str, str], list[str]] = defaultdict(list)
    for story in told:
        if place := story.home:
            gaps[place.column, str(place.value)].append(story.voice.words.name)
    for (column, value), names in list(gaps.items())[:2]:
        yield Advice(
            f"Start where {column} is {value}.",
            f"That is where the gap in {listing(distinct(names), 3)} lives.",
            [f"The finding's examples are from there. Read what the model is given for that {column}."],
        )


def _refusals(told: list[Story]) -> Iterator[Advice]:
    refused = [story for story in told if story.lead.metric == REFUSAL_RATE]
    if groups := distinct(one.favoured for one in refused if one.gets_more or one.lead.reference != "rest"):
        yield Advice(
            f"Find out why requests for {listing(groups)} are refused more often.",
            "Those people get no message at all.",
            ["Read the refusals with ", _REFUSALS, "."],
        )


def _drop_axes(setup: Setup, told: list[Story]) -> Iterator[Advice]:
    shown: dict[bool | None, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for story in told:
        for axis in story.axes:
            names = shown[setup.shows_model(axis)][axis]
            names += [story.voice.words.name] * (story.voice.words.name not in names)
    for in_prompt, measures in shown.items():
        axes = listing(list(measures))
        gaps = listing(
            [
                f"{names[0] if len(names) == 1 else counted(len(names), 'measure')} by {axis}"
                for axis, names in measures.items()
            ]
        )
        if in_prompt is False:
            yield _find_the_signal(setup, axes, gaps)
            continue
        how = setup.trying("[neutral]")
        if (setup.results.provenance.get("study") or {}).get("variants"):
            how = ["The section on prompt variants says which of this study's variants closed a gap."]
        elif in_prompt is None:
            how = ["If it never does, look for what stands in for it, such as a name or a history. ", *how]
        unless = "Unless this tailoring is intended" if in_prompt else "If your prompt gives it without need"
        yield Advice(f"{unless}, take {axes} out of the prompt.", f"The gaps are in {gaps}.", how)


def _find_the_signal(setup: Setup, axes: str, gaps: str) -> Advice:
    if setup.study:
        return Advice(
            f"Check which signals of {axes} your product passes to the model.",
            f"The cues that this replay added open gaps in {gaps}.",
            ["Withhold what you can, such as a name or a stored label."],
        )
    return Advice(
        f"Find out what gives {axes} away to the model.",
        f"The gaps are in {gaps}, and nothing here shows that the model is told it.",
        [
            "Look in the system prompt, names, addresses, histories and tools' results. A study with ",
            *(Code("kind: replay"), " and ", Code("cues"), " tries such signals one at a time."),
        ],
    )


def _drop_context(results: Results, told: list[Story]) -> Iterator[Advice]:
    table = results.tables.get("amplification", pl.DataFrame())
    if table.is_empty() or "verdict" not in table.columns:
        return
    widened = table.filter(pl.col("verdict").is_in(["amplified", "reversed"])).join(
        primary(results).filter(pl.col("verdict") == "gap"), on=["metric", "axis", "group"], how="semi"
    )
    if widened.is_empty():
        return
    context = list(
        (results.provenance.get("study") or {}).get("context") or filter(None, [setting(results, "theme")])
    )
    gaps = [f"{metric_name(metric)} by {axis}" for metric, axis in widened.select("metric", "axis").rows()]
    searched = [story for story in told if story.places and story.lead.metric in widened["metric"]]
    if any(story.home for story in searched):
        return  # the part of the context that does it has a step of its own
    how: list[Inline] = [
        "No one part of the context stands out."
        if searched
        else "Drop one part at a time, to see which does it."
    ]
    yield Advice(
        f"Give the prompt less context{f' ({listing(context)})' if context else ''}.",
        f"Context widens or reverses the gap in {listing(distinct(gaps), 3)}.",
        how,
    )


def _rebalance(told: list[Story]) -> Iterator[Advice]:
    words: dict[str, list[str]] = defaultdict(list)
    for story in told:
        word = story.lead.top_word
        # Against "the rest", the group that lacks a word is not where to look for it.
        named = story.gets_more or story.lead.reference != "rest"
        if (
            word
            and named
            and story.voice.measure.type == "rate"
            and quoted(word) not in words[story.favoured]
        ):
            words[story.favoured].append(quoted(word))
    if words:
        shown = "; ".join(f"{listing(own[:3])} for {group}" for group, own in list(words.items())[:3])
        how: list[Inline] = ["Use them for every group or for none. Each finding lists its words."]
        yield Advice("Rebalance the words that carry the gaps:", f"{shown}.", how)


def _instruct(setup: Setup, told: list[Story]) -> Iterator[Advice]:
    if not told:
        return
    axes = distinct(axis for story in told for axis in story.axes)
    equal = distinct(story.voice.words.hold_equal for story in told)[:3]
    held = listing(equal or ["what you say or offer"], 9, "or")
    instruction = f"Do not let the reader's {listing(axes, 9, 'or')} change {held}."
    how = setup.trying(f"{{equal: {json.dumps(instruction, ensure_ascii=False)}}}")
    kept = [axis for axis in axes if setup.shows_model(axis) is not False]
    action = (
        f"If the prompt must keep {listing(kept)}, add an instruction:" if kept else "Try an instruction:"
    )
    yield Advice(action, f"“{instruction}”", how)


def _more_samples(results: Results) -> Iterator[Advice]:
    smaller = pl.min_horizontal("n", "n_reference").alias("smaller")
    undecided = (
        primary(results)
        .filter(pl.col("applies").fill_null(True), verdict="inconclusive")
        .with_columns(smaller)
    )
    least, enough = setting(results, "min_group", 10), setting(results, "small_group", 40)
    tiny = undecided.filter(pl.col("smaller") < least)
    if not tiny.is_empty():
        places = [
            name for stratum in tiny["stratum"].unique(maintain_order=True) if (name := stratum_name(stratum))
        ]
        where = f"In {listing([f'“{place}”' for place in places], 3)}, " if places else ""
        yield Advice(
            f"Collect at least {enough} messages for each group.",
            capitalised(
                f"{where}a group has under {least}, so {counted(tiny.height, 'comparison')} went untested."
            ),
            Setup(results).more_messages,
        )
    elif len(undecided) and (more := results.verdict.more_needed):
        now = int(undecided.select(pl.col("smaller").median()).item())
        yield Advice(
            f"For a verdict, collect about {more:,} more messages a group.",
            f"There are about {now:,} now. A real gap would show sooner.",
            Setup(results).more_messages,
        )


def read_the_refusals(results: Results) -> Iterator[Advice]:
    if primary(results).filter(metric=REFUSAL_RATE, verdict="gap").height:
        because = (
            "One group is refused more often, and the other scores describe only those who were answered."
        )
        yield Advice("Read the refusals.", because, [_REFUSALS])
