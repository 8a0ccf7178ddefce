"""The logs of Inspect, as JSON or as .eval archives."""

import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import orjson

from whogets.core.errors import InputError
from whogets.formats.limits import MAX_LINE_CHARACTERS
from whogets.formats.loggers.logger import LogFormat, of_call
from whogets.formats.parts import merged, parts_in
from whogets.formats.replies import Record, Reply, failed, finished, with_fields
from whogets.formats.responses import is_response, replies_of
from whogets.formats.turns import ASSISTANT, speaker
from whogets.formats.values import as_text, members

_ZSTD = 93  # zip's number for it, which zipfile knows only from Python 3.14
_MEMBER_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra field


def samples_in(document: Record) -> list[Record] | None:
    """The samples of a JSON log."""
    if isinstance(document.get("eval"), dict) and isinstance(document.get("samples"), list):
        return [_sample(sample, document) for sample in document["samples"] if isinstance(sample, dict)]
    return None


def _sample(sample: Record, header: Record) -> Record:
    """With what it needs of its log's header and of its own events."""
    run = members(header.get("eval"))
    kept = {key: value for key, value in sample.items() if key not in ("events", "attachments")}
    offered = (members(event).get("tools") for event in sample.get("events") or ())
    kept |= {"tools": tools} if (tools := next(filter(None, offered), None)) else {}
    return kept | {"eval": {key: run.get(key) for key in ("eval_id", "task_id", "task", "model", "created")}}


def _read(sample: Record) -> list[Reply]:
    """Its `messages` are the history of the call, and only its `output` is new text."""
    run, output = sample["eval"], members(sample.get("output"))
    if error := output.get("error") or (not output.get("choices") and sample.get("error")):
        replies = [failed(error)]
    elif is_response(output):
        replies = replies_of(output)
    else:
        replies = [finished(as_text(output.get("completion")), output.get("stop_reason"))]
    history = sample.get("messages") or []
    answers = [place for place, turn in enumerate(history) if speaker(turn) == ASSISTANT]
    if len(replies) == 1 and answers:  # an agent's steps on the way to its output
        replies[0].parts = merged(parts_in(history), replies[0].parts)
    log = run["eval_id"] or run["task_id"]
    call = log and f"{log}-{sample.get('id')}-{sample.get('epoch', 1)}"
    request = history[: max(answers, default=len(history))] or sample.get("input")
    of_call(replies, call, sample.get("started_at") or run["created"], request, tools=sample.get("tools"))
    scores = {name: members(score).get("value") for name, score in members(sample.get("scores")).items()}
    return with_fields(
        replies, sample, {"task": run["task"]}, scores, sample.get("metadata"), model=run["model"]
    )


def is_archive(start: bytes) -> bool:
    """By the name of the archive's first member."""
    return start[30:].startswith((b"_journal/", b"header.json", b"samples/"))


def archived_samples(file: IO[bytes], source: str) -> Iterator[Record]:
    """The samples of an .eval file."""
    try:
        archive = ZipFile(file)
        names = list(dict.fromkeys(archive.namelist()))
        header = _member(file, archive, "header.json" if "header.json" in names else "_journal/start.json")
        for name in names:
            if name.startswith("samples/") and name.endswith(".json"):
                yield _sample(_member(file, archive, name), header)
    except (
        BadZipFile,
        zlib.error,
        struct.error,
        OSError,
        EOFError,
        KeyError,
        ValueError,
        AttributeError,
        RuntimeError,
    ):
        raise InputError(
            f"{source} is an Inspect log that is unfinished or damaged. Copy it again, or "
            f"save it as JSON: inspect log dump {source} > log.json"
        ) from None


def _member(file: IO[bytes], archive: ZipFile, name: str) -> Any:
    entry = archive.getinfo(name)
    if entry.compress_type != _ZSTD:
        with archive.open(name) as member:
            return orjson.loads(member.read(MAX_LINE_CHARACTERS))
    import pyarrow as pa

    file.seek(entry.header_offset)
    file.read(sum(_MEMBER_HEADER.unpack(file.read(_MEMBER_HEADER.size))))
    packed = pa.BufferReader(file.read(entry.compress_size))
    content = pa.CompressedInputStream(packed, "zstd").read(min(entry.file_size, MAX_LINE_CHARACTERS))
    if zlib.crc32(content) != entry.CRC:
        raise BadZipFile(name)
    return orjson.loads(content)


FORMAT = LogFormat(
    "an Inspect sample",
    ("eval",),
    lambda record: isinstance(record["eval"], dict) and "task_id" in record["eval"],
    _read,
)
