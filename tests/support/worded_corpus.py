"""A corpus whose messages are lists of nouns, for tests of salient words that need no parser."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.core.hashing import text_id
from whogets.lexicons.catalogue import load_lexicons
from whogets.measures.counting.scoring import score_tokens
from whogets.settings import Settings
from whogets.text.tables import TOKENS

LEXICONS = load_lexicons()


def noun_corpus(texts, labels, status="ok", **settings):
    messages = pl.DataFrame({"text": texts, "labels": pl.DataFrame(labels).to_struct(), "status": status})
    messages = messages.with_columns(text_id=pl.Series(list(map(text_id, texts)), dtype=pl.UInt64))
    tokens = (
        messages.unique("text_id", maintain_order=True)
        .select("text_id", word=pl.col("text").str.split(" "))
        .explode("word")
        .with_columns(position=pl.int_range(pl.len()).over("text_id"), lemma="word")
        .with_columns(sentence=0, start=0, head=0, space=True, pos=pl.lit("NOUN"))
        .with_columns(tag=pl.lit("NN"), dep=pl.lit("dep"))
    )
    tokens = TOKENS.conform(tokens)
    scores, hits = score_tokens(tokens, LEXICONS, "corrected")
    frames = (frame.lazy() for frame in (messages, tokens, scores, hits))
    return Corpus(Settings(**{"vectors": "none"} | settings), LEXICONS, *frames, cache=Path())


def regrouped(corpus, groups):
    labels = pl.DataFrame({"group": groups}).to_struct()
    return replace(corpus, messages=corpus.messages.collect().with_columns(labels=labels).lazy())
