"""The quick form of support/lives.py. docs/architecture.md has the long one."""

import pytest
from support.lives import Life


@pytest.mark.parametrize("seed", [0, 61, 112])
def test_the_stored_rows_follow_the_model(tmp_path, seed):
    Life(tmp_path, seed).live()


def test_an_erasure_that_is_killed_at_any_write_finishes_when_it_is_run_again(tmp_path):
    life = Life(tmp_path, seed=1)
    life.deliver_late()
    life.deliver_late()
    life.step()
    life.pending = [life.calls[0].user]
    # Each try gets one write further than the last.
    tries = next(write for write in range(100) if not life.night_killed_at(write))
    assert tries > 3
    life.step()
    assert life.erased
