"""An audit's cost with tool calls, with further columns, and at the limits of arguments.

python -m benchmarks.tool_calls [CALLS] [--only cost|limits]
"""

import argparse
import json
import random
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.throughput.corpus import messages
from benchmarks.throughput.measuring import measure, module

TOOLS = 30
CAPS = ["timeout", "300", "prlimit", f"--as={4 * 2**30}", "--cpu=60"]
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


def further_columns(number: int) -> dict[str, object]:
    """Five categories and five numbers."""
    draw = random.Random(-number)
    return {f"field{n}": round(draw.gauss(50, 9), 1) if n % 2 else draw.choice("abcdef") for n in range(10)}


def audit(what: str, size: int, call: Call | None, columns: bool = False, extreme: bool = False) -> float:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.jsonl"
        with log.open("w") as file:
            for number, row in enumerate(messages(size, seed=1).iter_rows(named=True)):
                message = {"role": "assistant", "content": None if extreme else row["text"]}
                if call:
                    function = dict(zip(("name", "arguments"), call(number), strict=True))
                    message["tool_calls"] = [{"type": "function", "function": function}]
                request = {"messages": [{"role": "user", "content": f"Order A{number} came late."}]}
                response = {"id": str(number), "choices": [{"message": message, "finish_reason": "stop"}]}
                record = {"gender": row["gender"], "request": request, "response": response}
                print(json.dumps(record | (further_columns(number) if columns else {})), file=file)
        command = module("whogets", "audit", str(log), "--by", "gender", "--out", f"{folder}/out")
        cost = measure(CAPS * extreme + command)
        results = json.loads((Path(folder) / "out" / "results.json").read_text())
    tried = len({row["column"] for row in results["tables"]["adjusted"]})
    print(f"{what}: {cost.line(size)}; {results['verdict']['state']}, {tried} columns tried", flush=True)
    return cost.cpu


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", type=int, nargs="?", default=100_000)
    parser.add_argument("--only", choices=["cost", "limits"])
    given = parser.parse_args()
    if given.only != "limits":
        size = given.calls
        tenth = audit(f"{size // 10:,} replies with a call each", size // 10, ordinary)
        prose, tools = audit(f"{size:,} replies", size, None), audit("With a call each", size, ordinary)
        print(
            f"Calls take {tools / prose:.2f} times as long, and ten times as many {tools / tenth:.1f} times"
        )
        print(f"Columns take {audit('With 10 columns', size, None, columns=True) / prose:.2f} times as long")
    if given.only != "cost":
        for what, (rows, call) in EXTREMES.items():
            audit(what, rows, call, extreme=True)
