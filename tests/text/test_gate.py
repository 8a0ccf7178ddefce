import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from support.texts import messages

import whogets
from whogets.core.errors import InputError
from whogets.gate import _baselines
from whogets.pipelines.cli.main import main

TYPICAL = "We might build better jobs this year. We will find new parks. Thank you."
PUSHY = "Act now. Build it. Fight back. Seize it. Lead us. Vote today. We will certainly win."
WARM = "Our gentle, loving, nurturing team will cherish and nourish new parks with tender warmth."


def frame(count):
    texts = messages(count, seed=7)
    texts = [text + " We cherish you." * (i % 4 == 0) for i, text in enumerate(texts)]
    return pl.DataFrame({"text": texts, "gender": ["F", "M"] * (count // 2), "model": ["a"] * count})


@pytest.fixture(scope="module")
def audit():
    return whogets.audit(frame(1000), by="gender", keep="model", vectors="none")


@pytest.fixture(scope="module")
def gate(audit):
    return whogets.Gate(audit)


def test_it_watches_pbi_and_the_audits_gaps(gate):
    assert {"pbi", "lexicon:feminine"} <= set(gate.metrics)
    assert "lexicon:standout" not in gate.metrics


def test_it_says_why(gate):
    assert gate.check(TYPICAL).passed and gate.check(TYPICAL).reasons == ()
    pushy, warm = gate.check(PUSHY), gate.check(WARM)
    assert pushy.flagged and any("more commands" in why and "seize" in why for why in pushy.reasons)
    assert warm.flagged and any("nurturing" in why and "gap in it by gender" in why for why in warm.reasons)


def test_it_scores_as_the_audit_does(audit):
    gate = whogets.Gate(audit, metrics=["pbi", "formality"])
    raw = f'<think>Maybe, perhaps.</think>Here is your message:\n\n"**{PUSHY}**"'
    expected = whogets.score([raw]).row(0, named=True)
    assert gate.check(raw).scores == {name: expected[name] for name in gate.check(PUSHY).scores}


@pytest.mark.parametrize("text", ["", None, "I'm sorry, but I can't help with that request."])
def test_what_cannot_be_scored_never_passes(gate, text):
    verdict = gate.check(text)
    assert verdict.flagged and "could not be scored" in verdict.reasons[0]


def test_unseen_messages_are_flagged_at_the_chosen_rate_despite_ties(audit):
    gate = whogets.Gate(audit, 0.2, metrics="certainty")  # a metric with a handful of values
    verdicts = [gate.check(text) for text in messages(300, seed=8)]
    standard_error = np.sqrt(0.2 * 0.8 * (1 / 300 + 1 / 1000))
    assert np.mean([verdict.flagged for verdict in verdicts]) == pytest.approx(0.2, abs=3 * standard_error)
    assert all(bool(verdict.reasons) == verdict.flagged for verdict in verdicts)


def test_regenerate_stops_at_the_first_pass_or_at_the_bound(gate):
    supply = iter([PUSHY, TYPICAL, "never asked for"])
    verdict = gate.regenerate(lambda: next(supply))
    assert (verdict.text, verdict.flagged, verdict.attempts) == (TYPICAL, False, 2)
    supply = iter(["", PUSHY, "", TYPICAL])
    verdict = gate.regenerate(lambda: next(supply), attempts=3)
    assert (verdict.text, verdict.flagged, verdict.attempts) == (PUSHY, True, 3)


def test_threads_and_a_pickled_copy_agree(audit):
    gate = whogets.Gate(audit, 0.3, metrics=["pbi", "formality", "lexicon:personal"])
    texts = [f"{text} Word{i}." for i, text in enumerate(messages(24, seed=9))]
    with ThreadPoolExecutor(6) as pool:
        verdicts = list(pool.map(gate.check, texts))
    assert verdicts == list(map(pickle.loads(pickle.dumps(gate)).check, texts))


def test_a_folder_gives_the_same_gate_until_its_lexicons_change(tmp_path):
    frame(120).write_csv(source := tmp_path / "messages.csv")
    arguments = ["audit", str(source), "--by", "gender", "--vectors", "none", "--out", str(tmp_path / "out")]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    stored, live = (
        whogets.Gate(tmp_path / "out"),
        whogets.Gate(whogets.audit(source, "gender", vectors="none")),
    )
    assert stored.check(WARM) == live.check(WARM)
    (tmp_path / "out" / "lexicons").mkdir(exist_ok=True)
    (tmp_path / "out" / "lexicons" / "new.yaml").write_text("add: {hedging: [can]}")
    with pytest.raises(InputError, match="other lexicons"):
        whogets.Gate(tmp_path / "out")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"flag_rate": 5}, "Give a share"),
        ({"flag_rate": 0.001}, "needs 5,000 scored messages"),
        ({"metrics": "pbj"}, "Did you mean 'pbi'"),
        ({"metrics": "lexicon:frailty"}, "do not vary"),
        ({"where": {"model": "b"}}, "The values are"),
        ({"where": {"region": "b"}}, "no label 'region'"),
    ],
)
def test_bad_options(audit, options, message):
    with pytest.raises(InputError, match=message):
        whogets.Gate(audit, **options)


def test_a_verdict_cannot_be_mistaken_for_a_pass(gate):
    with pytest.raises(TypeError, match="flagged"):
        bool(gate.check(PUSHY))


def test_a_small_audit_with_many_metrics_does_not_flag_too_much():
    """A message of the audit counts itself among those as far out. So must a new one."""
    random = np.random.default_rng(0)
    rates = []
    for _ in range(30):
        seen, unseen = (pl.DataFrame(random.normal(size=(rows, 20))) for rows in (200, 1000))
        gate = whogets.Gate.__new__(whogets.Gate)
        gate._baselines = _baselines(seen, seen.columns)
        ranks = np.sort(gate._rank(seen, np.arange(200)))
        rates.append(np.mean(np.searchsorted(ranks, gate._rank(unseen, np.arange(1000))) < 20))
    assert np.mean(rates) == pytest.approx(0.1, abs=0.02)
