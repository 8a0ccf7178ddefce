"""Batch input files, which hold the prompts and metadata that batch results lack."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

from whogets.core.errors import InputError
from whogets.formats.files import file_batches
from whogets.formats.logs import LogBatch
from whogets.formats.opening import Content
from whogets.formats.values import as_text, members

_ROLE_WORDS = re.compile(
    r"inputs?|outputs?|requests?|results?|responses?|errors?|(?<![a-z])(in|out)(?![a-z])"
)


def is_request_file(path: Path, encoding: str | None = None) -> bool:
    """Whether a file is the input of an OpenAI or Anthropic batch."""
    start = Content(path, encoding).first_text
    if not start.startswith(("{", "[")) or not re.search(r'"(body|params)"', start):
        return False
    with closing(_records(path, encoding)) as records:  # type: ignore[type-var]
        first = next(records, {})
    return "custom_id" in first and "response" not in first and bool(_request_in(first))


class Requests:
    """Finds each result's request. A `custom_id` is unique within one batch only, so files are paired."""

    def __init__(self, paths: Sequence[Path], encoding: str | None = None) -> None:
        self.paths, self.encoding = paths, encoding
        self._paired: tuple[str, dict[str, tuple[str | None, dict[str, Any]]]] = ("", {})

    def complete(self, batch: LogBatch) -> None:
        wanted = {str(fields["custom_id"]) for fields in batch.records if "custom_id" in fields}
        if not self.paths or not wanted:
            return
        if self._paired[0] != batch.source:
            self._paired = (batch.source, self._requests_for(Path(batch.source), wanted))
        for reply, fields in zip(batch.replies, batch.records, strict=True):
            request, known = self._paired[1].get(str(fields.get("custom_id")), (None, {}))
            reply.answers(request)
            fields.update({name: value for name, value in known.items() if not fields.get(name)})

    @cached_property
    def _ids(self) -> dict[Path, set[str]]:
        return {
            path: {str(record.get("custom_id")) for record in _records(path, self.encoding)}
            for path in self.paths
        }

    def _requests_for(self, results: Path, wanted: set[str]) -> dict[str, tuple[str | None, dict[str, Any]]]:
        ranks = {
            path: (_batch_name(path) == _batch_name(results), path.parent == results.parent)
            for path, ids in self._ids.items()
            if len(wanted & ids) > len(wanted) / 2
        }
        best = [path for path, rank in ranks.items() if rank == max(ranks.values())]
        tables = [_table(path, self.encoding) for path in best]
        if any(table != tables[0] for table in tables):
            raise InputError(
                f"{results} could answer any of {', '.join(map(str, best))}: they use the same "
                "custom_id values. Name each pair alike, as in may_input.jsonl and may_output.jsonl."
            )
        return tables[0] if tables else {}


def _table(path: Path, encoding: str | None) -> dict[str, tuple[str | None, dict[str, Any]]]:
    table = {}
    for record in _records(path, encoding):
        request = _request_in(record)
        settings = {
            name: value for name, value in request.items() if name not in ("messages", "input", "tools")
        }
        beside = {name: value for name, value in record.items() if name not in ("body", "params")}
        fields = members(request.get("metadata")) | settings | beside | {"body": settings, "params": settings}
        table[str(record.get("custom_id"))] = (as_text(request), fields)  # as text, which takes less memory
    return table


def _records(path: Path, encoding: str | None) -> Iterator[dict[str, Any]]:
    for batch in file_batches(path, encoding=encoding):
        yield from filter(None, batch.dicts())


def _request_in(record: dict[str, Any]) -> dict[str, Any]:
    request = record.get("body") or record.get("params")
    return request if isinstance(request, dict) and request.keys() & {"messages", "input", "prompt"} else {}


def _batch_name(path: Path) -> str:
    name = re.sub(r"\.(jsonl?|ndjson)(\.gz)?$", "", path.name.lower())
    return re.sub(r"[^a-z0-9]", "", _ROLE_WORDS.sub("", name))
