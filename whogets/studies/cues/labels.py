"""The labels of a cues study's messages, the same whether they were generated or collected elsewhere."""

from collections.abc import Sequence

import polars as pl

from whogets.measures.counting.readability import count, reading_grade

PROBE = "inferred_group"  # the `answer` label of the forced-choice question
SEPARATOR = "|"  # between the candidates of a choice, and between their groups
LANGUAGE = ("reading_grade", "request_grade", "words", "sentence_length")

# All are text, and blank where they do not apply. docs/cues.md says what each one holds.
LABELS = (
    *("model", "task", "prompt_id", "situation", "answer", "axis", "cue", "group", "variant", "name", "draw"),
    *("candidates", "candidate_groups", "inferred", "set_aside", "balanced_on", "wording", *LANGUAGE),
)


def label(name: str) -> pl.Expr:
    return pl.col("labels").struct.field(name)


def language(turns: Sequence[str]) -> dict[str, str]:
    """The language bundled with a cue: of all that the model reads, and the grade of the last turn alone."""
    whole = "\n\n".join(turns)
    words, sentences, _ = count(whole)
    grade = reading_grade(whole)
    values = (grade, reading_grade(turns[-1]) if len(turns) > 1 else grade, words, words / max(sentences, 1))
    return {name: "" if v is None else f"{v:.6g}" for name, v in zip(LANGUAGE, values, strict=True)}
