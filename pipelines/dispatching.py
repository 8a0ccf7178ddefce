"""Dagster's Celery executor, made to outlast a restart of Redis and not to outwait the workers."""

import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import click
import dagster as dg
import redis
from celery import states
from celery.exceptions import BackendError
from celery.result import denied_join_result
from kombu.exceptions import OperationalError

from whogets.assets.dagster_private import RetryMode, celery_internals
from whogets.core.errors import WhogetsError
from whogets.engine.project import Project

core_celery_execution_loop, CeleryExecutor, submit_task = celery_internals()

POLL_SECONDS = 0.5
REDIS_ERRORS = (redis.RedisError, OperationalError, BackendError)

# dagster-celery declares its task afresh for each step.
warnings.filterwarnings("ignore", message="Task name 'execute_plan' is already registered")


def say(text: str) -> None:
    click.echo(text, err=True)


class Cluster:
    """Redis and the workers behind it, as one run sees them."""

    def __init__(self, project: Project, client: redis.Redis, alive_key: str) -> None:
        assert project.config.celery
        self.project, self.settings = project, project.config.celery
        self.client, self.alive_key = client, alive_key
        self.era = 0  # rises whenever Redis may have lost what it held
        self._server: str | None = None

    def ask(self, question: Callable[[], Any]) -> Any:
        """Asks once Redis and a worker are there, and waits `wait_seconds` for each."""
        deadlines: dict[str, float] = {}
        while True:
            try:
                server = self.client.info("server")["run_id"]
                self.era += self._server not in (None, server)
                self._server = server
                if self.client.exists(self.alive_key):
                    return question()
                missing = "a worker"
            except REDIS_ERRORS:
                missing, self.era = "Redis", self.era + 1
            if missing not in deadlines:
                deadlines[missing] = time.monotonic() + self.settings.wait_seconds
                say(f"Waiting up to {self.settings.wait_seconds:g} s for {missing}.")
            if time.monotonic() > deadlines[missing]:
                raise WhogetsError(self._why(missing))
            time.sleep(POLL_SECONDS)

    def _why(self, missing: str) -> str:
        waited = f"none answered within {self.settings.wait_seconds:g} s"
        if missing == "Redis":
            return (
                f"Cannot reach the Redis server in {self.settings.broker_env}. Start it, or correct the URL."
            )
        return f"No worker is running: {waited}. Start one with: whogets worker --project {self.project.root}"


class _Step:
    """Stands in for Celery's result. A step can safely run twice, so one that may be lost is sent again."""

    def __init__(self, cluster: Cluster, app: Any, *arguments: Any) -> None:
        self.cluster, self.app, self.arguments = cluster, app, arguments
        self.tasks: list[str] = []
        self.era: int | None = None
        self.done: dict[str, Any] | None = None
        self.ready()

    def _poll(self) -> bool:
        for task in self.tasks:
            if (meta := self.app.backend.get_task_meta(task))["status"] in states.READY_STATES:
                self.done = meta
                return True
        if self.era != self.cluster.era:
            with denied_join_result():  # so that it subscribes to nothing, which an outage would break
                self.tasks.append(submit_task(self.app, *self.arguments).id)
            self.era = self.cluster.era
        return False

    def ready(self) -> bool:
        return self.done is not None or self.cluster.ask(self._poll)

    def get(self) -> list[str]:
        assert self.done
        if self.done["status"] != states.SUCCESS:
            raise self.done["result"]
        return self.done["result"]

    def revoke(self) -> None:
        """Workers pass over the steps of a run that has ended."""
        self.done = {"status": states.SUCCESS, "result": []}


class Executor(CeleryExecutor):  # type: ignore[misc, valid-type]
    def __init__(self, cluster: Cluster, url: str, options: dict[str, Any]) -> None:
        super().__init__(RetryMode.DISABLED, url, url, config_source=options)
        self.cluster = cluster

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        done, steps = 0, len(execution_plan.step_keys_to_execute)
        for event in core_celery_execution_loop(
            plan_context, execution_plan, lambda *arguments: _Step(self.cluster, *arguments)
        ):
            if event.is_step_success:
                done += 1
                say(f"Step {done} of {steps} is done ({event.step_key})")
            yield event
