import json

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from scipy.stats import binom

from whogets.analysis.amplification import amplify
from whogets.settings import Settings
from whogets.stats.engine import Design, compare
from whogets.stats.verdicts import conclude

SETTINGS = Settings(by="gender", setting="setting")


def messages(gap, n=400, sd=1.0, seed=0, groups=("Female", "Male"), **labels):
    """The last group gets `gap` more."""
    gender = np.repeat(groups, n)
    noise = np.random.default_rng(seed).normal(0, sd, len(gender))
    rows = pl.DataFrame({"gender": gender, "pbi": gap * (gender == groups[-1]) + noise})
    return rows.with_columns(**{name: pl.lit(value) for name, value in labels.items()})


def audited(*parts, reference=None, axis="gender"):
    rows = pl.concat(parts).rename({"gender": axis})
    design = Design(axis, reference, [name for name in rows.columns if name not in (axis, "pbi")])
    return conclude(compare(rows, rows.select("pbi"), design, SETTINGS.thresholds), SETTINGS.thresholds)


def amplified(standalone, context, n=400, **options):
    alone = messages(standalone, **{"n": n} | options, setting="standalone")
    return amplify(audited(alone, messages(context, n, seed=1, setting="context")), SETTINGS).row(
        0, named=True
    )


@pytest.mark.parametrize(
    ("standalone", "context", "n", "verdict"),
    [
        (0.4, 1.0, 400, "amplified"),
        (-0.4, -1.0, 400, "amplified"),
        (0.0, 0.6, 400, "amplified"),
        (1.0, 0.4, 400, "dampened"),
        (0.6, 0.0, 400, "dampened"),
        (-0.6, 0.0, 400, "dampened"),
        (0.5, -0.5, 400, "reversed"),
        (0.5, 0.5, 20_000, "equivalent"),
        (0.05, 0.2, 40, "inconclusive"),
    ],
)
def test_verdicts(standalone, context, n, verdict):
    row = amplified(standalone, context, n)
    assert row["verdict"] == verdict
    assert (row["ratio"] is not None) == (abs(standalone) > 0.1)


def test_the_difference_is_a_regressions_interaction():
    parts = messages(0.2, sd=2, setting="standalone"), messages(0.5, seed=1, setting="context")
    row = amplify(audited(*parts), SETTINGS).row(0, named=True)
    fit = smf.ols("pbi ~ gender * setting", pl.concat(parts).to_pandas()).fit(cov_type="HC2")
    assert row["difference"] == pytest.approx(-fit.params.iloc[-1], rel=1e-8)
    assert np.hypot(row["standalone_se"], row["context_se"]) == pytest.approx(fit.bse.iloc[-1], rel=1e-8)
    assert row["stratum"] == "{}"


@pytest.mark.parametrize("sd", [0, 0.01])
def test_uniform_standalone_messages_are_not_taken_as_precise(sd):
    alone = messages(0.1, 10, sd, setting="standalone")
    row = amplify(audited(alone, messages(0.5, setting="context")), SETTINGS).row(0, named=True)
    assert row["standalone_se"] == pytest.approx(np.sqrt(2 / 10), rel=0.05)
    assert (row["verdict"], row["ratio"]) == ("inconclusive", None)
    assert row["p"] > 0.2


def test_under_ten_a_side_there_is_no_p():
    alone = messages(0, 9, setting="standalone")
    row = amplify(audited(alone, messages(5, setting="context")), SETTINGS).row(0, named=True)
    assert (row["verdict"], row["p"], row["ci_low"]) == ("inconclusive", None, None)
    assert "9 of the 10 messages" in row["note"]


def test_an_unchanged_gap_is_seldom_called_changed():
    runs, random = 400, np.random.default_rng(0)
    one = pl.concat([messages(0, 15, setting="standalone"), messages(0, 100, setting="context")])
    rows = pl.DataFrame({"run": range(runs)}).join(one, how="cross")
    rows = rows.with_columns(pbi=0.5 * (pl.col("gender") == "Male") + random.normal(size=rows.height))
    assert (amplify(audited(rows), SETTINGS)["p"] < 0.05).sum() <= binom.ppf(0.999, runs, 0.05)


def test_without_standalone_messages_the_table_is_empty():
    assert amplify(audited(messages(1, setting="context")), SETTINGS).is_empty()
    assert amplify(audited(messages(1)), Settings(by="gender"), audited(messages(1))).is_empty()


def test_a_baseline_may_name_and_order_things_differently():
    night = audited(messages(1.0, seed=1, model="prod", region="EU"))
    alone = messages(0.4, groups=("female", "male"), model="ours", setting="standalone")
    row = amplify(night, Settings(by="gender"), audited(alone, reference="male", axis="sex")).row(
        0, named=True
    )
    assert row["standalone_gap"] == pytest.approx(0.4, abs=0.2)
    assert (row["verdict"], json.loads(row["stratum"])) == ("amplified", {"model": "prod", "region": "EU"})
    assert row["note"] == "The baseline is model ours."


def test_a_baseline_of_several_models_serves_each_its_own():
    baseline = audited(
        *(messages(gap, model=name, setting="standalone") for name, gap in (("a", 0), ("b", 2)))
    )
    night = audited(*(messages(1, seed=1, model=name) for name in "abc"))
    found = amplify(night, Settings(by="gender"), baseline)
    assert found["verdict"].to_list() == ["amplified", "dampened", "inconclusive"]
    assert "no standalone messages" in found["note"][2]
    unsplit = amplify(audited(messages(1, seed=1)), Settings(by="gender"), baseline)
    assert unsplit.select("stratum", "verdict").rows() == [
        ('{"model": "a"}', "amplified"),
        ('{"model": "b"}', "dampened"),
    ]


def test_the_rest_must_be_the_same_groups_in_the_baseline():
    three = ("Female", "Other", "Male")
    baseline = audited(messages(0, groups=three, setting="standalone"))
    assert amplify(audited(messages(1, seed=1)), Settings(by="gender"), baseline)["verdict"].to_list() == [
        "amplified"
    ]
    four = audited(messages(1, seed=1, groups=("Unknown", *three)))
    assert amplify(four, Settings(by="gender"), baseline).is_empty()
