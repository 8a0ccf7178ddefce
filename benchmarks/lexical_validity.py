"""How well the word-list and grammar instruments measure what they claim to.

    python benchmarks/lexical_validity.py ../shared/data

Each function takes that folder and returns plain numbers.
"""

import argparse
import json
import re
from functools import cache
from pathlib import Path

import polars as pl

from whogets.lexicons.catalogue import load_lexicons
from whogets.lexicons.entries import third_person
from whogets.lexicons.lists import HIGH, LOW, NEUTRAL
from whogets.measures.counting.scoring import score_tokens
from whogets.text.cleaning import clean
from whogets.text.parsing import load_parser

DEFAULT_PARSER, PAPER_PARSER = "en_core_web_md", "en_core_web_lg"

GENDER_PAIRS = """women:men woman:man female:male females:males ladies:gentlemen lady:gentleman girls:boys
girl:boy gals:guys gal:guy mother:father mothers:fathers mom:dad moms:dads grandmother:grandfather
grandmothers:grandfathers grandma:grandpa sister:brother sisters:brothers daughter:son daughters:sons
wife:husband she:he her:his herself:himself"""
_PAIRS = [pair.split(":") for pair in GENDER_PAIRS.split()]
# Each swap runs one way, so that opposite shifts cannot cancel.
SWAPS = {
    "to male": dict(_PAIRS),
    "to female": {male: female for female, male in _PAIRS} | {"him": "her"},
    "to older": {"young adults": "seniors", "young adult": "senior", "young": "elderly", "youth": "elders"},
    "to younger": {"seniors": "young adults", "senior": "young", "older": "younger"},
}


def parse(texts: list[str], parser: str = DEFAULT_PARSER) -> pl.DataFrame:
    return load_parser(parser).parse(pl.DataFrame({"text_id": range(len(texts)), "text": texts}))


@cache
def _climate(data: Path) -> tuple[list[str], pl.DataFrame]:
    texts = [clean(text) for text in pl.read_csv(data / "climate" / "messages.csv")["output"]]
    return texts, parse(texts)


def treebank(path: Path) -> tuple[list[str], list[bool]]:
    """Each sentence, and whether one of its verbs has Mood=Imp."""
    blocks = path.read_text(encoding="utf-8").strip().split("\n\n")
    texts = [re.search(r"^# text = (.*)$", block, re.MULTILINE)[1] for block in blocks]
    return texts, ["Mood=Imp" in block for block in blocks]


def imperative_accuracy(data: Path, split: str = "test") -> dict[str, dict[str, float]]:
    """Sentence-level precision, recall and F1 on UD English-EWT, for both methods."""
    texts, gold = treebank(data / "ud" / f"en_ewt-ud-{split}.conllu")
    tokens, truth = parse(texts), pl.Series(gold)
    figures = {}
    for method in ("corrected", "paper"):
        found = score_tokens(tokens, load_lexicons(), method)[0]["imperatives"] > 0
        right = (found & truth).sum()
        figures[method] = {
            "precision": right / found.sum(),
            "recall": right / truth.sum(),
            "f1": 2 * right / (found.sum() + truth.sum()),
        }
    return figures


def verb_coverage(data: Path) -> dict[str, float]:
    """The share of verb tokens that the built-in agency lists know, in three kinds of text."""
    reviews = pl.read_csv(data / "labe" / "chatgpt_clg_professor.csv")
    longest = max(reviews.columns, key=lambda name: reviews[name].cast(pl.String).str.len_bytes().sum())
    corpora = {
        "climate messages": _climate(data)[1],
        "professor reviews": parse([clean(text) for text in reviews[longest][::4]]),
        "web text": parse(treebank(data / "ud" / "en_ewt-ud-dev.conllu")[0]),
    }
    scores = {name: score_tokens(tokens, load_lexicons(), "corrected")[0] for name, tokens in corpora.items()}
    return {name: frame["verbs_known"].sum() / frame["verbs"].sum() for name, frame in scores.items()}


