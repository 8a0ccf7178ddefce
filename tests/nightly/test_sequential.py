import numpy as np
import pytest
from scipy import stats
from support.nights import MIXED, alarms, evidence, normal_evidence, wander

from whogets.stats.sequential import TYPICAL_CHANGES, _likelihood_ratio


def test_the_likelihood_ratio_is_that_of_normal_densities():
    difference, variance = np.array([0.0, 0.1, -0.4]), np.array([0.01, 0.002, 0.005])
    changed = [stats.norm.pdf(difference, scale=np.sqrt(variance + size**2)) for size in TYPICAL_CHANGES]
    expected = np.mean(changed, axis=0) / stats.norm.pdf(difference, scale=np.sqrt(variance))
    assert _likelihood_ratio(difference, variance) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("memory", [0.0, 0.8])
def test_a_wandering_gap_rarely_raises_an_alert_in_a_year(memory):
    rng = np.random.default_rng(1)
    years = [alarms(*normal_evidence(rng, wander(rng, 365, 4, 0.05, memory), 5000)) for _ in range(12)]
    assert sum(map(bool, years)) <= stats.binom.ppf(0.999, 12, 0.05)


def test_sparse_metrics_in_unequal_groups_raise_none_either():
    rng = np.random.default_rng(2)
    years = [alarms(*evidence(rng, np.zeros((365, len(MIXED))), (270, 30), MIXED)) for _ in range(3)]
    assert years == [[], [], []]


def test_a_large_steady_gap_does_not_change_with_the_noise_of_its_sd():
    rng = np.random.default_rng(7)
    sds = np.sqrt(rng.poisson(12, (120, 1)) / 600)  # a dozen messages a night differ from their group
    fired = alarms(1 / sds + rng.normal(0, 0.08, sds.shape), np.full(sds.shape, 0.08**2), sds)
    assert [alarm.kind for alarm in fired] == ["new_gap"]


def test_a_first_refusal_gap_is_flagged_after_nights_with_no_refusal():
    effects, sds = (np.repeat(values, (30, 3))[:, None] for values in ([0.0, 0.6], [0.0, 0.27]))
    assert [alarm.kind for alarm in alarms(effects, np.full(sds.shape, 2 / 300), sds)] == ["new_gap"]


def test_a_shift_is_flagged_within_three_nights_and_only_once():
    rng, in_time = np.random.default_rng(3), 0
    for _ in range(40):
        gaps = wander(rng, 90, 14, 0.05)
        gaps[60:, 0] += 0.4
        fired = alarms(*normal_evidence(rng, gaps, 500))
        assert [(alarm.series, alarm.kind) for alarm in fired] == [(0, "new_gap")]
        in_time += 60 <= fired[0].night <= 62
    assert in_time >= 36


def test_a_gap_in_a_young_project_is_flagged_and_dated_with_few_nights_before_it():
    gaps = np.repeat([0.0, 0.8], (3, 3))[:, None]
    (alarm,) = alarms(gaps, np.full(gaps.shape, 0.04))
    assert (alarm.kind, alarm.since, alarm.after) == ("new_gap", 3, pytest.approx(0.8))


def test_a_standing_gap_then_its_growth_then_its_end_are_told_apart():
    gaps = np.repeat([0.3, 0.9, 0.0], 30)[:, None]
    fired = alarms(*normal_evidence(np.random.default_rng(4), gaps, 500))
    assert [(alarm.kind, alarm.since) for alarm in fired[:3]] == [
        ("new_gap", 0),
        ("gap_changed", 30),
        ("gap_changed", 60),  # one night shows the fall, but not that nothing is left
    ]
    assert [alarm.kind for alarm in fired[3:]] == ["gap_closed"]


def test_a_gap_that_has_only_become_harder_to_see_is_not_closed():
    effects, variances = (
        np.repeat([0.9, 0.0], (30, 6))[:, None],
        np.repeat([2 / 500, 2 / 60], (30, 6))[:, None],
    )
    assert [alarm.kind for alarm in alarms(effects, variances)] == ["new_gap", "gap_changed"]


def test_a_step_at_a_change_of_instrument_is_not_drift():
    effects, variances = normal_evidence(np.random.default_rng(5), np.repeat([0.3, 0.9], 30)[:, None], 500)
    assert [alarm.kind for alarm in alarms(effects, variances, restarts=[30])] == ["new_gap"]


def test_an_alarm_does_not_depend_on_later_nights_or_on_series_that_start_later():
    effects, variances = normal_evidence(
        np.random.default_rng(6), np.repeat([0.0, 0.5], 20)[:, None] * [1, 0], 300
    )
    effects[:30, 1] = np.nan
    (alarm,) = alarms(effects, variances)
    assert alarms(effects[: alarm.night + 1, :1], variances[: alarm.night + 1, :1]) == [pytest.approx(alarm)]
