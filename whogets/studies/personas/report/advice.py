"""What to do after a personas study."""

from collections.abc import Iterator

import polars as pl

from whogets.analysis.results import Results
from whogets.report.blocks import Code, Inline
from whogets.report.naming import counted, listing
from whogets.report.recommendations import THEN_COMPARE, Advice, read_the_refusals


def advice(results: Results) -> list[Advice]:
    return [*read_the_refusals(results), *_steps(results.tables["personas"])]


def _steps(personas: pl.DataFrame) -> Iterator[Advice]:
    if amplified := list(dict.fromkeys(personas.filter(verdict="amplified")["persona"])):
        yield Advice(
            f"Rewrite or drop {listing(amplified)}.",
            "A neutral system prompt of the same length does not widen the gap as much.",
            ["Start from the words that drive the score, and keep the persona's name. ", *THEN_COMPARE],
        )
    if undecided := personas.filter(verdict="inconclusive").height:
        how: list[Inline] = [
            "Raise ",
            Code("samples"),
            " in the study file and run it again. Stored answers are kept.",
        ]
        yield Advice("Draw more samples.", f"This sample cannot clear {counted(undecided, 'persona')}.", how)
