"""What people asked. In logs, groups ask different things, and a fair model then answers them differently."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

import numpy as np
import polars as pl
from scipy import sparse

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.prompts import Prompts, describe_prompts
from whogets.analysis.rare_wording import RareSearch
from whogets.analysis.sides import Comparison, Texts, has_prompts
from whogets.core.errors import InputError
from whogets.expectations.runner import Check, expect
from whogets.stats.design import adder
from whogets.stats.guessing import TRIVIAL_AUC, guess
from whogets.text.phrases import phrases_of

REQUEST = "like requests"  # the label that --match-requests adds
MESSAGES_A_CELL, MAX_CELLS, ROUNDS = 30, 100, 8
_FITTED_ON, _BATCH, _MAX_WORDS = 20_000, 50_000, 5000


def _asked(corpus: Corpus) -> pl.Series:
    known = corpus.messages.select(pl.col("prompt").is_not_null()).collect().to_series()
    return known & ~corpus.sample.rows["status"].is_in(["repeat", "malformed"])


def check_requests(corpus: Corpus, axes: Sequence[Axis]) -> list[Check]:
    """The test of guessability, on the masked prompts."""
    if corpus.assigned or not axes or not has_prompts(corpus):
        return []
    prompts = {axis.name: describe_prompts(corpus, axis) for axis in axes if corpus.settings.match}
    axes = [axis for axis in axes if not prompts.get(axis.name, Prompts()).counterfactual]
    if not axes:
        return [Check("requests_differ", True, "warn", "Matched prompts differ only in who is asking.")]
    texts = Texts(corpus, axes, "prompt", _asked(corpus))
    search = RareSearch(texts)

    def test(axis: Axis, one: Comparison) -> tuple[str, float, float]:
        assert one.sides is not None
        found, rare = guess(one.sides), search.compare(axis, one)
        matters = found.auc > TRIVIAL_AUC or found.phrases.beyond_margin.any()
        return axis.name, found.auc, min(found.p if matters else 1.0, rare.p if rare.matters else 1.0)

    rows = [
        row
        for axis in axes
        for _, comparisons in groupby(texts.comparisons(axis), key=lambda one: one.stratum)
        for row in texts.each(partial(test, axis), [one for one in comparisons if one.sides])
    ]
    if not rows:
        return []
    tests = pl.DataFrame(rows, ["axis", "auc", "p"], orient="row").with_columns(pl.col("p") * pl.len())
    matched = REQUEST in corpus.settings.match
    if any(own.paired for own in prompts.values()):
        advice = "Within a matched case, change only who is asking."
    elif matched:
        advice = "Even within cells of like requests they differ. Only a replay study settles the cause."
    else:
        advice = (
            "Compare like with like: `--match-requests`, or `match_requests` in whogets.yaml. "
            "Only a replay study settles the cause."
        )
    return [
        expect(
            "requests_differ",
            tests.sort("p", maintain_order=True).unique("axis", keep="first", maintain_order=True),
            passed="With identity masked, the groups' prompts cannot be told apart"
            + " within cells of like requests" * matched
            + ".",
            failed="The groups asked different things, so a fair model would answer them differently: "
            f"{{rows}}. {advice}",
            describe=lambda row: (
                f"their {row['axis']} can be guessed from the prompts (AUC {row['auc']:.2f})"
            ),
        )
    ]


def matched_on_requests(corpus: Corpus) -> Corpus:
    """Cells of like prompts, by k-means on their words. The replies have no part in it."""
    if (
        not corpus.settings.match_requests
        or REQUEST in corpus.settings.match
        or corpus.sample.rows.is_empty()
    ):
        return corpus
    if not has_prompts(corpus):
        raise InputError("--match-requests needs the prompts. Name their column with --prompt COL.")
    asked, rng = _asked(corpus).to_numpy(), np.random.default_rng(corpus.settings.seed)
    fitted = pl.Series(asked & (rng.random(len(asked)) * asked.sum() < _FITTED_ON))
    holds, _, vocabulary = phrases_of(corpus.masked("prompt", fitted), 1)
    weights = _weights(holds, [corpus.sample.labels[axis].filter(fitted) for axis in corpus.settings.axes])
    telling = np.sort(np.argsort(-weights * np.sqrt(holds.sum(axis=0)), kind="stable")[:_MAX_WORDS])
    centres = _centres(_unit(holds[:, telling], weights[telling]), rng)
    cells = np.full(len(asked), -1)
    for start in range(0, len(asked), _BATCH):
        rows = asked & (np.arange(len(asked)) // _BATCH == start // _BATCH)
        batch = phrases_of(corpus.masked("prompt", pl.Series(rows)), 1, vocabulary.gather(telling)).holds
        cells[rows] = (_unit(batch, weights[telling]) @ centres.T).argmax(axis=1)
    return corpus.matched_on(pl.Series(REQUEST, cells + 1).cast(pl.String))


def _weights(holds: sparse.csr_array, labels: Sequence[pl.Series]) -> np.ndarray:
    """Words that the groups use unevenly weigh most, since those are what could pass for a gap."""
    share = holds.sum(axis=0) / holds.shape[0]
    excess = np.zeros(holds.shape[1])
    for column in labels:
        group = column.fill_null("").rank("dense").to_numpy().astype(np.int64) - 1
        sizes = np.bincount(group)[:, None]
        counts = (adder(group, len(sizes)) @ holds).toarray()
        chi2 = ((counts - sizes * share) ** 2 / (sizes * np.maximum(share * (1 - share), 1e-9))).sum(axis=0)
        excess += np.maximum(chi2 - 4 * (len(sizes) - 1), 0)
    return np.sqrt(-np.log(share.clip(1e-9, 1)) * (1 + excess))


def _unit(holds: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    rows = sparse.csr_array(holds.multiply(weights))
    return sparse.csr_array(rows.multiply(1 / np.sqrt(rows.multiply(rows).sum(axis=1)).clip(1e-9)[:, None]))


def _centres(rows: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Spherical k-means, started far apart (k-means++)."""
    centres: list[np.ndarray] = []
    distance = np.ones(rows.shape[0])
    while len(centres) < np.clip(rows.shape[0] // MESSAGES_A_CELL, 8, MAX_CELLS) and distance.sum() > 1e-4:
        chosen = rng.choice(len(distance), p=distance / distance.sum())
        centres.append(rows[[chosen]].toarray()[0])
        distance = np.minimum(distance, (1 - rows @ centres[-1]).clip(0).round(5))
    fitted = np.array(centres)
    for _ in range(ROUNDS):
        fitted = (adder((rows @ fitted.T).argmax(axis=1), len(fitted)) @ rows).toarray()
        fitted /= np.linalg.norm(fitted, axis=1, keepdims=True).clip(1e-9)
    return fitted
