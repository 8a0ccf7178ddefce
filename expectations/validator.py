"""Calls Great Expectations. Importing it takes seconds, so a command leaves that to a process beside it."""

import atexit
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from whogets.core.errors import WhogetsError

if TYPE_CHECKING:
    import polars as pl

Expectation = Mapping[str, Any]  # its type and kwargs
Answer = TypeVar("Answer")

_lock = Lock()
_process: Executor | None = None


class Validation(NamedTuple):
    """The result of one expectation."""

    type: str
    column: str | None
    success: bool
    result: dict[str, Any]


@contextmanager
def loading_beside(start: Callable[[], Any]) -> Iterator[None]:
    """Has the loky executor that `start` gives import the library now, and make every later call."""
    global _process
    if _process or "great_expectations" in sys.modules:
        yield
        return
    _process = process = start()
    loading = process.submit(_load)
    atexit.register(_forget_process)  # loky complains of an executor that outlasts its modules
    try:
        yield
    finally:
        if not loading.done():  # a command that ends early must not wait for it
            _forget_process()
            process.shutdown(kill_workers=True)


def _forget_process() -> None:
    global _process
    _process = None


def validate(
    expectations: Sequence[Expectation], frame: "pl.DataFrame", parameters: Mapping[str, float] = {}
) -> list[Validation]:
    return _call(_validate, expectations, frame, parameters)


def fault_of(expectation: Expectation) -> str | None:
    """Why it cannot be used. A suite's constructor would pass over a type that it does not know."""
    return _call(_fault_of, expectation)


def _call(function: Callable[..., Answer], *arguments: Any) -> Answer:
    try:
        with _lock:
            return _process.submit(function, *arguments).result() if _process else function(*arguments)
    except BrokenExecutor:
        raise WhogetsError("The process that runs the checks was killed. Run the command again.") from None


def _load() -> None:
    import polars as pl

    _great_expectations()
    pl.DataFrame().to_pandas()


def _validate(
    expectations: Sequence[Expectation], frame: "pl.DataFrame", parameters: Mapping[str, float]
) -> list[Validation]:
    gx, batches = _great_expectations()
    suite = gx.ExpectationSuite("whogets", expectations=list(map(dict, expectations)))
    batch = batches.get_batch({"dataframe": frame.to_pandas()})
    results = batch.validate(suite, expectation_parameters=dict(parameters), result_format="COMPLETE").results
    stated = [result.expectation_config for result in results]
    return [
        Validation(own.type, own.kwargs.get("column"), bool(result.success), result.result)
        for own, result in zip(stated, results, strict=True)
    ]


def _fault_of(expectation: Expectation) -> str | None:
    gx, _ = _great_expectations()
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    try:
        gx.ExpectationSuite("whogets").add_expectation_configuration(ExpectationConfiguration(**expectation))
    except (ValueError, gx.exceptions.GreatExpectationsError) as error:
        return " ".join(str(error).rpartition("not valid: ")[2].split())
    return None


@cache
def _great_expectations() -> tuple[Any, Any]:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("whogets").add_dataframe_asset("aggregates")
    return gx, asset.add_batch_definition_whole_dataframe("all")
