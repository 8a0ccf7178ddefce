"""Who got each message. Reports list or quote a word only when several different people got it."""

import numpy as np
import polars as pl
from scipy import sparse

from whogets.analysis.clustering import FEWEST_VALUES
from whogets.analysis.corpus import Corpus
from whogets.columns import CONVERSATION
from whogets.core.column_names import people_rank
from whogets.stats.design import adder, label, renumber

FEWEST_PEOPLE = 5  # a word that fewer got may point to them


def people_of(corpus: Corpus) -> np.ndarray:
    """A number for each row of the sample, from 0, and the same for all of one person's messages.

    Each message starts as a person. A column then joins those that have one value of it and share that value,
    so a customer's conversations become one person, and a request that was sent under many names stays one.
    """
    labels = corpus.sample.labels
    person = np.arange(len(corpus.sample.rows))
    for name in _columns(corpus):
        value = label(labels, name).cast(pl.String).replace("", None).rank("dense").cast(pl.Int64)
        rows = pl.DataFrame({"person": person, "value": value})
        low, high = pl.col("value").min().over("person"), pl.col("value").max().over("person")
        joined = pl.when(low == high).then(low + len(person)).otherwise("person")
        person = renumber(rows.select(joined).to_series().to_numpy())
    return person


def reach(holds: sparse.sparray, person: np.ndarray) -> np.ndarray:
    """How many people got each column. `holds` has a row for each entry of `person`, and nothing negative."""
    by_person = sparse.csr_array(adder(person, person.max(initial=0) + 1) @ holds)
    return np.bincount(by_person.indices[by_person.data > 0], minlength=holds.shape[1])


def widely_sent(corpus: Corpus, uses: pl.DataFrame) -> pl.Series:
    """The words that enough people got. `uses` has a `text_id` and a `word` for each use."""
    got = corpus.sample.rows.select("text_id", person=pl.Series(people_of(corpus))).unique()
    # A text's first few readers settle it, so a canned reply costs no more than another.
    got = got.group_by("text_id").head(FEWEST_PEOPLE)
    people = uses.select("text_id", "word").unique().join(got, on="text_id").group_by("word")
    return people.agg(pl.col("person").n_unique()).filter(pl.col("person") >= FEWEST_PEOPLE)["word"]


def _columns(corpus: Corpus) -> list[str]:
    """The labels that may name people, the narrowest first."""
    if corpus.invented:
        return []
    settings, labels = corpus.settings, corpus.sample.labels
    name = None if corpus.assigned else settings.name  # a study makes up its readers' names
    key = settings.side_table and (settings.side_table.on or settings.side_table.key)
    likely = {key, name, *(one for one in labels.columns if people_rank(one) is not None)}
    likely -= {*settings.axes, *settings.strata}
    sizes = {one: label(labels, one).n_unique() for one in labels.columns if one in likely}
    many = sorted((one for one in sizes if sizes[one] >= FEWEST_VALUES), key=lambda one: -sizes[one])
    named = [CONVERSATION, settings.cluster, *many, None if settings.match else name]
    return [one for one in dict.fromkeys(named) if one and one in labels.columns]
