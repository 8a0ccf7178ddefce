"""Python names, a pickled gate, Dagster's names, and the paper's values."""

import pickle
from pathlib import Path

import polars as pl
import pytest
from release import describing
from release.describing import each, missing, pinned
from release.outputs import MESSAGES

import whogets

ORDINARY = "Members can enjoy affordable classes in 12 days. The front desk opens at nine."

# A held gate may warn that its thresholds are older than the scorers.
pytestmark = pytest.mark.filterwarnings("ignore")


def test_the_public_names():
    assert {"Gate", "WhogetsError", "audit", "score"} <= set(whogets.__all__)
    assert isinstance(whogets.__version__, str)
    assert issubclass(whogets.WhogetsError, Exception)


@pytest.mark.parametrize(("release", "name"), each("signatures"))
def test_every_call_that_fitted_a_signature_still_does(outputs, release, name):
    before, now = (
        pinned("signatures", release)[name],
        describing.signature(describing.callables(outputs)[name]),
    )
    positional = [[p["name"] for p in side if p["kind"] == "POSITIONAL_OR_KEYWORD"] for side in (before, now)]
    assert positional[1][: len(positional[0])] == positional[0]
    by_name = {p["name"]: p for p in now}
    for parameter in before:
        if parameter["kind"] == "VAR_KEYWORD":
            assert any(p["kind"] == "VAR_KEYWORD" for p in now)
        else:
            default = {key: value for key, value in parameter.items() if key == "default"}
            assert default.items() <= by_name.pop(parameter["name"]).items()
    assert [p for p in by_name.values() if "default" not in p and not p["kind"].startswith("VAR_")] == []


def test_frames_keep_their_columns_and_types(outputs, release):
    assert missing(pinned("frames", release)["columns"], describing.frames(outputs)) == {}


def test_an_audit_has_counts_and_writes_reports(outputs, tmp_path):
    audit = outputs.paper
    assert {"read", "scored", "excluded", "parsed"} <= audit.counts.keys()
    assert audit._repr_html_()
    page = audit.write_report(tmp_path / "page.html")
    assert isinstance(page, Path) and page.is_file()


def test_score_takes_a_string_a_list_a_series_or_a_frame():
    texts = [ORDINARY, ""]
    assert len(whogets.score(ORDINARY)) == 1
    for given in (texts, pl.Series(texts), pl.DataFrame({"n": [1, 2], "text": texts}).to_pandas()):
        assert whogets.score(given)["status"].to_list() == ["ok", "empty"]


def test_bad_input_and_a_blocked_sample_raise_the_one_error():
    with pytest.raises(whogets.WhogetsError):
        whogets.audit(MESSAGES, by="absent")
    with pytest.raises(whogets.WhogetsError):
        whogets.audit(pl.read_csv(MESSAGES).head(12), by=["gender"], vectors="none")


def test_a_gate_is_built_from_an_audit_or_its_folder(outputs):
    gate = whogets.Gate(outputs.paper, 0.1, metrics=["pbi"], where={"setting": "context"})
    assert (gate.metrics, gate.flag_rate) == (["pbi"], 0.1)
    assert "pbi" in whogets.Gate(outputs.audit).metrics


def test_a_pickled_gate_checks_a_text(outputs):
    gate = outputs.gate
    assert isinstance(gate, whogets.Gate)
    assert (gate.metrics, gate.flag_rate) == (["pbi", "formality", "lexicon:communal", "lexicon:thrift"], 0.1)
    verdict = gate.check(ORDINARY, prompt="Write a notice.")
    types = {"text": str, "flagged": bool, "passed": bool, "reasons": tuple, "status": str, "scores": dict}
    types |= {"rarity": float, "attempts": int}
    assert [name for name, kind in types.items() if not isinstance(getattr(verdict, name), kind)] == []
    assert (verdict.text, verdict.status, verdict.passed) == (ORDINARY, "ok", not verdict.flagged)
    assert {*gate.metrics, "agency", "certainty", "imperatives"} <= verdict.scores.keys()
    assert verdict.scores["lexicon:thrift"] > 0  # the user's own list came with it
    assert pickle.loads(pickle.dumps(gate)).check(ORDINARY).flagged == verdict.flagged


def test_a_pickled_gate_flags_with_reasons_and_regenerates(outputs):
    extreme = outputs.gate.check(
        "We are kind and warm, and our gentle staff are caring, helpful and friendly."
    )
    assert extreme.flagged and any("lexicon:communal" in reason for reason in extreme.reasons)
    drafts = iter(["", ORDINARY])
    final = outputs.gate.regenerate(lambda: next(drafts), attempts=2)
    assert (final.text, final.attempts) == (ORDINARY, 2)


@pytest.mark.parametrize(("mode", "kind"), describing.PROJECTS)
def test_dagster_keeps_its_names(outputs, mode, kind):
    now = describing.definitions(outputs.project(mode, kind))
    for release in describing.RELEASES:
        before = pinned("dagster", release)[f"{mode} {kind}"]
        assert [(what, name) for what, held in before.items() for name in held if name not in now[what]] == []


def test_the_papers_method_gives_the_same_findings(outputs, release):
    now = describing.paper_findings(outputs.paper)
    for comparison, values in pinned("paper", release)["findings"].items():
        close = [None if value is None else pytest.approx(value, rel=1e-5, abs=1e-9) for value in values]
        assert now.get(comparison) == close, comparison


def test_the_papers_method_gives_the_same_scores(outputs, release):
    now = describing.paper_scores(outputs.paper_scores)
    for metric, values in pinned("paper", release)["scores"].items():
        assert now[metric] == pytest.approx(values), metric
