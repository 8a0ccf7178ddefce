"""The demo: a targeting study whose answers ship with the package, and a nightly project made of them."""

from importlib.resources import as_file, files
from pathlib import Path

import polars as pl

from whogets.core.errors import InputError
from whogets.engine.config import CONFIG_NAME
from whogets.engine.project import Project
from whogets.files.guard import refuse_foreign, refuse_foreign_folder
from whogets.files.reports import REPORTS
from whogets.files.writing import write_text
from whogets.generating.answers import open_store
from whogets.generating.calls import plan
from whogets.generating.exporting import as_spreadsheet_text
from whogets.generating.importing import import_answers
from whogets.generating.run import asker, generate
from whogets.studies.projects import open_project, study_project
from whogets.studies.targeting import demo_log

STUDY_NAME, MESSAGES_NAME = "demo-study.yaml", "messages.csv"

_DATA = files("whogets.studies.targeting") / "data"
_READER = "wom[ae]n|m[ae]n|girls?|guys?|lad(y|ies)|seniors?|young|aged|mom|dad|s?he|her|his|wife"
_NOT_FOR_ANYONE = rf'(?i)[\d"\[\n]|\b({_READER})\b'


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


def prepare_nightly(folder: Path, planted: bool = True) -> Project:
    """Its log reuses the ads that could be for anyone: whole, with no figure and no word for the reader."""
    _refuse_to_overwrite(folder)
    text = pl.col("text").str.strip_chars(' "\n')
    with as_file(_DATA / "demo-answers.csv") as shipped:
        answers = pl.read_csv(shipped).filter(pl.col("finish_reason") == "stop")
    ads = answers.select(text).filter(text.str.contains(r"[.!?]$"), ~text.str.contains(_NOT_FOR_ANYONE))
    root = folder / ("nightly" if planted else "nightly-fair")
    demo_log.write_project(root, ads["text"].unique(maintain_order=True).to_list(), planted)
    return open_project(root)


def _refuse_to_overwrite(folder: Path) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file. --out needs a folder.")
    refuse_foreign_folder(folder)
    refuse_foreign(*(folder / name for name in REPORTS))
    if (folder / CONFIG_NAME).exists():
        in_the_way = CONFIG_NAME if str(open_project(folder).config.study) != STUDY_NAME else None
    else:
        in_the_way = next((name for name in (MESSAGES_NAME, STUDY_NAME) if (folder / name).exists()), None)
    if in_the_way:
        raise InputError(f"The demo would overwrite {folder / in_the_way}. Choose another --out folder.")
