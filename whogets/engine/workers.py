"""Spreads chunks of work over the machine's cores."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from whogets.core.errors import WhogetsError
from whogets.core.garbage import collect_seldom

Result = TypeVar("Result")

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"), "1"
)
_IDLE_SECONDS = 5  # then a worker ends, and gives its model's memory back
_IDLE_BETWEEN_PHASES = 30
_AHEAD = 3


def worker_count(wanted: int | None) -> int:
    from loky import cpu_count  # knows a container's limits, unlike os.cpu_count

    return wanted or cpu_count()


def spread(
    function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], workers: int | None
) -> Iterator[Result]:
    """`function(*task)` for each task, in order. Few tasks are taken ahead, which bounds memory.

    With `workers` None it takes every core. A lone task is done here.
    """
    tasks = iter(tasks)
    first = deque(islice(tasks, 2))
    workers = worker_count(workers) if len(first) > 1 else 1
    tasks = chain((first.popleft() for _ in range(len(first))), tasks)
    if workers <= 1:
        yield from (function(*task) for task in tasks)
        return
    with _pool(workers, _IDLE_SECONDS) as (pool, pending):
        for task in tasks:
            pending.append(pool.submit(function, *task))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def share(
    function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], workers: int
) -> Iterator[Result]:
    """Like `spread`, in any order, with this process as one of the workers: it has its imports already."""
    if workers <= 1:
        yield from spread(function, tasks, 1)
        return
    from threadpoolctl import threadpool_limits

    left = deque(tasks)
    with _pool(workers - 1, _IDLE_BETWEEN_PHASES) as (pool, pending):
        while left:
            done = [future for future in pending if future.done()]
            # Enough to outlast a task here, and at the end few enough that all finish together.
            while len(pending) - len(done) < min(_AHEAD, len(left) - 1) * (workers - 1):
                pending.append(pool.submit(function, *left.popleft()))
            if done:  # one at a time, so that the others have work while the caller deals with it
                pending.remove(done[0])
                yield done[0].result()
                continue
            with threadpool_limits(1):
                result = function(*left.popleft())
            yield result
        while pending:
            yield pending.popleft().result()


def side_process() -> Any:
    """An executor of one process, which stays until this one ends."""
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(1, env=_ONE_THREAD, initializer=_start_worker, initargs=(os.getpid(),))


@contextmanager
def _pool(workers: int, idle_seconds: int) -> Iterator[tuple[Any, deque[Future[Any]]]]:
    """With the queue of its unfinished tasks, which are killed if the block is left early."""
    # Unlike multiprocessing, loky does not run the user's script again in each worker.
    from loky import BrokenProcessPool, get_reusable_executor

    pool = get_reusable_executor(
        workers, timeout=idle_seconds, env=_ONE_THREAD, initializer=_start_worker, initargs=(os.getpid(),)
    )
    pending: deque[Future[Any]] = deque()
    try:
        yield pool, pending
    except BrokenProcessPool:
        raise WhogetsError(
            "A worker process died, most likely for lack of memory. Finished chunks are kept: "
            "run again, with a lower `workers` in whogets.yaml if it happens twice."
        ) from None
    finally:
        if pending:
            pool.shutdown(wait=False, kill_workers=True)


def _start_worker(parent: int) -> None:
    collect_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C, and ends its workers

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
