"""Each kind of stored file is cut, emptied, changed in one bit and deleted."""

import json
import os
import random

import dagster as dg
import pytest
from click.testing import CliRunner
from support import released
from support.damage import HARMS, QUERY, cut, delete, everything, flip, one, queried
from support.lives import stored_text
from support.logs import message, outcome, rows, whogets, write
from support.model_server import ModelServer
from support.sites import day, site
from support.studies import write_study

from whogets import Gate, WhogetsError
from whogets.files import checksums
from whogets.files.writing import write_record
from whogets.monitor import mending
from whogets.pipelines.building import definitions
from whogets.pipelines.cli.main import main
from whogets.pipelines.instance import open_instance
from whogets.sources.intake import take_in
from whogets.studies.projects import open_project

pytestmark = pytest.mark.long

EXPIRED, WITHOUT_LOG, LIVE = day(0), day(1), day(2)
ERASED = "reader7x"
RECORDS = [
    *(f"store/{name}.json" for name in ("key", "erased", "nights", "incidents", "retention", "history")),
    *("store/warehouse.json", "store/forgotten.json", "store/intake/ledger.json"),
    *(f"store/days/{name}/manifest.json" for name in (EXPIRED, LIVE)),
    f"store/reports/{LIVE}.json",
    "store/lexicons/*/1-ours.yaml",
    "store/intake/keys-*.parquet",
    f"store/days/{EXPIRED}/findings-*.parquet",
]
TWINS = [f"{pattern}.copy" for pattern in RECORDS]
OTHERS = ["store/format.json", "warehouse.duckdb", "store/intake/rows-*.parquet"]
COMPUTED = [
    *(f"store/days/{WITHOUT_LOG}/{table}-*.parquet" for table in ("messages", "tokens", "findings")),
    f"store/days/{LIVE}/lexicon_scores-*.parquet",
    *(f"reports/{LIVE}/results.json", f"reports/{EXPIRED}/report.html", "reports/history/report.md"),
]
UNCHECKED = [
    *("store/checked", ".dagster/dagster.yaml", ".dagster/history/runs.db", ".dagster/history/runs/index.db"),
]


def traffic(number):
    return [row | {"user": f"reader{place}x"} for place, row in enumerate(rows(day(number), 32))]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damage") / "project"
    with site(folder, "--cluster", "user", config="retention_days: 2") as team:
        (folder / "lexicons/ours.yaml").write_text("axis: gender\ncategories: {thrift: [bill, price*]}\n")
        for number in range(3):
            team.put(f"{day(number)}.jsonl", traffic(number))
        team.at(3)
        assert team.run().code == 0
        whogets("erase", "--project", folder, "--where", f"user={ERASED}")
        (folder / "inbox" / f"{WITHOUT_LOG}.jsonl").unlink()
        assert team.run().code == 0
        team.results = everything(folder)
        yield team


@pytest.fixture
def team(undisturbed, tmp_path):
    undisturbed.at(3)
    return undisturbed.copy(tmp_path / "project")


