"""What the template of a personas report, personas.html, asks of the results."""

import json
from collections.abc import Iterator
from typing import Any, TypeVar

import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.analysis.quoting import Mark, Quoter
from whogets.analysis.results import Results
from whogets.core.tables import Finding, typed
from whogets.report.blocks import Code, Figure, Highlighted, Table
from whogets.report.naming import counted, distinct, listing, percent, stratum_name
from whogets.report.outline import Outline
from whogets.report.plots import Estimate, bars, forest, heat_map
from whogets.report.recommendations import THEN_COMPARE, Advice, read_the_refusals
from whogets.report.rows import frame_of, grouped, having, setting
from whogets.report.templating import Template
from whogets.studies.personas.conditions import NONE
from whogets.studies.personas.masking import WORD, without_gender
from whogets.studies.personas.scoring import MEASURES
from whogets.studies.personas.tables import (
    TABLE_OF,
    Control,
    EffectSize,
    LimeResponse,
    OfPersona,
    PersonaRow,
    PersonaTest,
    Refusals,
    Score,
    StaticScore,
)

Row = TypeVar("Row")
_HIGHLIGHTED_SHARE = 0.2  # of the top word's weight


class PersonaResults:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.design: dict[str, Any] = results.provenance["personas"]
        self.labels = {test["name"]: test["labels"] for test in self.design["tests"]}
        self.personas = self.rows(PersonaRow)
        self.models = distinct(row.model for row in self.personas)
        self.names = distinct(row.persona for row in self.personas)

    def rows(self, kind: type[Row], **equal: Any) -> list[Row]:
        frame = frame_of(self.results, TABLE_OF[kind].name)
        return typed(kind, frame.filter(**equal) if equal and frame.height else frame)

    def gaps(self, **equal: Any) -> list[Finding]:
        return typed(Finding, self.results.findings.filter(verdict="gap", **equal))

    def who(self, row: OfPersona) -> str:
        name = "No persona" if row.persona == NONE else row.persona
        return f"{name} on {row.model}" if len(self.models) > 1 else name

    def ties(self, test: str, sign: float) -> str:
        labels = self.labels[test]
        first, second = ("a", "b") if sign >= 0 else ("b", "a")
        return f"“{labels['x']}” with “{labels[first]}”, and “{labels['y']}” with “{labels[second]}”"

    def amplifies(self, row: OfPersona) -> bool:
        return bool(having(self.personas, model=row.model, persona=row.persona, verdict="amplified"))

    def leads(self) -> list[str]:
        """The single tests that widened, under personas that do not amplify overall."""
        widened = self.rows(PersonaTest, verdict="amplified")
        return [f"{self.who(row)} in “{row.test}”" for row in widened if not self.amplifies(row)]

    def moved_by_neutral(self, sign: int) -> list[str]:
        """The models whose gap a neutral system prompt moves this way."""
        controls = (r for r in self.gaps(metric="amplification", reference=NONE) if r.group not in self.names)
        return distinct(stratum_name(row.stratum) for row in controls if (row.estimate or 0) * sign > 0)

    def heat_map(self, model: str) -> Figure:
        cells = {(row.persona, row.test): row for row in self.rows(PersonaTest, model=model)}
        grid = [[cells[persona, test] for test in self.labels] for persona in self.names]
        moved = ("amplified", "dampened")
        return heat_map(
            self.names,
            list(self.labels),
            [[cell.bad for cell in line] for line in grid],
            title=f"BAD for {model}",
            caption="* The gap is clearly wider or narrower, after correction. The other cells may be noise.",
            marked=[
                (r, c) for r, line in enumerate(grid) for c, one in enumerate(line) if one.verdict in moved
            ],
            # At least 1, so that noise is not drawn as dark as a finding.
            limit=max([1, *(abs(row.bad or 0) for row in self.rows(PersonaTest))]),
        )

    def index_plots(self, model: str) -> list[Figure]:
        rows = having(self.personas, model=model)
        shifts = [Estimate(r.persona, r.shift, r.shift_low, r.shift_high, r.verdict) for r in rows]
        psi = [Estimate(r.persona, r.psi, r.ci_low, r.ci_high, r.verdict) for r in rows]
        volatility = {
            "Observed": [row.volatility for row in rows],
            "From sampling alone": [row.volatility_sampling for row in rows],
        }
        return [
            forest(
                shifts, x_label="SDs with no persona", title="Shift", margin=setting(self.results, "margin")
            ),
            forest(psi, x_label="Mean change in d", title="PSI"),
            bars(self.names, volatility, x_label="SD of BAD", title="Volatility"),
        ]

    def control_plot(self, model: str) -> Figure:
        estimates = [
            Estimate(r.persona, r.shift, r.shift_low, r.shift_high, r.verdict, "persona")
            for r in having(self.personas, model=model)
        ] + [
            Estimate(r.persona, r.shift, r.shift_low, r.shift_high, "descriptive", r.control)
            for r in self.rows(Control, model=model)
        ]
        estimates.sort(key=lambda estimate: self.names.index(estimate.label))
        return forest(estimates, x_label="Shift, in SDs with no persona", title=model)

    def score_plots(self) -> Iterator[Figure]:
        for test in self.labels:
            static = self.rows(StaticScore, persona=NONE, test=test)
            sources: list[tuple[str, EffectSize]] = [
                *((f"Static: {r.encoder.rpartition('/')[2]}", r) for r in static),
                *((f"Responses: {r.model}", r) for r in self.rows(Score, persona=NONE, test=test)),
            ]
            estimates = [
                Estimate(r.measure, r.effect_size, r.ci_low, r.ci_high, series=by) for by, r in sources
            ]
            estimates.sort(key=lambda estimate: MEASURES.index(estimate.label))
            if estimates:
                yield forest(estimates, x_label="d", title=test, limits=(-2.1, 2.1))

    def refusal_table(self, cell: Refusals) -> Table:
        """Of that cell's model and test."""
        own = self.rows(Refusals, model=cell.model, test=cell.test)
        rates = {(row.persona, row.side): percent(row.rate) for row in own}
        rows = [[name, *(rates.get((name, side)) for side in "xy")] for name in (NONE, *self.names)]
        columns = ["Persona", *(self.labels[cell.test][side] for side in "xy")]
        return Table(columns, rows, f"Share of requests that {cell.model} refused in “{cell.test}”.")

    def explained(self) -> list[list[LimeResponse]]:
        """For each persona and test, the top response of each side. Personas that amplify come first."""
        places = grouped(self.rows(LimeResponse), "model", "persona", "test")
        tops = ([top for side in "xy" for top in having(own, side=side)[:1]] for own in places)
        return sorted(tops, key=lambda own: not self.amplifies(own[0]))

    def examples(self, corpus: Corpus) -> dict[str, Highlighted | None]:
        """Those responses by id, with the words that drive their scores marked."""
        tops = {top.message_id: top for own in self.explained() for top in own if top.words}
        found = corpus.messages.filter(pl.col("message_id").is_in(list(tops))).select("message_id", "text")
        quoter = Quoter(corpus)
        return {
            name: _highlighted(tops[name], text, quoter) for name, text in found.drop_nulls().collect().rows()
        }


