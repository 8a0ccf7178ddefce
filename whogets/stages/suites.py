"""A day's tables -> the checks of the project's own Great Expectations suites."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import duckdb
import polars as pl

from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.models import create_tables
from whogets.engine.store.record import Record
from whogets.expectations.own import MAX_ROWS, check_suite, read_suite, suite_files, suite_hashes
from whogets.expectations.runner import Check
from whogets.sql import connect, identifier


def suites_stage(earlier: Sequence[Stage]) -> Stage:
    """A suite can read the tables of all `earlier` stages, and the warehouse's models over them."""
    return Stage(
        name="own_suites",
        asset="metric_tables",
        tables=(),
        inputs=tuple(stage.name for stage in earlier),
        plan=_own_suites,
    )


def _own_suites(work: Work) -> Plan:
    suites = suite_files(work.project.root)

    def compute() -> Record:
        if not suites:
            return Record()
        files: dict[str, list[Path]] = defaultdict(list)
        for record in work.inputs.values():
            for table, names in record.files.items():
                files[table] += work.partition.paths(names)
        with connect() as database:
            create_tables(database, {table: paths for table, paths in files.items() if paths})
            checks = [_checked(database, name, path) for name, path in suites.items()]
        return Record(checks=checks)

    return Plan(suite_hashes(work.project.root), compute)


def _checked(database: duckdb.DuckDBPyConnection, name: str, path: Path) -> Check:
    suite = read_suite(path)
    try:
        selected = database.sql(suite.meta.query or f"FROM {identifier(suite.meta.table or '')}")
        if selected is None:
            detail = f"The query of {path.name} gives no table. Begin it with SELECT or FROM."
            return Check(name, False, suite.meta.severity, detail)
        rows = selected.limit(MAX_ROWS + 1).pl()
    except (duckdb.CatalogException, duckdb.BinderException, duckdb.ParserException) as error:
        reason = str(error).partition("\n\nLINE")[0].replace("\n", " ")
        return Check(name, False, suite.meta.severity, f"{path.name} cannot read its rows. {reason}")
    except duckdb.Error as error:  # its message may quote a value
        detail = f"The query of {path.name} fails with a {type(error).__name__}. Try it with `whogets sql`."
        return Check(name, False, suite.meta.severity, detail)
    except pl.exceptions.PolarsError:
        detail = f"{path.name} selects a type that cannot be tested, such as an interval. Make it a number."
        return Check(name, False, suite.meta.severity, detail)
    return check_suite(name, suite, rows)
