"""Is it the group that moves the answer, or the language that comes with the cue?"""

from collections.abc import Sequence

import polars as pl

from whogets.stats.design import Design, lay_out
from whogets.stats.inference import MIN_CLUSTERS
from whogets.stats.regression import Coefficients, coefficients
from whogets.studies.cues.labels import LANGUAGE
from whogets.studies.cues.tables import CueGap, Term

GRADES = ("reading_grade", "request_grade")
BY_CUE = "by_cue"
LANGUAGE_ALPHA = 0.01


def published_steps(answers: pl.DataFrame, others: Sequence[str]) -> list[Term]:
    """Outcome on inferred group; plus cued group; plus readability. All three use the same rows.

    `answers` are one axis's cued answers with an outcome `y`; `others` are its groups but the reference.
    """
    note = None
    steps: dict[str, dict[str, pl.Expr]] = {}
    asked = answers.filter("probed")
    if asked.height and asked["inferred"].count() >= asked.height / 2:
        answers = asked.drop_nulls("inferred")
        steps["inferred"] = {f"inferred:{group}": pl.col("inferred") == group for group in others}
    else:
        note = "The inferred group is left out: the model was not asked, or most answers could not be read."
    steps["cued"] = {f"cued:{group}": pl.col("group") == group for group in others}
    if _mostly_known(answers, "reading_grade"):
        answers = answers.drop_nulls("reading_grade")
        steps["readability"] = {"reading_grade": pl.col("reading_grade")}
    if answers["situation"].n_unique() < MIN_CLUSTERS:
        return []
    rows, terms = [], dict[str, pl.Expr]()
    for step, added in steps.items():
        terms |= added
        rows += _rows(_fit(answers, terms), list(terms), step, note)
    return rows


def by_cue(answers: pl.DataFrame, others: Sequence[str]) -> tuple[list[Term], str | None]:
    """Each cue's gap with the language held fixed, and which part of the language matters, if any.

    The published steps pool the cues, so a gap under one cue alone leaks into any term that marks that cue.
    """
    language = [name for name in LANGUAGE if _mostly_known(answers, name)]
    answers = answers.drop_nulls(language)
    if not language or answers["situation"].n_unique() < MIN_CLUSTERS:
        return [], None
    cells = answers.select("cue", "group").unique(maintain_order=True).rows()
    terms = {f"cue:{cue}": pl.col("cue") == cue for cue, _ in cells}
    gaps = {
        f"cued:{group}:{cue}": (pl.col("cue") == cue) & (pl.col("group") == group)
        for cue, group in cells
        if group in others
    }
    terms |= gaps | {name: pl.col(name) for name in language}
    fit = _fit(answers, terms)
    if fit is None:
        return [], None
    matters = (
        part
        for part, names in (("readability", GRADES), ("length", LANGUAGE))
        if fit.joint_p(names) < LANGUAGE_ALPHA
    )
    return _rows(fit, [*gaps, *language], BY_CUE, None), next(matters, "nothing")


def explanation(gaps: Sequence[CueGap], adjusted: Sequence[Term], matters: str | None) -> str | None:
    """Language explains a cue's gap if holding it fixed takes away more than half."""
    held = {row.term: row.estimate for row in adjusted}
    left = [held.get(f"cued:{gap.group}:{gap.cue}") for gap in gaps]
    if not gaps or matters is None or None in left:
        return None
    explained = {
        matters != "nothing" and (rest or 0) / gap.size < 0.5 for gap, rest in zip(gaps, left, strict=True)
    }
    return "both" if len(explained) > 1 else matters if explained.pop() else "group"


def _fit(answers: pl.DataFrame, terms: dict[str, pl.Expr]) -> Coefficients | None:
    design = Design("group", match=["prompt"], clusters=["situation"], covariates=list(terms))
    return coefficients(lay_out(answers.with_columns(**terms), design), answers["y"])


def _mostly_known(answers: pl.DataFrame, column: str) -> bool:
    return answers[column].count() > 0.9 * answers.height


def _rows(fit: Coefficients | None, terms: Sequence[str], step: str, note: str | None) -> list[Term]:
    n, clusters = (fit.n, fit.clusters) if fit else (None, None)
    rows = [Term(step=step, term=term, note=note, n=n, clusters=clusters) for term in terms]
    for row in rows:
        if not fit or row.term not in fit.terms:
            row.note = "Left out: it is constant within prompts, or earlier terms determine it."
            continue
        test = fit.test(row.term)
        row.estimate, row.se = test.estimate, test.se
        if test.se > 0:
            row.p, (row.ci_low, row.ci_high) = test.p, test.interval()
    return rows
