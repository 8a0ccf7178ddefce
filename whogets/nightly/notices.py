"""The webhook. Each notice is sent once; one that could not be sent waits for the next run."""

import json
import os
import time
import urllib.error
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from http.client import HTTPException
from typing import Any

import polars as pl

from whogets.errors import WhogetsError
from whogets.hashing import fingerprint
from whogets.nightly.days import Day, yesterday
from whogets.nightly.ledger import Ledger
from whogets.nightly.tables import SERIES
from whogets.stages.project import Project
from whogets.store.files import read_json, write_json

TIMEOUT_SECONDS = 15
LINES_A_MESSAGE = 25
# A late file can move an alert by a few days. It is still the same alert.
SAME_ALERT_DAYS = 7
SILENT_NIGHT_SECONDS = 20 * 3600


@contextmanager
def _state(project: Project) -> Iterator[dict[str, Any]]:
    path = project.store.folder / "notices.json"
    with project.store.lock("notices"):
        stored = read_json(path)
        state = {"outbox": [], "said": {}, "rows": {}, "alerts": {}} | json.loads(json.dumps(stored))
        yield state
        if state != stored:
            write_json(path, state)


def _queue(project: Project, state: dict[str, Any], key: str, text: str) -> None:
    if key not in state["said"]:
        state["said"][key] = str(project.today())
        state["outbox"] += [text] if project.config.webhook else []


def note_failure(project: Project, what: str, reason: str) -> None:
    """The same failure is told once a day."""
    with _state(project) as state:
        key = fingerprint("failed", what, reason, project.today())
        _queue(project, state, key, f"{what} failed: {reason[:600]}")


def send_failure(project: Project, what: str, reason: str) -> None:
    try:
        note_failure(project, what, reason)
    except OSError:  # the disk is full, which is the very thing to tell
        if project.config.webhook:
            _post(project, [f"{what} failed: {reason[:600]}"])
        return
    send(project)


def note_silence(project: Project) -> None:
    """For a run that found nothing new, a night after rows last came."""
    ledger, day = Ledger.of(project), str(yesterday(project))
    if time.time() - ledger.last_arrival > SILENT_NIGHT_SECONDS and day not in ledger.by_day():
        with _state(project) as state:
            _queue(project, state, f"empty {day}", _empty(day))


def _empty(day: str) -> str:
    return f"{day} is empty: no messages arrived. Check that the logs still come in."


def note_days(project: Project, days: Sequence[Day], alerts: pl.DataFrame, backfill: bool) -> None:
    """Only new rows make news: an alert that an old day gets from being measured again is not sent."""
    with _state(project) as state:
        grown = [day for day in days if state["rows"].get(day.name) != day.counts["read"]]
        state["rows"] = {day.name: day.counts["read"] for day in days}
        news = [day for day in grown if not backfill or day.name >= str(yesterday(project))]
        for day in news:
            if not day.counts["read"]:
                _queue(project, state, f"empty {day.name}", _empty(day.name))
            elif day.blocked:
                reasons = " ".join(check.detail for check in day.checks if check.blocks)
                _queue(project, state, f"blocked {day.name}", f"{day.name} was blocked: {reasons}")
        for alert in alerts.iter_rows(named=True):
            known = state["alerts"].setdefault(fingerprint(alert["kind"], [alert[key] for key in SERIES]), [])
            fired = date.fromisoformat(alert["fired"])
            if any(abs((fired - date.fromisoformat(day)).days) <= SAME_ALERT_DAYS for day in known):
                continue
            known.append(alert["fired"])
            if news and alert["fired"] >= news[0].name:
                text = (
                    f"{alert['fired']} alert ({alert['kind']}, "
                    f"{alert['metric'] or 'all metrics'}): {alert['message']}"
                )
                _queue(project, state, fingerprint(text), text)


def send(project: Project) -> None:
    """Raises when the webhook does not take them."""
    if not project.config.webhook:
        return
    with _state(project) as state:
        lines = state["outbox"]
        if lines:
            hidden = len(lines) - LINES_A_MESSAGE
            shown = [f"And {hidden} earlier notices; see `whogets status`."] * (hidden > 0) + lines[
                -LINES_A_MESSAGE:
            ]
            _post(project, shown)
            state["outbox"] = []


def unsent(project: Project) -> int:
    return len(read_json(project.store.folder / "notices.json").get("outbox", []))


def _address(webhook: str) -> str:
    if not webhook.startswith("$"):
        return webhook
    name = webhook.strip("${}")
    if not os.environ.get(name, "").startswith(("http://", "https://")):
        raise WhogetsError(
            f"The webhook was not called: set {name} to its URL. The notices wait for the next run."
        )
    return os.environ[name]


def _post(project: Project, lines: list[str]) -> None:
    url, text = _address(str(project.config.webhook)), "\n".join([f"whogets, {project.root.name}:", *lines])
    # Slack would read <!channel> or <url|label> in a user's label as its own markup.
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    body = json.dumps({"text": text, "mrkdwn": False}).encode()
    try:
        request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
        urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS).close()
    except (OSError, ValueError, HTTPException) as error:
        # The URL is a secret, and an error's own text may hold it.
        cause = (
            f"it answered {error.code}"
            if isinstance(error, urllib.error.HTTPError)
            else "it cannot be reached"
        )
        raise WhogetsError(
            f"The webhook failed: {cause}. Check `webhook` in whogets.yaml; "
            "the notices wait for the next run."
        ) from None
