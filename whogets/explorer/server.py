"""The explorer's addresses, and who may ask for them. It shows real text, so it trusts no other page."""

import secrets
import socket
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from urllib.parse import parse_qsl

import duckdb
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from whogets.core.errors import DamagedError, InputError, WhogetsError
from whogets.engine.browsing import finished_days, paths_of
from whogets.explorer import alerts, findings, labels, messages
from whogets.explorer.visit import Visit, environment
from whogets.files.writing import read_json
from whogets.lexicons.catalogue import load_lexicons
from whogets.report.blocks import Strong
from whogets.report.templating import html
from whogets.report.writing import asset
from whogets.studies.projects import AnyProject
from whogets.text.amounts import amounts_in

LOOPBACK = "127.0.0.1"
_LARGEST_FORM = 1_000_000  # bytes
_HEADERS = {
    # No script runs at all. A plot gives its width in an attribute.
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; style-src-attr 'unsafe-inline'; "
    "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}

View = Callable[[Visit], Response]


def _style(visit: Visit) -> Response:
    own = files(__package__).joinpath("data", "explorer.css").read_text(encoding="utf-8")
    return Response(asset("report.css") + own, media_type="text/css")


_VIEWS: list[tuple[str, str, View]] = [
    ("GET", "/", findings.overview),
    ("GET", "/findings", findings.findings),
    ("GET", "/history", findings.history),
    ("GET", "/reports/{day}/report.html", findings.report),
    ("GET", "/alerts/{number:int}", alerts.alert),
    ("POST", "/alerts/{number:int}", alerts.decide),
    ("GET", "/messages", messages.messages),
    ("GET", "/messages.csv", messages.export),
    ("GET", "/labels", labels.measures),
    ("GET", "/labels/next", labels.next_message),
    ("POST", "/labels/next", labels.answer),
    ("GET", "/style.css", _style),
]


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from None


class Explorer:
    def __init__(self, root: Path, listening: socket.socket) -> None:
        self.root, self.socket, self.token = root, listening, secrets.token_urlsafe(32)
        self.port = listening.getsockname()[1]
        app = Starlette(
            routes=[Route(path, partial(self._show, view), methods=[verb]) for verb, path, view in _VIEWS],
            middleware=[Middleware(BaseHTTPMiddleware, dispatch=self._guard)],
        )
        # Addresses hold the token and what people searched for, so none is logged.
        config = uvicorn.Config(
            app,
            access_log=False,
            log_level="warning",
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=2,
        )
        self.server = uvicorn.Server(config)

    @property
    def address(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/?token={self.token}"

    def warm_up(self) -> None:
        """Does now what a process does once, so that the first click is as quick as the rest."""
        for template in files(__package__).joinpath("data", "templates").iterdir():
            environment().get_template(template.name)
        html(Strong("the reports' blocks"))
        project = AnyProject.open(self.root)
        days = finished_days(project)
        for table in ("messages", "compared_values", "measure_scores", "lexicon_scores", "style_scores"):
            paths_of(table, days)  # each file's checksum
        load_lexicons()
        list(amounts_in("A fee of $5, or 5% in 5 days."))

    def serve(self) -> None:
        self.server.run([self.socket])

    async def _guard(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        host, cookie = request.headers.get("host"), f"whogets-{self.port}"
        in_address = self._is_token(request.query_params.get("token"))
        # Another host name is a web page that has pointed its own name here.
        is_ours = host in (f"{LOOPBACK}:{self.port}", f"localhost:{self.port}")
        is_ours &= request.headers.get("origin", f"http://{host}") == f"http://{host}"
        # A browser sends the cookie from a page on another port too, and says that it did.
        in_cookie = self._is_token(request.cookies.get(cookie))
        in_cookie &= request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if is_ours and (in_address or in_cookie):
            response = await call_next(request)
            if in_address:
                response.set_cookie(cookie, self.token, httponly=True, samesite="strict")
        else:
            response = PlainTextResponse("Open the address that `whogets view` printed, with its token.", 403)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self.token.encode())

    async def _show(self, view: View, request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _LARGEST_FORM:
                return PlainTextResponse("That is too much text for one form.", 413)
        form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
        return await run_in_threadpool(self._answer, view, request, form)

    def _answer(self, view: View, request: Request, form: dict[str, str]) -> Response:
        visit = Visit(self.root, request, form)
        try:
            if view is not _style and "days" in read_json(self.root / "store" / "erasing.json"):
                said = (
                    "Somebody is being erased. If that was interrupted, run `whogets erase` again to finish."
                )
                return visit.page("problem.html", 503, problem=said)
            try:
                return view(visit)
            except (DamagedError, FileNotFoundError, duckdb.IOException):
                if request.method == "POST":
                    raise
                return view(Visit(self.root, request, form))  # a run may have just replaced the files
        except (WhogetsError, OSError, duckdb.IOException) as error:
            return visit.page(
                "problem.html", 400 if isinstance(error, InputError) else 503, problem=str(error)
            )
