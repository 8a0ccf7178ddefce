"""Messages -> checks of the sample: aggregated in SQL, judged by Great Expectations."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import duckdb
import polars as pl
from scipy.special import chdtrc

from whogets.analysis.results import ANALYSIS_VERSION
from whogets.columns import MATERIAL_COLUMNS
from whogets.expectations import sample
from whogets.expectations.runner import Check
from whogets.settings import Settings
from whogets.sql import connect, identifier, query
from whogets.stages.loading import corpus_of
from whogets.stages.runner import Plan, Stage, Stored, Work
from whogets.stages.tables import GROUPS, SET_ASIDE
from whogets.store.warehouse import stored_table
from whogets.tables import MESSAGES, stratum_key

ROWS_SET_ASIDE_SHOWN = 200
# In a large sample any difference is significant; these are too small to matter.
TRIVIAL_RATE_DIFFERENCE = 0.01
TRIVIAL_CRAMERS_V = 0.05


def _data_checks(work: Work) -> Plan:
    project, partition, settings = work.project, work.partition, work.project.settings
    stored = work.inputs["messages"]

    def compute() -> Stored:
        messages = work.scan(MESSAGES)
        with connect() as database:
            database.execute(
                f"CREATE VIEW messages AS {stored_table(partition.paths(stored.files['messages']))}"
            )
            study = project.study
            groups = study.group_sizes(corpus_of(work)) if study else None
            if groups is None:
                groups = group_sizes(database, settings)
            thresholds = settings.thresholds
            set_aside, bad_rows = _bad_rows(messages, stored.facts["counts"]["read"], thresholds.max_bad_rows)
            checks = [sample.sample_size(groups, thresholds.min_group, thresholds.small_group), bad_rows]
            checks += _exclusion_rates(groups)
            if not project.study:  # a study gives every group the same material by design
                labels = messages.select(pl.col("labels").struct.unnest()).collect_schema().names()
                checks += _material_mix(database, settings, labels)
        files = partition.write_tables({"groups": GROUPS.conform(groups), "set_aside": set_aside})
        return files, {"checks": [asdict(check) for check in checks]}

    return Plan(project.analysis_fingerprint, compute)


DATA_CHECKS = Stage(
    name="data_checks",
    asset="messages",
    description="The size and make-up of each group.",
    tables=(GROUPS, SET_ASIDE),
    inputs=("messages",),
    plan=_data_checks,
    version=ANALYSIS_VERSION,
    checks={
        "sample_size": "Each group has enough scored messages. With nothing to compare, it blocks.",
        "bad_rows": "Few rows were unreadable.",
        "exclusion_rates": "The groups lose like shares of their messages.",
        "material_mix": "The groups got a like mix of templates and topics, unless matched on them.",
    },
)


def _label(column: str) -> str:
    return f"labels.{identifier(column)}"


def _by_stratum(
    database: duckdb.DuckDBPyConnection, name: str, settings: Settings, **columns: str
) -> pl.DataFrame:
    stratum = f"CAST([{', '.join(map(_label, settings.strata))}] AS VARCHAR[])"
    frame = database.sql(
        query(name).format(stratum=stratum, **{k: _label(v) for k, v in columns.items()})
    ).pl()
    keys = [
        stratum_key(dict(zip(settings.strata, values, strict=True))) for values in frame["stratum"].to_list()
    ]
    return frame.with_columns(stratum=pl.Series(keys, dtype=pl.String))


def group_sizes(database: duckdb.DuckDBPyConnection, settings: Settings) -> pl.DataFrame:
    return pl.concat(
        _by_stratum(database, "group_sizes", settings, group=axis).with_columns(axis=pl.lit(axis))
        for axis in settings.axes
    )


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
    return SET_ASIDE.conform(rows.head(ROWS_SET_ASIDE_SHOWN)), sample.bad_rows(
        len(faults), read, limit, first
    )


def _exclusion_rates(groups: pl.DataFrame) -> Iterator[Check]:
    ours = pl.col("set_aside") if "set_aside" in groups.columns else pl.lit(0)
    counted = groups.with_columns(total=pl.col("read") - ours, lost=pl.col("excluded") - ours)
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
        name for name in labels if name in material and name not in (*settings.match, *settings.strata)
    ]
    tables = [
        _by_stratum(database, "material_mix", settings, group=axis, material=column).with_columns(
            axis=pl.lit(axis), column=pl.lit(column)
        )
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


def _corrected(tests: pl.DataFrame) -> pl.DataFrame:
    return tests.with_columns((pl.col("p") * pl.len()).clip(upper_bound=1.0))
