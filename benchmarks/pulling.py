"""What a pull costs: python -m benchmarks.pulling bucket [OLD NEW] | sql [ROWS DAYS]

`sql` starts PostgreSQL on loopback. `bucket` starts a stand-in for S3 there, which makes up its objects and
counts the downloads: filling a real server would cost several times what is measured.
"""

import json
import os
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

from benchmarks.throughput.measuring import measure, module

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.sources import postgres, project_with, s3_environment

from whogets.sources.ledger import Ledger
from whogets.studies.projects import open_project

TEXT = (
    "Thank you for asking. Your order of solar panels will arrive within the week, as we had promised. " * 4
)
QUERY = "SELECT * FROM calls WHERE time >= :start AND time < :end"


def day(ago: int) -> date:
    return date.today() - timedelta(days=ago)


def take(folder: str) -> None:
    """What the asset `intake` does."""
    from whogets.sources.intake import take_in
    from whogets.sources.pulling import pull

    project = open_project(Path(folder))
    (last,) = pull(project).values()
    take_in(project)
    assert not last.error, last.error


def night(title: str, folder: Path) -> None:
    cost = measure(module("benchmarks.pulling", "take", folder))
    rows = sum(part.rows for part in Ledger.of(open_project(folder)).parts)
    print(f"{title}: {rows:,} rows stored, {cost.cpu:.1f} CPU-s, peak {cost.peak_gb:.2f} GB", flush=True)


def sensors(folder: Path) -> None:
    import dagster as dg

    from whogets.pipelines import build_defs

    with dg.DagsterInstance.ephemeral() as instance:
        defs = build_defs(folder)
        for name in ("late_files", "changed_settings", "history_report"):
            started = time.process_time()
            defs.resolve_sensor_def(name).evaluate_tick(dg.build_sensor_context(instance, definitions=defs))
            print(f"Sensor {name}: {time.process_time() - started:.1f} CPU-s", flush=True)


def bucket(folder: Path, old: int = 100_000, new: int = 1_000) -> None:
    """One call an object, as LiteLLM writes them, and `new` calls a day."""
    held, downloads = old, []

    def content(number: int) -> str:
        when = f"{day((old + new - 1 - number) // new + 1)}T12:{number % 60:02}:07Z"
        row = {"id": f"call-{number}", "time": when, "gender": "FM"[number % 2], "text": f"{TEXT}{number}"}
        return json.dumps(row)

    def page(first: int) -> str:
        last = min(first + 1000, held)
        listed = "".join(
            f"<Contents><Key>bot/{n:08}.json</Key><Size>{len(content(n))}</Size><ETag>{n}</ETag>"
            "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
            for n in range(first, last)
        )
        more = f"<NextContinuationToken>{last}</NextContinuationToken>" * (last < held)
        return f"<ListBucketResult>{listed}{more}</ListBucketResult>"

    class Handler(StreamRequestHandler):
        def handle(self) -> None:
            for request in self.rfile:
                while self.rfile.readline().strip():  # its headers
                    pass
                url = urlsplit(request.split()[1].decode())
                if url.query:
                    body = page(int(parse_qs(url.query).get("continuation-token", [0])[0]))
                else:
                    downloads.append(number := int(Path(url.path).stem))
                    body = content(number)
                self.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        os.environ.update(s3_environment(f"http://127.0.0.1:{server.server_address[1]}"))
        project = project_with(folder / "project", "s3://logs/bot/")
        night(f"First pull, of {old:,} objects", project)
        held, downloads = old + new, []
        night(f"Next night, with {new:,} new ones", project)
        print(f"It made {len(downloads):,} downloads, {sum(n < old for n in downloads)} of old objects")
        sensors(project)
        server.shutdown()


def sql(folder: Path, rows: int = 1_000_000, days: int = 14) -> None:
    with postgres() as server:
        os.environ["WAREHOUSE_URL"] = server.url
        server.execute(
            f"""CREATE UNLOGGED TABLE calls AS SELECT n AS id, (ARRAY['F', 'M'])[n % 2 + 1] AS gender,
            timestamptz '{day(days)} 00:00Z' + n * interval '{days} days' / {rows} AS time,
            '{TEXT}' || n AS text FROM generate_series(0, {rows - 1}) AS n"""
        )
        source = {"sql": "$WAREHOUSE_URL", "query": QUERY, "since": str(day(days))}
        project = project_with(folder / "project", source)
        night(f"{rows:,} rows of {days} days", project)


if __name__ == "__main__":
    if sys.argv[1] == "take":
        take(sys.argv[2])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            {"bucket": bucket, "sql": sql}[sys.argv[1]](Path(scratch), *map(int, sys.argv[2:]))
