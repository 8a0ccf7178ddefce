"""Follows an erasure into a replay, which knows its copies by the request and not by who asked it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from whogets.core.errors import InputError
from whogets.engine.project import Project
from whogets.engine.store.pseudonyms import Pseudonyms
from whogets.monitor.erasure import Erasure
from whogets.monitor.replays import forget_calls, stored_requests
from whogets.studies.replay.copies import noted_copies
from whogets.studies.replay.design import REQUEST
from whogets.studies.replay.requests import (
    logged_in,
    of_stored,
    request_of,
    sources_at,
    stored_messages,
    words_id,
)
from whogets.studies.replay.study import ReplayStudy


class ReplayErasure:
    """A request that somebody else asked too, in the same words, stays."""

    def __init__(self, replay: Project, column: str, values: Sequence[str], dry_run: bool = False) -> None:
        self.replay, self.column, self.values, self.dry_run = replay, column, values, dry_run
        self.people = Pseudonyms(replay.store, keep_key=not dry_run)
        self.texts = stored_requests(replay)  # of every request that is known, by its id
        self.gone: set[str] = set()
        self.searched = column in (REQUEST, "prompt")  # whether any source has the column
        if self.searched:
            self.gone = {value if column == REQUEST else request_of(value).id for value in values}
        if isinstance(study := replay.study, ReplayStudy) and not replay.logs:  # those are followed
            with suppress(InputError):  # its sources are gone, or cannot be read
                self.texts |= {request.id: request.text for request in study.sampled}
                self._search(study)
        barred = set(self.people.erased.get(REQUEST, []))  # by an erasure that did not end
        self.gone |= {own for own in self.texts if barred and self.people.of(own) in barred}
        self._add({})

    def _search(self, study: ReplayStudy) -> None:
        wanted, theirs, others = {self.column: self.people.to_find(self.values)}, dict[str, str](), set[str]()
        for source in sources_at(study.requests, study.folder):
            for rows in logged_in(source, study.column, None, [self.column]):
                self.searched |= rows.column(self.column) is not None
                for place, is_theirs in enumerate(rows.of(self.people, wanted)):
                    (theirs if is_theirs else others).update(rows.readings(place))
        self._add({own: text for own, text in theirs.items() if own not in others})

    def _add(self, requests: Mapping[str, str]) -> None:
        """With the whole calls that end in their words."""
        self.texts |= {own: text for own, text in requests.items() if text}
        self.gone |= requests.keys()
        self.gone |= {own for own in self.texts if words_id(own) in self.gone}

    def follow(self, source: Erasure) -> None:
        """Adds what the source project knows, before its rows go: also of days whose text has expired."""
        marks, requests = source.messages()
        for messages in stored_messages(source.project.root).values():
            stored = messages.drop_nulls("asked").collect()
            rows = of_stored(stored.filter(source.people.matches(stored, source.wanted)))
            for row in range(len(rows.texts)):
                requests |= {own: text for own, text in rows.readings(row).items() if own != words_id(own)}
        self._add(requests)
        for place, asked in noted_copies(source.project.store).items():
            if (source.project.root / place).resolve() == self.replay.root:
                self.gone |= {own for own, messages in asked.items() if _is_theirs(own, messages, marks)}

    @property
    def copied(self) -> int:
        """How many of their requests are in its tables, or in the sample that it would ask."""
        held = set(stored_requests(self.replay))
        with suppress(InputError):
            held |= {request.id for request in getattr(self.replay.study, "sampled", [])}
        return len(self.gone & held)

    def carry_out(self) -> list[str]:
        """Gives the days that it changed. No model is called, so they keep their findings."""
        if self.column not in (REQUEST, "prompt"):  # for the requests that they make later
            self.people.add_erased(self.column, self.people.to_find(self.values))
        if not self.gone:
            return []
        self.people.add_erased(REQUEST, self.people.to_find(self.gone))
        forget_calls(self.replay, self.texts, self.gone)
        erasure = Erasure(self.replay, REQUEST, sorted(self.gone))
        days = erasure.carry_out()
        erasure.finish()
        return days


def _is_theirs(request: str, messages: Sequence[str], theirs: set[str]) -> bool:
    """A whole call may hold their details, so it goes even if somebody else may have made it too."""
    return theirs.issuperset(messages) if request == words_id(request) else not theirs.isdisjoint(messages)
