"""Servers on loopback that keep the documented limits of each chat service, and a mail server."""

import email
import email.policy
import json
import socketserver
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

PATHS = {
    "slack": "/services/T01/B01/SECRET",
    "discord": "/api/webhooks/123456789/SECRET",
    "google_chat": "/v1/spaces/AAAA/messages?key=K&token=SECRET",
    "teams": "/powerautomate/automations/direct/workflows/0a1b/triggers/manual/paths/invoke?sig=SECRET",
}


def slack(body, size, agent):
    assert 0 < len(body["text"]) <= 4000
    return 200, body["text"]


def discord(body, size, agent):
    assert not agent.startswith("Python-urllib")
    assert 0 < len(body["content"].encode("utf-16-le")) <= 2 * 2000
    return 204, body["content"]


def google_chat(body, size, agent):
    assert body.keys() <= {"text", "cardsV2", "thread"} and size <= 32_000
    return 200, body["text"]


def teams(body, size, agent):
    """It takes any body, and shows only a card."""
    assert size <= 28_000
    cards = [
        one["content"]
        for one in body.get("attachments", [])
        if one["contentType"] == "application/vnd.microsoft.card.adaptive"
    ]
    blocks = [block for card in cards if card["type"] == "AdaptiveCard" for block in card["body"]]
    runs = [[run.get("selectAction", {}).get("url", run["text"]) for run in one["inlines"]] for one in blocks]
    return 202, "\n".join(map(" ".join, runs))


@contextmanager
def _serving(server):
    with server:
        server.shown, server.bodies, server.requests, server.answers = [], [], [], []
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@contextmanager
def chat(service):
    """`shown` is what its readers see. It first gives each of `answers`, a status with a `Retry-After`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.answer(200, content=server.page)

        def do_POST(self):
            content = self.rfile.read(int(self.headers["Content-Length"]))
            server.requests.append(self.path)
            if server.answers:
                return self.answer(*server.answers.pop(0))
            try:
                assert self.path == PATHS[service]
                assert self.headers["Content-Type"].startswith("application/json")
                status, text = globals()[service](
                    json.loads(content), len(content), self.headers["User-Agent"]
                )
            except (AssertionError, KeyError):
                return self.answer(400)
            server.shown.append(text)
            server.bodies.append(json.loads(content))
            self.answer(status)

        def answer(self, status, wait=None, content=b""):
            self.send_response(status)
            if wait:
                self.send_header("Retry-After", str(wait))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            """Quiet."""

    with _serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as server:
        server.origin, server.page = f"http://127.0.0.1:{server.server_port}", b"OK"
        server.url = server.origin + PATHS[service]
        yield server


@contextmanager
def mail():
    """It refuses a line of over 1,000 bytes, as SMTP allows. Each of `answers` turns one sender away."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            server.requests.append("")
            self.say("421 busy" if server.answers and server.answers.pop(0) else "220 ready")
            for line in self.rfile:
                if line.upper().startswith(b"DATA"):
                    self.say("354 go on")
                    self.take(list(iter(self.rfile.readline, b".\r\n")))
                else:
                    self.say("221 bye" if line.upper().startswith(b"QUIT") else "250 ok")

        def take(self, lines):
            if max(map(len, lines)) > 1000:
                return self.say("500 line too long")
            message = email.message_from_bytes(b"".join(lines), policy=email.policy.default)
            server.bodies.append(message)
            server.shown.append(message.get_body(["plain"]).get_content())
            self.say("250 ok")

        def say(self, line):
            self.wfile.write(f"{line}\r\n".encode())

    with _serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)) as server:
        port = server.server_address[1]
        server.url = f"mailto://127.0.0.1:{port}?from=whogets@example.com&to=SECRET@example.com"
        yield server
