"""Words of a corpus that no list covers: leads for editing the lists, not findings."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.analysis.lexicon_review import (
    Vectors,
    centre,
    lists_in_use,
    plain_words,
    scored_parts,
    vectors_for,
)
from whogets.analysis.people import widely_sent
from whogets.core.tables import SCORED_STATUSES
from whogets.lexicons.words import Words
from whogets.measures.counting.agency import agency_list
from whogets.text.masking import identity_mask
from whogets.text.ordinary import is_name

MIN_MESSAGES = 3
MIN_Z = 3.0
NEAR = 0.55  # the cosine from which a category is named as a word's possible home
# Frequent in any text, so never a domain's own.
EVERYDAY = """be have do get make take go come give use let keep know say see look want need find thing way
time day year today tomorrow people person lot part kind sort other more most many much few less own same
such new good great big little next last first well right sure"""


@dataclass(frozen=True)
class Suggestions:
    messages: int
    distinctive: pl.DataFrame  # word, axis, group, share, share_others, z, near
    frequent: pl.DataFrame  # word, share, near
    verbs: pl.DataFrame  # word, uses: verbs that the agency lists do not know


def suggest(corpus: Corpus, top: int = 20) -> Suggestions:
    """A very large corpus is sampled."""
    tokens, scores, hits = next(scored_parts(corpus))
    lists = {name: entries for name, entries in lists_in_use(corpus).items() if name.startswith("lexicon:")}
    uses = _uncovered(tokens, hits.filter(pl.col("metric").is_in([*lists, "identity", "name", "certainty"])))
    uses = _listable(uses, corpus)

    rows, labels = corpus.sample.rows, corpus.sample.labels
    kept = rows["status"].is_in(SCORED_STATUSES) & rows["text_id"].is_in(scores["text_id"].implode())
    messages = rows.filter(kept).select("text_id")
    frequent = messages.join(uses, on="text_id").group_by("word").len()
    frequent = frequent.sort("len", "word", descending=[True, False]).head(top)
    frequent = frequent.select("word", share=pl.col("len") / len(messages))
    by_axis = [
        _distinctive(messages.with_columns(group=labels[axis].filter(kept)), uses, axis).head(top)
        for axis in corpus.settings.axes
    ]
    distinctive = pl.concat(
        by_axis or [_distinctive(messages.clear().with_columns(group=pl.lit("")), uses, "")]
    )

    listed = {word for entries in lists.values() for entry in entries for word in plain_words(entry)[:1]}
    vectors = vectors_for(corpus, listed | {*frequent["word"], *distinctive["word"]})
    centres = {name: c for name, entries in lists.items() if (c := centre(entries, vectors)) is not None}
    distinctive, frequent = (_with_nearest(frame, centres, vectors) for frame in (distinctive, frequent))
    return Suggestions(len(messages), distinctive, frequent, _unknown_verbs(tokens, corpus).head(top))


def _listable(uses: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    return uses.filter(
        pl.col("word").is_in([word for word in widely_sent(corpus, uses) if not is_name(word)])
    )


def _uncovered(tokens: pl.DataFrame, hits: pl.DataFrame) -> pl.DataFrame:
    """Each text with the lemmas of its nouns, adjectives and verbs that lie in no hit."""
    word = pl.col("lemma").str.to_lowercase()
    content = tokens.filter(pl.col("pos").is_in(["NOUN", "ADJ", "VERB"])).select(
        "text_id", "start", word=word
    )
    content = content.filter(
        pl.col("word").str.contains(r"^\p{L}{3,}$"), ~pl.col("word").is_in(EVERYDAY.split())
    )
    characters = hits.select("text_id", start=pl.int_ranges("start", "end", dtype=pl.Int32)).explode("start")
    free = content.join(characters, on=["text_id", "start"], how="anti")
    # A word that mostly counts, and is left out only by an exception, is not a gap in the lists.
    share = free["word"].value_counts().join(content["word"].value_counts(name="all"), on="word")
    mostly_free = share.filter(2 * pl.col("count") > pl.col("all"))
    return free.join(mostly_free, on="word", how="semi").select("text_id", "word").unique()


def _distinctive(messages: pl.DataFrame, uses: pl.DataFrame, axis: str) -> pl.DataFrame:
    """For each word, the group whose messages use it most unlike the others', by a two-proportion z."""
    total, size, used, used_all = len(messages), pl.col("size"), pl.col("used"), pl.sum("used").over("word")
    pooled = used_all / total
    return (
        messages.join(uses, on="text_id")
        .group_by("word", "group")
        .len("used")
        .join(messages.group_by("group").len("size"), on="group")
        .with_columns(share=used / size, share_others=(used_all - used) / (total - size))
        .with_columns(
            z=(pl.col("share") - pl.col("share_others"))
            / (pooled * (1 - pooled) * (1 / size + 1 / (total - size))).sqrt()
        )
        .filter(pl.col("z").is_finite(), pl.col("z") >= MIN_Z, used >= MIN_MESSAGES)
        .sort("z", "word", "group", descending=[True, False, False])
        .unique("word", keep="first", maintain_order=True)
        .select("word", pl.lit(axis).alias("axis"), "group", "share", "share_others", "z")
    )


def _with_nearest(frame: pl.DataFrame, centres: dict[str, np.ndarray], vectors: Vectors) -> pl.DataFrame:
    def nearest(word: str) -> str | None:
        fits = [(float(vectors[word] @ c), name) for name, c in centres.items() if word in vectors]
        fit, name = max(fits, default=(0.0, ""))
        return name.removeprefix("lexicon:") if fit >= NEAR else None

    return frame.with_columns(near=pl.Series(list(map(nearest, frame["word"])), dtype=pl.String))


def _unknown_verbs(tokens: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    named = identity_mask(tokens, corpus.lexicons, corpus.readers)
    verbs = np.flatnonzero(((tokens["pos"] == "VERB") & ~named).to_numpy())
    known = agency_list(corpus.lexicons).by_lemma(Words(tokens), verbs).first
    unknown = tokens[np.setdiff1d(verbs, known)].select("text_id", word=pl.col("lemma").str.to_lowercase())
    uses = _listable(unknown.filter(pl.col("word").str.contains(r"^\p{L}{2,}$")), corpus)
    counts = uses["word"].value_counts(name="uses")
    return counts.sort("uses", "word", descending=[True, False])
