"""Draws a study's answers. Only calls that have no stored answer are made."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import polars as pl

from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint
from whogets.core.progress import progress
from whogets.core.tables import COUNT, TEXT
from whogets.formats import actions
from whogets.generating.answers import AnswerStore, open_store
from whogets.generating.application import Application, source_version
from whogets.generating.calls import Answer, Call, Conversation, Stopped, loaded_parts, plan, shuffled
from whogets.generating.dispatch import Answerer, Budget, Dispatcher, Run
from whogets.generating.hosted import HostedModel
from whogets.generating.models import Caller, Model
from whogets.generating.tables import GENERATIONS, REQUEST, prompt_table

Ask = Callable[[Model | str, Sequence[Conversation]], list[str | None]]

GRACE = 3.0  # seconds that a stopping run waits for answers that are already paid for

log = logging.getLogger(__name__)


def generate(
    study: Caller,
    prompts: pl.DataFrame,
    answers: Path,
    *,
    day: str | None = None,
    max_calls: int | Budget | None = None,
) -> pl.DataFrame:
    """GENERATIONS, by model, prompt and sample. Each `day` draws afresh."""
    calls = plan(study.models, prompts, study.seed, day)
    return answered(study, calls, prompts, answers, day=day, max_calls=max_calls)


def answered(
    study: Caller,
    calls: Sequence[Call],
    prompts: pl.DataFrame,
    answers: Path,
    *,
    day: str | None = None,
    max_calls: int | Budget | None = None,
) -> pl.DataFrame:
    """GENERATIONS of these calls. `prompts` has one row for each `prompt_id` among them."""
    with open_store(answers) as store:
        if day:  # so that a night which stopped midway can expire too
            store.tag((call.key, day) for call in calls)
        store.tag((call.key, f"{REQUEST}:{call.labels[REQUEST]}") for call in calls if REQUEST in call.labels)
        make_missing(calls, store, study.folder, _budget(study, max_calls))
        stored = store.read([call.key for call in calls])
    generations = _generations(calls, stored, prompts, answers.name)
    _require_answers(generations)
    for model in study.models:
        _warn_of_versions(
            model, generations.filter(pl.col("model") == model.name)["model_version"], study.folder
        )
    return generations


def asker(study: Caller, answers: Path, *, max_calls: int | Budget | None = None) -> Ask:
    """`ask(model, conversations)`, for building prompts: stored and resumable like any call.

    It gives None for an answer that was refused, filtered or cut off, and for a call that kept failing.
    """
    budget = _budget(study, max_calls)

    def ask(model: Model | str, conversations: Sequence[Conversation]) -> list[str | None]:
        if not conversations:
            return []
        calls, keys = plan_asking(study, model, conversations)
        with open_store(answers) as store:
            make_missing(calls, store, study.folder, budget)
            return whole_texts(store.read(keys))

    return ask


def plan_asking(
    study: Caller, model: Model | str, conversations: Sequence[Conversation]
) -> tuple[list[Call], list[str]]:
    """One call for each distinct conversation, and each conversation's key. It asks for plain text."""
    ids = [f"ask-{fingerprint(conversation)}" for conversation in conversations]
    prompts = prompt_table(
        {"prompt_id": prompt_id, "conversation": conversation, "samples": 1, "labels": {}}
        for prompt_id, conversation in dict(zip(ids, conversations, strict=True)).items()
    )
    asked = study.model_named(model) if isinstance(model, str) else model
    calls = plan([asked.model_copy(update={"tools": [], "response_schema": {}})], prompts, study.seed)
    keys = {call.prompt_id: call.key for call in calls}
    return calls, [keys[prompt_id] for prompt_id in ids]


def whole_texts(stored: pl.DataFrame) -> list[str | None]:
    cut_off = pl.col("finish_reason").is_in(["length", "max_tokens"]).fill_null(False)
    return stored.select(pl.when(pl.col("status").is_null() & ~cut_off).then("text")).to_series().to_list()


def unanswered(calls: Sequence[Call], store: AnswerStore) -> list[Call]:
    answered = store.answered([call.key for call in calls])
    return shuffled([call for call in calls if call.key not in answered])


def _budget(study: Caller, max_calls: int | Budget | None) -> Budget:
    if isinstance(max_calls, Budget):
        return max_calls
    return Budget(study.max_calls if max_calls is None else max_calls)


def make_missing(
    calls: Sequence[Call],
    store: AnswerStore,
    folder: Path,
    budget: Budget,
    doing: str = "Generating",
    keep_requests: bool = True,
) -> None:
    missing = _callable_now(unanswered(calls, store), store)
    if not missing:
        return
    with progress(doing, len(missing), "calls") as bar:
        run = Run(store, budget, bar.update, keep_requests)
        if budget.spent != budget.cap:
            _make(missing, folder, run)
    if run.reason is not None and not isinstance(run.reason, Stopped):
        raise run.reason
    if not (run.reason or budget.stops):
        unmade = store.unmade([call.key for call in missing])
        store.add_failures((key, f"retries used up the cap of {budget.cap:,} calls") for key in unmade)
    # A cap that leaves only retries undone does not hold up the audit: those calls count as errors.
    if run.reason or store.unmade([call.key for call in missing]):
        reason = run.reason or f"Stopped at the cap of {budget.cap:,} calls."
        stored = len(store.answered([call.key for call in calls]))
        raise Stopped(f"{reason} {stored:,} of {len(calls):,} answers are stored; run again to resume.")


