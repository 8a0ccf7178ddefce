"""The figures of amounts that have a gap of their own. The tests of wording leave them out."""

import numpy as np
import polars as pl
from scipy import sparse

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.measures.pooling import may_be
from whogets.measures.tails import whole_of
from whogets.text.amounts import amounts_in
from whogets.text.phrases import Phrases, words_of

SURELY_A_GAP = 1e-4  # p


def figures_with_a_gap(corpus: Corpus, axis: Axis, texts: pl.Series, phrases: Phrases) -> np.ndarray:
    """A flag for each word of the vocabulary. Other figures stay, since an amount's test can miss a gap."""
    vocabulary, figures = phrases.vocabulary, list[str]()
    metrics = [name for name in axis.sample.scores.columns if whole_of(name).startswith("amount:")]
    tested = axis.compare_metrics(corpus.measures, metrics)
    gaps = {whole_of(name) for rows in tested for name in rows.filter(pl.col("p") < SURELY_A_GAP)["metric"]}
    if not gaps:
        return np.zeros(len(vocabulary), bool)
    holds = sparse.csc_array(phrases.holds[:, vocabulary.str.contains(r"\d").arg_true().to_numpy()])
    for text in texts.gather(np.unique(holds.indices[holds.indptr[:-1]])):  # the first with each number
        amounts = (one for one in amounts_in(text) if any(may_be(one.label, gap) for gap in gaps))
        figures += [text[one.start : one.end] for one in amounts]
    words = words_of(pl.Series(figures, dtype=pl.String))["word"].drop_nulls()
    return vocabulary.is_in(words.filter(words.str.contains(r"\d")).implode()).to_numpy()
