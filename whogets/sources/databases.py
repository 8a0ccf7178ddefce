"""Pulls the rows of a SQL query, from any database that SQLAlchemy has a driver for."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from whogets.columns import Reading
from whogets.core.errors import InputError, missing_extra
from whogets.engine.source_settings import SqlSource
from whogets.formats.grids import column_names
from whogets.generating.secrets import Secrets
from whogets.sources.client import DailyClient, SourceDown, from_environment

ROWS_HELD = 2_000
CONNECT_SECONDS = "20"
_SET_ZONE = sa.text("SELECT set_config('TimeZone', :zone, true)")


class Database(DailyClient):
    source: SqlSource

    def __init__(self, source: SqlSource, reading: Reading, folder: Path) -> None:
        super().__init__(reading, folder)
        self.source = source
        # SQLAlchemy would not see the parameter in `:start::date`.
        self.query = sa.text(re.sub(r"(:start|:end)(?=::)", r"(\1)", source.query))

    @cached_property
    def engine(self) -> sa.Engine:
        try:
            url = sa.make_url(from_environment(self.source.sql))
            if url.drivername in ("postgres", "postgresql"):
                query = {"connect_timeout": CONNECT_SECONDS, **url.query}
                url = url.set(drivername="postgresql+psycopg2", query=query)
            if url.drivername == "sqlite" and "uri" not in url.query:  # or a wrong path makes a database
                url = url.set(database=f"file:{url.database}", query={"mode": "ro", "uri": "true"})
            engine = sa.create_engine(url, poolclass=sa.NullPool)
            if engine.name == "sqlite":
                sa.event.listen(engine, "connect", _take_any_bytes)
            return engine
        except (ImportError, sa.exc.NoSuchModuleError):
            if url.drivername == "postgresql+psycopg2":
                raise missing_extra("PostgreSQL", "postgres") from None
            raise InputError(f"Install SQLAlchemy's driver for {url.drivername}.") from None
        except (sa.exc.ArgumentError, ValueError):
            raise InputError(
                f"{self.source.sql} is no connection string. Write it as in "
                "postgresql://user:password@host/database."
            ) from None

    def rows(self, start: datetime, end: datetime) -> Iterator[dict[str, Any]]:
        engine = self.engine
        bounds: dict[str, Any] = {"start": start, "end": end}
        if engine.name == "sqlite":  # it compares text, and a bare date sorts before any time of that day
            bounds = {name: str(bound.date()) for name, bound in bounds.items()}
        try:
            with engine.connect() as connection:  # which never commits
                if engine.name == "postgresql":  # it takes a date, or a time with no zone, to be in this one
                    connection.execute(_SET_ZONE, {"zone": self.reading.timezone})
                result = connection.execution_options(yield_per=ROWS_HELD).execute(self.query, bounds)
                names = column_names(list(result.keys()))
                for row in result:
                    yield {name: row[place] for place, name in names.items()}
        except Exception as error:  # noqa: BLE001  each driver has errors of its own
            raise SourceDown(self._reason(error)) from None

    def _reason(self, error: Exception) -> str:
        cause, url = getattr(error, "orig", None) or error, self.engine.url
        if isinstance(error, sa.exc.DataError):  # its words quote a row's value
            return f"The query failed on a value ({type(cause).__name__}). Run it by hand to see which."
        options = (value for values in url.normalized_query.values() for value in values if len(value) > 4)
        secrets = Secrets(filter(None, [url.password, url.username, url.host, *options]))
        said = secrets.in_error(str(cause).strip().partition("\n")[0])
        return f"{said.rstrip('.')}. Check {self.source.sql} and the query."


def _take_any_bytes(connection: Any, _: Any) -> None:
    """SQLite stores text that is not UTF-8, and its driver would fail the query and quote that text."""
    connection.text_factory = lambda text: text.decode(errors="replace")
