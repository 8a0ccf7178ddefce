"""Generation against a model server on loopback: throughput at 200 ms a call, and a flaky service.

python benchmarks/generation.py [--calls 6400]
"""

import argparse
import multiprocessing
import random
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.model_server import BROKEN_JSON, DROP, Error, Hang, ModelServer

LATENCY, CONCURRENCY = 0.2, 64
MESSAGE = "Switch to clean energy today, and keep more of what you earn. " * 4
FAULTS = [Error(429, headers={"Retry-After": "1"}), Error(500), Hang(4), DROP, BROKEN_JSON]


def serve(fault_rate, pipe):
    """In a process of its own, so that the client's CPU time is the client's alone."""
    chance, answered = random.Random(0), []

    def respond(_):
        time.sleep(LATENCY)
        if chance.random() < fault_rate:
            return chance.choice(FAULTS)
        answered.append(None)
        return MESSAGE

    with ModelServer(respond) as server:
        pipe.send(server.model(concurrency=CONCURRENCY, timeout=3))
        while pipe.recv():
            pipe.send((len(server.requests), len(answered)))


def measure(name, calls, fault_rate):
    import openai  # noqa: F401  imported before the clock starts

    from whogets.generating.run import generate
    from whogets.studies.targeting.study import TargetingStudy

    pipe, servers_end = multiprocessing.Pipe()
    server = multiprocessing.get_context("spawn").Process(
        target=serve, args=(fault_rate, servers_end), daemon=True
    )
    server.start()
    study = TargetingStudy(
        models=[pipe.recv()],
        audience={"gender": ["female", "male"]},
        prompts={"standalone": "Write a 50-word message on clean energy for a {gender} reader."},
        samples=calls // 2,
    )
    with tempfile.TemporaryDirectory() as folder:
        for run in (name, "run again"):
            clock, cpu = time.perf_counter(), time.process_time()
            generations = generate(study, study.build_prompts(None), Path(folder) / "answers.sqlite")
            clock, cpu = time.perf_counter() - clock, time.process_time() - cpu
            pipe.send(True)
            requests, answered = pipe.recv()
            print(f"{run}: {generations['raw_text'].count():,} of {calls:,} answers stored in {clock:.1f} s")
            print(f"    the server has had {requests:,} requests and given {answered:,} answers")
            if run == name:
                share = calls / clock / (CONCURRENCY / LATENCY)
                print(f"    {calls / clock:.0f} calls/s, {share:.0%} of ideal; {cpu / calls:.4f} CPU-s each")
    pipe.send(False)
    server.join()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=6400)
    measure("steady", parser.parse_args().calls, 0.0)
    measure("a fifth of calls fail", 2000, 0.2)
