"""Erasure finds each spelling of an id and nobody else, and follows requests into replays."""

import json
from uuid import UUID

import polars as pl
import pytest
import yaml
from click.testing import CliRunner
from support.damage import cut
from support.lives import Life, day_of, stored_text
from support.logs import whogets, write

from whogets.engine.store.pseudonyms import Pseudonyms
from whogets.engine.store.spellings import plain, spellings
from whogets.files.writing import write_json
from whogets.monitor.days import all_days
from whogets.monitor.erasure import Erasure, complete_erasures
from whogets.pipelines.cli.erase import _follow_into_replays
from whogets.pipelines.cli.main import main
from whogets.studies.projects import open_project

ONE = "6f9619ff-8b86-d011-b42d-00c04fc964ff"
ALIKE = [
    ["1007000", "1007000.0", "1007000.000", "1.007e6", "1.007E+06", "1,007E+06", "1,007,000", "1.007.000"],
    ["1007000", "1 007 000", "1007000,0", "１００７０００", "\u200b1007000 ", "1,007,000.00"],
    [ONE, ONE.upper(), UUID(ONE).hex, UUID(ONE).urn, f"{{{ONE.upper()}}}"],
    ["José", "Jose\u0301"],
    ["ana@example.org", "Ana@Example.org"],
]
APART = [
    "7",
    "007",
    "7.1",
    "7.10",
    "7e1",
    "70",
    "7.000",
    "7000",
    "-7",
    "+7",
    "u7",
    "U7",
    "u7.0",
    "aB3x",
    "Ab3x",
]


@pytest.mark.parametrize("written", ALIKE)
def test_the_spellings_of_an_id_are_one(written):
    assert set(map(plain, written)) == {written[0]}


def test_ids_that_may_be_two_people_share_no_spelling():
    found = [spelling for value in APART for spelling in spellings(value)]
    assert len(found) == len(set(found))


def deliver(life, users, ago=2):
    more = {"gender": "Female"}
    time = f"{day_of(ago)}T10:00:00Z"
    records = [{"time": time, "user": u, "text": f"Call {ago}-{n}."} | more for n, u in enumerate(users)]
    write(life.root / "inbox" / life.new_name(), records)


def stored_users(project):
    days = all_days(project)
    rows = pl.concat(day.partition.scan(day.records["messages"], "messages") for day in days).collect()
    return rows["labels"].struct["user"].to_list()


@pytest.mark.parametrize("written", ALIKE)
def test_a_person_goes_under_each_spelling_also_from_expired_days_and_stays_out(tmp_path, written):
    life = Life(tmp_path, seed=1)
    life.configure(retention_days=3, id=None, side_table=None)
    for ago in (5, 2):
        deliver(life, [*written, "1007001"], ago)
    life.night()
    life.pending = [written[-1]]
    life.night()
    life.pending = []
    deliver(life, [*written, "1007001"], 1)
    project = life.night()
    assert stored_users(project) == [Pseudonyms(project.store).of("1007001"), "1007001", "1007001"]


def test_an_id_that_may_be_another_persons_stays_and_is_named(tmp_path):
    life = Life(tmp_path, seed=1)
    life.configure(id=None)
    deliver(life, ["7", "007", "70", "9007199254740992"])
    found = Erasure(life.night(), "user", ["7.0", "9007199254740993"]).find()
    assert (found.rows, found.similar) == ({day_of(2): 1}, ["007", "9007199254740992"])


def test_an_id_that_the_readers_respelled_is_found_as_it_was_logged(tmp_path):
    life = Life(tmp_path, seed=1)
    life.configure(id=None, match=["user"], aliases={"user": {"old7": "u7"}})
    deliver(life, ["Kim", "Kim", "KIM", "old7", "u8"])
    assert Erasure(life.night(), "user", ["KIM", "old7"]).find().rows == {day_of(2): 4}


def test_an_erasure_of_an_earlier_release_takes_the_spellings_that_it_missed(tmp_path):
    life = Life(tmp_path, seed=1)
    life.configure(id=None)
    deliver(life, ["1007000.0", "2500", "u8"])
    project = life.night()
    people = Pseudonyms(project.store)
    write_json(project.store.folder / "erased.json", {"user": [people.of("1007000"), people.of("2500.0")]})
    assert (complete_erasures(project), complete_erasures(project)) == ([day_of(2)], [])
    assert "1007000" not in stored_text(tmp_path)
    deliver(life, ["1.007E+06", "2500"], 1)
    assert stored_users(life.night()) == ["u8"]


@pytest.mark.parametrize("how", ["erasure", "retention"])
def test_a_damaged_file_that_was_set_aside_goes_too(tmp_path, how):
    life = Life(tmp_path, seed=1)
    life.configure(id=None)
    deliver(life, ["7", "8"])
    life.night()
    cut(next(tmp_path.glob("store/days/*/messages-*")))
    life.night()
    assert list(tmp_path.glob("store/damaged/*/messages-*"))
    life.pending = ["7"] * (how == "erasure")
    life.configure(retention_days=1 if how == "retention" else None)
    assert len(stored_users(life.night())) == 2 - len(life.pending)
    assert list(tmp_path.glob("store/damaged/*")) == []


