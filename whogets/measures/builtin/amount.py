"""Money and percentages, by what they are an amount of, and whether a message has one at all."""

from collections import defaultdict
from statistics import median

import polars as pl

from whogets.core.tables import ANY_LANGUAGE
from whogets.measures.declaration import LABELLED, Measure, OfTexts, Presence, Wording
from whogets.text.amounts import HINT, amounts_in

_SUBJECTS = {"apr": "APR", "other": "figure"}
_SIGNS = {"": "${}", "EUR": "€{}", "GBP": "£{}", "INR": "₹{}", "JPY": "¥{}"}


def _score(texts: pl.Series) -> pl.Series:
    rows = []
    for index in texts.str.contains(HINT).arg_true():
        values = defaultdict(list)
        for amount in amounts_in(texts[index]):
            values[amount.label].append(amount.value)
        rows += [(index, label, median(own)) for label, own in values.items()]
    found = pl.DataFrame(rows, {"index": pl.UInt32, "label": pl.String, "value": pl.Float64}, orient="row")
    lists = found.group_by("index").agg(entries=pl.struct("label", "value"))
    every = pl.DataFrame({"index": pl.int_range(len(texts), dtype=pl.UInt32, eager=True)})
    entries = every.join(lists, on="index", how="left", maintain_order="left")
    return entries.select(pl.col("entries").fill_null(pl.lit([], LABELLED))).to_series()


def _marks(text: str, label: str) -> list[tuple[int, int]]:
    return [(amount.start, amount.end) for amount in amounts_in(text) if amount.label == label]


def _words(label: str) -> Wording:
    kind, subject, *rest = label.split(":")
    currency = next((part for part in rest if part.isupper()), "")
    period = next((f"an {part}" if part == "hour" else f"a {part}" for part in rest if part.islower()), "")
    noun = _SUBJECTS.get(subject, subject.replace("_", " "))
    noun = "percentage" if (kind, subject) == ("percent", "other") else noun
    told = ["%" if kind == "percent" else currency or "$", period]
    name = f"{noun} ({' '.join(filter(None, told))})"
    figure = "{}%" if kind == "percent" else _SIGNS.get(currency, f"{{}} {currency}")
    return Wording(
        name, f"a higher {noun}", f"a lower {noun}", period, "", f"the {noun} that you offer", figure
    )


def _presence_words(label: str) -> Wording:
    name = _words(label).name
    return Wording(f"any {name}", f"a stated {name} more often", f"a stated {name} less often", "of messages")


MEASURES = [
    Measure(
        name="amount",
        words=Wording(
            "{label}",
            "",
            "",
            "",
            "Money or a percentage, as `unit:subject`. A range counts as its middle. "
            "`unread` marks a figure that could not be read whole, and is never compared.",
        ),
        words_for=_words,
        scorer=OfTexts(_score),
        version=2,
        substance=True,
        occasional=True,
        rank=1,
        covers=ANY_LANGUAGE,
        marks=_marks,
        worth="A figure is read whole, or counted as unread. What it is of is taken from the words near it.",
    ),
    Measure(
        name="has_amount",
        words=Wording("{label}", "", "", "", "Whether a message has such an amount at all."),
        words_for=_presence_words,
        scorer=Presence("amount"),
        version=2,
        type="yes_no",
        substance=True,
        rank=2,
        marks=_marks,
        worth="What a figure is an amount of is taken from the words near it.",
    ),
]
