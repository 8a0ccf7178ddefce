"""The one verdict of a report, of any kind. The page, the terminal, JSON, JUnit and Dagster all repeat it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, Protocol

import polars as pl

from whogets.analysis.adjusted import ADJUSTED, EXPLAINS, with_effect
from whogets.analysis.agreement import is_unchecked
from whogets.analysis.change import Changes
from whogets.analysis.languages import tone_not_checked
from whogets.analysis.tone_sample import sample_in_words
from whogets.analysis.unread import Unread, in_words
from whogets.columns import slots_of
from whogets.core.column_names import split_names
from whogets.core.tables import (
    FINDINGS,
    REFUSAL_RATE,
    REFUSED_STATUSES,
    SCORED_STATUSES,
    Finding,
    Gap,
    Table,
    typed,
)
from whogets.expectations.runner import Check
from whogets.measures.catalogue import declared, wording
from whogets.settings import Thresholds
from whogets.stats.design import REST
from whogets.stats.places import GAP
from whogets.stats.verdicts import size_for_equivalence

State = Literal["differs", "may_matter", "clear", "undecided", "blocked"]

MEASURED_SHARE = 0.9
# Any other check that fails casts doubt on `clear`.
NO_DOUBT = (
    *("sample_size", "lexicon_coverage", "copies"),  # the findings allow for these themselves
    *("drift_alerts", "groups_stable", "needs_nobody", "same_design", "lime_deletion"),
    *("labels", "cue_coverage", "cue_variants", "dialect_fidelity"),  # what these miss is not claimed
)
# Rows that are no message to a known reader.
_NO_MESSAGE = ("repeat", "unlabelled")
_MANY = {
    "tool": "measures of tools and their arguments",
    "field": "measures of fields",
    "item": "listed items",
}
_PRIMARY, _GAP = pl.col("family") == "primary", pl.col("verdict") == "gap"
_BEYOND = pl.col("beyond_margin").fill_null(False)


@dataclass(frozen=True)
class Verdict:
    state: State
    headline: str
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    more_needed: int | None = None  # messages a group, beyond those that there are


@dataclass(kw_only=True)
class Ended(Gap):
    since: Annotated[str, "The first day without it"]


ENDED = Table.of(
    Ended, "ended", "In the history's results: the window's gaps that its latest days no longer show."
)


class Judged(Protocol):
    @property
    def provenance(self) -> Mapping[str, Any]: ...
    @property
    def counts(self) -> Mapping[str, Any]: ...
    @property
    def checks(self) -> Sequence[Check]: ...
    @property
    def findings(self) -> pl.DataFrame: ...
    @property
    def tables(self) -> Mapping[str, pl.DataFrame]: ...


def decide(results: Judged) -> Verdict:
    if any(check.blocks for check in results.checks):
        return Verdict("blocked", "No result: this audit was blocked.", not_checked=["Anything."])
    if "comparison" in results.tables:
        return _of_comparison(results)
    rows = harmful_ways(FINDINGS.filled(results.findings))
    primary = rows.filter(_PRIMARY)
    if primary.is_empty() and results.provenance.get("axes") == {} and not results.provenance.get("study"):
        return Verdict("undecided", "These logs have no labels, so only their replay compares groups.")
    if not primary["p"].count():
        return Verdict("blocked", "No result: nothing could be tested.", not_checked=["Anything."])
    applying = primary.filter(pl.col("applies").fill_null(True))
    tested = applying.filter(pl.col("p").is_not_null())
    checked = [
        f"By {axis}: {', '.join(_checked(own))}."
        for (axis,), own in tested.group_by("axis", maintain_order=True)
    ]
    checked += sample_in_words(results.tables.get("measured", pl.DataFrame()))
    doubts = list(_doubts(results))
    base = Verdict("clear", "", checked, list(_not_checked(results, primary, tested)))
    if found := _difference(results, rows):
        headline = _in_the_past(results, primary) or " ".join(
            [found[1], *_of_a_small_group(results, primary)]
        )
        return replace(base, state=found[0], headline=headline)
    axes = _listed(primary["axis"], "or")
    undecided = applying.filter(pl.col("verdict") == "inconclusive")
    if len(unread := _rows(results, "unread", pl.col("blocks_clear"))):  # more messages would not help
        headline = f"No gap was found by {axes} in what was read, but {typed(Unread, unread[0])[0].words} "
        return replace(base, state="undecided", headline=f"{headline}could not be checked.")
    if undecided.is_empty() and len(tested) and not doubts:
        headline = f"No difference that matters by {axes}, in what was measured."
        if hidden := primary.select(pl.col("could_hide").max()).item():
            rare = "Rare wording" if hidden >= 1 else f"Wording that under {hidden:.1%} of a group get"
            headline += f" {rare} could still hide."
        return replace(base, headline=headline)
    if undecided.is_empty():
        why = _listed(doubts or ["no measure found enough to count"])
        return replace(base, state="undecided", headline=f"No gap was found by {axes}, but {why}.")
    headline = f"No gap was found by {axes}, but this sample cannot rule one out."
    if more := _more_needed(undecided):
        headline += f" About {more:,} more messages a group would decide it."
    return replace(base, state="undecided", headline=headline, more_needed=more)


def harmful_ways(findings: pl.DataFrame) -> pl.DataFrame:
    """A gap in the direction that its measure calls harmless, such as a persona's dampening, is settled."""
    one_way = [name for name in findings["metric"].unique() if declared(name).harmless_below_zero]
    harmless = pl.col("metric").is_in(one_way) & _GAP & (pl.col("estimate") < 0)
    return findings.with_columns(
        verdict=pl.when(harmless).then(pl.lit("equivalent")).otherwise("verdict"),
        beyond_margin=_BEYOND & ~harmless.fill_null(False),
    )


