"""A nightly study's past days keep their answers: they must not freeze, and must still expire."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from whogets.columns import Reading
from whogets.core.errors import WhogetsError
from whogets.core.hashing import fingerprint
from whogets.engine.project import Project
from whogets.engine.study import Study
from whogets.generating.answers import open_store
from whogets.generating.calls import plan
from whogets.migrations.days import Facts, edit_manifests
from whogets.migrations.intake import reading_hash, reading_in
from whogets.stages.sources import NOT_DESIGN, design_of

Design = dict[str, Any]


def migrate(project: Project) -> None:
    if not project.nightly or not (study := project.study):
        return

    def edit(facts: Facts) -> None:
        drawn, provenance = facts.get("generations", {}), facts.get("report", {}).get("provenance")
        for reading in [project.settings, *([reading_in(provenance)] if provenance else [])]:
            for design, then in _designs(study, provenance["study"] if provenance else None):
                if drawn.get("design") == _design_hash(reading, design, then):
                    drawn["design"] = design_of(reading, then)

    edit_manifests(project, edit)
    _tag_answers(project, study)


def _designs(study: Study, published: Design | None) -> Iterator[tuple[Design, Study]]:
    """What a day may have been drawn under: today's study, or the one that was published with the day."""
    today = study.model_dump(mode="json")
    keys = [key for key in today if not published or key in published or key in study.model_fields_set]
    yield {key: today[key] for key in keys}, study  # without the keys that have been added since
    if published:
        design = {key: value for key, value in published.items() if key in today}
        with suppress(ValidationError, WhogetsError):
            yield (
                design,
                type(study).model_validate(design | {"models": study.models}).located_in(study.folder),
            )


def _design_hash(reading: Reading, design: Design, study: Study) -> str:
    """As both releases made it."""
    if study.analysed_as == "targeting":
        return reading_hash(reading)
    design = {key: value for key, value in design.items() if key not in NOT_DESIGN}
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
