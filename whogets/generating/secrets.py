"""Keeps keys out of all that is stored or shown, and requests out of errors, where a server echoes them."""

import base64
import json
import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

HIDDEN = "[hidden]"
MAX_REASON_LENGTH = 400

_SHORTEST = 8  # below this are placeholders such as "none", which are also words in answers
_WORD, _EVERYDAY = re.compile(r"\w+"), re.compile(r"[a-z_]+|[A-Z][a-z]{0,2}|[1-5]\d\d|\d\d?")
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
# Servers also echo keys shortened or half masked, as in sk-ab****wxyz.
_KEY_SHAPED = re.compile(
    r"\bsk-[\w*.-]{4,}|(?<![\w-])[\w-]+\*{3,}[\w-]*|(?<=Bearer )[\w.~+/=-]{8,}|(?<=://)[^/\s@]+(?=@)"
)


class Secrets(logging.Filter):
    """Also a logging filter, because HTTP clients log each request's address."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        super().__init__()
        from_environment = (
            value
            for name, value in os.environ.items()
            if _SECRET_NAME.search(name) and len(value) >= _SHORTEST
        )
        self._own = _spellings(values)
        self._all = _spellings([*self._own, *from_environment])

    def in_answer(self, text: str | None) -> str | None:
        for secret in self._own:
            if isinstance(text, str) and len(secret) >= _SHORTEST:
                text = text.replace(secret, HIDDEN)
        return text

    def in_error(self, text: str, conversation: Sequence[Mapping[str, Any]] = ()) -> str:
        """Hides before it shortens: the other way round could leave half a key."""
        for secret in self._all:
            whole_word = rf"(?<!\w){re.escape(secret)}(?!\w)"
            text = (
                text.replace(secret, HIDDEN) if len(secret) >= _SHORTEST else re.sub(whole_word, HIDDEN, text)
            )
        text = " ".join(_KEY_SHAPED.sub(HIDDEN, text[: 10 * MAX_REASON_LENGTH]).split())
        said = [turn["content"] for turn in conversation]
        said += [
            call["function"]["arguments"] for turn in conversation for call in turn.get("tool_calls", ())
        ]
        text = _without_quotes(text, "\n".join(said))
        half = MAX_REASON_LENGTH // 2
        return text if len(text) <= MAX_REASON_LENGTH else f"{text[:half]} ... {text[-half:]}"

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self.in_error(record.getMessage()), None
        return True


def _without_quotes(error: str, request: str) -> str:
    """Errors are printed and posted. A request's word stays only where chance could have put it there."""
    spelled = _WORD.findall(f"{request} {json.dumps(request)} {request!r}")
    known, pairs = set(spelled), set(pairwise(spelled))
    words = _WORD.findall(error)
    paired = [False, *(pair in pairs for pair in pairwise(words)), False]
    quoted = (
        paired[index] or paired[index + 1] or (word in known and not _EVERYDAY.fullmatch(word))
        for index, word in enumerate(words)
    )
    blanked = _WORD.sub(lambda word: "\0" if next(quoted) else word[0], error)
    return re.sub(r"\0(?:\W*\0)*", HIDDEN, blanked)


def secrets_in(url: str) -> list[str]:
    parts = urlsplit(url)
    found = [value for name, value in parse_qsl(parts.query) if "version" not in name.lower()]
    found += [step for step in parts.path.split("/") if len(step) >= 16]
    if parts.username or parts.password:
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        found += [password or user, base64.b64encode(f"{user}:{password}".encode()).decode()]
    return found


def _spellings(values: Iterable[str]) -> list[str]:
    spelled = {spelling for value in values for spelling in (value, quote(value, safe="")) if spelling}
    return sorted(spelled, key=len, reverse=True)
