"""One output of a Hugging Face text classifier as a measure."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import polars as pl

from whogets.core.errors import WhogetsError
from whogets.measures.declaration import OfTexts
from whogets.measures.style.checkpoints import Checkpoint, find_checkpoint
from whogets.measures.style.classifier import Classifier
from whogets.own_measures import OwnMeasure

VERSION = 1


def scorer(settings: OwnMeasure) -> OfTexts:
    load = cache(lambda: Classifier(_checkpoint(settings)))

    def score(texts: pl.Series) -> pl.Series:
        with _named(settings):
            scores = pl.Series(load().score(texts.to_list())[:, 0])
        return scores >= 0.5 if settings.type == "yes_no" else scores

    return OfTexts(score, settings.masked)


def identity(settings: OwnMeasure) -> dict[str, Any]:
    with _named(settings):
        return _checkpoint(settings).identity


def _checkpoint(settings: OwnMeasure) -> Checkpoint:
    model = str(settings.classifier)
    beside = settings.folder and (settings.folder / model.partition("#")[0]).is_dir()
    return find_checkpoint(
        f"{settings.folder}/{model}" if beside and model[0] != "/" else model, "classifier"
    )


@contextmanager
def _named(settings: OwnMeasure) -> Iterator[None]:
    try:
        yield
    except WhogetsError as error:
        raise type(error)(f"Measure {settings.name!r}: {error}".replace("style model", "model")) from None
