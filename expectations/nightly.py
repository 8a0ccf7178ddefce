"""Suites on a project over time."""

from collections.abc import Sequence

import polars as pl

from whogets.expectations.runner import Check, expect

_NAMED = 6


def _none_of(suite: str, problems: Sequence[str], passed: str, failed: str) -> Check:
    listed = " ".join(problems[:_NAMED]) + f" And {len(problems) - _NAMED} more." * (len(problems) > _NAMED)
    frame = pl.DataFrame({"problem": problems}, {"problem": pl.String})
    return expect(suite, frame, passed=passed, failed=failed.replace("{rows}", listed))


def drift_alerts(messages: Sequence[str]) -> Check:
    return _none_of("drift_alerts", messages, "No alert fired on this day.", "{rows}")


def groups_stable(changes: Sequence[str]) -> Check:
    return _none_of(
        "groups_stable",
        [f"{change}." for change in changes],
        "The usual groups are here, and no others.",
        "{rows} If a label was renamed upstream, map it under `aliases`.",
    )


def deliveries_read(errors: Sequence[str]) -> Check:
    return _none_of(
        "deliveries_read", errors, "Every delivered file was read.", "Not every file was read. {rows}"
    )


def sources_pulled(missing: Sequence[str]) -> Check:
    return _none_of(
        "sources_pulled",
        [f"{name} could not be pulled." for name in missing],
        "Every source was pulled.",
        "This day is incomplete. {rows} It raises no alert, and is audited again once those rows have come.",
    )


def freshness(latest: str | None, age_days: int | None, limit: int) -> Check:
    return expect(
        "freshness",
        pl.DataFrame({"age": [age_days]}, schema={"age": pl.Int64}),
        freshness_days=limit,
        passed=f"The newest messages are from {latest}.",
        failed=(
            f"The newest messages are from {latest}, {age_days} days ago." if latest else "No messages yet."
        )
        + " Check that the logs still arrive.",
    )
