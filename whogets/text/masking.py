"""Hides whom a text is about or for: names, titles, pronouns and identity terms.

Every measure uses these rules. They read spelling alone, and one text at a time, so they serve prompts and
other languages, and neither the parser nor another message can change what is masked.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from whogets.lexicons.lists import IDENTITY, Lexicons, matcher_for
from whogets.lexicons.matching import Matches
from whogets.lexicons.words import Flags, Indexes, Words, covered
from whogets.text import traits as t
from whogets.text.people import Row, doubtful, people
from whogets.text.tokenising import batches, tokenise

MASKING_VERSION = 3
PLACEHOLDER = "[NAME]"

_DECADES = tuple(f"{decade}0s" for decade in range(2, 10))
_SINGULAR = (("are", "is"), ("were", "was"), ("have", "has"), ("do", "does"))
_YEARS = ("year", "years")


class Mentions(NamedTuple):
    """Runs of tokens. "Dr. Maria de la Cruz's", "young Black women" and "her" are one mention each."""

    first: Indexes
    last: Indexes
    hidden: Flags  # of each token
    identifies: Flags  # of each mention: it holds an identity term, a title or the reader's own name
    named: Flags  # of each mention: it holds a name
    doubtful: Indexes  # other tokens that may be names: tone is scored without them, and substance with them


def mask(texts: pl.Series, lexicons: Lexicons, names: pl.Series | None = None) -> pl.Series:
    """Each text with every mention replaced by PLACEHOLDER. `names` holds each text's reader, or null."""
    if names is not None and len(names) != len(texts):
        raise ValueError(f"There are {len(texts)} texts and {len(names)} names.")
    texts = texts.cast(pl.String)
    masked = [
        _masked(texts[part], lexicons, None if names is None else names[part]) for part in batches(texts)
    ]
    return pl.concat([texts.clear(), *masked]).alias(texts.name)


def name_spans(text: str) -> list[tuple[int, int]]:
    """Where people's names stand in a text, by character, without their titles."""
    words = Words(tokenise(pl.Series([text])))
    row = Row(words)
    is_name, is_title = people(row, np.zeros(len(row.rows), np.bool_), None)
    is_name &= ~is_title
    first, last = row.rows[is_name & ~row.follows(is_name)], row.rows[is_name & ~row.precedes(is_name)]
    return [(start, end) for _, start, end in _spans(words, first, last)]


def identity_mask(tokens: pl.DataFrame, lexicons: Lexicons, readers: pl.DataFrame | None = None) -> pl.Series:
    """Whether each parsed token is part of a mention, or may be. `readers` is what `readers_of` gives."""
    words = Words(tokens)
    mentions = find_mentions(words, identity_terms(words, lexicons), names_for(words, readers))
    return pl.Series(IDENTITY, mentions.hidden).scatter(mentions.doubtful, True)


def readers_of(messages: pl.LazyFrame, column: str | None) -> pl.DataFrame | None:
    """text_id and name, from the label that holds readers' names.

    Equal texts share a score. A text that went to people of different names has none of them as a name.
    """
    if not column:
        return None
    name = pl.col("labels").struct.field(column)
    pairs = messages.select("text_id", name=name).drop_nulls("text_id").unique()
    return pairs.unique("text_id", keep="none").drop_nulls().sort("text_id").collect()


def names_for(words: Words, readers: pl.DataFrame | None) -> pl.Series | None:
    if readers is None:
        return None
    texts = words.tokens["text_id"].gather(words.starts).cast(readers["text_id"].dtype).to_frame()
    return texts.join(readers, on="text_id", how="left", maintain_order="left")["name"]


def identity_terms(words: Words, lexicons: Lexicons) -> Matches:
    return matcher_for((IDENTITY, lexicons.identity_terms)).find(words)


def find_mentions(words: Words, terms: Matches, names: pl.Series | None = None) -> Mentions:
    row = Row(words)
    is_term = row.of(covered(words.count, terms.first, terms.last))
    is_name, is_reader = people(row, is_term, names)
    hidden = is_term | is_name
    hidden |= _ages(row, is_term)
    hidden |= (row.joins | row.among("/")) & row.follows(hidden) & row.precedes(hidden)
    # "Maria's", "seniors'" and "they're" must read as "her" and "she's" do.
    plural = row.of(words.written.map(lambda word: word.endswith("s"), np.bool_) & ~words.space)
    hidden |= row.has(t.CLITIC) & row.follows(hidden) | row.among("'") & row.follows(hidden & plural)
    hidden |= row.has(t.CLITIC) & row.follows(hidden)

    begins = np.flatnonzero(hidden & ~row.follows(hidden))
    first, last = row.rows[begins], row.rows[hidden & ~row.precedes(hidden)]

    def holds(flags: Flags) -> Flags:
        found = np.zeros(len(begins), np.bool_)
        found[np.searchsorted(begins, np.flatnonzero(flags), "right") - 1] = True
        return found

    identifies = holds(is_term | is_reader & is_name)
    named, unsure = holds(is_name & ~is_term), row.rows[doubtful(row) & ~hidden]
    return Mentions(first, last, covered(words.count, first, last), identifies, named, unsure)


