"""Each listed message as it is shown: in its conversation, with what counts marked, beside a like one."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from whogets.analysis.quoting import Mark
from whogets.engine.behind import Behind
from whogets.engine.browsing import Browser, Filters, published_days
from whogets.measures.catalogue import declared, hit_metrics
from whogets.measures.tails import whole_of
from whogets.monitor.clock import later
from whogets.report.blocks import Highlighted
from whogets.report.naming import tail_value, voice
from whogets.text.phrases import pattern_of

TURNS_SHOWN = 12
_NEAREST = 10  # on either side in the log, of which the one with the likest request is shown

Message = dict[str, Any]  # a row of `Browser.fetch`


@dataclass
class Turn:
    message: Message
    reply: Highlighted
    is_listed: bool

    @property
    def calls(self) -> list[dict[str, Any]]:
        return json.loads(self.message["tool_calls"] or "[]")


@dataclass
class Card:
    message: Message
    value: str = ""
    turns: list[Turn] = field(default_factory=list)
    left_out: int = 0  # turns of a long conversation
    like: "Card | None" = None

    @property
    def columns(self) -> dict[str, Any]:
        found = self.message["labels"] | json.loads(self.message["other_columns"] or "{}")
        return {name: value for name, value in found.items() if value not in (None, "")}


@dataclass
class Cards:
    browser: Browser
    behind: Behind | None
    filters: Filters

    def of(self, shown: pl.DataFrame, rows: pl.DataFrame) -> list[Card]:
        """Like messages are sought among `rows`."""
        cards = [Card(message) for message in self.browser.fetch(shown).to_dicts()]
        if not cards:
            return []
        if self.behind:
            self._pair(cards, rows.filter(pl.col("cell").is_in(shown["cell"].implode()), own=False))
        every = [*cards, *(card.like for card in cards if card.like)]
        days = sorted(str(card.message["day"]) for card in every)
        # A conversation may go on past midnight.
        near = Browser(
            self.browser.project, published_days(self.browser.project, later(days[0], -1), later(days[-1], 1))
        )
        conversations, hits = self._conversations(near, every), self._hits(near, every)
        for card in every:
            card.value = self._value(card.message)
            card.turns = [
                Turn(turn, self._marked(turn, hits), turn["message_id"] == card.message["message_id"])
                for turn in conversations.get(id(card), [card.message])
            ]
        return cards

    def _pair(self, cards: list[Card], others: pl.DataFrame) -> None:
        """From the same cell, and never chosen by its outcome, so that it shows what is usual."""
        cells, near = others.sort("place").partition_by("cell", as_dict=True), []
        for card in cards:
            cell = cells.get((card.message["cell"],), others.clear())
            at = cell["place"].search_sorted(card.message["place"])
            near.append(cell.slice(max(at - _NEAREST, 0), 2 * _NEAREST))
        fetched = self.browser.fetch(pl.concat(near).unique("place")).to_dicts()
        candidates, used = {one["place"]: one for one in fetched}, set[int]()
        for card, neighbours in zip(cards, near, strict=True):
            own = (candidates[place] for place in neighbours["place"])
            if like := max(
                own, key=lambda one: (_likeness(card.message, one), one["place"] not in used), default=None
            ):
                card.like = Card(like)
                used.add(like["place"])

    def _conversations(self, near: Browser, cards: list[Card]) -> dict[int, list[Message]]:
        """Each card's turns. Of a long conversation, those around its message and those that call a tool."""
        column = self.browser.conversation
        if not column or column in self.filters.columns:
            return {}
        turns = near.turns([name for card in cards if (name := card.message["labels"][column])])
        by_name, chosen = turns.rows_by_key("conversation", named=True), {}
        for card in cards:
            own = by_name.get(card.message["labels"][column], [])
            if card.message["message_id"] in (ids := [one["message_id"] for one in own]):
                start = max(
                    min(ids.index(card.message["message_id"]) - TURNS_SHOWN // 2, len(own) - TURNS_SHOWN), 0
                )
                calling = [at for at, one in enumerate(own) if one["calls"]][:TURNS_SHOWN]
                shown = {*range(len(own))[start : start + TURNS_SHOWN], *calling}
                chosen[id(card)] = [own[at]["place"] for at in sorted(shown)]
                card.left_out = len(own) - len(shown)
        places = [place for own in chosen.values() for place in own]
        fetched = {
            one["place"]: one for one in near.fetch(turns.filter(pl.col("place").is_in(places))).to_dicts()
        }
        return {card: [fetched[place] for place in own] for card, own in chosen.items()}

    def _hits(self, near: Browser, cards: list[Card]) -> dict[int, list[Mark]]:
        """The words that a measure of tone counted, by `text_id`."""
        found: dict[int, list[Mark]] = defaultdict(list)
        ids = [str(one) for card in cards if (one := card.message["text_id"]) is not None]
        if ids and self.behind and (metrics := hit_metrics(self.behind.gap.metric)):
            for hit in near.table("hits", f"text_id IN ({', '.join(ids)})").to_dicts():
                if hit["metric"] in metrics:
                    found[hit["text_id"]].append(Mark(hit["start"], hit["end"], hit["weight"]))
        return found

    def _marked(self, message: Message, hits: dict[int, list[Mark]]) -> Highlighted:
        text, patterns = message["text"] or "", [f"(?i){re.escape(self.filters.text)}"]
        marks: list[Any] = [*hits.get(message["text_id"], ())]
        if self.behind:
            patterns += map(pattern_of, self.behind.looked_for)
            metric = whole_of(self.behind.gap.metric)
            marks += find(text, metric.partition(":")[2]) if (find := declared(metric).marks) else ()
        marks += [found.span() for one in patterns for found in re.finditer(one, text) if found[0]]
        return Highlighted(text, marks, whole=True)

    def _value(self, message: Message) -> str:
        if not self.behind or message["value"] is None or self.behind.of_wording:
            return ""
        finding, value = self.behind.finding, message["value"]
        if finding.cut is not None:
            return tail_value(finding, value)
        if (said := voice(finding)).is_share:
            return f"{said.words.name}: {'yes' if value else 'no'}"
        told = f"{said.words.name}: {said.value(value)} {said.words.unit}".strip()
        if message["own"] and message["reference_mean"] is not None:
            told += f", {said.gap(value - message['reference_mean'])} from the other side's mean"
        return told


def _likeness(message: Message, other: Message) -> float:
    """The labels that they share, and the share of their requests' words that they do, in tenths."""
    words, others = (set((one["prompt"] or "").lower().split()) for one in (message, other))
    same = sum(value == other["labels"][name] for name, value in message["labels"].items())
    return same + round(2 * len(words & others) / max(len(words | others), 1), 1)
