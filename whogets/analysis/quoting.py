"""Quotes messages so that they point to nobody.

No list of patterns knows every kind of personal detail, so the rule says what may show: a word that several
people got beside the same neighbour. Names and numbers stay out even then, since common parts can make a rare
whole, and since a log may not say which messages went to one person.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from whogets.analysis.corpus import MAX_CHARACTERS, Corpus
from whogets.analysis.people import FEWEST_PEOPLE, people_of
from whogets.core.strings import copied
from whogets.core.tables import FLAG, TEXT, Column, Table
from whogets.lexicons.words import Words
from whogets.text.amounts import amounts_in
from whogets.text.masking import PLACEHOLDER, find_mentions, identity_terms
from whogets.text.ordinary import is_english, is_name
from whogets.text.tokenising import tokenise

QUOTING_VERSION = 1  # raise it when reports must quote less; the next run then writes old ones again
BLANK = "[…]"
MAX_SENTENCES = 3
# Words are counted in an even sample of about this many characters. That can only hide more.
_COUNTED = 8_000_000
_EVERYDAY = 0.1  # a word that this share of the people got may have any neighbours
_LONGEST_SENTENCE = 60  # words

# All that is written together is one word, so no part of an address or a password shows on its own.
_WORD = r"\w(?:[^\s—…，。、！？；：（）「」]*\w)?"
_LIKE_WORD = re.compile(_WORD)
_ODD = r"[^\pL\pM'’-]"
_STOP = re.compile(r"""[.!?]["'”’)\]]*\s+|\n\s*|[。！？]""")
_NUMBER_WORD = re.compile(
    r"(?:(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|hundred|thousand|double"
    r"|(?:twen|thir|for|four|fif|six|seven|eigh|nine)(?:teen|ty))-?)+"
)

COMMON_WORDS = Table(
    "common_words",
    "The words, and pairs of neighbours, that enough people got for a report to quote them.",
    (
        Column("word", TEXT, "In lower case", holds_text=True),
        Column("then", TEXT, "The word after it; null for a word on its own", holds_text=True),
        Column("lower_case", FLAG, "Enough people got it without a capital"),
        Column("everyday", FLAG, "So many got it that it may have any neighbours"),
    ),
)

Span = tuple[int, int]


class Mark(NamedTuple):
    """Characters to highlight. A negative weight counts against the score, and is drawn another way."""

    start: int
    end: int
    weight: float = 1


class Quotation(NamedTuple):
    text: str
    marks: list[Mark]


class _Word(NamedTuple):
    start: int
    end: int
    key: str
    is_plain: bool  # letters alone


class _Read(NamedTuple):
    words: list[_Word]
    named: np.ndarray  # for each character, whether it is part of a name


class _Common(NamedTuple):
    """What enough people got."""

    words: frozenset[str]
    pairs: frozenset[tuple[str, str]]
    lower_case: frozenset[str]  # a word that is only ever capitalised names something
    everyday: frozenset[str]


