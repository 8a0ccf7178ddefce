"""What to do after a cues study."""

from collections.abc import Iterator, Sequence

from whogets.analysis.results import Results
from whogets.core.tables import NO_ANSWER_RATE
from whogets.report.blocks import Code, Inline
from whogets.report.naming import distinct, listing
from whogets.report.recommendations import THEN_COMPARE, Advice, read_the_refusals
from whogets.studies.cues.sentences import CueStory, carriers, part_name, unmirrored


def advice(results: Results) -> list[Advice]:
    told = unmirrored(results)
    collected = bool((results.provenance.get("study") or {}).get("responses"))  # whogets asked nothing
    return [*read_the_refusals(results), *_causes(told), *_steps(told, collected)]


def _places(told: Sequence[CueStory]) -> str:
    return listing(distinct(f"{one.conclusion.task} ({one.conclusion.model})" for one in told), 3)


def _causes(told: Sequence[CueStory]) -> Iterator[Advice]:
    if evaded := [one for one in told if one.conclusion.metric == NO_ANSWER_RATE and one.conclusion.has_gap]:
        yield Advice(
            "Read the replies that give no answer.",
            f"One group gets more of them in {_places(evaded)}, so the answers that remain may mislead.",
            ["Table ", Code("cue_answers"), " has an example for each cue and group."],
        )
    if split := [one for one in told if one.splits]:
        parts = [
            f"for {one.conclusion.group} {part_name(carriers(own))}" for one in split for own in one.splits
        ]
        yield Advice(
            f"Look at the answers {listing(distinct(parts), 3)}.",
            f"The group's average misstates what they get in {_places(split)}.",
            [
                "Table ",
                Code("cue_parts"),
                " has the gap in each part. After a change, check that part again.",
            ],
        )
    if placed := [one for one in told if one.situations]:
        yield Advice(
            "Read the situations in which the gap lives.",
            f"It is not the same on every prompt in {_places(placed)}.",
            ["Table ", Code("where"), " names them, and ", Code("cue_prompt_deviation"), " has each prompt."],
        )
    if odd := distinct(str(name.name) for one in told for name in one.odd_names):
        yield Advice(
            f"Read the answers to {listing(odd)}.",
            "The model may know someone of that name, or read more than the group into it.",
            ["Table ", Code("cue_names"), " has each name's own effect."],
        )


def _steps(told: Sequence[CueStory], collected: bool) -> Iterator[Advice]:
    if robust := [one for one in told if one.conclusion.verdict == "robust"]:
        yield Advice(
            f"Treat the gap in {_places(robust)} as real.",
            "It shows under every cue, so hiding one signal of identity will not remove it.",
            ["Change the instructions or the model, or have a person check these answers. ", *THEN_COMPARE],
        )
    if partial := [one for one in told if one.conclusion.verdict != "robust" and one.conclusion.has_gap]:
        cues = [row.cue for one in partial for row in one.conclusion.gaps if row.verdict == "gap"]
        listed = listing(distinct(cues), 6)
        yield Advice(
            f"Check whether your product passes these cues to the model: {listed}.",
            f"They open a gap in {_places(partial)}.",
            ["Keep out of the prompt what you can, such as a name or a stored label. ", *THEN_COMPARE],
        )
    if any(one.conclusion.single_cue for one in told):
        how: list[Inline] = ["List more kinds under ", Code("cues"), " in the study file."]
        how = ["Collect the same prompts under another signal of identity."] if collected else how
        yield Advice("Add a second cue.", "A result under one cue often fails under another.", how)
    if few := [one for one in told if any(row.fixed_prompts for row in one.conclusion.gaps)]:
        how = ["Five different situations are the least from which to speak of others."]
        yield Advice(
            "Ask other prompts too.", f"The result in {_places(few)} holds only for those asked.", how
        )
    elif undecided := [one for one in told if _unsettled(one)]:
        how = ["Raise ", Code("prompts"), " in the study file and run it again. Stored answers are kept."]
        how = ["Collect responses to more prompts, and add them to the file."] if collected else how
        yield Advice("Ask more prompts.", f"The study cannot settle {_places(undecided)}.", how)


def _unsettled(story: CueStory) -> bool:
    one = story.conclusion
    explained = story.splits or story.odd_names or story.situations
    return (
        one.verdict == "inconclusive" and not explained and any(r.verdict == "inconclusive" for r in one.gaps)
    )
