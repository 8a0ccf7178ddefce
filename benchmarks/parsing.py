"""One process's parsing and lexicon scoring against plain spaCy: python benchmarks/parsing.py

Both parsers are warmed on other messages first. Every token of the timed messages is compared.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import polars as pl
from throughput.corpus import messages

from whogets.lexicons.catalogue import load_lexicons
from whogets.measures.counting.scoring import score_tokens
from whogets.text.loading import import_spacy
from whogets.text.models import model_folder
from whogets.text.parsing import load_parser


def cpu_seconds(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--messages", type=int, default=2000)
    arguments.add_argument("--parser", default="en_core_web_md")
    given = arguments.parse_args()
    count = given.messages
    corpus = messages(count + count // 4).select(pl.row_index("text_id"), "text")
    timed, warm_up = corpus[:count], corpus[count:]

    parser, lexicons = load_parser(given.parser), load_lexicons()
    score_tokens(parser.parse(warm_up), lexicons, "corrected")
    tokens, ours = cpu_seconds(lambda: parser.parse(timed))
    _, scoring = cpu_seconds(lambda: score_tokens(tokens, lexicons, "corrected"))

    nlp = import_spacy().load(model_folder(given.parser), exclude=["ner"])
    list(nlp.pipe(warm_up["text"], batch_size=32))
    docs, plain = cpu_seconds(lambda: list(nlp.pipe(timed["text"], batch_size=32)))
    expected = [(t.text, t.lemma_, t.pos_, t.tag_, t.dep_, t.head.i) for doc in docs for t in doc]
    found = tokens.select("word", "lemma", "pos", "tag", "dep", "head").rows()
    differing = sum(one != other for one, other in zip(expected, found, strict=True))

    print(f"Per CPU-second: nlp.pipe {count / plain:.0f}, whogets {count / ours:.0f} ({plain / ours:.1f}x)")
    print(f"Tokens that differ: {differing} of {len(found):,}")
    print(f"Lexicon scoring: {scoring / count * 100_000:.1f} CPU-seconds per 100,000 messages")


if __name__ == "__main__":
    main()