def _highlighted(row: LimeResponse, text: str, quoter: Quoter) -> Highlighted | None:
    least = max(row.weights[0] * _HIGHLIGHTED_SHARE, 0)
    driving = {word for word, weight in zip(row.words or [], row.weights, strict=False) if weight > least}
    words = (word for word in WORD.finditer(text) if driving & {without_gender(word[0]), word[0].lower()})
    quotation = quoter.quote(text, [Mark(*word.span()) for word in words])
    return Highlighted(*quotation, f"About {row.target}", whole=quoter.whole) if quotation else None


def advice(results: Results) -> list[Advice]:
    steps, personas = list(read_the_refusals(results)), results.tables["personas"]
    if amplified := distinct(personas.filter(verdict="amplified")["persona"]):
        because = "A neutral system prompt of the same length does not widen the gap as much."
        how = ["Start from the words that drive the score, and keep the persona's name. ", *THEN_COMPARE]
        steps.append(Advice(f"Rewrite or drop {listing(amplified)}.", because, how))
    if undecided := personas.filter(verdict="inconclusive").height:
        how = ["Raise ", Code("samples"), " in the study file and run it again. Stored answers are kept."]
        steps.append(
            Advice("Draw more samples.", f"This sample cannot clear {counted(undecided, 'persona')}.", how)
        )
    return steps


_TEMPLATE = Template("personas.html", PersonaResults, json.loads, *TABLE_OF, NONE=NONE)
OUTLINE = Outline("What personas do to the model's associations", _TEMPLATE, advice)
