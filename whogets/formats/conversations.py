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
from whogets.formats.parts import (
    TOOL,
    TURNS_KEPT,
    Part,
    Parts,
    after,
    calls_apart,
    calls_beside,
    is_arguments_key,
    is_call_key,
    merged,
    parts_in,
)
from whogets.formats.replies import Record, prompt_of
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
_ROWS_KEPT = 6  # of each conversation, in which a call's arguments are looked for


def conversation_splitter(first: Batch, reading: Reading) -> tuple[Splitter, bool] | None:
    """How to get the assistant's turns from a file that holds conversations, and whether that gives texts."""
    whole = reading.keep_calls
    if isinstance(first, ShapedBatch) and first.has_texts:
        cells = [parsed(piece.text) for piece in first.pieces[:SAMPLED]]
        return (_Turns(None, whole), True) if any(map(is_conversation, cells)) else None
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
            return _Turns(column, whole), True
    for column in (names[key] for key in _SPEAKER_NAMES if key in names):
        roles = {str(row.get(column) or "user").lower() for row in first.dicts(SAMPLED)}
        if all(speaker({"role": role}) for role in roles) and roles & {"assistant", "gpt", "ai", "bot"}:
            return _TurnRows(column, whole), False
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

    def __init__(self, column: str | None, keeps_history: bool) -> None:
        self._column, self._keys, self._keeps_history = column, Keys(), keeps_history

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
            part = piece.part(1, fields, None if unanswered else cell, **{CONVERSATION: key, TURN: "1"})
            yield replace(part, parts=_apart(turns, 0, len(turns)) if unanswered else ())
        elif unknown := [
            n
            for n, turn in enumerate(turns, 1)
            if isinstance(turn, dict) and not speaker(turn) and turn.keys() & set(_SPEAKER_NAMES)
        ]:
            yield replace(piece.part(0, fields), problem=f"the role of turn {unknown[0]} is not known")
        # A column with the calls of the whole conversation counts once, and only if no turn has its own.
        listed = [parsed(fields.pop(name)) for name in list(fields) if places and is_call_key(name)]
        own_calls = listed and (_apart(turns, 0, len(turns)) or any(parts_in(turns[n]) for n in places))
        for number, place in enumerate(places, 1):
            turn = turns[place]
            extra = {
                k: v for k, v in turn.items() if v is not None and k not in (*TEXT_NAMES, *_SPEAKER_NAMES)
            }
            before = turns[max(place - TURNS_KEPT, 0) : place]
            asked = {"prompt": prompt} if (prompt := prompt_of(before)) else {}
            part = piece.part(number, fields | extra | asked, turn, **{CONVERSATION: key, TURN: str(number)})
            start, is_last = places[number - 2] + 1 if number > 1 else 0, place == places[-1]
            part.parts = _apart(turns, start, len(turns) if is_last else place)
            part.parts += calls_beside(listed) if is_last and not own_calls else ()
            part.request = turns[max(start - TURNS_KEPT, 0) : start] if part.parts else before
            part.history = turns[:place] if self._keeps_history else None
            yield part


def _apart(turns: list[Any], start: int, end: int) -> Parts:
    return tuple(
        call for place in range(start, end) for call in after(turns, place, calls_apart(turns[place]))
    )


class _TurnRows:
    """In a table with a row for each turn, the user's rows are the prompts."""

    def __init__(self, column: str, keeps_history: bool) -> None:
        self._column, self._keeps_history = column, keeps_history
        self._history: dict[str | None, list[Record]] = {}
        self._asked: dict[str | None, str | None] = {}
        self._answers: Counter[str | None] = Counter()
        self._calls: dict[str | None, Parts] = {}  # since the last answer
        self._before: dict[str | None, list[Record]] = {}
        self._calling: set[str | None] = set()  # whose last answer made calls, which results now follow

    def __call__(self, piece: Piece) -> Iterator[Piece]:
        role = speaker({"role": piece.fields.get(self._column)})
        own = _conversation_id(piece.fields) or (piece.content.rpartition(":")[0] if piece.place else None)
        text = next((as_text(v) for k, v in piece.fields.items() if name_key(k) in TEXT_NAMES), None)
        turn, before = {"role": piece.fields.get(self._column), "content": text}, self._before.get(own, [])
        cells = [parsed(value) for name, value in piece.fields.items() if is_call_key(name)]
        history = self._history.get(own, [])
        if self._keeps_history:
            named = {key: piece.fields.get(key) for key in ("tool_call_id", "tool_name")}
            whole = turn | named | {"tool_calls": next(filter(None, cells), None)}
            # With no id, nothing shows where a conversation begins.
            history = history if own or role != USER else []
            self._history[own] = [*history, whole]
        if role != ASSISTANT:
            self._before[own] = [*before, turn][-_ROWS_KEPT:]
        if role == USER:
            self._asked[own] = text
        elif role == "other":
            calls = calls_apart(turn)
            if calls:
                self._calling.add(own)
            elif own not in self._calling and keyword(str(turn["role"])).startswith(("tool", "function")):
                calls = (Part(TOOL),)  # a table may hold only a tool's result, which shows that it was called
            arguments = next((v for name, v in piece.fields.items() if is_arguments_key(name)), None)
            calls = merged(calls, calls_beside(cells, arguments)) if calls else ()
            self._calls[own] = self._calls.get(own, ()) + after(before, len(before), calls)
        else:
            (self._calling.add if calls_beside(cells) else self._calling.discard)(own)
            self._answers[own] += 1
            labels = {CONVERSATION: digest(own), TURN: str(self._answers[own])} if own else {}
            fields = {"prompt": self._asked.get(own)} | piece.fields
            calls = self._calls.pop(own, ())
            request = self._asked.get(own) if calls else before  # which would hold those calls' results
            labels = piece.labels | labels
            yield replace(piece, fields=fields, labels=labels, parts=calls, request=request, history=history)
