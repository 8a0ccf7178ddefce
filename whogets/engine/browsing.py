"""Finds and fetches single messages among a project's published days.

It reads the manifests afresh and takes no lock, so it shows a night's work at once and never holds one up.
"""

import glob
import logging
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from whogets.columns import MATERIAL_COLUMNS, TURN
from whogets.core.column_names import NOBODY, OF_CONVERSATION, people_rank
from whogets.core.errors import InputError
from whogets.core.tables import MESSAGES
from whogets.engine.loading import StoredDay
from whogets.engine.project import Project
from whogets.engine.store.pseudonyms import Pseudonyms
from whogets.files.writing import scan
from whogets.measures.outcomes.columns import conversation_column
from whogets.sql import connect, identifier, literal, query, stored_table

log = logging.getLogger(__name__)

LINES = 2**32  # a message's `place` is the number of its file in a `Browser` times this, plus its row there
FIRST_DAY, LAST_DAY = "0001-01-01", "9999-12-31"
_OWN_COLUMNS = ("status", "language", "message_id", "source_file")
_SEARCHED = ("text", "prompt", "tool_calls", "fields")
_PLACE = pl.col("place")


@dataclass(frozen=True)
class Filters:
    first: str = FIRST_DAY
    last: str = LAST_DAY
    columns: Mapping[str, str] = field(default_factory=dict)  # the value that each must have, in any case
    text: str = ""  # in the reply, the request or a tool call


def published_days(project: Project, first: str = FIRST_DAY, last: str = LAST_DAY) -> list[StoredDay]:
    days = ((one, one.published()) for one in project.store.partitions() if first <= one.day <= last)
    return [(partition, records) for partition, records in days if "report" in records]


def finished_days(project: Project) -> list[StoredDay]:
    """All of them, for a command that is of no use without any."""
    for lacking in project.store.lacking():
        log.warning("Warning: %s", lacking)
    if not (days := published_days(project)):
        raise InputError(
            f"{project.root} holds no finished audit. Give the --out folder of an audit or study, "
            "or a project after `whogets run`."
        )
    return days


def paths_of(table: str, days: Sequence[StoredDay]) -> list[Path]:
    """Raises for a file that is damaged."""
    return [
        path
        for partition, records in days
        for record in records.values()
        if table in record.files
        for path in partition.paths(record.files[table])
    ]


def _place(part: int) -> pl.Expr:
    return (pl.col("line").cast(pl.Int64) + part * LINES).alias("place")


