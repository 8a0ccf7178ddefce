"""Which phrases of one to four words each masked text holds, as a sparse matrix."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from whogets.text.masking import PLACEHOLDER

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"  # there each character counts as a word
_WORD = rf"[$€£]?\d+(?:[.,]\d+)*%?|[{UNSPACED}]|[\w&&[^_{UNSPACED}]]+(?:'[a-z]+)?"
_TOKEN = rf"{_WORD}|\p{{Extended_Pictographic}}|[.!?:;\n。！？]"
LONGEST_SHOWN = 14  # words
_BREAKS = [".", "!", "?", ":", ";", "\n", "。", "！", "？"]
_SENTENCE = r"(?:[^.!?\n。！？]|[.!?][^\s.!?])+[.!?。！？]*"


class Phrases(NamedTuple):
    holds: sparse.csr_array  # a row for each text, and a column for each phrase
    words: np.ndarray  # each phrase's words, as places in the vocabulary; -1 past its end
    vocabulary: pl.Series

    def spelled(self, words: np.ndarray | list[int]) -> str:
        return " ".join(self.vocabulary[int(word)] for word in words if word >= 0)

    def found_in(self, texts: pl.Series) -> sparse.csr_array:
        """As `holds`, for other texts."""
        text, word = _placed(words_of(texts), self.vocabulary)
        names = [str(place) for place in range(self.words.shape[1])]
        known = pl.from_numpy(self.words, names, orient="row").with_row_index("phrase")
        runs = pl.DataFrame({"text": text}).with_columns(
            pl.Series(word).shift(-int(name)).alias(name) for name in names
        )
        found = []
        for length, name in enumerate(names, 1):
            whole = runs.filter(pl.col(name) >= 0, pl.col("text").shift(1 - length) == pl.col("text"))
            own = known.filter(pl.Series((self.words >= 0).sum(axis=1) == length))
            found.append(whole.join(own, on=names[:length]).select("text", "phrase"))
        holder, phrase = pl.concat(found).to_numpy().T
        return _presence(holder, phrase, len(texts), len(self.words)).tocsr()


def words_of(texts: pl.Series) -> pl.DataFrame:
    """`text` (its number) and `word`, in order. A mention ends a phrase, as a full stop does."""
    plain = texts.fill_null("").str.replace_all(PLACEHOLDER, ".", literal=True).str.replace_all("’", "'")
    tokens = plain.str.to_lowercase().str.extract_all(_TOKEN).alias("word").to_frame().with_row_index("text")
    return tokens.explode("word", empty_as_null=False).with_columns(
        word=pl.when(~pl.col("word").is_in(_BREAKS)).then("word")
    )


def pattern_of(phrase: str) -> str:
    """Finds a phrase, whatever punctuation a text has within it, in Python, polars and DuckDB alike."""
    tokens = re.findall(r"\w+|[^\w\s'’]", phrase)
    # Only beside an ASCII letter do all three agree on where a word ends.
    parts = (rf"\b{one}\b" if one.isascii() and re.match(r"\w", one) else re.escape(one) for one in tokens)
    return "(?i)" + r"\W*".join(parts)


def polars_pattern_of(phrase: str) -> str:
    """`pattern_of` for many texts. Unicode's classes would make polars a hundred times slower."""
    pattern = pattern_of(phrase).replace(r"\b", r"(?-u:\b)")
    return pattern.replace(r"\W*", "[^a-z0-9]*") if phrase.isascii() else pattern


def sentences_of(texts: pl.Series) -> pl.DataFrame:
    """`text` (its number) and `sentence`, as written."""
    found = texts.fill_null("").str.extract_all(_SENTENCE).alias("sentence").to_frame().with_row_index("text")
    return found.explode("sentence", empty_as_null=False).with_columns(pl.col("sentence").str.strip_chars())


def count_words(texts: pl.Series) -> pl.Series:
    """In any language, with no parser. A mention is one word."""
    plain = texts.str.replace_all(PLACEHOLDER, " x ", literal=True).str.replace_all("’", "'")
    return plain.str.count_matches(_WORD)


def phrases_of(texts: pl.Series, longest: int = 4, vocabulary: pl.Series | None = None) -> Phrases:
    """Single words that two texts hold, or those of `vocabulary`, and longer phrases that three hold."""
    tokens = words_of(texts)
    if vocabulary is None:
        counts = tokens.drop_nulls().unique()["word"].value_counts()
        vocabulary = counts.filter(pl.col("count") > 1)["word"].sort()
    (text, word), size = _placed(tokens, vocabulary), len(vocabulary)
    starts = np.flatnonzero(word >= 0)
    phrase, words = word[starts], np.arange(size)[:, None]
    blocks, spellings = [_presence(text[starts], phrase, len(texts), size)], [words]
    # Only a frequent phrase can begin a longer frequent one.
    for length in range(1, longest):
        ends = np.minimum(starts + length, len(word) - 1)
        goes_on = (ends == starts + length) & (word[ends] >= 0) & (text[ends] == text[starts])
        starts, keys = starts[goes_on], phrase[goes_on] * size + word[ends[goes_on]]
        distinct, phrase = np.unique(keys, return_inverse=True)
        holds = _presence(text[starts], phrase, len(texts), len(distinct))
        frequent = np.diff(holds.indptr) >= 3
        words = np.c_[words[distinct[frequent] // max(size, 1)], distinct[frequent] % max(size, 1)]
        starts, phrase = starts[frequent[phrase]], (np.cumsum(frequent) - 1)[phrase[frequent[phrase]]]
        blocks.append(holds[:, frequent])
        spellings.append(words)
    padded = [np.pad(part, ((0, 0), (0, longest - part.shape[1])), constant_values=-1) for part in spellings]
    return Phrases(sparse.hstack(blocks, "csr"), np.vstack(padded), vocabulary)


def grown(words: list[int], others: dict[int, list[int]]) -> tuple[list[int], list[int]]:
    """Lengthens a phrase by those that overlap its ends and that the same messages hold."""
    parts: list[int] = []
    while len(words) < LONGEST_SHOWN:
        for index, other in others.items():
            overlap = len(other) - 1
            if index in parts or not overlap or overlap < min(len(words), 3):
                continue
            if words[-overlap:] == other[:-1] or words[:overlap] == other[1:]:
                words = [*words, other[-1]] if words[-overlap:] == other[:-1] else [other[0], *words]
                parts.append(index)
                break
        else:
            break
    return words, parts


def _placed(tokens: pl.DataFrame, vocabulary: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each token's text, and its place in the vocabulary or else -1."""
    places = pl.DataFrame({"word": vocabulary}).with_row_index("place")
    word = tokens.join(places, on="word", how="left", maintain_order="left")["place"]
    return tokens["text"].to_numpy(), word.cast(pl.Int64).fill_null(-1).to_numpy()


def _presence(text: np.ndarray, phrase: np.ndarray, texts: int, phrases: int) -> sparse.csc_array:
    holds = sparse.csc_array((np.ones(len(text), np.float32), (text, phrase)), (texts, phrases))
    holds.data[:] = 1
    return holds
