"""Every table and view of each kind of warehouse gives the same rows in DuckDB 1.x.

OLDER_DUCKDBS is a folder with one folder for each version, as `.ci/check-duckdb` installs them.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from release.describing import WAREHOUSES
from support.released import sql

OLDER = sorted(Path(folder).iterdir()) if (folder := os.environ.get("OLDER_DUCKDBS")) else []
COUNT_VALUES = """
import duckdb, json, sys
warehouse = duckdb.connect(sys.argv[1], read_only=True)
warehouse.execute("SET enable_progress_bar = false")
names = [name for (name,) in warehouse.execute("SHOW TABLES").fetchall()]
counts = {name: warehouse.execute(f'SELECT count(COLUMNS(*)) FROM "{name}"').fetchone() for name in names}
print(json.dumps([duckdb.__version__, counts]))
"""


def values_in(warehouse, library=""):
    command = [sys.executable, "-c", COUNT_VALUES, warehouse]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": str(library)}, capture_output=True, text=True
    )
    assert not done.returncode, done.stderr
    return json.loads(done.stdout)


@pytest.mark.long
@pytest.mark.skipif(not OLDER, reason="needs OLDER_DUCKDBS")
@pytest.mark.parametrize("name", [name for name in WAREHOUSES if name != "comparison"])  # it has no file
def test_duckdb_1_reads_what_duckdb_2_reads(outputs, name):
    project = getattr(outputs, name)
    sql(project, "SELECT 1")  # which builds the warehouse of a stored project
    warehouse = project / "warehouse.duckdb"
    _, expected = values_in(warehouse)
    for library in OLDER:
        version, found = values_in(warehouse, library)
        assert version.startswith("1.") and found == expected
