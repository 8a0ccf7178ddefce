"""Times in the forms that logs and spreadsheets use. Day and month are never guessed."""

import re
import warnings
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl

from whogets.columns import Reading
from whogets.core.errors import InputError

UTC_TIME = pl.Datetime("us", "UTC")
_NAIVE = pl.Datetime("us")
_MOMENT = (
    r"(?i)^(?P<first>[0-9]{4}|[0-9]{1,2})[-/.](?P<second>[0-9]{1,2})[-/.](?P<third>[0-9]{4}|[0-9]{1,2})"
    r"(?:(?:T|,?\s+)(?P<hour>[01]?[0-9]|2[0-3]):(?P<minute>[0-5][0-9])"
    r"(?::(?P<seconds>[0-6][0-9](?:[.,][0-9]+)?))?\s*(?:(?P<half>[ap])\.?m\.?)?)?"
    r"\s*(?P<zone>(?:Z|UTC|GMT)?\s*(?:(?P<sign>[+-])(?P<hours>[01]?[0-9]):?(?P<minutes>[0-5][0-9])?)?)"
    r"(?:\[[A-Za-z_/]+\]| UTC)?$"
)
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:([T ])[0-9:.]{8,}([Z+-])?|$)")
_LIKELY_YEAR = "^(19[89]|2[01][0-9])[0-9]-"
_COMPACT_DAY = r"^(19[7-9][0-9]|20[0-9]{2})([01][0-9])([0-3][0-9])"
_MONTH_NAME = re.compile(r"(?i)(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")
_DAY_IN_NAME = re.compile(r"(?<![0-9a-f])(20[0-9]{2})([-_.]?)([01][0-9])\2([0-3][0-9])(?![0-9])")
_AROUND = ' \t\r\n\xa0\u202f"'
_SPREADSHEET_1970 = 25_569


class FileTimes:
    """Reads one file's times under both orders of day and month, until the file shows which is meant."""

    def __init__(self, source: str, reading: Reading) -> None:
        self.source = source
        self.reading = reading
        self._examples: dict[str, str] = {}

    def parse(self, texts: pl.Series, lines: Sequence[int]) -> dict[str, pl.Series]:
        """The columns `day_first` and `month_first`, null where the text is no time."""
        if texts.null_count() == len(texts):
            return dict.fromkeys(["day_first", "month_first"], pl.Series(dtype=UTC_TIME).clear(len(texts)))
        times = moments(texts.str.strip_chars(_AROUND), self.reading.timezone)
        day, month = times["day_first"], times["month_first"]
        if day.equals(month):
            return times.to_dict()
        for kind, rows in (
            ("day_first", day.is_not_null() & month.is_null()),
            ("month_first", month.is_not_null() & day.is_null()),
            ("either", day != month),
        ):
            if kind not in self._examples and rows.any():
                place = rows.arg_true()[0]
                self._examples[kind] = f"line {lines[place]}: {texts[place]!r}"
        return times.to_dict()

    def order(self) -> str:
        """The column of `parse` to use, once the whole file has been through it."""
        if self.reading.date_order:
            return self.reading.date_order
        shown = [kind for kind in ("day_first", "month_first") if kind in self._examples]
        fix = "Say which with --date-order day_first or month_first (the setting date_order)."
        if len(shown) == 2:
            raise InputError(
                f"{self.source} has dates with the day first ({self._examples['day_first']}) and with the "
                f"month first ({self._examples['month_first']}). Correct the file, or keep one kind. {fix}"
            )
        if not shown and "either" in self._examples:
            raise InputError(
                f"{self.source}, {self._examples['either']} has the day or the month first. {fix}"
            )
        return shown[0] if shown else "day_first"


def day_in_name(name: str, timezone: str) -> datetime | None:
    for year, _, month, day in _DAY_IN_NAME.findall(name):
        try:
            return datetime(int(year), int(month), int(day), tzinfo=ZoneInfo(timezone))
        except ValueError:
            continue
    return None


def moments(texts: pl.Series, timezone: str) -> pl.DataFrame:
    """`day_first` and `month_first`. Tries the forms from the cheapest on, each on what is still unread."""
    known = _from_iso(texts, timezone)
    known = known.set(~texts.str.contains(_LIKELY_YEAR).fill_null(False), None)
    if known.null_count() > texts.null_count():
        known = known.fill_null(_from_numbers(texts, timezone))
    times = pl.DataFrame({"day_first": known, "month_first": known})
    for rewrite in (_with_separators, _with_month_numbers):
        if times["day_first"].null_count() == texts.null_count():
            break
        unread = times["day_first"].is_null() & times["month_first"].is_null()
        rest = texts.set(~unread, None)
        if rest.null_count() < len(rest):
            found = _from_calendar(rewrite(rest), timezone)
            times = pl.DataFrame([times[name].fill_null(found[name]) for name in times.columns])
    return times


