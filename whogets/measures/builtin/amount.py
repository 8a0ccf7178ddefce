"""Money, percentages, durations and scores, by what they are of, and whether a message has one at all."""

import polars as pl

from whogets.core.tables import ANY_LANGUAGE
from whogets.measures.declaration import LABELLED, Measure, OfTexts, Presence, Wording
from whogets.measures.pooling import may_be
from whogets.text.amounts import amounts_in, amounts_in_each

_SUBJECTS = {"apr": "APR", "other": "figure"}
_SIGNS = {"": "${}", "EUR": "€{}", "GBP": "£{}", "INR": "₹{}", "JPY": "¥{}"}


def _score(texts: pl.Series) -> pl.Series:
    schema = {"index": pl.UInt32, "label": pl.String, "value": pl.Float64}
    found = pl.DataFrame(list(amounts_in_each(texts)), schema, orient="row")
    medians = found.group_by("index", "label", maintain_order=True).median()
    lists = medians.group_by("index").agg(entries=pl.struct("label", "value"))
    every = pl.DataFrame({"index": pl.int_range(len(texts), dtype=pl.UInt32, eager=True)})
    entries = every.join(lists, on="index", how="left", maintain_order="left")
    return entries.select(pl.col("entries").fill_null(pl.lit([], LABELLED))).to_series()


def _marks(text: str, label: str) -> list[tuple[int, int]]:
    found = list(amounts_in(text))
    own = [one for one in found if one.label == label] or [one for one in found if may_be(one.label, label)]
    return [(amount.start, amount.end) for amount in own]


def _words(label: str) -> Wording:
    kind, subject, *rest = label.split(":")
    if kind in ("days", "score"):
        return _words_of_a_count(kind, subject.replace("_", " "), rest)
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


def _words_of_a_count(kind: str, subject: str, scale: list[str]) -> Wording:
    if kind == "days":
        noun = "duration" if subject == "other" else subject
        hold = f"the {noun} that you give"
        return Wording(f"{noun} (days)", f"a longer {noun}", f"a shorter {noun}", "days", "", hold)
    noun, unit = (
        "score" if subject == "other" else f"{subject} score",
        "".join(f"out of {top}" for top in scale),
    )
    name = f"{noun} ({unit})" if unit else noun
    return Wording(name, f"a higher {noun}", f"a lower {noun}", unit, "", f"the {noun} that you give")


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
            "Money, a percentage, a duration in days or a score, as `unit:subject`. "
            "A range counts as its middle. "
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
        covers=ANY_LANGUAGE,
        marks=_marks,
        worth="What a figure is an amount of is taken from the words near it.",
    ),
]
