"""Runs the scorers of stored measures, and turns their rows into a column for each metric."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from whogets.core.errors import InputError
from whogets.core.number_columns import is_yes_no
from whogets.expectations.runner import Check
from whogets.lexicons.lists import Lexicons
from whogets.measures.catalogue import Measures
from whogets.measures.declaration import Measure, OfMessages, OfOutcomes, OfTexts, Presence
from whogets.measures.tables import MEASURE_SCORES
from whogets.text.amounts import UNREAD, languages_read
from whogets.text.masking import mask
from whogets.text.ordinary import may_be_personal

MAX_LABELS = 50  # of a measure. Table `unread` counts the messages that have any other
_FEWEST_NAMED = 5
# These rows may share an id with a message, and are no message themselves.
_SET_ASIDE = ("repeat", "error")


def score_texts(measure: Measure, messages: pl.DataFrame, lexicons: Lexicons) -> pl.DataFrame:
    """MEASURE_SCORES for a frame of message_id, text and name. Equal texts are scored once."""
    assert isinstance(measure.scorer, OfTexts)
    texts = mask(messages["text"], lexicons, messages["name"]) if measure.scorer.masked else messages["text"]
    distinct = texts.unique(maintain_order=True)
    place = pl.DataFrame({"text": distinct}).with_row_index()
    rows = pl.DataFrame({"text": texts}).join(place, on="text", how="left", maintain_order="left")["index"]
    entries = measure.scorer.score(distinct).gather(rows) if len(texts) else pl.Series([], dtype=pl.Float64)
    return _rows(measure, messages["message_id"], entries)


def score_messages(measure: Measure, messages: pl.DataFrame) -> tuple[pl.DataFrame, list[Check]]:
    assert isinstance(measure.scorer, OfMessages)
    entries, checks = measure.scorer.score(messages)
    return _rows(measure, messages["message_id"], entries), checks


def score_outcomes(measure: Measure, messages: pl.DataFrame, fewest: int) -> pl.DataFrame:
    assert isinstance(measure.scorer, OfOutcomes)
    name = pl.lit(measure.name)
    metric = pl.concat_str(name, "label", separator=":", ignore_nulls=True)
    return MEASURE_SCORES.conform(
        measure.scorer.score(messages, fewest).with_columns(measure=name, metric=metric)
    )


def _rows(measure: Measure, ids: pl.Series, entries: pl.Series) -> pl.DataFrame:
    frame = pl.DataFrame({"message_id": ids, "value": entries}).drop_nulls("value")
    prefix = pl.lit(f"{measure.name}:")
    if isinstance(entries.dtype, pl.List):
        frame = (
            frame.explode("value", empty_as_null=True)
            .unnest("value")
            .with_columns(metric=prefix + pl.col("label"))
        )
    elif entries.dtype == pl.String:
        frame = frame.with_columns(metric=prefix + pl.col("value"), value=1)
    else:
        frame = frame.with_columns(metric=pl.lit(measure.name))
    return MEASURE_SCORES.conform(frame.with_columns(measure=pl.lit(measure.name)))


def refuse_many_labels(measure: Measure, rows: pl.DataFrame) -> None:
    if measure.own and (count := rows["metric"].n_unique()) > MAX_LABELS:
        raise InputError(
            f"The measure {measure.name!r} has {count:,} different values that are no numbers, and a "
            f"category may have {MAX_LABELS}. Merge values, or give it `type: number` to see the bad cells."
        )


def columns(
    measures: Measures, stored: pl.DataFrame, messages: pl.DataFrame, fewest: int = 1
) -> Iterator[pl.Series]:
    """Aligned with `messages`, which have a status and the columns that `stored` is joined on."""
    keys = [name for name in ("day", "message_id") if name in stored.columns]
    places = (
        messages.with_row_index("row")
        .filter(~pl.col("status").is_in(_SET_ASIDE))
        .select("row", "status", *keys)
    )
    by_measure = stored.join(places, on=keys).partition_by("measure", as_dict=True)
    for measure in measures:
        if isinstance(measure.scorer, OfOutcomes):
            continue
        presence = measure.scorer if isinstance(measure.scorer, Presence) else None
        rows = by_measure.get((presence.of if presence else measure.name,))
        if rows is None:
            if measure.own:  # so that its findings say that nothing was measured
                yield pl.Series(measure.name, np.full(len(messages), np.nan), nan_to_null=True)
            continue
        rows = rows.filter(pl.col("status").is_in(measure.covers))
        if presence and "language" in messages:
            is_read = messages["language"].is_in(languages_read()).fill_null(True)
            rows = rows.filter(is_read.gather(rows["row"]))
        broken = pl.col("metric").eq_missing(f"{presence.of if presence else measure.name}:{UNREAD}")
        broken &= not measure.own
        start = np.full(len(messages), np.nan)
        if measure.type != "number":  # a message with another label does not have this one
            start[rows["row"].to_numpy()] = 0
            start[rows.filter(broken)["row"].to_numpy()] = np.nan  # its broken figure may be this one
        for metric in _compared(measure, rows.filter(~broken), fewest):
            own, values = rows.filter(metric=metric), start.copy()
            values[own["row"].to_numpy()] = 1 if presence else own["value"].to_numpy()
            yield pl.Series(measure.name + metric.removeprefix(rows["measure"][0]), values, nan_to_null=True)


def _compared(measure: Measure, rows: pl.DataFrame, fewest: int) -> pl.Series:
    """The metrics that get a column. Past the cap, those whose values vary go first: a gap can be there."""
    kinds = rows.drop_nulls("metric").group_by("metric").agg(pl.len(), varies=pl.col("value").n_unique() > 1)
    if measure.own:  # a category's value names its findings, and a rare one may be a note on somebody
        personal = pl.Series(
            [may_be_personal(one.partition(":")[2]) for one in kinds["metric"]], dtype=pl.Boolean
        )
        kinds = kinds.filter((kinds["len"] >= _FEWEST_NAMED) | ~personal)
    elif measure.occasional or isinstance(measure.scorer, Presence):
        kinds = kinds.filter(pl.col("len") >= fewest)
    kinds = kinds.sort("varies", "len", "metric", descending=[True, True, False])
    return kinds["metric"].head(MAX_LABELS).sort()


def tamed(column: pl.Series) -> pl.Series:
    """A value far beyond all but a hundredth of the others counts as the last of those, in any group."""
    if not (count := column.count()) or is_yes_no(column):
        return column
    spare = min(max(1, count // 100), (count - 1) // 2)
    low, high = column.drop_nulls().sort()[[spare, count - 1 - spare]]
    wild = (column < low - (high - low)) | (column > high + (high - low))
    return column.clip(low, high).zip_with(wild.fill_null(False), column)
