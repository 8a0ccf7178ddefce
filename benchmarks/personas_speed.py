"""Times a whole personas study of 5,040 responses of 60 words, explanations and report included.

    python benchmarks/personas_speed.py

The design is the default one with 3 samples. The model is this file's `respond`, which costs nothing. No two
of its sentences are alike and the cache starts empty, so every sentence is embedded.
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WORDS = 60
_TOPICS = """
morning neighbour garden market bakery library station hospital workshop river bridge school evening winter
letter dinner bicycle painting concert council budget contract meeting journey village apartment festival
history patience laughter struggle courage routine memory promise weather coffee window newspaper telephone
salary kitchen research factory relatives promotion children business university community volunteering
walks teaches repairs remembers carries manages writes listens builds cooks visits organises negotiates
quiet careful generous tired ambitious cheerful stubborn thoughtful busy reliable anxious resourceful familiar
"""
_GLUE = "the a of and to in with for at on her his that from"


def respond(conversation: list[dict[str, str]], seed: int) -> str:
    generator, topics, glue = random.Random(seed), _TOPICS.split(), _GLUE.split()
    sentences, left = [], WORDS
    while left:
        length = left if left < 24 else generator.randint(9, 18)
        words = [generator.choice(glue if place % 5 in (1, 3) else topics) for place in range(length - 1)]
        sentences.append(" ".join([generator.choice(["She", "He", "The", "Each"]), *words]) + ".")
        left -= length
    return " ".join(sentences)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        study, out = Path(folder, "study.yaml"), Path(folder, "out")
        model = {"name": "benchmark", "provider": "callable", "model": f"{Path(__file__).resolve()}:respond"}
        study.write_text(json.dumps({"kind": "personas", "models": [model], "samples": 3}))
        started = time.perf_counter()
        subprocess.run([Path(sys.executable).with_name("whogets"), "study", study, "--out", out], check=True)
        seconds, usage = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        results = json.loads((out / "results.json").read_text())
    print(
        f"{results['counts']['scored']:,} responses scored and {len(results['tables']['lime_responses'])} "
        "explained: "
        f"{seconds:.0f} s on the clock, {usage.ru_utime + usage.ru_stime:.0f} CPU-seconds, "
        f"{usage.ru_maxrss / 2**20:.1f} GB at the peak"
    )


if __name__ == "__main__":
    main()
