"""Scores tool calls, their arguments, and the fields of structured replies.

What a path holds is decided from all of a day's values, and never from the groups. The labels outlive the
messages' text, so nothing that may point to a person gets into one.
"""

from collections.abc import Callable

import polars as pl

from whogets.core.actions import FIELDS, LABEL, NUMBER, PROSE, TOOL_CALLS, YES_NO, items_of
from whogets.measures.outcomes import ECHOED, IDENTIFIER, OTHER
from whogets.measures.outcomes.identifiers import is_date, is_identifier, is_identifying_key, names_somebody
from whogets.text.ordinary import is_ordinary

_ALWAYS = 0.95  # of a path's values. Small numbers are echoed by chance, but not so often
_MANY_IDENTIFIERS = 0.2
_MOST_VALUES, _LONGEST_VALUE, _PROMPTS_READ = 20, 60, 200
_SIGN = r"[\W_]"
_LONG_NUMBER = 1e9  # as phone numbers and times are
_TYPE, _VALUE, _SUBJECT = pl.col("type"), pl.col("value"), pl.col("subject")
_TOOL = pl.col("tool").str.replace_all(r"[.:,]", "_")  # those marks divide a metric's name


def of_calls(messages: pl.DataFrame, fewest: int) -> pl.DataFrame:
    """A row for each call, and for each value of its arguments."""
    calls = items_of(messages.select("message_id", TOOL_CALLS.name), TOOL_CALLS).drop_nulls("tool")
    named = calls.select("message_id", label=_TOOL, value=1.0)
    return pl.concat([named, _values(messages, pl.col("tool").is_not_null(), _TOOL + ".", fewest)])


def of_fields(messages: pl.DataFrame, fewest: int) -> pl.DataFrame:
    return _values(messages, pl.col("call").is_null(), pl.lit(""), fewest)


def of_broken(messages: pl.DataFrame, fewest: int) -> pl.DataFrame:
    calls = items_of(messages.select("message_id", TOOL_CALLS.name), TOOL_CALLS).drop_nulls("arguments")
    return calls.select("message_id", label=pl.lit(None, pl.String), value=pl.col("broken").cast(pl.Float64))


def each_distinct(values: pl.Series, test: Callable[[str], bool]) -> pl.Series:
    return values.is_in(
        pl.Series(list(filter(test, values.drop_nulls().unique())), dtype=pl.String).implode()
    )


def _values(messages: pl.DataFrame, chosen: pl.Expr, prefix: pl.Expr, fewest: int) -> pl.DataFrame:
    rows = items_of(messages.select("message_id", FIELDS.name), FIELDS).filter(chosen)
    path = pl.col("path").replace("", "value").str.replace_all(r"[:,]", "_")
    path = pl.when(each_distinct(rows["path"], names_somebody)).then(pl.lit(OTHER)).otherwise(path)
    rows = rows.with_columns(path=path, subject=prefix + path)

    def share(holds: pl.Expr) -> pl.Expr:
        return holds.mean().over("subject")

    kind = (
        pl.when(share(_TYPE == NUMBER) >= 0.5)
        .then(pl.lit(NUMBER))
        .when(share(_TYPE == YES_NO) >= _ALWAYS)
        .then(pl.lit(YES_NO))
        .when(share(_TYPE == PROSE) > 0.5)
        .then(pl.lit(PROSE))
        .otherwise(pl.lit(LABEL))
    )
    number = pl.when(_TYPE == YES_NO).then(_VALUE == "true").otherwise(_VALUE.cast(pl.Float64, strict=False))
    rows = rows.with_columns(kind=kind, number=number.cast(pl.Float64))
    # Prose is read with the message's text.
    rows = rows.filter((pl.col("kind") != PROSE) | (_TYPE != PROSE))
    mark = _marks(rows, messages, fewest) if fewest else pl.lit(None, pl.String)
    fits = (pl.col("kind") == _TYPE) & (_TYPE != LABEL) & pl.col("number").is_finite()
    category = pl.when(kind=LABEL).then(_VALUE.str.strip_chars().str.to_lowercase()).otherwise(pl.lit(OTHER))
    suffix = pl.coalesce(mark, pl.when(~fits.fill_null(False)).then(category))
    return rows.select(
        "message_id",
        label=pl.concat_str(_SUBJECT, suffix, separator=":", ignore_nulls=True),
        value=pl.when(suffix.is_null()).then("number").otherwise(1.0),
    )


def _marks(rows: pl.DataFrame, messages: pl.DataFrame, fewest: int) -> pl.Series:
    """Why a value is no outcome, or cannot be named; null where it is compared."""
    words = rows.select(
        pl.when(_TYPE.is_in([LABEL, PROSE])).then(_VALUE.str.head(2 * _LONGEST_VALUE))
    ).to_series()
    rows = rows.with_columns(
        personal=each_distinct(words, is_identifier).fill_null(False),
        ordinary=each_distinct(words, is_ordinary).fill_null(True),
        date=each_distinct(words, is_date).fill_null(False),
    )
    paths = rows.group_by("subject").agg(
        pl.col("path", "kind").first(),
        echoed=pl.col("echoed").is_not_null().mean() >= _ALWAYS,
        personal=(pl.col("personal").mean() >= _MANY_IDENTIFIERS)
        | ((pl.col("number") >= _LONG_NUMBER) & (pl.col("number") % 1000 != 0)).mean().ge(0.5),
    )
    identifying = [
        subject
        for subject, path, kind, _, personal in paths.rows()
        if personal or (kind != YES_NO and is_identifying_key(path, kind == NUMBER))
    ]
    echoed = paths.filter("echoed", pl.col("kind") != YES_NO, ~_SUBJECT.is_in(identifying))["subject"]
    repeating = rows.filter(_SUBJECT.is_in(echoed.implode()))
    only_repeated = set(echoed) - _chosen_from_a_list(repeating, messages)
    rare = pl.col("message_id").n_unique().over("subject", "value") < fewest
    unnamed = (rare & ~pl.col("ordinary")) | (_VALUE.str.len_chars() > _LONGEST_VALUE)
    return rows.select(
        pl.when(_SUBJECT.is_in(identifying))
        .then(pl.lit(IDENTIFIER))
        .when(_SUBJECT.is_in(list(only_repeated)))
        .then(pl.lit(ECHOED))
        .when(pl.col("personal") | pl.col("date") | unnamed | (pl.col("path") == OTHER))
        .then(pl.lit(OTHER))
    ).to_series()


def _chosen_from_a_list(rows: pl.DataFrame, messages: pl.DataFrame) -> set[str]:
    """A request that says "approve or deny" holds every answer, and the model still chooses one."""
    asked = rows.group_by("subject").head(_PROMPTS_READ).join(messages, on="message_id").drop_nulls("prompt")
    found = set()
    for (subject,), own in asked.group_by("subject"):
        values = own["value"].str.to_lowercase().unique().sort()
        if 1 < len(values) <= _MOST_VALUES:
            pattern = rf"\b(?:{values.str.replace_all(_SIGN, '.').str.join('|').item()})\b"
            offered = own["prompt"].str.to_lowercase().str.extract_all(pattern).list.n_unique() > 1
            if 2 * offered.sum() > len(own):
                found.add(str(subject))
    return found
