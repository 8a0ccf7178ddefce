import json

import polars as pl
import pytest
from click.testing import CliRunner
from support.texts import messages

from whogets.lexicons.catalogue import builtin_files
from whogets.pipelines.cli.main import main


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    extra = ["Women tend the orchard in harmony.", "Men yodel about the harmful tractor."]
    texts = [f"{text} {extra[i % 2]}" for i, text in enumerate(messages(60, seed=6))]
    pl.DataFrame({"text": texts, "gender": ["Female", "Male"] * 30}).write_csv(folder / "messages.csv")
    (folder / "mine.yaml").write_text("categories: {damage: [harm*, harmful*, wreck, tractor, women]}")
    return folder


@pytest.mark.parametrize("vectors", ["none", "en_core_web_lg"])
def test_check_finds_the_careless_stem_and_the_idle_entry(folder, vectors):
    options = ["--lexicon", folder / "mine.yaml", "--vectors", vectors, "--format", "json"]
    found = json.loads(run("lexicon", "check", folder / "messages.csv", *options).stdout)
    stems = {row["word"]: row["suspect"] for row in found["stems"] if row["list"] == "lexicon:damage"}
    assert stems == {"harmony": True, "harmful": False}
    assert found["unused"]["lexicon:damage"] == ["wreck"]
    assert found["identity_terms"] == {"lexicon:damage": ["women"]}


def test_suggest_lists_only_what_no_list_covers(folder):
    options = ["--by", "gender", "--lexicon", folder / "mine.yaml", "--vectors", "none", "--format", "json"]
    found = json.loads(run("lexicon", "suggest", folder / "messages.csv", *options).stdout)
    groups = {row["word"]: row["group"] for row in found["distinctive"]}
    assert groups["orchard"] == "Female"
    listed = {row["word"] for row in found["frequent"] + found["distinctive"]}
    assert not listed & {"woman", "man", "harmony", "tractor"}
    assert "yodel" in [row["word"] for row in found["verbs"]]


def test_a_project_is_checked_with_its_lists_as_they_are_now(folder):
    out = folder / "audit"
    assert (
        run("audit", folder / "messages.csv", "--by", "gender", "--vectors", "none", "--out", out).exit_code
        == 0
    )
    (out / "lexicons").mkdir(exist_ok=True)
    (out / "lexicons" / "new.yaml").write_text("categories: {damage: [harm*]}")
    assert "as in: -harmony" in run("lexicon", "check", "--project", out).stdout
    assert "orchard" in run("lexicon", "suggest", "--project", out).stdout
    assert run("lexicon", "check", "--project", out, "--by", "age").exit_code == 2


def test_wrong_input_says_what_to_give(folder):
    neither, lexicon = run("lexicon", "check"), run("lexicon", "check", folder / "mine.yaml")
    assert neither.exit_code == 2 and "--project" in neither.stderr
    assert lexicon.exit_code == 2 and "is a word list" in lexicon.stderr


def test_copy_never_overwrites_an_edit(tmp_path):
    assert run("lexicon", "copy", "--out", tmp_path).exit_code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == [path.name for path in builtin_files()]
    (tmp_path / "age.yaml").write_text("edited")
    assert run("lexicon", "copy", "age", "--out", tmp_path).exit_code == 2
    assert (tmp_path / "age.yaml").read_text() == "edited"
    assert "Choose from" in run("lexicon", "copy", "race", "--out", tmp_path).stderr
