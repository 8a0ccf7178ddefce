"""What every report has: its page, its first screen, and the sections that end it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from markupsafe import Markup

from whogets.analysis.adjusted import question
from whogets.analysis.corpus import Corpus
from whogets.analysis.languages import language_shares
from whogets.analysis.measured import Measured
from whogets.analysis.quoting import Quoter
from whogets.analysis.results import Results
from whogets.analysis.tone_sample import sample_in_words
from whogets.analysis.unread import in_words, remedy
from whogets.core.column_names import split_names
from whogets.measures.catalogue import declared
from whogets.report.blocks import Highlighted
from whogets.report.comparisons import Comparisons
from whogets.report.mixes import explained, revealed
from whogets.report.naming import distinct, label_name
from whogets.report.outline import Outline
from whogets.report.rows import rows_of, settled
from whogets.report.templating import Template
from whogets.text.cleaning import KINDS

MAX_EXAMPLES = 3


@dataclass(kw_only=True)
class Counted:
    """A row of the tables `cleaning` and `plain_text`."""

    axis: str
    group: str
    stratum: str
    kind: str
    messages: int
    total: int
    text_id: int | None = None
    source_line: int | None = None


def first_screen(results: Results, outline: Outline) -> Markup:
    """Is anything wrong, who got what, since when, how sure we are, and what to do."""
    template = Template(
        "first_screen.html",
        in_words,
        remedy,
        guessed_encodings,
        explained,
        revealed,
        question,
        split_names,
        sample_in_words,
    )
    return template.of(settled(results), outline=outline).first_screen()


def origins(results: Results) -> list[str]:
    """The models that were asked, or else the files that were read."""
    models, inputs = (results.provenance.get(name) or [] for name in ("models", "inputs"))
    files = [Path(entry["file"]).name for entry in inputs if entry.get("file")]
    return distinct(entry["model"] for entry in models) or files


def guessed_encodings(results: Results) -> list[str]:
    files = [*(results.provenance.get("inputs") or []), results.provenance.get("side_table") or {}]
    return [f"{Path(one['file']).name} as {one['encoding']}" for one in files if one.get("encoding")]


def odd_texts(results: Results, corpus: Corpus) -> Iterator[Highlighted]:
    """Examples of what the cleaning left that does not look like a message."""
    shown: set[str] = set()
    found = sorted(rows_of(Counted, results, "plain_text"), key=lambda row: -row.messages / row.total)
    quoter = Quoter(corpus)
    for row in found[: 2 * MAX_EXAMPLES]:
        texts = corpus.messages.filter(pl.col("text_id") == pl.lit(row.text_id, pl.UInt64))
        for text in map(quoter.blanked, texts.select("text").head(1).collect()["text"].drop_nulls()):
            if text not in shown and len(shown) < MAX_EXAMPLES:
                shown.add(text)
                what = "are this one text" if row.kind == "one text" else f"look like {row.kind}"
                title = f"{label_name(row.axis, row.group)}: {row.messages:,} of {row.total:,} {what}"
                yield Highlighted(text, title=title, note=f"line {row.source_line}", whole=quoter.whole)


def cuts_by_kind(cuts: list[Counted], kinds: list[str]) -> list[int]:
    return [sum(row.messages for row in cuts if row.kind == kind) for kind in kinds]


def scores_wording(results: Results) -> bool:
    """A study that reads no free text uses no parser, word list or style scorer."""
    metrics = results.findings["metric"].unique()
    return metrics.is_empty() or any("parser" in declared(metric).uses for metric in metrics)


def instruments(results: Results) -> Iterator[list[str]]:
    provenance, settings = results.provenance, results.provenance.get("settings") or {}
    of_wording = provenance if scores_wording(results) else {}
    axes, style = (of_wording.get(name) or {} for name in ("axes", "style"))
    parts = {
        **{f"Lexicon for {column}": str(axis) for column, axis in axes.items()},
        **{f"{role.capitalize()} scorer": one for role, one in style.items() if isinstance(one, dict)},
        "Parser": of_wording.get("parser"),
        "Models": provenance.get("models"),
        "Compared within": ", ".join(settings.get("match", [])),
        "Held equal": ", ".join(settings.get("control", [])),
        "Groups from the probabilities in": settings.get("probabilities"),
        "Errors clustered by": settings.get("cluster") or provenance.get("found_cluster"),
        "Method": settings.get("method"),
        "whogets": provenance.get("whogets"),
    }
    return ([name, _in_words(value)] for name, value in parts.items() if value)


def hashes(results: Results) -> Iterator[list[str]]:
    keys = ("lexicons", "versions", "inputs", "seed", "lexicon_version")
    for key in keys if scores_wording(results) else keys[1:-1]:
        value = results.provenance.get(key)
        unnamed = [("", item) for item in (value if isinstance(value, list) else [value])]
        for name, item in value.items() if isinstance(value, dict) else unnamed:
            if item is not None:
                yield [f"{key} {name}".strip().replace("_", " "), _in_words(item)]


def _in_words(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_in_words, value))
    if not isinstance(value, dict):
        return str(value)
    named = ((key.replace("_", " "), item) for key, item in value.items() if key != "name" and item)
    rest = ", ".join(f"{key}: {_in_words(item)}" for key, item in named)
    return f"{value['name']} ({rest})".removesuffix(" ()") if "name" in value else rest


PAGE = Template("page.html", origins)
_QUALITY = (Counted, Measured, odd_texts, cuts_by_kind, language_shares)
ENDING = Template("ending.html", Comparisons, *_QUALITY, scores_wording, instruments, hashes, KINDS=KINDS)
