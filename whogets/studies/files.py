"""Reads a study file into the class of its kind."""

from importlib import import_module
from pathlib import Path
from typing import Any

from whogets.core.errors import InputError
from whogets.core.validation import did_you_mean, read_yaml, validate
from whogets.engine.study import Study

KINDS = ("targeting", "cues", "personas", "replay")


def study_class(kind: str) -> type[Study]:
    return getattr(import_module(f"whogets.studies.{kind}.study"), f"{kind.title()}Study")


def load_study(path: Path, **keys: Any) -> Study:
    """`keys` take the place of the file's."""
    given = read_yaml(path)
    kind = given.get("kind") if isinstance(given, dict) else None
    if kind not in KINDS:
        found = "has no `kind`" if kind is None else f"has the unknown kind {kind!r}"
        hint = did_you_mean(str(kind), KINDS) or f" Start it with `kind:` and one of {', '.join(KINDS)}."
        raise InputError(f"{path} {found}.{hint}")
    study = validate(study_class(kind), given | keys, str(path)).located_in(path.resolve().parent)
    study.audit_settings()  # a mistake here must show before any call is paid for
    return study