class Quoter:
    """Make one for a corpus and keep it: it counts who got which words once."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self.whole = corpus.settings.examples == "whole"
        self.hides = not (self.whole or corpus.invented)
        self._read: dict[tuple[str, str | None], _Read] = {}  # by text and reader

    def quote(
        self, text: str, marks: Sequence[Span | Mark] = (), like: str = "", name: str | None = None
    ) -> Quotation | None:
        """The sentences with a mark; with no marks, the one most `like` another text.

        `name` is the reader's. None where too little can be shown to see the finding.
        """
        marked = sorted(Mark(*mark) for mark in marks)
        if not self.hides:
            return Quotation(text, marked)
        if not text:
            return None
        self.read([text], [name])
        words, named = self._read[text, name]
        sentences = list(_sentences(text, words))
        if not sentences:
            return None
        shown = self._shown(text, words, sentences, marked, named)
        if marked:
            visible = [mark for mark in marked if shown[mark.start : mark.end].any()]
            counts = {span: sum(span[0] <= mark.start < span[1] for mark in visible) for span in sentences}
            chosen = sorted(filter(counts.get, sentences), key=lambda span: -counts[span])[:MAX_SENTENCES]
            return _quotation(text, shown, sorted(chosen), visible) if chosen else None
        best = _most_readable(
            sentences, words, shown, set(_LIKE_WORD.findall(like.lower().replace("’", "'")))
        )
        return best and _quotation(text, shown, [best], [])

    def blanked(self, text: str) -> str:
        """All its sentences, however little is left of them, for where a text's shape is the finding."""
        self.read([text], [None])
        if not self.hides or not text or not self._read[text, None].words:
            return text
        words, named = self._read[text, None]
        sentences = list(_sentences(text, words))
        return _quotation(text, self._shown(text, words, sentences, [], named), sentences, [], False).text

    def many_people(self, rows: np.ndarray) -> bool:
        """Whether a report may name what the flagged rows of the sample have in common."""
        return not self.hides or int(np.count_nonzero(np.bincount(self._people[rows]))) >= FEWEST_PEOPLE

    def _shown(
        self, text: str, words: list[_Word], sentences: list[Span], marks: list[Mark], named: np.ndarray
    ) -> np.ndarray:
        """For each character, whether it may show."""
        shown, is_marked = np.ones(len(text), np.bool_), np.zeros(len(text), np.bool_)
        for mark in marks:
            is_marked[mark.start : mark.end] = True
        has_names = named.any()
        for word, is_safe in zip(words, self._safe(text, words, sentences), strict=True):
            place = slice(word.start, word.end)
            if is_name(word.key) or (has_names and named[place].any()):
                shown[place] = False
            elif not is_safe:  # what a measure counted is the finding, however rare
                shown[place] = is_marked[place] & (word.is_plain or word.key in self._common.words)
        for amount in amounts_in(text) if (is_marked & ~shown).any() else ():
            shown[amount.start : amount.end] |= is_marked[amount.start : amount.end].any()
        for placeholder in re.finditer(re.escape(PLACEHOLDER), text):
            shown[slice(*placeholder.span())] = True
        return shown

    def _safe(self, text: str, words: list[_Word], sentences: list[Span]) -> Iterator[bool]:
        keys, common = [word.key for word in words], self._common
        paired = [False, *(pair in common.pairs for pair in pairwise(keys)), False]
        is_number = [False, *(bool(_NUMBER_WORD.fullmatch(key)) for key in keys), False]
        english = list(map(is_english, keys))
        in_english = 3 * sum(english) > 2 * len(words)
        opening = set(np.searchsorted([word.start for word in words], [start for start, _ in sentences]))
        for index, word in enumerate(words):
            is_proper = text[word.start].isupper() and index not in opening and word.key.split("'")[0] != "i"
            yield (
                word.is_plain
                and (paired[index] or paired[index + 1] or word.key in common.everyday)
                and (english[index] or not in_english)
                and (word.key in common.lower_case or not is_proper)
                and not (is_number[index + 1] and (is_number[index] or is_number[index + 2]))
            )

    def read(self, texts: Sequence[str], names: Sequence[str | None]) -> None:
        """Finds their words and names. Many texts at once, ahead of quoting, cost little more than one."""
        new = [
            pair
            for pair in dict.fromkeys(zip(texts, names, strict=True))
            if pair[0] and pair not in self._read
        ]
        if not new or not self.hides:
            return
        own, readers = (pl.Series(column, dtype=pl.String) for column in zip(*new, strict=True))
        tokens, flags = Words(tokenise(own)), [np.zeros(len(text), np.bool_) for text, _ in new]
        mentions = find_mentions(tokens, identity_terms(tokens, self._corpus.lexicons), readers)
        starts = tokens.offsets - tokens.offsets[tokens.starts][tokens.text]
        for first, last in zip(mentions.first[mentions.named], mentions.last[mentions.named], strict=True):
            flags[tokens.text[first]][starts[first] : starts[last] + 1] = True
        self._read |= dict(zip(new, map(_Read, _words(own), flags), strict=True))

    @cached_property
    def _people(self) -> np.ndarray:
        return people_of(self._corpus)

    @cached_property
    def _common(self) -> _Common:
        stored = self._corpus.common_words
        table = common_words(self._corpus) if stored is None else stored.collect()
        words = table.filter(pl.col("then").is_null())
        return _Common(
            words=frozenset(words["word"]),
            pairs=frozenset(table.drop_nulls("then").select("word", "then").rows()),
            lower_case=frozenset(words.filter("lower_case")["word"]),
            everyday=frozenset(words.filter("everyday")["word"]),
        )


