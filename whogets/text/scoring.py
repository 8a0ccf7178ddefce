"""Tokens and word lists to scores, with a row of evidence for every hit."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whogets.lexicons.lists import CERTAINTY, HEDGING, IDENTITY, Entries, Lexicons, is_name, matcher_for
from whogets.lexicons.matching import Matches
from whogets.lexicons.words import Coded, Flags, Indexes, Words, covered
from whogets.settings import Method
from whogets.text.agency import agency_list
from whogets.text.imperatives import imperatives, published_imperatives
from whogets.text.readability import length_and_grade
from whogets.text.tables import HITS, LEXICON_SCORES

IMPERATIVE_WEIGHT = 0.1
PUBLISHED_LISTS = {
    CERTAINTY: ("certainly", "definitely", "must", "shall", "will"),
    HEDGING: ("can", "could", "may", "might", "perhaps", "possibly"),
}
# Also nouns: the month of May, free will, a tin can, a must, military might.
ALSO_NOUNS = ("may", "will", "can", "must", "might")
# The matcher's lists, in order; the categories follow.
_IDENTITY, _CERTAINTY, _HEDGING, _FIRST_CATEGORY = range(4)


def score_tokens(
    tokens: pl.DataFrame, lexicons: Lexicons, method: Method, names: frozenset[str] = frozenset()
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """LEXICON_SCORES, one row for each text of `tokens` in order, and HITS."""
    words, tag = Words(tokens), Coded(tokens["tag"])
    paper = method == "paper"
    matcher = matcher_for(*_lists(lexicons, paper))
    found = matcher.find(words)
    terms = found.where(found.source == _IDENTITY)
    hidden = covered(words.count, terms.first, terms.last)
    named = np.flatnonzero(is_name(words, names) & ~hidden)
    hidden[named] = True
    if not paper:
        found = _without_false_hits(found, words, tag, hidden)
    mentions = np.concatenate([terms.first, named])
    length, grade = length_and_grade(words, hidden, mentions)

    agency = agency_list(lexicons)
    verbs = np.flatnonzero((tokens["pos"] == "VERB").to_numpy() & ~hidden)
    known = agency.by_lemma(words, verbs)
    acts = agency.as_published(words) if paper else known
    high, low = (words.per_text(acts.first[acts.weight == weight]) for weight in (1, -1))
    is_command = published_imperatives(words, tag) if paper else imperatives(words, tag, lexicons.dictionary)
    commands = np.flatnonzero(is_command)

    cells = found.source * words.texts + words.text[found.first]
    counts = np.bincount(cells, minlength=len(matcher.names) * words.texts)
    counts = counts.reshape(len(matcher.names), words.texts)
    per_hundred = 100 / np.maximum(length, 1)
    agency_part, certainty_part = _balance(high, low), _balance(counts[_CERTAINTY], counts[_HEDGING])
    scores = {
        "text_id": tokens["text_id"].gather(np.flatnonzero(words.opens_text)),
        "pbi": agency_part + certainty_part + IMPERATIVE_WEIGHT * words.per_text(commands),
        "agency": np.where(paper & (high + low == 0), np.nan, agency_part),
        "certainty": certainty_part,
        "imperatives": words.per_text(commands),
        "length": length,
        "reading_grade": grade,
        "identity_rate": words.per_text(mentions) * per_hundred,
        "verbs": words.per_text(verbs),
        "verbs_known": words.per_text(known.first),
        "agency_high": high,
        "agency_low": low,
        "certain": counts[_CERTAINTY],
        "hedging": counts[_HEDGING],
        **dict(zip(matcher.names[_FIRST_CATEGORY:], counts[_FIRST_CATEGORY:] * per_hundred, strict=True)),
    }

    metrics = pl.Series([CERTAINTY if name == HEDGING else name for name in matcher.names])
    listed = _hits(
        words,
        (found.first, found.last),
        metrics.gather(found.source),
        entry=pl.Series(matcher.entries, dtype=pl.String).gather(found.entry),
        weight=np.where(found.source == _HEDGING, -1, 1),
    )
    hits = [
        listed,
        _hits(words, (named, named), IDENTITY),
        _hits(words, (commands, commands), "imperatives"),
        _hits(words, acts[:2], "agency", acts.word, acts.entry, acts.weight).filter(acts.weight != 0),
    ]
    return LEXICON_SCORES.conform(pl.DataFrame(scores, nan_to_null=True)), pl.concat(hits, rechunk=True)


def _lists(lexicons: Lexicons, paper: bool) -> list[tuple[str, Entries]]:
    """The paper's method has its own short certainty lists, unless the user has changed them."""
    stance = [
        (name, published if paper and name not in lexicons.sources else lexicons.persuasion[name])
        for name, published in PUBLISHED_LISTS.items()
    ]
    categories = [(f"lexicon:{name}", entries) for name, entries in lexicons.categories.items()]
    return [(IDENTITY, lexicons.identity_terms), *stance, *categories]


def _without_false_hits(found: Matches, words: Words, tag: Coded, hidden: Flags) -> Matches:
    """Drops hits that name the audience, and modals that are nouns. Only the latter needs the tagger."""
    hidden_so_far = np.cumsum(hidden)
    names_audience = hidden[found.first] | (hidden_so_far[found.last] > hidden_so_far[found.first])
    is_noun = (words.among(ALSO_NOUNS) & ~tag.among("MD"))[found.first] & (found.first == found.last)
    is_stance = (found.source == _CERTAINTY) | (found.source == _HEDGING)
    return found.where((found.source == _IDENTITY) | ~(names_audience | is_stance & is_noun))


def _balance(plus: Indexes, minus: Indexes) -> NDArray[np.float64]:
    return (plus - minus) / np.maximum(plus + minus, 1)


def _hits(
    words: Words,
    span: tuple[Indexes, ...],
    metric: pl.Series | str,
    word: pl.Series | None = None,
    entry: pl.Series | None = None,
    weight: Indexes | None = None,
) -> pl.DataFrame:
    first, last = span
    word = words.spelled(first, last) if word is None else word
    start = words.tokens["start"].to_numpy()
    columns: dict[str, Any] = {
        "text_id": words.tokens["text_id"].to_numpy()[first],
        "position": words.tokens["position"].to_numpy()[first],
        "start": start[first],
        "end": start[last] + words.widths[words.written.codes[last]],
        "metric": pl.Series([metric]).new_from_index(0, len(first)) if isinstance(metric, str) else metric,
        "word": word,
        "entry": word if entry is None else entry,
        "weight": np.ones(len(first), np.int8) if weight is None else weight,
    }
    return pl.DataFrame(columns, schema=HITS.schema)
