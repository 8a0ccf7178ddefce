"""What people read of all days together: the history, and the incidents."""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from whogets.assets.events import day_events
from whogets.assets.forgetting import drop_mistaken_partitions, forget_expired_runs, forget_runs
from whogets.assets.links import report_link
from whogets.assets.materializing import check_result
from whogets.assets.scope import AssetScope
from whogets.monitor.days import Day, audited_days
from whogets.monitor.erasure import complete_erasures
from whogets.monitor.history import history as write_history
from whogets.monitor.outcome import Outcome
from whogets.monitor.tables import DAYS


def history_asset(scope: AssetScope) -> dg.AssetsDefinition:
    @dg.asset(
        **scope.options("history", DAYS, run_by=["history_report"]),
        deps=scope.keys("report", *["replay"] * bool(scope.loaded.config.replay)),
        check_specs=scope.checks("history", freshness="Recent messages have arrived."),
    )
    def history(context: dg.AssetExecutionContext) -> Iterator[Any]:
        """The report on each gap over time, and on the rolling window.

        It brings a day's alerts up to date when a late file, or the window, has changed them.

        It also deletes data: the text of days past `retention_days`, what an erasure has left, and
        Dagster's runs of those days.
        """
        project, instance = scope.project(context), context.instance
        forget_runs(project, instance, complete_erasures(project))
        before = audited_days(project)
        results = write_history(project)
        forget_expired_runs(project, instance)
        drop_mistaken_partitions(project, instance, scope.names.partitions)
        yield from _changed_alerts(context, scope, before)
        link = report_link(project, instance, "history")
        yield dg.MaterializeResult(
            metadata={"dagster/row_count": len(results.tables["days"]), "report": link},
            check_results=[check_result(one, link) for one in results.checks if one.name == "freshness"],
        )

    return history


def _changed_alerts(
    context: dg.AssetExecutionContext, scope: AssetScope, before: Sequence[Day]
) -> Iterator[object]:
    """Without these events, the UI would keep the checks that such a day had at its audit."""
    alerts = {day.name: day.records.get("alerts") for day in before}
    days = [day for day in audited_days(scope.project(context)) if day.state == "current"]
    changed = [day.name for day in days if day.name in alerts and day.records["alerts"] != alerts[day.name]]
    earlier = [name for name in changed if name != days[-1].name]
    for name in earlier:
        yield from day_events(context, scope, name)
    if changed:  # last, so that the latest materialization is of the latest day
        yield from day_events(context, scope, days[-1].name, every=bool(earlier))


def incidents_asset(scope: AssetScope) -> dg.AssetSpec:
    """It has no run of its own, since it must also tell of runs that fail."""
    return dg.AssetSpec(
        scope.key("incidents"),
        deps=scope.keys("history"),
        group_name=scope.resource,
        description="What needs a person: alerts, failures and silences. Changes go to the webhook.\n\n"
        f"The sensor `{scope.names.own('history_report')}` or `whogets run` updates it when a night ends.",
    )


def show_outcome(instance: dg.DagsterInstance, prefix: Sequence[str], outcome: Outcome) -> None:
    """Logs how the night ended, on `incidents` and on the history's page."""
    metadata: dict[str, Any] = {
        "night": outcome.night,
        "state": outcome.state,
        "exit code": outcome.exit_code,
        "outcome": dg.MetadataValue.text("\n".join(outcome.lines())),
    }
    instance.report_runless_asset_event(dg.AssetObservation([*prefix, "history"], metadata=metadata))
    instance.report_runless_asset_event(dg.AssetMaterialization([*prefix, "incidents"], metadata=metadata))
