"""Pulls generations from Langfuse's API: version 2 of it, or version 1 from a self-hosted Langfuse 3."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

import requests
from requests.auth import HTTPBasicAuth

from whogets.columns import Reading
from whogets.engine.source_settings import LangfuseSource
from whogets.formats.loggers.langfuse import READ_METADATA
from whogets.formats.names import expected_names
from whogets.generating.wire import retry_after
from whogets.sources.client import DailyClient, SourceDown, from_environment

FIELDS = "core,basic,time,io,metadata,model,trace_context"
PAGE_ROWS, OLD_PAGE_ROWS = 1000, 100  # the most that each version allows
TIMEOUT = (10, 120)  # seconds, to connect and to answer
FAILURES, REFUSALS, LONGEST_WAIT = 4, 12, 900  # tries of one request, also under a rate limit; seconds
TRACE_LENGTH = timedelta(hours=1)  # a trace may begin so long before its generation
_OF_TRACE = {"userId": "userId", "sessionId": "sessionId", "tags": "tags", "metadata": "traceMetadata"}

Row = dict[str, Any]


class NoSuchEndpoint(SourceDown):
    pass


class Langfuse(DailyClient):
    source: LangfuseSource

    def __init__(self, source: LangfuseSource, reading: Reading, folder: Path) -> None:
        super().__init__(reading, folder)
        self.source, self.has_version_2, self.session = source, True, requests.Session()
        self.url = from_environment(source.langfuse) if source.langfuse[0] == "$" else source.langfuse
        public, secret = map(from_environment, (source.public_key_env, source.secret_key_env))
        self.session.auth = HTTPBasicAuth(public.encode(), secret.encode())

    def rows(self, start: datetime, end: datetime) -> Iterator[Row]:
        ids = set()
        for row in self._generations(start, end):
            # A row that arrives meanwhile pushes another onto the next page too.
            if (key := (row.get("traceId"), row.get("id"))) not in ids:
                ids.add(key)
                yield row

    def _generations(self, start: datetime, end: datetime) -> Iterator[Row]:
        day = {"type": "GENERATION", "fromStartTime": _utc(start), "toStartTime": _utc(end)}
        if self.has_version_2:
            try:
                yield from self._by_cursor(day)
                return
            except NoSuchEndpoint:
                self.has_version_2 = False
        traces = None
        for row in self._by_page("observations", day):
            traces = self._trace_labels(start, end) if traces is None else traces
            yield row | traces.get(row.get("traceId"), {})

    def _by_cursor(self, day: Row) -> Iterator[Row]:
        # Metadata that is not named here is cut at 200 characters.
        whole = {key for name in expected_names(self.reading) for key in (name, *name.split("."))}
        whole.update(READ_METADATA)
        query = day | {"limit": PAGE_ROWS, "fields": FIELDS, "expandMetadata": ",".join(sorted(whole))}
        while True:
            rows, paging = self._get("v2/observations", query)
            yield from rows
            if not paging.get("cursor"):  # a page with no rows may still have one
                return
            if paging["cursor"] == query.get("cursor"):
                raise SourceDown("It gives the same page again and again. Check any proxy before it.")
            query["cursor"] = paging["cursor"]

    def _by_page(self, endpoint: str, query: Row) -> Iterator[Row]:
        for page in count(1):
            rows, paging = self._get(endpoint, query | {"limit": OLD_PAGE_ROWS, "page": page})
            yield from rows
            if page >= paging.get("totalPages", page + bool(rows)):
                return

    def _trace_labels(self, start: datetime, end: datetime) -> dict[Any, Row]:
        """Version 1 keeps the user, the session and the tags on the trace alone."""
        span = {"fromTimestamp": _utc(start - TRACE_LENGTH), "toTimestamp": _utc(end + TRACE_LENGTH)}
        try:
            return {
                trace.get("id"): {name: trace[key] for key, name in _OF_TRACE.items() if trace.get(key)}
                for trace in self._by_page("traces", span)
            }
        except NoSuchEndpoint:  # a proxy may pass observations alone. A label that they lack is an error
            return {}

    def _get(self, endpoint: str, query: Row) -> tuple[list[Row], Row]:
        """One page's rows, and what it says of the next."""
        answer = self._answer(f"{self.url.rstrip('/')}/api/public/{endpoint}", query)
        if answer.status_code in (401, 403):
            keys = f"{self.source.public_key_env} and {self.source.secret_key_env}"
            raise SourceDown(f"It refused the key ({answer.status_code}). Check {keys}, and the region.")
        if answer.status_code in (404, 501):
            raise NoSuchEndpoint(f"It has no /api/public/{endpoint}. Give the server's URL, with no path.")
        if not answer.ok:
            raise SourceDown(f"It answered with the status {answer.status_code}.")
        try:
            page = answer.json()
            return list(map(dict, page["data"])), dict(page.get("meta") or {})
        except (ValueError, KeyError, TypeError):
            raise SourceDown("Its answer is no page of Langfuse's API. Check the URL.") from None

    def _answer(self, url: str, query: Row) -> requests.Response:
        """Waits for as long as a rate limit says, and tries again after a failure."""
        failures = refusals = 0
        while True:
            try:
                answer = self.session.get(url, params=query, timeout=TIMEOUT)
            except requests.RequestException as error:
                if (failures := failures + 1) == FAILURES:
                    raise SourceDown(f"It did not answer ({type(error).__name__}). Check the URL.") from None
                time.sleep(2 ** (failures - 1))
                continue
            if answer.status_code not in (429, 500, 502, 503, 504):
                return answer
            refusals += answer.status_code == 429
            failures += answer.status_code != 429
            wait = retry_after(answer.headers)
            wait = min(2 ** (failures + refusals - 1), 60) if wait is None else wait
            if failures == FAILURES or refusals == REFUSALS or wait > LONGEST_WAIT:
                return answer
            time.sleep(wait)


def _utc(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