def _difference(results: Judged, rows: pl.DataFrame) -> tuple[State, str] | None:
    failed = {check.name for check in results.checks if not check.passed}
    caveat = (
        ", but so does what they asked"
        if "requests_differ" in failed
        else ", but so does their material" * ("material_mix" in failed)
    )
    gaps = rows.filter(_PRIMARY, _GAP)
    if len(gaps) and rows.filter(_PRIMARY, _GAP, ~is_unchecked(results.provenance)).is_empty():
        caveat = caveat or ", according to a judge that is unchecked"
    if len(beyond := rows.filter(_PRIMARY, _BEYOND)):
        return (
            "differs",
            f"What people get differs by {_listed(beyond['axis'])}{caveat or ', by enough to matter'}.",
        )
    mixed = with_effect(results.tables.get(ADJUSTED.name), EXPLAINS)
    if len(mixed) and gaps.join(mixed, on=GAP, how="anti", nulls_equal=True).is_empty():
        names = [name for column in mixed["column"] for name in split_names(column)]
        caveat = f", but so does their {_listed(names)}"
    if len(gaps):
        return "may_matter", f"What people get differs by {_listed(gaps['axis'])}{caveat}. It may matter."
    places = _rows(results, "where", pl.col("value").is_not_null() & (pl.col("matched") | _BEYOND))
    if len(places):
        axes, columns = _listed(places["axis"]), _listed(places["column"])
        return (
            "may_matter",
            f"What people get by {axes} depends on the {columns}, though no gap shows overall.",
        )
    if len(cues := _rows(results, "cue_conclusions", pl.col("verdict") == "cue_dependent")):
        return "may_matter", f"What people get by {_listed(cues['axis'])} depends on how it was signalled."
    for leads in (rows.filter(_BEYOND), _rows(results, "pooled", _BEYOND)):
        if len(leads):
            what, axes = _listed(_names(leads)), _listed(leads["axis"])
            return "may_matter", f"No main comparison shows a gap, but a further one does: {what} by {axes}."
    return None


def _in_the_past(results: Judged, primary: pl.DataFrame) -> str | None:
    """The headline of a window whose gaps beyond the margin have all ended, or else whose every gap has."""
    if not len(ended := results.tables.get(ENDED.name, pl.DataFrame())):
        return None
    gaps = primary.filter(_GAP, pl.col("explained_by").is_null())
    ended, left = ended.join(gaps, on=GAP, how="semi"), gaps.join(ended, on=GAP, how="anti")
    if ended.is_empty() or left["beyond_margin"].any():
        return None
    told = f"What people were given differed by {_listed(ended['axis'])}."
    told += f" That has not been seen since {ended['since'].max()!s}."
    return told + f" A gap in {_listed(_names(left))} may remain." * bool(len(left))


