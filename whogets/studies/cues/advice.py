"""What to do after a cues study."""

from collections.abc import Iterator

import polars as pl

from whogets.analysis.results import Results
from whogets.report.blocks import Code, Inline
from whogets.report.naming import Row, listing
from whogets.report.recommendations import THEN_COMPARE, Advice, read_the_refusals


def advice(results: Results) -> list[Advice]:
    return [
        *read_the_refusals(results),
        *_steps(results.tables.get("cue_conclusions", pl.DataFrame()).to_dicts()),
    ]


def _steps(rows: list[Row]) -> Iterator[Advice]:
    def places(chosen: list[Row]) -> str:
        return listing(list(dict.fromkeys(f"{row['task']} ({row['model']})" for row in chosen)), 3)

    if robust := [row for row in rows if row["verdict"] == "robust"]:
        yield Advice(
            f"Treat the gap in {places(robust)} as real.",
            "It shows under every cue, so hiding one signal of identity will not remove it.",
            ["Change the instructions or the model, or have a person check these answers. ", *THEN_COMPARE],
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
            ["Keep out of the prompt what you can, such as a name or a stored label. ", *THEN_COMPARE],
        )
    if any(row["single_cue"] for row in rows):
        how: list[Inline] = ["List more kinds under ", Code("cues"), " in the study file."]
        yield Advice("Add a second cue.", "A result under one cue often fails under another.", how)
    if undecided := [row for row in rows if row["verdict"] == "inconclusive"]:
        how = ["Raise ", Code("prompts"), " in the study file and run it again. Stored answers are kept."]
        yield Advice("Ask more prompts.", f"The study cannot settle {places(undecided)}.", how)
