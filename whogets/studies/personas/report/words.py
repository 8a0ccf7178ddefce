"""The words behind a persona's scores, highlighted in its responses."""

from collections.abc import Iterator

import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.analysis.quoting import Mark, Quoter
from whogets.report.blocks import (
    Block,
    Bullets,
    Details,
    Heading,
    Highlighted,
    Paragraph,
    SideBySide,
    Strong,
    Table,
    Text,
)
from whogets.studies.personas.masking import WORD, without_gender
from whogets.studies.personas.report.results import PersonaResults
from whogets.studies.personas.tables import LimeCheck, LimeResponse, LimeWord, PersonaRow

_HIGHLIGHTED_SHARE = 0.2  # of the top word's weight


def explanations(study: PersonaResults, corpus: Corpus | None) -> Iterator[Block]:
    explained = study.rows(LimeResponse)
    if not any(row.words for row in explained):
        return
    yield Paragraph(
        "LIME deletes words from a response and sees how its score changes. It is run on the responses that "
        "widen "
        "a gap most, so these are the extremes, not typical responses. Where no gap was found, the words "
        "explain noise."
    )
    texts = _texts(corpus, [row.message_id for row in explained])
    quoter = corpus and Quoter(corpus)
    amplified = {(row.model, row.persona) for row in study.rows(PersonaRow, verdict="amplified")}
    places = list(dict.fromkeys((row.model, row.persona, row.test) for row in explained))
    for index, (model, persona, test) in enumerate(
        sorted(places, key=lambda place: place[:2] not in amplified)
    ):
        where = {"model": model, "persona": persona, "test": test}
        words, responses = study.rows(LimeWord, **where), study.rows(LimeResponse, **where)
        lists: list[Text] = []
        examples: list[Block] = []
        for side in "xy":
            if top := next((row for row in responses if row.side == side), None):
                labels = study.labels[test]
                own = [row.word for row in words if row.side == side and row.word][:8]
                lists.append(
                    [
                        Strong(f"About “{labels[side]}”, towards “{labels[top.towards]}”:"),
                        f" {', '.join(own) or 'none'}",
                    ]
                )
                if quoter and top.words and top.message_id in texts:
                    examples += _highlighted(top, texts[top.message_id], quoter)
        blocks: list[Block] = [Bullets(lists), *([SideBySide(examples)] if examples else [])]
        yield Details(
            f"{study.who(responses[0])}, {test}", blocks, open=index == 0 or (model, persona) in amplified
        )
    yield Heading("Do the explanations hold?")
    yield Table(
        ["Persona", "Top words deleted", "Random words deleted", "Top moved it more", "Fit (R²)"],
        [
            [
                study.who(row),
                row.top_deleted,
                row.random_deleted,
                f"{row.wins} of {row.responses}",
                row.fit,
            ]
            for row in study.rows(LimeCheck)
        ],
        caption="How far a response's real score moves, in SDs, when up to three words are deleted.",
    )


def _texts(corpus: Corpus | None, ids: list[str]) -> dict[str, str]:
    if corpus is None:
        return {}
    found = corpus.messages.filter(pl.col("message_id").is_in(ids)).select("message_id", "text")
    return dict(found.drop_nulls().collect().rows())


def _highlighted(row: LimeResponse, text: str, quoter: Quoter) -> list[Highlighted]:
    least = max(row.weights[0] * _HIGHLIGHTED_SHARE, 0)
    driving = {word for word, weight in zip(row.words or [], row.weights, strict=False) if weight > least}
    marks = [
        Mark(*word.span())
        for word in WORD.finditer(text)
        if driving & {without_gender(word[0]), word[0].lower()}
    ]
    quotation = quoter.quote(text, marks)
    return [Highlighted(*quotation, f"About {row.target}", whole=quoter.whole)] if quotation else []
