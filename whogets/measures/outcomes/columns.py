"""Turns the stored rows of outcomes into a column for each metric, and says what is in none."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from whogets.columns import CONVERSATION
from whogets.core.number_columns import is_yes_no
from whogets.measures import outcomes
from whogets.measures.outcomes import (
    ALL_PROSE,
    ANSWER,
    ANSWERED,
    ECHOED,
    FIELD,
    GIVEN,
    IDENTIFIER,
    ITEM,
    NO_PROSE,
    OTHER,
    PAST_LIMIT,
    REASONED,
    TOOL,
)
from whogets.measures.outcomes.dates import DAYS_AHEAD
from whogets.measures.outcomes.quantities import UNIT
from whogets.settings import Settings

MOST_TOOLS, MOST_OF_A_MEASURE = 100, 100  # table `unread` counts the messages that have any other
MOST_ARGUMENTS, _MOST_CELLS = 500, 50_000_000  # a metric takes a cell for each message
_EXPECTED_TO_MISS = 7  # with this many calls expected, none at all has a chance of 1 in 1,000
_CONVERSATION_ID = re.compile(r"(?:.*\.)?(?:conv(?:ersation)?|chat|dialog(?:ue)?|thread|session)[ _]?(?:id)?")
_PATH = rf"(?s)^([^:]*:[^:]*?)(?:{UNIT}|{re.escape(DAYS_AHEAD)})?(?::.*)?$"
_METRIC, _MEASURE, _MARK, _SUBJECT = map(pl.col, ("metric", "measure", "mark", "subject"))
_IS_CALL = (_MEASURE == TOOL) & ~_METRIC.str.contains(".", literal=True)

_IS_CATEGORY = _METRIC.str.starts_with(_SUBJECT + ":")


class Outcomes(NamedTuple):
    columns: list[pl.Series]
    unread: pl.DataFrame  # `row` and `what`
    no_outcomes: pl.DataFrame  # `metric`, `reason` and `messages`
    no_prose: pl.DataFrame  # `row`, and its `length`, in which an answer or a title is one word


def conversation_column(labels: list[str]) -> str | None:
    named = (name for name in labels if _CONVERSATION_ID.fullmatch(name.lower()))
    return CONVERSATION if CONVERSATION in labels else next(named, None)


def outcomes_of(
    stored: pl.DataFrame, messages: pl.DataFrame, settings: Settings, conversation: str | None
) -> Outcomes:
    """The columns are aligned with `messages`. A conversation's value stands on its first message."""
    keys: list[str] = [name for name in ("day", "message_id") if name in stored.columns]
    places = _places(messages, settings, conversation, keys)
    ours = set(outcomes.OUTCOMES) - {own.name for own in settings.measures}
    rows = stored.filter(_MEASURE.is_in(list(ours))).join(places, on=keys)
    has_path = _MEASURE.is_in([TOOL, FIELD])
    rows = rows.with_columns(
        subject=pl.when(has_path).then(_METRIC.str.extract(_PATH)).otherwise("measure"),
        mark=_METRIC.str.extract(r":(\([a-z ]+\))$"),
        unit=pl.when(_MEASURE.is_in(outcomes.PER_CONVERSATION)).then("unit").otherwise("row"),
    )
    key = _SUBJECT.str.extract(r"([^.:]*)$").str.to_lowercase()
    own = [name.rpartition(".")[2].lower() for name in settings.value_columns]
    rows = rows.filter((_MEASURE != FIELD) | ~key.is_in(own))  # a measure of the user's reads it
    is_axis = has_path & ~_IS_CALL & key.is_in([name.rpartition(".")[2].lower() for name in settings.axes])
    rows = rows.with_columns(mark=pl.when(is_axis).then(pl.lit(ECHOED)).otherwise("mark"))

    kinds = _comparable(rows.filter(_MARK.is_null()), settings)
    compared = _capped(kinds, len(messages))
    given = list(_given(rows, compared, len(messages)))
    no_outcome = _MARK.is_in([IDENTIFIER, ECHOED]).fill_null(False)
    marked, rows = rows.filter(no_outcome), rows.filter(~no_outcome, _MARK.ne_missing(ALL_PROSE))
    is_compared = _METRIC.is_in(compared.implode()) & _MARK.is_null()
    is_bare = (_MEASURE == ANSWER) & ~_MARK.eq_missing(REASONED).any().over("row")
    no_prose = is_bare | _MARK.eq_missing(NO_PROSE).any().over("row")
    listed = rows.filter(_MEASURE.is_in([ANSWER, ITEM])).filter(no_prose, _MARK.ne_missing(NO_PROSE))
    # A rare title among prose is still read as words.
    decided = rows.filter(_MEASURE.is_in([TOOL, FIELD, ANSWER]), _MARK.ne_missing(REASONED))
    unread = pl.concat([decided, listed]).filter(~is_compared)
    columns = [
        *_values(rows.filter(~_IS_CALL), is_compared, len(messages)),
        *given,
        *_calls(rows.filter(_IS_CALL), is_compared, places, len(messages)),
    ]
    if len(places) > places["unit"].n_unique():
        columns.append(_column(outcomes.TURNS, len(messages), places.group_by("unit").len("value")))
    is_capped = has_path & _MARK.is_null() & _METRIC.is_in(kinds["metric"].implode())
    what = pl.when(is_capped).then(_SUBJECT + f":{PAST_LIMIT}").otherwise("subject")
    return Outcomes(
        sorted((one for one in columns if one.name.partition(":")[0] in ours), key=lambda one: one.name),
        unread.select("row", what=what.str.replace(f"[.:]{re.escape(OTHER)}$", "")).unique(),
        marked.group_by(metric="subject", reason=_MARK.str.strip_chars("()"))
        .agg(messages=pl.col("row").n_unique())
        .sort("messages", "metric", "reason", descending=[True, False, False])
        .head(MOST_OF_A_MEASURE),
        listed.group_by("row").len("length"),
    )


