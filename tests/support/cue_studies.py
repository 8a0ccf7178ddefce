"""Cues studies for tests: written as files, and analysed in memory where the pipeline is not under test."""

import json

import polars as pl
import yaml

from whogets.analysis.corpus import Corpus
from whogets.core.tables import ROWS
from whogets.lexicons.catalogue import load_lexicons
from whogets.studies.cues.analysis import compare_cues
from whogets.studies.files import load_study
from whogets.text.preparing import prepare

DESIGN = {
    "kind": "cues",
    "models": [{"name": "test", "provider": "offline", "model": "test"}],
    "audience": {"race": ["Black", "White"]},
    "tasks": ["salary"],
}


def write_study(folder, **changes):
    """A change of None removes the key."""
    given = {key: value for key, value in (DESIGN | changes).items() if value is not None}
    (folder / "study.yaml").write_text(yaml.safe_dump(given, sort_keys=False), encoding="utf-8")
    return folder / "study.yaml"


def make_study(folder, **changes):
    return load_study(write_study(folder, **changes))


def collected_study(folder, frame, **changes):
    frame.write_csv(folder / "responses.csv")
    return make_study(folder, **{"models": None, "responses": "responses.csv"} | changes)


def prompts_of(study, ask=None):
    prompts = study.build_prompts(ask)
    return prompts["labels"].struct.unnest().hstack(prompts.select("conversation", "prompt", "samples"))


def messages_of(study, respond=None):
    """`respond(conversation, labels)` is the model; without one, the study has `responses`."""
    if respond is None:
        messages = pl.concat(study.collected_messages())
    else:
        asked = study.build_prompts(None).with_columns(sample=pl.int_ranges("samples")).explode("sample")
        texts = [
            respond(json.loads(turns), labels) for turns, labels in asked["conversation", "labels"].rows()
        ]
        absent = (pl.lit(None).alias(name) for name in ROWS.schema if name not in asked.columns)
        rows = asked.with_columns(absent).with_columns(
            pl.col("labels").struct.with_fields(model=pl.lit("test")),
            raw_text=pl.Series(texts, dtype=pl.String),
        )
        messages = prepare(ROWS.conform(rows), "corrected")
    return messages


def analysed(study, respond=None, checked=False):
    """The checks take longer than all the rest."""
    messages, nothing = messages_of(study, respond), pl.LazyFrame()
    corpus = Corpus(
        study.audit_settings(), load_lexicons(), messages.lazy(), nothing, nothing, nothing, study.folder
    )
    return study.analyse(corpus) if checked else compare_cues(study, corpus)


def check_named(analysis, name):
    return next(check for check in analysis.checks if check.name == name)
