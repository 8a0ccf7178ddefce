"""The two addresses that a project calls: its webhook and its heartbeat. Both are secrets."""

import json
import os
import time
import urllib.error
import urllib.request
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any

import yaml

from whogets.core.errors import WhogetsError
from whogets.core.validation import read_text
from whogets.engine.config import CONFIG_NAME, Config
from whogets.engine.project import Project
from whogets.migrations import incidents

TIMEOUT_SECONDS = 15
PAUSES = (0.5, 2.0)  # before each further try


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Slack answers a wrong address with a redirect to a page that loads well."""

    def redirect_request(self, *_: Any) -> None:
        return None


def post(project: Project, lines: list[str]) -> None:
    text = "\n".join([f"whogets, {project.root.name}:", *lines])
    # Slack would read <!channel> or <url|label> in a user's label as its own markup.
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    _call("webhook", str(project.config.webhook), json.dumps({"text": text, "mrkdwn": False}).encode())


def beat(project: Project) -> None:
    if project.config.heartbeat:
        _call("heartbeat", project.config.heartbeat, None)


def _call(key: str, address: str, body: bytes | None) -> None:
    url, headers = _url(key, address), {"Content-Type": "application/json"} if body else {}
    for pause in (*PAUSES, None):
        try:
            request = urllib.request.Request(url, body, headers)
            urllib.request.build_opener(_NoRedirects).open(request, timeout=TIMEOUT_SECONDS).close()
            return
        except urllib.error.HTTPError as error:
            cause = f"it answered {error.code}" + ", a redirect" * (300 <= error.code < 400)
            passing = error.code == 429 or error.code >= 500
        except (OSError, ValueError, HTTPException) as error:
            # An error's own text may hold the URL. A request that was sent may have arrived, so it is not
            # sent again now.
            cause, passing = "it cannot be reached", isinstance(error, urllib.error.URLError)
        if pause is None or not passing:
            raise WhogetsError(f"The {key} failed: {cause}. Check `{key}` in {CONFIG_NAME}.")
        time.sleep(pause)


def _url(key: str, address: str) -> str:
    if not address.startswith("$"):
        return address
    name = address.strip("${}")
    if not os.environ.get(name, "").startswith(("http://", "https://")):
        raise WhogetsError(f"The {key} was not called: set {name} to its URL.")
    return os.environ[name].strip()


def channel_of_broken(root: Path) -> Project | None:
    """Enough of a nightly project whose whogets.yaml is refused to tell its channel so."""
    keys: dict[str, Any] = {}
    with suppress(WhogetsError):
        for line in read_text(root / CONFIG_NAME).splitlines():
            if line.startswith(("webhook:", "timezone:", "day:")):
                with suppress(yaml.YAMLError, ValueError, TypeError):
                    entry = {key: str(value) for key, value in yaml.safe_load(line).items() if value}
                    Config.model_validate(entry)
                    keys |= entry
        if "day" not in keys and ("webhook" in keys or (root / "store").is_dir()):
            project = Project(root, Config(**keys))
            with suppress(OSError):  # the other migrations need the real settings, and wait
                project.store.create()
                incidents.migrate(project)
            return project
    return None
