"""When an output here changes, raise that version and add its output, so that stored days go stale."""

import json

import polars as pl
import pytest
from support.agents import call

from whogets.core.tables import MESSAGES
from whogets.formats.actions import stored
from whogets.formats.parts import FIELD, Part, calls_in
from whogets.measures.catalogue import built_in
from whogets.measures.declaration import OfOutcomes
from whogets.measures.values import score_outcomes

LISTED = {"role": "tool", "content": json.dumps({"plans": ["basic", "plus"], "seats": ["S101", "S102"]})}
CALLS = [
    call(
        "book", plan="plus", seat="S101", item="lamp", to="Grace Black", day="2025-03-12", fee="$5", now=True
    ),
    {"type": "function", "function": {"name": "note", "arguments": '{"a": '}},
]
OUTPUTS = {
    "tool": {
        2: {
            **dict.fromkeys(["book", "note", "book.plan:plus", "book.now", "book.seat:(other)"], 1),
            **{"book.item:(echoed)": 1, "book.to:(identifier)": 1, "book.day.days_ahead": 2, "book.fee": 5},
        }
    },
    "field": {2: {"score": 62, "apr (percent)": 9.5, "risk:high": 1, "email:(identifier)": 1}},
    "answer": {2: {"": 7}},
    "item": {1: dict.fromkeys(["Night Ferry", "Salt and Stone", "Paper Lanterns", "(no prose)"], 1)},
    "broken_arguments": {1: {"": 1}},
}


def messages():
    fields = Part(FIELD, None, {"score": 62, "apr": "9.5%", "risk": "High", "email": "a@b.org"})
    acts = stored([*calls_in(CALLS), fields], [{"role": "user", "content": "A lamp, please."}, LISTED])
    texts = ["7", "1. Night Ferry\n2. Salt and Stone\n3. Paper Lanterns"]
    rows = [
        {"prompt": "A lamp, please.", **acts._asdict()},
        *({"text": one, "raw_text": one} for one in texts),
    ]
    numbered = MESSAGES.from_rows(row | {"message_id": str(n)} for n, row in enumerate(rows))
    return numbered.with_columns(time=pl.datetime(2025, 3, 10, 9, time_zone="UTC"))


@pytest.mark.parametrize(
    "name", [name for name, one in built_in().items() if isinstance(one.scorer, OfOutcomes)]
)
def test_the_outcomes(name):
    measure = built_in()[name]
    scores = score_outcomes(measure, messages().select("message_id", *measure.scorer.columns), 1)
    found = {
        metric.partition(":")[2]: value for metric, value in scores.sort("value")["metric", "value"].rows()
    }
    assert found == OUTPUTS[name][measure.version]
