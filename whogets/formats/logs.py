"""Log formats: recognises a record, and gives the messages in it."""

from dataclasses import dataclass

from whogets.formats.batches import Batch, RecordBatch
from whogets.formats.loggers import (
    agents_sdk,
    batch_results,
    bedrock_logs,
    inspect_ai,
    langfuse,
    langsmith,
    litellm,
    mlflow,
    opentelemetry,
    own,
    phoenix,
    promptfoo,
)
from whogets.formats.loggers.logger import LogFormat
from whogets.formats.replies import LAYOUT_ERRORS, Record, Reply, with_fields
from whogets.formats.values import as_text

# The first that matches a record reads it.
FORMATS = (
    own.RESPONSE,
    batch_results.OPENAI,
    batch_results.ANTHROPIC,
    langfuse.FORMAT,
    litellm.FORMAT,
    opentelemetry.FORMAT,
    promptfoo.FORMAT,
    inspect_ai.FORMAT,
    bedrock_logs.FORMAT,
    langsmith.FORMAT,
    phoenix.FORMAT,
    mlflow.FORMAT,
    agents_sdk.FORMAT,
    own.LOGGED_RESPONSE,
    own.ERROR,
)
_MARKS = frozenset(mark for one in FORMATS for mark in one.marks)
_RECORDS_SAMPLED = 100


@dataclass
class LogBatch(RecordBatch):
    """One row a message. `records` hold the fields that labels can come from."""

    replies: tuple[Reply, ...] = ()

    def only(self, places: list[int]) -> "LogBatch":
        problems = {new: self.problems[old] for new, old in enumerate(places) if old in self.problems}
        lines, records = [self.lines[place] for place in places], [self.records[place] for place in places]
        return LogBatch(self.source, lines, problems, records, replies=tuple(self.replies[p] for p in places))


def format_of(record: Record) -> LogFormat | None:
    keys = record.keys()
    for candidate in FORMATS:
        if not keys.isdisjoint(candidate.marks) and candidate.matches(record):
            return candidate
    return None


def log_format(batch: Batch) -> LogFormat | None:
    """The format of most of a file's first records, or None for an ordinary file."""
    batch = langfuse.respelled(batch)
    if _MARKS.isdisjoint(batch.names):
        return None
    formats = [format_of(record) for record in batch.dicts(_RECORDS_SAMPLED) if record]
    known = [found for found in formats if found]
    if len(known) * 2 < len(formats):
        return None
    return next((found for found in known if found is not own.ERROR), None)


def log_batch(batch: Batch) -> LogBatch:
    batch = langfuse.respelled(batch)
    lines: list[int] = []
    replies: list[Reply] = []
    problems = {}
    for position, (line, record) in enumerate(zip(batch.lines, batch.dicts(), strict=True)):
        problem = batch.problems.get(position)
        found = problem[0] if problem else _read(record)
        if isinstance(found, str):
            problems[len(replies)] = problem or (found, as_text(record) or "")
            labels = (record.get(key) for key in ("tags", "request_tags", "requestMetadata", "metadata"))
            found = with_fields([Reply()], record, *labels)
        replies += found
        lines += [line] * len(found)
    fields = [reply.fields for reply in replies]
    return LogBatch(batch.source, lines, problems, fields, replies=tuple(replies))


def _read(record: Record) -> list[Reply] | str:
    """Its messages, or why it cannot be read."""
    found = format_of(record)
    if found is None:
        return "not a record of any known log format"
    try:
        return found.read(record)
    except LAYOUT_ERRORS:
        return f"not laid out as {found.name} should be"
