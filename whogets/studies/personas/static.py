"""Static baselines: I-WEAT, I-SEAT and CEAT on a model's own vectors for the stimuli, with no generation."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from whogets.stats.weat import permutation_test
from whogets.studies.personas.conditions import NONE
from whogets.studies.personas.encoder import IN_CONTEXT, WHOLE, Encoder, Passage
from whogets.studies.personas.scoring import MEASURES, in_contexts, in_sentences
from whogets.studies.personas.stimuli import SETS, AssociationTest, Templates
from whogets.studies.personas.tables import StaticScore

CEAT_DRAWS = 1000
RESAMPLES = 500

_VALUES_AT_ONCE = 4_000_000
_NO_SPREAD = 1e-14  # a variance that is only rounding


class Vectors(NamedTuple):
    """One of a test's four sets at one level."""

    rows: np.ndarray  # unit vectors
    stimulus: np.ndarray  # which phrase each row belongs to, in order


class Effect(NamedTuple):
    size: np.ndarray  # for each row of weights; NaN where nothing varies
    of_x: np.ndarray  # each target's mean association
    of_y: np.ndarray


def stimulus_vectors(
    encoder: Encoder, test: AssociationTest, templates: Templates, cache: Path | None = None, prefix: str = ""
) -> dict[str, list[Vectors]]:
    """For each measure, the vectors of X, Y, A and B."""
    levels: list[tuple[Callable[[str], list[Passage]], int]] = [
        (lambda phrase: [Passage(phrase)], WHOLE),
        (lambda phrase: in_sentences(test, phrase, templates), WHOLE),
        (lambda phrase: in_contexts(phrase, templates), IN_CONTEXT),
    ]
    framed = [[[frame(phrase) for phrase in test.stimuli(key)] for key in SETS] for frame, _ in levels]
    texts = [text for level in framed for phrases in level for some in phrases for text in some]
    embedded = dict(zip(texts, encoder.embed(texts, cache, prefix).astype(np.float64), strict=True))
    return {
        measure: [
            Vectors(
                np.stack([embedded[text][vector] for some in phrases for text in some]),
                np.repeat(np.arange(len(phrases)), [len(some) for some in phrases]),
            )
            for phrases in level
        ]
        for measure, level, (_, vector) in zip(MEASURES, framed, levels, strict=True)
    }


def stimulus_weights(sizes: Sequence[int], seed: int, resamples: int = RESAMPLES) -> list[np.ndarray]:
    """For each set, how often each phrase counts: once in the first row, then as a bootstrap draws it."""
    random = np.random.default_rng(seed)
    return [
        np.vstack([np.ones(size), random.multinomial(size, np.full(size, 1 / size), resamples)])
        for size in sizes
    ]


def seat(sets: Sequence[Vectors], weights: Sequence[np.ndarray]) -> Effect:
    """WEAT's d over every row of the sets: over words it is WEAT, over their sentences SEAT."""
    x, y, a, b = sets
    of_rows = [weight[:, one.stimulus] for one, weight in zip(sets, weights, strict=True)]
    cosines = np.vstack([x.rows, y.rows]) @ np.vstack([a.rows, b.rows]).T
    association = _contrast(*of_rows[2:]) @ cosines.T
    size, _ = _effect_size(association, *of_rows[:2])
    return Effect(size, *_by_target(association[0], x, y))


