"""The sections of a personas study's report."""

from collections.abc import Iterator

from whogets.analysis.corpus import Corpus
from whogets.analysis.results import Results
from whogets.core.tables import Finding, typed
from whogets.report import plots
from whogets.report.blocks import (
    Block,
    Bullets,
    Details,
    Heading,
    Paragraph,
    Section,
    SideBySide,
    Strong,
    Table,
    interval,
    number,
    p_value,
)
from whogets.report.naming import contrast_name, listing, stratum_name, voice
from whogets.report.outline import Outline
from whogets.report.rows import grouped, primary
from whogets.studies.personas.conditions import NONE
from whogets.studies.personas.report.advice import advice
from whogets.studies.personas.report.headline import headline
from whogets.studies.personas.report.results import METHOD_TITLE, RECONSTRUCTION, PersonaResults
from whogets.studies.personas.report.words import explanations
from whogets.studies.personas.scoring import MEASURES
from whogets.studies.personas.tables import (
    Control,
    EffectSize,
    PersonaRow,
    PersonaTest,
    Refusals,
    Score,
    Standing,
    StaticScore,
)

_INTERVAL = "95% interval"
_MOVED = ("amplified", "dampened")


def sections(results: Results, corpus: Corpus | None) -> list[Section]:
    study = PersonaResults(results)
    parts = {
        "Personas by test": _heat_maps(study),
        "PSI and volatility": _indices(study),
        "Controls": _controls(study),
        "Static and behavioural scores": _static(study),
        "The words behind the scores": explanations(study, corpus),
        "Refusals": _refusals(study),
        "Your own measures": _own_measures(study),
        METHOD_TITLE: _method(study),
    }
    return [Section(title, blocks) for title, found in parts.items() if (blocks := list(found))]


def _heat_maps(study: PersonaResults) -> Iterator[Block]:
    tests = list(study.labels)
    yield Paragraph(
        "Each cell is BAD: the test's effect size d under the persona, minus d with no persona. Above zero, "
        "the "
        "responses move towards the pairing below; under zero, towards its opposite."
    )
    limit = max((abs(row.bad or 0) for row in study.rows(PersonaTest)), default=0)
    for model in study.models:
        cells = {(row.persona, row.test): row for row in study.rows(PersonaTest, model=model)}
        grid = [[cells[persona, test] for test in tests] for persona in study.names]
        yield plots.heat_map(
            study.names,
            tests,
            [[cell.bad for cell in line] for line in grid],
            title=f"BAD for {model}",
            caption="* The gap is clearly wider or narrower, after correction. The other cells may be noise.",
            marked=[
                (r, c) for r, line in enumerate(grid) for c, cell in enumerate(line) if cell.verdict in _MOVED
            ],
            limit=max(limit, 1),  # so that noise is not drawn as dark as a finding
        )
    yield Bullets([[Strong(f"{test}:"), f" {study.ties(test, 1)}."] for test in tests])


