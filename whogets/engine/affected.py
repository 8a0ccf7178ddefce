"""The list of the messages behind a finding, for `whogets affected` and the explorer's exports."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from whogets.analysis.results import Results
from whogets.analysis.telling import PHRASES, Phrase
from whogets.core.errors import InputError
from whogets.core.tables import FINDINGS, Gap, typed
from whogets.core.validation import did_you_mean
from whogets.engine.behind import Behind, on_each_day
from whogets.engine.browsing import LINES, Browser, Filters, finished_days, published_days
from whogets.engine.export import export_rows
from whogets.engine.loading import StoredDay
from whogets.engine.project import Project
from whogets.measures.outcomes import CONVERSATIONS
from whogets.report.naming import counted, listing
from whogets.stats.design import REST

_OF_A_FINDING = ("value", "reference_mean", "distance", "compared")


def write_affected(
    project: Project, out: Path, metric: str, group: str, axis: str | None, days: Filters
) -> str:
    """Says what it wrote."""
    if out.suffix.lower() in (".xlsx", ".xls"):
        raise InputError(f"{out.name} would be no workbook. End its name with .csv, which Excel opens too.")
    browser = Browser(project, finished_days(project))
    behind = _named(browser, metric, group, axis, days)
    rows = behind.rows(days).filter("own", "affected", "wanted")
    frames = listed(behind.browser, rows, behind.finding.unit == CONVERSATIONS)
    export_rows(browser.database.from_arrow(pl.concat(frames).to_arrow()), project.root, out)
    said = [f"{head_count(behind.browser, rows, behind.finding.unit)}."]
    stored = [partition.day for partition, _ in browser.days]
    asked = {day for day in stored if days.first <= day <= days.last}
    if not asked:
        said.append(f"None of those days is stored. Choose days from {stored[0]} to {stored[-1]}.")
    elif behind.outcome is not None:
        said.append(f"They are those {behind.outcome_in_words}.")
    else:
        said.append("They are all that the group got, and not only those that were worse.")
    if lacking := sorted(asked - {*behind.findings["day"].cast(pl.String)}):
        said.append(f"Left out, having no finding on this: {listing(lacking)}.")
    if behind.is_sampled:
        said.append("Tone was measured on a sample, and these are its messages.")
    if unmatched := len(rows) - rows["compared"].sum():
        said.append(
            f"Of these, {unmatched:,} had no like message on the other side, so the finding leaves them out: "
            "their `compared` is false."
        )
    return " ".join(said)


def head_count(browser: Browser, rows: pl.DataFrame, unit: str | None = None) -> str:
    """As in "120 messages, to 85 people"."""
    told = counted(len(rows), "conversation" if unit == CONVERSATIONS else "message")
    if not browser.person and (unit == CONVERSATIONS or not browser.conversation):
        return told
    known, unknown = rows["person"].drop_nulls().n_unique(), rows["person"].null_count()
    if not browser.person:
        return f"{told}, in {counted(known + unknown, 'conversation')}"
    people = f"{known:,} {'person' if known == 1 else 'people'}"
    return f"{told}, to {people}" + f" ({unknown:,} with no {browser.person})" * bool(unknown)


def listed(browser: Browser, rows: pl.DataFrame, by_conversation: bool = False) -> Iterator[pl.DataFrame]:
    """Rows of `Browser.select` as a table for people, a stored file at a time."""
    if "reference_mean" in rows.columns:
        rows = rows.with_columns(distance=pl.col("value") - pl.col("reference_mean"))
    figures = [name for name in _OF_A_FINDING if name in rows.columns]
    calls = _calls_by_conversation(browser) if by_conversation else None
    rows = rows.select("day", "place", *figures, file=pl.col("place") // LINES).sort("place")
    for own in rows.partition_by("file") or [rows]:
        found = browser.fetch(own)
        if calls is not None:
            conversation = found["labels"].struct.field(str(browser.conversation))
            whole = conversation.replace_strict(*calls, default=None, return_dtype=pl.String)
            found = found.with_columns(tool_calls=pl.coalesce(whole, "tool_calls"))
        yield found.select("day", "message_id", "time", "labels", *figures, "prompt", "text", "tool_calls")


def _calls_by_conversation(browser: Browser) -> pl.DataFrame:
    """A conversation is listed by its first message, and a later one may have made the call."""
    conversation = browser.column(browser.conversation)
    columns = {"conversation": conversation, "calls": "tool_calls", "time": "time"}
    rows = browser.select(Filters(), columns, kept=f"tool_calls IS NOT NULL AND {conversation} <> ''")
    joined = "[" + pl.col("calls").str.slice(1).str.head(-1).str.join(",") + "]"
    return rows.sort("time", "place").group_by("conversation").agg(joined)


def window_days(project: Project, history: Results) -> list[StoredDay]:
    window = history.provenance["window"]
    return published_days(project, window["first"], window["last"]) if window else []


def findings_of(browser: Browser, tables: Sequence[str], only_if: str = "true") -> pl.DataFrame:
    """The days' own, as `Behind` takes them."""
    frames = [on_each_day(FINDINGS.empty(), []), *(browser.table(name, only_if) for name in tables)]
    return pl.concat(frames, how="diagonal_relaxed").with_columns(pooled=False)


