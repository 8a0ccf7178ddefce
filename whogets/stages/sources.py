"""Where a day's rows come from: a study's prompts and generations, or the files of a one-off audit."""

from dataclasses import replace

import polars as pl

from whogets.columns import Reading
from whogets.core.errors import WhogetsError
from whogets.core.hashing import fingerprint, frame_digest
from whogets.engine.project import Project, describe_input
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.record import Drawing, Record
from whogets.engine.study import Study
from whogets.engine.tables import SOURCE_FILES
from whogets.formats.rows import READING_VERSION
from whogets.generating.tables import GENERATIONS, PROMPTS

NOT_DESIGN = {"models", "samples", "seed", "max_calls", "audit"}  # keys of a study file


def _source_files(work: Work) -> Plan:
    project = work.project
    project.validate()
    inputs = [describe_input(project.root / path, project.settings.encoding) for path in project.config.files]
    tables = {"source_files": SOURCE_FILES.from_rows(inputs)}
    side = project.settings.side_table
    return Plan(
        [READING_VERSION, inputs, side and (project.side_table_sha256, side.key, side.on)],
        lambda: Record(files=work.partition.write_tables(tables), inputs=inputs),
    )


def _prompts(work: Work) -> Plan:
    from whogets.generating.run import asker

    project, study = work.project, _study(work.project)
    project.validate()
    if _already_drawn(work):
        frame = work.partition.read_tables(work.partition.record("prompts") or Record(""))["prompts"]
    elif (kept := kept_prompts(project, work.day)) is not None:
        frame = kept
    else:  # built each time: a study's prompts depend on files that only the study knows about
        frame = study.on(work.day).build_prompts(asker(study, project.answers, max_calls=project.budget))
    return Plan(
        frame_digest(frame),
        lambda: Record(files=work.partition.write_tables({"prompts": frame}), design=study.sampling()),
    )


def kept_prompts(project: Project, day: str) -> pl.DataFrame | None:
    """Those of a nightly replay's day that has begun. A new sample would be paid for again."""
    partition = project.store.partition(day)
    record = partition.record("prompts")
    if record and record.design and record.design == _study(project).sampling():
        return partition.read_tables(record)["prompts"]
    return None


def _generations(work: Work) -> Plan:
    from whogets.generating.run import generate

    project, partition = work.project, work.partition
    if _already_drawn(work):
        drawn = partition.record("generations") or Record("")
        frame = partition.read_tables(drawn)["generations"]
    else:
        asked, day = (
            partition.scan(work.inputs["prompts"], "prompts").collect(),
            work.day if project.nightly else None,
        )
        # One lock for the project, so that two runs never pay for the same call.
        with project.store.lock("generate"):
            frame = generate(_study(project), asked, project.answers, day=day, max_calls=project.budget)
        drawn = _how_drawn(project, asked, frame)
    return Plan(
        [frame_digest(frame), drawn.design],
        lambda: replace(drawn, files=partition.write_tables({"generations": frame})),
    )


def _how_drawn(project: Project, prompts: pl.DataFrame, generations: pl.DataFrame) -> Record:
    models = [(model.identity, model.max_tokens) for model in _study(project).models]
    versions = generations.select("model", "model_version").drop_nulls().unique().sort(pl.all())
    drawing = Drawing(
        asked=_study(project).asked(prompts),
        model_settings=fingerprint(sorted(map(fingerprint, models))),
        models=versions.to_dicts(),
    )
    failed = int((generations["status"] == "error").sum())
    return Record(
        drawing=drawing,
        design=design_of(project.settings, _study(project)),
        drawn=_occasion(project),
        failed=failed,
    )


def _occasion(project: Project) -> str:
    models = [model.identity for model in _study(project).models]
    study = _study(project).model_dump(mode="json", exclude={"models", "max_calls", "audit"})
    return fingerprint(project.today(), study, models, _study(project).files_fingerprint())


def can_retry(project: Project, generations: Record | None) -> bool:
    """Only on the day that they failed, and for the same study: later it would be another model."""
    return bool(
        generations and generations.failed and project.study and generations.drawn == _occasion(project)
    )


FILES = Stage(
    name="source_files",
    tables=(SOURCE_FILES,),
    settings=(Reading,),
    plan=_source_files,
    looks_outside=True,
)
STUDY = (
    Stage(
        name="prompts",
        tables=(PROMPTS,),
        plan=_prompts,
        looks_outside=True,
    ),
    Stage(
        name="generations",
        tables=(GENERATIONS,),
        inputs=("prompts",),
        plan=_generations,
        looks_outside=True,
    ),
)


def design_of(reading: Reading, study: Study) -> str:
    """A fingerprint of what stored answers must have been drawn under, for today's analysis to fit them."""
    labels = [sorted(reading.axes), sorted(reading.label_columns), reading.setting]
    if study.analysed_as == "targeting":  # it needs the same labels, and nothing else
        return fingerprint(labels)
    design = study.model_dump(mode="json", exclude=NOT_DESIGN, exclude_defaults=True)
    return fingerprint(labels, design, study.files_fingerprint())


def drawn_under_another_design(project: Project, day: str, generations: Record | None) -> bool:
    if generations is None or project.study is None or is_drawn_again(project, day):
        return False
    return generations.design != design_of(project.settings, _study(project))


def is_drawn_again(project: Project, day: str) -> bool:
    """A tracked study's night follows edits until its date is over. A replay's day is asked once."""
    return day >= str(project.today()) and not project.logs


def _already_drawn(run: Work) -> bool:
    """A past night keeps its answers: new ones would be today's model under that night's date."""
    project, drawn = run.project, run.partition.record("generations")
    if not project.nightly or drawn is None or is_drawn_again(project, run.day) or can_retry(project, drawn):
        return False
    if drawn_under_another_design(project, run.day, drawn):
        raise WhogetsError(
            f"{run.day} was drawn under another design than {project.config.study} now has, and keeps its "
            "results. Undo that change to measure the day again."
        )
    return True


def _study(project: Project) -> Study:
    if project.study is None:
        raise WhogetsError(f"{project.root} has no study. Name one under `study` in whogets.yaml.")
    return project.study
