"""What workspace.yaml and `whogets ui` load: the project in $WHOGETS_PROJECT, or else the demo."""

import os
from pathlib import Path

from whogets.pipelines import build_defs
from whogets.studies.targeting.demo import prepare_demo

defs = build_defs(os.environ.get("WHOGETS_PROJECT") or prepare_demo(Path("whogets-demo")).root)
