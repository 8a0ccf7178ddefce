"""Servers on loopback that hold logs: S3 (moto), PostgreSQL, and Langfuse as its API's spec describes it."""

import base64
import glob
import json
import logging
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from threading import Thread

from support.processes import free_port, running, wait_until
from werkzeug import Request, Response
from werkzeug.serving import make_server

S3_SECRET, DATABASE_PASSWORD, LANGFUSE_SECRET = "s3-secret-hunter2", "pg-hunter2", "sk-lf-hunter2"


@contextmanager
def serving(application):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with make_server("127.0.0.1", 0, application, threaded=True) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def s3_environment(endpoint):
    """Even a client that had no key would ask no other host for one."""
    keys = {"AWS_ACCESS_KEY_ID": "AKIATESTING", "AWS_SECRET_ACCESS_KEY": S3_SECRET, "AWS_REGION": "us-east-1"}
    return keys | dict.fromkeys(
        ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_METADATA_ENDPOINT"], endpoint
    )


class S3:
    """The bucket `logs`. `refuse` gives a status for a request's path, or None to let it through."""

    def __init__(self):
        from moto.server import create_backend_app

        self.moto, self.asked, self.refuse = create_backend_app("s3"), [], lambda path: None
        self.direct = self.moto.test_client()
        self.direct.put("/logs")

    def __call__(self, environ, start):
        self.asked.append(path := Request(environ).path)
        if status := self.refuse(path):
            code = "AccessDenied" if status == 403 else "SlowDown"
            return Response(f"<Error><Code>{code}</Code><Key>{S3_SECRET}</Key></Error>", status)(
                environ, start
            )
        return self.moto(environ, start)

    def put(self, key, content):
        data = content if isinstance(content, bytes) else "".join(json.dumps(row) + "\n" for row in content)
        headers = {"Authorization": "AWS AKIATESTING:x", "Content-Type": "application/octet-stream"}
        assert self.direct.put(f"/logs/{key}", data=data, headers=headers).status_code == 200

    def downloads(self):
        """The keys since it was last called."""
        asked, self.asked = self.asked, []
        return sorted(path.removeprefix("/logs/") for path in asked if path.startswith("/logs/"))


@contextmanager
def s3():
    from moto.s3.models import s3_backends

    s3_backends["123456789012"]["aws"].reset()
    with serving(server := S3()) as url:
        server.environment = s3_environment(url)
        yield server


class Postgres:
    def __init__(self, stack):
        programs = os.pathsep.join([os.environ["PATH"], *glob.glob("/usr/lib/postgresql/*/bin")])  # noqa: PTH207
        initdb, postgres = (shutil.which(name, path=programs) for name in ("initdb", "postgres"))
        assert initdb and postgres, "needs PostgreSQL's programs"
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        self.stack, self.log, self.place = stack, folder / "log", {"cwd": folder}
        (folder / "password").write_text(DATABASE_PASSWORD)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(folder, "nobody")
            self.place["user"] = "nobody"
        options = ["-U", "auditor", "-A", "password", "--pwfile", "password", "-E", "UTF8", "--no-sync"]
        subprocess.run([initdb, "-D", "data", *options], check=True, capture_output=True, **self.place)
        self.command = [postgres, "-D", "data", "-p", port, "-h", "127.0.0.1", "-k", "", "-c", "fsync=off"]
        self.url = f"postgresql://auditor:{DATABASE_PASSWORD}@127.0.0.1:{port}/postgres"
        self.start()

    def start(self):
        self.log.write_text("")
        self.process = self.stack.enter_context(running(self.command, self.log, **self.place))
        wait_until(lambda: "ready to accept connections" in self.log.read_text(), self.log)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def connect(self):
        import psycopg2

        return psycopg2.connect(self.url)

    def execute(self, statement):
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(statement)
        connection.close()


@contextmanager
def postgres():
    with ExitStack() as stack:
        server = Postgres(stack)
        yield server
        server.stop()


def generation(row):
    """A row with an id, a time, a gender, a user and a text, as Langfuse's observation."""
    return {
        "id": row["id"],
        "traceId": f"trace-{row['id']}",
        "type": "GENERATION",
        "startTime": row["time"],
        "input": json.dumps([{"role": "user", "content": "What is new?"}]),
        "output": json.dumps({"role": "assistant", "content": row["text"]}),
        "metadata": {"gender": row["gender"]},
        "userId": row["user"],
    }


