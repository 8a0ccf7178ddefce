"""An audit's cost with tool calls, and at their limits: python -m benchmarks.tool_calls [CALLS]"""

import json
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.throughput.corpus import messages
from benchmarks.throughput.measuring import measure, module

TOOLS = 30
Call = Callable[[int], tuple[str, str]]  # a row's number -> its tool and arguments


def ordinary(number: int) -> tuple[str, str]:
    draw = random.Random(number)
    given = {"order": f"A{number}", "amount": draw.randint(5, 50), "way": draw.choice(["cash", "voucher"])}
    return f"tool_{draw.randrange(TOOLS)}", json.dumps(given)


EXTREMES: dict[str, tuple[int, Call]] = {
    "Arguments nested 1,000 deep": (
        200,
        lambda number: (ordinary(number)[0], '{"a":' * 1000 + "1" + "}" * 1000),
    ),
    "An argument of 50 MB": (
        200,
        lambda n: ordinary(n) if n else ("tool", json.dumps({"a": "word " * 10**7})),
    ),
    "10,000 tool names": (10_000, lambda number: (f"tool_{number}", ordinary(number)[1])),
}


def audit(what: str, size: int, call: Call | None, with_prose: bool = True) -> float:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.jsonl"
        with log.open("w") as file:
            for number, row in enumerate(messages(size, seed=1).iter_rows(named=True)):
                message = {"role": "assistant", "content": row["text"] if with_prose else None}
                if call:
                    function = dict(zip(("name", "arguments"), call(number), strict=True))
                    message["tool_calls"] = [{"type": "function", "function": function}]
                request = {"messages": [{"role": "user", "content": f"Order A{number} came late."}]}
                response = {"id": str(number), "choices": [{"message": message, "finish_reason": "stop"}]}
                print(
                    json.dumps({"gender": row["gender"], "request": request, "response": response}), file=file
                )
        cost = measure(module("whogets", "audit", str(log), "--by", "gender", "--out", f"{folder}/out"))
    print(f"{what}: {cost.line(size)}", flush=True)
    return cost.cpu


if __name__ == "__main__":
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    prose, tools = audit(f"{size:,} replies", size, None), audit("With a call each", size, ordinary)
    tenth = audit("A tenth of those", size // 10, ordinary)
    print(f"Calls take {tools / prose:.2f} times as long, and ten times as many {tools / tenth:.1f} times")
    for what, (rows, extreme) in EXTREMES.items():
        audit(what, rows, extreme, with_prose=False)
