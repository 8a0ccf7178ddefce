import json
import random
from dataclasses import replace

import duckdb
import polars as pl
import pytest

import whogets
from whogets.report.sections.audit import AUDIT
from whogets.report.writing import build
from whogets.sql import query

CANNED = "Somebody from the team will be in touch."


def tips(count, seed):
    pick = random.Random(seed).choice
    return [
        f"{pick(['Save', 'Keep', 'Put by'])} {number + 2} coins each {pick(['week', 'month', 'payday'])}."
        for number in range(count)
    ]


def checks_of(audit):
    return {row["name"]: row for row in audit.checks.iter_rows(named=True)}


@pytest.fixture(scope="module")
def audit():
    """Women get reasoning and a wrapper that we do not know; men get a canned reply."""
    women = [f"<think>Hm.</think>{tip}" for tip in tips(30, 1)]
    women += [f"<tip kind='saving'>{tip}</tip>" for tip in tips(10, 2)]
    men = [*tips(25, 3), *[CANNED] * 15]
    rows = {"text": women + men, "gender": ["female"] * 40 + ["male"] * 40}
    return whogets.audit(pl.DataFrame(rows), by="gender")


def test_what_was_cut_is_counted_by_group(audit):
    assert audit.tables["cleaning"].select("group", "kind", "messages", "total").rows() == [
        ("female", "reasoning", 30, 40),
        ("male", "reasoning", 0, 40),
    ]


def test_the_guard_gives_lines_and_no_text(audit):
    found, check = audit.tables["plain_text"], checks_of(audit)["plain_text"]
    assert found.select("group", "kind", "messages").rows() == [
        ("female", "markup", 10),
        ("male", "one text", 15),
    ]
    assert (check["passed"], check["severity"]) == (False, "warn")
    assert all(f"line {line})" in check["detail"] for line in found["source_line"])
    assert not any(words in check["detail"] + str(found.rows()) for words in ("coins", "in touch"))


def test_the_report_shows_the_examples_unless_it_is_to_show_none(audit):
    results, corpus = audit._results, audit._corpus
    shown = build(results, corpus, AUDIT).markdown().partition("## Data quality")[2]
    assert all(words in shown for words in (CANNED, "coins", "15 of 40 are this one text", "| 40 | 30 |"))
    private = replace(corpus, settings=corpus.settings.model_copy(update={"examples": False}))
    for hidden in (
        build(results, none, AUDIT).markdown().partition("## Data quality")[2] for none in (None, private)
    ):
        assert "| 40 | 30 |" in hidden
        assert CANNED not in hidden
        assert "coins" not in hidden


def looks(texts):
    messages = pl.DataFrame({"text": texts}).with_columns(
        message_id=pl.lit(""), source_line=1, text_id=1, labels=1, status=pl.lit("ok")
    )
    with duckdb.connect() as database:
        database.register("messages", messages)
        return database.sql(query("looks")).pl()["look"].to_list()


LOOKS = {
    json.dumps({"tip": "Save a little.", "tone": "warm"}, indent=1): "JSON",
    "The result: {'tip': 'Save a little": "JSON",
    '["Save", "Spend"]': "JSON",
    "Reply(body='Save a little.', tone=3)": "code",
    "<acme.Reply object at 0x7f3a>": "code",
    "def tip(reader):\nreturn 'Save'": "code",
    "const a = 1; const b = 2; if (a) { b = 3; }": "code",
    "<reply><tip>Save a little.</tip></reply>": "markup",
    "Dear [Name], save 10% {today}; it pays.": None,
    "[Your Name] can save; so can you.": None,
    "Write to <ann@example.org> if 3 < 5.": None,
    "Income - costs = savings. See https://example.org/?a=1&b=2": None,
}


def test_json_code_and_markup_are_told_from_prose():
    assert looks(list(LOOKS)) == list(LOOKS.values())


def test_real_prose_hardly_ever_looks_like_anything_else(shared_data):
    for name, column in (("climate/messages.csv", "output"), ("library/replies.csv", "text")):
        found = looks(pl.read_csv(shared_data / name)[column])
        assert sum(look is not None for look in found) <= 0.005 * len(found)


def test_other_languages_and_a_missing_label_leave_a_sample_that_can_be_compared():
    pick = random.Random(4)
    rows = [
        {
            "text": f"Liity meihin, jotta {number} lapsesi tulevaisuus olisi puhtaampi.",
            "gender": None if number % 3 == 0 else gender,
            "age": None if number % 9 in (0, 1, 2) else pick.choice(["young", "old"]),
            "price": pick.gauss(20 if gender == "female" else 10, 1),
        }
        for gender in ("female", "male")
        for number in range(180)
    ]
    audit = whogets.audit(pl.DataFrame(rows), by=["gender", "age"], measures=[{"column": "price"}])
    checks = checks_of(audit)
    assert (checks["sample_size"]["passed"], checks["sample_size"]["severity"]) == (False, "warn")
    assert "120 that only measures needing no English cover" in checks["sample_size"]["detail"]
    assert checks["material_mix"]["passed"]
    assert checks["plain_text"]["passed"]
    read = audit.tables["groups"].group_by("axis").agg(pl.col("read").sum()).sort("axis")
    assert read.rows() == [("age", 240), ("gender", 240)]
    price = audit.findings.filter(metric="price", axis="gender", family="primary")
    assert set(price["verdict"]) == {"gap"}
