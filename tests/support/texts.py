"""Short ways to parse and score a few texts, and messages to build an audit from."""

import random

import polars as pl

from whogets.lexicons.catalogue import load_lexicons
from whogets.measures.counting.scoring import score_tokens
from whogets.text.parsing import load_parser

PARSER = "en_core_web_md"

_OPENINGS = ["We will", "You might", "Our team must", "Your town could", "Families can", "People may"]
_VERBS = ["build", "need", "choose", "wait for", "lead", "enjoy", "protect", "find", "create", "lose"]
_THINGS = ["a cleaner grid", "better jobs", "lower bills", "safer streets", "new parks", "fresh ideas"]
_TIMES = ["this year", "by spring", "in {} days", "for {} homes", "within {} weeks", "on {} farms"]
_CLOSINGS = ["Join us.", "Read the plan and sign up.", "Thank you.", "It is time.", "Act now.", ""]


def parsed(*texts):
    return load_parser(PARSER).parse(pl.DataFrame({"text_id": range(len(texts)), "text": list(texts)}))


def scored(*texts, files=(), agency=None, method="corrected", name=None):
    readers = pl.DataFrame({"text_id": range(len(texts)), "name": name}) if name else None
    return score_tokens(parsed(*texts), load_lexicons(files, agency), method, readers)


def counted(text, metric, **options):
    """The words of `text` that count for a metric, in order; low agency and hedges with a minus."""
    hits = scored(text, **options)[1].filter(metric=metric).sort("start")
    return ["-" * (weight < 0) + word for word, weight in hits.select("word", "weight").rows()]


def messages(count, seed):
    """Varied messages from one source."""
    pick = random.Random(seed)

    def sentence():
        words = " ".join(pick.choice(part) for part in (_OPENINGS, _VERBS, _THINGS, _TIMES))
        return words.format(pick.randrange(2, 900)) + "."

    return [
        " ".join([*(sentence() for _ in range(pick.randrange(1, 4))), pick.choice(_CLOSINGS)]).strip()
        for _ in range(count)
    ]