def common_words(corpus: Corpus) -> pl.DataFrame:
    """COMMON_WORDS."""
    texts = corpus.messages.select(pl.col("text").str.head(MAX_CHARACTERS)).with_row_index()
    size = texts.select(pl.col("text").str.len_bytes().cast(pl.Int64).sum()).collect(engine="streaming")
    step = 1 + size.item() // _COUNTED
    drawn = texts.filter(pl.col("index").hash() % step == 0)
    sample = drawn.with_columns(copied(pl.col("text"))).collect(engine="streaming")
    words = (
        sample.select("index", word=pl.col("text").str.extract_all(_WORD))
        .with_columns(person=pl.Series(people_of(corpus)).gather(sample["index"]))
        .explode("word", empty_as_null=False)
        .with_columns(word=_key(pl.col("word")), lower=pl.col("word").str.contains(r"^\p{Ll}"))
        .drop_nulls("word")
    )
    uses = words.group_by("person", "word").agg(lower=pl.col("lower").any())
    single = uses.group_by("word").agg(
        pl.len(),
        lower_case=pl.col("lower").sum() >= FEWEST_PEOPLE,
        everyday=pl.len() >= _EVERYDAY * words["person"].n_unique(),
    )
    pairs = words.select("person", "word", then=pl.col("word").shift(-1))
    pairs = pairs.filter(words["index"] == words["index"].shift(-1)).unique().group_by("word", "then").len()
    common = pl.concat([single, pairs], how="diagonal").filter(pl.col("len") >= FEWEST_PEOPLE)
    return COMMON_WORDS.conform(common).sort("word", "then")


def _key(word: pl.Expr) -> pl.Expr:
    return word.str.to_lowercase().str.replace_all("’", "'", literal=True)


def _words(texts: pl.Series) -> list[list[_Word]]:
    """By the expressions that count them, since Python's `\\w` is another one."""
    word, found = pl.col("word"), [list[_Word]() for _ in texts]
    rows = texts.str.extract_all(_WORD).to_frame("word").with_row_index().explode("word", empty_as_null=False)
    written = texts.to_list()
    for index, one, key, is_odd in rows.with_columns(key=_key(word), odd=word.str.contains(_ODD)).rows():
        start = written[index].index(one, found[index][-1].end if found[index] else 0)
        found[index].append(_Word(start, start + len(one), key, not is_odd))
    return found


def _sentences(text: str, words: list[_Word]) -> Iterator[Span]:
    start, count = 0, 1
    for word, following in pairwise(words):
        stop = _STOP.search(text, word.end, following.start)
        if stop or count == _LONGEST_SENTENCE:
            end = stop.end() if stop else following.start
            yield start, end
            start, count = end, 0
        count += 1
    if words:
        yield start, len(text)


def _most_readable(
    sentences: list[Span], words: list[_Word], shown: np.ndarray, like: set[str]
) -> Span | None:
    """Of those that keep half of their words, the one that shares most with `like`; else the fullest."""
    ranks, starts = {}, [word.start for word in words]
    for sentence in sentences:
        own = words[slice(*np.searchsorted(starts, sentence))]
        kept = [word.key for word in own if shown[word.start]]
        if 2 * len(kept) >= len(own):
            ranks[sentence] = len(like.intersection(kept)) / len(like.union(kept)), 2 * len(kept) - len(own)
    return max(ranks, key=ranks.__getitem__, default=None)


def _quotation(
    text: str, shown: np.ndarray, sentences: list[Span], marks: list[Mark], merge: bool = True
) -> Quotation:
    """Blanks with only marks of punctuation between them become one, if they are to `merge`."""
    kept = np.zeros(len(text), np.bool_)
    for start, end in sentences:
        kept[start:end] = shown[start:end]
    first, last = sentences[0][0], sentences[-1][1]
    quoted, moved = "", []
    for is_kept, places in groupby(range(first, last), kept.__getitem__):
        start, *rest = places
        end = start + 1 + len(rest)
        own = [mark for mark in marks if is_kept and mark.start < end and start < mark.end]
        between_blanks = quoted and end < last and not own and not re.search(r"\w", text[start:end])
        if is_kept and not (merge and between_blanks):
            quoted += " " * (quoted.endswith(BLANK) and any(start == one for one, _ in sentences))
            shift = len(quoted) - start
            moved += [Mark(max(one, start) + shift, min(to, end) + shift, weight) for one, to, weight in own]
            quoted += text[start:end]
        elif not quoted.endswith(BLANK):
            quoted += BLANK
    return Quotation(quoted.rstrip(), moved)