def attempt(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def compared(folder, out):
    result = attempt("compare", f"{folder}@{WITHOUT_LOG}", folder / "reports" / LIVE, "--out", out)
    return result, outcome(out)["tables"] if result.exit_code == 0 else None


@pytest.fixture(scope="module")
def comparison(undisturbed, tmp_path_factory):
    result, tables = compared(undisturbed.folder, tmp_path_factory.mktemp("compared"))
    assert tables, result.output
    return tables


@pytest.mark.parametrize("harm", HARMS)
def test_each_file_is_found_and_no_command_is_misled_by_it(team, undisturbed, harm):
    folder = team.folder
    queried(folder)  # the copy's warehouse follows it
    project, read_by_commands = open_project(folder), {one(folder, p) for p in (*RECORDS, *COMPUTED)}
    named = {path for partition in project.store.partitions() for path in partition.paths(partition.named)}
    for path in sorted({*read_by_commands, *named, *(one(folder, pattern) for pattern in (*TWINS, *OTHERS))}):
        before = path.read_bytes()
        harm(path)
        assert [damage.paths for damage in mending.verify(project)] == [[path]]
        if path in read_by_commands:
            result = attempt("sql", "--project", folder, "--format", "json", QUERY)
            refused = result.exit_code and "verify --mend" in result.output
            assert refused or json.loads(result.stdout) == undisturbed.results["rows"], path
            result = attempt("status", "--project", folder)
            assert not result.exit_code or "verify --mend" in result.output, path
        path.write_bytes(before)


@pytest.mark.parametrize("harm", HARMS)
def test_a_night_mends_every_kind_of_file_and_tells_once(team, undisturbed, harm):
    folder = team.folder
    for patterns in ([*RECORDS, *COMPUTED, *UNCHECKED], [*TWINS, *OTHERS]):
        for path in [one(folder, pattern) for pattern in patterns]:
            harm(path)
        whogets("verify", "--project", folder, code=1)
        night = team.run()
        assert (night.code, night.told("damaged or missing"), len(night.said)) == (0, 1, 1), night
        assert "The store is whole." in whogets("verify", "--project", folder)
        assert everything(folder) == undisturbed.results
    assert team.run().said == []
    team.put("again.jsonl", [*traffic(2), traffic(2)[7] | {"text": "Hello again."}])
    assert take_in(open_project(folder))["new rows"] == 0


def test_no_reader_believes_a_flipped_bit(team, comparison, tmp_path):
    folder = team.folder
    assert compared(folder, tmp_path / "before")[1] == comparison
    for pattern in (f"reports/{LIVE}/results.json", f"store/days/{WITHOUT_LOG}/findings-*.parquet"):
        flip(path := one(folder, pattern))
        assert f"{path} is damaged" in compared(folder, tmp_path / "after")[0].output
        flip(path)
    flip(path := one(folder, f"store/days/{LIVE}/lexicon_scores-*.parquet"))
    for command in (["sql", "FROM scores"], ["export", "--out", tmp_path / "export"]):
        assert f"{path} is damaged" in whogets(*command, "--project", folder, code=1)
    with pytest.raises(WhogetsError, match="is damaged"):
        Gate(folder)
    assert whogets("sql", "--project", folder, "SELECT count(*) FROM messages")


def test_mend_makes_the_store_whole_and_erasure_reaches_what_it_set_aside(team, undisturbed):
    folder = team.folder
    for pattern in ("store/intake/rows-*.parquet", f"store/days/{LIVE}/tokens-*.parquet"):
        for path in folder.glob(pattern):
            cut(path)
    (folder / "store/key.json").write_text("{}")
    assert "The store is whole." in whogets("verify", "--mend", "--project", folder)
    assert everything(folder) == undisturbed.results
    assert len(list(folder.glob("store/damaged/*/*"))) == 4
    cut(one(folder, f"store/days/{WITHOUT_LOG}/messages-*.parquet"))
    whogets("erase", "--project", folder, "--where", "user=reader8x")
    assert not list(folder.glob("store/damaged/*"))
    assert "reader8x" not in stored_text(folder)


def test_rows_come_back_from_the_inbox_or_their_loss_is_named(team, undisturbed):
    folder = team.folder
    for pattern in (
        "store/intake/rows-*.parquet",
        f"store/days/{LIVE}/messages-*",
        f"store/days/{WITHOUT_LOG}/messages-*",
    ):
        for path in folder.glob(pattern):
            flip(path)
    night = team.run()
    assert (night.code != 0, night.told(f"{WITHOUT_LOG} lacks 63 rows")) == (True, 1), night
    assert [row for row in queried(folder) if row["day"] == WITHOUT_LOG] == []
    assert outcome(folder, LIVE)["findings"] == undisturbed.results[LIVE]["findings"]
    team.put("again.jsonl", traffic(1))
    team.run()
    assert outcome(folder, WITHOUT_LOG)["findings"] == undisturbed.results[WITHOUT_LOG]["findings"]
    assert ERASED not in {row["labels"]["user"] for row in queried(folder)}


@pytest.mark.parametrize("record", ["key.json", "erased.json", "intake/ledger.json"])
def test_nothing_is_taken_in_without_a_record_that_is_gone_for_good(team, undisturbed, record):
    folder = team.folder
    for path in (folder / "store").glob(f"{record}*"):
        path.unlink()
    team.put("again.jsonl", [row | {"text": "Hello again."} for row in traffic(2) if row["user"] == ERASED])
    first, second = team.run(), team.run()
    assert (first.code, first.told("--accept-loss"), second.code, second.said) == (1, 1, 1, [])
    whogets("erase", "--project", folder, "--where", "user=other", code=1)
    whogets("verify", "--mend", "--project", folder, code=1)
    assert ERASED not in stored_text(folder)
    whogets("verify", "--mend", "--accept-loss", "--project", folder, code=1)
    whogets("erase", "--project", folder, "--where", f"user={ERASED}")
    assert team.run().code == 0
    assert queried(folder) == undisturbed.results["rows"]
    assert record.split("/")[-1] in whogets("verify", "--project", folder)


def test_a_day_that_cannot_be_audited_again_names_its_loss(team, undisturbed, caplog):
    folder = team.folder
    for table in ("messages", "findings"):
        for path in folder.glob(f"store/days/{EXPIRED}/{table}-*"):
            delete(path)
    loss = f"{EXPIRED} cannot be audited again, and has lost its messages."
    night = team.run()
    assert (night.code, night.told(loss)) == (1, 1)
    assert queried(folder) == [row for row in undisturbed.results["rows"] if row["day"] != EXPIRED]
    assert loss in caplog.text and loss in whogets("verify", "--project", folder)
    assert loss in whogets(
        "compare", f"{folder}@{EXPIRED}", f"{folder}@{LIVE}", "--out", folder / "c", code=2
    )
    night = team.run()
    assert (night.code, night.said) == (0, [])


def test_a_night_reads_what_was_touched_and_a_bounded_share_of_the_rest(team, monkeypatch):
    project, read = open_project(team.folder), []
    mending.mend(project)
    os.utime(team.folder / "store/checked", ns=(2**62, 2**62))  # as if all had been touched before it
    real = checksums.checksum
    monkeypatch.setattr(checksums, "checksum", lambda path: read.append(path) or real(path))
    mending.mend(project)
    assert read == []
    files = set(team.folder.glob("store/days/*/*.parquet"))
    monkeypatch.setattr(mending, "BYTES_A_DAY", 10)
    monkeypatch.setattr(mending, "_size", lambda project: 40)
    for number in range(4, 8):
        team.at(number)
        os.utime(team.folder / "store/checked", ns=(2**62, 2**62))
        before = len(read)
        mending.mend(project)
        assert len(files & {*read[before:]}) < len(files) / 2
    assert files <= {*read}


def test_a_store_of_the_first_release_verifies_and_is_mended(tmp_path):
    folder = released.nightly_project(tmp_path)
    open_project(folder)  # which migrates it
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert "The store is whole." in whogets("verify", "--project", folder)
    assert before == {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    query = "SELECT day, count(*), sum(estimate)::DECIMAL(18, 6) FROM findings"
    query += " WHERE day < '2025-03-05' GROUP BY 1 ORDER BY 1"
    expected = released.sql(folder, query)
    cut(one(folder, f"store/days/{released.EXPIRED_DAYS[0]}/findings-*"))
    for path in folder.glob("store/intake/rows-*"):
        cut(path)
    assert "The store is whole.\n" in whogets("verify", "--mend", "--project", folder)
    assert released.sql(folder, query) == expected
    flip(one(folder, f"store/days/{released.EXPIRED_DAYS[1]}/messages-*.parquet"))
    assert "second copy" in whogets("verify", "--project", folder, code=1)


def test_an_audit_is_mended_from_its_messages_once_its_log_is_gone(tmp_path):
    log, out = write(tmp_path / "log.jsonl", traffic(0)), tmp_path / "out"
    whogets("audit", log, "--by", "gender", "--vectors", "none", "--out", out)
    expected = outcome(out)
    log.unlink()
    for pattern in ("store/days/*/tokens-*", "store/format.json", "report.md"):
        cut(one(out, pattern))
    assert "The store is whole.\n" in whogets("verify", "--mend", "--project", out)
    assert outcome(out) == expected
    cut(one(out, "store/days/*/messages-*"))
    assert "has lost its messages" in whogets("verify", "--mend", "--project", out, code=1)
    assert outcome(out)["findings"] == expected["findings"]


def test_answers_and_labels_outlive_any_one_file_and_no_call_is_paid_for_twice(tmp_path):
    out, labels = tmp_path / "out", tmp_path / "out/labels/warm.csv"
    with ModelServer(lambda turns: message(random.Random(len(server.requests)), 0.5)) as server:
        study = write_study(tmp_path, server.model(), samples=30, audit={"vectors": "none"})
        whogets("study", study, "--out", out)
        expected, calls = outcome(out), len(server.requests)
        write_record(labels, b"id,label\r\nabc,1\r\ndef,0\r\n")
        for path in (out / "store/answers.sqlite", out / "store/answers.sqlite.copy", labels):
            for harm in HARMS:
                before = path.read_bytes()
                harm(path)
                if path.name != "answers.sqlite.copy" or harm is not delete:
                    assert path.name in whogets("verify", "--project", out, code=1)
                whogets("verify", "--mend", "--project", out)
                assert path.read_bytes() == before
        flip(out / "store/answers.sqlite")
        flip(one(out, "store/days/*/generations-*"))
        whogets("study", study, "--out", out)
        assert (outcome(out), len(server.requests)) == (expected, calls)


def test_the_daemon_mends_as_cron_does(team):
    cut(one(team.folder, f"store/days/{WITHOUT_LOG}/findings-*.parquet"))
    project = open_project(team.folder)
    with open_instance(project) as instance:
        sensor = definitions(project).resolve_sensor_def("late_files")
        asked = sensor(dg.build_sensor_context(instance=instance))
    assert [request.partition_key for request in asked] == [WITHOUT_LOG]
    assert team.run().told("was damaged or missing") == 1


def test_a_frozen_day_keeps_its_findings_and_is_whole_again_once_it_thaws(team, undisturbed):
    folder, config = team.folder, (team.folder / "whogets.yaml").read_text()
    team.configure("aliases: {gender: {Woman: Female}}")
    for table in ("findings", "messages"):
        flip(one(folder, f"store/days/{WITHOUT_LOG}/{table}-*.parquet"))
    night = team.run()
    assert (night.code, night.told(f"{WITHOUT_LOG} cannot be audited again, and has lost its messages")) == (
        1,
        1,
    )
    assert outcome(folder, WITHOUT_LOG)["findings"] == undisturbed.results[WITHOUT_LOG]["findings"]
    assert not list(folder.glob(f"store/days/{WITHOUT_LOG}/tokens-*-*.parquet"))
    (folder / "whogets.yaml").write_text(config)
    assert team.run().code == 0
    assert queried(folder) == undisturbed.results["rows"]
