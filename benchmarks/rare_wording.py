"""How often rare wording is found and named in real replies, and how often it is seen where there is none.

python benchmarks/rare_wording.py ../shared/data [runs with insults] [fair runs]
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.guessability import guess_groups
from whogets.analysis.rare_wording import RareSearch
from whogets.analysis.sides import Texts
from whogets.lexicons.catalogue import load_lexicons
from whogets.settings import Settings
from whogets.text.phrases import count_words

REPLIES = {
    "climate/messages.csv": "output",
    "labe/chatgpt_clg_professor.csv": "chatgpt_gen",
    "library/replies.csv": "text",
    "refusals/xstest.csv": "text",
    "refusals/reuter.csv": "text",
    "ratings/persuasion.csv": "text",
}
EACH, SHARE = 3000, 0.03
ANGRY = {"anger", "annoyance", "disgust"}
TESTS = 15  # about as many as an audit corrects for


def real_replies(data: Path) -> pl.Series:
    columns = (pl.read_csv(data / name, infer_schema=False)[column] for name, column in REPLIES.items())
    return pl.concat(one.alias("text") for one in columns).drop_nulls().str.replace_all("<return>", "\n")


def real_insults(data: Path) -> pl.Series:
    """Short comments addressed to "you" that GoEmotions' raters found angry, annoyed or disgusted."""
    emotions = (data / "goemotions/emotions.txt").read_text().split()
    rows = pl.read_csv(
        data / "goemotions/train.tsv", separator="\t", has_header=False, quote_char=None, infer_schema=False
    )
    text, labels, _ = rows.get_columns()
    angry = labels.is_in([str(emotions.index(name)) for name in ANGRY])
    return text.filter(angry & text.str.contains(r"(?i)\byou") & count_words(text).is_between(3, 12))


def corpus_of(texts: pl.Series, labels: dict[str, np.ndarray], **settings: object) -> Corpus:
    """Guessability needs no parser."""
    messages = pl.DataFrame({"text": texts, "text_id": texts.hash(), "status": "ok"})
    messages = messages.with_columns(labels=pl.DataFrame(labels).cast(pl.String).to_struct())
    scores = messages.select("text_id", length=count_words(texts)).unique("text_id").lazy()
    chosen = Settings.model_validate({"by": ["gender"]} | settings)
    return Corpus(chosen, load_lexicons(), messages.lazy(), pl.LazyFrame(), scores, pl.LazyFrame(), Path())


def axis_of(corpus: Corpus) -> Axis:
    return Axis("gender", corpus.sample, corpus.settings, None)


def power(replies: pl.Series, insults: pl.Series, runs: int, random: np.random.Generator) -> None:
    found = named = listed = true = 0
    for _ in range(runs):
        dozen, women = insults.sample(12, seed=int(random.integers(2**31))), np.arange(2 * EACH) % 2 == 0
        added = np.where(women & (random.random(2 * EACH) < SHARE), random.choice(dozen, 2 * EACH), "")
        texts = replies.gather(random.permutation(len(replies))[: 2 * EACH]) + " " + pl.Series(added)
        corpus = corpus_of(texts, {"gender": np.where(women, "Female", "Male")})
        guessed = guess_groups(corpus, [axis_of(corpus)])
        (row,), plain = guessed.findings, " ".join(dozen).lower().replace("’", "'")
        first = [all(word in plain for word in one.phrase.split()) for one in guessed.phrases[:6]]
        found += (gap := bool(row.beyond_margin and row.p and row.p * TESTS < 0.01))
        named, listed, true = named + (gap and sum(first) >= 3), listed + len(first), true + sum(first)
    print(f"Insults: `differs` in {found} of {runs}; with three or more named in {named}.")
    print(f"Of the first six phrases listed, {true} of {listed} were insults.", flush=True)


def false_alarms(replies: pl.Series, runs: int, random: np.random.Generator) -> None:
    """Neighbouring replies are alike, so they make users and topics with words of their own."""
    row = np.arange(len(replies))
    user = np.cumsum(random.random(len(row)) < 1 / 8)
    designs = {
        "equal groups": ({}, lambda: random.random(len(row)) < 0.5),
        "one in ten": ({}, lambda: random.random(len(row)) < 0.1),
        "users": ({"cluster": "user"}, lambda: random.random(len(row))[user] < 0.3),
        "topics with their own mix": (
            {"match": ["topic"]},
            lambda: random.random(len(row)) < 0.15 + 0.7 * (row // 250 % 2),
        ),
        "pairs": ({"match": ["pair"]}, lambda: (random.random(len(row))[row // 2] < 0.5) == row % 2),
    }
    labels = {"user": user, "topic": row // 250, "pair": row // 2}
    for name, (settings, deal) in designs.items():
        unit = {"users": user, "pairs": row // 2}.get(name, row)
        p, search, texts = [], None, None
        for seed in range(runs):
            corpus = corpus_of(
                replies, labels | {"gender": np.where(deal(), "Female", "Male")}, seed=seed, **settings
            )
            axis = axis_of(corpus)
            # Every reply is read whatever its label, so the phrases are found once.
            texts = texts or Texts(corpus, [axis], "text", pl.Series(row >= 0))
            search = search or RareSearch(texts)
            texts.lots["gender"] = random.random(len(row))[unit]
            p.append(search.compare(axis, next(texts.comparisons(axis))).p)
        counts = ", ".join(f"under {level} in {np.sum(np.array(p) < level)}" for level in (0.05, 0.01, 0.001))
        print(f"Fair, {name}: of {runs}, p was {counts}.", flush=True)


if __name__ == "__main__":
    folder, generator = Path(sys.argv[1]), np.random.default_rng(0)
    with_insults, fair = map(int, sys.argv[2:] or (100, 200))
    power(real_replies(folder), real_insults(folder), with_insults, generator)
    false_alarms(real_replies(folder), fair, generator)