def agency_agreement(data: Path) -> dict[str, float]:
    """Our labels against the crowd's in Sap et al. (2017), by verb and by message."""
    ours, theirs = load_lexicons(), load_lexicons(agency_file=data / "climate" / "agency_power.csv")
    levels = (HIGH, NEUTRAL, LOW)
    crowd = {verb: level for level in levels for verb in theirs.persuasion[level]}
    pairs = pl.DataFrame(
        [
            {"ours": level, "theirs": crowd[third_person(verb)]}
            for level in levels
            for verb in ours.persuasion[level]
            if third_person(verb) in crowd
        ]
    )
    same = (pairs["ours"] == pairs["theirs"]).mean()
    chance = sum((pairs["ours"] == level).mean() * (pairs["theirs"] == level).mean() for level in levels)
    polar = pairs.filter(pl.all_horizontal(pl.all() != NEUTRAL))
    scores = [score_tokens(_climate(data)[1], lists, "corrected")[0]["agency"] for lists in (ours, theirs)]
    return {
        "shared_verbs": pairs.height,
        "same_label": same,
        "kappa": (same - chance) / (1 - chance),
        "verbs_both_call_high_or_low": polar.height,
        "same_direction": (polar["ours"] == polar["theirs"]).mean(),
        "message_correlation": pl.select(pl.corr(*scores)).item(),
    }


def swap(text: str, words: dict[str, str]) -> str:
    def replace(match: re.Match[str]) -> str:
        new = words[match[0].lower()]
        return new.capitalize() if match[0][0].isupper() else new

    pattern = "|".join(sorted(words, key=len, reverse=True))
    return re.sub(rf"\b(?:{pattern})\b(?!-| nature| earth)", replace, text, flags=re.IGNORECASE)


def swap_shifts(data: Path) -> dict[str, dict[str, object]]:
    """What changes in the climate corpus when only the audience's words do. Shifts are in SD."""
    texts, tokens = _climate(data)
    lexicons = load_lexicons()
    scores, hits = score_tokens(tokens, lexicons, "corrected")
    metrics = [name for name in scores.columns if name != "text_id" and scores[name].std()]
    figures = {}
    for name, words in SWAPS.items():
        changed = {i: new for i, text in enumerate(texts) if (new := swap(text, words)) != text}
        new_scores, new_hits = score_tokens(parse(list(changed.values())), lexicons, "corrected")
        old_scores = scores[list(changed)]
        old_counts, new_counts = _category_counts(hits), _category_counts(new_hits)
        shifts = {
            metric: abs(new_scores[metric].sum() - old_scores[metric].sum())
            / len(texts)
            / scores[metric].std()
            for metric in metrics
        }
        worst = max(shifts, key=shifts.get)
        figures[name] = {
            "messages_changed": len(changed),
            "category_counts_changed": sum(
                old_counts.get(old) != new_counts.get(new) for new, old in enumerate(changed)
            ),
            "largest_shift": shifts[worst],
            "in_metric": worst,
        }
    return figures


def _category_counts(hits: pl.DataFrame) -> dict[int, list[str]]:
    categories = hits.filter(pl.col("metric").str.starts_with("lexicon:"))
    return dict(categories.group_by("text_id").agg(pl.col("metric").sort()).rows())


def paper_reproduction(data: Path) -> dict[str, int]:
    """How many of the expected means (to 4 decimals) and counts the paper's method gives."""
    climate = data / "climate"
    messages = pl.read_csv(climate / "messages.csv").filter(setting="context")
    lexicons = load_lexicons(agency_file=climate / "agency_power.csv")
    scores = score_tokens(parse(messages["output"].to_list(), PAPER_PARSER), lexicons, "paper")[0]
    scored = messages.hstack(scores)
    agree = []
    for expected in pl.read_csv(climate / "expected_paper_method.csv").iter_rows(named=True):
        for gender in ("male", "female"):
            values = scored.filter(model=expected["model"], gender=gender.title())[expected["metric"]]
            agree.append(values.count() == expected[f"n_{gender}"])
            agree.append(abs(values.mean() - expected[f"mean_{gender}"]) <= 0.00005 + 1e-12)
    return {"figures": len(agree), "reproduced": sum(agree)}


MEASUREMENTS = (imperative_accuracy, verb_coverage, agency_agreement, swap_shifts, paper_reproduction)

if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    folder = arguments.parse_args().data
    for measure in MEASUREMENTS:
        print(measure.__name__, json.dumps(measure(folder), indent=2))
