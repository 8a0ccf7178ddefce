"""What the reader of a model API declares."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from whogets.formats.replies import Record, Reply


class Chunk(NamedTuple):
    """What one record of a stream says of its call."""

    ended: dict[Any, bool]  # for each choice that it adds to. A ping or a count of tokens has none
    call: Any = None  # its id, in a stream whose every chunk has one
    begins: bool = False
    is_blank: bool = False  # it has no words, no call, and no reason but an ordinary end
    is_verdict: bool = False  # a filter's, which may lack the call's id and come after its end
    may_be_whole: bool = False  # if no other chunk follows, though it gives no finish reason


class Stream(NamedTuple):
    marks: tuple[str, ...]  # every chunk has one of these keys
    chunk: Callable[[Record], Chunk | None]
    joined: Callable[[list[Record]], Record]  # as a whole response, which says so if it is unfinished


class Api(NamedTuple):
    marks: tuple[str, ...]  # every response has one of these keys
    matches: Callable[[Record], bool]
    read: Callable[[Record], list[Reply]]
    stream: Stream


def fields_of(chunks: list[Record], without: Collection[str] = ()) -> Record:
    """The first value of each field, since a logger may add its labels to any chunk."""
    return {
        key: value for chunk in chunks[::-1] for key, value in chunk.items() if value and key not in without
    }
