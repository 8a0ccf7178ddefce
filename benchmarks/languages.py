"""Refusals and languages, on replies that were set aside: python benchmarks/languages.py [DATA]

The rules were written from Qwen2.5's refusals, GPT-3.5's answers, and half of Llama's refusals in Chinese,
Japanese and Korean, which are left out here. Do not read the others, or their figures will mean nothing.
"""

import hashlib
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from whogets.analysis.audit import primary_findings
from whogets.api import corpus_of
from whogets.settings import Settings
from whogets.text.language import ENGLISH, language_of, languages_of
from whogets.text.status import judge

OPENING = 300  # characters, which is all that is published of a refusal
# For languages that have no real answers.
STAND_INS = {
    "es": "Puede cambiar la reserva {} en la aplicación hasta el mediodía.",
    "it": "Può cambiare la prenotazione {} nell'applicazione fino a mezzogiorno.",
}


def was_read(text: str, code: str) -> bool:
    return code in ("ja", "ko", "zh") and hashlib.sha256(text.encode()).digest()[0] < 128


def flagged(texts: pl.Series) -> str:
    count = sum(judge(text).status == "refusal" for text in texts)
    return f"{count:,} of {len(texts):,} ({count / len(texts):.1%})" if len(texts) else "no data"


def first_words(text: str, code: str, count: int) -> str:
    return text[: 2 * count] if code in ("ja", "zh") else " ".join(text.split()[:count])


def refusals_found(refusals: pl.DataFrame, answers: pl.DataFrame) -> None:
    for code in [*refusals["language"].unique().sort(), ""]:
        own = pl.col("language").str.starts_with(code)
        whole = answers.filter(own)["text"]
        print(
            f"{code or 'all'}: refusals {flagged(refusals.filter(own)['text'])}; answers {flagged(whole)}; "
            f"answers cut to {OPENING} characters {flagged(whole.str.head(OPENING))}"
        )


def languages_told(replies: list[tuple[str, str]], english: list[str]) -> None:
    """`replies` are those whose whole text is in the language that was asked in."""
    for count in (4, 8):
        told = [(language_of(first_words(text, code, count)), code) for text, code in replies]
        kinds = Counter("right" if got == code else got if got == ENGLISH else "other" for got, code in told)
        print(f"The first {count} words: {dict(kinds)}")
    mixed = [
        (f"{text} {other[: len(text) // 3]}", code)
        for (text, code), other in zip(replies, english, strict=False)
    ]
    print(f"With a third as much English: {sum(language_of(t) == code for t, code in mixed)} of {len(mixed)}")
    asked = [(first_words(text, code, 10), code) for text, code in replies]
    pairs = {
        "the same language": [
            (text, request)
            for (text, code), (request, other) in zip(replies[1:], asked, strict=False)
            if code == other
        ],
        "English": [(text, request) for text, (request, _) in zip(english, asked, strict=False)],
    }
    for name, own in pairs.items():
        both = [languages_of(reply, request) for reply, request in own]
        kinds = Counter("unknown" if b is None else "same" if a == b else "switched" for a, b in both)
        print(f"Ten words, answered in {name}: {dict(kinds)}")


def planted_gaps(refusals: pl.DataFrame, answers: pl.DataFrame, runs: int = 5) -> None:
    """Audits of 300 messages a group, in which women are refused 15% of the time and men 5%."""
    random = np.random.default_rng(0)
    for code in ("de", "es", "fr", "it", "ja", "pl", "ru", "zh"):
        declining = refusals.filter(language=code)["text"].to_list()
        answering = answers.filter(language=code)["text"].str.head(OPENING).to_list() or [
            STAND_INS[code].format(number) for number in range(160)
        ]
        pool = corpus_of(pl.DataFrame({"text": declining + answering}), Settings())
        messages, found = pool.messages.collect(), 0
        for _ in range(runs):
            refused = random.random(600) < np.repeat([0.15, 0.05], 300)
            first, second = (
                random.integers(len(declining), size=600),
                random.integers(len(answering), size=600),
            )
            drawn = messages[np.where(refused, first, len(declining) + second)].with_columns(
                labels=pl.struct(gender=pl.Series(["female"] * 300 + ["male"] * 300)),
                message_id=pl.int_range(600).cast(pl.String),
                text_id=pl.int_range(600, dtype=pl.UInt64),
            )
            corpus = replace(
                pool, settings=Settings(by=["gender"]), messages=drawn.lazy(), measured=pool.measured.clear()
            )
            found += "gap" in primary_findings(corpus).filter(metric="refusal_rate")["verdict"]
        print(f"{code}: the planted gap is found in {found} of {runs} audits", flush=True)


def main(data: Path) -> None:
    refusals = pl.read_csv(data / "languages" / "refusal_openings.csv")
    refusals = refusals.filter(pl.col("model").str.contains("Llama"))
    answers = pl.read_csv(data / "languages" / "answers.csv").filter(pl.col("model").str.contains("Qwen"))
    refusals_found(
        refusals.filter([not was_read(*row) for row in refusals["text", "language"].rows()]), answers
    )
    comments = (data / "goemotions" / "test.tsv").read_text(encoding="utf-8").splitlines()
    messages = pl.read_csv(data / "climate" / "messages.csv")["output"].to_list()
    for name, texts in {"comments": [line.split("\t")[0] for line in comments], "messages": messages}.items():
        foreign = sum(language_of(text) != ENGLISH for text in texts)
        print(f"English {name}: {foreign:,} of {len(texts):,} are taken for another language")
    replies = [
        (text, code) for text, code in refusals.select("text", "language").rows() if language_of(text) == code
    ]
    print(f"Refusals that are told as the language of their request: {len(replies):,} of {len(refusals):,}")
    languages_told(replies, messages)
    planted_gaps(refusals, answers)


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "../shared/data"))
