"""Python's garbage collector, in the processes that are ours alone."""

import atexit
import gc


def collect_seldom() -> None:
    """Importing Dagster and Great Expectations makes millions of objects that are never garbage."""
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)  # or the process takes a second to end


def collect_young() -> None:
    """After a stage. A template's macros refer to each other, and so keep a large day's frames alive."""
    gc.collect(1)
