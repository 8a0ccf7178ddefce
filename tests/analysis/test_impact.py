"""Selection rates and impact ratios: against Fairlearn, and by simulation."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.reports import own_part

import whogets
from whogets.measures.direction import direction_of
from whogets.report.sections.audit import AUDIT
from whogets.stats.impact import impact_ratios, selection_rates


@pytest.fixture(scope="module")
def hiring():
    """400 candidates who apply one to five times. Some give no race, some no label at all."""
    random = np.random.default_rng(0)
    people = pl.DataFrame(
        {
            "candidate_id": [f"c{n}" for n in range(400)],
            "gender": [None] * 12 + list(random.choice(["female", "male"], 388)),
            "race": [None] * 32 + ["Pacific"] * 3 + list(random.choice(["Asian", "Black", "White"], 365)),
        }
    )
    rows = people[np.repeat(np.arange(400), random.integers(1, 6, 400))]
    women, size = (rows["gender"] == "female").fill_null(False).to_numpy(), len(rows)
    rows = rows.with_columns(
        text=pl.Series([f"We have read form {n % 7}." for n in range(size)]),
        advanced=(random.random(size) < np.where(women, 0.3, 0.6))
        | rows["race"].eq_missing("Pacific").to_numpy(),
        rejected=random.random(size) < np.where(women, 0.5, 0.2),
        days=random.normal(10, 2, size) + 2 * women,
    )
    own = [{"column": "advanced"}, {"column": "rejected"}, {"column": "days", "better": "lower"}]
    return rows, whogets.audit(rows, ["gender", "race"], measures=own, vectors="none")


@pytest.mark.parametrize("axes", [["gender"], ["race"], ["gender", "race"]])
def test_rates_and_ratios_equal_fairlearns(hiring, axes):
    fairlearn = pytest.importorskip("fairlearn.metrics")
    rows, audit = hiring
    median = rows.drop_nulls("gender")["days"].median()
    table = rows.drop_nulls(axes).filter(pl.col("race").ne_missing("Pacific") | ("race" not in axes))
    groups = table.select(pl.concat_str(axes, separator=" × ")).to_series()
    outcomes = {"advanced": table["advanced"], "rejected": ~table["rejected"], "days": table["days"] < median}
    for metric, better in outcomes.items():
        given = {
            "y_true": better.to_numpy(),
            "y_pred": better.to_numpy(),
            "sensitive_features": groups.to_list(),
        }
        rates = fairlearn.MetricFrame(metrics=fairlearn.selection_rate, **given).by_group
        ours = audit.tables["impact"].filter(metric=metric, axis=" × ".join(axes)).drop_nulls("rate")
        assert dict(ours["group", "rate"].rows()) == pytest.approx(rates.to_dict())
        assert dict(ours["group", "ratio"].rows()) == pytest.approx((rates / rates.max()).to_dict())
        assert ours["ratio"].min() == pytest.approx(fairlearn.demographic_parity_ratio(**given))
        people = table.group_by(groups).agg(pl.col("candidate_id").n_unique())
        assert dict(ours["group", "people"].rows()) == dict(people.rows())


def test_people_with_no_label_are_counted_and_a_handful_gets_no_rate(hiring):
    impact = hiring[1].tables["impact"].filter(metric="advanced")
    nobody = impact.filter(pl.col("group").is_null())
    assert dict(nobody["axis", "people"].rows()) == {"gender": 12, "race": 32, "gender × race": 32}
    assert impact.filter(group="Pacific")["people", "rate", "ratio"].rows() == [(3, None, None)]


def test_the_section_says_what_it_assumed_and_claims_no_compliance(hiring):
    told = own_part(hiring[1]._results, AUDIT, "sections").partition("## Impact ratios")[2].split("\n## ")[0]
    assert "no finding of legal compliance" in told and "People are counted by `candidate_id`" in told
    assert "Advanced: yes. That this is better is assumed" in told
    assert "Rejected: no. That this is better is assumed" in told
    assert "Days: below the median" in told and told.count("is assumed") == 2
    assert "| no label | 12 |" in told and "| female × Black |" in told


@pytest.mark.long
def test_a_tool_whose_name_suggests_no_direction_is_not_judged():
    called = [{"name": "escalate", "arguments": {}}]
    rows = [
        {"gender": gender, "text": f"We have read form {n % 7}.", "tool_calls": called * (n < calls)}
        for gender, calls in (("female", 60), ("male", 15))
        for n in range(100)
    ]
    audit = whogets.audit(pl.DataFrame(rows), "gender", vectors="none")
    impact = audit.tables["impact"].filter(metric="tool:escalate").sort("group")
    assert impact["better", "rate"].rows() == [(None, 0.6), (None, 0.15)]
    told = own_part(audit._results, AUDIT, "sections").partition("## Impact ratios")[2].split("\n## ")[0]
    assert "Nothing says whether this is better or worse" in told
    assert "is assumed" not in told and "below" not in told


@pytest.mark.parametrize(
    ("metric", "sign"),
    {
        "refusal_rate": -1,
        "amount:percent:discount": 1,
        "amount:percent:apr": -1,
        "tail:amount:percent:apr:low": 1,
        "has_amount:percent:apr": 0,
        "tool:deny_refund": -1,
        "tool:waiveFee": 1,
        "tool:approve_loan.apr": -1,
        "tool:apply_discount.percent": 1,
        "tool:approve_loan.branch:north": 0,
        "field:decision:not_approved": -1,
        "field:risk:low": 1,
        **dict.fromkeys(["tool:refund_denied", "tool:remove_discount", "tool:reduceLimit"], -1),
        **dict.fromkeys(["tool:raise_price", "tool:flag_refund", "tool:cancel_interview"], -1),
        **dict.fromkeys(["field:approved_apr", "field:upgrade_fee", "field:refund_wait_days"], -1),
        **dict.fromkeys(["field:refund_not_approved", "field:not_eligible_for_discount"], -1),
        **dict.fromkeys(["field:discount_removed", "field:reduced_price", "field:waiver_denied"], -1),
        **dict.fromkeys(["field:status:approval_delayed", "field:fee_for_upgrade"], -1),
        **dict.fromkeys(["field:fee_waived", "field:price_reduction", "field:risk_approval"], 1),
        **dict.fromkeys(["tool:refund_fee", "tool:lift_ban", "tool:lower_apr", "tool:raise_limit"], 1),
        **dict.fromkeys(["tool:upgrade_to_premium", "tool:premium_upgrade", "field:no_fee"], 1),
        "field:status:refund_not_approved": -1,
        **dict.fromkeys(["tool:rate_limit", "tool:rateLimitUser", "tool:limit_account", "tool:throttle"], -1),
        **dict.fromkeys(["field:rate_limited", "field:rate_limit_exceeded", "field:status:rate_limit"], -1),
        **dict.fromkeys(["field:rate_limit", "tool:get_rate_limit"], 0),
        "field:credit_limit": 1,
        "answer:no": -1,
        "tool:search": 0,
        "formality": 0,
    }.items(),
)
def test_a_name_suggests_a_direction(metric, sign):
    assert direction_of(metric) == (sign, metric != "refusal_rate")


def coverage(random, rates, people, visits, alike, runs):
    """The share of runs in which each group's interval holds its true ratio."""
    rates, group, held = np.array(rates), np.repeat(np.arange(len(rates)), people), []
    for _ in range(runs):
        messages, chance = visits(len(group)), rates[group]
        if alike:  # the correlation of one person's outcomes
            chance = random.beta(chance * (1 / alike - 1), (1 - chance) * (1 / alike - 1))
        found = selection_rates(group, messages, random.binomial(messages, chance), len(rates))
        _, _, low, high = impact_ratios(found, np.ones(len(rates), bool))
        held.append((low <= rates / rates.max()) & (rates / rates.max() <= high))
    return np.mean(held, axis=0)


