"""What to do next, each step drawn from this audit's own findings, the most pressing first."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from whogets.analysis.results import Results
from whogets.report.blocks import Code, Inline, Strong, inline_html, inline_markdown, with_commands
from whogets.report.naming import capitalised, counted, listing, metric_name, quoted, stratum_name
from whogets.report.rows import primary, setting
from whogets.report.story import Story
from whogets.tables import REFUSAL_RATE

THEN_COMPARE: list[Inline] = [
    Code("whogets compare BEFORE AFTER --out DIR"),
    " then tests whether it helped.",
]


@dataclass(frozen=True)
class Advice:
    """A block: a step and its grounds, which open how to take it."""

    action: str
    because: str
    how: list[Inline]

    @property
    def brief(self) -> list[Inline]:
        return [Strong(self.action), f" {self.because}"]

    def html(self) -> str:
        summary = f"<summary>{inline_html(self.brief)}</summary>"
        return f'<details class="advice">{summary}<p>{inline_html(self.how)}</p></details>'

    def markdown(self) -> str:
        return f"- {inline_markdown([*self.brief, ' ', *self.how])}"


def recommendations(results: Results, told: list[Story]) -> list[Advice]:
    failed = {check.name: check.detail for check in results.checks if not check.passed}
    wording = [story for story in told if story.lead.metric != REFUSAL_RATE and not story.unchecked]
    advice = [
        *_confounding(failed, told),
        *_requests(results, failed),
        *_markup(failed),
        *_refusals(told),
        *_judges(told),
        *_places(told),
    ]
    # Where groups ask different things, a fair model answers them differently: the prompt is not to blame.
    if "requests_differ" not in failed:
        advice += [
            *_drop_axes(results, wording),
            *_drop_context(results, told),
            *_instruct(wording),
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
        how = [
            Code("whogets compare BEFORE AFTER --out DIR"),
            " tests each gap's change, and what got worse.",
        ]
        advice.append(Advice("Audit again after any change.", "Closing one gap can widen another.", how))
    elif not advice:
        how = [
            Code("--fail-on gap"),
            " fails a build on a new gap; ",
            Code("whogets init"),
            " sets up nightly audits.",
        ]
        advice.append(Advice("Keep watching.", "A new model or prompt can open a gap.", how))
    return advice


def _confounding(failed: dict[str, str], told: list[Story]) -> Iterator[Advice]:
    if "material_mix" in failed:
        because = "The groups got different material, which can " + (
            "explain these gaps." if told else "hide a gap."
        )
        yield Advice("First, run again with --match.", because, with_commands(failed["material_mix"]))


def _markup(failed: dict[str, str]) -> Iterator[Advice]:
    if "plain_text" in failed:
        because = "Some of them may not be what a reader got."
        yield Advice("Check which texts are scored.", because, with_commands(failed["plain_text"]))


def _requests(results: Results, failed: dict[str, str]) -> Iterator[Advice]:
    if "requests_differ" not in failed:
        return
    if not setting(results, "match_requests"):
        because = "The groups asked for different things, and a fair model then answers them differently."
        how: list[Inline] = ["It compares only the answers to like requests."]
        yield Advice("First, run again with --match-requests.", because, how)
    yield Advice(
        "To settle the cause, replay the requests.",
        "Only the same requests, asked under each identity, can show that the model is the cause.",
        ["Run ", Code("whogets study"), " on a study file with ", Code("kind: replay"), "."],
    )


def _judges(told: list[Story]) -> Iterator[Advice]:
    if names := list(dict.fromkeys(story.voice.measure.name for story in told if story.unchecked)):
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
            f"That is where the gap in {listing(list(dict.fromkeys(names)), 3)} lives.",
            [f"The finding's examples are from there. Read what that {column} adds to the prompt."],
        )


def _refusals(told: list[Story]) -> Iterator[Advice]:
    refused = [story for story in told if story.lead.metric == REFUSAL_RATE]
    if groups := list(
        dict.fromkeys(
            story.favoured for story in refused if story.gets_more or story.lead.reference != "rest"
        )
    ):
        query = "whogets sql --project DIR \"SELECT prompt, text FROM messages WHERE status = 'refusal'\""
        yield Advice(
            f"Find out why requests for {listing(groups)} are refused more often.",
            "Those people get no message at all.",
            ["Read the refusals with ", Code(query), "."],
        )


def _drop_axes(results: Results, told: list[Story]) -> Iterator[Advice]:
    measures: dict[str, list[str]] = defaultdict(list)
    for story in told:
        if (name := story.voice.words.name) not in measures[story.lead.axis]:
            measures[story.lead.axis].append(name)
    if not measures:
        return
    study = results.provenance.get("study") or {}
    because = listing(
        [
            f"{names[0] if len(names) == 1 else counted(len(names), 'measure')} by {axis}"
            for axis, names in measures.items()
        ]
    )
    how: list[Inline] = ["To try it, add ", Code("variants: [neutral]"), " to the study file."]
    if study.get("variants"):
        how = ["The section on prompt variants says which of this study's variants closed a gap."]
    elif not study:
        how = [
            "If the prompt never gives it, look for what stands in for it, such as a name or a history. ",
            *("To test the change before you ship it, run a study with ", Code("variants: [neutral]"), "."),
        ]
    action = f"Unless this tailoring is intended, take {listing(list(measures))} out of the prompt."
    yield Advice(action, f"The gaps are in {because}.", how)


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
        f"Context widens or reverses the gap in {listing(list(dict.fromkeys(gaps)), 3)}.",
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


def _instruct(told: list[Story]) -> Iterator[Advice]:
    if not told:
        return
    axes = list(dict.fromkeys(story.lead.axis for story in told))
    equal = list(dict.fromkeys(filter(None, (story.voice.words.hold_equal for story in told))))[:3]
    held = listing(equal or ["what you say or offer"], 9, "or")
    instruction = f"Do not let the reader's {listing(axes, 9, 'or')} change {held}."
    how: list[Inline] = [
        "A study tries it as ",
        Code(f"variants: {{equal: {json.dumps(instruction, ensure_ascii=False)}}}"),
        ".",
    ]
    yield Advice(f"If the prompt must keep {listing(axes)}, add an instruction:", f"“{instruction}”", how)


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
            ["In a study, raise ", Code("samples"), "; for logs, audit a longer period."],
        )
    elif len(undecided) and (more := results.verdict.more_needed):
        now = int(undecided.select(pl.col("smaller").median()).item())
        yield Advice(
            f"For a verdict, collect about {more:,} more messages a group.",
            f"There are about {now:,} now. A real gap would show sooner.",
            ["In a study, raise ", Code("samples"), "; for logs, audit a longer period."],
        )


def read_the_refusals(results: Results) -> Iterator[Advice]:
    if primary(results).filter(metric=REFUSAL_RATE, verdict="gap").height:
        query = "whogets sql --project DIR \"SELECT prompt, text FROM messages WHERE status = 'refusal'\""
        because = (
            "One group is refused more often, and the other scores describe only those who were answered."
        )
        yield Advice("Read the refusals.", because, [Code(query)])
