"""What workspace.yaml and `whogets ui` load: the project in $WHOGETS_PROJECT, or else the demo."""

import os
from pathlib import Path

from whogets.stages.demo import prepare_demo

from whogets.pipelines import build_defs

defs = build_defs(os.environ.get("WHOGETS_PROJECT") or prepare_demo(Path("whogets-demo")).root)