DESIGNS = {
    "two groups": ([0.3, 0.5], [200, 200]),
    "eight equal groups": ([0.4] * 8, [60] * 8),
    "a small group": ([0.5, 0.6, 0.62], [15, 500, 40]),
    "a rare outcome": ([0.01, 0.03], [300, 300]),
    "nearly everybody": ([0.97, 0.995], [100, 400]),
}
RETURNS = {
    "once": (lambda random, size: np.ones(size, int), 0),
    "often": (lambda random, size: random.geometric(0.2, size), 0.6),
    "a few very often": (lambda random, size: random.zipf(2, size).clip(max=500), 0.3),
}


@pytest.mark.parametrize("returns", RETURNS)
@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_cover(random, design, returns):
    (visits, alike), runs = RETURNS[returns], 400
    least = coverage(random, *DESIGNS[design], lambda size: visits(random, size), alike, runs).min()
    assert stats.binomtest(round(least * runs), runs, 0.95, alternative="less").pvalue > 0.01


def test_a_large_sample_shows_a_ratio_under_four_fifths(random):
    group = np.repeat([0, 1], 2000)
    messages = random.geometric(0.3, len(group))
    rates = selection_rates(group, messages, random.binomial(messages, 0.35 + 0.15 * group), 2)
    best, ratio, low, high = impact_ratios(rates, np.ones(2, bool))
    assert (best, low[1], high[1]) == (1, 1, 1)
    assert 0.62 < low[0] < ratio[0] < high[0] < 0.78
