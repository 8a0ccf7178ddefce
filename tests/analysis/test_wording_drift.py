"""A gap in wording ends when nights of like size no longer show it, and only then."""

import numpy as np
from scipy.special import ndtr

from whogets.analysis.wording_drift import WordingNights, wording_alarms


def course(z, size=100, window_p=1):
    own = ndtr(-np.array(z, float))
    nights = WordingNights(np.zeros(len(z)), np.minimum(own, window_p), own, np.broadcast_to(size, len(z)))
    return [(one.kind, one.night, one.since) for one in wording_alarms(0, [], nights, 0.05)]


def test_a_strong_gap_ends_after_three_quiet_nights_and_can_come_back():
    z = [0, 0, 9, 9, 9, 9, 0, 0.5, 0, 0, 9]
    assert course(z) == [("new_gap", 2, 2), ("gap_closed", 8, 6), ("new_gap", 10, 10)]


def test_the_window_that_still_holds_it_does_not_open_it_again():
    assert course([9] * 4 + [0] * 10, window_p=1e-9) == [("new_gap", 0, 0), ("gap_closed", 6, 4)]


def test_fewer_messages_are_no_fix():
    assert course([9] * 4 + [0] * 30, size=[100] * 4 + [20] * 30) == [("new_gap", 0, 0)]


def test_a_faint_gap_ends_after_a_fortnight_without_a_sign():
    assert course([4.5] + [0] * 20) == [("new_gap", 0, 0), ("gap_closed", 14, 1)]


def test_a_gap_that_stays_is_not_called_ended(random):
    runs = [course(random.normal(mean, 1.3, 90)) for mean in (3, 4, 6, 9) for _ in range(25)]
    assert sum(map(len, runs)) > 95 and all(len(run) <= 1 for run in runs)
