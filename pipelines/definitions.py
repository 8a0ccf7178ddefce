"""What workspace.yaml and `whogets ui` load: the project in $WHOGETS_PROJECT, or else the demo."""

import os
from pathlib import Path

import dagster as dg

from whogets.core.garbage import collect_seldom
from whogets.pipelines import build_defs
from whogets.pipelines.building import IN_PROCESS
from whogets.studies.demo import prepare_demo

collect_seldom()
defs = dg.Definitions.merge(
    build_defs(os.environ.get("WHOGETS_PROJECT") or prepare_demo(Path("whogets-demo")).root),
    dg.Definitions(executor=IN_PROCESS),  # for assets that are materialized outside our jobs
)
