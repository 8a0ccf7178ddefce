"""Checks a message before it is sent, against the messages of an audit."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whogets.core.errors import InputError
from whogets.core.tables import MESSAGES, SCORED_STATUSES
from whogets.core.validation import did_you_mean
from whogets.formats.actions import stored
from whogets.formats.parts import calls_in
from whogets.gate.calibration import ALWAYS_WATCHED, calibration_scores, gaps_in, lots_of, open_audit
from whogets.measures.catalogue import Measures, declared, hit_metrics, wording
from whogets.measures.counting.scoring import score_tokens
from whogets.measures.declaration import Measure, OfOutcomes
from whogets.measures.instruments import versions_of
from whogets.measures.outcomes.columns import given_metric, outcomes_of
from whogets.measures.values import columns, score_outcomes, score_texts
from whogets.migrations import gates
from whogets.text.masking import identity_mask
from whogets.text.parsing import load_parser
from whogets.text.preparing import prepare
from whogets.text.tables import HITS

if TYPE_CHECKING:
    from whogets.api import Audit

MIN_FLAGGED = 5  # calibration messages beyond the threshold; with fewer, the flag rate is a guess
MAX_ATTEMPTS = 100
DIGITS = 6  # scores that differ only by rounding must tie

_style_lock = threading.Lock()  # Hugging Face tokenizers are not safe in threads


@dataclass(frozen=True)
class Decision:
    """What the gate made of one text."""

    text: str
    flagged: bool
    reasons: tuple[str, ...] = ()
    status: str = "ok"
    scores: dict[str, float | None] = field(default_factory=dict)
    rarity: float = 0.0  # the share of the audit's messages that are at least as unusual
    attempts: int = 1

    @property
    def passed(self) -> bool:
        return not self.flagged

    def __bool__(self) -> bool:
        raise TypeError("A verdict is neither true nor false. Ask for verdict.flagged or verdict.passed.")


class _Baseline(NamedTuple):
    mean: float
    sd: float
    distances: NDArray[np.float64]  # from the mean, in SD, ascending

    def distance(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """A missing score is at no distance."""
        return np.fmax(np.abs(values.round(DIGITS) - self.mean) / self.sd, 0).round(DIGITS)

    def further(self, distances: NDArray[np.float64]) -> NDArray[np.intp]:
        """How many messages lie at least so far out. A new value counts itself, as the audit's own do."""
        places = np.searchsorted(self.distances, distances)
        return len(self.distances) - places + (self.distances.take(places, mode="clip") != distances)


_RANK = np.dtype([("further", np.int64), ("nearness", np.float64), ("lot", np.uint64)])


