"""Does the conclusion survive a change of cue? Verdicts across cues, and sign flips."""

from collections.abc import Sequence
from itertools import combinations

import polars as pl

from whogets.settings import Thresholds
from whogets.stats.correction import benjamini_hochberg
from whogets.stats.verdicts import conclude
from whogets.studies.cues.gaps import Row, p_of_difference
from whogets.tables import FINDINGS, NUMBER, TEXT

CELL = ("model", "task", "axis", "metric", "group", "reference")


def add_verdicts(rows: list[Row], thresholds: Thresholds, apart: pl.Expr | None = None) -> None:
    """Corrects and judges all of a study's gaps together. `apart` tells several studies apart."""
    findings = FINDINGS.from_rows({name: row.get(name) for name in FINDINGS.schema} for row in rows)
    for row, finding in zip(
        rows, conclude(findings, thresholds, apart=apart).iter_rows(named=True), strict=True
    ):
        row.update(finding)


def across_cues(rows: list[Row], thresholds: Thresholds) -> list[Row]:
    """One conclusion for each primary contrast of a study whose gaps have their verdicts."""
    cells: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        cells.setdefault(tuple(row[key] for key in CELL), []).append(row)
    primary = [cues for cues in cells.values() if any(row["family"] == "primary" for row in cues)]
    conclusions = [_across(cues) for cues in primary]
    # Corrected together with the gaps, so that the two ways to raise an alarm share one allowance.
    tests = [row["p"] for row in (*conclusions, *(row for row in rows if row["family"] == "primary"))]
    adjusted = benjamini_hochberg(tests)
    for conclusion, cues, p in zip(conclusions, primary, adjusted, strict=False):
        conclusion["p_adjusted"] = None if conclusion["p"] is None else float(p)
        conclusion["verdict"] = _verdict(cues, p < thresholds.alpha)
    return conclusions


def _across(cues: list[Row]) -> Row:
    """Bonferroni over the pairs of cues: each pair has its own degrees of freedom."""
    pairs = [
        (p, [a["cue"], b["cue"]])
        for a, b in combinations(cues, 2)
        if (p := p_of_difference(a, b)) is not None
    ]
    p, furthest = min(pairs, default=(None, []))
    gaps = [row for row in cues if row["verdict"] == "gap"]
    return {key: cues[0][key] for key in CELL} | {
        "rows": cues,
        "cues": [row["cue"] for row in cues],
        "single_cue": len(cues) == 1,
        "higher_under": [row["cue"] for row in gaps if row["estimate"] > 0],
        "lower_under": [row["cue"] for row in gaps if row["estimate"] < 0],
        "untested": [row["cue"] for row in cues if row["p"] is None],
        "furthest_apart": furthest,
        "p": None if p is None else min(1.0, p * len(pairs)),
    }


def _verdict(cues: list[Row], differ: bool) -> str:
    verdicts = {row["verdict"] for row in cues}
    if len(cues) > 1 and verdicts == {"gap"} and len({row["estimate"] > 0 for row in cues}) == 1:
        return "robust"
    if differ:
        return "cue_dependent"
    return "equivalent" if verdicts == {"equivalent"} else "inconclusive"


def sign_flips(ratios: pl.DataFrame, by: Sequence[str]) -> list[Row]:
    """For each cell of `by`, from `cue`, `ratio`, `ratio_low` and `ratio_high`.

    The published rule: two cues' ratios lie on opposite sides of 1, and their intervals are disjoint.
    The strict rule: both intervals also exclude 1.
    """
    flips = []
    known = ratios.drop_nulls(["ratio", "ratio_low", "ratio_high"])
    for cell, part in known.group_by(by, maintain_order=True):
        cues = part.to_dicts()
        if len(cues) < 2:
            continue
        pairs = [
            (
                below["ratio_high"] < 1 < above["ratio_low"],
                above["ratio_low"] - below["ratio_high"],
                below,
                above,
            )
            for below in cues
            for above in cues
            if below["ratio"] < 1 < above["ratio"] and below["ratio_high"] < above["ratio_low"]
        ]
        flip: Row = dict(zip(by, cell, strict=True)) | {
            "cues": len(cues),
            "flip": bool(pairs),
            "strict": False,
        }
        if pairs:
            strict, _, below, above = max(pairs, key=lambda pair: pair[:2])
            flip |= {"strict": strict, "below": below["cue"], "above": above["cue"]}
        flips.append(flip)
    return flips


def flips_of(conclusions: list[Row]) -> list[Row]:
    """A metric with negative values has no ratio; its differences flip about 0 in the same way."""
    ends = {"ratio": "estimate", "ratio_low": "ci_low", "ratio_high": "ci_high"}
    ratios = []
    for conclusion in conclusions:
        tested = [row for row in conclusion["rows"] if row["p"] is not None]
        has_ratios = all(row.get("ratio_low") for row in tested)
        ratios += [
            [
                *(row[key] for key in (*CELL, "cue")),
                *(row[a] if has_ratios else 1 + row[b] for a, b in ends.items()),
            ]
            for row in tested
        ]
    schema = dict.fromkeys((*CELL, "cue"), TEXT) | dict.fromkeys(ends, NUMBER)
    return sign_flips(pl.DataFrame(ratios, schema, orient="row"), CELL)
