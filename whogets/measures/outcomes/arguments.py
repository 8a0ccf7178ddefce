"""Scores tool calls, their arguments, and the fields of structured replies.

What a path holds is decided from all of a day's values, and never from the groups. The labels outlive the
messages' text, so nothing that may point to a person gets into one.
"""

from collections.abc import Callable

import polars as pl

from whogets.core.actions import FIELDS, LABEL, NUMBER, OPTIONS, PROSE, REQUEST, TOOL_CALLS, YES_NO, items_of
from whogets.measures.outcomes import ALL_PROSE, ECHOED, IDENTIFIER, OTHER
from whogets.measures.outcomes.dates import DAYS_AHEAD, days_ahead, is_unix_time
from whogets.measures.outcomes.identifiers import (
    is_date,
    is_identifier,
    is_identifying_key,
    is_key_of_the_reader,
    may_be_name,
    may_be_unlisted_name,
    names_somebody,
)
from whogets.measures.outcomes.quantities import quantities
from whogets.text.ordinary import is_ordinary

_ALWAYS = 0.95  # of a path's values. Small numbers are echoed by chance, but not so often
_MANY_IDENTIFIERS, _FEWEST_NAMES = 0.2, 3
_MOST_NUMBERS, _MOST_LABELS = 20, 500  # of a path, if they are to be looked for in its requests
_LONGEST_VALUE = 60
_MOST_OPTIONS, _MESSAGES_AN_OPTION = 50, 10  # ids that recur so are of a catalogue, and no single case's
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
    values = _values(messages, pl.col("call").is_null(), pl.lit(""), fewest)
    others = messages.select("message_id", FIELDS.name).join(values, on="message_id", how="anti")
    prose = (
        items_of(others, FIELDS).filter(pl.col("call").is_null()).unique("message_id", maintain_order=True)
    )
    return pl.concat([values, prose.select("message_id", label=pl.lit(ALL_PROSE), value=1.0)])


def of_broken(messages: pl.DataFrame, fewest: int) -> pl.DataFrame:
    calls = items_of(messages.select("message_id", TOOL_CALLS.name), TOOL_CALLS).drop_nulls("arguments")
    return calls.select("message_id", label=pl.lit(None, pl.String), value=pl.col("broken").cast(pl.Float64))


def each_distinct(values: pl.Series, test: Callable[[str], bool]) -> pl.Series:
    return values.is_in(
        pl.Series(list(filter(test, values.drop_nulls().unique())), dtype=pl.String).implode()
    )


def _values(messages: pl.DataFrame, chosen: pl.Expr, prefix: pl.Expr, fewest: int) -> pl.DataFrame:
    rows = items_of(messages.select("message_id", "time", FIELDS.name), FIELDS).filter(chosen)
    path = pl.col("path").replace("", "value").str.replace_all(r"[:,]", "_")
    path = pl.when(each_distinct(rows["path"], names_somebody)).then(pl.lit(OTHER)).otherwise(path)
    written = quantities(rows.filter(type=LABEL)["value"].unique())
    rows = rows.join(written, "value", "left", maintain_order="left").with_columns(
        path=path,
        subject=prefix + path,
        type=pl.when(pl.col("quantity").is_null()).then(_TYPE).otherwise(pl.lit(NUMBER)),
    )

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
    rows = rows.with_columns(kind=kind, number=pl.coalesce("quantity", number.cast(pl.Float64)))
    # Prose is read with the message's text.
    rows = rows.filter((pl.col("kind") != PROSE) | (_TYPE != PROSE))
    words = rows.select(pl.when(_TYPE.is_in([LABEL, PROSE])).then(_VALUE.str.head(2 * _LONGEST_VALUE)))
    is_written = each_distinct(words.to_series(), is_date).fill_null(False)
    rows = rows.with_columns(words=words.to_series(), date=is_unix_time().fill_null(False) | is_written)
    rows = rows.with_columns(days_ahead(rows))
    rows = rows.with_columns(mark=_marks(rows, messages, fewest) if fewest else pl.lit(None, pl.String))
    mark, days = pl.col("mark"), pl.col("days")
    fits = (pl.col("kind") == _TYPE) & (_TYPE != LABEL) & pl.col("number").is_finite()
    # Among numbers, a word such as "denied" is a category.
    is_category = (pl.col("kind") == LABEL) | ((pl.col("kind") == NUMBER) & (_TYPE == LABEL))
    category = pl.when(is_category).then(_VALUE.str.strip_chars().str.to_lowercase()).otherwise(pl.lit(OTHER))
    is_dated = days.is_not_null() & mark.is_null()
    suffix = pl.coalesce(mark, pl.when(~fits.fill_null(False), ~is_dated).then(category))
    unit = pl.when(is_dated).then(pl.lit(DAYS_AHEAD)).when(suffix.is_null()).then("unit")
    return rows.select(
        "message_id",
        label=pl.concat_str(_SUBJECT, unit, ":" + suffix, ignore_nulls=True),
        value=pl.when(suffix.is_null()).then(pl.coalesce(days, "number")).otherwise(1.0),
    )