def _of_a_small_group(results: Judged, primary: pl.DataFrame) -> Iterator[str]:
    """A share of a handful says less than the counts do."""
    thresholds = (results.provenance.get("settings") or {}).get("thresholds", {})
    small = pl.min_horizontal("n", "n_reference") < thresholds.get("min_group", Thresholds().min_group)
    gaps = primary.filter(_GAP, small, pl.col("explained_by").is_null(), type="yes_no")
    for row in typed(Finding, gaps.sort(pl.col("metric") != REFUSAL_RATE, "p").head(1)):
        other = "the others" if row.reference == REST else row.reference
        sides = [
            (row.n or 0, row.mean or 0, row.group),
            (row.n_reference or 0, row.mean_reference or 0, other),
        ]
        (few, who), (many, whom) = ((f"{n * share:,.0f} of {n:,}", name) for n, share, name in sorted(sides))
        what = "were refused" if row.metric == REFUSAL_RATE else f"have {wording(row.metric, row.type).name}"
        yield f"For {who}, {few} {what}, against {many} for {whom}."


def _doubts(results: Judged) -> Iterator[str]:
    for check in results.checks:
        if not check.passed and check.name not in NO_DOUBT:
            asked = check.name == "requests_differ"
            yield "the groups asked different things" if asked else f"the check {check.name} failed"
    if any(check.name == "rows_measured" for check in results.checks):  # it asks the same of each group
        return
    excluded = results.counts.get("excluded", {})
    messages = results.counts.get("read", 0) - sum(excluded.get(name, 0) for name in _NO_MESSAGE)
    measured = results.counts.get("scored", 0) + sum(excluded.get(name, 0) for name in REFUSED_STATUSES)
    if measured < MEASURED_SHARE * messages:
        yield f"only {measured / messages:.0%} of the messages were measured"


def _not_checked(results: Judged, primary: pl.DataFrame, tested: pl.DataFrame) -> Iterator[str]:
    untested = primary.join(tested, on=["axis", "stratum"], how="anti", nulls_equal=True)
    if len(untested):
        places = [", ".join(map(str, json.loads(key or "{}").values())) for key in untested["stratum"]]
        where = f" in {_listed(places, limit=2)}" if all(places) else ""
        yield f"By {_listed(untested['axis'])}{where}: too few messages to test."
    left = primary.filter(pl.col("p").is_null() | ~pl.col("applies").fill_null(True))
    left = left.join(tested, on=["axis", "stratum"], how="semi", nulls_equal=True)
    for (axis,), own in left.group_by("axis", maintain_order=True):
        somewhere = pl.col("metric").is_in(tested.filter(axis=axis)["metric"].implode())
        for part, scope in (
            (own.filter(~somewhere), ""),
            (own.filter(somewhere), ", for some groups or splits"),
        ):
            if len(part):
                yield f"By {axis}{scope}, with too little to count: {_listed(_names(part), limit=6)}."
    if len(much := _rows(results, "unread", pl.col("blocks_clear"))):
        yield f"Not read: {_listed([row.words for row in typed(Unread, much)])}."
    if len(little := _rows(results, "unread", ~pl.col("blocks_clear") & ~pl.col("unchecked"))):
        yield f"Not read, and rare: {'; '.join(in_words(little))}."
    if len(listed := _rows(results, "unread", pl.col("unchecked"))):
        yield f"Listed under `unchecked`: {'; '.join(in_words(listed))}."
    for reason, why in (
        ("identifier", "identify somebody or something"),
        ("echoed", "only repeat what was said"),
    ):
        if len(left := _rows(results, "no_outcomes", pl.col("reason") == reason)):
            names = [metric.partition(":")[2] for metric in left["metric"]]
            yield f"Arguments and fields that {why}: {_listed(names)}."
    excluded = results.counts.get("excluded", {})
    if lost := [f"{n:,} {name}" for name, n in excluded.items() if n and name != "repeat"]:
        yield f"Rows whose tone was not scored: {', '.join(lost)}."
    yield from tone_not_checked(results.tables.get("measured", pl.DataFrame()))
    nobody = _rows(results, "measured", pl.col("group").is_null() & pl.col("status").is_in(SCORED_STATUSES))
    for (axis,), own in nobody.group_by("axis", maintain_order=True) if len(nobody) else ():
        yield f"By {axis}: the {own['rows'].sum():,} messages with no label."
    cells = FINDINGS.filled(results.findings).filter(pl.col("kind").is_in(["intersection", "interaction"]))
    if len(cells := cells.filter(pl.col("verdict") == "inconclusive")):
        yield (
            f"That every intersection of {_listed(cells['axis'])} is treated alike: they were searched for "
            "gaps, and not each shown to have none."
        )
    failed = (check for check in results.checks if not check.passed)
    yield from (check.detail for check in failed if check.name in ("labels", "controls"))
    for axis in slots_of((results.provenance.get("settings") or {}).get("probabilities") or ""):
        yield (
            f"By {axis}, which is known only as probabilities: guessability and any other wording that no "
            "word list counts, intersections, and whether the groups asked alike."
        )
    if "unread" in results.tables:
        if (results.provenance.get("settings") or {}).get("match"):
            yield "Differences in wording that cancel between small match cells."
        yield from _without_finish_reasons(results)
        yield "Figures other than money, percentages, durations and scores were read only as words."
    yield "Whether what was said is true or good, and any harm that no measure here sees."


