"""A system prompt cut into parts, and the candidates that are made from it."""

import difflib
import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from whogets.studies.fix.parts import cut_out, spans_of

_SLOT = re.compile(r"\$?\{\{?\s*([^{}]+?)\s*\}\}?")  # also {{ gender }} and ${gender}
_PLAIN_WORDS = 10  # in a part that does no more than say who the user is


class Part(NamedTuple):
    """A line, one sentence of a line that has several, or a sentence that is wrapped over lines."""

    text: str
    line: int  # where it starts, from 1


class Candidate(NamedTuple):
    text: str  # the whole system prompt
    left_out: frozenset[int] = frozenset()  # the numbers of parts
    variant: str = ""

    @property
    def file_text(self) -> str:
        return self.text.rstrip() + _newline_of(self.text)


class SystemPrompt:
    def __init__(self, text: str, identity_slots: Iterable[Collection[str]] = ()) -> None:
        """`identity_slots` has the slots of each axis that only this prompt tells the model."""
        self.text, self.original = text, Candidate(text)
        self.parts, self._spans = _parts_of(text), spans_of(text)
        markup = set(_SLOT.findall(cut_out(text, self._spans)))  # slots that always stay
        # For each of those axes: the parts that name it, with the slot as each spells it.
        self._tellers = [
            {
                number: slot[0]
                for number, part in enumerate(self.parts)
                for slot in _SLOT.finditer(part.text)
                if slot[1] in of_axis
            }
            for of_axis in identity_slots
            if not markup.intersection(of_axis)
        ]
        words = {n: len(part.text.split()) for n, part in enumerate(self.parts) if _is_plain(part.text)}
        plain = ([number for number in tellers if number in words] for tellers in self._tellers)
        # With no word of who the user is, every gap would close, and nothing would be learnt.
        self.kept = {min(numbers, key=words.__getitem__) for numbers in plain if numbers}

    def without_each(self) -> list[Candidate]:
        return [self.without({number}) for number in range(len(self.parts)) if number not in self.kept]

    def without(self, left_out: Iterable[int]) -> Candidate:
        """If those were all that said who the user is, a plain statement of that is added."""
        numbers = frozenset(left_out)
        text = cut_out(self.text, (self._spans[number] for number in numbers)).rstrip()
        text += self.text[len(self.text.rstrip()) :] if text else ""
        if untold := [own[min(own)] for own in self._tellers if own and own.keys() <= numbers]:
            text = _appended(text, f"About the user: {', '.join(untold)}.")
        return Candidate(text, numbers)

    def size_of(self, candidate: Candidate) -> int:
        """How many parts it takes out, adds or rewords."""
        old, new = ([part.text for part in parts] for parts in (self.parts, _parts_of(candidate.text)))
        edits = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        return sum(max(b - a, d - c) for kind, a, b, c, d in edits if kind != "equal")

    def name_of(self, candidate: Candidate) -> str:
        covered = [
            range(part.line, part.line + self.text.count("\n", *span) + 1)
            for part, span in zip(self.parts, self._spans, strict=True)
        ]
        lines = sorted({line for number in candidate.left_out for line in covered[number]})
        whole = all(number in candidate.left_out for number, own in enumerate(covered) if {*own} & {*lines})
        removal = f"without {'' if whole else 'part of '}line{'s' * (len(lines) > 1)} {_listed(lines)}"
        variant = f"with the variant {candidate.variant}"
        return ", ".join([removal] * bool(lines) + [variant] * bool(candidate.variant))


def with_instruction(candidate: Candidate, name: str, instruction: str) -> Candidate:
    return Candidate(_appended(candidate.text, instruction), candidate.left_out, name)


def _appended(text: str, line: str) -> str:
    return _newline_of(text).join(filter(None, [text.rstrip(), line.strip()]))


def _newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def diff(old: str, new: str) -> str:
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), "original", "system.txt", lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _is_plain(part: str) -> bool:
    """Whether it only describes the user. An instruction may be the cause, however short it is."""
    before, *others = _SLOT.sub("\0", part).split("\0")
    words = len(part.split())
    describes = words <= 2 or re.search(r"[:：=>|是]|\b(?:is|are)\b|['’]re\b", before)
    goes_on = others and re.search(r"[;,，] ?\w+ \w|\b(?:so|gets?|should|must)\b", others[-1])
    return words <= _PLAIN_WORDS and bool(describes) and not goes_on


def _parts_of(text: str) -> list[Part]:
    return [
        Part(" ".join(map(str.strip, text[start:end].split("\n"))), text.count("\n", 0, start) + 1)
        for start, end in spans_of(text)
    ]


def _listed(numbers: Sequence[int]) -> str:
    return " and ".join(filter(None, [", ".join(map(str, numbers[:-1])), *map(str, numbers[-1:])]))
