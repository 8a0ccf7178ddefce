"""The share of an English audit's CPU time that other languages take.

    python benchmarks/english_cost.py replies|messages [COUNT]

The stack is sampled on the CPU's clock, and on one core, so that no work goes to another process.
"""

import inspect
import linecache
import os
import signal
import sys
import time
from collections import Counter
from pathlib import Path
from types import FrameType

SOURCE = str(Path(__file__).resolve().parents[1] / "whogets")
MODULES = ("language", "languages", "declining", "glossary", "agreement", "within_languages")
MODULES += ("compared_language", "language_switch")


def language_work(frame: FrameType | None) -> str | None:
    """The outermost call into those modules, or the search for other languages' amounts."""
    found = None
    while frame:
        code = frame.f_code
        if code.co_filename.startswith(SOURCE):
            if inspect.getmodulename(code.co_filename) in MODULES:
                found = f"{inspect.getmodulename(code.co_filename)}.{code.co_name}"
            elif "hint()" in linecache.getline(code.co_filename, frame.f_lineno or 0):
                found = "glossary.hint"
        frame = frame.f_back
    return found


def main(kind: str, count: int) -> None:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    from throughput import corpus

    rows = getattr(corpus, kind)(count)
    spent, last = Counter[str | None](), time.process_time()

    def sample(_: int, frame: FrameType | None) -> None:
        nonlocal last
        spent[language_work(frame)] += time.process_time() - last
        last = time.process_time()

    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, 0.004, 0.004)
    import whogets

    whogets.audit(rows, ["gender", "age"])
    signal.setitimer(signal.ITIMER_PROF, 0)
    whole, other = spent.total(), spent.pop(None)
    print(f"{count:,} {kind}: {whole - other:.2f} of {whole:.1f} CPU-seconds ({1 - other / whole:.1%})")
    print({name: round(seconds, 2) for name, seconds in spent.most_common(8)})
    print("py3langid was loaded:", "py3langid" in sys.modules)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 3000)
