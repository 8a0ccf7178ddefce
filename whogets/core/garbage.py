"""When Python's garbage collector runs."""

import atexit
import gc


def collect_seldom() -> None:
    """For our own processes. Dagster and Great Expectations import millions of objects that last."""
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)  # or the process takes a second to end


def collect_young() -> None:
    """After a stage. A template's macros refer to each other, and so keep a large day's frames alive."""
    gc.collect(1)
