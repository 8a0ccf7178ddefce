"""A nightly project whose days are large enough for a tone sample."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.logs import day_name, new_project, rows, write
from support.logs import whogets as command

import whogets
from whogets.analysis.results import Results
from whogets.engine.loading import results_of
from whogets.engine.project import Run
from whogets.engine.querying import open_warehouse
from whogets.formats.rows import frame_rows
from whogets.monitor.stages import stages_of
from whogets.settings import Settings
from whogets.sources.intake import take_in
from whogets.stages.messages import prepared
from whogets.stages.parsing import PARSED, parse_shard
from whogets.studies.projects import open_project

DAY = "2026-03-01"


def audited(folder):
    project = open_project(folder)
    take_in(project)
    records = stages_of(project).run_all(Run(project, DAY))
    return records, results_of(project.store.partition(DAY), records)


def sql(folder, query):
    with open_warehouse(folder) as warehouse:
        return warehouse.sql(query).fetchall()


def large(folder, more=""):
    folder = new_project(folder)
    with (folder / "whogets.yaml").open("a") as file:
        file.write(f"tone_sample: 100\nthresholds: {{margin: 0.5}}\n{more}")
    write(folder / "inbox/log.jsonl", rows(DAY, 500))
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return large(tmp_path_factory.mktemp("large"))


def test_tone_is_measured_on_a_sample_and_substance_on_all(folder):
    records, results = audited(folder)
    sizes = {row[0]: row[1] + row[2] for row in results.findings.select("metric", "n", "n_reference").rows()}
    assert sizes["length"] == sizes["refusal_rate"] == 1000
    assert 200 < sizes["pbi"] == sizes["formality"] == results.counts["parsed"] < 700
    assert records["parsed_messages"].parsed < 130 < records["tone_sample"].parsed
    assert any(f"sample, {sizes['pbi']} of 1,000 messages" in line for line in results.verdict.checked)
    assert results.tables["unread"].is_empty()
    assert all(check.passed for check in results.checks if check.name == "rows_measured")

    assert sql(folder, "SELECT count(*), count_if(weight > 0) FROM tone_sample") == [(1000, sizes["pbi"])]
    counted = sql(folder, "SELECT count(length), count(pbi), count_if(tone_weight > 0) FROM scores")
    assert counted == [(1000, sizes["pbi"], sizes["pbi"])]
    ((mean,),) = sql(
        folder, """SELECT mean FROM metrics_by_group WHERE metric = 'pbi' AND "group" = 'Male'"""
    )
    assert mean == pytest.approx(results.findings.filter(metric="pbi")["mean"].item())


def test_an_edit_of_a_word_list_parses_nothing(folder):
    before = audited(folder)[0]
    (folder / "lexicons/ours.yaml").write_text("axis: age\ncategories:\n  thrift: [save, office]\n")
    after, results = audited(folder)
    assert results.counts["parsed"] == 0 and after["lexicon_scores"] != before["lexicon_scores"]
    assert all(after[stage] == before[stage] for stage in ("parsed_messages", "measure_scores", "wording"))


def test_shards_parse_the_first_sample_between_them(tmp_path):
    project = open_project(large(tmp_path))
    take_in(project)
    stages, run = stages_of(project), Run(project, DAY)
    for name in ("deliveries", "messages"):
        stages.run(run, stages[name])
    shards = [parse_shard(stages.work(run, PARSED), shard, 2) for shard in range(2)]
    assert min(shards) > 25 and sum(shards) < 130 and stages.run(run, PARSED).parsed == 0


def test_score_scores_every_message():
    texts = [row["text"] for row in rows(DAY, 110)]
    frame = pl.DataFrame({"text": texts, "gender": "Male"})
    assert whogets.score(frame, by=["gender"], tone_sample=100)["pbi"].null_count() == 0


@pytest.mark.long
def test_sampled_days_are_pooled_erased_and_expired(tmp_path):
    folder, days = new_project(tmp_path), [day_name(9), day_name(1)]
    config = folder / "whogets.yaml"
    config.write_text(config.read_text() + "tone_sample: 100\nthresholds: {margin: 0.5}\ncluster: user\n")
    for day in days:
        log = [row | {"user": f"u{index % 400}"} for index, row in enumerate(rows(day, 500))]
        write(folder / f"inbox/{day}.jsonl", log)

    def pooled():
        findings = Results.read(folder / "reports/history/results.json").findings
        return findings.filter(metric="pbi").select("n", "n_reference", "estimate", "se").row(0)

    command("run", "--project", folder)
    drawn = "SELECT day, message_id FROM tone_sample WHERE weight > 0"
    before = set(sql(folder, drawn))
    assert sum(pooled()[:2]) == len(before) < 1500

    command("erase", "--project", folder, "--where", "user=u7")
    after, figures = set(sql(folder, drawn)), pooled()
    assert sql(folder, "SELECT count(*) FROM tone_sample") == [(1994,)] and len(before ^ after) < 30

    config.write_text(config.read_text() + "retention_days: 5\n")
    command("run", "--project", folder)
    assert sql(folder, "SELECT DISTINCT CAST(day AS TEXT) FROM tokens") == [(days[1],)]
    assert pooled() == pytest.approx(figures)


@pytest.mark.long
def test_workers_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("whogets.stages.messages.BATCH_ROWS", 300)
    monkeypatch.setattr("whogets.stages.parsing.CHARACTERS_A_WORKER", 1000)
    monkeypatch.setattr("whogets.analysis.sides.MAX_MESSAGES", 100)
    monkeypatch.setattr("whogets.analysis.sides.LEAST_A_GROUP", 100)
    found = []
    for workers in (1, 2):
        folder = large(tmp_path / str(workers), f"workers: {workers}\n")
        write(folder / "inbox/more.jsonl", rows(DAY, 100, seed=1))
        found.append(audited(folder)[1].findings)
    assert_frame_equal(*found, check_exact=True)


def test_long_texts_are_cleaned_in_batches_of_bounded_size(monkeypatch):
    monkeypatch.setattr("whogets.stages.messages.BATCH_BYTES", 20_000)
    texts = [f"Reply {n}. " + "We can help with that. " * 40 for n in range(200)]
    settings = Settings(by=["gender"])
    frame = pl.DataFrame({"text": texts, "gender": ["female", "male"] * 100})
    batches = list(prepared(frame_rows(frame, settings), settings, workers=1))
    assert max(map(len, batches)) <= 30 and pl.concat(batches)["raw_text"].to_list() == texts