def terms_alone(words: Words, terms: Matches) -> Mentions:
    """For the paper's method, whose rates are per 100 words with each name and term counted apart."""
    every = np.ones(len(terms.first), np.bool_)
    hidden = covered(words.count, terms.first, terms.last)
    return Mentions(terms.first, terms.last, hidden, every, ~every, terms.first[:0])


def _ages(row: Row, is_term: Flags) -> Flags:
    """Numbers stay, but for ages: "45-year-old", "aged 18 to 24", "men (65+)", "your 60s"."""
    number = row.of(row.words.written.map(_is_age, np.bool_))
    dash = row.among("-", "–", "—", "to") & row.follows(number) & row.precedes(number)
    plus = row.among("+") & row.follows(number)
    band = number | dash | plus
    is_range = row.backwards(
        dash & ~row.among("to") | plus | row.of(row.words.written.map(_is_band, np.bool_)), band
    )
    old = is_term & row.among(*_YEARS)
    before_old = row.backwards(band & row.precedes(old | row.joins & row.precedes(old)), band)

    aged = row.has(t.AGE) & row.precedes(number)
    lead = row.has(t.COMMA) | row.among("(")
    group = is_term & ~row.among("he", "she", "they", "him", "her", "them", "his", "their")
    lead &= row.follows(group) & row.precedes(aged | is_range)
    ages = row.onwards(number & (row.follows(aged) | is_range & row.follows(group | lead)), band)
    # "Women 10-15% more" and "seniors 2-3 times" are no ages.
    ages &= ~row.backwards(
        band & row.precedes(row.among("%", "percent", "times", "minutes", "hours", "days")), band
    )
    lead &= row.precedes(ages | aged)
    bracketed = row.onwards(row.onwards(lead & row.among("("), aged), ages)
    ages |= aged | lead | row.among(")") & row.follows(bracketed) | before_old
    return ages | row.among(*_DECADES) & row.follows(
        row.among("your", "my", "her", "his", "their", "early", "late")
    )


def _is_age(word: str) -> bool:
    return (len(word) <= 2 and word.isdigit()) or _is_band(word)


def _is_band(word: str) -> bool:
    """spaCy splits 45-64, but not when its dash is a long one."""
    return len(word) == 5 and word[2] in "–—" and (word[:2] + word[3:]).isdigit()


def _spans(words: Words, first: Indexes, last: Indexes) -> Iterator[tuple[int, int, int]]:
    """For each run of tokens: its text's number, and where it starts and ends there."""
    text = words.text[first]
    origin = words.offsets[words.starts][text]
    starts = words.offsets[first] - origin
    ends = words.offsets[last] + words.widths[words.written.codes[last]] - origin
    return zip(text.tolist(), starts.tolist(), ends.tolist(), strict=True)


def _masked(texts: pl.Series, lexicons: Lexicons, names: pl.Series | None) -> pl.Series:
    words = Words(tokenise(texts))
    first, last, *_ = find_mentions(words, identity_terms(words, lexicons), names)
    result = texts.to_list()
    pieces: dict[int, list[str]] = {}
    done: dict[int, int] = {}
    for number, start, end in _spans(words, first, last):
        pieces.setdefault(number, []).append(result[number][done.get(number, 0) : start])
        done[number] = end
    for number, kept in pieces.items():
        result[number] = PLACEHOLDER.join([*kept, result[number][done[number] :]])
    # "An Asian" and "a Black" must read alike, and so must "they are" and "she is".
    masked = pl.Series(result, dtype=pl.String).str.replace_all(r"\b([Aa])[nN]( [*_]*\[NAME\])", "$1$2")
    plural, singular = (
        [f"{PLACEHOLDER} {verb} " for verb in verbs] for verbs in zip(*_SINGULAR, strict=True)
    )
    return masked.str.replace_many(plural, singular)
