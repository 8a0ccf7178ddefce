"""A nightly study's past days keep their answers: they must not freeze, and must still expire."""

from typing import Any

from whogets.columns import Reading
from whogets.core.hashing import fingerprint
from whogets.engine.project import Project
from whogets.engine.study import Study
from whogets.generating.answers import open_store
from whogets.generating.calls import plan
from whogets.migrations.days import Facts, edit_manifests
from whogets.migrations.intake import reading_hash, reading_in
from whogets.stages.sources import NOT_DESIGN, design_of


def migrate(project: Project) -> None:
    if not project.nightly or not (study := project.study):
        return

    def edit(facts: Facts) -> None:
        """A day was drawn under today's labels, or under those that were published with it."""
        drawn, provenance = facts.get("generations", {}), facts.get("report", {}).get("provenance")
        for reading in [project.settings, *([reading_in(provenance)] if provenance else [])]:
            if drawn.get("design") == _design_hash(reading, study, provenance and provenance["study"]):
                drawn["design"] = design_of(reading, study)

    edit_manifests(project, edit)
    _tag_answers(project, study)


def _design_hash(reading: Reading, study: Study, published: dict[str, Any] | None) -> str:
    """As both releases made it, without the keys that study files have gained since."""
    if study.analysed_as == "targeting":
        return reading_hash(reading)
    keys = {*published, *study.model_fields_set} if published else None
    design = study.model_dump(mode="json", include=keys, exclude=NOT_DESIGN)
    return fingerprint(reading_hash(reading), design, study.files_fingerprint())


def _tag_answers(project: Project, study: Study) -> None:
    """2ade89e did not note which day an answer was for, and retention goes by that."""
    tags: list[tuple[str, str]] = []
    for partition in project.store.partitions():
        keys = []
        for record in filter(
            None, [partition.record("generations"), partition.published().get("generations")]
        ):
            keys += partition.scan(record, "generations").select("message_id").collect().to_series().to_list()
        if prompts := partition.record("prompts"):
            asked = partition.scan(prompts, "prompts").collect()
            keys += [call.key for call in plan(study.models, asked, study.seed, partition.day)]
        tags += [(key, partition.day) for key in keys]
    if tags:
        with project.store.lock("generate"), open_store(project.answers) as answers:
            answers.tag(tags)