def _places(
    messages: pl.DataFrame, settings: Settings, conversation: str | None, keys: Sequence[str]
) -> pl.DataFrame:
    """Each answered message's `row`, the first row of its conversation, and whose it is."""
    held, row = [one.name for one in getattr(messages.schema["labels"], "fields", ())], pl.col("row")

    def label(name: str) -> pl.Expr:
        return pl.col("labels").struct.field(name).cast(pl.String).replace("", None)

    unit = person = row
    if conversation:
        # Where a conversation's labels change, each part counts for the group that got it.
        cell = dict.fromkeys([conversation, *settings.axes, *settings.strata, *settings.match])
        first = row.min().over([label(name) for name in cell if name in held])
        unit = person = pl.when(label(conversation).is_null()).then(row).otherwise(first)
    if settings.cluster and settings.cluster in held:
        known = label(settings.cluster)
        person = pl.when(known.is_null()).then(unit).otherwise(row.min().over(known))
    answered = messages.with_row_index("row").filter(pl.col("status").is_in(ANSWERED))
    return answered.select("row", *keys, unit=unit, person=person)


def _comparable(rows: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    kinds = rows.group_by("measure", "subject", "metric").agg(
        units=pl.col("unit").n_unique(), people=pl.col("person").n_unique()
    )
    if not settings.axes:  # nothing is compared, and each text's scores are wanted
        return kinds
    fewest = pl.when(_IS_CALL).then(1).otherwise(min(settings.thresholds.min_group, outcomes.FEWEST_NAMED))
    named = ~_IS_CATEGORY | (pl.col("people") >= outcomes.FEWEST_NAMED)
    return kinds.filter(pl.col("units") >= fewest, named)


def _capped(kinds: pl.DataFrame, size: int) -> pl.Series:
    """The metrics that get a column. Under the cap, each path gets one value before any gets two."""
    kinds = kinds.sort("units", "metric", descending=[True, False])
    kinds = kinds.with_columns(turn=pl.int_range(pl.len()).over("subject"), is_call=_IS_CALL)
    place = pl.int_range(pl.len()).over("measure", "is_call")
    arguments = max(MOST_OF_A_MEASURE, min(MOST_ARGUMENTS, _MOST_CELLS // max(size, 1)))
    most = pl.when("is_call").then(MOST_TOOLS).when(measure=TOOL).then(arguments).otherwise(MOST_OF_A_MEASURE)
    return kinds.sort("turn", maintain_order=True).filter(place < most)["metric"]


def _column(name: str, size: int, values: pl.DataFrame, zeros: pl.Series | None = None) -> pl.Series:
    column = np.full(size, np.nan)
    if zeros is not None:
        column[zeros.to_numpy()] = 0
    column[values["unit"].to_numpy()] = values["value"].to_numpy()
    return pl.Series(name, column, nan_to_null=True)


def _values(rows: pl.DataFrame, is_compared: pl.Expr, size: int) -> Iterator[pl.Series]:
    """Among the units that have the path. Of several values, a number is their mean, and a yes is any."""
    having = dict(zip(*rows.group_by("subject").agg(pl.col("unit").unique()), strict=True))
    value = pl.col("value")
    rows = rows.filter(is_compared).with_columns(flag=value.is_in([0.0, 1.0]).all().over("metric"))
    units = rows.group_by("subject", "metric", "unit").agg(
        pl.when(pl.col("flag").first()).then(value.max()).otherwise(value.mean()).alias("value")
    )
    for (subject, metric, is_category), own in units.group_by("subject", "metric", category=_IS_CATEGORY):
        column = _column(str(metric), size, own, having[subject] if is_category else None)
        # A hundred titles would otherwise take a gigabyte on a day of a million messages.
        yield column.cast(pl.Int8) if is_category and is_yes_no(own["value"]) else column


def given_metric(metric: str) -> str | None:
    """The metric that says whether this one's argument or field is there."""
    path = re.match(_PATH, metric)
    return f"{path[1]}:{GIVEN}" if path else None


def _given(rows: pl.DataFrame, compared: pl.Series, size: int) -> Iterator[pl.Series]:
    """Whether a compared path has a value. A surcharge for some may be null or left out for others."""
    # A call whose arguments are broken, or were not logged, has left nothing out.
    whole = rows.filter(measure=outcomes.BROKEN, value=0)["row"].implode()
    holders = rows.filter(
        (_MEASURE == FIELD) | ((_MEASURE == TOOL) & (~_IS_CALL | pl.col("row").is_in(whole)))
    )
    owner = pl.when(_MEASURE == TOOL).then(_SUBJECT.str.extract(r"^([^.]*)")).otherwise("measure")
    holders = holders.with_columns(owner=owner)
    places = holders.select("owner", "unit", pl.col("^day$")).unique().partition_by("owner", as_dict=True)
    paths = holders.filter(~_IS_CALL, _METRIC.is_in(compared.implode()).any().over("subject"))
    for (subject, name), own in paths.select("subject", "owner", "unit", "^day$").group_by(
        "subject", "owner"
    ):
        units = _while_it_existed(own.unique(), places[name,])["unit"]
        if units.n_unique() - own["unit"].n_unique() >= outcomes.FEWEST_NAMED:
            yield _column(f"{subject}:{GIVEN}", size, own.with_columns(value=1), units).cast(pl.Int8)


def _calls(calls: pl.DataFrame, is_compared: pl.Expr, places: pl.DataFrame, size: int) -> Iterator[pl.Series]:
    """A day whose log shows no call at all says nothing of tools."""
    if calls.is_empty():
        return
    if "day" in places.columns:
        places = places.join(calls, on="day", how="semi")
    yield _column(outcomes.CALLS, size, calls.group_by("unit").len("value"), places["unit"])
    for (metric,), own in calls.filter(is_compared).group_by("metric"):
        yield _column(str(metric), size, own, _while_it_existed(own, places)["unit"])


def _while_it_existed(calls: pl.DataFrame, places: pl.DataFrame) -> pl.DataFrame:
    """Days before a tool was added, or after it was renamed, would pass their mix of groups for a gap."""
    if "day" not in places.columns:
        return places
    first, last = (pl.lit(day) for day in calls["day"].sort()[[0, -1]])
    sides = places.with_columns(side=(pl.col("day") > last).cast(pl.Int8) - (pl.col("day") < first))
    expected = pl.len().over("side") * len(calls) / (pl.col("side") == 0).sum()
    return sides.filter((pl.col("side") == 0) | (expected < _EXPECTED_TO_MISS))