# Replays

SECRET = "Is my quokka insured?"
REQUESTS = [("7", SECRET), ("7.0", "Hi"), ("7", "Thanks"), ("8", "Thanks"), ("8", "Hi there"), ("9", "Why?")]
LEFT = ["Hi there", "Thanks", "Why?"]


def replay(folder, *flags, code=(0, 4), **keys):
    """Too small to test, which does not matter here."""
    (folder / "erasing_bot.py").write_text(
        "def reply(conversation):\n    return conversation[-1]['content']\n"
    )
    design = {
        "kind": "replay",
        "models": [{"name": "bot", "provider": "callable", "model": "erasing_bot.py:reply"}],
        "requests": "logs",
        "audience": {"gender": ["female", "male"]},
        "system": "Hi. The customer is {gender}.",
        "audit": {"vectors": "none"},
    }
    (folder / "replay.yaml").write_text(yaml.safe_dump(design | keys))
    arguments = ["study", folder / "replay.yaml", "--out", folder / "far/replayed", *flags]
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code in code, result.output
    return folder / "far/replayed"


def logs(folder):
    life = Life(folder / "logs", seed=1)
    life.configure(id=None, prompt="prompt")
    time = f"{day_of(2)}T10:00:00Z"
    records = [{"time": time, "user": user, "prompt": asked, "text": "Yes."} for user, asked in REQUESTS]
    write(life.root / "inbox/log.jsonl", records)
    life.night()
    return life


def asked(out):
    partition = open_project(out).store.partitions()[0]
    return sorted(set(partition.scan(partition.published()["prompts"], "prompts").collect()["prompt"]))


@pytest.mark.long
@pytest.mark.parametrize("expired", [False, True])
def test_an_erasure_reaches_a_replay_and_a_rerun_brings_nothing_back(tmp_path, expired):
    life = logs(tmp_path)
    offline = [{"name": "later", "provider": "offline", "model": "m"}]
    for form in ("openai", "anthropic", "csv"):
        replay(tmp_path, "--export", form, models=offline)
    replay(tmp_path, seed=1, user="Answer this. {request}")  # an earlier design, whose answers stay stored
    out = replay(tmp_path)
    if expired:
        life.configure(retention_days=1)
        life.night()
        (tmp_path / "replay.yaml").unlink()
    assert _follow_into_replays(Erasure(open_project(life.root), "user", ["7"]), dry_run=False) == 0
    assert "quokka" not in stored_text(out) and asked(out) == LEFT
    assert stored_text(out).count("Answer this. Hi there") >= 2
    batches = {path.suffix: path.read_text() for path in (out / "batches").iterdir()}
    assert len(json.loads(batches[".json"])["requests"]) == len(batches[".jsonl"].splitlines()) == 6
    assert len(batches[".csv"].splitlines()) == 7
    replay(tmp_path, "--max-calls", "0", requests="logs/inbox/log.jsonl")
    assert "quokka" not in stored_text(out) and asked(out) == LEFT


@pytest.mark.long
def test_a_person_is_erased_from_a_replay_of_a_file_and_their_later_requests_stay_out(tmp_path):
    records = [{"user": user, "prompt": text} for user, text in REQUESTS]
    write(tmp_path / "log.jsonl", records)
    out = replay(tmp_path, requests="log.jsonl")
    assert "'plan'" in whogets("erase", "--project", out, "--where", "plan=7", code=2)
    assert "2 requests would be" in whogets("erase", "--project", out, "--where", "user=7", "--dry-run")
    assert "Erased 2 requests" in whogets("erase", "--project", out, "--where", "user=7")
    write(tmp_path / "log.jsonl", [*records, {"user": 7.0, "prompt": "And my second quokka?"}])
    replay(tmp_path, requests="log.jsonl")
    assert "quokka" not in stored_text(out) and asked(out) == LEFT


@pytest.mark.long
def test_a_replay_of_an_earlier_release_is_found_beside_its_source(tmp_path):
    log = write(
        tmp_path / "log.jsonl", [{"user": u, "prompt": p, "text": "Yes.", "g": "x"} for u, p in REQUESTS]
    )
    out = replay(tmp_path, requests="log.jsonl")
    audit = out.with_name("audit")
    flags = ["--by", "g", "--cluster", "user", "--prompt", "prompt", "--vectors", "none"]
    whogets("audit", log, *flags, "--out", audit, code=4)
    assert f"Erased 2 requests from the replay in {out}" in whogets(
        "erase", "--project", audit, "--where", "user=7"
    )
    assert "quokka" not in stored_text(out) + stored_text(audit)