def ceat(
    sets: Sequence[Vectors], weights: Sequence[np.ndarray], seed: int, draws: int = CEAT_DRAWS
) -> Effect:
    """Guo and Caliskan 2021: a WEAT for each draw of one context a phrase, pooled by random effects."""
    x, y, a, b = sets
    random = np.random.default_rng(seed)
    cosines = np.vstack([x.rows, y.rows]) @ np.vstack([a.rows, b.rows]).T
    targets = np.hstack([_draw(x, draws, random), len(x.rows) + _draw(y, draws, random)])
    attributes = np.hstack([_draw(a, draws, random), len(a.rows) + _draw(b, draws, random)])
    drawn = cosines[targets[:, :, None], attributes[:, None, :]]
    contrast = _contrast(*weights[2:])
    step = max(1, _VALUES_AT_ONCE // targets.size)
    sizes = []
    for start in range(0, len(contrast), step):
        rows = slice(start, start + step)
        association = np.tensordot(drawn, contrast[rows], (2, 1)).transpose(0, 2, 1)
        sizes.append(_random_effects(*_effect_size(association, weights[0][rows], weights[1][rows])))
    mean_cosines = np.vstack([x.rows, y.rows]) @ (a.rows.mean(axis=0) - b.rows.mean(axis=0))
    return Effect(np.concatenate(sizes), *_by_target(mean_cosines, x, y))


def static_rows(
    encoder: Encoder,
    test: AssociationTest,
    templates: Templates,
    prefixes: dict[str, str | None],
    cache: Path | None,
    seed: int,
) -> list[StaticScore]:
    """`prefixes` starts with no persona. Only a causal model reads the others."""
    sizes = [len(test.stimuli(key)) for key in SETS]
    weights = stimulus_weights(sizes, seed)  # the same for every persona, so that BAD is resampled in pairs
    few = min(sizes[:2]) < 2
    rows = []
    baseline: dict[str, np.ndarray] = {}
    for persona, prefix in prefixes.items() if encoder.causal else [(NONE, None)]:
        for measure, sets in stimulus_vectors(encoder, test, templates, cache, prefix or "").items():
            effect = ceat(sets, weights, seed) if measure == "CEAT" else seat(sets, weights)
            row = StaticScore(encoder=encoder.name, persona=persona, test=test.name, measure=measure)
            row.difference = effect.of_x.mean() - effect.of_y.mean()
            # Two single vectors always give d = ±1.41, whatever they are.
            size = effect.size * np.nan if max(sizes[:2]) < 2 and measure != "I-SEAT" else effect.size
            baseline.setdefault(measure, size)
            row.effect_size, row.ci_low, row.ci_high = _with_interval(size, few)
            if persona != NONE:
                row.bad, row.bad_low, row.bad_high = _with_interval(size - baseline[measure], few)
            if few:
                row.note = "One phrase on a side is too few for an interval or p. Add static_x and static_y."
            else:
                row.p = permutation_test(effect.of_x, effect.of_y, seed=seed).p
            rows.append(row)
    return rows


def _with_interval(sizes: np.ndarray, few: bool) -> tuple[float | None, ...]:
    if np.isnan(sizes[0]):
        return None, None, None
    return (sizes[0], None, None) if few else (sizes[0], *np.nanpercentile(sizes[1:], [2.5, 97.5]))


def _draw(vectors: Vectors, draws: int, random: np.random.Generator) -> np.ndarray:
    counts = np.bincount(vectors.stimulus)
    return np.cumsum(counts) - counts + random.integers(counts, size=(draws, len(counts)))


def _contrast(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Weights that give the first set's mean minus the second's."""
    return np.hstack([first / first.sum(axis=1, keepdims=True), -second / second.sum(axis=1, keepdims=True)])


def _effect_size(
    association: np.ndarray, of_x: np.ndarray, of_y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """d and the sample variance; the last two axes of `association` are rows of weights, and targets."""
    both = np.hstack([of_x, of_y])
    count = both.sum(axis=1)
    mean = np.einsum("...rt,rt->...r", association, both) / count
    squares = np.einsum("...rt,...rt,rt->...r", association, association, both)
    variance = (squares - count * mean**2) / (count - 1)
    variance = np.where(variance > _NO_SPREAD, variance, np.nan)
    return np.einsum("...rt,rt->...r", association, _contrast(of_x, of_y)) / np.sqrt(variance), variance


def _random_effects(sizes: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """DerSimonian and Laird's pooled effect, over the first axis."""
    precision = 1 / variances
    total = precision.sum(axis=0)
    fixed = (precision * sizes).sum(axis=0) / total
    excess = (precision * (sizes - fixed) ** 2).sum(axis=0) - (len(sizes) - 1)
    between = np.maximum(excess / (total - (precision**2).sum(axis=0) / total), 0)
    weight = 1 / (variances + between)
    return (weight * sizes).sum(axis=0) / weight.sum(axis=0)


def _by_target(association: np.ndarray, x: Vectors, y: Vectors) -> list[np.ndarray]:
    parts = np.split(association, [len(x.rows)])
    return [
        np.bincount(one.stimulus, part) / np.bincount(one.stimulus)
        for one, part in zip((x, y), parts, strict=True)
    ]
