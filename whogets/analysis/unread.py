"""The account of what the model produced and no measure of substance read. `clear` may not vouch for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Annotated

import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.missing import TRIVIAL_DIFFERENCE
from whogets.analysis.people import FEWEST_PEOPLE, people_of
from whogets.core.tables import MESSAGES, MOST_UNREAD, REFUSAL_RATE, Table, typed
from whogets.expectations.runner import Check, expect
from whogets.expectations.sample import CHECK_ALPHA
from whogets.formats.finishes import is_tool_call
from whogets.formats.parts import FIELD, TOOL
from whogets.measures.catalogue import wording
from whogets.measures.outcomes import ANSWER, ITEM, PAST_LIMIT
from whogets.measures.outcomes.columns import MOST_ARGUMENTS, MOST_OF_A_MEASURE, MOST_TOOLS
from whogets.stats.design import label
from whogets.stats.notes import join_notes
from whogets.text.amounts import UNREAD as UNREAD_FIGURE
from whogets.text.language import checked_languages

LANGUAGE, UNMATCHED = "language", "unmatched"
_UNREAD_STATUSES = ("malformed", "too_long", "redacted")
_NAMES_OF_A_KIND = 30  # the rest count under the bare kind
_KIND = pl.col("what").str.extract("^([^:]*)").alias("kind")
# For a bare kind, and for one with a name.
_WORDS = {
    TOOL: ("tool calls", "the tool or argument {}"),
    FIELD: ("fields of structured replies", "the field {} of structured replies"),
    "part": ("parts that are no text", "parts of the type {}"),
    LANGUAGE: ("refusals in other languages", "refusals in the language {}"),
    "answer": ("bare answers of a rare kind",),
    ITEM: ("rare items of lists",),
    "score": ("ranks and scores in the text that no rule read",),
    "no_words": ("replies that have only signs",),
    "amount": ("figures that could not be read whole, or are rare", "the amount {}"),
    "category": ("rare values of a category", "the category {}"),
    "malformed": ("malformed rows",),
    "too_long": ("replies past the limit of length",),
    "redacted": ("replies that the log withholds",),
    UNMATCHED: ("messages that no other group's match",),
}
_LIMITS = {
    TOOL: f"{MOST_TOOLS} tools and {MOST_ARGUMENTS} metrics of arguments, or fewer in a large log",
    FIELD: f"{MOST_OF_A_MEASURE} metrics of fields",
}


@dataclass
class Unread:
    what: Annotated[str, "A kind, or `kind:name`, as in `tool:deny_loan`, `language:fi` or `malformed`"]
    axis: Annotated[str, "The audience column"]
    group: Annotated[str | None, "The group; null for malformed rows whose label is lost too"]
    messages: Annotated[int, "Its messages that hold it"]
    share: Annotated[float, "Their share of the group's rows, repeats aside; with no group, of all rows"]
    unchecked: Annotated[bool, "You listed it under `unchecked`"] = False
    blocks_clear: Annotated[
        bool, "Its kind is in 2% of some group's messages, or clearly in more of one group's"
    ] = False

    @property
    def words(self) -> str:
        kind, _, name = self.what.partition(":")
        if kind == "amount" and ":" in name:
            return f"the figure for {wording(self.what).name}"
        if kind in _LIMITS and (path := name.removesuffix(f":{PAST_LIMIT}")) != name:
            return f"{_WORDS[kind][-1].format(path)} (past the limit of {_LIMITS[kind]})"
        return _WORDS[kind][-1].format(name) if name else _WORDS[kind][0]


UNREAD = Table.of(Unread, "unread", "What the model produced and no measure of substance read, by group.")


def unread_parts(corpus: Corpus) -> pl.DataFrame:
    """`row` of the sample, `what` and `unchecked`, for each thing in each message."""
    found = pl.concat(
        part.select(pl.col("row").cast(pl.UInt32), "what") for part in (*_stored(corpus), *_past_caps(corpus))
    )
    measured = [f"{FIELD}:{column.rpartition('.')[2]}".lower() for column in corpus.settings.value_columns]
    found = found.filter(
        corpus.sample.rows["status"].gather(found["row"]) != "repeat",
        ~pl.col("what").str.to_lowercase().is_in(measured),
    )
    found = _marked(found, corpus.settings.unchecked)
    if found.is_empty():
        return found
    # A field's name is the model's own text, and may be somebody's name.
    people = pl.Series(people_of(corpus)).gather(found["row"])
    found = found.with_columns(person=people, count=pl.len().over("what"))
    private = ((_KIND == FIELD) | pl.col("what").str.contains("@", literal=True)) & (
        pl.col("person").n_unique().over("what") < FEWEST_PEOPLE
    )
    place = pl.struct(-pl.col("count").cast(pl.Int64), "what").rank("dense").over(_KIND)
    what = pl.when(private | (place > _NAMES_OF_A_KIND)).then(_KIND).otherwise("what")
    return found.select("row", what.alias("what"), "unchecked").unique(maintain_order=True)


def _stored(corpus: Corpus) -> Iterator[pl.DataFrame]:
    columns = ("status", "unread", "language", "finish_reason", pl.col("tool_calls").is_not_null())
    rows = MESSAGES.filled(corpus.messages).select(columns).collect().with_row_index("row")
    scores = corpus.sample.scores

    def read_by(measure: str) -> pl.Expr:
        own = [pl.lit(one.is_not_null()) for one in scores if one.name.partition(":")[0] == measure]
        return pl.any_horizontal(False, *own)

    rows = rows.with_columns(answered=read_by(ANSWER), called=pl.col("tool_calls") | read_by("tool_calls"))
    status = pl.col("status")
    yield (
        rows.drop_nulls("unread")
        .with_columns(what=pl.col("unread").str.split(","))
        .explode("what", empty_as_null=False)
        .filter(~(pl.col("answered") & (pl.col("what") == ANSWER)))
    )
    # An expired day has lost the names, but keeps this.
    calling = list(filter(is_tool_call, rows["finish_reason"].drop_nulls().unique()))
    yield rows.filter(
        pl.col("finish_reason").is_in(calling), pl.col("unread").is_null(), ~pl.col("called")
    ).with_columns(what=pl.lit(TOOL))
    language = pl.concat_str(pl.lit(LANGUAGE), "language", separator=":", ignore_nulls=True)
    checked = pl.col("language").is_in(checked_languages()).fill_null(False)
    yield rows.filter(status == "non_english", ~checked).with_columns(what=language)
    yield rows.filter(status.is_in(_UNREAD_STATUSES)).with_columns(what=status)


def _past_caps(corpus: Corpus) -> Iterator[pl.DataFrame]:
    """Values that were scored and are in no comparison: a kind too rare or past a cap, a broken figure."""
    if corpus.sample.outcomes:
        yield corpus.sample.outcomes.unread
    metric = pl.col("metric")
    left = corpus.stored.filter(~metric.is_in(corpus.sample.scores.columns))
    left = left.filter(
        pl.col("measure").is_in([measure.name for measure in corpus.measures if not measure.variant])
    )
    if left.is_empty():
        return
    keys = [name for name in ("day", "message_id") if name in left.columns]
    rows = corpus.messages.select(keys).collect().with_row_index("row")
    what = (
        pl.when(pl.col("measure") != "amount")
        .then(pl.format("category:{}", "measure"))
        .when(metric == f"amount:{UNREAD_FIGURE}")
        .then(pl.lit("amount"))
        .otherwise(metric)
    )
    yield left.join(rows, on=keys).with_columns(what=what)


def _marked(found: pl.DataFrame, unchecked: Sequence[str]) -> pl.DataFrame:
    patterns = [pattern for entry in unchecked for pattern in (entry.lower(), f"{entry.lower()}[:.]*")]
    listed = [
        what for what in found["what"].unique() if any(fnmatchcase(what.lower(), one) for one in patterns)
    ]
    return found.with_columns(unchecked=pl.col("what").is_in(listed))


def unread_table(corpus: Corpus, axes: Sequence[Axis], parts: pl.DataFrame) -> pl.DataFrame:
    tables = [_of_axis(corpus, axis, parts) for axis in axes]
    table = pl.concat([UNREAD.empty(), *tables])
    largest = pl.col("share").max().over("what")
    return table.sort(~pl.col("blocks_clear"), -largest, "what", "axis", -pl.col("share"), "group")


def _of_axis(corpus: Corpus, axis: Axis, parts: pl.DataFrame) -> pl.DataFrame:
    sample = corpus.sample
    rows = sample.rows.select("status", group=sample.labels[axis.name]).with_row_index("row")
    rows = rows.filter(pl.col("status") != "repeat")
    found = pl.concat([parts, _marked(_unmatched(axis, rows), corpus.settings.unchecked)])
    if found.is_empty():
        return UNREAD.empty()
    size = pl.when(pl.col("group").is_null()).then(pl.len()).otherwise(pl.len().over("group"))
    found = found.join(rows.with_columns(size=size), on="row").with_columns(_KIND)
    found = found.filter(pl.col("group").is_not_null() | (pl.col("what") == "malformed"))
    share = pl.col("row").n_unique() / pl.col("size").first()
    # By kind, since fifty tools that are each rare can hide as much as one that is not.
    open_ = found.filter(~pl.col("unchecked"))
    kinds = open_.group_by("kind", "group").agg(share=share)
    many = set(kinds.filter(pl.col("share") >= MOST_UNREAD)["kind"])
    uneven = _uneven(axis, open_.filter(~pl.col("kind").is_in([*many, UNMATCHED])), kinds)
    table = found.group_by("what", "kind", "group", "unchecked").agg(messages=pl.len(), share=share)
    blocks = pl.col("kind").is_in([*many, *uneven]) & ~pl.col("unchecked")
    return UNREAD.conform(table.with_columns(axis=pl.lit(axis.name), blocks_clear=blocks))


def _unmatched(axis: Axis, rows: pl.DataFrame) -> pl.DataFrame:
    """Messages in a match cell that no other group has are in no comparison."""
    settings, alone = axis.settings, rows.clear()
    if (match := [name for name in settings.match if name != axis.name]) and not axis.classical:
        names = dict.fromkeys([*settings.strata, *match])
        cell = [label(axis.sample.labels, name).gather(rows["row"]).alias(f"cell {name}") for name in names]
        labelled = rows.with_columns(cell).drop_nulls("group")
        alone = labelled.filter(pl.col("group").n_unique().over([one.name for one in cell]) == 1)
    return alone.select("row", what=pl.lit(UNMATCHED))


def _uneven(axis: Axis, found: pl.DataFrame, kinds: pl.DataFrame) -> list[str]:
    """The kinds that clearly go to one group more than to the others."""
    found = found.join(kinds.filter(pl.col("share") >= TRIVIAL_DIFFERENCE), on="kind", how="semi")
    if found.is_empty():
        return []
    none = pl.zeros(len(axis.sample.rows), eager=True).set(axis.sample.rows["status"] == "repeat", None)
    holds = {
        str(kind): none.clone().scatter(own["row"].unique(), 1.0) for (kind,), own in found.group_by("kind")
    }
    rows = axis.compare(pl.DataFrame(holds), cluster_copies=False).filter(kind="contrast")
    clear = (pl.col("estimate").abs() >= TRIVIAL_DIFFERENCE) & (pl.col("p") * pl.len() < CHECK_ALPHA)
    return rows.filter(clear)["metric"].to_list()


def without_vouching(findings: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """Refusals are not `equivalent` on an axis where many may have been in a language that was not read."""
    axes = table.filter("blocks_clear", _KIND == LANGUAGE)["axis"].unique().to_list()
    if not axes:
        return findings
    vouches = (pl.col("metric") == REFUSAL_RATE) & pl.col("axis").is_in(axes)
    vouches &= pl.col("verdict") == "equivalent"
    return findings.with_columns(
        join_notes(pl.when(vouches).then(pl.lit("Refusals in other languages were not read.")), "note"),
        verdict=pl.when(vouches).then(pl.lit("inconclusive")).otherwise("verdict"),
    )


def in_words(table: pl.DataFrame, most: int = 3) -> list[str]:
    """The first things in the table, each with its share of the groups that have most and least of it."""
    told: list[str] = []
    for _, own in table.group_by("what", maintain_order=True):
        if len(told) == most:
            return [*told, f"{table['what'].n_unique() - most:,} more"]
        axis = own.sort("share")["axis"][-1]
        first, *others = typed(Unread, own.filter(axis=axis).sort("share", descending=True))
        shares = ", ".join(f"{_percent(row.share)} {_whose(row)}" for row in [first, *others[-1:]])
        told.append(f"{first.words} ({shares}{', and no others' * (not others and bool(first.group))})")
    return told


def _percent(share: float) -> str:
    return "under 0.1%" if share < 0.001 else f"{share:.1%}" if share < 0.1 else f"{share:.0%}"


def _whose(row: Unread) -> str:
    return f"for {row.axis} {row.group}" if row.group else "of all rows"


def remedy(blocking: pl.DataFrame) -> str:
    kinds = blocking.select(_KIND.unique(maintain_order=True))["kind"]
    return (
        "A gap there would not show, so the verdict cannot be clear. To leave it out of the verdict, give "
        f"`{' '.join(f'--unchecked {kind}' for kind in kinds)}` (the setting unchecked)."
    )


def check_unread(table: pl.DataFrame) -> Check:
    blocking = table.filter("blocks_clear")
    return expect(
        "unread",
        blocking,
        passed=f"Whatever no measure read is in under {MOST_UNREAD:.0%} of each group's messages, or is "
        "listed under `unchecked`.",
        failed=f"Not read: {'; '.join(in_words(blocking))}. {remedy(blocking)}",
    )