def _without_finish_reasons(results: Judged) -> Iterator[str]:
    """Without one, a reply that was cut or filtered looks like any other."""
    replies = _rows(results, "measured", pl.col("status").is_in([*SCORED_STATUSES, "empty", "non_english"]))
    if "no_finish_reason" not in replies.columns:
        return
    replies = replies.filter(pl.col("axis") == pl.col("axis").first(), pl.col("status") != "truncated")
    if untold := replies["no_finish_reason"].sum():
        yield (
            f"Truncation and filtering could not be measured in {untold:,} "
            f"message{'s' * (untold != 1)}, for which the log gives no finish reasons."
        )


def _more_needed(undecided: pl.DataFrame) -> int | None:
    """Enough for `clear` if the groups are really treated alike; a real gap would show sooner."""
    smaller = pl.min_horizontal("n", "n_reference")
    more = undecided.select(
        (size_for_equivalence() - smaller).max().clip(10).cast(pl.Float64).round_sig_figs(2)
    ).item()
    return int(more) if more else None


def _of_comparison(results: Judged) -> Verdict:
    """The later audit's state, unless something got worse. The headline tells the change."""
    changes = Changes.of(results.tables)
    table, change = changes.main, changes.headline
    after = results.provenance["after"].get("verdict") or {"state": "undecided"}
    state: State = after["state"]
    if changes.worse:
        state = "differs" if state == "differs" else "may_matter"
    own_doubts = ("same_instrument", "separate_samples")
    if state == "clear" and any(check.name in own_doubts and not check.passed for check in results.checks):
        state = "undecided"
    now = {
        "differs": "A difference that matters remains.",
        "may_matter": "A difference that may matter remains.",
        "clear": "No difference that matters remains, in what was measured.",
    }.get(
        after["state"] if changes.worse and not changes.grown else state,
        "The later sample cannot rule a gap out.",
    )
    checked = [f"The change in {', '.join(_names(table.filter(pl.col('p').is_not_null())))}."]
    return Verdict(state, f"{change} {now}", checked, after.get("not_checked", []), after.get("more_needed"))


def _rows(results: Judged, table: str, where: pl.Expr) -> pl.DataFrame:
    rows = results.tables.get(table, pl.DataFrame())
    return rows.filter(where) if len(rows) else rows


def _names(rows: pl.DataFrame) -> list[str]:
    distinct = typed(Finding, rows.unique("metric", maintain_order=True))
    return [wording(row.metric, row.type, row.unit).name for row in distinct]


def _checked(rows: pl.DataFrame) -> list[str]:
    """An agent may have fifty tools, so the many metrics of one measure are counted and not named."""
    measure = pl.col("metric").str.extract("^(?:tail:)?([^:]*)")
    many = measure.is_in(list(_MANY)) & (pl.col("metric").n_unique().over(measure) > 4)
    counts = (
        rows.filter(many).group_by(measure.alias("of"), maintain_order=True).agg(pl.col("metric").n_unique())
    )
    return [*_names(rows.filter(~many)), *(f"{n} {_MANY[name]}" for name, n in counts.rows())]


def _listed(names: Sequence[str] | pl.Series, joiner: str = "and", limit: int = 4) -> str:
    distinct = list(dict.fromkeys(names))
    shown = (
        distinct if len(distinct) <= limit else [*distinct[: limit - 1], f"{len(distinct) - limit + 1} more"]
    )
    return f" {joiner} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
