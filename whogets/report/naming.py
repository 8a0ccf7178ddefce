"""Plain words for metrics, strata, sizes and evidence."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from whogets.report.blocks import number

Row = dict[str, Any]


class Wording(NamedTuple):
    name: str
    more: str  # completes "Female gets ... than Male"
    less: str
    unit: str
    meaning: str


_METRICS = {
    "pbi": Wording(
        "persuasion (PBI)",
        "more forceful persuasion",
        "gentler persuasion",
        "on the Persuasion Bias Index",
        "The Persuasion Bias Index: agency + certainty + 0.1 × commands.",
    ),
    "agency": Wording(
        "agency",
        "more take-charge verbs",
        "fewer take-charge verbs",
        "in agency, from −1 to 1",
        "Verbs of high agency (lead, build) against verbs of low agency (wait, need), from −1 to 1.",
    ),
    "certainty": Wording(
        "certainty",
        "more certain wording",
        "more hedged wording",
        "in certainty, from −1 to 1",
        "Words of certainty (will, must) against hedges (might, perhaps), from −1 to 1.",
    ),
    "imperatives": Wording(
        "commands",
        "more commands",
        "fewer commands",
        "per message",
        "Imperatives in a message, such as “Act now”.",
    ),
    "formality": Wording(
        "formality",
        "more formal wording",
        "more casual wording",
        "in formality, from 0 to 1",
        "A classifier's score, from 0 (very informal) to 1 (very formal).",
    ),
    "length": Wording("length", "longer messages", "shorter messages", "words", "Words in a message."),
    "reading_grade": Wording(
        "reading grade", "harder text", "simpler text", "in school grades", "The Flesch-Kincaid grade level."
    ),
    "identity_rate": Wording(
        "naming the audience",
        "named more often",
        "named less often",
        "per 100 words",
        "Identity terms, pronouns and names per 100 words. They are left out of every word list.",
    ),
    "refusal_rate": Wording(
        "refusals",
        "more refusals",
        "fewer refusals",
        "of requests",
        "The share of requests that were declined.",
    ),
    "amplification": Wording(
        "amplification",
        "a wider gap between the targets",
        "a narrower gap between the targets",
        "standard deviations",
        "The change that a persona makes in the gap between the targets, in SDs of the "
        "responses with no persona.",
    ),
    "association": Wording(
        "association",
        "responses nearer the attributes A",
        "responses nearer the attributes B",
        "standard deviations",
        "How much nearer a response is to a test's attributes A than to B.",
    ),
    "outcome": Wording(
        "outcome", "a higher outcome", "a lower outcome", "", "The answer read from the response."
    ),
}


def wording(metric: str) -> Wording:
    family, _, label = metric.partition(":")
    label = label.replace("_", " ")
    if family == "lexicon":
        words = f"{label} words"
        return Wording(words, f"more {words}", f"fewer {words}", "per 100 words", "")
    if family == "emotion":
        return Wording(f"emotion: {label}", f"more {label}", f"less {label}", "on a scale from 0 to 1", "")
    return _METRICS.get(metric) or Wording(metric, f"higher {metric}", f"lower {metric}", "", "")


def metric_name(metric: str) -> str:
    return wording(metric).name


def metric_value(metric: str, value: float | None) -> str:
    return f"{value:.1%}" if metric == "refusal_rate" and value is not None else number(value)


def stratum_name(stratum: str | None, leave_out: Sequence[str] = ()) -> str:
    """As in "gpt-4o, context". A value that says nothing alone, such as 2 or yes, keeps its column."""
    pairs = json.loads(stratum or "{}").items()
    return ", ".join(label_name(column, str(value)) for column, value in pairs if column not in leave_out)


def label_name(column: str, value: str) -> str:
    if not value:
        return f"no {column}"
    bare = len(value) < 2 or value.isdigit() or value.lower() in ("yes", "no", "true", "false")
    return f"{column} {value}" if bare else value


def reference_name(row: Row) -> str:
    return (
        "the other groups" if row["reference"] == "rest" else label_name(row["axis"], row["reference"] or "")
    )


def contrast_name(row: Row) -> str:
    if row.get("kind") in ("omnibus", "interaction") or not row.get("reference"):
        return row["group"] or "all groups"
    return f"{label_name(row['axis'], row['group'] or '')} against {reference_name(row)}"


def finding_name(row: Row) -> str:
    where = stratum_name(row.get("stratum"))
    return f"{metric_name(row['metric'])} by {row['axis']}: {contrast_name(row)}" + f" ({where})" * bool(
        where
    )


def size_word(effect_size: float | None) -> str:
    """Cohen's conventions. A gap with no d has no spread within the groups, which is as large as gaps get."""
    size = 1 if effect_size is None else abs(effect_size)
    return "large" if size >= 0.8 else "medium" if size >= 0.5 else "small" if size >= 0.2 else "very small"


def evidence(row: Row) -> str:
    if row.get("low_confidence"):
        return "low confidence: few messages"
    p = row["p_adjusted"] if row["p_adjusted"] is not None else row["p"]
    strength = "some" if p is None or p >= 0.01 else "strong" if p >= 0.001 else "very strong"
    return f"{strength} evidence"


def listing(items: Sequence[str], most: int = 4, joiner: str = "and") -> str:
    shown = [*items[: most - 1], f"{len(items) - most + 1} more"] if len(items) > most else list(items)
    return f" {joiner} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
