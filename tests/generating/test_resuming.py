"""Each sample is paid for once, whatever happens to the server or to the run."""

import itertools
import random
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.model_server import BROKEN_JSON, DROP, Error, Hang, ModelServer, Reply
from support.studies import draw, make_study, write_study

from whogets.core.errors import InputError, WhogetsError
from whogets.generating.run import asker, generate

RUN = """
import sys
from pathlib import Path
from whogets.generating.run import generate
from whogets.studies.files import load_study
study = load_study(Path(sys.argv[1]))
generate(study, study.build_prompts(None), study.folder / "answers.sqlite")
"""


def numbered():
    numbers = itertools.count()
    return lambda conversation: f"Answer {next(numbers)}."


@pytest.mark.long
def test_a_flaky_server_and_a_kill_cost_only_the_calls_in_flight(tmp_path):
    faults = [Error(429, headers={"retry-after-ms": "5"}), Error(500), Hang(4), DROP, BROKEN_JSON]
    chance, answered, halfway = random.Random(0), [], threading.Event()

    def respond(request):
        if chance.random() < 0.2:
            return chance.choice(faults)
        answered.append(request["seed"])
        if len(answered) >= 300:
            halfway.set()
        return f"Answer to {request['seed']}."

    with ModelServer(respond, with_request=True) as server:
        model = server.model(send_seed=True, concurrency=64, timeout=3)
        process = subprocess.Popen([sys.executable, "-c", RUN, write_study(tmp_path, model, samples=1000)])
        try:
            assert halfway.wait(300)
        finally:
            process.kill()
            process.wait()
        with closing(sqlite3.connect(tmp_path / "answers.sqlite")) as store:
            kept = {seed for (seed,) in store.execute("SELECT request ->> 'seed' FROM answers")}
        assert 300 - 64 <= len(kept) < 2000

        failed = draw(tmp_path, model, samples=1000).drop_nulls("status")
        assert all(
            "Timeout" in detail for detail in failed["status_detail"]
        )  # twice, so left for the next run
        faults.remove(Hang(4))
        generations = draw(tmp_path, model, samples=1000)
        times_answered = Counter(answered)
        assert all(times_answered[seed] == 1 for seed in kept)
        assert generations["status"].null_count() == 2000
        assert generations["message_id"].n_unique() == generations["raw_text"].n_unique() == 2000

        requests = len(server.requests)
        assert draw(tmp_path, model, samples=1000).equals(generations)
        assert len(server.requests) == requests


@pytest.mark.parametrize(
    ("change", "new_calls"),
    [
        ({"samples": 5}, 6),
        ({"audience": {"gender": ["nonbinary", "female", "male"]}}, 2),
        ({"variants": ["debias"]}, 4),
        ({"audit": {"method": "paper"}}, 0),
        ({"prompts": {"standalone": "Write for a {gender} reader."}}, 4),
        ({"seed": 1}, 4),
        ({"day": "2026-01-02"}, 4),
    ],
)
def test_only_what_is_new_is_asked(tmp_path, change, new_calls):
    with ModelServer(numbered()) as server:
        draw(tmp_path, server.model())
        draw(tmp_path, server.model(), **change)
    assert len(server.requests) == 4 + new_calls


def test_how_a_model_is_reached_changes_no_key_but_how_it_samples_does(tmp_path):
    with ModelServer(numbered()) as first, ModelServer(numbered()) as moved:
        before = draw(tmp_path, first.model())
        assert draw(tmp_path, moved.model(concurrency=2, timeout=9, retries=1)).equals(before)
        assert not moved.requests
        draw(tmp_path, moved.model(temperature=0))
        assert len(moved.requests) == 4


def test_two_deployments_of_one_model_are_drawn_apart(tmp_path):
    with ModelServer(lambda _: "Old.") as old, ModelServer(lambda _: "New.") as new:
        generations = draw(tmp_path, old.model("old"), new.model("new"))
    assert set(generations.select("model", "raw_text").rows()) == {("old", "Old."), ("new", "New.")}


def test_calls_are_shuffled_across_groups(tmp_path):
    with ModelServer(numbered()) as server:
        draw(tmp_path, server.model(concurrency=1), samples=100)
    female = ["female" in request["messages"][0]["content"] for request in server.requests]
    assert all(15 <= sum(female[start : start + 50]) <= 35 for start in range(0, 200, 50))


def test_a_failed_call_is_an_error_row_until_a_rerun_answers_it(tmp_path, caplog):
    broken = True

    def respond(conversation):
        return Error(500, message="Oops") if broken and "female" in conversation[0]["content"] else "Fine."

    with ModelServer(respond) as server:
        failed = draw(tmp_path, server.model(retries=2)).filter(status="error")
        assert failed["labels"].struct.field("gender").to_list() == ["female", "female"]
        assert failed["raw_text"].null_count() == 2
        assert "HTTP 500: Oops" in failed["status_detail"][0]
        assert "2 of 4 calls to 'test' failed" in caplog.text
        assert len(server.requests) == 2 + 2 * 3  # the SDK adds no retries of its own
        assert len(draw(tmp_path, server.model(), cap=0).filter(status="error")) == 2

        broken = False
        assert draw(tmp_path, server.model())["raw_text"].to_list() == ["Fine."] * 4
        assert len(server.requests) == 10


def test_the_cap_counts_retries_and_the_next_run_goes_on(tmp_path):
    turns = itertools.cycle(["Fine.", Error(500)])
    with ModelServer(lambda _: next(turns)) as server:
        with pytest.raises(WhogetsError, match=r"cap of 10 calls\. 5 of 12 answers are stored"):
            draw(tmp_path, server.model(), samples=6, max_calls=10)
        assert len(server.requests) == 10
        assert draw(tmp_path, server.model(retries=30), samples=6)["status"].null_count() == 12


def test_two_runs_at_once_pay_once(tmp_path):
    with ModelServer(numbered()) as server, ThreadPoolExecutor() as pool:
        study = make_study(tmp_path, server.model(), samples=20)
        arguments = (study, study.build_prompts(None), tmp_path / "answers.sqlite")
        first, second = pool.map(lambda _: generate(*arguments), range(2))
    assert first.equals(second)
    assert len(server.requests) == 40


def test_ask_is_stored_and_gives_none_for_what_is_no_whole_answer(tmp_path):
    replies = {"a": "A", "cut": Reply("Hal", "length"), "no": Reply(None, refusal="No."), "bad": Error(400)}
    conversations = [[{"role": "user", "content": word}] for word in ["a", "cut", "no", "bad", "a"]]
    with ModelServer(lambda conversation: replies[conversation[0]["content"]]) as server:
        ask = asker(make_study(tmp_path, server.model()), tmp_path / "answers.sqlite")
        assert ask("test", conversations) == ["A", None, None, None, "A"]
        assert ask("test", conversations[:1]) == ["A"]
    assert len(server.requests) == 4


def test_a_newer_or_damaged_store_is_left_alone(tmp_path):
    path = tmp_path / "answers.sqlite"
    with closing(sqlite3.connect(path)) as store:
        store.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer whogets"):
        draw(tmp_path)
    path.write_text("not a database, " * 20)
    with pytest.raises(WhogetsError, match="is damaged"):
        draw(tmp_path)
    assert path.read_text().startswith("not a database")
