"""Ways to harm a file, and all that a project's results are."""

import json

from support.logs import outcome, whogets


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def empty(path):
    path.write_bytes(b"")


def flip(path):
    """One bit, so that text stays text."""
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def delete(path):
    path.unlink()


HARMS = (cut, empty, flip, delete)
QUERY = """
    SELECT day, message_id, status, labels, text, pbi, formality, (SELECT sum(n) FROM findings) AS n
    FROM scores ORDER BY ALL
"""


def one(folder, pattern):
    return min(folder.glob(pattern))


def queried(folder):
    return json.loads(whogets("sql", "--project", folder, "--format", "json", QUERY))


def everything(folder):
    days = sorted(path.name for path in (folder / "reports").iterdir())
    return {"rows": queried(folder), **{day: outcome(folder, day) for day in days}}