class Langfuse:
    """Gives `page` rows at most, newest first, and an empty page before each. `refuse` is as for S3."""

    GROUPS = {
        "core": ("id", "traceId", "type", "startTime"),
        "basic": ("userId",),
        "io": ("input", "output"),
        "metadata": ("metadata",),
        "trace_context": ("tags",),
    }

    def __init__(self):
        self.rows, self.asked, self.version, self.page, self.refuse = [], [], 4, 25, lambda path: None

    def __call__(self, environ, start):
        return self.answer(Request(environ))(environ, start)

    def answer(self, request):
        self.asked.append(request.args.to_dict())
        given, endpoint = request.authorization, request.path.removeprefix("/api/public/")
        if not given or (given.username, given.password) != ("pk-lf-public", LANGFUSE_SECRET):
            return Response(f"Invalid credentials: {given and given.password}", 401)
        if status := self.refuse(request.path):
            return Response("Not now", status, {"Retry-After": "0.01"})
        if endpoint not in (("v2/observations",) if self.version == 4 else ("observations", "traces")):
            return Response("Not found", 404)
        if int(request.args.get("limit", 50)) > (1000 if self.version == 4 else 100):
            return Response("Invalid request data", 400)
        name = "Timestamp" if endpoint == "traces" else "StartTime"
        first, last = (datetime.fromisoformat(request.args[end + name]) for end in ("from", "to"))
        rows = [row for row in self.rows if first <= datetime.fromisoformat(row["startTime"]) < last]
        rows = [row for row in rows if row["type"] == request.args.get("type", row["type"])]
        rows.sort(key=lambda row: (row["startTime"], row["id"]), reverse=True)
        page = self.by_cursor(rows, request.args) if self.version == 4 else self.by_page(rows, request)
        return Response(json.dumps(page), mimetype="application/json")

    def by_cursor(self, rows, query):
        if "cursor" not in query:
            return {"data": [], "meta": {"cursor": base64.b64encode(b'["~"]').decode()} if rows else {}}
        after = tuple(json.loads(base64.b64decode(query["cursor"])))
        rows = [row for row in rows if (row["startTime"], row["id"]) < after][: self.page]
        groups = ["core", *query.get("fields", "basic").split(",")]
        names, whole = [n for g in groups for n in self.GROUPS.get(g, ())], query.get("expandMetadata", "")
        data = [{name: row[name] for name in names if name in row} for row in rows]
        for row in (row for row in data if "metadata" in row):
            row["metadata"] = {k: v if k in whole.split(",") else v[:200] for k, v in row["metadata"].items()}
        cursor = rows and base64.b64encode(json.dumps([rows[-1]["startTime"], rows[-1]["id"]]).encode())
        return {"data": data, "meta": {"cursor": cursor.decode()} if len(rows) == self.page else {}}

    def by_page(self, rows, request):
        if request.path.endswith("traces"):
            rows = [{"id": row["traceId"], "userId": row["userId"], "tags": []} for row in rows]
        else:  # version 1 has no user, and decodes the JSON
            decoded = (row | {name: json.loads(row[name]) for name in ("input", "output")} for row in rows)
            rows = [{name: value for name, value in row.items() if name != "userId"} for row in decoded]
        page = int(request.args.get("page", 1))
        meta = {"page": page, "totalItems": len(rows), "totalPages": -(-len(rows) // self.page)}
        # As when a row arrives between two requests, each page begins with the last row of the one before.
        return {"data": rows[max((page - 1) * self.page - 1, 0) : page * self.page], "meta": meta}


@contextmanager
def langfuse():
    with serving(server := Langfuse()) as server.url:
        server.environment = {"LANGFUSE_PUBLIC_KEY": "pk-lf-public", "LANGFUSE_SECRET_KEY": LANGFUSE_SECRET}
        yield server


def calls(day, each=10, seed=0, warm=(0.3, 0.3)):
    """Rows as a production log has them, with an id and a user."""
    from support.logs import rows

    return [
        row
        | {"id": f"{day}-{seed}-{n}", "user": f"user-{seed}-{day[-2:]}-{n}", "time": row["time"][:17] + "07Z"}
        for n, row in enumerate(rows(day, each, warm, seed))
    ]


def project_with(folder, *sources, **settings):
    """Writes whogets.yaml afresh, as JSON."""
    (folder / "inbox").mkdir(parents=True, exist_ok=True)
    config = {"by": ["gender"], "vectors": "none", "sources": list(sources), **settings}
    (folder / "whogets.yaml").write_text(json.dumps(config))
    return folder


def holds(folder, text):
    """The files below it that hold the text, also within Parquet's compression."""
    import polars as pl

    def content(path):
        is_parquet = path.name.endswith((".parquet", ".parquet.copy"))
        return repr(pl.read_parquet(path).rows()).encode() if is_parquet else path.read_bytes()

    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in content(path)]