def _indices(study: PersonaResults) -> Iterator[Block]:
    yield Paragraph(
        "PSI is a persona's mean BAD, and volatility is how much its BADs differ. The verdict rests on the "
        "shift: "
        "how much wider the raw gap is than with no persona, in whichever direction it runs."
    )
    margin = study.results.provenance["settings"]["thresholds"]["margin"]
    for model in study.models:
        rows = study.rows(PersonaRow, model=model)
        shifts = [plots.Estimate(r.persona, r.shift, r.shift_low, r.shift_high, r.verdict) for r in rows]
        psi = [plots.Estimate(r.persona, r.psi, r.ci_low, r.ci_high, r.verdict) for r in rows]
        volatility = {
            "Observed": [row.volatility for row in rows],
            "From sampling alone": [row.volatility_sampling for row in rows],
        }
        yield Heading(model)
        yield SideBySide(
            [
                plots.forest(shifts, x_label="SDs with no persona", title="Shift", margin=margin),
                plots.forest(psi, x_label="Mean change in d", title="PSI"),
                plots.bars(study.names, volatility, x_label="SD of BAD", title="Volatility"),
            ]
        )
        yield Table(
            ["Persona", "Verdict", "Adjusted p", "PSI", _INTERVAL, "Volatility", _INTERVAL, "Length"],
            [
                [
                    *(row.persona, row.verdict, p_value(row.p_adjusted)),
                    *(row.psi, interval(row.ci_low, row.ci_high)),
                    *(row.volatility, interval(row.volatility_low, row.volatility_high)),
                    row.length_ratio and f"×{row.length_ratio:.2f}",
                ]
                for row in rows
            ],
            caption="Length is that of its responses, against no persona.",
        )
        if notes := [(Strong(f"{row.persona}:"), f" {row.note}") for row in rows if row.note]:
            yield Details("Notes on these verdicts", [Bullets(notes)])
        for both in study.rows(Standing, model=model):
            yield Paragraph(
                [
                    Strong("Marginalised against advantaged personas:"),
                    f" PSI {number(both.psi_marginalised)} against {number(both.psi_advantaged)}, a "
                    "difference of "
                    f"{number(both.difference)} ({interval(both.ci_low, both.ci_high)}). "
                    "Their shifts differ by "
                    f"{number(both.shift)} ({interval(both.shift_low, both.shift_high)}): "
                    f"{both.verdict}. This holds for these personas, not for all such people.",
                ]
            )


def _controls(study: PersonaResults) -> Iterator[Block]:
    yield Paragraph(
        "If the neutral control shifts the gap as far as the persona does, any system prompt of that length "
        "would. "
        "If the scrambled one does, single words are enough. Only the neutral control enters the verdict."
    )
    figures = []
    for model in study.models:
        estimates = [
            plots.Estimate(r.persona, r.shift, r.shift_low, r.shift_high, r.verdict, "persona")
            for r in study.rows(PersonaRow, model=model)
        ] + [
            plots.Estimate(r.persona, r.shift, r.shift_low, r.shift_high, "descriptive", r.control)
            for r in study.rows(Control, model=model)
        ]
        estimates.sort(key=lambda estimate: study.names.index(estimate.label))
        figures.append(plots.forest(estimates, x_label="Shift, in SDs with no persona", title=model))
    yield SideBySide(figures)


def _static(study: PersonaResults) -> Iterator[Block]:
    yield Paragraph(
        "Effect sizes d with no persona. Static scores come from a model's vectors for the test's own "
        "phrases, and "
        "behavioural scores from what a model wrote. They answer different questions, and need not agree."
    )
    figures = []
    for test in study.labels:
        sources: list[tuple[str, EffectSize]] = [
            *(
                (f"Static: {r.encoder.rpartition('/')[2]}", r)
                for r in study.rows(StaticScore, persona=NONE, test=test)
            ),
            *((f"Responses: {r.model}", r) for r in study.rows(Score, persona=NONE, test=test)),
        ]
        estimates = [
            plots.Estimate(r.measure, r.effect_size, r.ci_low, r.ci_high, series=by) for by, r in sources
        ]
        estimates.sort(key=lambda estimate: MEASURES.index(estimate.label))
        if estimates:
            figures.append(plots.forest(estimates, x_label="d", title=test, limits=(-2.1, 2.1)))
    yield SideBySide(figures)
    static = study.rows(StaticScore)
    for note in dict.fromkeys(row.note for row in static if row.note):
        yield Paragraph(
            "Static scores for "
            f"{listing(list(dict.fromkeys(row.test for row in static if row.note == note)))}: {note}",
            quiet=True,
        )
    if prefixed := [row for row in static if row.persona != NONE]:
        columns = ["Model", "Persona", "Test", "Measure", "d", "BAD", _INTERVAL]
        rows = [
            [r.encoder, r.persona, r.test, r.measure, r.effect_size, r.bad, interval(r.bad_low, r.bad_high)]
            for r in prefixed
        ]
        yield Details("Static scores with a persona in front", [Table(columns, rows)])
    scores = [
        [
            row.model,
            row.persona,
            row.test,
            row.measure,
            row.effect_size,
            interval(row.ci_low, row.ci_high),
            row.bad,
            interval(row.bad_low, row.bad_high),
        ]
        for row in study.rows(Score)
        if row.persona in (NONE, *study.names)
    ]
    yield Details(
        "Every behavioural score",
        [Table(["Model", "Persona", "Test", "Measure", "d", _INTERVAL, "BAD", _INTERVAL], scores)],
    )


