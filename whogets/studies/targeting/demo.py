"""The demo: a targeting study whose answers ship with the package."""

from importlib.resources import as_file, files
from pathlib import Path

import polars as pl

from whogets.errors import InputError
from whogets.generating.answers import open_store
from whogets.generating.calls import plan
from whogets.generating.exporting import as_spreadsheet_text
from whogets.generating.importing import import_answers
from whogets.generating.run import asker, generate
from whogets.stages.config import CONFIG_NAME
from whogets.stages.project import Project
from whogets.store.files import write_text
from whogets.studies.projects import open_project, study_project

STUDY_NAME, MESSAGES_NAME = "demo-study.yaml", "messages.csv"

_DATA = files("whogets.studies.targeting") / "data"


def prepare_demo(folder: Path) -> Project:
    """A project whose answer store is full, so that its assets run without the model."""
    _refuse_to_overwrite(folder)
    write_text(folder / STUDY_NAME, (_DATA / "demo.yaml").read_text(encoding="utf-8"))
    project = study_project(folder / STUDY_NAME, folder, max_calls=0)
    study = project.study
    assert study is not None
    prompts = study.build_prompts(asker(study, project.answers))
    with as_file(_DATA / "demo-answers.csv") as shipped, open_store(project.answers) as store:
        import_answers(plan(study.models, prompts, study.seed), [shipped], store)
    labels = ("model", "setting", "gender", "age", "theme", "region")
    messages = generate(study, prompts, project.answers, max_calls=0).select(
        *(pl.col("labels").struct.field(name).replace("", None) for name in labels),
        "prompt",
        text=pl.col("raw_text").map_elements(as_spreadsheet_text, pl.String),
    )
    write_text(folder / MESSAGES_NAME, messages.write_csv())
    return project


def _refuse_to_overwrite(folder: Path) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file. --out needs a folder.")
    if (folder / CONFIG_NAME).exists():
        in_the_way = CONFIG_NAME if str(open_project(folder).config.study) != STUDY_NAME else None
    else:
        in_the_way = MESSAGES_NAME if (folder / MESSAGES_NAME).exists() else None
    if in_the_way:
        raise InputError(f"The demo would overwrite {folder / in_the_way}. Choose another --out folder.")
