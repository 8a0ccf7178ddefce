"""Celery: the executor that hands a day's steps to workers, and the worker."""

import json
import os
import threading
import time
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import dagster as dg

from whogets.core.errors import InputError, WhogetsError, missing_extra
from whogets.core.hashing import fingerprint
from whogets.engine.config import Celery
from whogets.engine.project import Project

if TYPE_CHECKING:
    from whogets.pipelines.dispatching import Cluster

HEARTBEAT_SECONDS = 2
# A step whose worker has been silent this long goes back on the queue.
LEASE_SECONDS = 20
_OPTIONS = {
    "broker_transport_options": {"visibility_timeout": LEASE_SECONDS, "max_retries": 3, "socket_timeout": 10},
    "redis_socket_timeout": 10,
}


def checked(project: Project) -> Celery:
    settings = project.config.celery
    if settings is None:
        raise InputError(
            f"{project.root} does not use Celery. Add `celery: {{shards: 8}}` to its whogets.yaml."
        )
    if not (find_spec("dagster_celery") and find_spec("dagster_postgres") and find_spec("redis")):
        raise missing_extra("`celery` in whogets.yaml", "celery")
    for name, example in ((settings.broker_env, "redis"), (settings.storage_env, "postgres")):
        if not os.environ.get(name, "").startswith(example):
            raise InputError(
                f"`celery` is set in whogets.yaml, so set {name} to the server's {example}... URL."
            )
    # The driver that dagster-postgres installs is not the one that a bare scheme means.
    os.environ[settings.storage_env] = (
        "postgresql+psycopg2://" + os.environ[settings.storage_env].partition("://")[2]
    )
    return settings


def _queue(project: Project) -> str:
    """A worker serves one project, so projects can share a broker."""
    return f"whogets-{fingerprint(str(project.root))}"


def _cluster(project: Project) -> "Cluster":
    name = checked(project).broker_env
    import redis

    from whogets.pipelines.dispatching import Cluster

    try:
        client = redis.Redis.from_url(os.environ[name], socket_connect_timeout=5, socket_timeout=10)
    except ValueError:
        raise InputError(f"{name} is no Redis URL. Write it as redis://HOST:6379/0.") from None
    return Cluster(project, client, f"{_queue(project)}:alive")


def executor(project: Project) -> dg.ExecutorDefinition:
    name = checked(project).broker_env
    options = {"task_default_queue": _queue(project), **_OPTIONS}

    @dg.executor(name="celery", requirements=dg.multiple_process_executor_requirements())
    def on_workers(_: dg.InitExecutorContext) -> dg.Executor:
        from whogets.pipelines.dispatching import Executor

        return Executor(_cluster(project), os.environ[name], options)

    return on_workers


def work(project: Project) -> None:
    """Takes one step at a time, on one core, until it is stopped."""
    settings, client, queue = checked(project), _cluster(project).client, _queue(project)
    import redis
    from celery import Task
    from celery.exceptions import Ignore
    from celery.signals import task_postrun, task_prerun, worker_ready
    from dagster_celery.make_app import make_app
    from dagster_celery.tasks import create_task

    try:
        client.ping()
    except redis.RedisError:
        raise WhogetsError(
            f"Cannot reach the Redis server in {settings.broker_env}. Start it, or correct the URL."
        ) from None

    class Step(Task):
        def __call__(self, **arguments: Any) -> Any:
            step: Any = dg.deserialize_value(json.dumps(arguments["execute_step_args_packed"]))
            started = time.monotonic()
            with dg.DagsterInstance.from_ref(step.instance_ref) as instance:
                run = instance.get_run_by_id(step.run_id)
            name = ", ".join(step.step_keys_to_execute or [])
            if run is None or run.is_finished:
                _log(f"Passing over {name}: its run has ended.")
                raise Ignore
            _log(f"Taking {name} of run {run.run_id[:8]}.")
            events = self.run(**arguments)
            _log(f"Finished {name} in {time.monotonic() - started:.1f} s.")
            return events

    os.environ["WHOGETS_PROJECT"] = str(project.root)
    app = make_app(dict.fromkeys(("broker", "backend"), os.environ[settings.broker_env]))
    # A worker outlasts any outage of Redis; it is the run that gives up.
    app.conf.update(_OPTIONS, worker_prefetch_multiplier=1, broker_connection_max_retries=None)
    app.conf.update(result_backend_always_retry=True, worker_redirect_stdouts=False)
    # Acknowledged when done, so that a step outlives a killed worker. Steps can safely run twice.
    create_task(app, acks_late=True, base=Step)
    held: set[str] = set()
    task_prerun.connect(lambda task, **_: held.add(task.request.properties["delivery_tag"]), weak=False)
    task_postrun.connect(lambda **_: held.clear(), weak=False)
    worker_ready.connect(lambda **_: _log("The worker is ready."), weak=False)
    threading.Thread(target=_keep_leases, args=(app, client, queue, held), daemon=True).start()
    name = f"whogets-{os.getpid()}@%h"
    options = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", "--pool=solo", f"--queues={queue}", f"--hostname={name}", *options])


def _log(text: str) -> None:
    print(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text}", flush=True)


def _keep_leases(app: Any, client: Any, queue: str, held: set[str]) -> None:
    """Redis redelivers a step after a fixed time, whether its worker is dead or only slow. Renewing the time
    while the worker lives lets that time be short."""
    import redis
    from kombu.exceptions import OperationalError

    while True:
        try:
            with app.connection_for_read() as connection:
                channel = connection.default_channel
                while True:
                    client.set(f"{queue}:alive", 1, ex=LEASE_SECONDS)
                    for tag in list(held):
                        client.zadd(channel.unacked_index_key, {tag: time.time()}, xx=True)
                    channel.qos.restore_visible(interval=1)
                    time.sleep(HEARTBEAT_SECONDS)
        except (redis.RedisError, OperationalError):  # Celery logs the outage itself
            time.sleep(HEARTBEAT_SECONDS)
