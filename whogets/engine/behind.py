"""The messages behind a finding: those that it compared, and which of them got the worse of it."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from whogets.analysis.compared_language import languages_of
from whogets.analysis.intersections import CROSS
from whogets.analysis.telling import Phrase
from whogets.columns import PAIR, slots_of
from whogets.core.errors import InputError
from whogets.core.tables import ANY_LANGUAGE, FINDINGS, REFUSED_STATUSES, SCORED_STATUSES, Finding, Gap, typed
from whogets.engine.browsing import Browser, Filters, paths_of
from whogets.engine.loading import StoredDay, corpus_of_days
from whogets.measures.catalogue import declared
from whogets.measures.declaration import OfSample
from whogets.measures.direction import Direction, direction_of
from whogets.measures.outcomes import CONVERSATIONS
from whogets.measures.tables import COMPARED_VALUES, MEASURE_SCORES, TONE_SAMPLE
from whogets.measures.tails import tail_of, whole_of
from whogets.report.naming import aside, listing, metric_name, quoted, tail_name
from whogets.report.rows import is_better_off
from whogets.sql import identifier, literal, stored_table
from whogets.stats.design import REST, Design, lay_out
from whogets.text.phrases import polars_pattern_of

TWO_SIDED = ("contrast", "pairwise", "intersection", "theme")
_SAID = (*ANY_LANGUAGE, *REFUSED_STATUSES)
_OWN_PHRASE = 10  # times as often as the other side gets it
_CUT = ("cut", "cut_relative")
_OWN, _VALUE = pl.col("own"), pl.col("value")


def on_each_day(findings: pl.DataFrame, days: Sequence[StoredDay]) -> pl.DataFrame:
    """The window's findings, as `Behind` takes them."""
    names = pl.Series("day", [partition.day for partition, _ in days], pl.String).str.to_date()
    return findings.with_columns(pooled=True).join(names.to_frame(), how="cross")


def weighted_mean(chosen: pl.Expr | bool = True) -> pl.Expr:
    """Of `value` in these rows. In a sample of tone, each stands for several messages."""
    weight = pl.col("weight").cast(pl.Float64) * chosen
    return ((weight * _VALUE).sum() / weight.sum()).fill_nan(None)


def _joined(table: str, name: str, key: str, column: str) -> str:
    """The join that gives each message `<name>.found`. A hash is quicker to join on than an id."""
    rows = f"SELECT hash(day, {key}) AS key, {column} AS found FROM ({table})"
    return f"LEFT JOIN ({rows}) AS {name} ON {name}.key = hash(m.day, m.{key})"


