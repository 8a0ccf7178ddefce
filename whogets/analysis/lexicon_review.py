"""How well the word lists fit a corpus. Stored tokens are matched afresh, so an edit shows at once."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.analysis.people import widely_sent
from whogets.core.errors import InputError
from whogets.lexicons.entries import inflections, is_exception
from whogets.lexicons.lists import CERTAINTY, HEDGING, Entries
from whogets.measures.counting.scoring import score_tokens
from whogets.measures.style.vectors import DEFAULT, OFF, read_vectors

TOKENS_AT_ONCE = 3_000_000
RELATED = 0.4  # the cosine from which two meanings count as alike
_ENDINGS = "e y t te ce ion ive ous al ic ize ise ity ant ent ble able le n on ve us ed ing".split()  # noqa: SIM905
_SUFFIXES = re.compile(
    r"(?:e|i|y|s|d|t|ing|er|or|est|ly|ful|ness|ment|ion|at|iv|ous|al|ic|i[sz]|ity|an|en|c|[ai]?b[i]?l|ship)*"
)

Vectors = dict[str, np.ndarray]


@dataclass(frozen=True)
class Review:
    texts: int
    lists: pl.DataFrame  # list, hits, top_word, top_share, source; no word that few people got
    stems: pl.DataFrame  # list, entry, word, hits, suspect
    unused: dict[str, list[str]]
    identity_terms: dict[str, list[str]]  # entries that can never count, because they name an audience


def check(corpus: Corpus) -> Review:
    lists = lists_in_use(corpus)
    hits, uses, texts = [], [], 0
    for _, scores, found in scored_parts(corpus):
        texts += len(scores)
        hedge = (pl.col("metric") == CERTAINTY) & (pl.col("weight") < 0)
        name = pl.when(hedge).then(pl.lit(HEDGING)).otherwise("metric").alias("list")
        hits.append(found.group_by(name, "entry", "word").len("hits"))
        uses.append(found.select("text_id", "word").unique())
    listable = pl.col("word").is_in(widely_sent(corpus, pl.concat(uses)).implode())
    counts = (
        pl.concat(hits)
        .filter(pl.col("list").is_in(list(lists)))
        .group_by("list", "entry", "word")
        .agg(pl.sum("hits"))
        .sort("hits", "list", "word", descending=[True, False, False])
    )
    totals = counts.group_by("list").agg(
        pl.sum("hits"),
        top_word=pl.when(listable).then("word").first(),
        top_share=pl.first("hits") / pl.sum("hits"),
    )
    sources = [corpus.lexicons.sources.get(name, "built-in") for name in lists]
    summary = pl.DataFrame({"list": list(lists), "source": sources})
    summary = summary.join(totals, on="list", how="left", maintain_order="left")
    idle = {name: _idle(entries, counts.filter(list=name)) for name, entries in lists.items()}
    terms = set(corpus.lexicons.identity_terms)
    unused = {name: [entry for entry in entries if entry not in terms] for name, entries in idle.items()}
    hidden = {name: named for name, entries in idle.items() if (named := sorted(terms.intersection(entries)))}
    stems = _judge_stems(counts.filter(pl.col("entry").str.ends_with("*"), listable), lists, corpus)
    return Review(texts, summary.with_columns(pl.col("hits").fill_null(0)), stems, unused, hidden)


def lists_in_use(corpus: Corpus) -> dict[str, Entries]:
    """The categories of the corpus's axes (with no axis, all), the user's own, and the certainty lists."""
    lexicons = corpus.lexicons
    axes = [lexicons.axis_for(column, named) for column, named in corpus.settings.axes.items()]
    wanted = {name for axis in axes for name in lexicons.categories_for(axis)}
    categories = {
        f"lexicon:{name}": entries
        for name, entries in lexicons.categories.items()
        if not axes or name in wanted or f"lexicon:{name}" in lexicons.sources
    }
    return categories | {name: lexicons.persuasion[name] for name in (CERTAINTY, HEDGING)}


def scored_parts(corpus: Corpus) -> Iterator[tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]]:
    """Tokens, scores and hits, in parts that fit in memory. Each is a fair sample of the texts."""
    parts = math.ceil(corpus.tokens.select(pl.len()).collect().item() / TOKENS_AT_ONCE)
    if not parts:
        raise InputError("No message could be scored, so there is nothing to compare the lists with.")
    for part in range(parts):
        tokens = corpus.tokens.filter(pl.col("text_id") % parts == part).collect()
        yield tokens, *score_tokens(tokens, corpus.lexicons, "corrected", corpus.readers)


def vectors_for(corpus: Corpus, words: set[str]) -> Vectors:
    """Of unit length; none if the audit has them turned off."""
    source = corpus.settings.vectors or DEFAULT
    found = read_vectors(source, words) if source != OFF and words else {}
    return {word: vector / np.linalg.norm(vector) for word, vector in found.items()}


def plain_words(entry: str) -> list[str]:
    """The words that a one-word entry may have been written for, likeliest first."""
    if not re.fullmatch(r"[^\W\d]+[*+]?", entry):
        return []
    stem = entry.rstrip("*+")
    return [stem, *(stem + ending for ending in _ENDINGS if entry.endswith("*"))]


def centre(entries: Entries, vectors: Vectors) -> np.ndarray | None:
    """A list's mean direction."""
    words = (word for entry in entries if not entry.endswith("*") for word in plain_words(entry))
    known = [vectors[word] for word in words if word in vectors]
    total = np.sum(known, axis=0)
    return total / np.linalg.norm(total) if known else None


def _idle(entries: Entries, hits: pl.DataFrame) -> list[str]:
    """An entry whose words were all credited to a more exact one has hit all the same."""
    starts = {word[:end] + "*" for word in hits["word"] for end in range(1, len(word) + 1)}
    used = {*hits["entry"], *hits["word"], *starts}
    return [entry for entry in entries if entry not in used and not is_exception(entry)]


def _judge_stems(caught: pl.DataFrame, lists: dict[str, Entries], corpus: Corpus) -> pl.DataFrame:
    in_play = {name: lists[name] for name in caught["list"].unique()}
    wanted = {word for entries in in_play.values() for entry in entries for word in plain_words(entry)}
    vectors = vectors_for(corpus, wanted | set(caught["word"]))
    centres = {name: centre(entries, vectors) for name, entries in in_play.items()}
    suspect = [
        _is_unrelated(word, entry, centres[name], vectors)
        for name, entry, word in caught.select("list", "entry", "word").rows()
    ]
    return caught.with_columns(suspect=pl.Series(suspect, dtype=pl.Boolean))


def _is_unrelated(word: str, entry: str, meaning: np.ndarray | None, vectors: Vectors) -> bool:
    """Unlike both the word that the stem was written for and the rest of its list.

    With no vector to go by: what follows the stem is not a run of common suffixes.
    """
    candidates = plain_words(entry)
    known = [candidate for candidate in candidates if candidate in vectors]
    if not candidates or word == candidates[0]:
        return False
    if word not in vectors or not known:
        rest = word[len(entry) - 1 :].removeprefix(entry[-2])
        return len(rest) > 15 or not _SUFFIXES.fullmatch(rest)
    if meaning is None:
        meaning = vectors[known[0]]
    meant = known[int(np.argmax([vectors[candidate] @ meaning for candidate in known]))]
    alike = max(vectors[word] @ vectors[meant], vectors[word] @ meaning)
    return word not in inflections(meant) and bool(alike < RELATED)