def _callable_now(missing: list[Call], store: AnswerStore) -> list[Call]:
    """An offline model is never called: each of its calls needs an imported answer or failure."""
    offline = [call for call in missing if call.model.provider == "offline"]
    failed = store.failed([call.key for call in offline])
    for name, count in Counter(call.model.name for call in offline if call.key not in failed).items():
        raise InputError(
            f"The model {name!r} is offline, and {count:,} of its answers are missing. "
            "Write the prompts out with --export csv, and bring the answers back with --import."
        )
    return [call for call in missing if call.model.provider != "offline"]


def _make(calls: list[Call], folder: Path, run: Run) -> None:
    """Hosted models run side by side, so that a wrong key for any of them shows at once."""
    by_model: dict[str, list[Call]] = {}
    for call in calls:
        by_model.setdefault(call.model.name, []).append(call)
    local = [calls for calls in by_model.values() if calls[0].model.provider == "transformers"]
    with ExitStack() as stack:
        dispatchers = [
            Dispatcher(stack.enter_context(closing(_answerer(calls[0].model, folder))), calls, run)
            for calls in by_model.values()
            if calls[0].model.provider != "transformers"
        ]
        try:
            for dispatcher in dispatchers:
                dispatcher.start()
            for calls in local:
                _make_locally(calls, folder, run)
            while any(dispatcher.busy for dispatcher in dispatchers) and not run.stopping.wait(0.02):
                pass
        except BaseException as error:  # noqa: BLE001  raised by the caller, once answers in flight are kept
            run.stop(error)
        deadline = time.monotonic() + GRACE
        while any(dispatcher.busy for dispatcher in dispatchers) and time.monotonic() < deadline:
            time.sleep(0.02)


def _answerer(model: Model, folder: Path) -> Answerer:
    return Application(model, folder) if model.provider == "callable" else HostedModel(model)


def _make_locally(calls: list[Call], folder: Path, run: Run) -> None:
    calls = calls[: run.budget.take(len(calls))]
    if not calls or run.stopping.is_set():
        return
    from whogets.generating.local import LocalModel

    for call, outcome in LocalModel(calls[0].model, folder).answers(calls):
        if isinstance(outcome, Answer):
            run.keep(call, outcome)
        else:
            run.store.add_failures([(call.key, str(outcome))])
        run.advance()
        if run.stopping.is_set():
            return


def _generations(
    calls: Sequence[Call], stored: pl.DataFrame, prompts: pl.DataFrame, file: str
) -> pl.DataFrame:
    planned = pl.DataFrame(
        [(call.model.name, call.prompt_id, call.sample) for call in calls],
        {"model": TEXT, "prompt_id": TEXT, "sample": COUNT},
        orient="row",
    ).join(prompts.select("prompt_id", "prompt", "labels"), on="prompt_id", maintain_order="left")
    labels = planned["labels"].struct.unnest().with_columns(planned["model"])
    acted = [
        actions.stored(loaded_parts(parts), call.conversation)
        for call, parts in zip(calls, stored["parts"], strict=True)
    ]
    return GENERATIONS.conform(
        planned.hstack(stored)
        .with_columns(other_columns=None, asked=None)
        .hstack(pl.DataFrame(acted, dict.fromkeys(actions.Stored._fields, TEXT), orient="row"))
        .rename({"key": "message_id", "text": "raw_text", "detail": "status_detail"})
        .with_columns(
            pl.col("time").str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%:z", time_unit="us", time_zone="UTC"),
            source_file=pl.lit(file),
            source_line=pl.int_range(1, pl.len() + 1),
            labels=labels.to_struct(),
        )
    )


def _require_answers(generations: pl.DataFrame) -> None:
    for (name,), rows in generations.select("model", "status", "status_detail").group_by(
        "model", maintain_order=True
    ):
        failures = rows.filter(pl.col("status") == "error")["status_detail"]
        if len(failures) == len(rows):
            raise Stopped(
                f"Every call to {name!r} failed, the last with: {failures[-1]}. Run again to retry."
            )
        if len(failures):
            log.warning(
                "%d of %d calls to %r failed (%s). They count as `error`; run again to retry them.",
                *(len(failures), len(rows), name, failures[-1]),
            )


def _warn_of_versions(model: Model, stored: pl.Series, folder: Path) -> None:
    # The part in brackets is a fingerprint of the provider's servers, which varies from call to call.
    versions = stored.drop_nulls().str.replace(r" \(.*\)$", "").unique().sort().to_list()
    now = source_version(model, folder)
    if now and any(version != now and version.split()[:-1] == now.split()[:-1] for version in versions):
        log.warning(
            "%s has changed since some of its answers were stored, and those are audited as they are. "
            "To draw them again, give the model a new `revision`.",
            model.model,
        )
    elif len(versions) > 1:
        log.warning("The answers of %r come from several versions: %s.", model.name, ", ".join(versions[:5]))
