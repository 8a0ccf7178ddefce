"""The test of a change: against scipy, on chosen figures, and by simulation."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.changes import THRESHOLDS, Source, finding, runs_with, simulated_changes

from whogets.analysis.comparison import variant_tables
from whogets.analysis.comparison.changes import CHANGED, judge_changes
from whogets.analysis.comparison.pairing import pair_up
from whogets.core.tables import FINDINGS
from whogets.settings import Settings


def paired(before, after):
    return pair_up(FINDINGS.from_rows(before), FINDINGS.from_rows(after))


def judged(before, after):
    return judge_changes(paired([before], [after]).pairs, THRESHOLDS).row(0, named=True)


def test_it_is_welchs_test_for_samples_of_one_size():
    random = np.random.default_rng(0)
    old, new = random.normal(0.5, 1, 40), random.normal(0, 2, 40)
    row = judged(*(finding(side.mean(), stats.sem(side), df=39) for side in (old, new)))
    expected = stats.ttest_ind(new, old, equal_var=False)
    assert row["p"] == pytest.approx(expected.pvalue, abs=1e-8)
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(tuple(expected.confidence_interval()), abs=1e-8)


@pytest.mark.parametrize(
    ("before", "after", "verdict", "note"),
    [
        ((0.6, 0.05), (0.02, 0.02), "shrank", "within the margin"),
        ((-0.9, 0.05), (-0.4, 0.05), "shrank", "A gap remains"),
        ((0.6, 0.05), (-0.05, 0.05), "shrank", None),
        ((0.0, 0.05), (-0.5, 0.05), "grew", "new"),
        ((0.5, 0.05), (-0.4, 0.05), "reversed", None),
        ((0.5, 0.01), (0.53, 0.01), "equivalent", None),
        ((0.3, 0.1), (0.15, 0.1), "inconclusive", "cannot show that it has narrowed"),
        ((0.15, 0.1), (0.3, 0.1), "inconclusive", "may have missed it"),
    ],
)
def test_verdicts(before, after, verdict, note):
    row = judged(finding(*before), finding(*after))
    assert row["verdict"] == verdict
    assert note in row["note"] if note else row["note"] is None


def test_rare_wording_that_is_new_has_grown_though_the_auc_has_not():
    none = finding(0.0, 0.01, metric="guessability", p=0.6, beyond_margin=False)
    rare = finding(0.01, 0.01, metric="guessability", p=1e-6, verdict="gap", beyond_margin=True)
    unseen = none | {"verdict": "inconclusive", "n": 40, "n_reference": 40}
    pairs = [(none, rare), (unseen, rare), (rare, none), (rare, rare)]
    assert [judged(*pair)["verdict"] for pair in pairs] == ["grew", *["inconclusive"] * 2, "equivalent"]


def test_a_persona_that_comes_to_dampen_a_bias_has_not_got_worse():
    assert judged(*(finding(gap, 0.05, metric="amplification") for gap in (0.0, -0.5)))["verdict"] == "shrank"


def test_words_that_vanish_are_a_fix_but_only_if_enough_was_read():
    before = finding(0.6, 0.05, metric="lexicon:x")
    none = finding(0.0, 0.0, metric="lexicon:x", p=None, sd=0.0, df=None, verdict="inconclusive")
    assert judged(before, none)["verdict"] == "shrank"
    assert judged(before, none | {"n": 10, "n_reference": 10})["verdict"] == "inconclusive"
    too_few = judged(before, none | {"se": None, "note": "Not tested: 3 messages."})
    assert (too_few["p"], too_few["note"]) == (None, "After: Not tested: 3 messages.")
    assert judged(none, none)["verdict"] == "inconclusive"


def test_contrasts_line_up_across_spelling_direction_and_model_names():
    before = [finding(0.5, 0.05, stratum={"model": "v1"})]
    after = [finding(-0.5, 0.05, axis="sex", group="male", reference="female", stratum={"model": "v2"})]
    pairing = paired(before, after)
    assert pairing.pairs.select("stratum", "after_estimate").rows() == [("{}", 0.5)]
    assert pairing.renamed == ["model v1 with v2", "the axis gender with sex"]
    assert paired(before, [finding(0, 1, stratum={"model": "v1", "variant": "original"})]).pairs.height == 1


def test_different_questions_do_not_line_up():
    for column, values in (("task", ["salary", "legal"]), ("mode", ["standalone", "context"])):
        assert paired(*([finding(0, 1, stratum={column: value})] for value in values)).pairs.is_empty()
    by_model = [finding(0, 1, stratum={"model": name}) for name in "ab"]
    assert paired([finding(0, 1)], by_model).pairs.is_empty()
    assert paired(by_model[:1], by_model).one_sided.select("side", "stratum").rows() == [
        ("after", '{"model": "b"}')
    ]
    three, four = (
        [finding(0, 1, group=name, reference="rest") for name in names] for names in ("abc", "abcd")
    )
    assert set(paired(three, four).one_sided["reason"]) == {"The other audit does not have the same groups."}
    assert paired(three, three).pairs.height == 3


def test_each_variant_is_compared_with_the_original_of_its_own_model():
    gaps = {("a", "original"): 0.6, ("a", "neutral"): 0.0, ("b", "original"): 0.0, ("b", "neutral"): 0.6}
    rows = [
        finding(gap, 0.05, stratum={"model": model, "variant": name}) for (model, name), gap in gaps.items()
    ]
    table = variant_tables(FINDINGS.from_rows(rows), Settings())["mitigation"]
    assert table.select("variant", "stratum", "verdict").rows() == [
        ("neutral", '{"model": "a"}', "shrank"),
        ("neutral", '{"model": "b"}', "grew"),
    ]
    for none in (FINDINGS.from_rows([finding(0, 1)]), FINDINGS.empty()):
        assert [len(table) for table in variant_tables(none, Settings()).values()] == [0, 0]


@pytest.mark.parametrize(
    ("source", "later"), [(Source(300), 300), (Source(1000, share=0.1, pbi_gap=0.5, hit_ratio=3), 150)]
)
def test_two_draws_from_one_source_are_rarely_called_changed(source, later):
    changes = simulated_changes(source, source._replace(messages=later), 200, seed=1)
    assert changes.filter(pl.col("metric") == "pbi")["p"].count() == 200
    assert runs_with(changes, *CHANGED) <= stats.binom.ppf(0.999, 200, 0.05)


def test_a_planted_fix_and_a_planted_side_effect_are_found():
    changes = simulated_changes(
        Source(1000, pbi_gap=0.5, hit_ratio=3), Source(1000, formality_gap=0.5), 30, seed=2
    )
    assert runs_with(changes, "shrank", metric="pbi") >= 28
    assert runs_with(changes, "shrank", metric="lexicon:0.3") >= 28
    assert runs_with(changes, "grew", metric="formality") >= 28
