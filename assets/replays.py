"""The nightly replay: a sample of each day's requests, asked again under every identity."""

import dagster as dg

from whogets.assets.links import report_link
from whogets.assets.scope import AssetScope
from whogets.core.tables import FINDINGS
from whogets.engine.runner import run_days
from whogets.monitor.failures import DaysFailed, Failure
from whogets.monitor.mending import mend
from whogets.monitor.replay_days import days_to_ask, days_to_measure
from whogets.monitor.stages import stages_of
from whogets.studies.projects import REPLAY, replay_of

_DAYS = dg.Field([str], default_value=[], description="Default: the days that are due, and the stale ones.")


def replay_asset(scope: AssetScope) -> dg.AssetsDefinition:
    @dg.asset(
        **scope.options(REPLAY, FINDINGS, run_by=["history_report"]),
        deps=scope.keys("messages", "lexicons"),
        config_schema={"days": _DAYS},
    )
    def replay(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        """Asks a sample of a day's calls again under every identity, and audits the answers.

        Each day is asked once, within `max_calls`. A run that is killed goes on where it stopped.
        """
        project, failures = scope.project(context), dict[str, Failure]()
        chosen = context.op_execution_context.op_config["days"]
        days = chosen or sorted({*days_to_ask(project), *days_to_measure(project)})
        for day in days:
            own = replay_of(project)  # anew, since each day has a budget of its own
            assert own
            mend(own)
            for _, error in run_days(own, [day], stages_of, run_id=context.run.run_id):
                failures |= {day: Failure.of(error, day)} if error else {}
        if failures:
            raise DaysFailed(failures)
        link = report_link(project, context.instance, f"{REPLAY}/{days[-1] if days else 'history'}")
        return dg.MaterializeResult(metadata={"days": ", ".join(days), "report": link})

    return replay
