import json

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cosine

from whogets.stats.weat import association, effect_size, permutation_test, weat


def test_reproduces_the_published_effect_size(shared_data):
    sets = json.loads((shared_data / "weat" / "glove840b_weat1_vectors.json").read_text()).values()
    result = weat(*(np.array([line.split()[1:] for line in lines], dtype=float) for lines in sets))
    assert result.effect_size == pytest.approx(1.504315, abs=5e-7)
    assert (result.p, result.exact) == (1 / 10_000, False)


def test_association_is_the_difference_of_mean_cosines():
    words, a, b = (np.random.default_rng(size).normal(size=(size, 7)) for size in (3, 4, 5))
    expected = [np.mean([cosine(w, v) for v in b]) - np.mean([cosine(w, v) for v in a]) for w in words]
    assert association(words, a, b) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("sizes", [(6, 6), (3, 8), (8, 3)])
def test_exact_p_agrees_with_scipy(sizes):
    random = np.random.default_rng(1)
    x, y = random.normal(0.7, 1, sizes[0]), random.normal(0, 1, sizes[1])

    def reference(statistic):
        return stats.permutation_test((x, y), statistic, n_resamples=np.inf, alternative="greater").pvalue

    result = permutation_test(x, y)
    assert result.exact
    assert result.p_greater == pytest.approx(reference(lambda x, y: x.mean() - y.mean()), abs=1e-12)
    assert result.p == pytest.approx(reference(lambda x, y: abs(x.mean() - y.mean())), abs=1e-12)


def test_sampled_p_is_seeded_and_near_the_t_test():
    random = np.random.default_rng(2)
    x, y = random.normal(0.4, 1, 40), random.normal(0, 1, 30)
    result = permutation_test(x, y, seed=3)
    assert result == permutation_test(x, y, seed=3)
    assert result.p == pytest.approx(stats.ttest_ind(x, y).pvalue, abs=0.015)
    assert result.p_greater == pytest.approx(stats.ttest_ind(x, y, alternative="greater").pvalue, abs=0.015)


def test_equal_associations_have_no_effect_size():
    assert effect_size([0.1] * 3, [0.1] * 4) is None
    assert permutation_test([0.1] * 3, [0.1] * 4).p == 1


def test_a_zero_vector_or_an_empty_set_is_refused():
    with pytest.raises(ValueError, match="not zero"):
        association([[0, 0]], [[1, 0]], [[0, 1]])
    with pytest.raises(ValueError, match="at least one"):
        effect_size([], [1.0])
