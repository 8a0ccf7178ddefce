"""Dagster's SQLite event log, with its connections kept open. The files are the same."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

from dagster._core.storage.event_log import SqliteEventLogStorage
from sqlalchemy import Connection, Engine, create_engine, event

BUSY_SECONDS = 60


class OpenEventLog(SqliteEventLogStorage):
    """The stock one opens, checkpoints and closes a database for each statement: 40% of a small day's run."""

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @cached_property
    def _engines(self) -> dict[str, Engine]:
        return {}

    @contextmanager
    def _connect(self, shard: str) -> Iterator[Connection]:
        with self._db_lock:
            if shard not in self._engines:
                for earlier_run in self._engines.keys() - {"index"} if shard != "index" else ():
                    self._engines.pop(earlier_run).dispose()
                engine = create_engine(
                    self.conn_string_for_shard(shard), connect_args={"timeout": BUSY_SECONDS}
                )
                # A power cut may lose the last events of a run, and nothing of its results.
                event.listen(
                    engine, "connect", lambda database, _: database.execute("PRAGMA synchronous = NORMAL")
                )
                self._initdb(engine, for_index_shard=shard == "index")
                self._engines[shard] = engine
            with self._engines[shard].begin() as connection:
                yield connection

    @cached_property
    def _tables(self) -> set[str]:
        return set()

    def has_table(self, table_name: str) -> bool:
        """Dagster asks for each event, on a new connection. A table that is there stays."""
        if table_name not in self._tables and super().has_table(table_name):
            self._tables.add(table_name)
        return table_name in self._tables

    def dispose(self) -> None:
        while self._engines:
            self._engines.popitem()[1].dispose()
        super().dispose()
