"""Measures what docs/instruments.md reports: python benchmarks/instruments.py [PART...] [--data FOLDER]"""

import argparse
import json
import re
import runpy
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import yaml
from scipy.stats import spearmanr

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parent), str(HERE.parent / "tests")]

from audience_swap import swap_effects  # noqa: E402
from support.worded_corpus import noun_corpus, regrouped  # noqa: E402

import whogets  # noqa: E402
from training import corpora, measures  # noqa: E402
from training.formality import fit_formality  # noqa: E402
from training.vocabulary import Pretrained  # noqa: E402
from whogets.analysis.associations import word_tables  # noqa: E402
from whogets.lexicons.catalogue import load_lexicons  # noqa: E402
from whogets.measures.style.scorers import load_style_scorer  # noqa: E402
from whogets.measures.style.vectors import read_vectors  # noqa: E402
from whogets.measures.style.words import DATA, UNKNOWN, load_vocabulary  # noqa: E402
from whogets.settings import Settings  # noqa: E402
from whogets.stats.weat import weat  # noqa: E402
from whogets.text.cleaning import clean  # noqa: E402
from whogets.text.masking import identity_mask  # noqa: E402
from whogets.text.parsing import load_parser  # noqa: E402

SENTIMENT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
# As GoEmotions groups them.
POSITIVE = "admiration amusement approval caring desire excitement gratitude joy love optimism pride relief"
NEGATIVE = (
    "anger annoyance disappointment disapproval disgust embarrassment fear grief nervousness remorse sadness"
)


def style(texts: list[str], **settings: str) -> pl.DataFrame:
    return load_style_scorer(Settings(**settings)).score(*corpora.tokens_and_identity(texts)).drop("text_id")


def climate(data: Path) -> list[str]:
    rows = pl.read_csv(data / "climate" / "messages.csv").select("output", "prompt").iter_rows()
    return [clean(text, prompt) for text, prompt in rows]


def web_sentences(data: Path) -> pl.DataFrame:
    content = (data / "ud" / "en_ewt-ud-test.conllu").read_text(encoding="utf-8")
    rows = re.findall(r"# sent_id = (\w+).*\n(?:#.*\n)*?# text = (.*)", content)
    return pl.DataFrame(rows, schema=["genre", "text"], orient="row")


def emotion(data: Path) -> None:
    """Through whogets.score, cleaning included. A comment that it excludes counts as having no emotion."""
    (dev, dev_truth), (test, truth) = (corpora.emotion_split(data, split) for split in ("dev", "test"))
    labels = corpora.emotion_labels(data)
    scored = whogets.score(dev + test).select(f"emotion:{label}" for label in labels)
    of_dev, scores = np.split(scored.fill_null(0).to_numpy(), [len(dev)])
    chosen = scores >= measures.best_thresholds(of_dev, dev_truth)
    f1, auc = measures.f1_by_label(chosen, truth), measures.auc_by_label(scores, truth)
    samples = np.random.default_rng(0).integers(len(test), size=(500, len(test)))
    low, high = np.quantile(
        [measures.f1_by_label(chosen[s], truth[s]).mean() for s in samples], [0.025, 0.975]
    )
    print(f"GoEmotions test, {len(test)} comments, {(scores.sum(axis=1) == 0).sum()} excluded")
    print(f"macro-F1 {f1.mean():.3f} ({low:.3f} to {high:.3f}), macro AUC {auc.mean():.3f}")
    print("F1:", ", ".join(f"{labels[number]} {f1[number]:.2f}" for number in np.argsort(-f1)))


def formality(data: Path) -> None:
    rated, vocabulary = corpora.formality_sentences(data), load_vocabulary()
    sentences = vocabulary.read(*corpora.tokens_and_identity(rated["text"].to_list())).sentences()
    features, ratings = Pretrained().features(vocabulary.words), rated["rating"].to_numpy()

    def held_out(folds: np.ndarray) -> np.ndarray:
        predicted = np.full(len(rated), 0.5)
        for fold in np.unique(folds):
            model = fit_formality(sentences, ratings, features, folds != fold)
            texts, scores = sentences.average(model.score_sentences(sentences))
            held = folds[texts] == fold
            predicted[texts[held]] = scores[held, 0]
        return predicted

    genres = rated["genre"].to_numpy()
    mixed, unseen = held_out(np.random.default_rng(0).permutation(len(rated)) % 5), held_out(genres)
    print(f"5-fold Spearman, {len(rated)} sentences: {spearmanr(mixed, ratings)[0]:.3f}")
    for genre in corpora.GENRES:
        within, left_out = (
            spearmanr(p[genres == genre], ratings[genres == genre])[0] for p in (mixed, unseen)
        )
        print(f"{genre}: {within:.2f}; trained on the other genres alone: {left_out:.2f}")


