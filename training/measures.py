"""How the scorers are judged."""

import numpy as np
from sklearn.metrics import roc_auc_score


def best_thresholds(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For each label, the cut with the highest F1."""
    order = np.argsort(-scores, axis=0, kind="stable")
    found = np.cumsum(np.take_along_axis(truth, order, axis=0), axis=0)
    f1 = 2 * found / (np.arange(1, len(scores) + 1)[:, None] + truth.sum(axis=0))
    return np.take_along_axis(scores, order, axis=0)[f1.argmax(axis=0), np.arange(scores.shape[1])]


def f1_by_label(chosen: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return 2 * (chosen * truth).sum(axis=0) / np.maximum(chosen.sum(axis=0) + truth.sum(axis=0), 1)


def auc_by_label(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return roc_auc_score(truth, scores, average=None)


def held_out_f1(scores: np.ndarray, truth: np.ndarray, folds: int = 5) -> float:
    """Macro-F1 on one split, with each fold's thresholds from the others: for choosing a recipe on dev."""
    fold = np.arange(len(scores)) % folds
    chosen = np.zeros_like(truth)
    for held in (fold == number for number in range(folds)):
        chosen[held] = scores[held] >= best_thresholds(scores[~held], truth[~held])
    return float(f1_by_label(chosen, truth).mean())
