"""Tells a cron monitor that a night has ended well, or that it has failed."""

import re
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode, urlsplit

from whogets.core.errors import WhogetsError
from whogets.engine.project import Project
from whogets.monitor.channel import HTTP, Refused, call, url_of, with_tries

_HEALTHCHECKS = re.compile(r"^hc-ping\.com/|^[^/]+(/ping)?/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/?$")
_CRONITOR = re.compile(r"^([\w-]+\.)?cronitor\.link/|^[^/]+/p/[0-9a-f]{32}/[^/]+/?$")


def beat(project: Project) -> None:
    url = _url(project)
    # Hosted Healthchecks answers 200 to a key that it does not know.
    if url and b"not found" in with_tries(lambda: call("heartbeat", url))[:30].lower():
        raise Refused("heartbeat", "the monitor does not know this check")


def signal_failure(project: Project) -> bool:
    """Gives whether it was sent. A monitor with no such signal would take any call for a success."""
    with suppress(WhogetsError, ValueError):  # the missing beat tells them later
        parts = urlsplit(_url(project))
        if _HEALTHCHECKS.search(parts.netloc + parts.path):
            call("heartbeat", parts._replace(path=parts.path.rstrip("/") + "/fail").geturl())
            return True
        if _CRONITOR.search(parts.netloc + parts.path):
            query = urlencode(dict(parse_qsl(parts.query)) | {"state": "fail"})
            call("heartbeat", parts._replace(path=parts.path.removesuffix("/complete"), query=query).geturl())
            return True
    return False


def _url(project: Project) -> str:
    url = url_of("heartbeat", project.config.heartbeat or "")
    if url and not url.startswith(HTTP):
        raise Refused("heartbeat", "its URL does not begin with https://")
    return url
