"""Posts to one of a project's channels. Their addresses are secrets, so no error or log may quote one.

An HTTP address is called from here, since Apprise tells neither a status nor `Retry-After`, and follows a
pasted URL only to the service's main host. Apprise takes every other scheme, such as e-mail's.
"""

import logging
import os
import re
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Sequence
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any, TypeVar

import yaml

from whogets.core.errors import WhogetsError
from whogets.core.hashing import fingerprint
from whogets.core.validation import read_text
from whogets.core.version import __version__
from whogets.engine.config import CONFIG_NAME, Config
from whogets.engine.project import Project
from whogets.generating.wire import retry_after
from whogets.migrations import incidents
from whogets.monitor.bodies import Line, joined, service_at, without_markup
from whogets.report.escaping import one_line

TIMEOUT_SECONDS = 15
PAUSES = (0.5, 2.0)  # before each further try
PATIENCE_SECONDS = 20  # for all tries together, as a sensor's tick has a minute
LINES_A_MESSAGE = 25
HTTP = ("http://", "https://")
Result = TypeVar("Result")


class Refused(WhogetsError):
    """A call that did not go through."""

    def __init__(self, name: str, cause: str, passing: bool = False, wait: float = 0) -> None:
        super().__init__(f"The {name} failed: {cause}. Check `{name.split()[0]}` in {CONFIG_NAME}.")
        self.passing = passing  # another try may work, and cannot post anything twice
        self.wait = wait  # the seconds that the service asked for


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Slack answers a wrong address with a redirect to a page that loads well."""

    def redirect_request(self, *_: Any) -> None:
        return None


class Channel:
    def __init__(self, project: Project, address: str, name: str) -> None:
        self.project, self.address, self.name = project, address, name
        self.key = fingerprint(address)  # what the outbox knows it by

    def post(self, notices: Sequence[str], again: bool = True) -> int:
        """Posts one message, with as many of the notices as fit. Gives their number."""
        url = url_of(self.name, self.address)
        title = Line(one_line(f"whogets, {self.project.root.name}:"))
        lines = [self._line(notice) for notice in notices[:LINES_A_MESSAGE]]
        if not url.startswith(HTTP):
            return self._post_by_apprise(url, title, lines, again)
        service = service_at(url)
        lines = _fitting(lines, lambda some: len(service.body([title, *some])) <= service.limit)
        with_tries(lambda: call(self.name, url, service.body([title, *lines])), again)
        return len(lines)

    def _line(self, notice: str) -> Line:
        """Takes off the link to a report, which alone is to be a link."""
        text, _, last = notice.rpartition(" ")
        base = re.escape((self.project.config.report_url or "").rstrip("/"))
        is_link = base and re.fullmatch(rf"{base}(/[\w-]+/report\.html)?", last)
        return Line(text, last) if is_link else Line(notice)

    def _post_by_apprise(self, url: str, title: Line, lines: list[Line], again: bool) -> int:
        import apprise

        logging.getLogger("apprise").disabled = True  # its records quote the address
        sender = apprise.Apprise(asset=apprise.AppriseAsset(app_id="whogets", http_redirects=False))
        service = apprise.Apprise.instantiate(url, asset=sender.asset)
        if service is None or not sender.add(service):
            raise Refused(self.name, "Apprise cannot read its address")
        escape = str if url.startswith("mailto") else without_markup
        lines = _fitting(lines, lambda some: len(joined([title, *some], escape)) < service.body_maxlen - 2)

        def notify() -> None:
            if not sender.notify(joined(lines, escape), escape(title.text).rstrip(":"), body_format="text"):
                raise Refused(self.name, "it cannot be reached, or did not take the notice", passing=True)

        with_tries(notify, again)
        return len(lines)


def channels(project: Project) -> list[Channel]:
    given = project.config.webhook or []
    addresses = [given] if isinstance(given, str) else list(dict.fromkeys(given))
    return [
        Channel(project, address, f"webhook in place {place}" if len(addresses) > 1 else "webhook")
        for place, address in enumerate(addresses, 1)
    ]


def _fitting(lines: list[Line], fits: Callable[[list[Line]], bool]) -> list[Line]:
    """The first lines that fit in one message. One that is too long by itself is cut short."""
    while len(lines) > 1 and not fits(lines):
        lines = lines[:-1]
    while len(lines[0].text) > 10 and not fits(lines):
        lines = [Line(lines[0].text[: len(lines[0].text) * 4 // 5] + "…", lines[0].link)]
    return lines


def with_tries(attempt: Callable[[], Result], again: bool = True) -> Result:
    """Tries again after growing pauses, or as long as the service asks, while that is a matter of seconds."""
    began = time.monotonic()
    for pause in PAUSES if again else ():
        try:
            return attempt()
        except Refused as error:
            if not error.passing or time.monotonic() - began + max(pause, error.wait) > PATIENCE_SECONDS:
                raise
            time.sleep(max(pause, error.wait))
    return attempt()


def call(name: str, url: str, body: bytes | None = None) -> bytes:
    """One request. Gives the start of the answer."""
    headers = {"User-Agent": f"whogets/{__version__}"}  # Discord refuses urllib's own
    headers |= {"Content-Type": "application/json; charset=utf-8"} if body else {}
    try:
        request = urllib.request.Request(url, body, headers)
        with urllib.request.build_opener(_NoRedirects).open(request, timeout=TIMEOUT_SECONDS) as answer:
            return b"" if body else bytes(answer.read(200))
    except urllib.error.HTTPError as error:
        cause = f"it answered {error.code}" + ", a redirect" * (300 <= error.code < 400)
        wait = retry_after({key.lower(): value for key, value in error.headers.items()}) or 0
        raise Refused(name, cause, error.code == 429 or error.code >= 500, wait) from None
    except (OSError, ValueError, HTTPException) as error:
        # A request that was sent may have arrived, so it is not sent again now.
        raise Refused(name, "it cannot be reached", isinstance(error, urllib.error.URLError)) from None


def url_of(name: str, address: str) -> str:
    if not address.startswith("$"):
        return address
    variable = address.strip("${}")
    if "://" not in os.environ.get(variable, ""):
        raise WhogetsError(f"The {name} was not called: set {variable} to its URL.")
    return os.environ[variable].strip()


def channel_of_broken(root: Path) -> Project | None:
    """Enough of a nightly project whose whogets.yaml is refused to tell its channel so."""
    keys: dict[str, Any] = {}
    with suppress(WhogetsError):
        wanted = r"^(?:webhook|heartbeat|timezone|day):.*(?:\n[ \t]*[-#].*)*"  # with the items of a list
        for lines in re.findall(wanted, read_text(root / CONFIG_NAME), re.MULTILINE):
            with suppress(yaml.YAMLError, ValueError, TypeError):
                entry = {key: value for key, value in yaml.safe_load(lines).items() if value}
                entry = {key: value if key == "webhook" else str(value) for key, value in entry.items()}
                Config.model_validate(entry)
                keys |= entry
        if "day" not in keys and ("webhook" in keys or (root / "store").is_dir()):
            project = Project(root, Config(**keys))
            with suppress(OSError):  # the other migrations need the real settings, and wait
                project.store.create()
                incidents.migrate(project)
            return project
    return None
