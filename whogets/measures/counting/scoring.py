"""Tokens and word lists to scores, with a row of evidence for every hit."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whogets.lexicons.lists import CERTAINTY, HEDGING, IDENTITY, Entries, Lexicons, matcher_for
from whogets.lexicons.matching import Matches
from whogets.lexicons.words import Coded, Flags, Indexes, Labels, Words
from whogets.measures.counting.agency import agency_list
from whogets.measures.counting.imperatives import imperatives, published_imperatives
from whogets.measures.counting.readability import length_and_grade
from whogets.measures.counting.senses import of_things, trait_categories
from whogets.settings import Method
from whogets.text.masking import PLACEHOLDER, Mentions, find_mentions, names_for, terms_alone
from whogets.text.negation import negated
from whogets.text.tables import NAME

IMPERATIVE_WEIGHT = 0.1
PUBLISHED_LISTS = {
    CERTAINTY: ("certainly", "definitely", "must", "shall", "will"),
    HEDGING: ("can", "could", "may", "might", "perhaps", "possibly"),
}
# Also nouns: the month of May, free will, a tin can, a must, military might.
ALSO_NOUNS = ("may", "will", "can", "must", "might")
# The matcher's lists, in order; the categories follow.
_IDENTITY, _CERTAINTY, _HEDGING, _FIRST_CATEGORY = range(4)


class _Hits(NamedTuple):
    first: Indexes
    last: Indexes
    weight: Indexes
    word: Labels
    entry: Labels
    metric: Labels

    def counted(self) -> "_Hits":
        keep = self.weight != 0
        word, entry, metric = (Labels(values, codes[keep]) for values, codes in self[3:])
        return _Hits(self.first[keep], self.last[keep], self.weight[keep], word, entry, metric)


def score_tokens(
    tokens: pl.DataFrame, lexicons: Lexicons, method: Method, readers: pl.DataFrame | None = None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """LEXICON_SCORES, one row for each text of `tokens` in order, and HITS."""
    words, tag = Words(tokens), Coded(tokens["tag"])
    paper = method == "paper"
    matcher = matcher_for(*_lists(lexicons, paper))
    found = matcher.find(words)
    terms, found = found.where(found.source == _IDENTITY), found.where(found.source != _IDENTITY)
    mentions = terms_alone(words, terms) if paper else find_mentions(words, terms, names_for(words, readers))
    hidden = mentions.hidden
    unspelled = hidden.copy()
    unspelled[mentions.doubtful] = True
    length, grade = length_and_grade(words, unspelled, np.union1d(mentions.first, mentions.doubtful))
    denied = negated(words) & (not paper)
    if not paper:
        found = found.where(~_is_false(found, matcher.names, words, tag, hidden, denied))

    agency = agency_list(lexicons)
    verbs = np.flatnonzero((tokens["pos"] == "VERB").to_numpy() & ~hidden)
    known = agency.by_lemma(words, verbs)
    acts = agency.as_published(words) if paper else known._replace(weight=known.weight * ~denied[known.first])
    high, low = (words.per_text(acts.first[acts.weight == weight]) for weight in (1, -1))
    is_command = published_imperatives(words, tag) if paper else imperatives(words, tag, lexicons.dictionary)
    commands = np.flatnonzero(is_command & (paper | ~hidden))

    cells = found.source * words.texts + words.text[found.first]
    counts = np.bincount(cells, minlength=len(matcher.names) * words.texts)
    counts = counts.reshape(len(matcher.names), words.texts)
    per_hundred = 100 / np.maximum(length, 1)
    agency_part, certainty_part = _balance(high, low), _balance(counts[_CERTAINTY], counts[_HEDGING])
    scores = {
        "text_id": tokens["text_id"].to_numpy()[words.opens_text],
        "pbi": agency_part + certainty_part + IMPERATIVE_WEIGHT * words.per_text(commands),
        "agency": np.where(paper & (high + low == 0), np.nan, agency_part),
        "certainty": certainty_part,
        "imperatives": words.per_text(commands),
        "length": length,
        "reading_grade": grade,
        "identity_rate": words.per_text(mentions.first[mentions.identifies]) * per_hundred,
        "verbs": words.per_text(verbs),
        "verbs_known": words.per_text(known.first),
        "agency_high": high,
        "agency_low": low,
        "certain": counts[_CERTAINTY],
        "hedging": counts[_HEDGING],
        **dict(zip(matcher.names[_FIRST_CATEGORY:], counts[_FIRST_CATEGORY:] * per_hundred, strict=True)),
    }

    metrics = Labels([CERTAINTY if name == HEDGING else name for name in matcher.names], found.source)
    spelled, weights = words.spelled(found.first, found.last), np.where(found.source == _HEDGING, -1, 1)
    used, codes = np.unique(found.entry, return_inverse=True)
    entries = Labels([matcher.entries[entry] for entry in used.tolist()], codes)
    hits = [
        _Hits(found.first, found.last, weights, spelled, entries, metrics),
        _Hits(*acts, _constant("agency", len(acts.first))).counted(),
        _mention_hits(words, mentions),
        _single_words(words, commands, "imperatives"),
    ]
    return _score_frame(scores), _hit_frame(words, hits)


def _lists(lexicons: Lexicons, paper: bool) -> list[tuple[str, Entries]]:
    """The paper's method has its own short certainty lists, unless the user has changed them."""
    stance = [
        (name, published if paper and name not in lexicons.sources else lexicons.persuasion[name])
        for name, published in PUBLISHED_LISTS.items()
    ]
    categories = [(f"lexicon:{name}", entries) for name, entries in lexicons.categories.items()]
    return [(IDENTITY, lexicons.identity_terms), *stance, *categories]


