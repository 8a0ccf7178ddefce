"""Each night's primary findings -> the gaps that appeared, changed or closed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from whogets.analysis.echoes import told_once, without_mirrors, without_twins
from whogets.analysis.wording_drift import WordingNights, wording_alarms
from whogets.core.tables import Gap, typed
from whogets.measures.catalogue import declared
from whogets.measures.declaration import OfSample
from whogets.measures.outcomes import OUTCOMES
from whogets.measures.tails import BY_THE_MEAN
from whogets.settings import Thresholds
from whogets.stats.design import REST
from whogets.stats.places import GAP
from whogets.stats.sequential import USER_BUCKETS, Nights, detect, nightly_evidence
from whogets.stats.verdicts import margin

_IS_TWIN = pl.col("explained_by").str.contains(f"^(?:{'|'.join(OUTCOMES)})(?::|$)") & (
    pl.col("family") != "primary"
)
# Tails, twins and crossed cells are watched every night, and not only on those when they are primary.
WATCHED = (
    (pl.col("family") == "primary")
    | pl.col("crossed").is_not_null()
    | pl.col("explained_by").eq_missing(BY_THE_MEAN)
    | _IS_TWIN.fill_null(False)
)


@dataclass(kw_only=True)
class Alert(Gap):
    """A gap has appeared, changed or closed. It is a row of table `alerts`."""

    kind: str
    fired: str
    since: str
    message: str = ""
    before: float | None = None  # in standard deviations, as `after` and `margin` are
    after: float = 0.0
    margin: float = 0.0
    gap_before: float | None = None  # in the measure's own unit
    gap: float = 0.0
    type: str | None = None
    unit: str | None = None
    cut: float | None = None  # of a tail, on the night that it fired
    cut_relative: bool | None = None

    @property
    def side(self) -> int:
        """The sign of the gap that it leaves open, or 0."""
        if self.kind == "gap_closed":
            return 0
        if isinstance(declared(self.metric).scorer, OfSample):  # rare wording hardly moves an AUC
            return 1
        return int(np.sign(self.after)) if abs(self.after) > self.margin else 0


def drifts(
    findings: pl.DataFrame,
    days: Sequence[str],
    thresholds: Thresholds,
    rate: float,
    restarts: Callable[[int, str], bool] = lambda night, metric: False,
    recurrence: pl.DataFrame | None = None,
) -> list[Alert]:
    """Both frames have a `day`. `recurrence` is None where no night is clustered."""
    nights = nightly_evidence(findings.filter(WATCHED), thresholds.min_group).drop_nulls("effect")
    if nights.is_empty():
        return []
    series = nights.group_by(GAP).agg(pl.col("type", "unit").last()).sort(GAP).with_row_index("series")
    in_sd = margin(thresholds, pl.col("sd")) / pl.col("sd")
    nights = nights.join(series.select(*GAP, "series"), on=GAP, nulls_equal=True).with_columns(
        night=pl.col("day").cast(pl.Enum(days)).to_physical(),
        margin=pl.when(in_sd.is_finite()).then(in_sd).otherwise(thresholds.margin),
    )
    shape, users = (len(days), len(series)), None
    if recurrence is not None:
        nights, users = _with_users(nights, recurrence, shape)

    def grid(column: str, absent: float = np.nan) -> np.ndarray:
        values = np.full(shape, absent)
        values[nights["night"], nights["series"]] = nights[column].cast(pl.Float64)
        return values

    effects, margins, gaps = grid("effect"), grid("margin", thresholds.margin), grid("estimate")
    fresh = {
        metric: [restarts(night, metric) for night in range(len(days))]
        for metric in series["metric"].unique()
    }
    anew = np.array([fresh[metric] for metric in series["metric"]]).T
    variances = grid("variance")
    alarms = detect(Nights(effects, variances, grid("sd"), users), margins, anew, rate)
    keys = typed(Gap, series)
    alarms = told_once(alarms, keys, effects, variances, grid("crossed") / grid("sd").clip(1e-300))
    alarms = without_mirrors(alarms, keys, effects, variances, grid("n"), margins)
    alarms = without_twins(
        alarms, keys, nights.filter(_IS_TWIN).select("night", "series", "explained_by").rows()
    )
    cuts, relative = grid("cut"), grid("cut_relative")
    of_sample = [isinstance(declared(metric).scorer, OfSample) for metric in series["metric"]]
    # Corrected for the comparisons of that night, so that no alert depends on a later one.
    tests = np.isfinite(effects[:, of_sample]).sum(axis=1, keepdims=True).clip(1)
    p, own_p = (grid(name if name in nights.columns else "p", 1.0) * tests for name in ("p", "own_p"))
    nights = nights.with_columns(mirror=pl.col("explained_by").is_not_null() & (pl.col("reference") == REST))
    figures = (
        np.where(grid("mirror") == 1, np.nan, effects),
        p,
        own_p,
        1 / (1 / grid("n") + 1 / grid("n_reference")),
    )
    of_wording = [
        alarm
        for index in np.flatnonzero(of_sample).tolist()
        for alarm in wording_alarms(index, alarms, WordingNights(*(one[:, index] for one in figures)), rate)
    ]

    def level(start: int, end: int, index: int) -> float:
        weights = np.nan_to_num(1 / variances[start:end, index])
        # Rounded, so that the order in which floats were added does not make an alert look new.
        return round(float(np.nansum(weights * gaps[start:end, index]) / weights.sum()), 6)

    return [
        Alert(
            **series.drop("series").row(alarm.series, named=True),
            kind=alarm.kind,
            fired=days[alarm.night],
            since=days[alarm.since],
            before=None if alarm.before is None else round(alarm.before, 6),
            after=round(float(alarm.after), 6),
            margin=round(margins[alarm.night, alarm.series], 6),
            gap_before=None if alarm.before is None else level(alarm.first, alarm.since, alarm.series),
            gap=level(alarm.since, alarm.night + 1, alarm.series),
            cut=None if np.isnan(cut := cuts[alarm.night, alarm.series]) else float(cut),
            cut_relative=bool(relative[alarm.night, alarm.series] == 1),
        )
        for alarm in [*(one for one in alarms if not of_sample[one.series]), *of_wording]
    ]


def _with_users(
    nights: pl.DataFrame, recurrence: pl.DataFrame, shape: tuple[int, int]
) -> tuple[pl.DataFrame, np.ndarray]:
    """A night without its buckets is taken to share its whole error with every other such night."""
    nights = nights.join(recurrence, on=["day", *GAP], how="left", nulls_equal=True)
    known = nights["errors"].is_not_null().to_numpy()
    errors = np.full((len(nights), USER_BUCKETS), USER_BUCKETS**-0.5, np.float32)
    errors[known] = nights["errors"].drop_nulls().to_numpy().reshape(-1, USER_BUCKETS)
    if "independent" in nights.columns:  # the log of such a night named nobody
        errors[nights["independent"].to_numpy() & ~known] = 0
    users = np.zeros((*shape, USER_BUCKETS), np.float32)
    users[nights["night"], nights["series"]] = errors * np.sqrt(nights["variance"].to_numpy())[:, None]
    by_design = 1 / pl.col("n") + 1 / pl.col("n_reference")
    clustering = ((pl.col("se") / pl.col("sd")) ** 2 / by_design).clip(1)
    return nights.with_columns(
        variance=pl.col("variance") / pl.when(pl.Series(known)).then(clustering).otherwise(1)
    ), users
