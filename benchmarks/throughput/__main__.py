"""What auditing costs, beside the paper's method and plain spaCy. Every figure is of whole processes.

python -m benchmarks.throughput [PART ...]; `million` runs only when it is named.
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.throughput import nights
from benchmarks.throughput.corpus import CLIMATE, write_messages
from benchmarks.throughput.measuring import Cost, measure, module, stage_seconds

PARTS = ("climate", "baseline", "pipe", "audit", "roberta", "nights", "million")
BASELINE_MESSAGES, ROBERTA_MESSAGES = 300, 1_368


def audit(folder: Path, count: int, *flags: str, name: str = "whogets") -> Cost:
    out = folder / f"audit-{count}"
    source = write_messages(folder, count)
    cost = measure(module("whogets", "audit", source, "--by", "gender", "--by", "age", "--out", out, *flags))
    counts = json.loads((out / "results.json").read_text())["counts"]
    print(f"{name}, {count:,} messages ({counts['parsed']:,} parsed): {cost.line(count)}")
    print(
        "    " + ", ".join(f"{stage} {seconds:.1f} s" for stage, seconds in stage_seconds(out).items()),
        flush=True,
    )
    print(f"    report.html has {(out / 'report.html').stat().st_size / 1e6:.1f} MB")
    return cost


def rival(folder: Path, kind: str, count: int) -> tuple[Cost, float]:
    """Its cost, and its CPU-seconds without loading its models."""
    report = folder / "rival.json"
    cost = measure(module("benchmarks.throughput.rivals", kind, write_messages(folder, count), report))
    working = json.loads(report.read_text())["cpu_seconds"]
    print(
        f"{kind}, {count:,} messages: {cost.line(count)}; {count / working:.1f} a CPU-second once loaded",
        flush=True,
    )
    return cost, working


def main(parts: list[str], sizes: list[int], folder: Path) -> None:
    if "climate" in parts:
        flags = ["--text=output", "--by=gender", "--by=age", "--split=model", "--setting=setting"]
        cost = measure(module("whogets", "audit", CLIMATE, *flags, "--out", folder / "climate"))
        print(f"The climate audit: {cost.line(1368)}", flush=True)
    baseline = (
        BASELINE_MESSAGES / rival(folder, "baseline", BASELINE_MESSAGES)[1] if "baseline" in parts else None
    )
    costs = {}
    for count in [*(sizes if "audit" in parts else []), *([1_000_000] if "million" in parts else [])]:
        costs[count] = cost = audit(folder, count)
        if baseline:
            print(f"    {count / cost.cpu / baseline:.0f} times the baseline for each CPU-second")
        if "pipe" in parts and count in sizes:
            print(f"    {rival(folder, 'pipe', count)[0].clock / cost.clock:.2f} times nlp.pipe by the clock")
        if count >= max(sizes):
            lexicon = folder / "edit.yaml"
            lexicon.write_text("axis: gender\ncategories: {communal: [together, neighbor*, famil*]}\n")
            again = audit(folder, count, "--lexicon", str(lexicon), name="After a lexicon edit")
            print(f"    {cost.clock / again.clock:.1f} times faster than the first run")
    if {100_000, 1_000_000} <= costs.keys():
        print(f"A million takes {costs[1_000_000].clock / costs[100_000].clock:.1f} times as long as 100,000")
    if "roberta" in parts:
        measure(module("benchmarks.throughput.rivals", "save", folder, folder))
        models = ["--formality-model", str(folder / "formality"), "--emotion-model", str(folder / "emotion")]
        cost = audit(folder, ROBERTA_MESSAGES, *models, name="whogets with two RoBERTa classifiers")
        if baseline:
            print(f"    {ROBERTA_MESSAGES / cost.cpu / baseline:.1f} times the baseline for each CPU-second")
    if "nights" in parts:
        nights.main(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS[:-1]), help=", ".join(PARTS))
    parser.add_argument("--sizes", type=int, nargs="+", default=[20_000, 100_000])
    parser.add_argument("--keep", type=Path, help="An empty folder for the runs; default: a temporary one")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.parts, arguments.sizes, arguments.keep or Path(scratch))
