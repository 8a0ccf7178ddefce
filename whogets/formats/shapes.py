"""Records that hold several messages: a list (`rows`), or a column for each group (`wide`)."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any

from whogets.columns import MATERIAL_COLUMNS, PAIR, Reading, pattern_parts
from whogets.core.errors import InputError
from whogets.formats.batches import Batch, RecordBatch
from whogets.formats.lookups import listing
from whogets.formats.names import (
    ERROR_NAMES,
    FINISH_NAMES,
    PROMPT_NAMES,
    TEXT_NAMES,
    TIME_NAMES,
    named_columns,
)
from whogets.formats.parts import Parts, fields_in
from whogets.formats.replies import Record
from whogets.formats.responses import replies_in
from whogets.formats.turns import speaker
from whogets.formats.values import as_text, descend, members, name_key, remainder, tidy
from whogets.formats.wrappers import parsed

SAMPLED = 100
_WORD, _SENTENCE = re.compile(r"[^\W\d_]"), re.compile(r"[^\W\d_][\s.!?]")
_NEVER_WIDE = (
    *(*PROMPT_NAMES, *TIME_NAMES, *FINISH_NAMES, *ERROR_NAMES, *MATERIAL_COLUMNS),
    *("id", "model", "question", "input", "instruction", "system", "system_prompt", "notes", "comment"),
)


@dataclass(slots=True)
class Piece:
    """A record, or a part of one."""

    fields: Record
    content: str  # what its id is made from, if it has none
    place: str = ""  # tells it from the record's other pieces
    text: Any = None
    labels: dict[str, str] = field(default_factory=dict)
    problem: str | None = None
    parts: Parts = ()  # calls and fields that stand apart from its text
    request: Any = None  # the last turns before it
    history: Any = None  # all of them, where whole calls are kept

    def part(self, place: Any, fields: Record, text: Any = None, **labels: str) -> "Piece":
        return Piece(fields, f"{self.content}:{place}", f"{self.place}:{place}", text, self.labels | labels)


@dataclass
class ShapedBatch(RecordBatch):
    pieces: tuple[Piece, ...] = ()
    has_texts: bool = False  # or else they are among the fields


Splitter = Callable[[Piece], Iterable[Piece]]


def split(batch: Batch, splitter: Splitter, has_texts: bool) -> ShapedBatch:
    if isinstance(batch, ShapedBatch):
        wholes: Iterable[Piece] = batch.pieces
    else:
        contents = (digest(content) for content in batch.contents())
        wholes = map(Piece, batch.dicts(), contents)
    lines: list[int] = []
    pieces: list[Piece] = []
    problems = {}
    for position, (line, whole) in enumerate(zip(batch.lines, wholes, strict=True)):
        for piece in [whole] if position in batch.problems else splitter(whole):
            if position in batch.problems or piece.problem:
                problems[len(pieces)] = batch.problems.get(position) or (
                    piece.problem or "",
                    as_text(piece.fields) or "",
                )
            pieces.append(piece)
            lines.append(line)
    records, contents_ = [piece.fields for piece in pieces], [piece.content for piece in pieces]
    return ShapedBatch(batch.source, lines, problems, records, contents_, tuple(pieces), has_texts)


def digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


class Keys(Counter[str]):
    """Names the records of a file, so that a longer or renamed file gives the same names."""

    def of(self, piece: Piece) -> str:
        self[piece.content] += 1
        return digest(f"{piece.content}-{self[piece.content]}")


def _without(fields: Record, *names: str) -> Record:
    return {name: value for name, value in fields.items() if name not in names}


class ListItems:
    """Each item of the list at `rows`, with the fields of the records around it."""

    def __init__(self, reading: Reading) -> None:
        self._path, self._text = reading.rows or "", reading.text
        below = any(remainder(name, self._path) for name in named_columns(reading))
        self._by_full_path = below or remainder(reading.text or "", self._path) is not None

    def __call__(self, piece: Piece) -> Iterator[Piece]:
        return self._items(piece, self._path, piece.fields)

    def _items(self, piece: Piece, path: str, value: Any) -> Iterator[Piece]:
        value = parsed(value)
        if isinstance(value, dict) and not path:  # items by name
            value = [{"key": key} | _as_record(item) for key, item in value.items()]
        if isinstance(value, list):
            for place, item in enumerate(value or [None]):
                part = piece.part(place, piece.fields)
                yield from self._items(part, path, item) if path else [self._with_item(part, item)]
            return
        for key in value if isinstance(value, dict) else ():
            if (rest := remainder(path, str(key))) is not None:
                around = _without(piece.fields | value, key)
                yield from self._items(replace(piece, fields=around), rest, value[key])
                return
        yield replace(piece, problem=f"it has no list at {self._path!r} (--rows)")

    def _with_item(self, piece: Piece, item: Any) -> Piece:
        own = _as_record(item)
        # The item's text, not the record's, is the message.
        has_text = not self._text and any(name_key(name) in TEXT_NAMES for name in own)
        around = {k: v for k, v in piece.fields.items() if not (has_text and name_key(k) in TEXT_NAMES)}
        return replace(piece, fields=around | own | ({self._path: item} if self._by_full_path else {}))


def _as_record(item: Any) -> Record:
    return item if isinstance(item, dict) else {"text": item}


class Wide:
    """A message for each column whose name fits the pattern, labelled by the pattern's slots."""

    def __init__(self, reading: Reading, paths: Callable[[], list[str]], first: Batch) -> None:
        parts = pattern_parts(reading.wide or "")
        literals = ["[ _-]+".join(map(re.escape, re.split("[ _-]+", literal))) for literal, _ in parts]
        slots = ["" if slot is None else "(.+)" if slot else ".+" for _, slot in parts]
        self._pattern = re.compile("".join(map(str.__add__, literals, slots)), re.IGNORECASE)
        self._slots = [slot for _, slot in parts if slot]
        # As `female_prompt` goes with `female_response`.
        self._beside = [*PROMPT_NAMES, *FINISH_NAMES, *ERROR_NAMES, "tool_calls", *named_columns(reading)]
        self._others = set(map(name_key, [*_NEVER_WIDE, *named_columns(reading)]))
        self._is_bare = not any(literal.strip(" _-") for literal, _ in parts)
        self._parent = parts[0][0].rpartition(".")[0]  # as in `outputs.{gender}`
        self._child = parts[-1][0][1:] if parts[-1][0].startswith(".") else ""  # as in `{gender}.response`
        self._sample = list(map(self._lifted, first.dicts(SAMPLED)))
        names = {name for row in self._sample for name in row}
        worded = (
            name for name in names if name_key(name) not in self._others and self._holds(_SENTENCE, name)
        )
        self._message = _SENTENCE if self._is_bare and any(worded) else _WORD
        self._columns: dict[str, dict[str, str] | None] = {}
        self._keys = Keys()
        self._is_alone = len(first) == 1
        if any(self._sample) and not any(map(self._labels_of, names)):
            raise InputError(
                f"{first.source} has no column of texts whose name fits --wide {reading.wide!r}. "
                f"Its columns are: {listing(paths())}."
            )

    def _labels_of(self, name: str) -> dict[str, str] | None:
        if name not in self._columns:
            found = self._pattern.fullmatch(tidy(name))
            fits = (
                found and name_key(name) not in self._others and not (self._is_bare and self._is_aside(name))
            )
            self._columns[name] = (
                dict(zip(self._slots, found.groups(), strict=True)) if found and fits else None
            )
        return self._columns[name]

    def _is_aside(self, name: str) -> bool:
        """A pattern such as `{gender}` fits every name, so the cells must look like messages."""
        has_words = self._holds(self._message, name) or not any(row.get(name) for row in self._sample)
        words = name_key(name).split("_")
        return not has_words or (len(words) > 1 and not self._others.isdisjoint([words[0], words[-1]]))

    def _holds(self, pattern: re.Pattern[str], name: str) -> bool:
        return any(pattern.search(as_text(row.get(name)) or "") for row in self._sample)

    def _lifted(self, fields: Record) -> Record:
        inner = descend(fields, self._parent) if self._parent else None
        lifted = fields | {f"{self._parent}.{key}": value for key, value in members(inner).items()}
        below = {
            f"{key}.{self._child}": descend(value, self._child)
            for key, value in lifted.items()
            if self._child
        }
        return lifted | {name: value for name, value in below.items() if value is not None}

    def __call__(self, piece: Piece) -> Iterator[Piece]:
        piece = replace(piece, fields=self._lifted(piece.fields))
        columns = {name: labels for name in piece.fields if (labels := self._labels_of(name))}
        shared, pair = _without(piece.fields, *columns), {PAIR: self._keys.of(piece)}
        if not columns:
            yield replace(piece, problem="none of its fields fits --wide")
        keyed = {name_key(name): value for name, value in shared.items()}
        for name, labels in columns.items():
            group = "_".join(labels.values())
            own = {
                other: keyed[key]
                for other in self._beside
                for key in (name_key(f"{group}_{other}"), name_key(f"{other}_{group}"))
                if key in keyed
            }
            cell, holder = piece.fields[name], piece.fields.get(name.removesuffix(f".{self._child}"))
            around = holder if self._child and isinstance(holder, dict) else {}
            own |= {key: value for key, value in around.items() if key in self._beside}
            items = parsed(cell)
            if not isinstance(items, list) or _is_one_message(items):
                parts = fields_in(around, {*self._others, name_key(self._child)})
                yield replace(piece.part(name, shared | own | labels, cell, **pair), parts=parts)
                continue
            for place, item in enumerate(items):
                fields = shared | own | (item if isinstance(item, dict) else {}) | labels
                # A file that is just a list for each group pairs nothing.
                yield piece.part(
                    f"{name}:{place}", fields, _text_in(item), **({} if self._is_alone else pair)
                )


def _is_one_message(items: list[Any]) -> bool:
    return (
        all(isinstance(item, dict) and (speaker(item) or item.get("type")) for item in items)
        and len(replies_in(items) or ()) == 1
    )


def _text_in(item: Any) -> Any:
    texts = (
        [text for name, text in item.items() if name_key(name) in TEXT_NAMES]
        if isinstance(item, dict)
        else []
    )
    return texts[0] if len(texts) == 1 and not replies_in(item) else item
