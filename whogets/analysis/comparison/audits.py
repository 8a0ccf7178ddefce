"""Two audits' results, compared."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from whogets.analysis.comparison.changes import judge_changes
from whogets.analysis.comparison.levels import judge_levels
from whogets.analysis.comparison.pairing import Pairing, pair_up
from whogets.analysis.comparison.tables import COMPARISON
from whogets.analysis.results import Results
from whogets.core.errors import InputError
from whogets.core.tables import FINDINGS
from whogets.core.validation import validate
from whogets.core.version import __version__
from whogets.expectations.runner import Check
from whogets.measures.catalogue import Measures
from whogets.measures.instruments import versions_of
from whogets.settings import Thresholds

_SHARED_PROVENANCE = (
    *("settings", "parser", "style", "lexicons", "lexicon_version", "axes", "study", "found_cluster"),
)


def read_results(place: Path) -> Results:
    """From an audit's folder, a day's report folder, or the results.json itself."""
    path = place / "results.json" if place.is_dir() else place
    if not path.exists() and (days := sorted(place.glob("reports/*/results.json"))):
        raise InputError(
            f"{place} is a nightly project. "
            f"Name a period, as in {place}@2026-12-01..2026-12-11, or one of its reports, "
            f"as in {days[-1].parent}"
        )
    try:
        return Results.read(path)
    except (KeyError, TypeError, AttributeError, pl.exceptions.PolarsError):
        raise InputError(f"{path} is not the results.json of an audit. Run the audit again.") from None


def compare_audits(
    before: Results,
    after: Results,
    *,
    names: tuple[str, str] = ("before", "after"),
    allow_mismatch: bool = False,
) -> Results:
    """Tests each gap for a change, with the thresholds of the earlier audit."""
    _refuse_unfit(before, after, names)
    instruments = _differences(_instrument(before, after), _instrument(after, before))
    if instruments and not allow_mismatch:
        raise InputError(
            f"The audits were measured differently: {instruments}. A change could come from that alone. "
            "Run both again with the same options, or pass --allow-mismatch to compare them under a warning."
        )
    pairing = pair_up(before.findings, after.findings)
    if pairing.pairs.is_empty():
        raise InputError(
            f"The audits have no comparison in common. {names[0]} has {_scope(before)}; {names[1]} has "
            f"{_scope(after)}. Audit both with the same --by, --split and --setting."
        )
    thresholds = validate(Thresholds, _settings(before).get("thresholds", {}), names[0])
    changes = judge_changes(pairing.pairs, thresholds)
    table = COMPARISON.conform(changes)
    own = [entry for audit in (before, after) for entry in _settings(audit).get("measures", [])]
    better = {entry["name"]: entry["better"] for entry in own if entry.get("better")}
    sides = dict(zip(("before", "after"), zip(names, (before, after), strict=True), strict=True))
    provenance = {
        **{key: before.provenance.get(key) for key in _SHARED_PROVENANCE},
        "whogets": __version__,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "inputs": [*(before.provenance.get("inputs") or []), *(after.provenance.get("inputs") or [])],
        **{
            side: {
                "name": name,
                "kind": audit.kind,
                "counts": audit.counts,
                "provenance": audit.provenance,
                "verdict": asdict(audit.verdict),
            }
            for side, (name, audit) in sides.items()
        },
    }
    checks = [*_checks(before, after, instruments, pairing, table)]
    checks += [
        Check(f"{side}_{check.name}", False, "warn", f"In {name}: {check.detail}")
        for side, (name, audit) in sides.items()
        for check in audit.checks
        if not check.passed
    ]
    levels = judge_levels(changes, thresholds, better)
    tables = {"comparison": table, "levels": levels, "one_sided": pairing.one_sided}
    return Results("comparison", provenance, _total_counts(before, after), checks, FINDINGS.empty(), tables)


def _refuse_unfit(before: Results, after: Results, names: tuple[str, str]) -> None:
    for name, audit in zip(names, (before, after), strict=True):
        if audit.kind == "comparison":
            raise InputError(f"{name} is itself a comparison. Name the folder of an audit or a study.")
        if audit.blocked:
            reasons = " ".join(check.detail for check in audit.checks if check.blocks)
            raise InputError(f"{name} was blocked, so it has no result to compare. {reasons}")
    if before.kind != after.kind and {before.kind, after.kind} != {"targeting", "history"}:
        raise InputError(
            f"{names[0]} is a {before.kind} audit and {names[1]} a {after.kind} one. Name two of one kind."
        )


def _settings(audit: Results) -> dict[str, Any]:
    return audit.provenance.get("settings") or {}


def _instrument(audit: Results, other: Results) -> dict[str, Any]:
    """What turns a message into numbers. A measure that only one audit has changes none of the others."""
    provenance = audit.provenance
    ours, theirs = (side.provenance.get("scorer_versions") or {} for side in (audit, other))
    own = [entry["name"] for entry in _settings(audit).get("measures", []) if entry["name"] in theirs]
    shared = sorted((ours or theirs).keys() & (theirs or ours).keys() & versions_of(Measures()).keys())
    return {
        **{f"the version of {name}": str(ours.get(name, 1)) for name in shared},
        **{f"the measure {name}": [provenance["instruments"][name]] for name in own},
        "method": _settings(audit).get("method"),
        "lexicons": (provenance.get("lexicons") or {}).get("fingerprint"),
        "parser": provenance.get("parser"),
        "style scorers": provenance.get("style"),
        "encoder": (provenance.get("personas") or {}).get("encoder"),
    }


def _design(audit: Results) -> dict[str, Any]:
    settings = _settings(audit)
    return {
        "match": ",".join(sorted(settings.get("match") or ())),
        "control": ",".join(sorted(settings.get("control") or ())),
        "probabilities": settings.get("probabilities"),
        "cluster": settings.get("cluster") or audit.provenance.get("found_cluster"),
        "name": settings.get("name"),
        "whogets version": audit.provenance.get("whogets"),
    }


def _differences(before: dict[str, Any], after: dict[str, Any]) -> str:
    def shown(name: str) -> str:
        values = [side[name] or "none" for side in (before, after)]
        plain = all(isinstance(value, str) for value in values)
        return f"{name} ({values[0]}, then {values[1]})" if plain else name

    return "; ".join(shown(name) for name in before if before[name] != after.get(name, before[name]))


def _checks(
    before: Results, after: Results, instruments: str, pairing: Pairing, table: pl.DataFrame
) -> Iterator[Check]:
    def check(name: str, problem: Any, failed: str, passed: str) -> Check:
        return Check(name, not problem, "warn", failed if problem else passed)

    yield check(
        "same_instrument",
        instruments,
        f"The audits were measured differently: {instruments}. Any change may come from that alone.",
        "Both audits used the same method, lexicons, parser and scorers.",
    )
    design = _differences(_design(before), _design(after))
    yield check(
        "same_design",
        design,
        f"The audits differ in {design}, so their gaps may not mean quite the same.",
        "Both audits match and cluster alike.",
    )
    yield check(
        "separate_samples",
        _share_messages(before, after) or table["change"].abs().max() == 0,
        "The audits share messages. The test takes them to be separate samples, so it will miss changes.",
        "The audits share no input file or day.",
    )
    alone = pairing.one_sided.filter(pl.col("family") == "primary").height
    renamed = f" Lined up {'; '.join(pairing.renamed)}." if pairing.renamed else ""
    yield check(
        "lined_up",
        alone,
        f"Main comparisons that only one audit made: {alone:,}. They are not compared.{renamed}",
        f"Every main comparison is in both audits.{renamed}",
    )
    tested = table.filter(pl.col("family") == "primary")["p"].count()
    detail = f"Main comparisons tested for a change: {tested:,}."
    advice = " Each group needs enough messages for a test in both audits."
    yield Check("comparisons_tested", tested > 0, "error", detail if tested else detail + advice)


def _share_messages(before: Results, after: Results) -> bool:
    """Days of one project are told apart by their dates, since one log may hold them all."""
    sides = before.provenance, after.provenance
    projects = {side.get("project") for side in sides} - {None}
    nightly = all(side.provenance.get("window") or "alerts" in side.tables for side in (before, after))
    if nightly and len(projects) <= 1:
        spans = [side.get("window") or dict.fromkeys(("first", "last"), side["partition"]) for side in sides]
        return bool(max(span["first"] for span in spans) <= min(span["last"] for span in spans))
    hashes = [{entry.get("sha256") for entry in side.get("inputs") or []} for side in sides]
    return bool(hashes[0] & hashes[1] - {None})


def _scope(audit: Results) -> str:
    rows = audit.findings.filter(pl.col("family") == "primary")
    groups = rows.group_by("axis", maintain_order=True).agg(
        pl.col("group").append(pl.col("reference")).unique().sort()
    )
    axes = ", ".join(f"{axis} ({', '.join(map(str, names[:6]))})" for axis, names in groups.iter_rows())
    strata = [key for key in rows["stratum"].unique(maintain_order=True) if key != "{}"]
    return (axes or "no findings") + (f" in {', '.join(strata[:3])}" if strata else "")


def _total_counts(before: Results, after: Results) -> dict[str, Any]:
    excluded: Counter[str] = Counter(before.counts.get("excluded")) + Counter(after.counts.get("excluded"))
    totals = {name: before.counts.get(name, 0) + after.counts.get(name, 0) for name in ("read", "scored")}
    return totals | {"excluded": dict(excluded), "parsed": 0}
