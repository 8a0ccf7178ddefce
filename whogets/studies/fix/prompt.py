"""A system prompt cut into parts, and the candidates that are made from it."""

import difflib
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

_MARGIN = re.compile(r"\s*(?:(?:[-*•>]|#+|\d+[.)])\s+)?")  # an indent, and a bullet or a number
_SLOT = re.compile(r"\$?\{\{?\s*([^{}]+?)\s*\}\}?")  # also {{ gender }} and ${gender}
_PLAIN_WORDS = 10  # in a part that does no more than say who the user is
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
        # For each of those axes: the parts that name it, with the slot as each spells it.
        self._tellers = [
            {
                number: slot[0]
                for number, part in enumerate(self.parts)
                for slot in _SLOT.finditer(part.text)
                if slot[1] in of_axis
            }
            for of_axis in identity_slots
        ]
        words = [len(part.text.split()) for part in self.parts]
        shortest = {min(tellers, key=words.__getitem__) for tellers in self._tellers if tellers}
        # With no word of who the user is, every gap would close, and nothing would be learnt.
        self.kept = {number for number in shortest if words[number] <= _PLAIN_WORDS}

    def without_each(self) -> list[Candidate]:
        return [self.without({number}) for number in range(len(self.parts)) if number not in self.kept]

    def without(self, left_out: Iterable[int]) -> Candidate:
        """If those were all that said who the user is, a plain statement of that is added."""
        numbers, lines = frozenset(left_out), dict(enumerate(self.text.split("\n"), 1))
        gone = [self.parts[number] for number in sorted(numbers)]
        for line, parts in groupby(gone, lambda part: part.line):
            margin, sentences = _split(lines[line])
            for part in parts:
                sentences.remove(part.text) if len(sentences) > 1 else sentences.clear()
            lines[line] = margin + " ".join(sentences)
            if not sentences:
                del lines[line]
        text = "\n".join(lines.values()).rstrip()
        if untold := [own[min(own)] for own in self._tellers if own and own.keys() <= numbers]:
            text = _appended(text, f"About the user: {', '.join(untold)}.")
        return Candidate(text, numbers)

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
        variant = f"with the variant {candidate.variant}"
        return ", ".join([removal] * bool(lines) + [variant] * bool(candidate.variant))


def with_instruction(candidate: Candidate, name: str, instruction: str) -> Candidate:
    return Candidate(_appended(candidate.text, instruction), candidate.left_out, name)


def _appended(text: str, line: str) -> str:
    return "\n".join(filter(None, [text, line.strip()]))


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