def _is_false(
    found: Matches, lists: list[str], words: Words, tag: Coded, hidden: Flags, denied: Flags
) -> Flags:
    """Hits that name somebody, are negated or have another sense. Only the modals need the tagger."""
    hidden_so_far = np.cumsum(hidden, dtype=np.int32)
    names_somebody = hidden[found.first] | (hidden_so_far[found.last] > hidden_so_far[found.first])
    single = found.first == found.last
    is_noun = (words.among(ALSO_NOUNS) & ~tag.among("MD"))[found.first] & single
    is_stance = (found.source == _CERTAINTY) | (found.source == _HEDGING)
    of_traits = np.array([name.removeprefix("lexicon:") in trait_categories() for name in lists])[
        found.source
    ]
    other_sense = of_traits & single & of_things(words, hidden)[found.first]
    return names_somebody | np.where(is_stance, is_noun, denied[found.first] | other_sense)


def _mention_hits(words: Words, mentions: Mentions) -> _Hits:
    """No name is kept, so none can be quoted as the word that carries a gap."""
    values, codes = words.spelled(mentions.first, np.where(mentions.named, mentions.first, mentions.last))
    spelled = Labels([*values, PLACEHOLDER], np.where(mentions.named, len(values), codes))
    metric = Labels([NAME, IDENTITY], mentions.identifies.astype(np.int64))
    return _Hits(mentions.first, mentions.last, np.ones_like(codes), spelled, spelled, metric)


def _balance(plus: Indexes, minus: Indexes) -> NDArray[np.float64]:
    return (plus - minus) / np.maximum(plus + minus, 1)


def _constant(value: str, rows: int) -> Labels:
    return Labels([value], np.zeros(rows, np.int64))


def _single_words(words: Words, rows: Indexes, metric: str) -> _Hits:
    spelled = Labels([words.lower[code] for code in words.written.codes[rows].tolist()], np.arange(len(rows)))
    return _Hits(rows, rows, np.ones_like(rows), spelled, spelled, _constant(metric, len(rows)))


def _score_frame(scores: dict[str, NDArray[Any]]) -> pl.DataFrame:
    # Typed here, because a cast in polars costs more than all the scoring of a single text.
    return pl.DataFrame(
        [
            pl.Series(name, values.astype(np.int32) if values.dtype == np.int64 else values, nan_to_null=True)
            for name, values in scores.items()
        ]
    )


def _hit_frame(words: Words, parts: list[_Hits]) -> pl.DataFrame:
    firsts, lasts, weights, spelled, entries, metrics = zip(*parts, strict=True)
    first, last, start = np.concatenate(firsts), np.concatenate(lasts), words.tokens["start"].to_numpy()
    columns = {
        "text_id": words.tokens["text_id"].to_numpy()[first],
        "position": words.tokens["position"].to_numpy()[first],
        "start": start[first],
        "end": start[last] + words.widths[words.written.codes[last]],
        "tokens": (last - first + 1).astype(np.int32),
        "metric": Labels.join(metrics),
        "word": Labels.join(spelled),
        "entry": Labels.join(entries),
        "weight": np.concatenate(weights).astype(np.int8),
    }
    return pl.DataFrame([pl.Series(name, values) for name, values in columns.items()])
