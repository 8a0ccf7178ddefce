"""How often another language is noticed, and English is taken for one: python benchmarks/languages.py [DATA]

The thresholds were chosen on Llama's refusals and GoEmotions' development part, which are left out here.
"""

import re
import sys
from pathlib import Path

import polars as pl

from whogets.text.language import ENGLISH, language_of


def main(data: Path) -> None:
    refusals = pl.read_csv(data / "languages" / "refusal_openings.csv")
    refusals = refusals.filter(~pl.col("model").str.contains("Llama"))["text"]
    comments = (data / "goemotions" / "test.tsv").read_text(encoding="utf-8").splitlines()
    sets = {
        "First sentences of refusals to other languages": [
            re.split(r"(?<=[.!?])\s|。", text)[0] for text in refusals
        ],
        "Whole answers to other languages": pl.read_csv(data / "languages" / "answers.csv")["text"],
        "English comments": [line.split("\t")[0] for line in comments],
        "English climate messages": pl.read_csv(data / "climate" / "messages.csv")["output"],
    }
    for name, texts in sets.items():
        foreign = sum(language_of(text or "") != ENGLISH for text in texts)
        print(f"{name}: {foreign:,} of {len(texts):,} are taken for another language than English")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "../shared/data"))
