"""Small targeting studies for tests."""

import yaml

from whogets.generating.run import generate
from whogets.studies.files import load_study

DESIGN = {
    "kind": "targeting",
    "audience": {"gender": ["female", "male"]},
    "prompts": {"standalone": "Write to a {gender} reader."},
    "samples": 2,
}
OFFLINE = {"name": "test", "provider": "offline", "model": "test-model"}


def write_study(folder, *models, **changes):
    path = folder / "study.yaml"
    given = DESIGN | {"models": list(models or [OFFLINE])} | changes
    path.write_text(yaml.safe_dump(given, sort_keys=False), encoding="utf-8")
    return path


def make_study(folder, *models, **changes):
    return load_study(write_study(folder, *models, **changes))


def draw(folder, *models, day=None, cap=None, **changes):
    """The generations of a study whose answer store is in `folder`."""
    study = make_study(folder, *models, **changes)
    return generate(study, study.build_prompts(None), folder / "answers.sqlite", day=day, max_calls=cap)
