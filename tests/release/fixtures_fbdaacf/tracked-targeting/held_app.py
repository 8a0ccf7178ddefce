from pathlib import Path


def write(conversation, seed):
    with Path(__file__).with_name("calls.log").open("a") as log:
        log.write("call\n")
    endings = ["We will build it.", "Perhaps you may need to wait a little.", "Read the leaflet now."]
    return f"The office at number {seed % 9999} opens at nine. {endings[seed % 3]}"