class Browser:
    def __init__(self, project: Project, days: Sequence[StoredDay]) -> None:
        self.project, self.days, self.database = project, days, connect()
        # With no folder to spill to, no text is ever written outside the store.
        self.database.execute("SET TimeZone = 'UTC'; SET temp_directory = ''")
        self.database.execute("SET parquet_metadata_cache = true; SET enable_external_file_cache = false")
        self.provenance: dict[str, Any] = days[-1][1]["report"].provenance if days else {}
        self.settings: dict[str, Any] = self.provenance.get("settings") or {}
        self.expired = [partition.day for partition, records in days if "expired" in records]
        self._files = paths_of("messages", days)

    def table(self, name: str, only_if: str = "true") -> pl.DataFrame:
        """A stored table's rows on these days. It has no columns where no day has the table."""
        if not (paths := paths_of(name, self.days)):
            return pl.DataFrame()
        return self.database.sql(f"FROM ({stored_table(paths)}) WHERE {only_if}").pl()

    @cached_property
    def _schema(self) -> pl.Schema:
        if not self._files:
            return pl.Schema(MESSAGES.schema)
        return self.database.sql(f"{stored_table(self._files)} LIMIT 0").pl().schema

    @cached_property
    def labels(self) -> list[str]:
        return [one.name for one in getattr(self._schema["labels"], "fields", ())]

    @cached_property
    def filterable(self) -> list[str]:
        """The labels, then the columns that no setting names, then our own."""
        others: list[str] = []
        if self._files and "other_columns" in self._schema:
            first = f"FROM ({stored_table(self._files[-1:])}) LIMIT 1000"
            keys = f"SELECT DISTINCT unnest(json_keys(COLUMNS('other_columns'))) FROM ({first}) ORDER BY 1"
            others = [name for (name,) in self.database.sql(keys).fetchall()]
        return list(dict.fromkeys([*self.labels, *others, *(n for n in _OWN_COLUMNS if n in self._schema)]))

    @cached_property
    def conversation(self) -> str | None:
        return conversation_column(self.labels)

    @cached_property
    def person(self) -> str | None:
        """The label that names people. Messages may be clustered on something else, such as a template."""
        cluster = self.settings.get("cluster") or self.provenance.get("found_cluster")
        ranks = {name: rank for name in self.labels if (rank := people_rank(name)) is not None}
        named = [cluster, *sorted(ranks, key=ranks.__getitem__)]
        others = {*(self.provenance.get("axes") or ()), *MATERIAL_COLUMNS, self.conversation}
        usable = (name for name in named if name in self.labels and name not in others)
        return next((name for name in usable if ranks.get(name) != OF_CONVERSATION), None)

    def column(self, name: str | None) -> str:
        """As SQL. A column that these days lack is null."""
        if name in self.labels:
            return f"labels[{literal(name)}]"
        if name in (*_OWN_COLUMNS, "tool_calls") and name in self._schema:
            return identifier(name)
        if name is None or "other_columns" not in self._schema:
            return "CAST(NULL AS VARCHAR)"
        return f"(other_columns ->> {literal('/' + name.replace('~', '~0').replace('/', '~1'))})"

    def select(
        self, filters: Filters, columns: Mapping[str, str] = {}, joins: str = "", kept: str = "true"
    ) -> pl.DataFrame:
        """The rows of behind.sql, with a stand-in for each `person`. All but `filters` is SQL."""
        ids = self.column(self.person or self.conversation)
        partly_expired = 0 < len(self.expired) < len(self.days)
        person = ids if partly_expired else f"hash({ids})"
        columns = {
            "person": f"CASE WHEN NOT regexp_matches({ids}, {literal(NOBODY)}) THEN {person} END",
            **columns,
        }
        if not self._files:
            schema = {"day": pl.Date(), "place": pl.Int64(), "wanted": pl.Boolean()}
            return pl.DataFrame(schema=schema | dict.fromkeys(columns, pl.String()))
        wanted = [f"day BETWEEN {literal(filters.first)} AND {literal(filters.last)}"]
        for name, given in filters.columns.items():
            wanted.append(f"lower({self.column(name)}) = lower({literal(given)})")
        statement = query("behind").format(
            columns=", ".join(f"{own} AS {identifier(name)}" for name, own in columns.items()),
            wanted=" AND ".join(wanted),
            lines=LINES,
            joins=joins,
            kept=kept,
        )
        files = [glob.escape(str(path)) for path in self._files]
        rows = self.database.sql(statement, params={"files": files}).pl()
        if filters.text:
            found = self.holds(f"(?i){pl.escape_regex(filters.text)}", _SEARCHED)
            rows = rows.with_columns(pl.col("wanted") & found)
        if partly_expired:  # those days hold hashes of the ids
            rows = rows.with_columns(Pseudonyms(self.project.store, keep_key=False).hashed(rows["person"]))
        return rows

    def holds(self, pattern: str, columns: Sequence[str] = ("text",)) -> pl.Expr:
        """Of rows of `select`: whether one of these texts has the pattern."""
        found = pl.any_horizontal(cs.by_name(columns, require_all=False).str.contains(pattern))

        def places(part: int) -> pl.DataFrame:
            flags = scan([self._files[part]]).select(line=found).collect(engine="streaming")
            return flags.select(pl.col("line").arg_true()).select(_place(part))

        # Polars would take the files in turn, and a small one keeps only one core busy.
        with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
            return _PLACE.is_in(pl.concat(threads.map(places, range(len(self._files))))["place"].implode())

    def fetch(self, rows: pl.DataFrame) -> pl.DataFrame:
        """These rows of `select` in their order, each with its whole message."""
        by_file = rows.group_by(part=_PLACE // LINES).agg(lines=_PLACE % LINES)
        parts = [self._scan(part, lines) for part, lines in by_file.rows()]
        blank = pl.struct(pl.lit("").alias(name) for name in self.labels or ["none"])
        none = MESSAGES.empty().with_columns(labels=blank, place=pl.lit(0, pl.Int64)).clear()
        found = pl.concat(pl.collect_all(parts)) if parts else none
        return rows.drop(MESSAGES.schema, strict=False).join(found, on="place", maintain_order="left")

    def _scan(self, part: int, lines: list[int]) -> pl.LazyFrame:
        """Some rows of one file, with the columns and labels that only others have."""
        stored = scan([self._files[part]]).with_row_index("line")
        held = {one.name for one in getattr(stored.collect_schema()["labels"], "fields", ())}
        labels = (
            pl.col("labels").struct.field(name) if name in held else pl.lit(None, pl.String).alias(name)
            for name in self.labels
        )
        rows = (
            MESSAGES.filled(stored).filter(pl.col("line").is_in(lines)).with_columns(labels=pl.struct(labels))
        )
        return rows.select(*MESSAGES.schema, _place(part))

    def turns(self, conversations: Sequence[str]) -> pl.DataFrame:
        """The rows of these conversations, in the order in which they were said."""
        own = self.column(self.conversation)
        named = ", ".join(literal(one) for one in conversations if not re.search(NOBODY, one))
        columns = {"conversation": own, "message_id": "message_id", "time": "time"}
        columns["turn"] = f"TRY_CAST({self.column(TURN)} AS DOUBLE)"
        columns["calls"] = f"{self.column('tool_calls')} IS NOT NULL"
        rows = self.select(Filters(), columns, kept=f"{own} IN ({named})" if named else "false")
        return rows.sort("day", "time", "turn", "place")
