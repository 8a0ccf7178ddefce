"""A user's function as a measure: a list of texts in, a value or None for each out."""

import ast
import math
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib import import_module, invalidate_caches
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint
from whogets.core.validation import did_you_mean
from whogets.measures.declaration import OfTexts
from whogets.own_measures import OwnMeasure

VERSION = 1


def scorer(settings: OwnMeasure) -> OfTexts:
    load = cache(lambda: _load(settings))

    def score(texts: pl.Series) -> pl.Series:
        with _importable(settings):
            function = load()
            try:
                values = function(texts.to_list())
                values = list(values) if isinstance(values, Iterator) else values
            except (Exception, SystemExit) as error:  # noqa: BLE001 - the user's code may raise anything
                crash = _described(error, texts)
            else:
                return _checked(settings, values, len(texts))
        raise _fault(settings, f"its function raised {crash}. Mend it, and run again")

    return OfTexts(score, settings.masked)


def identity(settings: OwnMeasure) -> str | None:
    """Of the function's code, with what it uses of its own file. Other changes need a new `version`."""
    file = _file(settings)
    if file is None:
        return None
    try:
        statements = ast.parse(file.read_bytes()).body
    except (SyntaxError, ValueError) as error:
        raise _fault(settings, f"{file} is not valid Python ({error})") from None
    wanted, used = {_address(settings)[1].partition(".")[0]}, []
    for _ in statements:
        used = [statement for statement in statements if wanted & _names(statement, ast.Store)]
        if wanted == (wanted := wanted.union(*(_names(statement, ast.Load) for statement in used))):
            break
    return fingerprint([ast.unparse(statement) for statement in used])


def _names(statement: ast.stmt, use: type[ast.expr_context]) -> set[str]:
    if use is ast.Store and isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    return {
        node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, use)
    }


def _address(settings: OwnMeasure) -> tuple[str, str]:
    module, _, name = str(settings.function).rpartition(":" if ":" in str(settings.function) else ".")
    if not module or not name:
        raise _fault(settings, "write its function as module:name, as in ours.scoring:jargon")
    return module.removeprefix("./").removesuffix(".py").replace("/", "."), name


def _file(settings: OwnMeasure) -> Path | None:
    """None for a function that was handed over, or is installed."""
    if callable(settings.function):
        return None
    place = Path(settings.folder or ".", *_address(settings)[0].split("."))
    return next((path for path in (place.with_suffix(".py"), place / "__init__.py") if path.is_file()), None)


@contextmanager
def _importable(settings: OwnMeasure) -> Iterator[None]:
    folder, no_bytecode = str(settings.folder or Path.cwd()), sys.dont_write_bytecode
    sys.path.insert(0, folder)
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.path.remove(folder)
        sys.dont_write_bytecode = no_bytecode


def _load(settings: OwnMeasure) -> Callable[..., Any]:
    if callable(settings.function):
        return settings.function
    module, name = _address(settings)
    if _file(settings):  # afresh: it may have been edited, or another project may have one of that name
        for loaded in [key for key in sys.modules if key.split(".")[0] == module.split(".")[0]]:
            del sys.modules[loaded]
    invalidate_caches()
    try:
        found: Any = import_module(module)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - importing runs the user's code
        cause = f"{type(error).__name__}: {error}"
        raise _fault(settings, f"cannot import {module} from {settings.folder} ({cause})") from None
    for part in name.split("."):
        if not hasattr(found, part):
            raise _fault(settings, f"{module} has no {name!r}.{did_you_mean(part, dir(found))}")
        found = getattr(found, part)
    return found


def _described(error: BaseException, texts: pl.Series) -> str:
    """Its message is left out where it quotes a text, since errors are stored and sent on."""
    place, said = traceback.extract_tb(error.__traceback__)[-1], str(error)[:300]
    words = said.split()
    pieces = [
        *re.findall(r"['\"]([^'\"]{3,})['\"]", said),
        *map(" ".join, zip(words, words[1:], words[2:], strict=False)),
    ]
    quotes = pieces and texts.str.contains_any(pieces, ascii_case_insensitive=True).any()
    told = "" if quotes or not said else f" ({said})"
    return f"{type(error).__name__}{told} at {Path(place.filename).name}, line {place.lineno}"


def _checked(settings: OwnMeasure, values: Any, count: int) -> pl.Series:
    wanted = "Return a list with a number, True or False, a label or None for each text"
    if isinstance(values, str | bytes | Mapping | set) or not np.iterable(values):
        raise _fault(
            settings, f"its function returned one {type(values).__name__} for {count:,} texts. {wanted}"
        )
    values = values.tolist() if hasattr(values, "tolist") else list(values)
    if len(values) != count:
        raise _fault(settings, f"its function returned {len(values):,} values for {count:,} texts. {wanted}")
    values = [None if _is_missing(value) else value for value in values]
    given = [value for value in values if value is not None]
    if given and all(isinstance(value, str) for value in given) and settings.type in (None, "category"):
        return pl.Series(values, dtype=pl.String)
    for value in given:
        if not isinstance(value, Real | np.bool_) or math.isinf(value):
            what = value if isinstance(value, float) else f"a {type(value).__name__}"
            raise _fault(settings, f"its function gave {what} as a text's value. {wanted}, all of one kind")
        if settings.type == "yes_no" and value not in (0, 1):
            raise _fault(settings, f"it is yes_no, but its function gave {value}. Return True or False")
    numbers = pl.Series([None if value is None else float(value) for value in values], dtype=pl.Float64)
    return numbers.cast(pl.String).str.strip_suffix(".0") if settings.type == "category" else numbers


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or (isinstance(value, Real) and value != value)


def _fault(settings: OwnMeasure, what: str) -> InputError:
    return InputError(f"Measure {settings.name!r}: {what}" + "." * (what[-1] not in ".?"))
