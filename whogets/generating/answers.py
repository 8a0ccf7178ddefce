"""The answer store: one SQLite file, to which each answer is committed as it arrives."""

import json
import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import Any

import polars as pl
from filelock import FileLock, Timeout

from whogets.core.errors import InputError, WhogetsError
from whogets.core.tables import COUNT, TEXT
from whogets.files.databases import twinned
from whogets.generating.calls import Answer

FORMAT_VERSION = 1

_COLUMNS = {
    **dict.fromkeys(("key", "time", "text", "finish_reason", "status", "detail", "model_version"), TEXT),
    **{"request": TEXT, "input_tokens": COUNT, "output_tokens": COUNT},
}
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE answers (
        key TEXT PRIMARY KEY, time TEXT NOT NULL, text TEXT, finish_reason TEXT, status TEXT, detail TEXT,
        model_version TEXT, request TEXT, input_tokens INTEGER, output_tokens INTEGER
    );
    -- Why a call has no answer yet. The next run makes it again.
    CREATE TABLE failures (key TEXT PRIMARY KEY, time TEXT NOT NULL, detail TEXT NOT NULL);
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""
# These are made when first needed, so that a store keeps its format and earlier releases can read it.
_SUBJECTS = "CREATE TABLE IF NOT EXISTS subjects (key TEXT, subject TEXT, PRIMARY KEY (key, subject))"
_PARTS = "CREATE TABLE IF NOT EXISTS parts (key TEXT PRIMARY KEY, parts TEXT NOT NULL)"
_TABLES = ("answers", "failures", "subjects", "parts")
_KEYS_A_QUERY = 900

log = logging.getLogger(__name__)


class AnswerStore:
    """Safe to use from threads. The first answer to a call stands."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self._path, self._connection, self._lock = path, connection, Lock()

    def add(self, answers: Iterable[tuple[str, Answer]]) -> None:
        given = list(answers)
        rows = [_row(key, answer) for key, answer in given]
        with self._transaction() as database:
            if parts := [(key, _storable(answer.parts)) for key, answer in given if answer.parts]:
                database.execute(_PARTS)
                new = "SELECT ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM answers WHERE key = ?1)"
                database.executemany(f"INSERT OR REPLACE INTO parts {new}", parts)
            database.executemany(f"INSERT OR IGNORE INTO answers VALUES ({_marks(_COLUMNS)})", rows)
            database.executemany("DELETE FROM failures WHERE key = ?", [row[:1] for row in rows])

    def add_failures(self, failures: Iterable[tuple[str, str]]) -> None:
        now = datetime.now(UTC).isoformat()
        rows = [(key, now, _storable(detail)) for key, detail in failures]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO failures VALUES (?, ?, ?)", rows)

    def tag(self, subjects: Iterable[tuple[str, str]]) -> None:
        """Notes what each key's call is about, so that it can be forgotten: a day, a text or a request."""
        with self._transaction() as database:
            database.execute(_SUBJECTS)
            database.executemany("INSERT OR IGNORE INTO subjects VALUES (?, ?)", subjects)

    def keys_about(self, chosen: Callable[[str], bool]) -> list[str]:
        with self._transaction() as database:
            database.execute(_SUBJECTS)
            return [
                key
                for key, subject in database.execute("SELECT key, subject FROM subjects")
                if chosen(subject)
            ]

    def subjects(self, prefix: str) -> dict[str, str]:
        """By key, what follows the prefix in the subjects that begin with it."""
        with self._transaction() as database:
            database.execute(_SUBJECTS)
            rows = database.execute("SELECT key, subject FROM subjects").fetchall()
        return {key: subject.removeprefix(prefix) for key, subject in rows if subject.startswith(prefix)}

    def requests(self) -> list[tuple[str, str | None, str | None]]:
        """Each answer's key, request and text."""
        with self._transaction() as database:
            return database.execute("SELECT key, request, text FROM answers").fetchall()

    def forget(self, keys: Sequence[str]) -> None:
        """No copy stays in a free page, or in the write-ahead log."""
        with self._transaction() as database:
            database.execute(_SUBJECTS)
            database.execute(_PARTS)
            for table in _TABLES:
                database.executemany(f"DELETE FROM {table} WHERE key = ?", [(key,) for key in keys])
        with self._transaction() as database:
            database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")

    def rename(self, keys: Mapping[str, str]) -> None:
        """Gives stored calls new keys."""
        with self._transaction() as database:
            database.execute(_SUBJECTS)
            database.execute(_PARTS)
            for table in _TABLES:
                database.executemany(f"UPDATE OR REPLACE {table} SET key = ?2 WHERE key = ?1", keys.items())

    def answered(self, keys: Sequence[str]) -> set[str]:
        return {key for rows in self._select("key", "answers", keys) for (key,) in rows}

    def failed(self, keys: Sequence[str]) -> set[str]:
        return {key for rows in self._select("key", "failures", keys) for (key,) in rows}

    def unmade(self, keys: Sequence[str]) -> set[str]:
        return set(keys) - self.answered(keys) - self.failed(keys)

    def read(self, keys: Sequence[str]) -> pl.DataFrame:
        """One row a key, in order. A call that failed has status `error`; one never made has no time."""
        failure = "key, time, NULL, NULL, 'error', detail, NULL, NULL, NULL, NULL"
        frames = [pl.DataFrame(schema=_COLUMNS)]
        for columns, table in (("*", "answers"), (failure, "failures")):
            frames += [
                pl.DataFrame(rows, _COLUMNS, orient="row") for rows in self._select(columns, table, keys)
            ]
        found = pl.concat(frames).unique("key", keep="first")
        with self._transaction() as database:
            has_parts = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'parts'").fetchone()
        parts = dict(row for rows in self._select("*", "parts", keys if has_parts else ()) for row in rows)
        wanted = pl.DataFrame({"key": keys}, {"key": TEXT})
        answers = wanted.join(found, on="key", how="left", maintain_order="left")
        return answers.with_columns(parts=pl.Series(list(map(parts.get, keys)), dtype=TEXT))

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _select(self, columns: str, table: str, keys: Sequence[str]) -> Iterator[list[Any]]:
        for start in range(0, len(keys), _KEYS_A_QUERY):
            some = keys[start : start + _KEYS_A_QUERY]
            with self._transaction() as database:
                query = f"SELECT {columns} FROM {table} WHERE key IN ({_marks(some)})"
                rows = database.execute(query, some).fetchall()
            yield rows

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, _plain_errors(self._path), self._connection:
            yield self._connection