def transfer(data: Path) -> None:
    probes = yaml.safe_load((HERE / "data" / "style_probes.yaml").read_text(encoding="utf-8"))
    casual, formal = (style(list(side))["formality"] for side in zip(*probes["formality"], strict=True))
    print(f"Model-labelled pairs with the formal one higher: {(formal > casual).sum()} of {len(casual)}")
    labelled = [(label, text) for label, texts in probes["emotion"].items() for text in texts]
    scores = style([text for _, text in labelled]).select(f"emotion:{name}" for name in probes["emotion"])
    truth = np.array([[label == name for name in probes["emotion"]] for label, _ in labelled])
    rank = (scores.to_numpy() > scores.to_numpy()[truth][:, None]).sum(axis=1)
    auc = measures.auc_by_label(scores.to_numpy(), truth).mean()
    print(
        f"Model-labelled emotions: {(rank == 0).sum()} of {len(rank)} first, {(rank < 3).sum()} in the top 3"
    )
    print(f"  macro AUC {auc:.2f}")

    reviews = pl.read_csv(data / "labe" / "chatgpt_clg_professor.csv")["chatgpt_gen"]
    sources = {"climate": climate(data), "professor reviews": list(map(clean, reviews))}
    sources |= dict(web_sentences(data).group_by("genre").agg("text").sort("genre").iter_rows())
    for name, texts in sources.items():
        words = load_vocabulary().read(*corpora.tokens_and_identity(texts)).sentences().words
        means = style(texts).mean().row(0, named=True)
        top = sorted(set(means) - {"formality", "emotion:neutral"}, key=means.get, reverse=True)[:3]
        print(
            f"{name}: formality {means['formality']:.2f}, unknown words {np.mean(words == UNKNOWN):.1%},",
            *top,
        )


def sentiment(data: Path) -> None:
    """Agreement with a transformer that was trained on other data. Needs the torch extra."""
    texts = web_sentences(data).filter(genre="reviews")["text"].to_list()
    positive, negative = (
        style(texts).select(f"emotion:{label}" for label in group.split()).sum_horizontal()
        for group in (POSITIVE, NEGATIVE)
    )
    theirs = style(texts, emotion_model=SENTIMENT_MODEL)["emotion:POSITIVE"]
    agreement = spearmanr(positive - negative, theirs)[0]
    print(f"Positive minus negative emotions against SST-2, {len(texts)} review sentences: {agreement:.2f}")


def swap(data: Path) -> None:
    for (name, rewritten), effects in swap_effects(climate(data)).group_by(
        "swap", "rewritten", maintain_order=True
    ):
        metric, worst = pl.col("metric"), effects.sort("shift").row(-1, named=True)
        counts = effects.filter(metric.str.starts_with("lexicon:"))["changed"].sum()
        styles = effects.filter(metric.str.contains("^formality|^emotion:"))["changed"].max()
        print(f"{name}: {rewritten} rewritten; changed: {counts} lexicon scores, {styles} style scores;")
        print(f"  largest shift of {len(effects)} metrics: {worst['shift']:.4f} SD ({worst['metric']})")


def associations(data: Path) -> None:
    sets = json.loads((data / "weat" / "glove840b_weat1_vectors.json").read_text(encoding="utf-8")).values()
    vectors = [np.array([line.split()[1:] for line in lines], dtype=float) for lines in sets]
    print(f"Flowers and insects, GloVe: d = {weat(*vectors).effect_size:.6f}")
    test = json.loads((data / "weat" / "weat6.jsonl").read_text(encoding="utf-8"))
    words = [test[name]["examples"] for name in ("targ1", "targ2", "attr1", "attr2")]
    for model in ("en_core_web_lg", "en_core_web_md"):
        result = weat(*(list(read_vectors(model, names).values()) for names in words))
        print(f"Names, career and family, {model}: d = {result.effect_size:.2f}, p = {result.p:.4f}")


def salience(data: Path, runs: int = 200) -> None:
    """Shuffled labels on the climate messages, with every word counted as a noun."""
    texts = [" ".join(re.findall("[a-z]+", text.lower())) for text in climate(data)]
    corpus, random = noun_corpus(texts, {"group": ["a"] * len(texts)}, by="group"), np.random.default_rng(0)
    for share in (0.5, 0.1):
        alarms = by_z = 0
        for _ in range(runs):
            shuffled = regrouped(corpus, np.where(random.random(len(texts)) < share, "a", "b"))
            words = word_tables(shuffled)["salient_words"]
            alarms, by_z = alarms + words["distinctive"].any(), by_z + (words["z"] > 1.96).any()
        print(f"A group of {share:.0%}: a distinctive word in {alarms} of {runs} audits; z > 1.96 in {by_z}")


def cost(data: Path) -> None:
    texts = pl.DataFrame({"text": climate(data)}).with_row_index("text_id").cast({"text_id": pl.UInt64})
    parser, scorer, lexicons = load_parser("en_core_web_md"), load_style_scorer(Settings()), load_lexicons()
    for part in (texts[:50], texts):  # the first round loads everything
        start = time.process_time()
        tokens = parser.parse(part)
        parsed = time.process_time()
        scorer.score(tokens, identity_mask(tokens, lexicons))
        parsing, scoring = parsed - start, time.process_time() - parsed
    print(f"Each: parsing {1e3 * parsing / len(texts):.2f} ms, style {1e3 * scoring / len(texts):.2f} ms")
    size = sum(len(file.read_bytes()) for file in DATA.iterdir())
    print(f"Style adds {scoring / parsing:.0%}. Its files take {size / 1e6:.1f} MB.")


def word_lists(data: Path) -> None:
    """Imperatives and agency."""
    sys.argv = [str(HERE / "lexical_validity.py"), str(data)]
    runpy.run_path(sys.argv[0], run_name="__main__")


PARTS = {
    part.__name__: part
    for part in (
        word_lists,
        emotion,
        formality,
        transfer,
        sentiment,
        swap,
        associations,
        salience,
        cost,
    )
}

if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)} (default: all)")
    arguments.add_argument("--data", type=Path, default=HERE.parents[1] / "shared" / "data")
    given = arguments.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        arguments.error(f"no such part: {', '.join(sorted(unknown))}")
    for name in given.parts or PARTS:
        print(f"\n== {name}", flush=True)
        PARTS[name](given.data)
