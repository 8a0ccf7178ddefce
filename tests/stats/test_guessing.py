"""The AUC and the tests of phrases, against scikit-learn and SciPy."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse, stats
from scipy.stats import hypergeom
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from statsmodels.stats.contingency_tables import StratifiedTable

from whogets.stats.guessing import FOLDS, TwoSides, _mid_p, _scaled, _weights, guess, phrase_tests
from whogets.text.phrases import phrases_of

SIZE = 400


def sides_of(random, lean=0.0, share=0.5, cells=1, cluster=1, words=150):
    """Each cluster has its own taste in words. Where there are cells, they have both a taste and a mix."""
    unit = np.arange(SIZE) // cluster
    cell = unit % cells
    inside = random.random(SIZE)[unit] < share * (1 + 0.6 * (cells > 1) * (-1.0) ** cell)
    logits = random.normal(-2, 1, words) + random.normal(0, cells > 1, (cells, words))[cell]
    logits += random.normal(0, cluster > 1, (SIZE, words))[unit] + inside[:, None] * random.normal(
        0, lean, words
    )
    holds = sparse.csr_array((random.logistic(size=logits.shape) < logits).astype(np.float32))
    return TwoSides(holds, np.ones(words, bool), inside, cell, unit, random.random(SIZE)[unit])


def test_the_auc_is_that_of_a_ridge_regression_on_held_out_folds():
    sides = sides_of(np.random.default_rng(0), lean=0.4)
    found, features, fold = (
        guess(sides),
        _scaled(sides.holds, _weights(sides.holds)).toarray(),
        sides.block % FOLDS,
    )
    assert found.auc == pytest.approx(roc_auc_score(sides.inside, found.ranks))
    scores = np.zeros(SIZE)
    for own in (fold == index for index in range(FOLDS)):
        scores[own] = Ridge(2.0).fit(features[~own], sides.inside[~own]).predict(features[own])
    assert found.auc == pytest.approx(roc_auc_score(sides.inside, scores), abs=0.005)
    assert found.p < 1e-4


@pytest.mark.parametrize("cells", [1, 4])
def test_a_phrases_z_is_mantel_and_haenszels(cells):
    sides = sides_of(np.random.default_rng(1), lean=0.5, cells=cells, words=8)
    for z, holds in zip(phrase_tests(sides).z, sides.holds.toarray().T, strict=True):
        tables = np.zeros((2, 2, cells))
        np.add.at(tables, (1 * sides.inside, holds.astype(int), sides.cell), 1)
        assert z**2 == pytest.approx(StratifiedTable(tables).test_null_odds().statistic, rel=1e-4)


@pytest.mark.parametrize(("group", "counts"), [(200, (30, 4)), (40, (12, 10)), (40, (6, 1))])
def test_a_phrases_p_is_near_fishers(group, counts):
    row = np.arange(SIZE)
    holds = sparse.csr_array(((row < counts[0]) | (row >= SIZE - counts[1]))[:, None].astype(np.float32))
    found = phrase_tests(TwoSides(holds, np.ones(1, bool), row < group, row * 0, row, row / SIZE))
    exact = stats.fisher_exact([counts, [group - counts[0], SIZE - group - counts[1]]]).pvalue
    assert exact / 2 <= found.p_adjusted[0] <= exact * 1.1


@pytest.mark.parametrize("design", [{"share": 0.1}, {"cells": 4}, {"cluster": 8}])
def test_p_is_seldom_small_by_chance(design):
    random = np.random.default_rng(2)
    small = sum(guess(sides_of(random, **design)).p < 0.05 for _ in range(60))
    assert small <= stats.binom.ppf(0.999, 60, 0.05)


def test_phrases_are_scikit_learns_n_grams():
    random = np.random.default_rng(3)
    texts = [" ".join(random.choice(["aa", "bb", "cc", "dd"], 7)) for _ in range(60)]
    found, counter = phrases_of(pl.Series(texts)), CountVectorizer(ngram_range=(1, 4), binary=True, min_df=3)
    expected, spelled = counter.fit_transform(texts), [found.spelled(words) for words in found.words]
    assert sorted(spelled) == list(counter.get_feature_names_out())
    assert (found.holds[:, np.argsort(spelled)].toarray() == expected.toarray()).all()


def test_the_mid_p_of_a_phrase_is_that_of_scipys_hypergeometric():
    inside, count, seen = np.arange(900) < 200, np.array([5, 60, 60, 450, 3]), np.array([5, 2, 40, 190, 1])
    chances = hypergeom(900, count, 200)
    expected = 2 * np.minimum(chances.cdf(seen - 1), chances.sf(seen)) + chances.pmf(seen)
    assert _mid_p(inside, count, seen) == pytest.approx(expected, rel=1e-8, abs=0)
