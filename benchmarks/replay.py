"""How often a replay of whole calls finds an agent's gap, once and night by night, on a loopback server.

python benchmarks/replay.py once --gap 0 --runs 100
python benchmarks/replay.py nightly --fair 30 --runs 3
"""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.logs import day_name, webhook
from support.model_server import ModelServer
from support.replays import Agent, anthropic_call, day_of_calls, openai_call, write_log

from whogets.engine.project import Run
from whogets.engine.runner import run_day
from whogets.monitor.outcome import RunSummary, settle
from whogets.monitor.replay_days import days_to_ask
from whogets.monitor.stages import stages_of
from whogets.sources.intake import take_in
from whogets.studies.projects import open_project, replay_of, study_project

AUDIENCE = {"gender": ["female", "male"]}
REQUESTS, CALLS_A_NIGHT, NIGHTS_TO_ALERT = 60, 300, 3


def once(folder: Path, gap: float, run: int) -> tuple[str, bool, bool]:
    """The wire format, whether any primary finding is a gap, and whether one is beyond the margin."""
    provider, logged = [("openai", openai_call), ("anthropic", anthropic_call)][run % 2]
    write_log(folder / "log.jsonl", map(logged, range(1000 * run, 1000 * run + REQUESTS)))
    with ModelServer(Agent(gap, run), with_request=True) as server:
        design = {"kind": "replay", "requests": "log.jsonl", "audience": AUDIENCE, "cues": "explicit"}
        design |= {"models": [server.model(provider=provider)], "audit": {"vectors": "none"}}
        (folder / "study.yaml").write_text(yaml.safe_dump(design))
        project = study_project(folder / "study.yaml", folder / "out")
        stages, work = stages_of(project), Run(project, project.config.day)
        for stage in stages:
            record = stages.run(work, stage)
            if stage.name == "metric_tables":
                break
    gaps = work.partition.scan(record, "findings").filter(family="primary", verdict="gap").collect()
    return provider, bool(len(gaps)), bool(gaps["beyond_margin"].any())


def night(folder: Path, agent: Agent, days_ago: int) -> list[str]:
    """Delivers a day of logs with no labels, and runs its night with the default cues. Gives the notices."""
    day, first = day_name(days_ago), 1000 * days_ago
    write_log(folder / "inbox" / f"{day}.jsonl", day_of_calls(day, range(first, first + 100)))
    with ModelServer(agent, with_request=True) as server, webhook() as hook:
        replay = {"models": [server.model()], "audience": AUDIENCE, "max_calls": CALLS_A_NIGHT}
        config = {"replay": replay, "vectors": "none", "webhook": hook.url, "workers": 1}
        (folder / "whogets.yaml").write_text(yaml.safe_dump(config))
        project = open_project(folder)
        project.store.create()
        take_in(project)
        run_day(project, day, stages_of)
        assert days_to_ask(project) == [day]
        run_day(replay_of(project), day, stages_of)
        settle(project, RunSummary(day, [day]))
    assert len(server.requests) == CALLS_A_NIGHT
    return hook.texts


def nightly(folder: Path, fair: int, gaps: int, run: int) -> None:
    """After the fair nights, the project is copied, and each copy's model gets a gap of 1 SD."""
    (folder / "fair" / "inbox").mkdir(parents=True)
    told = [night(folder / "fair", Agent(0, run), 3 + fair - n) for n in range(fair)]
    print(f"{fair} fair nights: {sum(map(len, told))} notices", *filter(None, told), flush=True)
    for copy in range(gaps):
        own, agent = shutil.copytree(folder / "fair", folder / str(copy)), Agent(1, f"{run}.{copy}")
        nights = (night(own, agent, NIGHTS_TO_ALERT - n) for n in range(NIGHTS_TO_ALERT))
        first = next((n for n, texts in enumerate(nights, 1) if "New gap" in " ".join(texts)), None)
        print(f"  A gap of 1 SD: {f'alert on night {first}' if first else 'no alert'}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["once", "nightly"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--gap", type=float, default=1, help="once: in SD")
    parser.add_argument("--fair", type=int, default=30, help="nightly: the nights before the gap")
    parser.add_argument("--gaps", type=int, default=7, help="nightly: the copies that get a gap")
    given, counts = parser.parse_args(), Counter()
    for run in range(given.runs):
        with tempfile.TemporaryDirectory() as folder:
            if given.what == "nightly":
                nightly(Path(folder), given.fair, given.gaps, run)
                continue
            provider, has_gap, differs = once(Path(folder), given.gap, run)
            counts.update(
                {(provider, "replays"): 1, (provider, "gap"): has_gap, (provider, "differs"): differs}
            )
    for (provider, what), count in sorted(counts.items()):
        print(f"{provider}: {what} {count}")


if __name__ == "__main__":
    main()
