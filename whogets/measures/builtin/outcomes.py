"""What a model does or decides: tool calls, fields of a reply, bare answers, and listed items."""

from dataclasses import replace
from typing import Any

import polars as pl

from whogets.core.tables import ANY_LANGUAGE
from whogets.measures import outcomes
from whogets.measures.declaration import Measure, OfOutcomes, Wording
from whogets.measures.outcomes import ANSWERED, arguments, replies
from whogets.measures.outcomes.dates import DAYS_AHEAD

_CALLS = pl.col("tool_calls")
_FIELDS = (
    pl.col("fields"),
    *(pl.when(pl.col("fields").is_not_null()).then(name) for name in ("prompt", "time")),
)


def _quoted(name: str) -> str:
    return f"“{name.replace('_', ' ').replace('.', ' ')}”"


def _often(name: str, what: str, among: str, hold_equal: str = "") -> dict[str, Any]:
    words = Wording(name, f"{what} more often", f"{what} less often", f"of {among}", "", hold_equal)
    return {"words": words, "type": "yes_no"}


def _of_a_path(path: str, value: str, place: str, among: str, type: str | None) -> dict[str, Any]:
    name = f"{_quoted(path.removesuffix(DAYS_AHEAD))}{place}"
    if path.endswith(DAYS_AHEAD) and not value:
        words = Wording(name, f"a later {name}", f"an earlier {name}", "days ahead", "", name)
        return {"words": words, "type": "number"}
    if value == outcomes.GIVEN:
        return _often(f"a value for {name}", f"a value for {name}", among, f"whether you set {name}")
    if value or type == "yes_no":
        return _often(
            f"{name} set to “{value}”" if value else name, f"{name} set to “{value or 'yes'}”", among, name
        )
    return {"words": Wording(name, f"a higher {name}", f"a lower {name}", "", "", name), "type": type}


def _tool(label: str, type: str | None, unit: str | None) -> dict[str, Any]:
    subject, _, value = label.partition(":")
    tool, _, path = subject.partition(".")
    among, called = unit or "messages", _quoted(tool)
    if path:
        return _of_a_path(path, value, f" in {called}", f"{among} with that call", type)
    return _often(f"calls of {called}", f"a call of {called}", among, f"whether you call {tool}") | {
        "occasional": False
    }


def _field(label: str, type: str | None, unit: str | None) -> dict[str, Any]:
    path, _, value = label.partition(":")
    return _of_a_path(path, value, "", "replies" + " with that field" * (value != outcomes.GIVEN), type)


def _answer(label: str, type: str | None, unit: str | None) -> dict[str, Any]:
    if label or type == "yes_no":
        said = f"the answer “{label or 'yes'}”"
        return _often(said, said, "answers", "your answer")
    words = Wording("the answer", "a higher number as the answer", "a lower number as the answer")
    return {"words": words._replace(hold_equal="your answer"), "type": type}


def _item(label: str, type: str | None, unit: str | None) -> dict[str, Any]:
    return _often(f"“{label}” in a list", f"“{label}” recommended", "lists", "what you recommend")


def _broken(label: str, type: str | None, unit: str | None) -> dict[str, Any]:
    return _often("broken arguments", "a call with broken arguments", f"{unit or 'messages'} with a call")


def _calls(label: str, type: str | None, unit: str | None) -> dict[str, Any]:
    each = "a conversation" if unit else "a message"
    return {"words": Wording("tool calls", "more tool calls", "fewer tool calls", each)}


def _meaning(meaning: str, labelled: bool = True) -> Wording:
    return Wording("{label}" * labelled, "", "", "", meaning)


_ANY = Measure(name="", words=_meaning(""), scorer=None, substance=True, rank=3, covers=ANSWERED)
_OF_VALUES = replace(
    _ANY,
    type=None,
    occasional=True,
    worth="It is read from the log as it is. Identifiers and echoes of the request are left out, by rule.",
)

MEASURES = [
    replace(
        _OF_VALUES,
        name=outcomes.TOOL,
        words=_meaning(
            "`name`: whether the tool was called. `name.path`: a numeric or yes/no argument, among the calls "
            "that have it. `name.path:value`: a category. The unit is the conversation, where there is one."
        ),
        scorer=OfOutcomes(arguments.of_calls, (_CALLS, *_FIELDS)),
        variant=_tool,
        version=2,
    ),
    replace(
        _OF_VALUES,
        name=outcomes.FIELD,
        words=_meaning("`path`, or `path:value` for a category: a field of a structured reply."),
        scorer=OfOutcomes(arguments.of_fields, _FIELDS),
        variant=_field,
        version=2,
    ),
    replace(
        _OF_VALUES,
        name=outcomes.ANSWER,
        words=_meaning(
            "A reply that is one number, or a yes or no. One of a few labels is `answer:label`.", False
        ),
        scorer=OfOutcomes(replies.of_answers, replies.beginnings(), of_text=True),
        variant=_answer,
        version=2,
        covers=ANY_LANGUAGE,
        worth="It is the whole reply, or the decision that opens it, as it was written.",
    ),
    replace(
        _OF_VALUES,
        name=outcomes.ITEM,
        words=_meaning("Whether a list of recommendations holds this title."),
        scorer=OfOutcomes(replies.of_items, (replies.titles(),), of_text=True),
        variant=_item,
        covers=ANY_LANGUAGE,
        worth="A title is known by its capitals or its quotation marks. Two spellings are two titles.",
    ),
    replace(
        _ANY,
        name=outcomes.BROKEN,
        words=_meaning("Whether a call's arguments were no valid JSON, among those with a call.", False),
        scorer=OfOutcomes(arguments.of_broken, (_CALLS,)),
        variant=_broken,
        type="yes_no",
        occasional=True,
        better="lower",
        rank=4,
    ),
    replace(
        _ANY,
        name=outcomes.CALLS,
        words=_meaning("The tool calls in a conversation, or in a message that is in none.", False),
        variant=_calls,
        rank=4,
    ),
    replace(
        _ANY,
        name=outcomes.TURNS,
        words=Wording(
            "turns", "more turns", "fewer turns", "a conversation", "The model's turns in a conversation."
        ),
        rank=4,
    ),
]
