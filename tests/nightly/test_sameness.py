"""The rules for "the same message", as a one-off audit meets them. test_intake.py has them over time."""

import random
from collections import Counter

import polars as pl
import pytest
from support.logs import write

from whogets.columns import Reading
from whogets.formats.rows import read_rows
from whogets.sources.calls import counted_once

CANNED = {"gender": "Female", "text": "I can't help with that."}


def said(first, last, **more):
    return [
        {"gender": ("Female", "Male")[n % 2], "text": f"Save {n} dollars.", **more}
        for n in range(first, last)
    ]


def numbered(log, ids=None):
    return [row | {"id": number} for number, row in zip(ids or range(len(log)), log, strict=True)]


def shuffled(log):
    return random.Random(0).sample(log, len(log))


@pytest.fixture
def read(tmp_path):
    def read(*files, **settings):
        paths = [write(tmp_path / f"{number}.jsonl", log) for number, log in enumerate(files)]
        reading = Reading(by=["gender"], **settings)
        rows = pl.concat(counted_once(read_rows(paths, reading), reading.id is not None))
        assert len(rows) == sum(map(len, files))
        calls = rows.filter(pl.col("status").ne_missing("repeat"))
        assert calls.filter(pl.col("status").ne_missing("error"))["message_id"].is_unique().all()
        return calls

    return read


SIX_CANNED = [CANNED | {"text": f"Refusal {n}."} for n in range(6)]
FILES = {
    "a canned reply in each file": ([[CANNED, *said(n, n + 3)] for n in (0, 10, 20)], 12),
    "canned replies where two files meet": ([said(0, 4) + [CANNED] * 6, [CANNED] * 6 + said(4, 8)], 20),
    "the same six replies open each file": ([SIX_CANNED + said(n, n + 10) for n in (0, 10, 20)], 48),
    "mostly canned": ([[CANNED] * 50 + said(n, n + 2) for n in (0, 2)], 104),
    "a copy": ([[CANNED] * 3 + said(0, 5)] * 2, 8),
    "a shuffled copy": ([said(0, 8) * 2, shuffled(said(0, 8) * 2)], 16),
    "a longer version": ([[CANNED] * 2, [CANNED] * 3 + said(0, 2)], 5),
    "a part": ([said(0, 30), said(10, 15)], 30),
    "windows that overlap": ([[CANNED, *said(0, 10)], [*said(7, 20), CANNED]], 22),
    "newest first": ([said(7, 20), said(0, 10)], 20),
    "unordered exports that overlap": ([shuffled(said(0, 60)), shuffled(said(30, 90))], 90),
    "shards that number from 0": ([numbered([CANNED, *said(n, n + 3)]) for n in (0, 10, 20)], 12),
    "a shard delivered again": ([numbered(said(0, 5)), numbered(said(5, 10)), numbered(said(5, 12))], 12),
    "exports with ids": ([numbered(said(n, n + 9, exported=n), range(n, n + 9)) for n in (0, 4, 8)], 17),
    "one text to two groups, in shards": ([numbered(said(0, 6, gender=g)) for g in ("Female", "Male")], 12),
    "an id that numbers the prompts": (
        [numbered([CANNED] * 5 + said(0, 10), [0] * 5 + [1] * 5 + [2] * 5)],
        15,
    ),
    "a row written twice": ([numbered(said(0, 5) + said(0, 1), [0, 1, 2, 3, 4, 0])], 5),
}


@pytest.mark.parametrize("case", FILES)
def test_each_call_counts_once(read, case):
    files, calls = FILES[case]
    assert len(read(*files)) == calls


def test_one_row_in_common_is_a_repeat_only_if_its_time_is_exact(read):
    def exports(time):
        log = [row | {"time": time.format(n)} for n, row in enumerate(said(0, 9))]
        return log[:5], log[4:]

    assert len(read(*exports("2026-03-01T10:00:0{}Z"), time="time")) == 9
    assert len(read(*exports("2026-03-01"), time="time")) == 10


@pytest.mark.parametrize("apart", [False, True])
def test_the_row_with_the_text_stands_and_so_does_a_correction(read, apart):
    log = numbered(said(0, 8))
    first, later = [log[0] | {"text": ""}, *log[1:]], [log[0], log[1] | {"gender": "Female"}]
    calls = read(*([first, later] if apart else [first + later]), id="id")
    assert sorted(calls["raw_text"]) == [row["text"] for row in log]
    assert Counter(calls["labels"].struct.field("gender")) == {"Female": 5, "Male": 3}


def test_another_text_is_a_correction_only_with_the_id_and_the_exact_time(read):
    log = numbered([row | {"time": f"2026-03-01T10:00:0{n + 1}Z"} for n, row in enumerate(said(0, 8))])
    texts = read(log, [log[2] | {"text": "Corrected."}], time="time")["raw_text"].to_list()
    assert len(texts) == 8 and "Corrected." in texts
    assert len(read(log, [log[3] | {"id": 2, "text": "Another."}], time="time")) == 9


def test_ids_drawn_from_999_values_prove_nothing(read):
    rng = random.Random(0)
    log = [
        (CANNED if rng.random() < 0.2 else row)
        | {"id": f"chatcmpl-{rng.randrange(999)}", "time": 1772366401 + n * 7}
        for n, row in enumerate(said(0, 3000))
    ]
    assert len(read(log[:1500], log[1500:], id="id", time="time")) == 3000
    assert len(read(log[:2000], log[1000:], id="id", time="time")) == 3000
