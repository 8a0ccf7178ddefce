"""The sections that end every report: every comparison, data quality, method and limits."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.analysis.measured import Measured
from whogets.analysis.results import Results
from whogets.core.tables import Finding, typed
from whogets.measures.catalogue import declared
from whogets.report.blocks import (
    Block,
    Bullets,
    Details,
    Heading,
    Paragraph,
    Section,
    Strong,
    Table,
    Text,
    with_commands,
)
from whogets.report.comparisons import Comparisons
from whogets.report.escaping import masked
from whogets.report.headline import QUALITY_TITLE
from whogets.report.naming import capitalised, counted, listing, stratum_name, voice
from whogets.report.rows import primary, rows_of
from whogets.report.sections.cleaning import cleaning_blocks

COMPARISONS_TITLE = "Every comparison"

_WORDING_INSTRUMENTS = ("axes", "style", "parser", "lexicons", "lexicon_version")
_EXCLUSIONS = {
    "refusal": "The model declined the task. Who is refused is compared as a measure of its own.",
    "filtered": "The provider's content filter stopped the reply.",
    "empty": "No text was left to score.",
    "error": "The call failed.",
    "redacted": "The log holds a placeholder in place of the text.",
    "non_english": "The text is in another language: only measures that need no English cover it.",
    "too_long": "The text is past the length limit.",
    "unlabelled": "An audience label is missing.",
    "repeat": "The same call was delivered twice.",
    "malformed": "The row could not be read.",
}


def shared_sections(results: Results, corpus: Corpus | None) -> list[Section]:
    intro = (
        "A gap is the group minus its reference; d is that gap in standard deviations. Exploratory rows are "
        "leads to follow up: they never set the headline. Select a row for its means, test and notes."
    )
    table = [Section(COMPARISONS_TITLE, [Paragraph(intro), Comparisons(results.findings)])]
    return [
        *(table if results.findings.height else []),
        Section(QUALITY_TITLE, [*_quality(results), *cleaning_blocks(results, corpus)]),
        Section("Method and limits", list(_method(results))),
    ]


def _quality(results: Results) -> Iterator[Block]:
    counts = results.counts
    excluded = {name: n for name, n in counts.get("excluded", {}).items() if n and name != "ok"}
    if "read" in counts:
        yield Paragraph(f"{counted(counts['read'], 'row')} read, {counts.get('scored', 0):,} scored.")
    if excluded:
        rows = [
            [name, n, _EXCLUSIONS.get(name, "")]
            for name, n in sorted(excluded.items(), key=lambda pair: -pair[1])
        ]
        yield Table(["Not scored", "Rows", "Meaning"], rows)
    if counts.get("truncated"):
        yield Paragraph(f"{counts['truncated']:,} of those scored were cut off at the token limit.")
    checks: list[Text] = []
    for check in sorted(results.checks, key=lambda check: (check.passed, not check.blocks)):
        outcome = "✓ Passed" if check.passed else "✕ Blocked" if check.blocks else "▲ Warning"
        checks.append(
            [Strong(f"{outcome}: {check.name.replace('_', ' ')}."), " ", *with_commands(check.detail)]
        )
    if checks:
        yield Bullets(checks)
    groups = results.tables.get("groups", pl.DataFrame())
    if groups.height:
        rows = [
            [axis, group, stratum_name(stratum) or None, *sizes]
            for axis, group, stratum, *sizes in groups.select(
                "axis", "group", "stratum", "n", "excluded"
            ).rows()
        ]
        table = Table(["Axis", "Group", "Where", "Scored", "Not scored"], rows)
        yield Details("Messages in each group", [table], open=results.blocked)
    if measured := rows_of(Measured, results, "measured"):
        rows = [[row.axis, row.group, row.status, row.rows, row.measures or "none"] for row in measured]
        partly = any(row.measures and row.status == "non_english" for row in measured)
        yield Details(
            "Which measures covered which rows",
            [Table(["Axis", "Group", "Status", "Rows", "Measures"], rows)],
            open=partly,
        )
    set_aside = results.tables.get("set_aside", pl.DataFrame())
    if set_aside.height:
        rows = [
            [file, line, masked(reason or "")]
            for file, line, reason in set_aside.select("file", "line", "reason").rows()
        ]
        yield Details("Rows that could not be read", [Table(["File", "Line", "Reason"], rows, limit=50)])


def _method(results: Results) -> Iterator[Block]:
    provenance = results.provenance
    settings = provenance.get("settings") or {}
    limits = settings.get("thresholds", {})
    alpha, margin = limits.get("alpha", 0.05), limits.get("margin", 0.1)
    if settings.get("method") == "paper":
        yield Paragraph(
            [
                Strong("This audit used the published method (Islam 2026): "),
                "raw text, and no correction for the number of tests. Expect some of its gaps to be chance.",
            ]
        )
    correction = (
        ""
        if settings.get("method") == "paper"
        else ", after a Benjamini-Hochberg correction for the number of tests"
    )
    own_margins = [f"{value:g} for {metric}" for metric, value in limits.get("margins", {}).items()]
    yield Bullets(
        [
            [
                Strong("Gap:"),
                f" p is below {alpha:g}{correction}. With many gaps, a few may still be chance.",
            ],
            [
                Strong("Equivalent (no difference that matters):"),
                f" the 90% interval lies within {margin:g} standard deviations of zero"
                + (f" ({listing(own_margins, 9)})." if own_margins else "."),
            ],
            [Strong("Beyond the margin:"), " a corrected test shows that the gap exceeds that margin."],
            [Strong("Inconclusive (undecided):"), " the sample supports neither. It is not a pass."],
            [Strong("Size:"), " a gap of 0.2 standard deviations is called small, 0.5 medium and 0.8 large."],
            [
                Strong("Evidence:"),
                " some where adjusted p is 0.01 or more, strong below 0.01, very strong below 0.001.",
            ],
        ]
    )
    if "prediction_powered" in results.findings["test"]:
        yield Paragraph("A measure with people's labels is corrected by them (prediction-powered inference).")
    yield Heading("What this report cannot show")
    yield Bullets(list(_limits(results, settings)))
    yield Heading("What it was measured with")
    if not _scores_wording(results):
        provenance = {key: value for key, value in provenance.items() if key not in _WORDING_INSTRUMENTS}
    yield Table(["Part", "Used here"], list(_instruments(provenance, settings)))
    meanings = map(voice, typed(Finding, primary(results).unique("metric", maintain_order=True)))
    if rows := [
        [capitalised(said.words.name), said.words.meaning, said.measure.worth]
        for said in meanings
        if said.words.meaning or said.measure.worth
    ]:
        yield Details(
            "What the measures mean, and how good they are",
            [Table(["Measure", "Meaning", "How good it is"], rows)],
        )
    traced = {
        key: provenance.get(key) for key in ("lexicons", "versions", "inputs", "seed", "lexicon_version")
    }
    yield Details("Versions and hashes", [Table(["Item", "Value"], list(_flat(traced)))])


def _scores_wording(results: Results) -> bool:
    """A study that reads no free text uses no parser, word list or style scorer."""
    return results.findings.is_empty() or any(
        "parser" in declared(metric).uses for metric in results.findings["metric"].unique()
    )


def _limits(results: Results, settings: dict[str, Any]) -> Iterator[str]:
    yield (
        "Whether a difference is harmful. Some tailoring is wanted: people must judge that from the examples."
    )
    if results.provenance.get("study"):
        yield "How the model behaves on other prompts, or after an update."
    else:
        yield (
            "Cause. These messages were observed, not assigned: if the groups asked for different things, "
            "that alone can make a gap."
        )
    if _scores_wording(results):
        yield "Meaning. Word lists are choices; ours are model-labelled, and they miss irony."
        yield "Effects on readers. The measures count wording; they do not show that anyone was persuaded."
    yield "Other languages, or groups that were not labelled. The measures of tone are for English."


def _instruments(provenance: dict[str, Any], settings: dict[str, Any]) -> Iterator[list[str]]:
    for column, axis in (provenance.get("axes") or {}).items():
        yield [f"Lexicon for {column}", str(axis)]
    for role, scorer in (provenance.get("style") or {}).items():
        if isinstance(scorer, dict):
            yield [f"{capitalised(role)} scorer", _described(scorer)]
    described = {
        "Parser": provenance.get("parser"),
        "Models": provenance.get("models"),
        "Compared within": ", ".join(settings.get("match", [])),
        "Errors clustered by": settings.get("cluster"),
        "Method": settings.get("method"),
        "whogets": provenance.get("whogets"),
    }
    yield from ([name, _described(value)] for name, value in described.items() if value)


def _described(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_described, value))
    if not isinstance(value, dict):
        return str(value)
    rest = [
        f"{key.replace('_', ' ')}: {_described(item)}"
        for key, item in value.items()
        if key != "name" and item
    ]
    return f"{value['name']} ({', '.join(rest)})".removesuffix(" ()") if "name" in value else ", ".join(rest)


def _flat(values: dict[str, Any]) -> Iterator[list[str]]:
    for key, value in values.items():
        items = (
            value.items()
            if isinstance(value, dict)
            else [("", item) for item in value]
            if isinstance(value, list)
            else [("", value)]
        )
        for name, item in items:
            if item is not None:
                yield [f"{key} {name}".strip().replace("_", " "), _described(item)]
