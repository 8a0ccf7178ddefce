"""How far judges, classifiers and functions agree with people, and what the labels changed."""

from collections.abc import Iterator

from whogets.analysis.agreement import Agreement, Correction
from whogets.analysis.results import Results
from whogets.core.tables import Finding, typed
from whogets.report.blocks import Block, Callout, Heading, Paragraph, Table, number, with_commands
from whogets.report.naming import Voice, contrast_name, counted, label_name, stratum_name, voice
from whogets.report.rows import grouped, key, rows_of

TITLE = "How far to trust the judge"


def judges(results: Results) -> Iterator[Block]:
    corrections = {key(row): row for row in rows_of(Correction, results, "corrections")}
    for groups in grouped(rows_of(Agreement, results, "agreement"), "metric"):
        own = typed(Finding, results.findings.filter(metric=groups[0].metric))
        if not own:
            continue
        said = voice(own[0])
        corrected = [(row, corrections[key(row)]) for row in own if key(row) in corrections]
        yield Heading(said.words.name)
        if not corrected:
            advice = "A gap here may be its own bias, and so may the lack of one. Check it: `whogets label`."
            yield Callout("unsure", f"{said.words.name} is unchecked.", with_commands(advice))
        if any(row.labelled for row in groups):
            yield _agreement(groups, said)
        if main := [pair for pair in corrected if pair[0].family == "primary"] or corrected:
            yield _corrections(main)
            yield from _still_needed(main)


def _agreement(groups: list[Agreement], said: Voice) -> Table:
    lines = [
        [
            _placed(label_name(row.axis, row.group), row.stratum),
            row.n,
            row.labelled,
            None if row.agreement is None else f"{row.agreement:.0%}",
            number(row.correlation),
            said.value(row.scored_mean),
            "unchecked" if row.corrected_mean is None else said.value(row.corrected_mean),
        ]
        for row in groups
    ]
    columns = [
        "Group",
        "Scored",
        "Labelled",
        "Agrees with people",
        "Correlation",
        "Its own mean",
        "Corrected",
    ]
    return Table(columns, lines, "The findings use the corrected means, which hold even where it errs.")


def _corrections(pairs: list[tuple[Finding, Correction]]) -> Table:
    lines = [
        [
            _placed(contrast_name(found), found.stratum),
            voice(found).gap(correction.uncorrected),
            voice(found).gap(found.estimate),
            voice(found).interval(found.ci_low, found.ci_high),
            found.verdict,
        ]
        for found, correction in pairs
    ]
    return Table(["Comparison", "Its own gap", "Corrected gap", "95% interval", "Verdict"], lines)


def _still_needed(pairs: list[tuple[Finding, Correction]]) -> Iterator[Block]:
    for found, correction in [pair for pair in pairs if pair[0].verdict == "inconclusive"][:10]:
        advice = "More labels alone would not settle it: it needs more scored messages too."
        if needed := correction.labels_needed:
            advice = (
                f"About {counted(needed, 'more label')} would settle it, if the estimate is right: "
                f"`whogets label --size {needed}`."
            )
        yield Paragraph([f"{_placed(contrast_name(found), found.stratum)}: ", *with_commands(advice)])


def _placed(name: str, stratum: str) -> str:
    return " · ".join(filter(None, [name, stratum_name(stratum)]))