def phrases_of(table: pl.DataFrame | None, gap: Gap) -> Sequence[Phrase]:
    """Of a table of phrases: those that tell this comparison's two sides apart, the most telling first."""
    sides = {gap.group, gap.reference}
    rows = [
        one
        for one in typed(Phrase, table)
        if one.phrase and one.axis == gap.axis and (one.group in sides or REST in sides)
    ]
    # The phrases of a place have a stratum that is their finding's and more.
    own = (one for one in rows if json.loads(one.stratum).items() >= json.loads(gap.stratum).items())
    return sorted(own, key=lambda one: one.p_adjusted)


def _typed(name: str) -> str:
    """Few keyboards have the sign between an intersection's groups."""
    return name.strip().lower().replace("×", "x")


def _named(browser: Browser, metric: str, group: str, axis: str | None, days: Filters) -> Behind:
    """The one comparison that the names give, in any letter case, in all strata."""
    project, phrases, window = browser.project, browser.table(PHRASES.name), list[StoredDay]()
    findings = findings_of(browser, [FINDINGS.name])
    if project.nightly and (path := project.report_folder("history") / "results.json").exists():
        history = Results.read(path)
        # Small days may each have too little of a measure, or of a phrase, that the window shows.
        window = window_days(project, history)
        lacking = on_each_day(history.findings, window).join(findings, on=["day", "metric"], how="anti")
        findings = pl.concat([findings, lacking], how="diagonal_relaxed")
        phrases = pl.concat([history.tables.get(PHRASES.name, phrases), phrases], how="diagonal_relaxed")
    findings = findings.filter(pl.col("kind").is_in(["contrast", "intersection"]))
    sides = pl.concat(findings.with_columns(side=name) for name in ("group", "reference"))
    sides = sides.filter(pl.col("side") != REST)
    for column, name, given in (
        ("metric", "metric", metric),
        ("axis", "axis", axis),
        ("side", "group", group),
    ):
        known = sides[column].unique().sort().to_list()
        if given is not None:
            sides = sides.filter(pl.col(column).is_in([one for one in known if _typed(one) == _typed(given)]))
        if sides.is_empty():
            raise InputError(
                f"No finding has the {name} {given!r}.{did_you_mean(given or '', known)} "
                f"There are: {', '.join(known[:60])}."
            )
    if sides["axis"].n_unique() > 1:
        raise InputError(
            f"{group!r} is a group of {' and '.join(sides['axis'].unique().sort())}. Give --axis."
        )
    own = sides.filter(pl.col("side") == pl.col("group"))
    rows = own if len(own) else sides
    first, second = (rows[name][0] if rows[name].n_unique() == 1 else REST for name in ("group", "reference"))
    asked = rows.filter(pl.col("day").cast(pl.String).is_between(pl.lit(days.first), pl.lit(days.last)))
    gap = Gap(metric=rows["metric"][0], axis=rows["axis"][0], group=first, reference=second)
    behind = Behind(browser, gap, asked if len(asked) else rows, phrases_of(phrases, gap), window)
    return behind if len(own) else behind.turned()
