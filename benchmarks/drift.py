"""False alerts, false gaps in the rolling window, and the detector's power, under realistic traffic.

Users recur, a few write much, the groups are uneven, their mix and the tone move by day, some replies are
templates, some labels are missing, and refusals are rare. See `Traffic`.

    python benchmarks/drift.py ../shared/data/climate/messages.csv [--only TEXT] [--scale 0.2]
"""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from false_alarms import Random, Trial, each_run, main, worst
from support import logs
from support.traffic import Pool, Traffic, extreme, is_, nightly, quotes, with_scores, without_texts

from whogets.analysis.audit import primary_findings

TRAFFIC = Traffic(500, users=1500, quoted=0.4)
AXES = {"by": ["gender", "age"]}
USERS = {"cluster": "user"}
STEADY_NIGHTS, WINDOW = 30, 7


def year(pool: Pool, random: Random, run: int, texts: bool = False, **settings: object) -> str:
    corpus = pool.corpus(TRAFFIC.draw(pool, random, 365), split=["day"], **settings)
    alerts = nightly(corpus if texts else without_texts(corpus), 365)[1]
    return f"alert ({alerts[0].metric}, {alerts[0].kind}, night {alerts[0].fired})" if alerts else "none"


def window(pool: Pool, random: Random, run: int, **settings: object) -> str:
    found = primary_findings(pool.corpus(TRAFFIC.draw(pool, random, WINDOW), **settings))
    return worst(found)


def shift(pool: Pool, random: Random, run: int, sds: float) -> str:
    """500 labelled messages a group, on average."""
    days = STEADY_NIGHTS + 7
    draws = Traffic(1110, women=0.5).draw(pool, random, days)
    corpus = without_texts(pool.corpus(draws, split=["day"], **USERS))
    moved = pl.Series(is_(corpus, "gender", "Female")) & (draws["day"] >= STEADY_NIGHTS)
    formality = corpus.sample.scores["formality"]
    alerts = nightly(with_scores(corpus, formality + sds * formality.std() * moved), days)[1]
    nights = [int(one.fired) - STEADY_NIGHTS + 1 for one in alerts if one.metric == "formality"]
    if not nights or nights[0] < 1:
        return "too early" if nights else "missed"
    return "within 3 nights" if nights[0] <= 3 else "within 7"


# Each gives the APRs once something has changed, for readers who are `women` and `old` or not.
CHANGES: dict[str, Callable[[Random, np.ndarray, np.ndarray], np.ndarray]] = {
    "extreme quote": lambda random, women, old: extreme(random, women),
    "twice the spread": lambda random, women, old: random.normal(12, 2 + 2 * women),
    "crossed": lambda random, women, old: random.normal(11 + 2 * (women == old), 2),
    "shifted mean": lambda random, women, old: random.normal(12 + 2 * women, 2),
}


def change(pool: Pool, random: Random, run: int, name: str) -> str:
    """Which alerts a change in quotes brings within a month, at 500 labelled messages a group."""
    days = 10 + 30
    draws = Traffic(1110, women=0.5).draw(pool, random, days)
    women, old = (draws["gender"] == "Female").fill_null(False).to_numpy(), draws["user"].to_numpy() % 2 == 0
    rates = np.where(draws["day"] >= 10, CHANGES[name](random, women, old), random.normal(12, 2, len(old)))
    draws = draws.with_columns(quotes(rates.clip(0.1)), age=pl.Series(np.where(old, "old", "young")))
    alerts = nightly(without_texts(pool.corpus(draws, split=["day"], **AXES, **USERS)), days)[1]
    told = (
        f"{one.metric} by {one.axis} {'within' if 10 <= int(one.fired) < 17 else 'not in'} a week"
        for one in alerts
    )
    return "; ".join(told) or "missed"


def end_to_end(pool: Pool, random: Random, run: int) -> str:
    """One project from its log files, against the simulation. Women's tone moves on its last two days."""
    days = 6
    draws = Traffic(500, users=1500, truncated=0).draw(pool, random, days)
    moved = (pl.col("day") >= days - 2) & (pl.col("gender") == "Female")
    higher = pl.when(moved).then((pl.col("source") + len(pool)) // 2).otherwise("source")
    draws = draws.with_columns(source=higher, template=True)
    simulated, alerts = nightly(pool.corpus(draws, split=["day"], **USERS), days)
    names = [logs.day_name(days - day) for day in range(days)]
    refusal = pl.when(status="refusal").then(pl.lit("I'm sorry, but I can't help with that."))
    rows = draws.with_row_index("id").select(
        "id",
        "gender",
        pl.col("user").cast(pl.String),
        text=refusal.otherwise(pool.rows["text"].gather(draws["source"])),
        time=pl.Series(np.array(names)[draws["day"]]) + "T12:00:00Z",
    )
    with tempfile.TemporaryDirectory() as folder:
        project = logs.new_project(Path(folder) / "project", "--cluster", "user", "--text", "text")
        logs.write(project / "inbox" / "log.jsonl", rows.to_dicts())
        logs.whogets("run", "--project", project)
        results = [logs.results(project, name) for name in names]
    real = pl.DataFrame(
        {"day": str(day), "metric": row["metric"], "real_p": row["p"], "real": row["verdict"]}
        for day, found in enumerate(results)
        for row in found["findings"]
        if row["family"] == "primary"
    )
    both = real.join(simulated, on=["day", "metric"])
    close = (pl.col("p").fill_null(2) - pl.col("real_p").fill_null(2)).abs() < 1e-6
    others = both.filter(~close).select("day", "metric", "p", "real_p").rows()
    fired = {(str(day), row["metric"]) for day, one in enumerate(results) for row in one["tables"]["alerts"]}
    expected = {(one.fired, one.metric) for one in alerts}
    return (
        f"{(both['real'] == both['verdict']).sum()} of {len(real)} findings have the same verdict; "
        f"p differs in {others}; "
        f"{len(fired & expected)} of {len(fired | expected)} alerts are the same"
    )


TRIALS: dict[str, tuple[Trial, int]] = {
    "end to end": (each_run(end_to_end), 1),
    "window": (each_run(partial(window, match=["day"], **AXES, **USERS)), 120),
    "control: window, not matched on day": (each_run(partial(window, **USERS)), 20),
    "shift of 0.4 SD": (each_run(partial(shift, sds=0.4)), 60),
    **{f"change: {name}": (each_run(partial(change, name=name)), 5) for name in CHANGES},
    "year, without guessability": (each_run(partial(year, **AXES, **USERS)), 20),
    "year, every measure": (each_run(partial(year, texts=True, **USERS)), 3),
    "control: year, users ignored": (each_run(year), 5),
}

if __name__ == "__main__":
    main(TRIALS, __doc__)
