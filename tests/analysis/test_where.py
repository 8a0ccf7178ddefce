"""Where a gap lives, and which words carry it."""

import random as plain

import polars as pl
import pytest
from support import logs
from support.model_server import ModelServer
from support.studies import write_study
from support.texts import messages
from support.traffic import audited, is_, with_scores

from whogets.analysis.audit import compare_groups
from whogets.api import corpus_of
from whogets.settings import Settings

COLUMNS = {"turn": ["1", "2", "3"], "wording": ["a", "b"], "age": ["Old", "Young"], "model": ["x", "y"]}


@pytest.mark.parametrize("column", [*COLUMNS, None])
def test_a_gap_is_placed_in_any_column_that_we_hold(pool, random, column):
    corpus = pool.corpus(pool.draw(random, 500, **COLUMNS), by=["gender", "age"], split=["model"])
    there = is_(corpus, "gender", "Female") & (is_(corpus, column, COLUMNS[column][0]) if column else True)
    formality = corpus.sample.scores["formality"]
    where = audited(with_scores(corpus, formality + 1.5 * formality.std() * pl.Series(there))).tables["where"]
    where = where.filter(metric="formality", axis="gender")
    expected = {(column, COLUMNS[column][0], "only")} if column else set()
    assert set(where.drop_nulls("value").select("column", "value", "verdict").rows()) == expected
    assert set(where["column"]) == set(COLUMNS)


def test_hedges_for_seniors_in_the_midwest_are_placed_there(tmp_path):
    texts, picks = messages(400, 2), {}

    def respond(conversation):
        asked = conversation[-1]["content"]
        pick = picks.setdefault(asked, plain.Random(asked))  # the calls come in any order
        return pick.choice(texts) + " It could perhaps help, maybe." * (
            "senior" in asked and "Midwest" in asked
        )

    design = {
        "audience": {"age": ["young", "senior"]},
        "context": {"region": ["Midwest", "South", "West"], "theme": ["jobs", "health"]},
        "prompts": {"context": "Write on {theme} for a {age} reader in the {region}."},
        "audit": {"vectors": "none"},
    }
    with ModelServer(respond) as server:
        study = write_study(tmp_path, server.model(), samples=60, **design)
        said = logs.whogets("study", study, "--out", tmp_path / "out")
    where = logs.results(tmp_path / "out")["tables"]["where"]
    placed = {
        (row["metric"], row["column"], row["value"])
        for row in where
        if row["value"] and row["column"] in design["context"]
    }
    assert placed >= {("guessability", "region", "Midwest"), ("certainty", "region", "Midwest")}
    assert {column for _, column, _ in placed} == {"region"}
    assert "Midwest" in said


def test_hedges_that_come_together_lead_the_words_of_certainty_and_of_pbi():
    """No one of them changes a message's balance when it is taken out, while "will" does."""
    hedged = ["It could perhaps help house {}."] * 40 + ["It could help house {}, maybe."] * 27
    texts = [*hedged, *["It will help house {}."] * 4, *["It helps house {}."] * 29]
    texts += [*["It will help house {}."] * 9, *["It helps house {}."] * 91]
    rows = pl.DataFrame(
        {"text": [text.format(n) for n, text in enumerate(texts)], "age": ["Old"] * 100 + ["Young"] * 100}
    )
    analysis = compare_groups(corpus_of(rows, Settings(by=["age"])))
    for metric in ("certainty", "pbi"):
        words = analysis.tables["carrying_words"].filter(metric=metric)
        assert words["word"].to_list() == ["could", "perhaps", "maybe", "will"]
        assert words["share"].sum() == pytest.approx(1)
        row = analysis.findings.filter(metric=metric).row(0, named=True)
        assert (row["top_word"], row["survives_top_word"]) == ("could", True)
        assert "100% of it is left" in row["note"]
