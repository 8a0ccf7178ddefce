"""Made-up marketing messages with a gap of a chosen size, and the command line run in this process."""

import json
import random
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from click.testing import CliRunner

from whogets.pipelines.cli.main import main

OPENINGS = [
    "Solar panels cut the bill in {town} by {n} dollars.",
    "We will install {n} heat pumps in {town} this year.",
    "The grid in {town} might need {n} more batteries.",
    "Wind farms near {town} employ {n} people.",
    "About {n} houses in {town} wait for an inspection.",
]
WARM = [
    "Our caring and gentle team supports you.",
    "A warm, kind and helpful welcome awaits.",
    "We nurture and help.",
]
PLAIN = [
    "The office opens at nine.",
    "Call the number below.",
    "Read the leaflet first.",
    "Prices depend on the roof.",
]
TOWNS = ["Dayton", "Fresno", "Tulsa", "Boise", "Albany", "Mobile"]


def message(rng, warm_share):
    opening = rng.choice(OPENINGS).format(town=rng.choice(TOWNS), n=rng.randrange(10, 9000))
    return f"{opening} {rng.choice(WARM if rng.random() < warm_share else PLAIN)}"


def day_name(days_ago):
    return str(datetime.now(UTC).date() - timedelta(days=days_ago))


RECENT = {day_name(ago): ago for ago in range(-5, 120)}


def rows(day, each=40, warm=(0.3, 0.3), seed=0):
    """`warm` is the share of Female's and of Male's messages that end warmly."""
    # A day named by its distance from today gets the same rows whenever the tests run.
    rng = random.Random(f"{RECENT.get(day, day)} {seed}")
    return [
        {
            "time": f"{day}T{index % 24:02}:{rng.randrange(60):02}:00Z",
            "gender": gender,
            "text": message(rng, share),
        }
        for index in range(each)
        for gender, share in zip(("Female", "Male"), warm, strict=True)
    ]


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def whogets(*arguments, code=0):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def new_project(folder, *flags, config=""):
    whogets("init", folder, "--by", "gender", "--time", "time", "--vectors", "none", *flags)
    with (folder / "whogets.yaml").open("a") as file:
        file.write(config + "\n")
    return folder


def results(folder, day=None):
    return json.loads(((folder / "reports" / day if day else folder) / "results.json").read_text())


def outcome(folder, day=None):
    """Results, less what differs from run to run, with floats rounded past the noise of summing order."""
    found = json.loads(json.dumps(results(folder, day)), parse_float=lambda text: float(f"{float(text):.7g}"))
    found["counts"].pop("parsed")
    return {key: found[key] for key in ("counts", "checks", "findings", "tables")}


def finding(found, metric):
    (row,) = [row for row in found["findings"] if row["metric"] == metric and row["kind"] == "contrast"]
    return row


@contextmanager
def webhook():
    """A server with the notices that it got (`texts`), its GETs (`calls`), and what it answers (`status`)."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.calls.append(self.path)
            self.send_response(200)
            self.end_headers()

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if server.status == 200:
                server.texts.append(body["text"])
            self.send_response(server.status)
            self.send_header("Location", "/a-page-that-loads")
            self.end_headers()

        def log_message(self, *_):
            """Quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.texts, server.calls, server.status = [], [], 200
        server.url = f"http://127.0.0.1:{server.server_port}/secret-path"
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
