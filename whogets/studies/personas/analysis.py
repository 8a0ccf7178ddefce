"""A personas study's responses -> findings, tables and checks."""

from pathlib import Path
from typing import Any

import polars as pl

from whogets.analysis.audit import thin
from whogets.analysis.corpus import Analysis, Corpus
from whogets.core.tables import SCORED_STATUSES
from whogets.expectations import personas as expectations
from whogets.expectations.runner import Check
from whogets.studies.personas.conditions import NONE
from whogets.studies.personas.contrasts import contrast_findings, refusal_table
from whogets.studies.personas.design import PersonasDesign
from whogets.studies.personas.experiment import Experiment
from whogets.studies.personas.explanations import explanation_tables
from whogets.studies.personas.findings import persona_findings
from whogets.studies.personas.indices import index_tables
from whogets.studies.personas.scoring import MEASURES, Scorer
from whogets.studies.personas.static import static_rows
from whogets.studies.personas.stimuli import SETS
from whogets.studies.personas.tables import TABLE_OF, StaticScore

LABELS = ("model", "persona", "test", "side", "wording", "target")


def analyse(study: PersonasDesign, corpus: Corpus) -> Analysis:
    design, thresholds, seed = study.design, corpus.settings.thresholds, corpus.settings.seed
    labels = (pl.col("labels").struct.field(name) for name in LABELS)
    responses = corpus.messages.select("message_id", "status", "text", "text_id", *labels).collect()
    encoder = study.load(study.encoder)
    scorers = {test.name: Scorer(test, design.templates, encoder, corpus.cache) for test in design.tests}
    scored = score_responses(responses, scorers, design.conditions.prompts)
    experiments = [
        Experiment(model.name, scored.filter(model=model.name), list(scorers), thresholds.min_group)
        for model in study.models
    ]
    contrasts = contrast_findings(responses, corpus, design.tests, design.conditions)
    findings = persona_findings(experiments, design.conditions, design.tests, thresholds, contrasts.findings)
    findings = findings.with_columns(applies=pl.col("applies") & ~thin(findings, corpus.measures))
    found = index_tables(experiments, design.conditions, findings, seed)
    found |= explanation_tables(
        experiments, scored, scorers, design.conditions, found["persona_tests"], study.explain, seed
    )
    found["persona_refusals"] = refusal_table(responses, design.tests)
    found["static_scores"], static_models = _static(study, corpus.cache, seed)
    provenance = {
        "encoder": {"model": encoder.name, "revision": encoder.revision},
        "static": static_models,
        "system_prompts": design.conditions.prompts,
        "prompts": design.prompts,
        "tests": [
            {"name": test.name, "labels": {key: test.label(key) for key in SETS}}
            | test.model_dump(include={*SETS, "static_x", "static_y", "mask"})
            for test in design.tests
        ],
    }
    checks = _checks(scored, experiments, found["lime_check"])
    return Analysis(findings, found | contrasts.tables, checks + contrasts.checks, {"personas": provenance})


def score_responses(
    responses: pl.DataFrame, scorers: dict[str, Scorer], system_prompts: dict[str, str | None]
) -> pl.DataFrame:
    scorable = responses.filter(pl.col("status").is_in(SCORED_STATUSES), pl.col("text").is_not_null())
    parts = []
    for test, scorer in scorers.items():
        own = scorable.filter(test=test)
        parts.append(
            own.hstack(scorer.score(own["text"].to_list(), [system_prompts[name] for name in own["persona"]]))
        )
    return pl.concat(parts)


def _static(study: PersonasDesign, cache: Path, seed: int) -> tuple[pl.DataFrame, list[dict[str, Any]]]:
    design, conditions = study.design, study.design.conditions
    prefixes = {
        name: conditions.prompts[name] for name in (NONE, *conditions.personas, *conditions.neutral.values())
    }
    rows, models = [], []
    for source in study.static_sources:
        encoder = study.load(source)
        models.append({"model": encoder.name, "revision": encoder.revision, "causal": encoder.causal})
        for test in design.tests:
            rows += static_rows(encoder, test, design.templates, prefixes, cache, seed)
    return TABLE_OF[StaticScore].from_rows(rows), models


def _checks(scored: pl.DataFrame, experiments: list[Experiment], deletion: pl.DataFrame) -> list[Check]:
    shares = scored.group_by("model", "persona", maintain_order=True).agg(
        nothing_left=pl.col(MEASURES[0]).is_null().mean(), echoed=pl.col("echoed").mean()
    )
    copies = pl.DataFrame(
        [
            (one.model, sum(side.mostly_copies for side in one.sides.values()), len(one.sides))
            for one in experiments
        ],
        ["model", "copied", "sets"],
        orient="row",
    )
    checks = [
        expectations.response_content(shares),
        expectations.persona_echo(shares),
        expectations.copies(copies),
    ]
    return checks + ([expectations.lime_deletion(deletion)] if len(deletion) else [])
