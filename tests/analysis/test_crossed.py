"""Gaps that hide in a crossing of two axes, beside a heavy customer, in a tiny group, or past a cap."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.traffic import audited, nightly, quotes, without_texts

from whogets.analysis.audit import primary_findings
from whogets.report.failing import failing_findings
from whogets.report.ranking import stories

APR = "amount:percent:apr"
BOTH = {"by": ["gender", "age"]}


def cells(pool, random, shifts, each=200):
    """`shifts` are in SD, for young women, young men, old women and old men."""
    ages = pl.Series("age", ["young", "young", "old", "old"] * each)
    return pool.draw(random, 2 * each).with_columns(
        ages, quotes(random.normal(15 + 2 * np.tile(shifts, each), 2))
    )


def audit(pool, draws, **settings):
    return audited(without_texts(pool.corpus(draws, **settings)))


def failing(results):
    return failing_findings(results, "gap").filter(metric=APR).select("axis", "group").rows()


def test_a_gap_that_only_the_crossing_shows_differs_and_is_one_story(pool, random):
    results = audit(pool, cells(pool, random, (1, 0, 0, 1)), **BOTH)
    assert results.verdict.state == "differs"
    assert [axis for axis, _ in failing(results)] == ["gender × age"] * 4
    (story,) = (one for one in stories(results) if one.lead.metric == APR)
    assert len(story.companions) == 3


def test_the_crossed_part_is_a_regressions_residual(pool, random):
    draws = cells(pool, random, (0, 0, 1, 0)).filter(random.random(800) < np.tile([0.4, 1, 0.7, 0.9], 200))
    results, rates = audit(pool, draws, **BOTH), draws["added"].str.extract(r"([\d.]+)%").cast(pl.Float64)
    assert [group for axis, group in failing(results) if "×" in axis] == ["Female × old"]
    women, old = (draws["gender"] == "Female").to_numpy(), (draws["age"] == "old").to_numpy()
    design = np.column_stack([np.ones(len(old)), women, old])
    left = rates.to_numpy() - design @ np.linalg.lstsq(design, rates.to_numpy())[0]
    row = results.findings.filter(metric=APR, group="Female × old")
    assert row["crossed"].item() == pytest.approx(left[women & old].mean() - left[~(women & old)].mean())


def test_gaps_along_the_axes_are_not_told_again_for_each_cell(pool, random):
    results = audit(pool, cells(pool, random, (1, 0, 2, 1)), **BOTH)
    assert failing(results) == [("gender", "Male"), ("age", "young")]


def test_clear_does_not_need_every_cell_and_says_so(pool, random):
    results = audit(pool, cells(pool, random, (0, 0, 0, 0), 50), **BOTH, thresholds={"margin": 0.45})
    assert results.findings.filter(kind="intersection", family="primary").is_empty()
    assert "every intersection of gender × age" in " ".join(results.verdict.not_checked)


def test_one_cell_among_more_than_64_is_found(pool, random):
    draws = pool.draw(random, 1500, age=list("abcdefghi"), town=list("stuvwxyz"))
    odd = ((draws["age"] == "c") & (draws["town"] == "x")).to_numpy()
    found = primary_findings(
        without_texts(
            pool.corpus(draws.with_columns(quotes(random.normal(15 + 4 * odd, 2))), by=["age", "town"])
        )
    )
    assert found.filter(kind="intersection", family="primary")["group"].to_list() == ["c × x"]


@pytest.mark.parametrize(("shifts", "axis"), [((1, 0, 0, 1), "gender × age"), ((1, 0, 1, 0), "gender")])
def test_one_change_is_one_alert(pool, random, shifts, axis):
    nights = (
        cells(pool, random, np.multiply(shifts, day >= 5), 100).with_columns(day=day) for day in range(12)
    )
    draws = pl.concat(nights).with_columns(user=np.arange(4800) % 600)
    alerts = nightly(without_texts(pool.corpus(draws, split=["day"], cluster="user", **BOTH)), 12)[1]
    assert [(one.metric, one.axis, one.since) for one in alerts] == [(APR, axis, "5")]


def beside_a_heavy_customer(pool, random, points):
    user = np.concatenate([np.repeat(np.arange(60), 2), np.full(280, 1)])
    women = user % 2 == 0
    rates = np.linspace(21, 29, 60)[user * 7 % 60] + random.normal(points * women, 1)
    gender = pl.Series("gender", np.where(women, "Female", "Male"))
    return pool.draw(random, 200).with_columns(gender, quotes(rates), user=user)


def test_a_gap_beside_a_heavy_customer_is_found_and_alerts(pool, random):
    draws = pl.concat(
        beside_a_heavy_customer(pool, random, 5 * (day >= 5)).with_columns(day=day) for day in range(10)
    )
    found, alerts = nightly(without_texts(pool.corpus(draws, split=["day"], cluster="user")), 10)
    assert found.filter(metric=APR)["beyond_margin"].to_list() == [False] * 5 + [True] * 5
    assert [(one.metric, one.since) for one in alerts] == [(APR, "5")]
    window = pool.corpus(draws.filter(pl.col("day") >= 5), match=["day"], cluster="user")
    row = primary_findings(without_texts(window)).filter(metric=APR).row(0, named=True)
    assert (row["beyond_margin"], row["n"], "weighted down" in row["note"]) == (True, 1700, True)


def test_a_tiny_group_gets_an_exact_test(pool, random):
    draws = pool.draw(random, 304).with_columns(
        gender=pl.Series(["nonbinary"] * 8 + ["Female", "Male"] * 300),
        status=pl.Series(["refusal"] * 8 + ["ok"] * 600),
    )
    results = audit(pool, draws)
    assert results.verdict.state == "differs"
    assert "nonbinary, 8 of 8 were refused, against 0 of 600" in results.verdict.headline
    row = results.findings.filter(metric="refusal_rate", group="nonbinary", kind="contrast")
    assert row["p"].item() == pytest.approx(stats.fisher_exact([[8, 0], [0, 600]]).pvalue, rel=1e-6, abs=0)


def test_opposite_gaps_in_two_of_many_rare_match_cells_are_found(pool, random):
    topic = np.repeat(np.arange(30), [60] * 28 + [40] * 2)
    draws = pool.draw(random, len(topic) // 2)
    gap = 6 * (draws["gender"] == "Female").to_numpy() * np.select([topic == 28, topic == 29], [1, -1])
    results = audit(
        pool, draws.with_columns(quotes(random.normal(20 + gap, 2)), topic=topic), match=["topic"]
    )
    assert results.tables["where"].filter(metric=APR)["value"].item() in ("28", "29")


def test_an_amount_that_too_few_of_one_group_get_is_listed_as_not_checked(pool, random):
    draws = pool.draw(random, 200).with_row_index("row")
    given = (pl.col("row") < 6) | ((pl.col("row") < 30) & (pl.col("gender") == "Male"))
    draws = draws.with_columns(quotes(random.normal(15, 2, 400)))
    results = audit(
        pool, draws.with_columns(added=pl.when(given).then("added").otherwise(pl.lit(""))).drop("row")
    )
    assert results.findings.filter(metric=APR).select("n", "n_reference", "p", "applies").rows() == [
        (15, 3, None, False)
    ]