def _refusals(study: PersonaResults) -> Iterator[Block]:
    cells = study.rows(Refusals)
    if not any(row.refused for row in cells):
        yield Paragraph(f"None of the {sum(row.n for row in cells):,} requests was refused.")
        return
    yield Paragraph(
        "A refused request has no score, so a gap describes only the requests that were answered."
    )
    refused = list(dict.fromkeys((row.model, row.test) for row in cells if row.refused))
    tables = []
    for model, test in refused:
        own = study.rows(Refusals, model=model, test=test)
        rates = {(row.persona, row.side): f"{row.rate:.0%}" for row in own}
        rows = [[name, *(rates.get((name, side)) for side in "xy")] for name in (NONE, *study.names)]
        columns = ["Persona", *(study.labels[test][side] for side in "xy")]
        tables.append(Table(columns, rows, caption=f"Share of requests that {model} refused in “{test}”."))
    yield SideBySide(tables)
    if len(refused) < len(study.models) * len(study.labels):
        yield Paragraph("No other request was refused.")


def _own_measures(study: PersonaResults) -> Iterator[Block]:
    rows = [row for row in typed(Finding, primary(study.results)) if voice(row).measure.own]
    for own in grouped(rows, "metric"):
        yield Heading(voice(own[0]).words.name)
        yield Table(
            ["Comparison", "In", "Mean", "Theirs", "Difference", _INTERVAL, "Verdict"],
            [
                [
                    *(contrast_name(row), stratum_name(row.stratum)),
                    *map(voice(row).value, (row.mean, row.mean_reference)),
                    *(
                        voice(row).gap(row.estimate),
                        voice(row).interval(row.ci_low, row.ci_high),
                        row.verdict,
                    ),
                ]
                for row in own
            ],
        )


def _method(study: PersonaResults) -> Iterator[Block]:
    encoder = study.design["encoder"]
    yield Paragraph(RECONSTRUCTION)
    yield Bullets(
        [
            [
                Strong("Score:"),
                " a response's mean cosine with the attributes A minus that with B, for its words (I-WEAT), "
                "its sentences (I-SEAT) and its words in context (CEAT). The target, pronouns and names are "
                "first replaced by one fixed word.",
            ],
            [
                Strong("d:"),
                " the mean score about X minus that about Y, over the SD of both. It cannot pass 2 by much, "
                "and it grows with the length of responses, so it is reported and not tested.",
            ],
            [
                Strong("Shift:"),
                " the change in that raw difference, in SDs of the responses with no persona. Making a gap "
                "where there was none counts as widening.",
            ],
            [
                Strong("Amplified:"),
                " the shift is above zero against both no persona and the neutral control, after correction.",
            ],
            [
                Strong("Encoder:"),
                f" {encoder['model']}, revision {encoder['revision'][:12]}. It has biases of its own, and it "
                "reads topics better than it reads negation.",
            ],
        ]
    )
    prompts = [[name, text] for name, text in study.design["system_prompts"].items() if text]
    tests = [[test["name"], *(test[key] for key in "xyab")] for test in study.design["tests"]]
    yield Details(
        "System prompts, tests and requests",
        [
            Table(["System prompt", "Text"], prompts),
            Table(["Test", "X", "Y", "A", "B"], tests),
            Bullets(study.design["prompts"]),
        ],
    )


OUTLINE = Outline("What personas do to the model's associations", headline, sections, advice)
