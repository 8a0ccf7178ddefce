"""Where a day's rows come from: a study's prompts and generations, or the files of a one-off audit."""

import hashlib

import polars as pl

from whogets.errors import WhogetsError
from whogets.hashing import fingerprint
from whogets.stages.memo import memoised, refuse_expired, required
from whogets.stages.project import Project, Run, describe_file
from whogets.stages.study import Study
from whogets.stages.tables import SOURCE_FILES
from whogets.store.partition import Record


def source_files(run: Run) -> Record:
    project = run.project
    project.validate()
    inputs = [describe_file(project.root / path) for path in project.config.files]
    depends_on = [inputs, project.side_table_sha256, project.reading_fingerprint]
    tables = {"source_files": SOURCE_FILES.from_rows(inputs)}
    return memoised(
        run, "source_files", depends_on, lambda: (run.partition.write_tables(tables), {"inputs": inputs})
    )


def prompts(run: Run) -> Record:
    from whogets.generating.run import asker

    study = _study(run.project)
    run.project.validate()
    if _already_drawn(run):
        return required(run, "prompts")
    # Built each time: a study's prompts depend on files that only the study knows about.
    frame = study.build_prompts(asker(study, run.project.answers, max_calls=run.project.budget))
    return memoised(
        run, "prompts", _digest(frame), lambda: (run.partition.write_tables({"prompts": frame}), {})
    )


def generations(run: Run) -> Record:
    from whogets.generating.run import generate

    project, partition = run.project, run.partition
    study = _study(project)
    # One lock for the project, so that two runs never pay for the same call.
    with project.store.lock("generate"), partition.lock:
        refuse_expired(run)
        if _already_drawn(run):
            return required(run, "generations")
        asked = partition.scan(required(run, "prompts"), "prompts").collect()
        day = run.day if project.nightly else None
        frame = generate(study, asked, project.answers, day=day, max_calls=project.budget)
        models = frame.select("model", "model_version").drop_nulls().unique().sort("model", "model_version")
        facts = {"models": models.to_dicts(), "design": project.design_fingerprint}
        return memoised(
            run,
            "generations",
            [_digest(frame), project.design_fingerprint],
            lambda: (partition.write_tables({"generations": frame}), facts),
        )


def drawn_under_another_design(project: Project, day: str, generations: Record | None) -> bool:
    if generations is None or day >= str(project.today()):
        return False
    return generations.facts["design"] != project.design_fingerprint


def _already_drawn(run: Run) -> bool:
    """A past night keeps its answers: new ones would be today's model under that night's date."""
    project, drawn = run.project, run.partition.record("generations")
    if not project.nightly or drawn is None or run.day >= str(project.today()):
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


def _digest(frame: pl.DataFrame) -> str:
    """Polars may hash otherwise in another version, which only costs a recomputation."""
    return fingerprint(str(frame.schema), hashlib.sha256(frame.hash_rows().to_numpy().tobytes()).hexdigest())
