import polars as pl
import pytest
from support.logs import rows

from whogets.engine.config import Config
from whogets.engine.project import Project, Run
from whogets.engine.stage import Stages
from whogets.formats.rows import frame_rows
from whogets.stages import parsing
from whogets.stages.messages import given_messages, prepared

DAY = "2026-03-01"
LOG = rows(DAY, 100)


def stored(folder, log, **config):
    run = Run(Project(folder, Config(by=["gender"], day=DAY, **config)), DAY)
    settings = run.project.settings
    messages = given_messages(prepared(frame_rows(pl.DataFrame(log), settings), settings), [], log)
    stages = Stages([messages, parsing.PARSED])
    stages.run(run, messages)
    return run, stages


def parse(run, stages):
    return stages.run(run, parsing.PARSED)


def tokens(run, record):
    return run.partition.scan(record, "tokens").sort("text_id", "position").collect()


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    run, stages = stored(tmp_path_factory.mktemp("plain"), LOG, workers=1)
    return tokens(run, parse(run, stages))


def test_several_processes_give_the_tokens_of_one(tmp_path, plain, monkeypatch):
    monkeypatch.setattr(parsing, "CHUNK_CHARACTERS", 3000)
    monkeypatch.setattr(parsing, "CHARACTERS_A_WORKER", 1000)
    run, stages = stored(tmp_path, LOG, workers=2)
    record = parse(run, stages)
    assert len(record.files["tokens"]) > 2
    assert tokens(run, record).equals(plain)


def test_saved_chunks_are_not_parsed_again_and_one_saved_twice_counts_once(tmp_path, plain):
    run, stages = stored(tmp_path, LOG)
    done = parsing.parse_shard(stages.work(run, parsing.PARSED), 0, 3)
    (chunk,) = run.partition.folder.glob("tokens-*")
    chunk.with_stem(chunk.stem + "0").write_bytes(chunk.read_bytes())
    record = parse(run, stages)
    assert 0 < done < 200 and record.parsed == 200 - done
    assert tokens(run, record).equals(plain)


def test_texts_that_left_the_input_leave_the_tokens(tmp_path):
    parse(*stored(tmp_path, LOG))
    run, stages = stored(tmp_path, LOG[:5])
    record = parse(run, stages)
    assert record.parsed == 0
    assert tokens(run, record)["text_id"].n_unique() == 5
