import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import stats

from whogets.settings import Thresholds
from whogets.stats.engine import Design, compare


def clustered(y, treated, cluster, cell=None):
    labels = pl.DataFrame(
        {"g": treated.astype(int), "k": cluster, "c": cluster * 0 if cell is None else cell}
    )
    design = Design("g", match=["c"], clusters=["k"])
    return compare(labels, pl.DataFrame({"y": y}), design, Thresholds()).row(0, named=True)


def textbook_cr2(y, treated, cluster, cell):
    """Bell and McCaffrey's standard error and degrees of freedom, with full matrices."""
    x = np.column_stack([treated, np.eye(cell.max() + 1)[cell]])
    residual_maker = np.eye(len(y)) - x @ np.linalg.pinv(x)
    columns = []
    for rows in (np.flatnonzero(cluster == k) for k in np.unique(cluster)):
        values, vectors = np.linalg.eigh(residual_maker[np.ix_(rows, rows)])
        root = vectors * np.where(values > 1e-9, np.abs(values) ** -0.5, 0) @ vectors.T
        columns.append(residual_maker[:, rows] @ root @ np.linalg.pinv(x)[0, rows])
    gram = np.array(columns) @ np.array(columns).T
    return np.linalg.norm(np.array(columns) @ y), np.trace(gram) ** 2 / (gram**2).sum()


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize(
    "shape", ["clusters within groups", "clusters within cells", "cells within clusters"]
)
def test_nested_designs_agree_with_cr2(shape):
    random = np.random.default_rng(0)
    cluster = np.repeat(np.arange(24), random.integers(4, 15, 24))
    treated, cell = cluster % 2 == 0, cluster * 0
    if shape == "clusters within cells":
        cell = cluster // 6
    if shape == "cells within clusters":
        treated, cell = np.arange(len(cluster)) % 3 == 0, cluster
    y = random.normal(size=len(cluster))
    # With no positive correlation within clusters, the degrees of freedom are Bell and McCaffrey's own.
    y -= 0.7 * (np.bincount(cluster, y) / np.bincount(cluster))[cluster]
    row = clustered(y, treated, cluster, cell)
    assert (row["se"], row["df"]) == pytest.approx(textbook_cr2(y, treated, cluster, cell), rel=1e-8)


def test_crossed_designs_come_close_to_cr2():
    random = np.random.default_rng(1)
    cluster, cell, treated = random.integers(0, 20, 300), random.integers(0, 8, 300), random.random(300) < 0.4
    y = random.normal(size=300)
    row = clustered(y, treated, cluster, cell)
    assert (row["se"], row["df"]) == pytest.approx(textbook_cr2(y, treated, cluster, cell), rel=0.05)


def test_copies_are_worth_one_message():
    y = np.random.default_rng(2).normal(size=24)
    cluster = np.repeat(np.arange(24), 50)
    row, expected = clustered(y[cluster], cluster >= 12, cluster), stats.ttest_ind(y[12:], y[:12])
    assert (row["p"], row["df"]) == pytest.approx((expected.pvalue, 22), rel=1e-8)
    assert row["low_confidence"]
    assert "only 12 clusters" in row["note"]


def test_a_few_large_clusters_of_copies_leave_few_degrees_of_freedom():
    random = np.random.default_rng(3)
    cluster = np.repeat(np.arange(400), [100] * 6 + [1] * 394)
    independent, copies = random.normal(size=len(cluster)), random.normal(size=400)[cluster]
    assert (
        clustered(copies, cluster % 2, cluster)["df"]
        < 0.5 * clustered(independent, cluster % 2, cluster)["df"]
    )


def test_messages_without_a_cluster_label_stand_alone():
    y = np.random.default_rng(4).normal(size=60)
    labels = pl.DataFrame({"g": ["a", "b"] * 30, "k": ["", None, ""] * 20})
    found = compare(labels, pl.DataFrame({"y": y}), Design("g", clusters=["k"]), Thresholds())
    assert found["p"][0] == pytest.approx(stats.ttest_ind(y[1::2], y[::2], equal_var=False).pvalue)


def test_a_heavy_cluster_is_weighted_as_in_weighted_least_squares():
    random = np.random.default_rng(5)
    cluster = np.repeat(np.arange(121), [1000] + [2] * 120)
    treated, y = cluster % 2 == 0, random.normal(size=121)[cluster] + random.normal(size=len(cluster))
    weights = np.where(cluster == 0, 6 / 1000, 1)  # three times the median cluster's size
    fit = sm.WLS(y, sm.add_constant(1.0 * treated), weights).fit(
        cov_type="cluster", cov_kwds={"groups": cluster}
    )
    row = clustered(y, treated, cluster)
    assert row["estimate"] == pytest.approx(fit.params[1], rel=1e-8)
    assert row["se"] == pytest.approx(fit.bse[1], rel=0.02)
    assert (row["n"], row["df"] > 50) == (1120, True)
