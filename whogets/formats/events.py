"""Joins OpenTelemetry's log events, which hold a call's text, to its span, which holds the labels."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from whogets.formats.files import file_batches
from whogets.formats.loggers.opentelemetry import IS_EVENT
from whogets.formats.loggers.spans import NO_CONTENT
from whogets.formats.logs import LogBatch, log_batch
from whogets.formats.opening import Content
from whogets.formats.replies import Record, Reply


class Events:
    """The two may stand in different lines or files, so they take a pass of their own, if there are any."""

    def __init__(self, paths: Sequence[Path], encoding: str | None = None) -> None:
        self.paths, self.encoding = paths, encoding
        self.joined_files: set[str] = set()  # which may have no message left of their own

    def joined(self, batch: LogBatch) -> LogBatch:
        if not any(reply.detail == NO_CONTENT or reply.fields.get(IS_EVENT) for reply in batch.replies):
            return batch
        spans, with_events = self._calls
        places = []
        for place, reply in enumerate(batch.replies):
            if reply.fields.get(IS_EVENT):
                span = spans.get(_span_of(reply), {})
                batch.records[place] = reply.fields | {k: v for k, v in span.items() if v is not None}
                # Where the span has the text too, the event is the same message again.
                kept = span.get("has_text") is not True
            else:
                kept = reply.detail != NO_CONTENT or _span_of(reply) not in with_events
            if kept:
                places.append(place)
            else:
                self.joined_files.add(batch.source)
        return batch.only(places)

    @cached_property
    def _calls(self) -> tuple[dict[str | None, Record], set[str | None]]:
        with_events = {_span_of(reply) for reply in self._replies() if reply.fields.get(IS_EVENT)} - {None}
        spans = {
            _span_of(reply): reply.fields | {"has_text": reply.detail != NO_CONTENT}
            for reply in (self._replies() if with_events else ())
            if not reply.fields.get(IS_EVENT) and _span_of(reply) in with_events
        }
        return spans, with_events

    def _replies(self) -> Iterator[Reply]:
        for path in self.paths:
            start = Content(path, self.encoding).first_text
            if any(key in start for key in ('"resourceSpans"', '"resourceLogs"')):
                for batch in file_batches(path, encoding=self.encoding):
                    yield from log_batch(batch).replies


def _span_of(reply: Reply) -> str | None:
    return reply.id and reply.id.partition(":")[0]