@contextmanager
def open_store(path: Path, exclusive: bool = True) -> Iterator[AnswerStore]:
    """Exclusive unless it is only read, since two runs at once would both pay for each call."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{path}.lock")
    try:
        if exclusive:
            lock.acquire(timeout=1)
    except Timeout:
        log.warning("Waiting for another run that is using %s.", path)
        lock.acquire()
    try:
        with twinned(path, exclusive):
            with _plain_errors(path):
                connection = sqlite3.connect(path, timeout=60, check_same_thread=False)
            store = AnswerStore(path, connection)
            try:
                _prepare(connection, path)
                yield store
            finally:
                store.close()
    finally:
        lock.release()


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    with _plain_errors(path):
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer whogets. Upgrade to read it.")
        # A commit then survives a killed process without waiting for the disk.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        if version == 0:
            connection.executescript(_SCHEMA)


@contextmanager
def _plain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        fix = "Check the disk space and permissions, then run again"
        raise WhogetsError(f"Cannot use the answer store {path}: {error}. {fix}.") from None
    except sqlite3.DatabaseError as error:
        fix = "Run `whogets verify --mend` on its project"
        raise WhogetsError(f"The answer store {path} is damaged: {error}. {fix}.") from None


def _row(key: str, answer: Answer) -> tuple[Any, ...]:
    request = answer.request and json.dumps(answer.request, ensure_ascii=False)
    texts = (answer.text, answer.finish_reason, answer.status, answer.detail, answer.model_version, request)
    return key, answer.time.isoformat(), *map(_storable, texts), answer.input_tokens, answer.output_tokens


def _storable(text: Any) -> str | None:
    """An answer cut off inside an emoji can hold half a surrogate pair, which is not valid UTF-8."""
    return None if text is None else str(text).encode(errors="replace").decode()


def _marks(values: Iterable[Any]) -> str:
    return ", ".join("?" for _ in values)