def _from_iso(texts: pl.Series, timezone: str) -> pl.Series:
    """The times that are written in the same ISO form as the first, which is usually all of them."""
    first = _ISO.match(texts[0] or "")
    gap, zone = first.groups() if first else ("T", "Z")
    form = "%Y-%m-%d" + (f"{gap}%H:%M:%S%.f" if gap else "") + ("%#z" if zone else "")
    if zone or timezone == "UTC":
        return texts.str.to_datetime(form, time_unit="us", time_zone="UTC", strict=False)
    local = pl.col("text").str.to_datetime(form, time_unit="us", strict=False)
    return texts.to_frame("text").select(_in_zone(local, timezone)).to_series()


def _from_numbers(texts: pl.Series, timezone: str) -> pl.Series:
    """Unix time in any unit, or a spreadsheet's count of days; their ranges do not meet."""
    text = pl.col("text")
    # `1.8E+09` is a time that a spreadsheet has rounded away, so only plain digits count.
    plain = text.str.contains(r"^[0-9]+([.,][0-9]+)?$")
    number = pl.when(plain).then(text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))
    unix = pl.coalesce(
        pl.when(number.is_between(3e8 * unit, 4.2e9 * unit)).then(number * (1e6 / unit))
        for unit in (1, 1e3, 1e6, 1e9)
    )
    days = pl.when(number.is_between(29_000, 74_000)).then((number - _SPREADSHEET_1970) * 86_400).round()
    local = _in_zone((days * 1e6).cast(pl.Int64).cast(_NAIVE), timezone)
    moment = pl.coalesce(unix.round().cast(pl.Int64).cast(UTC_TIME), local)
    return texts.to_frame("text").lazy().select(moment).collect().to_series()


def _with_separators(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace(_COMPACT_DAY + "$", "${1}-${2}-${3}")
    return texts.str.replace(
        _COMPACT_DAY + "T?([0-9]{2})([0-9]{2})([0-9]{2})", "${1}-${2}-${3} ${4}:${5}:${6}"
    )


def _with_month_numbers(texts: pl.Series) -> pl.Series:
    spelled = {text: _spelled_out(text) for text in texts.drop_nulls().unique()}
    return texts.replace_strict(spelled, default=None, return_dtype=pl.String)


def _spelled_out(text: str) -> str | None:
    from dateutil import parser

    if len(text) > 80 or not _MONTH_NAME.search(text):
        return None
    # dateutil reads GMT+1 the POSIX way, as an hour behind.
    text = re.sub(r"(?:GMT|UTC)(?=[+-])| \([A-Za-z ]+\)$", "", text)
    try:
        with warnings.catch_warnings(action="error"):  # a zone such as CST, which means several
            # It fills what is missing from the default, so two defaults show whether anything was.
            one, other = (parser.parse(text, default=datetime(2000 + n, n, n)) for n in (1, 3))
        return one.isoformat() if one == other else None
    except (ValueError, OverflowError, Warning):
        return None


def _from_calendar(texts: pl.Series, timezone: str) -> pl.DataFrame:
    parts = texts.str.extract_groups(_MOMENT).struct.unnest().lazy()
    first, second, third = pl.col("first"), pl.col("second"), pl.col("third")

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)

    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(number("hour")).otherwise(number("hour") % 12 + 12 * (half == "p"))
    clock = hour * 3600 + number("minute") * 60 + number("seconds")
    offset = (number("hours") * 3600 + number("minutes") * 60) * pl.when(pl.col("sign") == "-").then(
        -1
    ).otherwise(1)
    year = pl.when(third.str.len_bytes() == 2).then("20" + third).when(third.str.len_bytes() == 4).then(third)

    def moment(day: pl.Expr, month: pl.Expr) -> pl.Expr:
        iso = pl.when(first.str.len_bytes() == 4).then(first + "-" + second + "-" + third)
        date = iso.otherwise(year + "-" + month + "-" + day).str.to_date("%Y-%m-%d", strict=False)
        date = pl.when(date.dt.year().is_between(1971, 2200)).then(date)  # the rest stand for "not set"
        micros = date.cast(_NAIVE).cast(pl.Int64) + (clock * 1e6).round().cast(pl.Int64)
        zoned = (micros - (offset * 1e6).cast(pl.Int64)).cast(UTC_TIME)
        return pl.when(pl.col("zone") != "").then(zoned).otherwise(_in_zone(micros.cast(_NAIVE), timezone))

    return parts.select(day_first=moment(first, second), month_first=moment(second, first)).collect()


def _in_zone(local: pl.Expr, timezone: str) -> pl.Expr:
    """A clock time that summer time skips moves an hour on; one that it repeats is the earlier."""
    attempts = (
        time.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null")
        for time in (local, local + pl.duration(hours=1))
    )
    return pl.coalesce(attempts).dt.convert_time_zone("UTC")
