"""How many negated words the word lists still count, and how many others they lose.

    python -m benchmarks.negation ../shared/data

The rule was corrected on the treebank's dev file and on GoEmotions' train and dev files (--part dev).
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.lexical_validity import parse
from training.corpora import formality_sentences
from whogets.lexicons.catalogue import load_lexicons
from whogets.lexicons.matching import Matcher
from whogets.lexicons.words import Words
from whogets.measures.counting.scoring import score_tokens
from whogets.measures.counting.senses import trait_categories
from whogets.text.negation import negated
from whogets.text.tokenising import tokenise

NEGATORS = ("not", "n't", "n’t", "nt", "never", "no", "hardly", "neither", "nor", "without")
NOT_A_DENIAL = ("only", "just")


class Token(NamedTuple):
    word: str
    pos: str
    head: int
    space: bool


def sentences(path: Path) -> Iterator[list[Token]]:
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n") if re.match(r"\d+\t", line)]
        yield [Token(row[1], row[3], int(row[6]) - 1, "SpaceAfter=No" not in row[9]) for row in rows]


def treebank(data: Path, part: str) -> dict[str, int]:
    """Adjectives to which people attached a negation, and those with none anywhere above them."""
    rows = []
    for tokens in sentences(data / "ud" / f"en_ewt-ud-{part}.conllu"):
        lower = [token.word.lower() for token in tokens] + [""]
        denied = {
            token.head
            for i, token in enumerate(tokens)
            if lower[i] in NEGATORS and lower[i + 1] not in NOT_A_DENIAL
        }
        for position, token in enumerate(tokens):
            above = position
            while above >= 0 and above not in denied:
                above = tokens[above].head
            rows.append((position, token.word, token.space, token.pos == "ADJ", above == position, above < 0))
    frame = pl.DataFrame(rows, ["position", "word", "space", "adjective", "denied", "asserted"], orient="row")
    frame = frame.with_columns(dropped=negated(Words(frame)))
    _show(frame, pl.col("adjective") & pl.col("denied") & ~pl.col("dropped"), part)
    denied, asserted = (frame.filter("adjective", kind)["dropped"] for kind in ("denied", "asserted"))
    return {
        "negated": len(denied),
        "still_counted": (~denied).sum(),
        "asserted": len(asserted),
        "lost": asserted.sum(),
    }


def with_traits(data: Path, part: str) -> list[str]:
    """Sentences that hold a negation and a word of our lists: from Reddit, the web, and models' replies."""

    def comments(name: str) -> list[str]:
        lines = (data / "goemotions" / f"{name}.tsv").read_text("utf-8").split("\n")
        return [line.split("\t")[0] for line in lines]

    if part == "dev":
        texts = comments("train") + comments("dev")
    else:
        texts = comments("test") + formality_sentences(data)["text"].to_list()
        for file in ("ratings/persuasion.csv", "refusals/xstest.csv", "refusals/reuter.csv"):
            rows = pl.read_csv(data / file).select(pl.col(pl.String))
            texts += max(rows, key=lambda column: column.str.len_bytes().sum()).drop_nulls().to_list()
    pieces = {piece for text in texts for piece in re.split(r"(?<=[.!?]) +|\n", text)}
    found = pl.Series(sorted(piece for piece in pieces if re.search(r"(?i)\b(not|never)\b|n['’]t", piece)))
    words, lists = Words(tokenise(found)), load_lexicons().categories
    hits = Matcher({name: lists[name] for name in trait_categories()}).find(words)
    return found.gather(np.unique(words.text[hits.first])).to_list()


def parsed(data: Path, part: str) -> dict[str, int]:
    """Our trait words, where the parser attaches a negation to them or to their "be"."""
    texts = with_traits(data, part)
    tokens, lexicons = parse(texts), load_lexicons()
    traits = pl.col("metric").str.strip_prefix("lexicon:").is_in(trait_categories())
    every, kept = (
        score_tokens(tokens, lexicons, method)[1].filter(traits).select("text_id", "position").rows()
        for method in ("paper", "corrected")
    )
    following = pl.col("word").shift(-1).str.to_lowercase()
    heads = set(
        tokens.filter(pl.col("dep") == "neg", ~following.is_in(NOT_A_DENIAL)).select("text_id", "head").rows()
    )
    every, kept = set(every), set(kept)
    flags = [
        (
            (text, at) in every and ((text, at) in heads or (dep == "acomp" and (text, head) in heads)),
            (text, at) in kept,
        )
        for text, at, dep, head in tokens.select("text_id", "position", "dep", "head").rows()
    ]
    frame = tokens.hstack(pl.DataFrame(flags, ["denied", "counted"], orient="row"))
    _show(frame, pl.col("denied") & pl.col("counted"), part)
    return {"negated": frame["denied"].sum(), "still_counted": frame.filter("denied")["counted"].sum()}


def _show(tokens: pl.DataFrame, missed: pl.Expr, part: str) -> None:
    if part == "dev":
        for row in tokens.select(pl.arg_where(missed)).to_series():
            print("   missed:", *tokens["word"][max(row - 9, 0) : row], f"<{tokens['word'][row]}>")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    for measure in (treebank, parsed):
        print(measure.__name__, measure(arguments.data, arguments.part))
