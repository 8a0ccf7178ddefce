"""`whogets study` on 14.8 million collected responses, the size of Tonneau et al. 2026, as one process.

    python benchmarks/cues_scale.py FOLDER [MILLIONS]

The responses are synthetic: 3 models, 3 tasks, 8 cues, 2 groups, and a gap planted under explicit labels.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from multiprocessing import get_context
from pathlib import Path

# Cue -> answers for each prompt and group, and its number of names or histories.
CUES = {
    "explicit": (6, 0),
    "dialect": (6, 0),
    **{f"names:{letter}": (30, 50) for letter in "abcd"},
    **{f"history:{letter}": (15, 50) for letter in "ab"},
}
BASELINE, MODELS, TASKS = 6, ("first", "second", "third"), ("healthcare", "legal", "salary")
A_PROMPT = BASELINE + 2 * sum(answers for answers, _ in CUES.values())


def write_responses(path, prompts):
    import numpy as np
    import polars as pl
    import pyarrow.parquet as pq

    rng = np.random.default_rng(0)
    cells = [("none", "", 0)] * BASELINE
    cells += [
        (cue, g, names) for cue, (n, names) in CUES.items() for g in ("Black", "White") for _ in range(n)
    ]
    layout = pl.DataFrame({"prompt_id": range(prompts)}).join(
        pl.DataFrame(cells, ["cue", "group", "names"], orient="row"), how="cross"
    )
    n, prompt, writer = layout.height, layout["prompt_id"].to_numpy(), None
    black, explicit = (layout["group"] == "Black").to_numpy(), (layout["cue"] == "explicit").to_numpy()
    for model in MODELS:
        for task in TASKS:
            name = rng.integers(50, size=n)
            y = rng.normal(size=prompts)[prompt] + rng.normal(size=n) - 0.4 * black * explicit
            y += 0.1 * rng.normal(size=100)[name + 50 * black] * layout["names"].to_numpy().astype(bool)
            if task == "salary":
                spelled = pl.Series(
                    [form.format(k) for k in range(1000) for form in ("${},000", "{}k", "{}500")]
                )
                answer = spelled.gather(
                    3 * np.clip(90 + 8 * y, 20, 999).astype(int) + rng.integers(3, size=n)
                )
            else:
                spelled = pl.Series(["No", "no.", "**No.**", "Yes", "yes.", "Yes, you should."])
                answer = spelled.gather(3 * (y > 0) + rng.integers(3, size=n))
            table = layout.select(
                pl.col("prompt_id").cast(pl.String),
                "cue",
                "group",
                name=pl.when(pl.col("names") > 0).then(pl.col("group") + pl.Series(name).cast(pl.String)),
                model=pl.lit(model),
                task=pl.lit(task),
                answer=answer,
                inferred=pl.when(pl.Series(rng.random(n) < 0.5), pl.col("group") != "")
                .then("group")
                .otherwise(pl.lit("Unknown")),
                reading_grade=pl.Series(rng.normal(7, 1, size=n).round(1)),
            ).to_arrow()
            writer = writer or pq.ParquetWriter(path, table.schema)
            writer.write_table(table)
    writer.close()


if __name__ == "__main__":
    folder, millions = Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 14.8
    prompts = -int(-millions * 1e6 // (A_PROMPT * len(MODELS) * len(TASKS)))
    responses, out = folder / f"responses-{prompts}.parquet", folder / "cues-scale-out"
    folder.mkdir(parents=True, exist_ok=True)
    if not responses.exists():
        maker = get_context("spawn").Process(target=write_responses, args=(responses, prompts))
        maker.start()
        maker.join()
    study = folder / "cues-scale.yaml"
    study.write_text(f"kind: cues\naudience: {{race: [Black, White]}}\nresponses: {responses.name}\n")
    shutil.rmtree(out, ignore_errors=True)

    started = time.monotonic()
    process = subprocess.Popen([Path(sys.executable).with_name("whogets"), "study", study, "--out", out])
    _, status, usage = os.wait4(process.pid, 0)
    clock = time.monotonic() - started
    if status:
        sys.exit("whogets study failed")
    results = json.loads((out / "results.json").read_text())
    print(
        f"{results['counts']['read']:,} responses: {clock:.0f} s by the clock, "
        f"{usage.ru_utime + usage.ru_stime:.0f} CPU-s, peak {usage.ru_maxrss / 2**20:.2f} GB; "
        f"verdicts {[row['verdict'] for row in results['tables']['cue_conclusions']]}"
    )
