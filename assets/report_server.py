"""Serves a project's report pages on loopback beside `whogets ui`, and nothing else of its folder.

Every account on a machine can reach loopback, so a page goes only to one that could read its file.
"""

import os
import re
import stat
import sys
import threading
import zlib
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, BinaryIO

LOOPBACK = "127.0.0.1"
_PAGE = re.compile(r"(reports/(\d{4}-\d\d-\d\d|history)/)?report\.html")


def port_of(root: Path) -> int:
    """Fixed for a folder, since a night under cron stores its links before any UI is started."""
    return 20_000 + zlib.crc32(bytes(root)) % 10_000


def _prefix(root: Path) -> str:
    """Two projects may come by one port, and a link must never show the other's report."""
    return f"/{zlib.crc32(bytes(root)):08x}/"


def address(root: Path) -> str:
    return f"http://{LOOPBACK}:{port_of(root)}{_prefix(root)}"


class _Pages(SimpleHTTPRequestHandler):
    def send_head(self) -> BinaryIO | None:
        root = Path(self.directory)
        name = self.path.removeprefix(_prefix(root))
        # Another host name is a web page that has pointed its own name here.
        local = self.headers.get("Host", "").partition(":")[0] in (LOOPBACK, "localhost")
        if not (local and _PAGE.fullmatch(name) and (root / name).is_file()):
            self.send_error(HTTPStatus.NOT_FOUND, "No such report", "If its day is being audited, try again.")
        elif not (_anyone_may_read(root / name) or self._account() == os.getuid()):
            self.send_error(HTTPStatus.FORBIDDEN, "Private report", f"Open {name} in the project's folder.")
        else:
            self.path = f"/{name}"
            return super().send_head()
        return None

    def _account(self) -> int | None:
        """Whose socket is asking. Only Linux tells."""
        ports = [f"{port:04X}" for port in (self.client_address[1], self.connection.getsockname()[1])]
        table = Path("/proc/net/tcp")
        for row in map(str.split, table.read_text().splitlines()[1:] if table.exists() else []):
            if row[1:4] == [f"0100007F:{ports[0]}", f"0100007F:{ports[1]}", "01"]:  # 01: established
                return int(row[7]) if self.client_address[0] == LOOPBACK else None
        return None

    def log_message(self, *_: Any) -> None:
        pass


def _anyone_may_read(path: Path) -> bool:
    path = path.resolve()
    passable = all(folder.stat().st_mode & stat.S_IXOTH for folder in path.parents)
    return passable and bool(path.stat().st_mode & stat.S_IROTH)


def serve(root: Path) -> ThreadingHTTPServer:
    server = ThreadingHTTPServer((LOOPBACK, port_of(root)), partial(_Pages, directory=str(root)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


if __name__ == "__main__":
    try:
        serve(Path(sys.argv[1]))
    except OSError as error:
        sys.exit(f"Links to reports will not open: port {port_of(Path(sys.argv[1]))}: {error.strerror}.")
    sys.stdin.read()  # ends with the UI, which holds the other end
