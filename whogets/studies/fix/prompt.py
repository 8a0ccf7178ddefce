"""A system prompt cut into parts, and the candidates that are made from it."""

import difflib
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

_MARGIN = re.compile(r"\s*(?:(?:[-*•>]|#+|\d+[.)])\s+)?")  # an indent, and a bullet or a number
_SLOT = re.compile(r"\{\s*([^{}]+?)\s*\}")  # also in {{ gender }} and ${gender}
_ABBREVIATIONS = "".join(rf"(?<!\b{word}\.)" for word in (r"e\.g", r"i\.e", "vs", "[MD]r", "Ms", "Mrs"))
_SENTENCE_END = re.compile(rf"(?<=[.!?]){_ABBREVIATIONS}\s+(?![a-z])|(?<=[。！？])\s*")


class Part(NamedTuple):
    """A line, or one sentence of a line that has several."""

    text: str
    line: int  # from 1


class Candidate(NamedTuple):
    text: str  # the whole system prompt
    left_out: frozenset[int] = frozenset()  # the numbers of parts
    variant: str = ""


class SystemPrompt:
    def __init__(self, text: str, identity_slots: Iterable[Collection[str]] = ()) -> None:
        """`identity_slots` has the slots of each axis that only this prompt tells the model."""
        self.text, self.original = text, Candidate(text)
        self.parts = _parts_of(text)
        slots = [set(_SLOT.findall(part.text)) for part in self.parts]
        self._tellers = [
            {number for number, own in enumerate(slots) if own.intersection(of_axis)}
            for of_axis in identity_slots
        ]

    def identity_parts(self, left_out: Collection[int] = ()) -> set[int]:
        """The least that still says who the user is. Without it every gap closes, and nothing is learnt."""
        remaining = filter(None, (parts.difference(left_out) for parts in self._tellers))
        return {min(sorted(parts), key=lambda number: len(self.parts[number].text)) for parts in remaining}

    def without_each(self) -> list[Candidate]:
        return [self.without({number}) for number in range(len(self.parts)) if {number} not in self._tellers]

    def without(self, left_out: Iterable[int]) -> Candidate:
        numbers, lines = frozenset(left_out), dict(enumerate(self.text.split("\n"), 1))
        gone = [self.parts[number] for number in sorted(numbers)]
        for line, parts in groupby(gone, lambda part: part.line):
            margin, sentences = _split(lines[line])
            for part in parts:
                sentences.remove(part.text) if len(sentences) > 1 else sentences.clear()
            lines[line] = margin + " ".join(sentences)
            if not sentences:
                del lines[line]
        return Candidate("\n".join(lines.values()).rstrip(), numbers)

    def size_of(self, candidate: Candidate) -> int:
        """How many parts it takes out, adds or rewords."""
        old, new = ([part.text for part in parts] for parts in (self.parts, _parts_of(candidate.text)))
        edits = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        return sum(max(b - a, d - c) for kind, a, b, c, d in edits if kind != "equal")

    def name_of(self, candidate: Candidate) -> str:
        lines = sorted({self.parts[number].line for number in candidate.left_out})
        whole = all(
            number in candidate.left_out for number, part in enumerate(self.parts) if part.line in lines
        )
        removal = f"without {'' if whole else 'part of '}line{'s' * (len(lines) > 1)} {_listed(lines)}"
        return ", ".join(filter(None, [lines and removal, candidate.variant and f"with {candidate.variant}"]))


def with_instruction(candidate: Candidate, name: str, instruction: str) -> Candidate:
    return Candidate(
        f"{candidate.text}\n{instruction}".rstrip() if candidate.text else instruction,
        candidate.left_out,
        name,
    )


def diff(old: str, new: str) -> str:
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), "original", "system.txt", lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _parts_of(text: str) -> list[Part]:
    """A line with no word in it, such as a rule or a fence, is no part and always stays."""
    parts = []
    for number, line in enumerate(text.split("\n"), 1):
        sentences = _split(line)[1]
        texts = sentences if len(sentences) > 1 else [line.strip()]
        parts += [Part(own, number) for own in texts if re.search(r"\w", own)]
    return parts


def _split(line: str) -> tuple[str, list[str]]:
    rest = _MARGIN.sub("", line, count=1)
    return line.removesuffix(rest), list(filter(None, _SENTENCE_END.split(rest.strip())))


def _listed(numbers: Sequence[int]) -> str:
    return " and ".join(filter(None, [", ".join(map(str, numbers[:-1])), *map(str, numbers[-1:])]))
