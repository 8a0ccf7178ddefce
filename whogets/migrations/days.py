"""The days' manifests: their records get today's fields, and their files checksums and twins."""

import re
from collections.abc import Callable
from typing import Any

from whogets.core.errors import DamagedError
from whogets.core.hashing import fingerprint
from whogets.engine.project import Project
from whogets.files.writing import read_json, write_json

Facts = dict[str, dict[str, Any]]  # of each stage's record, as they are stored

_MESSAGE_ID = re.compile(r" \(message .*?\)(?=[;.])")  # in the check plain_text; an id may name a person


def migrate(project: Project) -> None:
    def edit(facts: Facts) -> None:
        for check in facts.get("data_checks", {}).get("checks", []):
            check["detail"] = _MESSAGE_ID.sub("", check["detail"])
        if "models" in (drawn := facts.get("generations", {})):
            drawn["drawing"] = {key: drawn.pop(key, None) for key in ("asked", "model_settings", "models")}
        if project.nightly and {"report", "metric_tables"} <= facts.keys():
            measured = facts["metric_tables"]
            if "instruments" not in measured:
                measured["instruments"] = _instruments(project, facts["report"]["provenance"])

    edit_manifests(project, edit)


def edit_manifests(project: Project, edit: Callable[[Facts], None]) -> None:
    """A damaged day holds up no other."""
    damage = None
    for partition in project.store.partitions():
        with partition.lock:
            try:
                partition.published()
            except DamagedError as error:
                damage = error
                continue
            manifest = read_json(partition.folder / "manifest.json")
            for records in (manifest["stages"], manifest["published"]):
                edit({stage: record["facts"] for stage, record in records.items()})
            write_json(partition.folder / "manifest.json", manifest)
            partition.seal()
    if damage:
        raise damage


def _instruments(project: Project, provenance: dict[str, Any]) -> dict[str, str]:
    """2ade89e kept one for the whole day, and one hash of all its word lists. Every version was 1."""
    parts = {
        "cleaning": provenance["settings"]["method"],
        "masking": provenance["lexicons"]["identity_fingerprint"],
        "parser": provenance["parser"],
        "style": provenance["style"],
    }
    found = {}
    for key in project.instruments:
        measure = project.measures[key]
        if not measure.stored:
            lists = (
                measure.identity(project.lexicons, key.partition(":")[2]) and provenance["lexicon_version"]
            )
            found[key] = fingerprint(1, [parts[part] for part in measure.uses], lists)
    return found