def _marks(rows: pl.DataFrame, messages: pl.DataFrame, fewest: int) -> pl.Series:
    """Why a value is no outcome, or cannot be named; null where it is compared."""
    words, is_dated = rows["words"], pl.col("days").is_not_null()
    rows = rows.with_columns(
        personal=(each_distinct(words, is_identifier) & ~rows["date"]).fill_null(False),
        doubtful=(each_distinct(words, may_be_name) | rows["date"]).fill_null(False),
        ordinary=each_distinct(words, is_ordinary).fill_null(True),
        unlisted=each_distinct(words, may_be_unlisted_name).fill_null(False),
    )
    # One such value may be a word of another language. Among several, the path's other words are names too.
    unlisted = pl.col("unlisted")
    of_names = (unlisted.mean() >= _MANY_IDENTIFIERS) & (_VALUE.filter(unlisted).n_unique() >= _FEWEST_NAMES)
    rows = rows.with_columns(doubtful=pl.col("doubtful") | (of_names.over("subject") & ~pl.col("ordinary")))
    long = (pl.col("number") >= _LONG_NUMBER) & (pl.col("number") % 1000 != 0) & ~pl.col("date")
    long &= pl.col("quantity").is_null()
    paths = rows.group_by("subject").agg(
        pl.col("path", "kind").first(),
        echoed=pl.col("echoed").is_not_null().mean() >= _ALWAYS,
        personal=(pl.col("personal").mean() >= _MANY_IDENTIFIERS) | long.mean().ge(0.5),
        is_amount=pl.col("quantity").is_not_null().mean() >= 0.5,
    )
    identifying = [
        subject
        for subject, path, kind, _, personal, is_amount in paths.rows()
        if personal or (kind != YES_NO and is_identifying_key(path, kind == NUMBER and not is_amount))
    ]
    echoed = paths.filter("echoed", pl.col("kind") != YES_NO)["subject"]
    identifies, repeats = _SUBJECT.is_in(identifying), _SUBJECT.is_in(echoed.implode())
    rows = rows.with_row_index()
    offered = _among_others(rows.filter(repeats, ~identifies | pl.col("words").is_not_null()), messages)
    chosen = pl.col("echoed").eq_missing(OPTIONS) | pl.col("index").is_in(offered)
    chosen |= pl.col("echoed").is_null() & _SUBJECT.is_in(_of_catalogues(rows.filter(identifies)))
    # Where most values were dictated, comparing them would blame the model for what people asked.
    dictated = repeats & (chosen.mean().over("subject") < 0.5)
    rare = pl.col("message_id").n_unique().over("subject", "value") < fewest
    unnamed = (rare & ~pl.col("ordinary")) | (_VALUE.str.len_chars() > _LONGEST_VALUE)
    return rows.select(
        pl.when((chosen & (identifies | dictated)) | (dictated & ~identifies & pl.col("echoed").is_null()))
        .then(pl.lit(OTHER))
        .when(identifies)
        .then(pl.lit(IDENTIFIER))
        .when(dictated | (is_dated & ~chosen & pl.col("echoed").eq_missing(REQUEST)))
        .then(pl.lit(ECHOED))
        .when((~is_dated & (pl.col("personal") | pl.col("doubtful") | unnamed)) | (pl.col("path") == OTHER))
        .then(pl.lit(OTHER))
    ).to_series()


def _of_catalogues(rows: pl.DataFrame) -> list[str]:
    """The paths that take a few ids which nobody said, as from a system prompt or a tool's schema."""
    unsaid = rows.filter(pl.col("echoed").is_null()).group_by("subject", "path")
    names = (pl.col("path").first() == "name") & (pl.col("personal").mean() >= _MANY_IDENTIFIERS)
    paths = unsaid.agg(options=_VALUE.n_unique(), messages=pl.col("message_id").n_unique(), names=names)
    return [
        subject
        for subject, path, options, messages, names in paths.rows()
        if 1 < options <= min(_MOST_OPTIONS, messages / _MESSAGES_AN_OPTION)
        and not (names or is_key_of_the_reader(path))
    ]


def _among_others(rows: pl.DataFrame, messages: pl.DataFrame) -> list[int]:
    """The rows whose request also holds a value that the path has elsewhere, and that was not taken."""
    rows = rows.with_columns(value=_VALUE.str.to_lowercase().str.replace_all(_SIGN, " "))
    taken = rows.group_by("message_id").agg(taken=_VALUE)
    asked = rows.filter(echoed=REQUEST).join(messages.select("message_id", "prompt"), on="message_id")
    found: list[int] = []
    for (_, kind), own in asked.join(taken, on="message_id").group_by("subject", "kind"):
        values = sorted(own["value"].unique(), key=lambda value: (-len(value), value))
        if 1 < len(values) <= (_MOST_NUMBERS if kind == NUMBER else _MOST_LABELS):
            prompt = pl.col("prompt").str.to_lowercase().str.replace_all(_SIGN, " ")
            others = prompt.str.extract_all(rf"\b(?:{'|'.join(values)})\b").list.set_difference("taken")
            found.extend(own.filter(others.list.len() > 0)["index"])
    return found
