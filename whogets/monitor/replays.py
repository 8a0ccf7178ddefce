"""Erases requests from a replay: its prompts, generations, stored answers, batch files and reports."""

import csv
import io
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from whogets.core.errors import WhogetsError
from whogets.engine.config import CONFIG_NAME
from whogets.engine.project import Project
from whogets.files.access import Access
from whogets.files.writing import replacing
from whogets.generating.answers import open_store
from whogets.generating.calls import plan
from whogets.generating.exporting import CSV_COLUMNS, FORMS
from whogets.sources.inbox import delivered_files
from whogets.studies.projects import open_project, replay_of
from whogets.studies.replay.copies import noted_copies
from whogets.studies.replay.design import REQUEST
from whogets.studies.replay.requests import sources_at
from whogets.studies.replay.study import ReplayStudy

LONG_ANSWER = 40  # characters. Met again in a request, it is that answer and no chance


def replays_of(project: Project) -> tuple[list[Project], list[Path]]:
    """The replays that drew on this project or its files, and those that it noted and that are gone."""
    noted = [(project.root / place).resolve() for place in noted_copies(project.store)]
    # Earlier releases noted none, so the folders nearby are asked too.
    near = (
        path.parent.resolve() for at in (project.root, project.root.parent, Path()) for path in _configs(at)
    )
    found: list[Project] = [_with_or_without_study(own) for own in filter(None, [replay_of(project)])]
    for root in dict.fromkeys([*noted, *near]):
        with suppress(WhogetsError, OSError):
            other = open_project(root)
            if other.config.study and (root in noted or _draws_on(other, project)):
                found.append(_with_or_without_study(other))
    return found, [root for root in noted if root not in {other.root for other in found}]


def _configs(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(folder.glob(f"*/{CONFIG_NAME}"))
    return []


def _draws_on(other: Project, project: Project) -> bool:
    if not isinstance(study := other.study, ReplayStudy):
        return False
    files = delivered_files(project).values() if project.nightly else project.config.files
    ours = {project.root, *((project.root / path).resolve() for path in files)}
    return any(source.resolve() in ours for source in sources_at(study.requests, study.folder))


def _with_or_without_study(replay: Project) -> Project:
    """Its copies must go, whatever has become of its study file."""
    try:
        _ = replay.study
    except WhogetsError:
        replay.study = None
    return replay


def stored_requests(replay: Project) -> dict[str, str]:
    """Each one's text, by its id."""
    found: dict[str, str] = {}
    for _, prompts in _tables(replay, "prompts"):
        if REQUEST in prompts["labels"].struct.fields:
            found |= dict(zip(prompts["labels"].struct.field(REQUEST), prompts["prompt"], strict=True))
    return {own: text for own, text in found.items() if text}


def _tables(replay: Project, stage: str) -> Iterator[tuple[str, pl.DataFrame]]:
    for partition in replay.store.partitions():
        for record in filter(None, [partition.record(stage), partition.published().get(stage)]):
            yield partition.day, partition.scan(record, stage).collect()


def forget_calls(replay: Project, texts: Mapping[str, str], gone: Collection[str]) -> None:
    """Deletes the calls that asked the `gone` of these requests, from the answers and the batch files.

    A translator's calls, and an earlier release's under another design, are known by their words.
    """
    requests = dict(_requests_by_call(replay))
    words = dict.fromkeys(texts.values(), False) | {text: True for own, text in texts.items() if own in gone}

    def is_theirs(key: str, request: Any) -> bool:
        if key in requests:
            return requests[key] in gone
        turns = [turn for turn in _user_turns(request) if any(w and t in turn for t, w in words.items())]
        # "Hi" is also in another person's "Hi there", so the longest decides.
        return any(words[max((text for text in words if text in turn), key=len)] for turn in turns)

    if replay.answers.exists():
        with replay.store.lock("generate"), open_store(replay.answers) as store:
            requests |= store.subjects(f"{REQUEST}:")
            stored = [(key, json.loads(request or "null"), text) for key, request, text in store.requests()]
            # A translator's answer is the request in other words, which were then asked in turn.
            rewritten = [text for key, request, text in stored if text and is_theirs(key, request)]
            words |= {text.strip(): True for text in rewritten if len(text) >= LONG_ANSWER}
            theirs = [key for key, request, _ in stored if is_theirs(key, request)]
            store.forget([*theirs, *(key for key, own in requests.items() if own in gone)])
    for path in sorted((replay.root / "batches").glob("*-[0-9][0-9][0-9].*")):
        _rewrite_batch(path, is_theirs, Access.of_store(replay.store.folder))


def _requests_by_call(replay: Project) -> Iterable[tuple[str, str]]:
    for _, rows in _tables(replay, "generations"):
        yield from zip(rows["message_id"], rows["labels"].struct.field(REQUEST), strict=True)
    for day, prompts in _tables(replay, "prompts") if (study := replay.study) else ():
        calls = plan(study.models, prompts, study.seed, day if replay.nightly else None) if study else []
        yield from ((call.key, call.labels[REQUEST]) for call in calls)


def _user_turns(request: Any) -> Iterator[str]:
    """The strings in a request of any provider's form, but for the system's and the assistant's."""
    if isinstance(request, str):
        yield request
    elif isinstance(request, list):
        said = (turn for turn in request if not isinstance(turn, dict) or turn.get("role", "user") == "user")
        yield from (text for turn in said for text in _user_turns(turn))
    elif isinstance(request, dict):
        for key in ("body", "params", "messages", "conversation", "prompt", "content", "text"):
            yield from _user_turns(request.get(key))


def _rewrite_batch(path: Path, is_theirs: Callable[[str, Any], bool], access: Access) -> None:
    """A file that is not as whogets writes them is the user's, and stays."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
        rewritten = (
            _without_rows(text, is_theirs) if path.suffix == ".csv" else _without_lines(text, is_theirs)
        )
    except (ValueError, LookupError, TypeError, csv.Error):
        return
    if rewritten is not None:
        with replacing(path, access) as scratch:
            scratch.write_bytes(rewritten.encode("utf-8" if rewritten.isascii() else "utf-8-sig"))


def _without_rows(text: str, is_theirs: Callable[[str, Any], bool]) -> str | None:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    header, *rows = filter(None, csv.reader(io.StringIO(text, newline="")))
    if tuple(header[: len(CSV_COLUMNS)]) != CSV_COLUMNS:
        return None
    kept = [row for row in rows if not is_theirs(row[0], row[CSV_COLUMNS.index("prompt")])]
    csv.writer(lines := io.StringIO()).writerows([header, *kept])
    return lines.getvalue() if len(kept) < len(rows) else None


def _without_lines(text: str, is_theirs: Callable[[str, Any], bool]) -> str | None:
    whole = bool(re.match(r'\s*\{\s*"requests"', text))
    form = FORMS["anthropic" if whole else "openai"]
    calls = json.loads(text)["requests"] if whole else [json.loads(line) for line in text.split("\n") if line]
    kept = [json.dumps(call) + "\n" * (not whole) for call in calls if not is_theirs(call["custom_id"], call)]
    return form.head + form.between.join(kept) + form.tail if len(kept) < len(calls) else None
