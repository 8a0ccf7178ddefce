"""Times each kind of view of `whogets view` on a project or an audit's folder, and gives its peak memory.

    python benchmarks/explorer.py FOLDER

Each address is asked for once, so no answer is a repeat. It changes nothing in the project, and needs Linux.
"""

import html
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import parse_qsl, urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener

MOST_SECONDS, MOST_MEGABYTES = 1, 1000


class Server:
    def __init__(self, folder: str) -> None:
        command = [sys.executable, "-m", "whogets", "view", "--project", folder]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout
        self.base, _, self.token = self.process.stdout.readline().split()[-1].partition("/?")
        self.times: list[tuple[float, float]] = []

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1.024 / 1000

    def ask(self, name: str, path: str, is_view: bool = True) -> list[str]:
        """Gives the links on the page."""
        url = f"{self.base}{path}{'&' if '?' in path else '?'}{self.token}"
        start, cpu = time.perf_counter(), self.cpu_seconds()
        try:
            page = build_opener(ProxyHandler({})).open(url).read().decode()
        except HTTPError as error:
            print(f"{name:<58} not there ({error.code})")
            return []
        taken = time.perf_counter() - start, self.cpu_seconds() - cpu
        self.times += [taken] * is_view
        listed = re.search(r'id="listed">([^<]*)', page)
        figures = f"{taken[0]:5.2f} s {taken[1]:5.2f} CPU-s {self.peak_megabytes():5.0f} MB"
        print(f"{name[:58]:<58}{figures}  {listed[1] if listed else ''}", flush=True)
        return [html.unescape(link) for link in re.findall(r'href="(/[^"]*)"', page)] if is_view else []


def main(folder: str) -> None:
    server = Server(folder)
    try:
        links = server.ask("overview", "/") + server.ask("findings", "/findings")
        server.ask("history", "/history")
        for link in [one for one in links if one.startswith("/alerts/")][:1]:
            server.ask("an alert", link)
        people = [one for one in server.ask("all messages", "/messages") if "column=" in one]
        server.ask("all messages, far on", "/messages?page=20000")
        server.ask("all messages, by text", "/messages?text=the+first")
        for link in people[:1]:
            server.ask("one person", link)
        asked = [dict(parse_qsl(urlsplit(one).query)) for one in links if one.startswith("/messages?metric")]
        kinds = {(one["metric"].split(":")[0], "×" in one["axis"]): one for one in reversed(asked)}
        for (kind, crossed), query in list(kinds.items())[::-1][:6]:
            name = kind + ", crossed" * crossed
            server.ask(f"{name}: as linked", f"/messages?{urlencode(query)}")
            whole = {key: value for key, value in query.items() if key not in ("of", "from", "to")}
            server.ask(f"{name}: all days", f"/messages?{urlencode(whole)}")
        for query in asked[:1]:
            server.ask("a finding, by text", f"/messages?{urlencode(query)}&text=the+first")
            server.ask(
                "a finding's export (a download, and no view)", f"/messages.csv?{urlencode(query)}", False
            )
        for link in [one for one in server.ask("labelling", "/labels") if one == "/labels"][:1]:
            server.ask("a message to label", f"{link}/next?reviewer=benchmark")
        wall, cpu = map(sorted, zip(*server.times, strict=True))
        print(
            f"\n{sum(one < MOST_SECONDS for one in wall)} of {len(wall)} views under {MOST_SECONDS} s on "
            f"{os.cpu_count()} cores. Median {wall[len(wall) // 2]:.2f} s, slowest {wall[-1]:.2f} s "
            f"({cpu[-1]:.2f} CPU-s at most). Peak {server.peak_megabytes():.0f} MB of {MOST_MEGABYTES}."
        )
    finally:
        server.process.terminate()


if __name__ == "__main__":
    main(sys.argv[1])
