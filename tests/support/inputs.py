"""Writes small input files and reads them back as rows."""

import json

import polars as pl

from whogets.columns import Reading
from whogets.formats.rows import read_rows


def write(folder, name, content):
    """A list is written as JSON Lines."""
    if isinstance(content, list):
        content = "".join(json.dumps(record) + "\n" for record in content)
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(*paths, known_labels=None, need_time=False, **settings):
    return pl.concat(read_rows(paths, Reading(**settings), known_labels=known_labels, need_time=need_time))


def label(rows, name="gender"):
    return rows["labels"].struct.field(name).to_list()
