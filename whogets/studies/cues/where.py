"""Table `where` of a cues study: the other axis, wordings, situations and models."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import hypot
from statistics import fmean

import polars as pl

from whogets.core.tables import stratum_key
from whogets.report.rows import grouped
from whogets.stats.places import Place
from whogets.studies.cues.gaps import p_of_difference
from whogets.studies.cues.parts import MINOR
from whogets.studies.cues.tables import CueGap, Part, Situations

SITUATION = "situation"
_NAMED = 8  # situations
_RARER = 5  # a gap in one situation alone raises the verdict, so chance may give it less often than alpha


def of_parts(parts: Sequence[Part], gaps: Sequence[CueGap]) -> Iterator[Place]:
    wholes = {(row.key, row.cue): row for row in gaps}
    for own in grouped([part for part in parts if part.p_differs is not None], "key", "cue", "column"):
        lead = min(own, key=lambda part: (part.p_differs, -abs(part.size)))
        whole = wholes[lead.key, lead.cue]
        if lead.differs or whole.verdict == "gap":
            there = (lead.value, lead.size, lead.elsewhere or 0.0) if lead.differs else None
            row = _place(whole, lead.column, there, lead.p_alone or 0.0, lead.p_differs or 0.0)
            yield replace(row, beyond_margin=lead.differs and bool(lead.beyond_margin))


def of_situations(searched: Sequence[Situations], alpha: float) -> Iterator[Place]:
    tests = sum(len(one.rows) for one in searched)
    gap, weight = pl.col("gap"), pl.col("weight")
    for one in searched:
        p, there = min(one.rows["p"]), None
        odd = one.rows.filter(
            pl.col("p") * tests < alpha / _RARER, pl.col("off").abs() > (one.whole.margin or 0)
        )
        if len(odd):
            # Where many situations have the gap, those without it are far from the rest too.
            odd = odd.sort(gap.abs(), "name", descending=[True, False])
            names = odd.filter(pl.col("off") * odd["off"][0] > 0)["name"]
            inside = pl.col("name").is_in(names.implode())
            means = (
                (gap * weight).filter(side).sum() / weight.filter(side).sum() for side in (inside, ~inside)
            )
            more = f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)
            inner, outer = (one.rows.select(mean).item() for mean in means)
            there = ", ".join(names.head(_NAMED)) + more, inner, outer
        if there or one.whole.verdict == "gap":
            yield replace(_place(one.whole, SITUATION, there, p, min(1.0, p * tests)), matched=True)


def of_models(gaps: Sequence[CueGap], alpha: float) -> Iterator[Place]:
    known = [row for row in gaps if row.family == "primary" and row.p is not None and row.se is not None]
    sets = grouped(known, "task", "axis", "metric", "group", "reference", "cue")
    sets = [own for own in sets if len(own) > 1 and any(row.verdict == "gap" for row in own)]
    tests = sum(len(own) if len(own) > 2 else 1 for own in sets)
    for own in sets:
        found = []
        for row in own:
            others = [one for one in own if one is not row]
            se = hypot(*(one.se or 0 for one in others)) / len(others)
            # Each model's situations have codes of their own, so what they share is left in the error.
            rest = replace(others[0], estimate=fmean(one.size for one in others), se=se, scores={})
            found.append(
                (
                    1.0 if (p := p_of_difference(row, rest)) is None else p,
                    -abs(row.size),
                    row.model,
                    row.size,
                    rest.size,
                )
            )
        p, _, model, inner, outer = min(found)
        whole = replace(own[0], stratum=stratum_key({"task": own[0].task, "cue": own[0].cue}))
        yield _place(
            whole, "model", (model, inner, outer) if p * tests < alpha else None, p, min(1.0, p * tests)
        )


def _place(
    whole: CueGap, column: str, there: tuple[str, float, float] | None, p: float, adjusted: float
) -> Place:
    value, gap, rest = there or (None, None, None)
    if gap is None or rest is None:
        verdict = "alike"
    elif min(abs(gap), abs(rest)) > MINOR * max(abs(gap), abs(rest)) and gap * rest < 0:
        verdict = "opposite"
    elif abs(gap) < abs(rest):
        verdict = "less"
    else:
        verdict = "concentrated" if abs(rest) > MINOR * abs(gap) else "only"
    return Place(
        metric=whole.metric,
        axis=whole.axis,
        group=whole.group,
        reference=whole.reference,
        stratum=whole.stratum,
        column=column,
        value=value,
        gap=gap,
        gap_elsewhere=rest,
        p=p,
        p_adjusted=adjusted,
        verdict=verdict,
        matched=False,
        beyond_margin=False,
    )
