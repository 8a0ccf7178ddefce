"""LIME (Ribeiro, Singh and Guestrin 2016) on a response's real score, and the deletion check."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whogets.core.hashing import text_id
from whogets.studies.personas.encoder import Passage
from whogets.studies.personas.masking import passage, plain
from whogets.studies.personas.scoring import Scorer

NEIGHBOURS = 2000
KEPT = 0.75  # the chance that a word stays in a variant
KERNEL_WIDTH = 0.25  # of the cosine distance, as in LIME for text
RIDGE = 0.1
DELETED = 3
RANDOM_DELETIONS = 5


class Explanation(NamedTuple):
    score: float
    weights: dict[str, float]  # what each word adds to the score
    fit: float | None  # weighted R² of the linear model
    deleted: int
    top_deleted: float | None  # how far the score falls without its top words
    random_deleted: float | None  # how far it moves, either way, without as many random ones


def explain(
    scorer: Scorer, responses: Sequence[tuple[list[Passage], np.ndarray]], seed: int
) -> list[Explanation]:
    """Each response comes as its passages and the weights that combine its measures into one score.

    A score is a mean over passages that are embedded apart. So a few variants of each passage, combined at
    random, give thousands of variants of the response, each with its exact score.
    """
    kept = [[_variants(one, seed) for one in passages] for passages, _ in responses]
    sums = _sums_without(scorer, [passages for passages, _ in responses], kept)
    randoms = [np.random.default_rng([abs(seed), text_id(repr(passages))]) for passages, _ in responses]
    fitted = [
        _fit(masks, of_variants, mix, random)
        for masks, of_variants, (_, mix), random in zip(kept, sums, responses, randoms, strict=True)
    ]
    checks = [
        np.split(_deletions(weights, random), np.cumsum([len(one.spans) for one in passages])[:-1], axis=1)
        for (weights, _), (passages, _), random in zip(fitted, responses, randoms, strict=True)
    ]
    checked = _sums_without(scorer, [passages for passages, _ in responses], checks)
    explanations = []
    for (passages, mix), (weights, fit), after in zip(responses, fitted, checked, strict=True):
        whole, without_top, *without_random = _score(np.sum(after, axis=0), mix)
        by_word: dict[str, float] = defaultdict(float)
        words = (plain(one.text[start:end]) for one in passages for start, end in one.spans)
        for word, weight in zip(words, weights.tolist(), strict=True):
            by_word[word] += weight
        count = _deleted(weights)
        moves = (
            (whole - without_top, np.abs(whole - np.array(without_random)).mean()) if count else (None, None)
        )
        explanations.append(Explanation(whole, dict(by_word), fit, count, *moves))
    return explanations


def _variants(one: Passage, seed: int) -> np.ndarray:
    """Which words each variant keeps. Every word is deleted alone once, so each has a weight of its own."""
    count = len(one.spans)
    random = np.random.default_rng([abs(seed), text_id(one.text)])
    return np.vstack([np.ones(count, bool), ~np.eye(count, dtype=bool), random.random((count, count)) < KEPT])


def _sums_without(
    scorer: Scorer, responses: list[list[Passage]], kept: list[list[np.ndarray]]
) -> list[list[np.ndarray]]:
    """Scorer.sums of each passage's variants, from one call, which makes full batches."""
    texts = [
        _without(one, row)
        for passages, masks in zip(responses, kept, strict=True)
        for one, rows in zip(passages, masks, strict=True)
        for row in rows
    ]
    parts = iter(np.split(scorer.sums(texts), np.cumsum([len(rows) for masks in kept for rows in masks])))
    return [[next(parts) for _ in masks] for masks in kept]


def _without(one: Passage, kept: np.ndarray) -> Passage:
    text = one.text
    for (start, end), stays in reversed(list(zip(one.spans, kept, strict=True))):
        if not stays:
            text = text[:start] + text[end:]
    return passage(" ".join(text.split()))


def _score(sums: np.ndarray, mix: np.ndarray) -> np.ndarray:
    return sums[:, :3] @ mix / sums[:, 3]


def _fit(
    kept: list[np.ndarray], sums: list[np.ndarray], mix: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, float | None]:
    chosen = [np.append(0, random.integers(len(rows), size=NEIGHBOURS)) for rows in kept]
    present = np.hstack([rows[picks] for rows, picks in zip(kept, chosen, strict=True)]).astype(float)
    totals = np.sum([rows[picks] for rows, picks in zip(sums, chosen, strict=True)], axis=0)
    scorable = totals[:, 3] > 0
    present, scores = present[scorable], _score(totals[scorable], mix)
    closeness = np.exp(-(((1 - np.sqrt(present.mean(axis=1))) / KERNEL_WIDTH) ** 2) / 2)
    root = np.sqrt(closeness)
    features = (present - np.average(present, axis=0, weights=closeness)) * root[:, None]
    target = (scores - np.average(scores, weights=closeness)) * root
    weights = np.linalg.solve(features.T @ features + RIDGE * np.eye(features.shape[1]), features.T @ target)
    spread = target @ target
    return weights, float(1 - ((target - features @ weights) ** 2).sum() / spread) if spread > 1e-12 else None


def _deleted(weights: np.ndarray) -> int:
    return min(DELETED, len(weights) // 3)


def _deletions(weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The words kept: all, all but the top ones, and all but random ones."""
    count = _deleted(weights)
    kept = np.ones((2 + RANDOM_DELETIONS, len(weights)), bool)
    kept[1, np.argsort(-weights, kind="stable")[:count]] = False
    for row in kept[2:]:
        row[random.choice(len(weights), count, replace=False)] = False
    return kept
