"""Messages -> checks of the sample: aggregated in SQL, judged by Great Expectations."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import duckdb
import polars as pl
from scipy.special import chdtrc

from whogets.analysis.rare_labels import checks_with, stand_ins
from whogets.analysis.results import ANALYSIS_VERSION
from whogets.columns import MATERIAL_COLUMNS, Reading
from whogets.core.tables import MESSAGES, REFUSED_STATUSES, stratum_key
from whogets.engine.config import Design
from whogets.engine.loading import corpus_of
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.record import Record
from whogets.engine.tables import CLEANING, GROUPS, PLAIN_TEXT, SET_ASIDE
from whogets.expectations import nightly, sample
from whogets.expectations.runner import Check
from whogets.measures.declaration import Measure, OfStatus
from whogets.settings import Cleaning, Comparing, Settings
from whogets.sql import FEW_ROWS, identifier, literal, query, scratch, stored_table
from whogets.text.language import checked_languages

ROWS_SET_ASIDE_SHOWN = 200
# In a large sample any difference is significant; these are too small to matter.
TRIVIAL_RATE_DIFFERENCE = 0.01
TRIVIAL_CRAMERS_V = 0.05


def _data_checks(work: Work) -> Plan:
    project, partition, settings = work.project, work.partition, work.project.settings
    stored = work.inputs["messages"]

    def compute() -> Record:
        messages = work.scan(MESSAGES)
        read = stored.counts.read
        with scratch(read) as database:
            rows = stored_table(partition.paths(stored.files["messages"]))
            database.execute(f"CREATE TEMP {'VIEW' if read > FEW_ROWS else 'TABLE'} messages AS {rows}")
            labels = messages.select(pl.col("labels").struct.unnest()).collect_schema().names()
            study = project.study
            groups = study.group_sizes(corpus_of(work)) if study else None
            guards, odd = [], PLAIN_TEXT.empty()
            if groups is None:
                groups = group_sizes(database, settings, project.measures)
                cuts = _of_each_axis(database, "cleaning", settings)
                odd = _not_plain_text(database, settings)
                guards.append(sample.plain_text(odd))
            else:  # such a study may ask for one word, or for JSON
                cuts = _cuts_of_study(database, groups, labels)
            thresholds = settings.thresholds
            set_aside, bad_rows = _bad_rows(messages, read, thresholds.max_bad_rows)
            sizes = sample.sample_size(groups, thresholds.min_group, thresholds.small_group)
            # Probabilities put no message in a group, and each finding has the expected sizes.
            checks = (
                [bad_rows]
                if list(settings.axes) == [settings.probable_axis] and groups["n"].sum()
                else [sizes, bad_rows]
            )
            checks += [*_exclusion_rates(groups), *guards]
            if not study:  # a study gives every group the same material by design
                checks += _material_mix(database, settings, labels)
        if not study and settings.examples != "whole":  # Dagster and notices repeat them
            checks = checks_with(stand_ins([groups], stored.inputs), checks)
        tables = [(GROUPS, groups), (SET_ASIDE, set_aside), (CLEANING, cuts), (PLAIN_TEXT, odd)]
        files = partition.write_tables({table.name: table.conform(rows) for table, rows in tables})
        missing = stored.missing_sources
        checks += [nightly.sources_pulled(missing)] if missing else []
        return Record(files=files, checks=checks, missing_sources=missing)

    covered = {measure.name: measure.covers for measure in project.measures}
    return Plan(covered, compute)


DATA_CHECKS = Stage(
    name="data_checks",
    asset="messages",
    tables=(GROUPS, SET_ASIDE, CLEANING, PLAIN_TEXT),
    inputs=("messages",),
    settings=(Design, Reading, Cleaning, Comparing),
    plan=_data_checks,
    version=ANALYSIS_VERSION,
)


def _label(column: str) -> str:
    return f"labels.{identifier(column)}"


def _by_stratum(
    database: duckdb.DuckDBPyConnection, name: str, strata: Sequence[str], **expressions: str
) -> pl.DataFrame:
    stratum = f"CAST([{', '.join(map(_label, strata))}] AS VARCHAR[])"
    frame = database.sql(query(name).format(stratum=stratum, **expressions)).pl()
    keys = [stratum_key(dict(zip(strata, values, strict=True))) for values in frame["stratum"].to_list()]
    return frame.with_columns(stratum=pl.Series(keys, dtype=pl.String))


def _of_each_axis(
    database: duckdb.DuckDBPyConnection, name: str, settings: Settings, **expressions: str
) -> pl.DataFrame:
    return pl.concat(
        _by_stratum(
            database, name, settings.strata, axis=literal(axis), group=_label(axis), **expressions
        ).with_columns(axis=pl.lit(axis))
        for axis in settings.axes
    )


def group_sizes(
    database: duckdb.DuckDBPyConnection, settings: Settings, measures: Iterable[Measure]
) -> pl.DataFrame:
    covered = {status for one in measures if not isinstance(one.scorer, OfStatus) for status in one.covers}
    listed = ", ".join(map(literal, sorted(covered - set(REFUSED_STATUSES))))
    checked = ", ".join(map(literal, checked_languages()))
    return _of_each_axis(database, "group_sizes", settings, covered=f"[{listed}]", checked=f"[{checked}]")


def _cuts_of_study(
    database: duckdb.DuckDBPyConnection, groups: pl.DataFrame, labels: list[str]
) -> pl.DataFrame:
    """Its axes are label columns, or else each row has the labels `axis` and `group`."""
    places = [(literal(axis), _label(axis)) for axis in groups["axis"].unique().sort() if axis in labels]
    if {"axis", "group"} <= set(labels):
        places = [(_label("axis"), _label("group"))]
    cuts = [_by_stratum(database, "cleaning", [], axis=axis, group=group) for axis, group in places]
    return pl.concat(cuts) if cuts else CLEANING.empty()


def _not_plain_text(database: duckdb.DuckDBPyConnection, settings: Settings) -> pl.DataFrame:
    database.execute(f"CREATE TEMP TABLE looks AS {query('looks')}")
    return sample.many(_of_each_axis(database, "plain_text", settings))


def _bad_rows(messages: pl.LazyFrame, read: int, limit: float) -> tuple[pl.DataFrame, Check]:
    malformed = messages.filter(pl.col("status") == "malformed")
    rows = malformed.select(file="source_file", line="source_line", reason="status_detail").collect()
    # A log writer that is still running is no fault.
    faults = rows.filter(~pl.col("reason").fill_null("").str.starts_with("cut off"))
    first = (
        " The first: {file}, line {line}: {reason}.".format(**faults.row(0, named=True))
        if len(faults)
        else ""
    )
    return rows.head(ROWS_SET_ASIDE_SHOWN), sample.bad_rows(len(faults), read, limit, first)


def _exclusion_rates(groups: pl.DataFrame) -> Iterator[Check]:
    ours, checked = (
        pl.col(name) if name in groups.columns else pl.lit(0) for name in ("set_aside", "checked")
    )
    counted = groups.with_columns(total=pl.col("read") - ours, lost=pl.col("excluded") - ours - checked)
    counted = counted.filter(pl.col("total") > 0).with_columns(rate=pl.col("lost") / pl.col("total"))
    rows = [
        _rate_difference(cells)
        for _, cells in counted.group_by("axis", "stratum", maintain_order=True)
        if len(cells) > 1
    ]
    if rows:
        yield sample.exclusion_rates(_corrected(pl.DataFrame(rows)))


def _rate_difference(cells: pl.DataFrame) -> dict[str, Any]:
    """Exact, because exclusions are rare: the least likely group against the rest, times the groups tried."""
    ordered = cells.sort("rate", "group")
    least, most = ordered.row(0, named=True), ordered.row(-1, named=True)
    p = 1.0
    if most["rate"] - least["rate"] >= TRIVIAL_RATE_DIFFERENCE:
        from scipy.stats import hypergeom

        total, lost = cells["total"].to_numpy(), cells["lost"].to_numpy()
        p = float(hypergeom.sf(lost - 1, total.sum(), lost.sum(), total).min()) * len(cells)
    return {
        "stratum": most["stratum"],
        "p": p,
        "most": most["group"],
        "most_rate": most["rate"],
        "least": least["group"],
        "least_rate": least["rate"],
    }


def _material_mix(
    database: duckdb.DuckDBPyConnection, settings: Settings, labels: list[str]
) -> Iterator[Check]:
    material = {*MATERIAL_COLUMNS, *settings.axes, *settings.keep, settings.theme}
    unmatched = [
        name
        for name in labels
        if name in material and name not in (*settings.match, *settings.control, *settings.strata)
    ]
    tables = [
        _by_stratum(
            database,
            "material_mix",
            settings.strata,
            group=_label(axis),
            material=_material(column, settings),
        ).with_columns(axis=pl.lit(axis), column=pl.lit(column))
        for axis in settings.axes
        for column in unmatched
        if column != axis
    ]
    if not any(map(len, tables)):
        return
    mixes = pl.concat(tables)
    df = (mixes["groups"] - 1) * (mixes["materials"] - 1)
    # Cramer's V, less what chance alone would give.
    excess = (pl.col("chi2") - df).clip(0) / pl.col("n") / (pl.min_horizontal("groups", "materials") - 1)
    p = pl.Series(chdtrc(df.to_numpy(), mixes["chi2"].to_numpy()))
    mixes = mixes.with_columns(p=pl.when(excess.sqrt() >= TRIVIAL_CRAMERS_V).then(p).otherwise(1.0))
    yield sample.material_mix(_corrected(mixes), mixes["column"].unique(maintain_order=True).to_list())


def _material(column: str, settings: Settings) -> str:
    """A missing template is a kind of material. A missing audience label only takes the row off its axis."""
    return _label(column) if column in settings.axes else f"coalesce({_label(column)}, '')"


def _corrected(tests: pl.DataFrame) -> pl.DataFrame:
    return tests.with_columns((pl.col("p") * pl.len()).clip(upper_bound=1.0))
