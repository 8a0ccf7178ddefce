"""What every view is given: the request, the project as it is now, and the way to a page."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlencode

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from whogets.analysis.results import Results
from whogets.core.errors import InputError
from whogets.core.tables import Gap
from whogets.engine.project import Project
from whogets.monitor.tables import ALERTS
from whogets.report import blocks, naming
from whogets.report.rows import KEY, settled
from whogets.report.templating import html
from whogets.studies.projects import AnyProject

_NAME = "whogets-name"  # the cookie that fills in who is at this browser


def address(path: str, **query: Any) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{path}?{given}" if given else path


def messages_of(gap: Gap, first: str | None = None, last: str | None = None) -> str:
    """The address of the messages behind its findings on these days, or else behind the window's."""
    named = {name: getattr(gap, name) for name in KEY if getattr(gap, name) != "{}"}
    return address("/messages", **named, **({"from": first, "to": last} if first else {"of": "latest"}))


@dataclass
class Visit:
    root: Path
    request: Request
    form: Mapping[str, str]

    @cached_property
    def project(self) -> Project:
        return AnyProject.open(self.root)

    @cached_property
    def query(self) -> dict[str, str]:
        given = {name: value.replace("\0", "") for name, value in self.request.query_params.items()}
        return {name: value for name, value in given.items() if value.strip() and name != "token"}

    @property
    def name(self) -> str:
        return unquote(self.request.cookies.get(_NAME, ""))

    def day(self, name: str) -> str | None:
        try:
            return str(date.fromisoformat(self.query[name].strip())) if name in self.query else None
        except ValueError:
            raise InputError(f"{self.query[name]!r} is no date. Write it as 2026-03-31.") from None

    def number(self, name: str, default: int = 1) -> int:
        given = self.query.get(name, "")
        return max(int(given), 1) if given.isdecimal() and len(given) < 9 else default

    def here(self, path: str | None = None, /, **changes: Any) -> str:
        """This view's address with these changes, from its first page."""
        return address(path or self.request.url.path, **self.query | {"page": None} | changes)

    def results(self, day: str | None = None) -> Results | None:
        """A day's, or else the history's or the audit's. None while a run has them withdrawn."""
        path = self.project.report_folder(day or "history") / "results.json"
        return _read(path, path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        return HTMLResponse(environment().get_template(template).render(visit=self, **values), status)

    def go_to(self, place: str, name: str) -> Response:
        """After a form, so that reloading does not send it again."""
        response = RedirectResponse(place, 303)
        response.set_cookie(_NAME, quote(name[:200]), httponly=True, samesite="strict")
        return response


@lru_cache(8)
def _read(path: Path, *version: int) -> Results:
    results = Results.read(path)
    if results.kind == "history" and results.tables["alerts"].is_empty():  # JSON gives it no columns
        results = replace(results, tables=results.tables | {"alerts": ALERTS.empty()})
    return settled(results)


@cache
def environment() -> Environment:
    """As the reports', whose blocks and words it shares."""
    found = Environment(
        loader=ChoiceLoader(
            [PackageLoader(name, "data/templates") for name in (__package__, "whogets.report")]
        ),
        autoescape=True,
        finalize=html,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    for module in (blocks, naming):
        found.globals |= {name: value for name, value in vars(module).items() if name[0] != "_"}
    found.globals |= {"address": address, "map": map, "messages_of": messages_of}
    return found
