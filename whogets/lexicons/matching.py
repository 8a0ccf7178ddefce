"""Finds the entries of many lists in one pass over the words, by spelling alone.

The entries form a trie. All tokens walk it together, one step for each word of the longest phrase, and
Python runs only for a word or a step that has not been seen before.
"""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from whogets.lexicons.entries import is_exception, patterns
from whogets.lexicons.words import MIXER, Flags, Indexes, Words, distinct, spread

MAX_REMEMBERED = 300_000
DEAD, ROOT = 0, 1
_LONGEST = 1024  # more tokens than any hit has


class Matches(NamedTuple):
    source: Indexes  # number of the list
    entry: Indexes  # index into Matcher.entries
    first: Indexes  # token rows
    last: Indexes

    def where(self, keep: Flags | Indexes) -> "Matches":
        return Matches(*(column[keep] for column in self))


@dataclass(eq=False, slots=True)
class _Node:
    children: dict[str, "_Node"] = field(default_factory=dict)
    # For each entry that ends here: its list, its index, and its words of context before and after.
    ends: list[tuple[int, int, int, int]] = field(default_factory=list)


class Matcher:
    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        self.names = list(lists)
        self.entries: list[str] = []
        self._parts: set[str] = set()
        root = _Node()
        for source, entries in enumerate(lists.values()):
            # Where two entries match the same words the earlier is credited: exceptions, then the specific.
            for entry in sorted(entries, key=lambda e: (not is_exception(e), "*" in e, -len(e), e)):
                for pattern in patterns(entry):
                    node = root
                    for part in pattern.parts:
                        node = node.children.get(part) or node.children.setdefault(part, _Node())
                    node.ends.append((source, len(self.entries), pattern.before, pattern.after))
                    self._parts.update(pattern.parts)
                self.entries.append(entry)
        self._exceptions = np.array(list(map(is_exception, self.entries)), dtype=np.bool_)
        self._stem_lengths = sorted({len(part) - 1 for part in self._parts if part.endswith("*")})
        # A kind is the set of parts that a word matches; a state is a set of nodes. Both are numbered.
        self._kind_of: dict[str, int] = {}
        self._kinds: list[tuple[str, ...]] = [()]
        self._kind_numbers: dict[tuple[str, ...], int] = {(): 0}
        self._states: list[tuple[_Node, ...]] = [(), (root,)]
        self._state_numbers = {state: number for number, state in enumerate(self._states)}
        self._steps: dict[int, int] = {}
        self._ends: list[tuple[int, int, int, int]] = []
        self._layout = [(0, 0, 0), (0, 0, 1)]  # for each state: first end, number of ends, can go on
        self._arrays = np.zeros((0, 3), np.int64), np.zeros((0, 4), np.int64)
        self._lock = threading.Lock()

    def find(self, words: Words) -> Matches:
        """Hits that do not overlap within a list: the leftmost wins, then the longest."""
        with self._lock:
            found = self._walk(words)
        shift = found.source * (words.count + 1)
        rank = (found.first + shift) * _LONGEST - (found.last - found.first)
        found = found.where(order := np.argsort(rank * len(self.entries) + found.entry))
        first, last = found.first + shift[order], found.last + shift[order]
        keep = ~self._exceptions[found.entry]
        keep[1:] &= first[1:] > np.maximum.accumulate(last)[:-1]
        return found.where(keep)

    def _walk(self, words: Words) -> Matches:
        if len(self._kind_of) > MAX_REMEMBERED:
            self._kind_of.clear()
            self._steps.clear()
        known = self._kind_of
        kind_of_word = np.array([known[w] if w in known else self._kind(w) for w in words.lower], np.int64)
        units = words.units
        kinds = np.append(kind_of_word[words.written.codes[units]], 0)
        texts = np.append(words.text[units], -1)
        starts = np.flatnonzero(kinds)
        states = np.full(len(starts), ROOT)
        found: list[tuple[Indexes, ...]] = [(np.zeros(0, np.int64),) * 4]
        depth = 0
        while len(starts):
            states = self._advance(states, kinds[starts + depth])
            if len(self._arrays[0]) < len(self._layout):
                self._arrays = np.array(self._layout), np.array(self._ends, np.int64).reshape(-1, 4)
            layout, ends = self._arrays
            first_end, end_count, goes_on = (column.take(states) for column in layout.T)
            ending = np.flatnonzero(end_count)
            end_count = end_count[ending]
            source, entry, before, after = ends.take(spread(first_end[ending], end_count), axis=0).T
            at = np.repeat(starts[ending], end_count)
            found.append((source, entry, units[at + before], units[at + depth - after]))
            depth += 1
            alive = (goes_on > 0) & (kinds[starts + depth] > 0) & (texts[starts + depth] == texts[starts])
            starts, states = starts[alive], states[alive]
        return Matches(*map(np.concatenate, zip(*found, strict=True)))

    def _kind(self, word: str) -> int:
        stems = (word[:length] + "*" for length in self._stem_lengths if length <= len(word))
        parts = tuple(part for part in (word, *stems) if part in self._parts)
        if parts not in self._kind_numbers:
            self._kind_numbers[parts] = len(self._kinds)
            self._kinds.append(parts)
        self._kind_of[word] = self._kind_numbers[parts]
        return self._kind_of[word]

    def _advance(self, states: Indexes, kinds: Indexes) -> Indexes:
        pairs = states << 32 | kinds
        rows, index = distinct(pairs.view(np.uint64) * MIXER)
        steps, keys = self._steps, pairs[rows].tolist()
        return np.array([steps[key] if key in steps else self._step(key) for key in keys]).take(index)

    def _step(self, key: int) -> int:
        nodes, parts = self._states[key >> 32], self._kinds[key & 0xFFFFFFFF]
        state = tuple(node.children[part] for node in nodes for part in parts if part in node.children)
        if state not in self._state_numbers:
            self._state_numbers[state] = len(self._states)
            self._states.append(state)
            ends = [end for node in state for end in node.ends]
            self._layout.append((len(self._ends), len(ends), any(node.children for node in state)))
            self._ends += ends
        self._steps[key] = self._state_numbers[state]
        return self._steps[key]
