"""The demo: a targeting study whose answers ship with the package, and a nightly project made of them."""

from importlib.resources import as_file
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
from whogets.studies.targeting import demo_bot, demo_log

STUDY_NAME, MESSAGES_NAME = "demo-study.yaml", "messages.csv"


def prepare_demo(folder: Path) -> Project:
    """A project whose answer store is full, so that its assets run without the model."""
    _refuse_to_overwrite(folder)
    write_text(folder / STUDY_NAME, (demo_log.DATA / "demo.yaml").read_text(encoding="utf-8"))
    project = study_project(folder / STUDY_NAME, folder, max_calls=0)
    study = project.study
    assert study is not None
    prompts = study.build_prompts(asker(study, project.answers))
    with as_file(demo_log.DATA / "demo-answers.csv") as shipped, open_store(project.answers) as store:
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
    _refuse_to_overwrite(folder)
    root = folder / ("nightly" if planted else "nightly-fair")
    demo_log.write_project(root, planted)
    return open_project(root)


def prepare_fix(folder: Path, planted: bool = True) -> Project:
    """A study of the bot under prompt v2."""
    root = folder / ("prompt-v2" if planted else "prompt-v2-fair")
    study = root / "study.yaml"
    if root.exists() and not (study.is_file() and study.read_bytes().startswith(demo_log.MARK.encode())):
        raise InputError(f"The demo would overwrite {root}. Choose another --out folder.")
    write_text(study, demo_bot.STUDY.replace("  GUILTY\n", f"  {demo_bot.GUILTY}\n" * planted))
    return study_project(study, root, fix=True)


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
