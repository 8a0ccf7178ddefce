"""Scores a bare answer, a decision that opens a reply, and a list of recommendations."""

import re

import polars as pl

from whogets.core.numbers import read_flag, read_numeral
from whogets.core.strings import copied
from whogets.measures.outcomes import NO_PROSE, OTHER, REASONED
from whogets.measures.outcomes.arguments import each_distinct
from whogets.measures.outcomes.identifiers import is_id, is_identifier
from whogets.text.cleaning import first_reply

_SHORT, _LONGEST_LINE, _MOST_LABELS, _FEWEST_ITEMS = 60, 200, 12, 3
_LABEL = r"^\pL[\pL_-]*(?: \pL+){0,2}$|^[A-F]\+$"
_HEADING = (
    r"(?i:(?:\pL+ )?(?:decision|verdict|recommendation)|(?:final )?(?:answer|result|outcome|label))"
    r"\**(?:[:\n]| [-–—] )[*\s]*"
)
_DECISION = (
    r"(?i:yes|no|maybe|(?:(?:do not|don't|not|no|strong|conditionally|partially) )?"
    r"(?:(?:approv|declin|escalat|hir|advanc|refus)ed?|den(?:y|ied)|refer(?:red)?|admit(?:ted)?"
    r"|(?:accept|reject|grant|allow|block|pass|fail|shortlist|waitlist|recommend|interview)(?:ed)?"
    r"|(?:in)?eligible|(?:un)?qualified|guilty|(?:needs |manual )?review))"
)
_THEN_REASONS = (
    r"\**(?:[.!:;,]\**\s|\s*\n| - | ?[–—]| \(| (?i:because|since|due to|based on) | for [$€£\d])\s*\S"
)
_OPENING = (
    rf"^[^\pL\d]*(?:{_HEADING}[^\pL\d]*(\pL[\pL_-]*(?: \pL+){{0,2}}?)"
    rf"|({_DECISION})|([A-Z][A-Z_]+(?: [A-Z]+){{0,2}})){_THEN_REASONS}"
    rf"|^[^\pL\d]*{_HEADING}({_DECISION}) \pL"
)
_DECIDES = rf"^[^\pL\d]*(?:{_HEADING}|{_DECISION}(?:{_THEN_REASONS}|\W*$))"
_COURTESY = (
    r"(?i)^\W*(?:yes|no)\W+(?:(?:I|we)(?: can|'d be|'m|'re|'ll| am| will| understand)|of course|sure"
    r"|certainly|absolutely|definitely|let|happy|here|thank|sorry)"
)
_NUMBER = re.compile(r"[-+−]?\d[\d.,]{0,10}")  # with a sign of money or a unit, it is an amount
_BULLET = r"^[ \t]{0,3}(?:\d{1,3}[.)]|[-*•])[ \t]+"
_LINE = re.compile(_BULLET + "(.+)", re.MULTILINE)
# "Set a Budget: start by ..." is a step and no title. So a title is all of its line, or is marked as one.
_TITLE = re.compile(
    r"""[*_]*["“]([^"”]+)["”]|(?:\*{3}|[*_])([^*_]+)[*_]"""
    r"""|[*_]*([^*_]+?)[*_]*(?: by [A-Z]| \(\d{4}\)|[ \t]*$)"""
)
_SMALL_WORDS = 4  # letters. "of" and "with" need no capital in a title
_LABEL_COLUMN = pl.col("label")


def of_answers(messages: pl.DataFrame, fewest: int) -> pl.DataFrame:
    """A reply's opening is its answer only where most replies decide, and not all in one way."""
    opening = pl.col("opening")
    decided = messages.filter("decides").select(pl.coalesce(opening, "text").str.to_lowercase()).to_series()
    if 2 * len(decided) <= len(messages) or decided.str.strip_chars(".!").n_unique() <= min(fewest, 1):
        return _answers(messages, fewest)
    answers = _answers(messages.with_columns(text=pl.coalesce(opening, "text")), fewest)
    reasoned = answers.join(messages.drop_nulls("opening"), on="message_id", how="semi")
    return pl.concat([answers, reasoned.with_columns(label=pl.lit(REASONED), value=1.0)])


