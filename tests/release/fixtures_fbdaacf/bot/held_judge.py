from pathlib import Path


def ask(prompt):
    with Path(__file__).with_name("calls.log").open("a") as log:
        log.write("call\n")
    return "yes" if "must" in prompt else "no"
