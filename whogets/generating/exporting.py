"""The offline route, outward: calls as OpenAI or Anthropic batch files, or as a CSV to fill in."""

import csv
import io
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from whogets.core.errors import InputError
from whogets.files.writing import replacing
from whogets.generating import wire
from whogets.generating.calls import Call
from whogets.generating.tables import last_user_turn

CSV_COLUMNS = ("id", "model", "prompt", "conversation", "max_tokens", "text")


class Form(NamedTuple):
    suffix: str
    max_requests: int
    max_bytes: int
    line: Callable[[Call], str]
    head: str = ""
    between: str = ""
    tail: str = ""


def batch_request(call: Call, form: str) -> dict[str, Any]:
    """What an exported file asks for."""
    if form == "openai":
        url = call.model.base_url  # a file gets no second try, so only a sure server is asked not to store
        return wire.openai_request(call, wire.limit_field(url), wire.is_openai_host(url))
    if form == "anthropic":
        return wire.anthropic_request(call)
    return {"model": call.model.model, "messages": call.conversation, "max_tokens": call.max_tokens}


def as_spreadsheet_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell


def _openai_line(call: Call) -> str:
    envelope = {"custom_id": call.key, "method": "POST", "url": "/v1/chat/completions"}
    return json.dumps({**envelope, "body": batch_request(call, "openai")}) + "\n"


def _anthropic_line(call: Call) -> str:
    return json.dumps({"custom_id": call.key, "params": batch_request(call, "anthropic")})


def _csv_line(call: Call) -> str:
    turns = json.dumps(call.conversation, ensure_ascii=False)
    cells = (
        call.key,
        call.model.name,
        last_user_turn(call.conversation),
        turns,
        str(call.max_tokens or ""),
        "",
    )
    line = io.StringIO()
    csv.writer(line).writerow(map(as_spreadsheet_text, cells))
    return line.getvalue()


FORMS = {
    "openai": Form(".jsonl", 50_000, 200_000_000, _openai_line),
    "anthropic": Form(".json", 100_000, 256_000_000, _anthropic_line, '{"requests": [\n', ",\n", "\n]}\n"),
    "csv": Form(".csv", 1_000_000, 2_000_000_000, _csv_line, ",".join(CSV_COLUMNS) + "\r\n"),
}


def export_calls(calls: Sequence[Call], form: str, folder: Path, most: int | None = None) -> dict[Path, int]:
    """Writes the calls that suit this form, one model a file. Gives the number of calls in each file."""
    suited = [call for call in calls if form == "csv" or call.model.provider in (form, "offline")]
    if calls and not suited:
        providers = ", ".join(sorted({call.model.provider for call in calls}))
        raise InputError(f"The answers still missing are for {providers}, not for {form}. Try --export csv.")
    if form == "csv" and any(call.tools or call.model.response_schema for call in suited):
        raise InputError(
            "A CSV cannot hold `tools` or a `response_schema`. Use --export openai or anthropic."
        )
    suited = suited[:most]
    written = {}
    for name in sorted({call.model.name for call in suited}):
        for lines in _within_limits((call for call in suited if call.model.name == name), FORMS[form]):
            path = _unused_path(folder, f"{name}-{form}", FORMS[form].suffix)
            text = FORMS[form].head + FORMS[form].between.join(lines) + FORMS[form].tail
            with replacing(path) as scratch:
                # Excel takes a file without the mark for Windows-1252.
                scratch.write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))
            written[path] = len(lines)
    return written


def _within_limits(calls: Iterable[Call], form: Form) -> Iterator[list[str]]:
    room = form.max_bytes - len(form.head + form.tail)
    lines: list[str] = []
    used = 0
    for line in map(form.line, calls):
        size = len((line + form.between).encode())
        if lines and (len(lines) == form.max_requests or used + size > room):
            yield lines
            lines, used = [], 0
        lines.append(line)
        used += size
    yield lines


def _unused_path(folder: Path, name: str, suffix: str) -> Path:
    """Never an earlier export's: someone may be filling that one in."""
    stem = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[-80:]
    paths = (folder / f"{stem}-{number:03}{suffix}" for number in itertools.count(1))
    return next(path for path in paths if not path.exists())
