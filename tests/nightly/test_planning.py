"""Which days are run."""

from whogets.engine.planning import DayState, State, plan


def names(days):
    return [day.name for day in days]


def test_a_night_takes_what_has_ended_and_a_backfill_also_what_is_stale():
    statuses = ["expired", "frozen", "current", "stale", "changed", "new"]
    days = [
        DayState(f"2026-03-0{n}", status, audited=status != "new") for n, status in enumerate(statuses, 1)
    ]
    unended = [DayState("2026-03-07", "changed", audited=True), DayState("2026-03-08", "new")]
    todo = plan(State([*days, *unended], "2026-03-06"))
    assert names(todo.night) == ["2026-03-05", "2026-03-06"]
    assert names(todo.backfill) == ["2026-03-04", "2026-03-05", "2026-03-06", "2026-03-07"]
    assert names(todo.stale) == ["2026-03-04"]
    assert todo.waiting == unended


def test_only_a_night_draws_a_study_or_retries_its_calls():
    failed, fresh = DayState("2026-03-01", "current", audited=True, retry=True), DayState("2026-03-02", "new")
    todo = plan(State([failed], "2026-03-02", to_draw=fresh))
    assert (todo.night, todo.backfill) == ([failed, fresh], [])
