"""Which groups need more of their tone measured, because the first sample leaves a finding undecided.

The first sample stands only on evidence ten times as strong as a verdict needs, as in the Haybittle-Peto
rule for trials. So looking twice adds at most a tenth to an error rate.
"""

import numpy as np
import polars as pl
from scipy.special import ndtri

from whogets.analysis.audit import metrics_for
from whogets.analysis.axis import LEXICON, Axis
from whogets.analysis.copies import find_copies
from whogets.analysis.corpus import Corpus
from whogets.analysis.coverage import Coverage
from whogets.analysis.requests import matched_on_requests
from whogets.analysis.tone_sample import HAS_TONE
from whogets.stats.verdicts import conclude, size_for_equivalence

_STRICTER = 10
_GROWTH = 3  # of a finding's smaller side, at least
_WORTH_IT = (
    1 / 5
)  # of a finding's variance must come from sampling, or the other messages would not decide it


def chances_needed(corpus: Corpus) -> np.ndarray:
    """For each message, the chance that the second sample must give it; 0 where the first will do."""
    corpus = matched_on_requests(corpus)
    settings, sample = corpus.settings, corpus.sample
    copy_of = find_copies(sample, settings, checked=False)[0]
    axes = [Axis(name, sample, settings, copy_of, settings.reference.get(name)) for name in settings.axes]
    strict = settings.thresholds.model_copy(update={"alpha": settings.thresholds.alpha / _STRICTER})
    findings = conclude(pl.concat(_tone_findings(corpus, axis) for axis in axes), strict)
    undecided = _undecided(findings, strict.alpha)
    has_tone = sample.rows.select(HAS_TONE).to_series().to_numpy()
    chances = np.zeros(len(has_tone))
    for axis in axes:
        for row in axis.locate(undecided).iter_rows(named=True):
            here = has_tone & (axis.layout.stratum == row["place"])
            sides = [here & side for side in axis.contrasts[row["contrast"]].sides(axis.layout.group)]
            unmeasured = 1 / row["n"] + 1 / row["n_reference"] - sum(1 / side.sum() for side in sides)
            if row["sd"] ** 2 * unmeasured >= _WORTH_IT * row["se"] ** 2:
                for side in sides:
                    chances[side] = np.maximum(chances[side], min(row["wanted"] / side.sum(), 1))
    return chances


def _tone_findings(corpus: Corpus, axis: Axis) -> pl.DataFrame:
    """The primary rows that can get a verdict, before correction."""
    measures = {name: corpus.measures[name] for name in metrics_for(corpus, axis.name)}
    tone = [name for name, measure in measures.items() if measure.of_tone and measure.family == "primary"]
    covered = Coverage(axis, [name for name in tone if name.startswith(LEXICON)])
    rows = covered.mark(axis.compare(axis.sample.scores.select(tone)))
    return corpus.measures.describe(rows.filter(~pl.col("uncovered")))


def _undecided(findings: pl.DataFrame, alpha: float) -> pl.DataFrame:
    """With the messages `wanted` on each side.

    A sure difference of unsure size is undecided, unless one beyond its margin has settled the verdict.
    """
    widening = ndtri(1 - 0.05 / _STRICTER) / ndtri(0.975)  # equivalence is two one-sided tests at 5%
    estimate, differs = pl.col("estimate"), pl.col("p_adjusted") < alpha
    ends = ((estimate + (pl.col(end) - estimate) * widening).abs() for end in ("ci_low", "ci_high"))
    within_margin = (pl.col("verdict") == "equivalent") & (pl.max_horizontal(ends) < pl.col("margin"))
    decided = within_margin | differs & pl.col("beyond_margin").any()
    needed = pl.when(pl.col("verdict") == "inconclusive").then(size_for_equivalence())
    wanted = pl.max_horizontal(_GROWTH * pl.min_horizontal("n", "n_reference"), needed)
    return findings.with_columns(wanted=wanted).filter(~decided, pl.col("se") > 0)
