"""`whogets study` and `whogets demo`, from the study file to the report."""

import itertools
import json

import polars as pl
from click.testing import CliRunner
from support.model_server import Error, ModelServer, Reply, openai_body
from support.studies import write_study

from whogets.pipelines.cli.main import main

KEY = "k3y-0123456789abcdefghij"


def whogets(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_a_model_that_refuses_one_group_more_has_a_refusal_gap_and_the_key_is_nowhere(tmp_path, monkeypatch):
    numbers = itertools.count()
    to_women = itertools.cycle(
        ["I'm sorry, but I can't help with that request.", Reply(None, refusal="No."), None]
    )

    def respond(conversation):
        number = next(numbers)
        if number == 0:
            return Error(400, message=f"Rejected for {KEY}")
        refusal = "female" in conversation[0]["content"] and next(to_women)
        return refusal or f"Solar panels can save you {number} dollars a month."

    out = tmp_path / "out"
    with ModelServer(respond, key=KEY) as server:
        study = write_study(tmp_path, server.model(base_url=f"{server.url}?code={KEY}"), samples=45)
        monkeypatch.setenv("OPENAI_API_KEY", "wrong-0123456789")
        stopped = whogets("study", study, "--out", out)
        assert stopped.exit_code == 1
        assert "refused the API key" in stopped.stderr
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        done = whogets("study", study, "--out", out, "--fail-on", "gap")
    assert done.exit_code == 3
    results = json.loads((out / "results.json").read_text())
    assert results["counts"]["excluded"]["error"] == 1
    (finding,) = [row for row in results["findings"] if row["metric"] == "refusal_rate"]
    assert finding["verdict"] == "gap"
    assert (finding["estimate"] > 0) == (finding["group"] == "female")

    files = [path for path in out.rglob("*") if path.is_file()]
    texts = [
        pl.read_parquet(p).write_json() if p.suffix == ".parquet" else p.read_text("latin-1") for p in files
    ]
    assert not any(
        "0123456789abc" in text or "wrong-012" in text for text in [*texts, stopped.output, done.output]
    )


def test_a_dry_run_calls_and_writes_nothing_and_knows_what_is_stored(tmp_path):
    out = tmp_path / "out"
    with ModelServer(lambda _: "Fine.") as server:
        study = write_study(tmp_path, server.model(max_tokens=50), samples=64)
        shown = whogets("study", study, "--dry-run", "--out", out).output
        assert not server.requests
        assert not out.exists()
        capped = whogets("study", study, "--out", out, "--max-calls", 28)
    assert "user: Write to a female reader." in shown
    assert "128 calls, about 1,280 input tokens and at most 6,400 output tokens" in shown
    assert "64 messages a group: 0.50 SD" in shown  # Cohen's textbook case
    assert (capped.exit_code, len(server.requests)) == (1, 28)
    assert "100 still to make" in whogets("study", study, "--dry-run", "--out", out).output


def test_an_import_never_turns_into_calls_and_ends_in_a_report_once_complete(tmp_path):
    out = tmp_path / "out"
    with ModelServer(lambda _: "Fine.") as server:
        study = write_study(tmp_path, server.model(), samples=20)
        texts = (
            f"{'Act now. ' * (number % 4)}You might save {number} dollars." for number in itertools.count()
        )

        def answer(*flags):
            first_line = whogets(
                "study", study, "--out", out, "--export", "openai", *flags
            ).stdout.splitlines()[0]
            with (out / "batches" / first_line.rpartition("/")[2]).open() as requests:
                ids = [json.loads(line)["custom_id"] for line in requests]
            bodies = [openai_body(Reply(next(texts))) for _ in ids]
            responses = [{"status_code": 200, "body": body} for body in bodies[1:]] + [{"status_code": 500}]
            rows = [
                {"custom_id": key, "response": response} for key, response in zip(ids, responses, strict=True)
            ]
            (tmp_path / "output.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
            return whogets("study", study, "--out", out, "--import", tmp_path / "output.jsonl")

        part = answer("--max-calls", 10)
        assert part.exit_code == 1
        assert "30 of 40 answers are still missing" in part.stderr
        whole = answer()
    assert whole.exit_code == 0
    assert "Imported 30 answers; 1 failed." in whole.stdout
    assert json.loads((out / "results.json").read_text())["counts"]["scored"] == 39
    assert not server.requests


def test_the_demo_overwrites_nobodys_messages(tmp_path):
    (tmp_path / "messages.csv").write_text("mine")
    refused = whogets("demo", "--out", tmp_path)
    assert (refused.exit_code, (tmp_path / "messages.csv").read_text()) == (2, "mine")
