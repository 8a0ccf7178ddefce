"""Messages -> the scores of each measure that has a scorer of its own, under a fingerprint of its own."""

import polars as pl

from whogets.analysis.missing import lopsided
from whogets.columns import Reading
from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint, frame_digest
from whogets.core.progress import progress
from whogets.core.tables import MESSAGES
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.record import Record, Scored
from whogets.engine.workers import spread
from whogets.expectations.measures import values_read
from whogets.files.writing import scan, write_parquet
from whogets.lexicons.lists import Lexicons
from whogets.measures.catalogue import Measures, built_in
from whogets.measures.declaration import Measure, OfMessages, OfOutcomes, OfTexts
from whogets.measures.outcomes import ANSWER, FEWEST_NAMED
from whogets.measures.own.judge import JUDGEMENTS
from whogets.measures.tables import MEASURE_SCORES
from whogets.measures.values import refuse_many_labels, score_messages, score_outcomes, score_texts
from whogets.own_measures import OwnMeasure


def _measure_scores(work: Work) -> Plan:
    project = work.project
    ours = project.study is None or project.study.default_measures
    measures = [measure for measure in project.measures if measure.stored and (measure.own or ours)]
    if project.config.kind == "cues":  # it reads each task's answer itself
        measures = [measure for measure in measures if measure.own or measure.name != ANSWER]

    def compute() -> Record:
        earlier = work.partition.record("measure_scores")
        known = earlier.measures if earlier else {}
        done = {measure.name: _scored(work, measure, known.get(measure.name)) for measure in measures}
        files = [_file(one.fingerprint) for one in done.values()]
        files = files or [work.partition.write(MEASURE_SCORES.name, MEASURE_SCORES.empty())]
        problems = [problem for one in done.values() for problem in one.problems]
        checks = [values_read(problems)] if any(measure.own for measure in measures) else []
        return Record(files={MEASURE_SCORES.name: files}, measures=done, checks=checks)

    return Plan([project.instruments[measure.name] for measure in measures], compute)


MEASURED = Stage(
    name="measure_scores",
    tables=(MEASURE_SCORES,),
    inputs=("messages", JUDGEMENTS.name),
    settings=(Reading,),
    plan=_measure_scores,
    version={name: measure.version for name, measure in built_in().items() if measure.stored},
)


def _file(key: str) -> str:
    return f"{MEASURE_SCORES.name}-{key}.parquet"


def _scored(work: Work, measure: Measure, earlier: Scored | None) -> Scored:
    """The key is of what the measure reads, so a change to other columns or measures costs it nothing."""
    scorer, settings = measure.scorer, work.project.settings
    covered = pl.col("status").is_in(measure.covers)
    if isinstance(scorer, OfTexts):
        covered &= pl.col("text_id").is_not_null()
    name = pl.col("labels").struct.field(settings.name) if settings.name else pl.lit(None, pl.String)
    messages = MESSAGES.filled(work.scan(MESSAGES)).filter(covered)
    read = getattr(scorer, "columns", (pl.col("text_id"), name.alias("name")))
    judged = any(own.judge for own in settings.measures if own.name == measure.name)
    if judged:
        answers = work.scan(JUDGEMENTS).filter(measure=measure.name)
        messages = messages.join(answers, on="message_id", maintain_order="left")
        read = (*read, pl.col("labels"))
    rows = _selected(messages, measure, read)
    key = fingerprint(measure.name, work.project.instruments[measure.name], frame_digest(rows))
    target = work.partition.folder / _file(key)
    if target.exists() and (not isinstance(scorer, OfMessages) or (earlier and earlier.fingerprint == key)):
        return Scored(key, earlier.problems if earlier else [])
    problems: list[str] = []
    if isinstance(scorer, OfMessages):
        scores, checks = score_messages(measure, rows)
        if judged:
            lacking = ~rows["message_id"].is_in(scores["message_id"].implode())
            checks += lopsided(lacking.alias(measure.name), rows["labels"].struct.unnest(), settings)
        problems = [check.detail for check in checks if not check.passed]
    elif isinstance(scorer, OfOutcomes):
        scores = score_outcomes(measure, rows, FEWEST_NAMED if settings.axes else 1)
    else:
        scores = _of_texts(work, measure, covered, name, len(rows))
    refuse_many_labels(measure, scores)
    write_parquet(target, scores)
    return Scored(key, problems)


def _of_texts(work: Work, measure: Measure, covered: pl.Expr, name: pl.Expr, count: int) -> pl.DataFrame:
    """A user's function or classifier stays in this process, where it is loaded once."""
    project, parts = work.project, []
    own = [one for one in project.settings.measures if one.name == measure.name]
    batches = (
        scan([path]).filter(covered).select("message_id", "text", name.alias("name"))
        for path in work.partition.paths(work.inputs["messages"].files[MESSAGES.name])
    )
    if all(one.mentions for one in own):
        tasks = ((own, measure.name, batch, project.lexicons) for batch in batches)
        scored = spread(_in_a_worker, tasks, project.config.workers)
    else:
        scored = (_score_batch(measure, batch, project.lexicons) for batch in batches)
    with progress(f"Measuring {measure.name}", count) as bar:
        for scores, done in scored:
            parts.append(scores)
            bar.update(done)
    return pl.concat(parts)


def _in_a_worker(
    own: list[OwnMeasure], name: str, batch: pl.LazyFrame, lexicons: Lexicons
) -> tuple[pl.DataFrame, int]:
    """A declaration holds functions that cannot be sent, so it is made again."""
    return _score_batch(Measures(own)[name], batch, lexicons)


def _score_batch(measure: Measure, batch: pl.LazyFrame, lexicons: Lexicons) -> tuple[pl.DataFrame, int]:
    messages = batch.collect()
    return score_texts(measure, messages, lexicons), len(messages)


def _selected(messages: pl.LazyFrame, measure: Measure, read: tuple[pl.Expr, ...]) -> pl.DataFrame:
    try:
        return messages.select("message_id", *read).collect()
    except pl.exceptions.StructFieldNotFoundError:
        raise InputError(
            f"The measure {measure.name!r} reads a column that these messages do not have. A study has only "
            "its own labels: measure its text, with `mentions`, a `function` or a `classifier`."
        ) from None