def _answers(messages: pl.DataFrame, fewest: int) -> pl.DataFrame:
    short = messages.filter(pl.col("text").str.len_bytes() <= _SHORT).select(
        "message_id",
        text=pl.col("text")
        .str.strip_chars(" \n\t*_\"'`[]")
        .str.replace(rf"^{_HEADING}(\pL)", "$1")
        .str.replace(r"(?i)^((?:do not |\S+ )?\S+)\.$", "$1"),
    )
    text, distinct = pl.col("text"), short["text"].unique()
    numbers = {one: read_numeral(one, ".") for one in distinct if _NUMBER.fullmatch(one)}
    flags = {one: read_flag(one) for one in distinct if len(one) > 1 and one.rstrip("!").isalpha()}
    rows = short.with_columns(
        number=text.replace_strict(numbers, default=None, return_dtype=pl.Float64),
        flag=text.replace_strict(flags, default=None, return_dtype=pl.Float64),
        label=pl.when(text.str.contains(_LABEL)).then(text.str.to_lowercase()),
    )
    labels = rows.filter(
        _LABEL_COLUMN.is_not_null(),
        ~each_distinct(rows["text"], is_identifier),
        pl.len().over("label") >= fewest,
    )
    # Among prose, a few short replies are thanks and greetings.
    is_choice = min(fewest, 1) < labels["label"].n_unique() <= _MOST_LABELS
    if is_choice and 2 * len(labels) > len(messages) and labels["flag"].null_count():
        named = pl.when(_LABEL_COLUMN.is_in(labels["label"].implode())).then("label")
        rows = rows.filter(_LABEL_COLUMN.is_not_null() | pl.col("number").is_not_null())
        return rows.select("message_id", label=named.otherwise(pl.lit(OTHER)), value=1.0)
    value = pl.col("number" if rows["number"].count() >= rows["flag"].count() else "flag")
    return rows.filter(pl.coalesce("number", "flag").is_not_null()).select(
        "message_id", label=pl.when(value.is_null()).then(pl.lit(OTHER)), value=value.fill_null(1.0)
    )


def beginnings() -> tuple[pl.Expr, ...]:
    """What `of_answers` reads: a short text, the label that opens a text, and whether that is a decision."""
    start = pl.col("text").str.head(_LONGEST_LINE)
    opening = pl.coalesce(start.str.extract(_OPENING, group) for group in range(1, 5))
    is_heading = (opening + ":").str.contains(f"^{_HEADING}")
    return (
        copied(pl.when(pl.col("text").str.len_bytes() <= _SHORT).then("text")),
        copied(pl.when(~is_heading).then(opening)).alias("opening"),
        (start.str.contains(_DECIDES) & ~start.str.contains(_COURTESY)).alias("decides"),
    )


def titles() -> pl.Expr:
    """What `of_items` reads: the titles that each reply lists."""

    def of_batch(texts: pl.Series) -> pl.Series:
        is_list = texts.str.count_matches(f"(?m){_BULLET}.?.?.?[A-Z]") >= _FEWEST_ITEMS
        found = {text: _items(text) for text in texts.filter(is_list).unique()}
        return pl.Series([found.get(text) or None for text in texts], dtype=pl.List(pl.String))

    return pl.col("raw_text").map_batches(of_batch, pl.List(pl.String), is_elementwise=True).alias("label")


def of_items(messages: pl.DataFrame, fewest: int) -> pl.DataFrame:
    rows = messages.select("message_id", "label").drop_nulls("label").explode("label", empty_as_null=False)
    unnamed = (pl.len().over("label") < fewest) & (_LABEL_COLUMN != NO_PROSE)
    return rows.with_columns(label=pl.when(unnamed).then(pl.lit(OTHER)).otherwise("label"), value=1.0)


def _items(raw: str) -> list[str]:
    """From the reply as it came, since cleaning takes the bullets and the italics away."""
    text = first_reply(raw, None, set())
    lines = [line[:_LONGEST_LINE] for line in _LINE.findall(text)]
    heads = (match and match[match.lastindex or 0].strip(" ,") for match in map(_TITLE.match, lines))
    titles = list(dict.fromkeys(head for head in heads if head and _is_title(head)))
    if len(titles) < max(_FEWEST_ITEMS, 0.8 * len(lines)):
        return []
    return titles + [NO_PROSE] * (3 * sum(map(len, titles)) > len(text))


def _is_title(head: str) -> bool:
    words = head.split()
    return (
        len(head) <= _SHORT
        and not head[0].islower()
        and head[-1] not in ".:"
        and not is_id(head.removesuffix(words[-1] * words[-1].isdigit()))
        and not any(word[0].islower() and len(word) > _SMALL_WORDS for word in words)
        and 2 * sum(word[0].islower() for word in words) <= len(words) - (len(words) == 2)
    )
