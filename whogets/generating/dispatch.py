"""Makes one model's calls from threads: the one retry layer, and concurrency that follows rate limits."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from threading import Condition, Event, Lock, Thread
from typing import Protocol

from whogets.generating.answers import AnswerStore
from whogets.generating.calls import (
    Answer,
    Call,
    CallFailed,
    Stopped,
    Throttled,
    TimedOut,
    TryAgain,
    Unreachable,
)

FIRST_BACKOFF, LONGEST_BACKOFF = 0.25, 20.0  # seconds
FAILURES_IN_A_ROW = 20  # that many neighbours in the shuffled order is an outage, not a bad prompt
THROTTLES_A_RETRY = 4
TIMEOUTS_A_CALL = 2  # each may have been paid for
ATTEMPTS_TO_REACH = 4  # for an address that has never answered


class Answerer(Protocol):
    concurrency: int
    retries: int

    def answer(self, call: Call) -> Answer: ...

    def close(self) -> None: ...


class Budget:
    """A cap on requests, retries included."""

    def __init__(self, cap: int | None, stops: bool = True) -> None:
        """Unless it `stops` the run, the calls past it count as failed, and the others are audited."""
        self.cap, self.stops, self.spent, self._lock = cap, stops, 0, Lock()

    def take(self, wanted: int = 1) -> int:
        with self._lock:
            granted = wanted if self.cap is None else min(wanted, self.cap - self.spent)
            self.spent += granted
            return granted


class Run:
    """What the models of one run share: the store, the cap and the first reason to stop."""

    def __init__(
        self, store: AnswerStore, budget: Budget, advance: Callable[[], object], keep_requests: bool
    ) -> None:
        self.store, self.budget, self.advance, self._keep_requests = store, budget, advance, keep_requests
        self.stopping = Event()
        self.reason: BaseException | None = None

    def keep(self, call: Call, answer: Answer) -> None:
        self.store.add([(call.key, answer if self._keep_requests else replace(answer, request=None))])

    def stop(self, reason: BaseException) -> None:
        self.reason = self.reason or reason
        self.stopping.set()


class Slots:
    """How many calls may be in flight. A rate limit takes one slot away, and ten answers give one back.

    A real limit is thus found within a round trip, while a stray 429 now and then costs nothing.
    """

    def __init__(self, most: int) -> None:
        self._most, self._allowed, self._taken = most, float(most), 0
        self._changed = Condition()

    def __enter__(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._taken < int(self._allowed))
            self._taken += 1

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._taken -= 1
            self._changed.notify(max(0, int(self._allowed) - self._taken))

    def adjust(self, change: float) -> None:
        with self._changed:
            self._allowed = min(self._most, max(1.0, self._allowed + change))


class Dispatcher:
    def __init__(self, answerer: Answerer, calls: Sequence[Call], run: Run) -> None:
        self._answerer, self._run, self._model = answerer, run, calls[0].model
        self._slots = Slots(answerer.concurrency)
        self._queue, self._lock = enumerate(calls), Lock()
        self._failed_before = run.store.failed([call.key for call in calls])
        self._failed_positions: set[int] = set()
        self._has_answered = False
        self._throttled_since: float | None = None
        # The spare threads keep the slots busy while other calls wait to be tried again.
        count = min(len(calls), answerer.concurrency + FAILURES_IN_A_ROW)
        self._threads = [Thread(target=self._work, daemon=True) for _ in range(count)]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    @property
    def busy(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    def _work(self) -> None:
        try:
            while not self._run.stopping.is_set():
                with self._lock:
                    position, call = next(self._queue, (0, None))
                if call is None or not self._settle(position, call):
                    return
                self._run.advance()
        except Stopped as reason:
            self._run.stop(Stopped(f"Stopped calling {self._model.name!r}: {reason}."))
        except BaseException as error:  # noqa: BLE001  the main thread raises it
            self._run.stop(error)

    def _settle(self, position: int, call: Call) -> bool:
        """Stores an answer or a failure. False if the run ended first."""
        failures = throttles = timeouts = 0
        while True:
            with self._slots:
                if self._run.stopping.is_set() or not self._run.budget.take():
                    return False
                try:
                    self._keep(call, self._answerer.answer(call))
                    return True
                except Throttled as throttle:
                    throttles += 1
                    self._slow_down(throttle)
                    if throttles > THROTTLES_A_RETRY * self._answerer.retries:
                        return self._give_up(position, call, throttle)
                    # Waiting inside the slot means that a limit which hits every call pauses them all.
                    self._run.stopping.wait(self._pause(throttle, throttles))
                    continue
                except TryAgain as failure:
                    failures += 1
                    timeouts += isinstance(failure, TimedOut)
                    never_reached = isinstance(failure, Unreachable) and not self._has_answered
                    if never_reached and failures >= min(ATTEMPTS_TO_REACH, self._answerer.retries + 1):
                        raise Stopped(f"{failure}. Start the server, or check `base_url`") from None
                    if failures > self._answerer.retries or timeouts == TIMEOUTS_A_CALL:
                        return self._give_up(position, call, failure)
                    pause = self._pause(failure, failures)
                except CallFailed as failure:
                    return self._give_up(position, call, failure)
            self._run.stopping.wait(pause)

    def _keep(self, call: Call, answer: Answer) -> None:
        self._run.keep(call, answer)
        self._has_answered, self._throttled_since = True, None
        self._slots.adjust(+0.1)

    def _slow_down(self, throttle: Throttled) -> None:
        self._slots.adjust(-1)
        since = self._throttled_since = self._throttled_since or time.monotonic()
        if time.monotonic() - since > self._model.max_wait:
            raise Stopped(
                f"rate limited with no answer for {self._model.max_wait:g} s ({throttle}). "
                "Wait, or raise `max_wait`"
            )

    def _pause(self, failure: TryAgain, attempt: int) -> float:
        if failure.wait is None:
            return min(LONGEST_BACKOFF, FIRST_BACKOFF * 2 ** (attempt - 1)) * random.uniform(0.5, 1)
        if failure.wait > self._model.max_wait:
            raise Stopped(
                f"the server asks to wait {failure.wait:,.0f} s ({failure}). Wait, or raise `max_wait`"
            )
        return failure.wait

    def _give_up(self, position: int, call: Call, failure: CallFailed) -> bool:
        self._run.store.add_failures([(call.key, str(failure))])
        # A call that failed in an earlier run too says nothing new about the server.
        if call.key not in self._failed_before:
            with self._lock:
                self._failed_positions.add(position)
                first = last = position
                while first - 1 in self._failed_positions:
                    first -= 1
                while last + 1 in self._failed_positions:
                    last += 1
            if last - first + 1 >= FAILURES_IN_A_ROW:
                raise Stopped(f"{FAILURES_IN_A_ROW} calls in a row failed, the last with: {failure}")
        return True
