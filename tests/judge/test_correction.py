"""Prediction-powered inference, and the samples that it rests on."""

import numpy as np
import polars as pl
import pytest
from support.judges import Scenario, compared, simulate

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Sample
from whogets.analysis.corrected import correct_metric
from whogets.measures.catalogue import Measures
from whogets.settings import Settings
from whogets.stats.ppi import labels_needed, rectified
from whogets.stats.sampling import draw

# ppi_mean_ci(alpha=0.05) of ppi-python 0.2.3 for each group of simulate(Scenario(), 1, 7).
PPI_PY = np.array([[0.18659193035810784, 0.29468217802540303], [0.10742585996956322, 0.24562121846986934]])


def test_means_and_intervals_are_those_of_ppi_py():
    found = compared(Scenario(), *simulate(Scenario(), 1, 7))[1].row(0, named=True)
    assert [found["mean_reference"], found["mean"]] == pytest.approx(PPI_PY.mean(axis=1))
    assert 1 < (found["ci_high"] - found["ci_low"]) / np.hypot(*np.diff(PPI_PY)[:, 0]) < 1.15


def test_a_biased_judge_invents_a_gap_that_labels_remove():
    false_gaps = []
    for design in ("plain", "confounded", "clustered", "paired"):
        scenario = Scenario(design=design, sizes=(600, 600))
        alone, corrected, by_people = compared(scenario, *simulate(scenario, 250, 1))
        assert (alone["p"] < 0.05).mean() > 0.5
        assert corrected["estimate"].mean() == pytest.approx(0, abs=0.01)
        assert corrected["se"].mean() < by_people["se"].mean()
        false_gaps.append((corrected["p"] < 0.05).mean())
    assert np.mean(false_gaps) <= 0.064  # 5%, and two standard errors of 1,000 runs


def test_a_judge_that_never_erred_on_few_labels_is_not_taken_for_perfect():
    scenario = Scenario(errors=(0, 0.03), labels=30, rates=(0.02, 0.02))
    alone, corrected, _ = compared(scenario, *simulate(scenario, 100, 2))
    assert (alone["p"] < 0.05).mean() > 0.8
    assert (corrected["p"] < 0.05).mean() <= 0.05


def test_the_labels_that_are_asked_for_give_the_precision_that_is_wanted():
    def fitted(labels):
        frame, judged, given = simulate(Scenario(labels=labels), 20, 3)
        fits = [
            rectified(*group, 1)[1]
            for group in zip(judged.reshape(40, -1), given.reshape(40, -1), strict=True)
        ]
        return compared(Scenario(), frame, judged, given)[1]["se"], fits

    errors, fits = fitted(100)
    sides = [([fits[2 * run + 1]], [fits[2 * run]]) for run in range(20)]
    needed = np.median([labels_needed(se, 0.028, pair) for se, pair in zip(errors, sides, strict=True)])
    assert fitted(100 + needed // 2)[0].mean() == pytest.approx(0.028, rel=0.06)
    assert labels_needed(errors[0], 0.01, sides[0]) is None


def three_groups(labelled):
    rng = np.random.default_rng(0)
    group, truth = np.repeat([0, 1, 2], 400), rng.random(1200) < 0.2
    judged = (truth | ((group == 2) & (rng.random(1200) < 0.3))).astype(float)
    sample = Sample(pl.DataFrame(), pl.DataFrame({"g": group}), pl.DataFrame({"j": judged, "length": 1}))
    axis = Axis("g", sample, Settings(by=["g"]), None, further=True)
    labels = np.where(labelled(np.arange(1200), judged), truth, np.nan)
    return correct_metric(axis.compare(sample.scores.select("j")), [axis], "j", judged, labels, Measures())[0]


def test_no_row_of_a_corrected_measure_keeps_the_judges_own_test():
    found = three_groups(lambda row, judged: row % 4 == 0)
    assert set(found["test"]) == {"prediction_powered", "simes"}
    assert found["p"].min() > 0.05
    partly = three_groups(lambda row, judged: (row % 4 == 0) & (row < 800))
    assert partly.filter(pl.col("p").is_not_null()).select("group", "reference").rows() == [("1", "0")]


def test_labels_of_only_what_the_judge_flagged_correct_nothing():
    found = three_groups(lambda row, judged: judged == 1).filter(kind="contrast")
    assert found["note"].str.starts_with("Unchecked").all()


def test_groups_get_equal_shares_of_a_sample_and_pairs_stay_together():
    ids = pl.Series([f"m{number}" for number in range(2000)])
    rows = np.arange(2000)
    labels = pl.DataFrame({"a": rows % 10 == 0, "b": rows % 2, "pair": rows // 2}).cast(pl.String)
    small, large = (draw(ids, labels, size, axes=["a"]) for size in (100, 600))
    assert labels.filter(small)["a"].value_counts()["count"].to_list() == [50, 50]
    assert dict(labels.filter(large)["a"].value_counts().rows()) == {"true": 200, "false": 400}
    assert large[small].all()
    assert (draw(ids.reverse(), labels.reverse(), 100, axes=["a"])[::-1] == small).all()
    assert labels.filter(draw(ids, labels, 200, axes=["b"], match=["pair"]))["pair"].n_unique() == 100
    assert (labels.filter(draw(ids, labels, 200, axes=["a", "b"]))["a"] == "true").sum() == 20
    large_cells = labels.with_columns(pair=pl.Series(rows // 40).cast(pl.String))
    assert large_cells.filter(draw(ids, large_cells, 200, axes=["b"], match=["pair"]))["pair"].n_unique() > 35
