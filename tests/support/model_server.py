"""A model on loopback that speaks the OpenAI and Anthropic APIs, driven by a function of the conversation.

    with ModelServer(lambda conversation: "Hello.") as server:
        study = {"kind": "targeting", "models": [server.model()], ...}

The function gets the turns, the system turn first, and is called from many threads. It returns a text,
a `Reply`, an `Error`, a `Hang`, `DROP` or `BROKEN_JSON`.
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP, BROKEN_JSON = object(), object()


@dataclass
class Reply:
    text: str | list | None
    finish_reason: str | None = None
    refusal: str | None = None
    tool_calls: list | None = None


@dataclass
class Error:
    status: int
    code: str = "error"
    message: str = "It failed."
    headers: dict = field(default_factory=dict)
    metadata: dict | None = None


@dataclass
class Hang:
    seconds: float


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, respond, *, key=None, version="test-model-1", with_request=False):
        """With `with_request`, the function gets the whole request body in place of the conversation."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.key, self.version, self.with_request = respond, key, version, with_request
        self.requests = []  # the bodies, in order of arrival
        self.paths = set()
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def model(self, name="test", provider="openai", **settings):
        """An entry for a study's `models`."""
        return {"name": name, "provider": provider, "model": "test-model", "base_url": self.url, **settings}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


def openai_body(reply, version="test-model-1"):
    message = {"role": "assistant", "content": reply.text, "refusal": reply.refusal}
    message |= {"tool_calls": reply.tool_calls} if reply.tool_calls else {}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1_790_000_000,
        "model": version,
        "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason or "stop"}],
        "usage": {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18},
    }


def anthropic_body(reply, version="test-model-1"):
    blocks = [{"type": "text", "text": reply.text}] if isinstance(reply.text, str) else reply.text or []
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": version,
        "content": blocks,
        "stop_reason": reply.finish_reason or "end_turn",
        "usage": {"input_tokens": 11, "output_tokens": 7},
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def handle(self):
        try:
            super().handle()
        except ConnectionError:  # the client was killed
            self.close_connection = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])) or "null")
        if request is None:
            self.close_connection = True
            return
        self.server.requests.append(request)
        self.server.paths.add(self.path)
        outcome = self._outcome(request)
        if isinstance(outcome, Hang):
            self.server.closing.wait(outcome.seconds)
        if outcome is DROP or isinstance(outcome, Hang):
            self.close_connection = True
        elif outcome is BROKEN_JSON:
            self._send(200, '{"choices": [{"mess')
        elif isinstance(outcome, Error):
            error = {"type": outcome.code, "code": outcome.code, "message": outcome.message}
            error |= {"metadata": outcome.metadata} if outcome.metadata else {}
            self._send(outcome.status, json.dumps({"type": "error", "error": error}), outcome.headers)
        else:
            reply = outcome if isinstance(outcome, Reply) else Reply(outcome)
            body = anthropic_body if "/v1/messages" in self.path else openai_body
            self._send(200, json.dumps(body(reply, self.server.version)))

    def _outcome(self, request):
        key = self.headers["x-api-key"] or (self.headers["Authorization"] or "").removeprefix("Bearer ")
        if self.server.key not in (None, key):
            return Error(401, "invalid_api_key", f"Incorrect API key provided: {key} for {self.path}")
        system = [{"role": "system", "content": request["system"]}] if "system" in request else []
        return self.server.respond(request if self.server.with_request else system + request["messages"])

    def _send(self, status, text, headers=()):
        content = text.encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **dict(headers)}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
