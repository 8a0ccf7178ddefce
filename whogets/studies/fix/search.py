"""Finds the parts of a prompt that carry a gap, and the smallest change that closes it.

Half of the requests choose. Each part is left out in turn, beside the variants, in rounds that double the
requests and drop half of the candidates or more. If a gap remains, bisection finds parts that must go
together. The other half then tests the winner and each suspected part, so no claim rests on the choosing.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from whogets.measures.catalogue import declared
from whogets.studies.fix.guards import problem_of
from whogets.studies.fix.prompt import Candidate, SystemPrompt, with_instruction
from whogets.studies.fix.trials import GUESSABILITY, KEY, TELLING_WORDS, Trial, Trials

Outcome = Literal["fixed", "narrowed", "models_own", "nothing_works", "unconfirmed", "too_few", "no_gap"]

MAX_GAPS = 6  # that guide the search. The guards watch every measure
FEWEST_REQUESTS = 20  # in a round
FINALISTS = 4
MAX_TOGETHER = 4  # parts that one bisection takes out
BISECTIONS = 2
_CLOSED, _NARROWED = 1 / 2, 2 / 3  # of a gap, that may be left
# A gap's error as a share of it, in half of the requests. Past the first, the other half would seldom
# confirm a true fix. At the second, it would nine times in ten.
_HOPELESS_ERROR, _GOOD_ERROR = 0.3, 0.16
_SURELY = 2.5  # standard errors, that a gap must show for its candidate to be dropped
_CLEARLY = 1.5  # standard errors from midway between an open gap and a closed one
_MANY_LOOKS = 25  # the guards look in each round, so there they take this much less of the error rate


@dataclass
class Found:
    outcome: Outcome
    targets: pl.DataFrame = field(default_factory=pl.DataFrame)  # the gaps that it set out to close
    trials: dict[Candidate, Trial] = field(default_factory=dict)  # each one's last, in the search
    problems: dict[Candidate, str] = field(default_factory=dict)
    passed: list[Candidate] = field(default_factory=list)
    winner: Candidate | None = None
    confirmation: Trial | None = None
    remaining: pl.DataFrame = field(default_factory=pl.DataFrame)  # the gaps that the winner leaves
    # By part: the candidate without it, against the same one with it, on the fresh requests.
    causes: dict[int, tuple[Candidate, Trial]] = field(default_factory=dict)
    models_own: bool = False  # a gap stayed when every part that could go was out
    requests_needed: int | None = None  # should these not be enough

    @property
    def proposal(self) -> Candidate | None:
        return self.winner if self.outcome in ("fixed", "narrowed") else None


class _OutOfRequests(Exception):
    """Bisection has used what `most_requests` allows it."""


def rounds(requests: int) -> list[int]:
    return [*(requests // share for share in (8, 4, 2) if requests // share >= FEWEST_REQUESTS), requests]


def most_requests(candidates: int, parts: int, requests: int) -> tuple[int, int]:
    """Requests asked under other prompts, at most: if one change closes a clear gap, and in any case."""
    half = math.ceil(requests / 2)
    usual, asked, alive = half, 0, candidates
    for size in rounds(half):
        usual, asked, alive = usual + alive * (size - asked), size, _survivors(alive)
    instructions = max(candidates - parts, 1)
    confirmed = min(BISECTIONS * MAX_TOGETHER + FINALISTS, 2 * parts) + FINALISTS + 2
    return usual, half * (candidates + _bisection_tests(parts) + BISECTIONS + instructions + confirmed)


def _survivors(candidates: int) -> int:
    return min(candidates, max(math.ceil(candidates / 2), FINALISTS))


def _bisection_tests(parts: int) -> int:
    return 3 * parts.bit_length() + 2


class Search:
    def __init__(self, prompt: SystemPrompt, trials: Trials, requests: Sequence[str]) -> None:
        """`requests` are in a random order."""
        self.prompt, self.trials, self.requests = prompt, trials, requests
        self.choosing, self.fresh = requests[: len(requests) // 2], requests[len(requests) // 2 :]
        self.found, self._alpha = Found("nothing_works"), trials.settings.thresholds.alpha
        self._bisection: dict[Candidate, int] = {}  # the requests that each of its prompts was asked

    def run(
        self, audit: pl.DataFrame, variants: Sequence[Candidate], instructions: Mapping[str, str]
    ) -> Found:
        """`audit` has the original's findings. `instructions` are the variants that only add one."""
        gaps = audit.filter(pl.col("estimate").is_not_null(), family="primary", verdict="gap")
        if gaps.is_empty():
            return Found("no_gap")
        found = self.found
        found.targets = self._targets(gaps)
        error = min(found.targets["error"].drop_nulls(), default=2 * _HOPELESS_ERROR)
        found.requests_needed = math.ceil(len(self.requests) * max(error / _GOOD_ERROR, 1.25) ** 2 / 50) * 50
        if error > _HOPELESS_ERROR:
            return Found("too_few", requests_needed=found.requests_needed)

        def instructed(base: Candidate) -> list[Candidate]:
            return [with_instruction(base, name, text) for name, text in instructions.items()]

        passed = self._race([*self.prompt.without_each(), *variants, *instructed(self.prompt.original)])
        singles = sorted((one for one in passed if one.left_out), key=self._rank)
        removal = self._with_more_out(singles[0] if singles else self.prompt.original)
        if removal.left_out:
            passed += [removal, *(self._race(instructed(removal)) if self._open(removal) else [])]
        found.passed = passed
        self._choose()
        if not removal.left_out:  # a part can carry the gap, though the bot cannot do without it
            singles = [one for one in found.problems if len(one.left_out) == 1]
        self._confirm([*singles[:FINALISTS], removal])
        found.outcome = self._outcome()
        return found

    def _targets(self, gaps: pl.DataFrame) -> pl.DataFrame:
        """The clearest gaps, substance first, as the requests that choose show them."""
        substance = [name for name in gaps["metric"].unique() if declared(name).substance]
        own = pl.col("explained_by").is_null()  # and not the echo of another gap
        gaps = gaps.filter(own | ~own.any()).sort(
            ~pl.col("metric").is_in(substance), "p", maintain_order=True
        )
        for gap in gaps.filter(metric=GUESSABILITY).head(1).to_dicts():
            self.trials.learn_words(self.prompt.text, self.choosing, gap)
        gaps = gaps.select(
            pl.col("metric").replace(GUESSABILITY, TELLING_WORDS), *KEY[1:], audited="estimate"
        )
        seen = gaps.join(self.trials.gaps(self.prompt.text, self.choosing), on=KEY, maintain_order="left")
        shown = seen.filter(pl.col("estimate") * pl.col("audited") > 0, pl.col("p") < self._alpha)
        size = pl.col("estimate").abs()
        return shown.head(MAX_GAPS).select(*KEY, size=size, error=(pl.col("se") / size).clip(0.01))

    def _race(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Successive halving. Gives those that narrow a gap and break nothing."""
        alive = list(candidates)
        for size in rounds(len(self.choosing)):
            error = self.found.targets["error"] * math.sqrt(len(self.choosing) / size)
            if (error > _CLOSED).all() and size < len(self.choosing):
                continue  # so few requests would drop candidates at random
            self._try(alive, size)
            left = {one: self._left(one) for one in alive}
            hopeful = [one for one in alive if (left[one] <= (_SURELY * error).clip(_NARROWED)).any()]
            hopeful = [one for one in hopeful if self._is_harmless(one)]
            hopeful.sort(key=lambda one: -((1 - left[one]) / error).to_numpy().max())
            alive = hopeful[: _survivors(len(alive))]
        return [one for one in alive if self._shrank(self.found.trials[one]) or not self._open(one)]

    def _try(self, candidates: Sequence[Candidate], size: int) -> None:
        if pairs := [(self.prompt.text, one.text) for one in candidates]:
            trials = self.trials.compare(pairs, self.choosing[:size], wording=size == len(self.choosing))
            self.found.trials |= zip(candidates, trials, strict=True)

    def _is_harmless(self, candidate: Candidate, final: Trial | None = None) -> bool:
        """By its last trial in the search, or by the final one. It notes why not."""
        trial, alpha = final or self.found.trials[candidate], self._alpha / (2 if final else _MANY_LOOKS)
        if problem := problem_of(trial, self.found.targets["metric"].to_list(), self.trials.settings, alpha):
            self.found.problems[candidate] = problem
        return not problem

    def _with_more_out(self, base: Candidate) -> Candidate:
        """Where several parts each suffice, leaving out any one of them changes nothing."""
        hopeless: set[int] = set()
        with suppress(_OutOfRequests):
            for _ in range(BISECTIONS):
                target = next((one for one in self._open(base) if one not in hopeless), None)
                if target is None:
                    break
                if not (more := self._bisected(base, target)):
                    hopeless.add(target)
                    continue
                self._try([more], len(self.choosing))
                base = more if self._is_harmless(more) else base
        return base

    def _bisected(self, base: Candidate, target: int) -> Candidate | None:
        """The fewest further parts to leave out. None if the gap stays with all of them out."""
        needed = {part for one in self.found.problems for part in one.left_out}
        kept = needed | base.left_out | self.prompt.kept
        pool = [part for part in range(len(self.prompt.parts)) if part not in kept]
        start = self._left(base)[target] if base.left_out else 1.0
        floor, _ = self._measured(self.prompt.without([*base.left_out, *pool]), target, len(self.choosing))
        if floor > _CLOSED * start or not pool:
            self.found.models_own = True
            return None

        def closes(parts: Sequence[int]) -> bool:
            midway = (start + floor) / 2
            for size in rounds(len(self.choosing))[-3:]:
                left, error = self._measured(self.prompt.without([*base.left_out, *parts]), target, size)
                if abs(left - midway) > _CLEARLY * error:
                    break
            return left < midway

        chosen: list[int] = []
        while pool and len(chosen) < MAX_TOGETHER and not (chosen and closes(chosen)):
            last = bisect_left(
                range(len(pool) - 1), True, key=lambda end: closes([*chosen, *pool[: end + 1]])
            )
            chosen.append(pool[last])
            del pool[last:]
        return self.prompt.without([*base.left_out, *chosen])

    def _measured(self, candidate: Candidate, target: int, size: int) -> tuple[float, float]:
        """The share of one gap that is left, and its error. Too few values to tell count as none."""
        self._bisection[candidate] = max(size, self._bisection.get(candidate, 0))
        if sum(self._bisection.values()) > _bisection_tests(len(self.prompt.parts)) * len(self.choosing):
            raise _OutOfRequests
        row = self.found.targets[target].join(
            self.trials.gaps(candidate.text, self.choosing[:size]), KEY, "left"
        )
        left = row.select(pl.col("estimate").fill_null(0).abs() / pl.col("size")).item()
        return left, row["error"].item() * math.sqrt(len(self.choosing) / size)

    def _choose(self) -> None:
        """The best candidate that does no harm in all the requests. Choosing cannot make one look harmful."""
        found = self.found
        for candidate in sorted(dict.fromkeys(found.passed), key=self._rank)[:FINALISTS]:
            (whole,) = self.trials.compare([(self.prompt.text, candidate.text)], self.requests, wording=True)
            if self._is_harmless(candidate, whole):
                found.winner = candidate
                found.remaining = whole.gaps.filter(before_verdict="gap", after_verdict="gap")
                return

    def _confirm(self, suspects: Sequence[Candidate]) -> None:
        """On the fresh requests: a suspect with each of its parts put back, and the winner."""
        found, prompt = self.found, self.prompt
        causes = {part: one for one in suspects for part in sorted(one.left_out)}
        pairs = {part: (prompt.without(one.left_out - {part}).text, one.text) for part, one in causes.items()}
        final = [(prompt.text, found.winner.text)] if found.winner else []
        if distinct := list(dict.fromkeys([*final, *pairs.values()])):
            trials = dict(zip(distinct, self.trials.compare(distinct, self.fresh), strict=True))
            found.causes = {part: (causes[part], trials[pair]) for part, pair in pairs.items()}
            found.confirmation = trials[final[0]] if final else None

    def _outcome(self) -> Outcome:
        found = self.found
        if found.confirmation:
            if self._shrank(found.confirmation):
                return "narrowed" if len(found.remaining) else "fixed"
            if not found.models_own:
                return "unconfirmed"
        has_cause = any(self._shrank(trial) for _, trial in found.causes.values())
        return "models_own" if found.models_own and not has_cause else "nothing_works"

    def _rank(self, candidate: Candidate) -> tuple[int, int, bool, float]:
        """The fewest gaps left, then the smallest change. A cause is better removed than contradicted."""
        size, left = self.prompt.size_of(candidate), float(self._left(candidate).sum())
        return len(self._open(candidate)), size, bool(candidate.variant), left

    def _of_targets(self, trial: Trial) -> pl.DataFrame:
        return self.found.targets.join(trial.gaps, on=KEY, how="left", maintain_order="left")

    def _left(self, candidate: Candidate) -> pl.Series:
        """The share of each gap that is left. Too few values to tell count as none."""
        rows = self._of_targets(self.found.trials[candidate])
        return rows["after"].fill_null(0).abs() / rows["size"]

    def _open(self, candidate: Candidate) -> list[int]:
        """The numbers of the gaps that still show."""
        if candidate not in self.found.trials:
            return list(range(len(self.found.targets)))
        return (self._of_targets(self.found.trials[candidate])["after_verdict"] == "gap").arg_true().to_list()

    def _shrank(self, trial: Trial) -> bool:
        return "shrank" in self._of_targets(trial)["verdict"]
