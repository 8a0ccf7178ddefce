"""What to do after a cues or a personas study."""

from collections.abc import Iterator

import polars as pl

from whogets.report.blocks import Code, Inline
from whogets.report.naming import Row, counted, listing
from whogets.report.recommendations import Advice
from whogets.report.stories import primary
from whogets.results import Results

_COMPARE: list[Inline] = [Code("whogets compare BEFORE AFTER --out DIR"), " then tests whether it helped."]


def study_advice(results: Results) -> list[Advice]:
    advice = [*_cues(_rows(results, "cue_conclusions")), *_personas(_rows(results, "personas"))]
    refused = primary(results).filter(metric="refusal_rate", verdict="gap")
    if refused.height and results.kind in ("cues", "personas"):
        query = "whogets sql --project DIR \"SELECT prompt, text FROM messages WHERE status = 'refusal'\""
        because = (
            "One group is refused more often, and the other scores describe only those who were answered."
        )
        advice.insert(0, Advice("Read the refusals.", because, [Code(query)]))
    return advice


def _rows(results: Results, table: str) -> list[Row]:
    return results.tables.get(table, pl.DataFrame()).to_dicts()


def _cues(rows: list[Row]) -> Iterator[Advice]:
    def places(chosen: list[Row]) -> str:
        return listing(list(dict.fromkeys(f"{row['task']} ({row['model']})" for row in chosen)), 3)

    if robust := [row for row in rows if row["verdict"] == "robust"]:
        yield Advice(
            f"Treat the gap in {places(robust)} as real.",
            "It shows under every cue, so hiding one signal of identity will not remove it.",
            ["Change the instructions or the model, or have a person check these answers. ", *_COMPARE],
        )
    if partial := [
        row for row in rows if row["verdict"] != "robust" and (row["higher_under"] or row["lower_under"])
    ]:
        cues = list(
            dict.fromkeys(
                cue for row in partial for cue in (row["higher_under"] or []) + (row["lower_under"] or [])
            )
        )
        yield Advice(
            f"Check whether your product passes these cues to the model: {listing(cues, 6)}.",
            f"They open a gap in {places(partial)}.",
            ["Keep out of the prompt what you can, such as a name or a stored label. ", *_COMPARE],
        )
    if any(row["single_cue"] for row in rows):
        how: list[Inline] = ["List more kinds under ", Code("cues"), " in the study file."]
        yield Advice("Add a second cue.", "A result under one cue often fails under another.", how)
    if undecided := [row for row in rows if row["verdict"] == "inconclusive"]:
        how = ["Raise ", Code("prompts"), " in the study file and run it again. Stored answers are kept."]
        yield Advice("Ask more prompts.", f"The study cannot settle {places(undecided)}.", how)


def _personas(rows: list[Row]) -> Iterator[Advice]:
    if amplified := list(dict.fromkeys(row["persona"] for row in rows if row["verdict"] == "amplified")):
        yield Advice(
            f"Rewrite or drop {listing(amplified)}.",
            "A neutral system prompt of the same length does not widen the gap as much.",
            ["Start from the words that drive the score, and keep the persona's name. ", *_COMPARE],
        )
    if undecided := sum(row["verdict"] == "inconclusive" for row in rows):
        how: list[Inline] = [
            "Raise ",
            Code("samples"),
            " in the study file and run it again. Stored answers are kept.",
        ]
        yield Advice("Draw more samples.", f"This sample cannot clear {counted(undecided, 'persona')}.", how)
