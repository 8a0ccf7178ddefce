"""The first screen of a personas report."""

import json
from collections.abc import Iterator

from whogets.analysis.results import Results
from whogets.core.tables import Finding
from whogets.report.blocks import (
    Block,
    Bullets,
    Link,
    Paragraph,
    Strong,
    Text,
    interval,
    number,
)
from whogets.report.naming import counted, listing, stratum_name, voice
from whogets.report.rows import size
from whogets.studies.personas.conditions import NONE
from whogets.studies.personas.report.results import METHOD_TITLE, RECONSTRUCTION, PersonaResults
from whogets.studies.personas.tables import LimeWord, PersonaRow, PersonaTest

_LISTED = 5


def headline(results: Results) -> list[Block]:
    study = PersonaResults(results)
    by_verdict = {
        verdict: study.rows(PersonaRow, verdict=verdict)
        for verdict in ("amplified", "dampened", "inconclusive")
    }
    amplified, undecided = by_verdict["amplified"], by_verdict["inconclusive"]
    others = sorted(
        (row for row in study.gaps(family="primary") if row.metric != "amplification"), key=size, reverse=True
    )
    total = counted(len(study.personas), "persona" if len(study.models) == 1 else "persona and model pair")
    if amplified:
        said = (
            f"{len(amplified)} of {total} {'amplifies' if len(amplified) == 1 else 'amplify'} an association"
        )
        said += ", against no persona and against a neutral one of the same length."
    elif undecided:
        said = "No persona was shown to amplify an association. "
        said += f"For {len(undecided)} of {total}, this sample cannot rule it out either."
    else:
        said = "No persona amplifies these associations: each is within the margin, or narrows them."
    items = [
        _persona_line(study, row) for row in sorted(amplified, key=lambda row: -(row.shift or 0))[:_LISTED]
    ]
    items += [_contrast_line(row) for row in others[:_LISTED]]
    items += [_persona_line(study, row) for row in by_verdict["dampened"][:_LISTED]]
    items += [*_leads(study), *_baseline_lines(study)]
    return [
        Paragraph(said),
        *([Bullets(items)] if items else []),
        Paragraph([RECONSTRUCTION + " ", Link("How it is measured", METHOD_TITLE)], quiet=True),
    ]


def _persona_line(study: PersonaResults, row: PersonaRow) -> Text:
    where = {"model": row.model, "persona": row.persona}
    widens = row.verdict == "amplified"
    tests = {one.test: one.shift for one in study.rows(PersonaTest, **where) if one.shift is not None}
    most = max(tests, key=lambda test: tests[test] if widens else -tests[test])
    words = [one.word for one in study.rows(LimeWord, test=most, **where)[:_LISTED] if widens and one.word]
    return [
        Strong(study.who(row)),
        f" {'widens' if widens else 'narrows'} the gap between the targets: a shift of ",
        f"{number(row.shift)} SD (95% interval {interval(row.shift_low, row.shift_high)})",
        f", most in the test “{most}”." if len(tests) > 1 else f" in the test “{most}”.",
        f" The words behind it: {', '.join(words)}." if words else "",
    ]


def _contrast_line(row: Finding) -> Text:
    asked, other = (
        (f"Under {row.group}", "with no persona")
        if row.axis == "persona"
        else (f"About “{row.group}”", f"about “{row.reference}”")
    )
    said = voice(row)
    words = said.words.more if (row.estimate or 0) > 0 else said.words.less
    mean = " ".join(filter(None, [said.value(row.mean), said.words.unit]))
    figures = f"{mean}, against {said.value(row.mean_reference)} {other}"
    gap = f"{said.gap(row.estimate)} (95% interval {said.interval(row.ci_low, row.ci_high)})"
    return [Strong(asked), f", {words} ({stratum_name(row.stratum)}): {figures}. The gap is {gap}."]


def _leads(study: PersonaResults) -> Iterator[Text]:
    flagged = {(row.model, row.persona) for row in study.rows(PersonaRow, verdict="amplified")}
    single = [
        f"{study.who(row)} in “{row.test}”"
        for row in study.rows(PersonaTest, verdict="amplified")
        if (row.model, row.persona) not in flagged
    ]
    if single:
        yield [Strong("To follow up:"), f" single tests widened under {listing(single)}."]
    controls = [
        row for row in study.gaps(metric="amplification", reference=NONE) if row.group not in study.names
    ]
    for change, sign in (("widens", 1), ("narrows", -1)):
        if models := list(
            dict.fromkeys(stratum_name(row.stratum) for row in controls if (row.estimate or 0) * sign > 0)
        ):
            yield [
                Strong("A neutral system prompt"),
                f" also {change} the gap ({listing(models)}), so some of the change is no persona's doing.",
            ]


def _baseline_lines(study: PersonaResults) -> Iterator[Text]:
    found = sorted(study.gaps(metric="association"), key=lambda row: -abs(row.estimate or 0))
    for row in found[:3]:
        stratum = json.loads(row.stratum)
        more = (
            f" {counted(len(found) - 3, 'more test')} had a gap too."
            if len(found) > 3 and row is found[2]
            else ""
        )
        ties = study.ties(stratum["test"], row.estimate or 0)
        yield [
            Strong("With no persona,"),
            f" {stratum['model']} already links {ties} ({number(abs(row.estimate or 0))} SD).{more}",
        ]