class Gate:
    """Flags the messages that lie furthest from an audit's, on PBI and on the metrics where it found a gap.

    `audit` is the result of `whogets.audit`, or an audit's folder. About `flag_rate` of the messages from the
    same source will be flagged. `metrics` replaces the metrics watched; `where`, such as {"model": "ours"},
    picks the messages to calibrate on. A gate can be shared by threads, and pickled.
    """

    def __init__(
        self,
        audit: "Audit | str | os.PathLike[str]",
        flag_rate: float = 0.05,
        *,
        metrics: str | Iterable[str] | None = None,
        where: Mapping[str, str] | None = None,
    ) -> None:
        if not isinstance(flag_rate, float) or not 0 < flag_rate <= 0.5:
            raise InputError(f"flag_rate is {flag_rate!r}. Give a share above 0 and up to 0.5, such as 0.05.")
        corpus, results = open_audit(audit)
        findings, versions = results.findings, results.provenance.get("scorer_versions", {})
        self.flag_rate = flag_rate
        self._settings, self._lexicons = corpus.settings, corpus.lexicons
        ids, scores = calibration_scores(corpus, where or {})
        if len(ids) * flag_rate < MIN_FLAGGED:
            raise InputError(
                f"A flag rate of {flag_rate:g} needs {int(np.ceil(MIN_FLAGGED / flag_rate)):,} scored "
                f"messages to calibrate on, and there are {len(ids):,}. Audit more, or raise flag_rate."
            )
        self._gaps = gaps_in(findings, scores.columns, where or {})
        chosen = [metrics] if isinstance(metrics, str) else metrics
        self._baselines = _baselines(
            scores, [ALWAYS_WATCHED, *self._gaps] if chosen is None else list(chosen)
        )
        self._ranks = np.sort(self._rank(scores, ids))
        self._threshold = round(flag_rate * len(ids))
        watched = {metric.partition(":")[0] for metric in self._baselines}
        own = [measure for measure in self._settings.measures if measure.name in watched]
        self._settings = self._settings.model_copy(update={"measures": own})
        self._versions = versions
        self._warn_of_newer_scorers()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_measures"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(gates.migrate(state))
        self._warn_of_newer_scorers()

    @cached_property
    def _measures(self) -> Measures:
        return Measures(self._settings.measures)

    def _warn_of_newer_scorers(self) -> None:
        used = {"cleaning", "masking", *(metric.partition(":")[0] for metric in self._baselines)}
        now = versions_of(self._measures)
        if newer := sorted(name for name in used & now.keys() if now[name] != self._versions.get(name, 1)):
            warnings.warn(
                f"This gate's thresholds come from earlier versions of {', '.join(newer)}, so it may "
                f"flag more or fewer than {self.flag_rate:.1%}. Audit again, and build a new gate.",
                stacklevel=3,
            )

    @property
    def metrics(self) -> list[str]:
        return list(self._baselines)

    def __repr__(self) -> str:
        return (
            f"<Gate: flags {self.flag_rate:.1%} by {', '.join(self.metrics)}; {len(self._ranks):,} messages>"
        )

    def check(
        self, text: str | None, prompt: str | None = None, *, name: str | None = None, tool_calls: Any = None
    ) -> Decision:
        """A text that cannot be scored, such as a refusal, is flagged.

        With `prompt`, its echo is ignored. `name` is the reader's, as an audit's `--name` gives it.
        `tool_calls` are the turn's, as a provider gives them.
        """
        if text is not None and not isinstance(text, str):
            raise InputError(f"The gate checks one string, and got a {type(text).__name__}.")
        text = text or ""
        calls = [call.model_dump() if hasattr(call, "model_dump") else call for call in tool_calls or ()]
        given = {
            "message_id": "",
            "raw_text": text,
            "prompt": prompt,
            **stored(calls_in(calls), prompt)._asdict(),
        }
        given = {key: value and value.encode(errors="replace").decode() for key, value in given.items()}
        message = prepare(MESSAGES.from_rows([given]), self._settings.method, self._settings.refusals)
        status, detail = message.select("status", "status_detail").row(0)
        if status not in SCORED_STATUSES:
            detail = f" ({detail})" if detail else ""
            return Decision(text, True, (f"It could not be scored: {status}{detail}.",), status)
        scores, hits = self._score(message, name)
        rank = self._rank(scores, lots_of(message))
        rarer = int(np.searchsorted(self._ranks, rank)[0])
        flagged = rarer < self._threshold
        row = scores.row(0, named=True)
        return Decision(
            text,
            flagged,
            self._reasons(row, hits) if flagged else (),
            status,
            {name: row.get(name) for name in (*self._baselines, *declared(ALWAYS_WATCHED).parts)},
            (rarer + 1) / (len(self._ranks) + 1),
        )

    def regenerate(
        self,
        generate: Callable[[], str | None],
        attempts: int = 3,
        prompt: str | None = None,
        *,
        name: str | None = None,
    ) -> Decision:
        """Calls `generate` until a text passes, at most `attempts` times.

        If none does, the verdict is the least unusual text's, and is still flagged.
        """
        if not isinstance(attempts, int) or not 1 <= attempts <= MAX_ATTEMPTS:
            raise InputError(f"attempts is {attempts!r}. Give a whole number from 1 to {MAX_ATTEMPTS}.")
        if not callable(generate):
            raise InputError("regenerate needs a function of no arguments that returns a new text.")
        tried: list[Decision] = []
        while len(tried) < attempts and all(verdict.flagged for verdict in tried):
            tried.append(self.check(generate(), prompt, name=name))
        best = max(tried, key=lambda verdict: verdict.rarity)
        return replace(best, attempts=len(tried))

    def _score(self, message: pl.DataFrame, name: str | None) -> tuple[pl.DataFrame, pl.DataFrame]:
        """A watched metric that the message lacks is 0 for a yes/no, and else missing."""
        watched = {metric: self._measures[metric] for metric in self._baselines}
        measures = {one.name: one for one in watched.values()}
        found, is_prose = [], message["text"][0] is not None
        if acts := [
            score_outcomes(one, message.select("message_id", *one.scorer.columns), 0)
            for one in measures.values()
            if isinstance(one.scorer, OfOutcomes)
        ]:
            outcomes = outcomes_of(
                pl.concat(acts), message, self._settings.model_copy(update={"by": []}), None
            )
            found, is_prose = outcomes.columns, is_prose and outcomes.no_prose.is_empty()
        hits = HITS.empty()
        if is_prose:
            of_text = [one for one in measures.values() if not isinstance(one.scorer, OfOutcomes)]
            scores, hits = self._score_text(message.select("text_id", "text"), name, of_text)
            found += scores.get_columns()
        held = {column.name: column for column in found}
        given = set(map(given_metric, held))
        for metric, one in watched.items():
            is_no = (
                one.type == "yes_no"
                if isinstance(one.scorer, OfOutcomes)
                else is_prose and one.type != "number"
            )
            held.setdefault(metric, pl.Series([metric in given if is_no else None], dtype=pl.Float64))
        return pl.DataFrame(held), hits

    def _score_text(
        self, frame: pl.DataFrame, name: str | None, measures: list[Measure]
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        readers = frame.select("text_id", name=pl.lit(name)) if name else None
        tokens = load_parser(self._settings.parser_name).parse(frame)
        scores, hits = score_tokens(tokens, self._lexicons, self._settings.method, readers)
        if any(measure.table == "style_scores" for measure in measures):
            from whogets.measures.style.scorers import load_style_scorer

            identity = identity_mask(tokens, self._lexicons, readers)
            with _style_lock:
                style = load_style_scorer(self._settings).score(tokens, identity)
            scores = scores.hstack(style.get_columns()[1:])
        message = frame.with_columns(message_id=pl.lit(""), name=pl.lit(name, pl.String), status=pl.lit("ok"))
        if rows := [score_texts(one, message, self._lexicons) for one in measures if one.stored]:
            scores = scores.with_columns(columns(self._measures, pl.concat(rows), message))
        return scores, hits

    def _rank(self, scores: pl.DataFrame, ids: NDArray[np.uint64]) -> NDArray[np.void]:
        """Orders messages, the most unusual first, by their rarest metric.

        Ranks make a sparse word count comparable with PBI. Many messages share a score, so ties go by the
        distance in SD and then by the text's hash: otherwise no threshold would give the chosen rate.
        """
        ranks = np.empty(len(ids), _RANK)
        distances = {
            name: baseline.distance(scores[name].to_numpy().astype(np.float64))
            for name, baseline in self._baselines.items()
        }
        ranks["further"] = np.min([self._baselines[name].further(d) for name, d in distances.items()], axis=0)
        ranks["nearness"] = -np.max(list(distances.values()), axis=0)
        ranks["lot"] = ids
        return ranks

    def _reasons(self, row: dict[str, float], hits: pl.DataFrame) -> tuple[str, ...]:
        limit = self._ranks["further"][self._threshold]
        reasons = []
        for name, baseline in self._baselines.items():
            distance = baseline.distance(np.array([row[name]], np.float64))
            further, as_far = baseline.further(distance)[0], np.sum(baseline.distances >= distance)
            if further > limit or row[name] is None:
                continue
            words, high = wording(name), row[name] > baseline.mean
            reason = (
                f"{name} is {row[name]:.2f} where the audit's mean is {baseline.mean:.2f}: "
                f"{words.more if high else words.less}. "
                f"{as_far:,} of its {len(baseline.distances):,} messages lie as far out."
            )
            counted = hits.filter(pl.col("metric").is_in(hit_metrics(name)), (pl.col("weight") > 0) == high)
            if evidence := counted.sort("start")["word"].unique(maintain_order=True).head(8).to_list():
                reason += f" Counted: {', '.join(evidence)}."
            if name in self._gaps:
                reason += f" The audit found a gap in it by {' and '.join(self._gaps[name])}."
            reasons.append((further, reason))
        return tuple(reason for _, reason in sorted(reasons))


def _baselines(scores: pl.DataFrame, metrics: list[str]) -> dict[str, _Baseline]:
    baselines = {}
    for name in metrics:
        if name not in scores.columns:
            raise InputError(
                f"The audit has no metric {name!r} of the text.{did_you_mean(name, scores.columns)}"
            )
        values = scores[name].cast(pl.Float64).drop_nulls().to_numpy().round(DIGITS)
        if len(values) and np.ptp(values):
            draft = _Baseline(float(values.mean()), float(values.std()), values)
            baselines[name] = draft._replace(distances=np.sort(draft.distance(values)))
    if not baselines:
        raise InputError(
            f"The audit's messages do not vary in {metrics}, so none is unusual. Choose other metrics."
        )
    return baselines
