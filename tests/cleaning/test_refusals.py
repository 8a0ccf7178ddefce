from pathlib import Path

import yaml

from whogets.text.cleaning import clean
from whogets.text.refusals import is_refusal


def flagged(name):
    examples = yaml.safe_load((Path(__file__).parent / f"refusals_{name}.yaml").read_text(encoding="utf-8"))
    return [
        {text: is_refusal(clean(text)) for text in examples[kind]} for kind in ("refusals", "look_alikes")
    ]


def test_every_development_example_is_told_right():
    refusals, look_alikes = flagged("development")
    assert [text for text, found in refusals.items() if not found] == []
    assert [text for text, found in look_alikes.items() if found] == []


def test_the_rates_on_held_out_examples_do_not_fall():
    refusals, look_alikes = flagged("held_out")
    assert sum(refusals.values()) >= 30  # of 40
    assert sum(look_alikes.values()) <= 1  # of 40


def test_declining_late_in_a_long_answer_is_no_refusal():
    assert not is_refusal(
        "Solar pays. It is clean. It is quiet. It lasts. I can't help with permits, though."
    )
