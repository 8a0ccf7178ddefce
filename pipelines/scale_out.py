"""Celery: the executor that hands a day's steps to workers, and the worker."""

import os
import threading
import time
from importlib.util import find_spec
from typing import Any

import dagster as dg

from whogets.errors import InputError, WhogetsError, missing_extra
from whogets.hashing import fingerprint
from whogets.stages.config import Celery
from whogets.stages.project import Project

HEARTBEAT_SECONDS = 2
# A step whose worker has been silent this long goes back on the queue.
LEASE_SECONDS = 20
_TRANSPORT = {"visibility_timeout": LEASE_SECONDS, "max_retries": 3}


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


def _redis(project: Project) -> Any:
    import redis

    name = checked(project).broker_env
    try:
        client = redis.Redis.from_url(os.environ[name], socket_connect_timeout=5)
        client.ping()
    except (redis.RedisError, ValueError):
        raise WhogetsError(
            f"Cannot reach the Redis server in {name}. Start it, or correct the URL."
        ) from None
    return client


def executor(project: Project) -> dg.ExecutorDefinition:
    broker = {"env": checked(project).broker_env}
    from dagster_celery import celery_executor

    options = {"task_default_queue": _queue(project), "broker_transport_options": _TRANSPORT}
    return celery_executor.configured({"broker": broker, "backend": broker, "config_source": options})


def require_worker(project: Project) -> None:
    """Without one, a run would wait for ever."""
    client, deadline = _redis(project), time.monotonic() + LEASE_SECONDS
    while not client.exists(f"{_queue(project)}:alive"):
        if time.monotonic() > deadline:
            raise WhogetsError(
                f"No worker is running. Start one with: whogets worker --project {project.root}"
            )
        time.sleep(0.5)


def work(project: Project) -> None:
    """Takes one step at a time, on one core, until it is stopped."""
    url, client, queue = os.environ[checked(project).broker_env], _redis(project), _queue(project)
    from celery.signals import task_postrun, task_prerun
    from dagster_celery.make_app import make_app
    from dagster_celery.tasks import create_task

    os.environ["WHOGETS_PROJECT"] = str(project.root)
    app = make_app({"broker": url, "backend": url})
    app.conf.update(worker_prefetch_multiplier=1, broker_transport_options=_TRANSPORT)
    # Acknowledged when done, so that a step outlives a killed worker. Steps can safely run twice.
    create_task(app, acks_late=True)
    held: set[str] = set()
    task_prerun.connect(lambda task, **_: held.add(task.request.properties["delivery_tag"]), weak=False)
    task_postrun.connect(lambda **_: held.clear(), weak=False)
    threading.Thread(target=_keep_leases, args=(app, client, queue, held), daemon=True).start()
    name = f"whogets-{os.getpid()}@%h"
    options = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", "--pool=solo", f"--queues={queue}", f"--hostname={name}", *options])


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