@dataclass(frozen=True)
class Behind:
    """One comparison, on the days of its `browser`. Its `gap` has the side that is listed as the group."""

    browser: Browser
    gap: Gap
    findings: pl.DataFrame  # one for each `day` and stratum. Those marked `pooled` are the window's
    phrases: Sequence[Phrase] = ()  # of a gap in wording: the most telling first, of either side
    window: Sequence[StoredDay] = ()  # the days that were pooled
    only: str | None = None  # the one phrase to look for

    def __post_init__(self) -> None:
        if (kind := self.browser.days[-1][1]["report"].kind) != "targeting":
            raise InputError(
                f"A {kind} study keeps no values for single messages, so none can be listed for a finding. "
                "They come with an audit of logs, a targeting study or a replay."
            )
        if self.gap.axis in slots_of(self.browser.settings.get("probabilities") or ""):
            raise InputError(
                f"{self.gap.axis} is known only as probabilities, and whogets never names the group of one "
                "person. So it cannot list who is behind this finding."
            )

    def turned(self) -> "Behind":
        """From the other side."""
        gap = replace(self.gap, group=str(self.gap.reference), reference=self.gap.group)
        swapped = {"group": "reference", "n": "n_reference", "mean": "mean_reference", "ci_low": "ci_high"}
        findings = self.findings.rename(swapped | {after: before for before, after in swapped.items()})
        findings = findings.with_columns(-pl.col("estimate", "ci_low", "ci_high", "raw_estimate"))
        return replace(self, gap=gap, findings=findings)

    @cached_property
    def finding(self) -> Finding:
        return typed(Finding, self.findings.tail(1))[0]

    @property
    def n(self) -> int:
        """The group's messages, as the finding counts them."""
        rows = self.findings.unique("stratum") if self.findings["pooled"].all() else self.findings
        return int(rows["n"].sum())

    @property
    def of_wording(self) -> bool:
        return isinstance(declared(self.gap.metric).scorer, OfSample)

    @property
    def looked_for(self) -> list[str]:
        """The phrases that mark a message: those that are the group's own, or else its most telling one."""
        if self.only or not self.of_wording:
            return [self.only] if self.only else []
        own = [one for one in self.phrases if one.group == self.gap.group and one.share > one.share_reference]
        theirs = [one for one in own if one.rare_share or one.share > _OWN_PHRASE * one.share_reference]
        found = Counter(one.phrase for one in theirs or own[:1])
        # A small day may find only a word of the other days' phrase, and on those both sides get the word.
        return [
            one
            for one, times in found.items()
            if not any(f" {one} " in f" {whole} " and found[whole] > times for whole in found)
        ]

    @property
    def gets_more(self) -> bool:
        return bool((self.findings["estimate"].fill_nan(0) * self.findings["n"]).sum() >= 0)

    @property
    def _better(self) -> Direction:
        if self._is_tail:  # it is about those who are in it
            return Direction(-1, assumed=False)
        return direction_of(self.gap.metric, self.browser.settings.get("measures") or ())

    @property
    def is_better_off(self) -> bool:
        if self.of_wording:
            return not self.looked_for and bool(self.turned().looked_for)
        if self._is_tail:
            return not self.gets_more
        own = self.browser.settings.get("measures") or ()
        return is_better_off(self.gap, 1 if self.gets_more else -1, own)

    @property
    def outcome(self) -> bool | None:
        """Of a yes/no: the worse answer, or else the one that the group gets more often."""
        if self.of_wording:
            return True if self.looked_for else None
        if self.finding.type != "yes_no":
            return None
        return self._better.sign < 0 if self._better.sign else self.gets_more

    @property
    def outcome_in_words(self) -> str:
        """It completes "those ..."."""
        if self.of_wording:
            return f"that hold {listing(map(quoted, self.looked_for), joiner='or')}"
        if self._is_tail:
            return f"in the tail{aside(tail_name(self.finding))}"
        worse = "the worse outcome" + " to judge by its name" * self._better.assumed
        why = worse if self._better.sign else "which this group gets more often"
        return f"with “{'yes' if self.outcome else 'no'}” for {metric_name(self.gap.metric)}, {why}"

    def rows(self, filters: Filters) -> pl.DataFrame:
        """Both sides' rows of `Browser.select`. To those it adds:

        `own`, on the group's side; `cell`, the same for like messages; `compared`, where the cell has both
        sides, as a finding needs; `affected`, with the outcome; and `reference_mean`, of the cell.
        """
        rows = self._selected(filters)
        kept = ["day", "place", "person", "wanted", "read", "own", "value", "weight", *_CUT * self._is_tail]
        rows = rows.select(*kept, cell=self._cells(rows))
        rows = rows.filter("read").with_columns(affected=self._has_outcome()).drop_nulls("own")
        return rows.drop("read", *_CUT, strict=False).with_columns(
            compared=(_OWN.any() & ~_OWN.all()).over("cell"),
            reference_mean=weighted_mean(~_OWN).over("cell"),
        )

    @property
    def _is_tail(self) -> bool:
        return tail_of(self.gap.metric) is not None

    @property
    def _weight(self) -> str:
        return "coalesce(drawn.found, 1)" if self.is_sampled else "CAST(1 AS FLOAT)"

    @cached_property
    def is_sampled(self) -> bool:
        """It is of tone, and only a sample of some day's messages has a value."""
        if not declared(self.gap.metric).table:
            return False
        return not self.browser.table(TONE_SAMPLE.name, "weight > 1").is_empty()

    @cached_property
    def _design(self) -> Design:
        """As the analysis has it. The cells of two crossed axes are not matched on either."""
        settings, axes = self.browser.settings, self.axes
        strata = list(json.loads(self.finding.stratum))
        if settings.get("method") == "paper":
            return Design(self.gap.axis, strata=strata)
        match = [*(settings.get("match") or ()), *[PAIR] * (PAIR in self.browser.labels)]
        match = [name for name in match if name not in axes]
        return Design(self.gap.axis, strata=strata, match=match, controls=settings.get("control") or ())

    @property
    def axes(self) -> list[str]:
        return self.gap.axis.split(CROSS) if self.finding.kind == "intersection" else [self.gap.axis]

    def _selected(self, filters: Filters) -> pl.DataFrame:
        """The rows of the days and strata that have the finding. A label's column begins with a dot."""
        browser, design, gap = self.browser, self._design, self.gap
        value, joins = self._values()
        name = f" || {literal(CROSS)} || ".join(map(browser.column, self.axes))
        own, other = (
            f"{name} <> {literal(str(that))}" if this == REST else f"{name} = {literal(str(this))}"
            for this, that in ((gap.group, gap.reference), (gap.reference, gap.group))
        )
        columns = {f".{one}": browser.column(one) for one in (*design.strata, *design.match, *design.held)}
        columns["own"] = f"CASE WHEN {own} THEN true WHEN {other} THEN false END"
        columns["weight"] = self._weight
        columns["value"] = f"CAST({value or 'NULL'} AS DOUBLE)"
        # A failed call may share its id with a message.
        columns["read"] = f"status <> 'error' AND ({value}) IS NOT NULL" if value else f"status IN {_SAID}"
        columns |= {"name": name} if design.held else {}
        if whole_of(gap.metric) == "length":
            columns["language"] = browser.column("language")
        if searches_turns := self.finding.unit == CONVERSATIONS and bool(filters.text):
            columns["conversation"] = f"nullif({browser.column(browser.conversation)}, '')"
        rows = browser.select(filters, columns, joins)
        if self.looked_for:
            rows = rows.with_columns(
                value=browser.holds("|".join(map(polars_pattern_of, self.looked_for))).cast(float)
            )
            rows = rows.filter(~pl.col("day").cast(pl.String).is_in(browser.expired))
        if searches_turns:  # a conversation's value stands on its first message
            in_any = pl.col("wanted").any().over("conversation") & pl.col("conversation").is_not_null()
            rows = rows.with_columns(pl.col("wanted") | in_any)
        keys = ["day", *(f".{one}" for one in design.strata)]
        tested = self.findings.with_columns(
            pl.Series(f".{one}", [json.loads(own).get(one) for own in self.findings["stratum"]], pl.String)
            for one in design.strata
        )
        rows = rows.with_columns(pl.col(keys[1:]).fill_null(""))
        return rows.join(tested.select(*keys, *_CUT * self._is_tail).unique(keys), on=keys)

    def _values(self) -> tuple[str | None, str]:
        """The SQL of each message's value, with its joins: message_scores.sql, cut down to one metric."""
        browser, metric = self.browser, whole_of(self.gap.metric)
        if self.of_wording:
            return None, ""
        # The window compares what a single day has too little of, and earlier releases stored no values.
        pooled = self.findings.filter("pooled", self._is_pooled())["day"]
        others = [day for day in browser.days if day[0].day not in pooled.cast(pl.String)]
        computed = [self._computed([day], metric) for day in others if COMPARED_VALUES.name not in day[1]]
        if len(pooled):
            computed.append(self._computed(self.window, metric).filter(pl.col("day").is_in(pooled.implode())))
        stored, sources = [day for day in others if COMPARED_VALUES.name in day[1]], []
        if computed:
            browser.database.register("computed", pl.concat(computed))
            sources.append("FROM computed")
        of_tone = declared(metric).table
        table = MEASURE_SCORES.name if metric == "length" else None if of_tone else COMPARED_VALUES.name
        if table and (paths := paths_of(table, stored)):
            sources.append(
                f"SELECT day, message_id, value FROM ({stored_table(paths)}) WHERE metric = {literal(metric)}"
            )
        values = ["v.found"] * bool(sources)
        joins = [_joined(" UNION ALL ".join(sources), "v", "message_id", "value")] * bool(sources)
        if of_tone and (paths := paths_of(of_tone, stored)):
            joins.append(_joined(stored_table(paths), "tone", "text_id", identifier(metric)))
            values.append(f"CASE WHEN status IN {SCORED_STATUSES} AND {self._weight} > 0 THEN tone.found END")
        if self.is_sampled:
            drawn = stored_table(paths_of(TONE_SAMPLE.name, browser.days))
            joins.append(_joined(drawn, "drawn", "message_id", "weight"))
        return f"coalesce({', '.join(values)}, NULL)" if values else None, " ".join(joins)

    def _is_pooled(self) -> bool:
        """Where the window counts just what its days did, their stored values are its own."""
        if len(self.window) < 2:
            return False
        own = self.finding
        names = {"metric": whole_of(own.metric), "axis": own.axis, "stratum": own.stratum}
        same = " AND ".join(f"{name} = {literal(value)}" for name, value in names.items())
        sides = f"{literal(own.group)}, {literal(str(own.reference))}"
        days = self.browser.table(
            FINDINGS.name, f'{same} AND "group" IN ({sides}) AND reference IN ({sides})'
        )
        if self._design.held:  # the window has bands of its own, so its count differs in any case
            return days["day"].n_unique() < len(self.window)
        return (days["n"] + days["n_reference"]).sum() != (own.n or 0) + (own.n_reference or 0)

    def _computed(self, days: Sequence[StoredDay], metric: str) -> pl.DataFrame:
        corpus = corpus_of_days(self.browser.project, days)
        if corpus.alike:  # as when the finding was made, whatever has been edited since
            each = {partition.day: records["metric_tables"].instruments for partition, records in days}
            latest = each[max(each)].items()
            corpus = replace(corpus, alike={day: dict(own.items() & latest) for day, own in each.items()})
        sample = corpus.sample
        values = sample.untamed.get(metric, sample.scores.get_column(metric, default=None))
        day = pl.col("day") if len(days) > 1 else pl.lit(days[0][0].day)
        ids = corpus.messages.select(day.str.to_date().alias("day"), "message_id").collect()
        return ids.with_columns(value=pl.lit(values).cast(pl.Float64)).drop_nulls("value")

    def _cells(self, rows: pl.DataFrame) -> pl.Series:
        design = self._design
        same = [pl.col(f".{name}").fill_null("") for name in dict.fromkeys([*design.strata, *design.match])]
        if "language" in rows.columns:
            same.append(pl.lit(languages_of(rows)))
        cell = rows.select(
            pl.struct("day", *same).hash() if same else pl.col("day").to_physical()
        ).to_series()
        if not design.held or rows.is_empty():
            return cell
        # A control's bands are drawn from all the messages that were compared together.
        labels = rows.select(pl.col(f".{name}").alias(name) for name in design.held)
        labels = labels.with_columns(cell.alias(".cell"), rows["name"].alias(design.axis))
        design = replace(design, strata=(), match=[".cell"])
        together = pl.zeros(len(rows), eager=True) if self.findings["pooled"].all() else rows["day"]
        bands = pl.zeros(len(rows), pl.Int64, eager=True)
        for one in together.unique():
            places = (together == one).arg_true()
            bands.scatter(places, lay_out(labels[places], design).cell)
        return pl.DataFrame({"cell": cell, "band": bands}).hash_rows()

    def _has_outcome(self) -> pl.Expr:
        if tail := tail_of(self.gap.metric):
            usual = _VALUE.median().over("cell") if self.findings["cut_relative"].any() else pl.lit(0)
            value = _VALUE - pl.when("cut_relative").then(usual).otherwise(0)
            return tail.side * value >= tail.side * pl.col("cut")
        return pl.lit(True) if self.outcome is None else _VALUE.eq(int(self.outcome))
