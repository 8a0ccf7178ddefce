"""Conversations, as a message for each of the assistant's turns."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from whogets.columns import CONVERSATION, TURN, Reading
from whogets.formats.batches import Batch
from whogets.formats.names import (
    CONVERSATION_NAMES,
    TEXT_NAMES,
    named_columns,
)
from whogets.formats.parts import NOTHING, TOOL, calls_in, parts_in
from whogets.formats.responses import Record, prompt_of
from whogets.formats.shapes import SAMPLED, Keys, Piece, ShapedBatch, Splitter, digest
from whogets.formats.turns import ASSISTANT, USER, is_conversation, speaker
from whogets.formats.values import as_text, descend, keyword, members, name_key
from whogets.formats.wrappers import parsed

_CONVERSATION_IDS = (
    *("conversation_id", "conversationid", "conv_id", "conversation", "chat_id", "dialog_id", "dialogue_id"),
    *("thread_id", "session_id"),
)
_REPLY = re.compile("respon|repl|answer|output|complet|chosen|result|generat")
_SPEAKER_NAMES = ("role", "from", "speaker", "author")
_CALL_ROLES = ("functioncall", "toolcall")


def conversation_splitter(first: Batch, reading: Reading) -> tuple[Splitter, bool] | None:
    """How to get the assistant's turns from a file that holds conversations, and whether that gives texts."""
    if isinstance(first, ShapedBatch) and first.has_texts:
        cells = [parsed(piece.text) for piece in first.pieces[:SAMPLED]]
        return (_Turns(None), True) if any(map(is_conversation, cells)) else None
    named = set(map(name_key, named_columns(reading)))
    names = {name_key(name): name for name in first.names if name_key(name) not in named - {CONVERSATION}}
    texts = [name for key, name in names.items() if key in TEXT_NAMES]
    lists = [name for key, name in names.items() if key in CONVERSATION_NAMES]
    rows = first.dicts(SAMPLED)
    # Beside a response, a list of turns is the history of one call. So is what a Hugging Face pipeline gives.
    alone = texts if len(texts) == 1 and not lists and "generated_text" not in names else []
    for column in [reading.text] if reading.text else alone if texts else lists:
        cells = [parsed(descend(row, column)) for row in rows]
        found = [
            turns for turns in cells if is_conversation(turns) or (column in lists and _answers_in(turns))
        ]
        # Turns that all end with the user's are a history too, if a column may hold the reply to it.
        is_history = all(speaker(turns[-1]) == USER for turns in found) and any(map(_REPLY.search, names))
        if found and (reading.text or not is_history):
            return _Turns(column), True
    for column in (names[key] for key in _SPEAKER_NAMES if key in names):
        roles = {str(row.get(column) or "user").lower() for row in first.dicts(SAMPLED)}
        if all(speaker({"role": role}) for role in roles) and roles & {"assistant", "gpt", "ai", "bot"}:
            return _TurnRows(column), False
    return None


def _answers_in(turns: Any) -> list[int]:
    return (
        [n for n, turn in enumerate(turns) if speaker(turn) == ASSISTANT] if isinstance(turns, list) else []
    )


def _conversation_id(fields: Record) -> str | None:
    keyed = {name_key(name): value for name, value in fields.items() if isinstance(value, str | int)}
    return next((str(keyed[name]) for name in _CONVERSATION_IDS if keyed.get(name, "") != ""), None)


class _Turns:
    """A record that holds a conversation gives a message for each of the assistant's turns."""

    def __init__(self, column: str | None) -> None:
        self._column, self._keys = column, Keys()

    def __call__(self, piece: Piece) -> Iterator[Piece]:
        cell = piece.text if self._column is None else descend(piece.fields, self._column)
        turns = parsed(cell)
        fields = {k: v for k, v in piece.fields.items() if name_key(k) != name_key(self._column or "")}
        fields = members(fields.get("tags")) | members(fields.get("metadata")) | fields
        places = _answers_in(turns)
        # One that is exported again when it has grown keeps its name. Ids alone may start again in each file.
        own = _conversation_id(fields) or as_text(fields.get("id"))
        opening = turns[: places[0] + 1] if places else cell
        key = digest(f"{own}{piece.place}{opening}") if own else self._keys.of(piece)
        if not places:
            unanswered = isinstance(turns, list) and any(map(speaker, turns))
            yield piece.part(1, fields, None if unanswered else cell, **{CONVERSATION: key, TURN: "1"})
        elif unknown := [
            n
            for n, turn in enumerate(turns, 1)
            if isinstance(turn, dict) and not speaker(turn) and turn.keys() & set(_SPEAKER_NAMES)
        ]:
            yield replace(piece.part(0, fields), problem=f"the role of turn {unknown[0]} is not known")
        for number, place in enumerate(places, 1):
            turn = turns[place]
            extra = {
                k: v for k, v in turn.items() if v is not None and k not in (*TEXT_NAMES, *_SPEAKER_NAMES)
            }
            asked = {"prompt": prompt} if (prompt := prompt_of(turns[max(place - 50, 0) : place])) else {}
            part = piece.part(number, fields | extra | asked, turn, **{CONVERSATION: key, TURN: str(number)})
            start, end = places[number - 2] + 1 if number > 1 else 0, None if place == places[-1] else place
            yield replace(part, unread=NOTHING.union(*map(_calls_apart, turns[start:end])))


def _calls_apart(turn: Any) -> frozenset[str]:
    """The calls in a turn that is no message: an item of the Responses API, or one with a call's role."""
    if not isinstance(turn, dict) or speaker(turn) in (USER, ASSISTANT):
        return NOTHING
    if any(keyword(str(turn.get(name))) in _CALL_ROLES for name in _SPEAKER_NAMES):
        return calls_in(turn.get("value") or turn.get("content") or turn.get("text")) or frozenset({TOOL})
    return parts_in(turn)


class _TurnRows:
    """In a table with a row for each turn, the user's rows are the prompts."""

    def __init__(self, column: str) -> None:
        self._column = column
        self._asked: dict[str | None, str | None] = {}
        self._answers: Counter[str | None] = Counter()
        self._calls: dict[str | None, frozenset[str]] = {}  # since the last answer

    def __call__(self, piece: Piece) -> Iterator[Piece]:
        role = speaker({"role": piece.fields.get(self._column)})
        own = _conversation_id(piece.fields) or (piece.content.rpartition(":")[0] if piece.place else None)
        if role == USER:
            self._asked[own] = next(
                (as_text(v) for k, v in piece.fields.items() if name_key(k) in TEXT_NAMES), None
            )
        elif role == "other":
            # A table may hold only a tool's result, which shows that it was called.
            if keyword(str(piece.fields.get(self._column))).startswith(("tool", "function")):
                self._calls[own] = frozenset({TOOL})
        else:
            self._answers[own] += 1
            labels = {CONVERSATION: digest(own), TURN: str(self._answers[own])} if own else {}
            fields = {"prompt": self._asked.get(own)} | piece.fields
            calls = self._calls.pop(own, NOTHING)
            yield replace(piece, fields=fields, labels=piece.labels | labels, unread=calls)
