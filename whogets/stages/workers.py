"""Spreads chunks of work over the machine's cores."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

from whogets.errors import WhogetsError

Result = TypeVar("Result")

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"), "1"
)
_IDLE_SECONDS = 5  # then a worker ends, and gives its model's memory back


def worker_count(wanted: int | None) -> int:
    from loky import cpu_count  # knows a container's limits, unlike os.cpu_count

    return wanted or cpu_count()


def spread(
    function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], workers: int
) -> Iterator[Result]:
    """`function(*task)` for each task, in order. Few tasks are taken ahead, which bounds memory."""
    if workers <= 1:
        yield from (function(*task) for task in tasks)
        return
    # Unlike multiprocessing, loky does not run the user's script again in each worker.
    from loky import BrokenProcessPool, get_reusable_executor

    pool = get_reusable_executor(
        workers, timeout=_IDLE_SECONDS, env=_ONE_THREAD, initializer=_end_with_parent, initargs=(os.getpid(),)
    )
    pending: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(function, *task))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise WhogetsError(
            "A worker process died, most likely for lack of memory. Finished chunks are kept: "
            "run again, with a lower `workers` in whogets.yaml if it happens twice."
        ) from None
    finally:
        if pending:
            pool.shutdown(wait=False, kill_workers=True)


def _end_with_parent(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
