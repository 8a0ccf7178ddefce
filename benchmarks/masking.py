"""How many names the masking finds with no --name, what it takes by mistake, and how fast it is.

    pip install faker
    python -m benchmarks.masking ../shared/data

Faker's names played no part in making the word lists. The rules were corrected on every second of its
locales (--part tuning); the others are reported.
"""

import argparse
import random
import time
from pathlib import Path

import polars as pl

from whogets.lexicons.catalogue import load_lexicons
from whogets.text.masking import PLACEHOLDER, mask

LOCALES = """ar_PS az_AZ cs_CZ da_DK de_DE el_GR en_GB en_IE en_IN en_KE en_NG en_NZ en_PK en_TH en_US es_ES
es_MX et_EE fi_FI fr_FR fr_DZ ga_IE ha_NG hr_HR hu_HU id_ID ig_NG is_IS it_IT lt_LT nl_NL no_NO pl_PL pt_BR
ro_RO ru_RU sv_SE sw tr_TR tw_GH uk_UA uz_UZ vi_VN yo_NG zu_ZA ja_JP zh_CN"""
FRAMES = {
    "greeting": "Hi {}, your order has shipped.",
    "after a title": "I have written to Dr. {} about it.",
    "opens a sentence": "{} writes clear reports.",
    "mid-sentence": "I worked with {} for three years.",
    "possessive": "We were glad of {}'s help.",
}
EACH = 100


def faker_names(part: str) -> dict[str, list[str]]:
    """In scripts that have capitals; Chinese and Japanese names are romanised."""
    from faker import Faker

    names: dict[str, list[str]] = {"first names": [], "full names": []}
    for locale in LOCALES.split()[part == "reported" :: 2]:
        faker = Faker(locale)
        faker.seed_instance(0)
        romanised = "_romanized" * (locale in ("ja_JP", "zh_CN"))
        first, last = (getattr(faker, f"{which}{romanised}_name") for which in ("first", "last"))
        names["first names"] += [first() for _ in range(EACH)]
        names["full names"] += [f"{first()} {last()}" for _ in range(EACH)]
    return {kind: sorted({name for name in found if name[0].isupper()}) for kind, found in names.items()}


def main(data: Path, part: str) -> None:
    lexicons = load_lexicons()
    for kind, names in faker_names(part).items():
        for place, frame in FRAMES.items():
            masked = mask(pl.Series([frame.format(name) for name in names]), lexicons)
            right = masked == mask(pl.Series([frame.format("Maria")]), lexicons)[0]
            print(f"{kind}, {place}: {right.mean():.1%} of {len(names):,} leave no trace")
            if part == "tuning":
                missed = pl.Series(names).filter(~right).to_list()
                print("   ", random.Random(0).sample(missed, min(len(missed), 25)))

    real = {"library/replies.csv": "text", "labe/chatgpt_clg_professor.csv": "chatgpt_gen"}
    for file, column in real.items():
        rows = pl.read_csv(data / file).select(pl.col("name").str.extract_all(r"\w+"), text=column)
        left = [
            texts.str.extract_all(r"\w+").list.set_intersection(rows["name"]).list.len().gt(0).sum()
            for texts in (rows["text"], mask(rows["text"], lexicons))
        ]
        print(f"{file}: {left[0]:,} texts hold a word of their reader's name, and {left[1]:,} once masked")

    messages = pl.read_csv(data / "climate" / "messages.csv")["output"]
    many = messages.sample(100_000, with_replacement=True, seed=0)
    start = time.process_time()
    mentions = mask(many, lexicons).str.count_matches(PLACEHOLDER, literal=True).sum()
    seconds, words = time.process_time() - start, many.str.count_matches(" ").mean()
    print(f"100,000 messages of {words:.0f} words, {mentions:,} mentions: {seconds:.1f} CPU seconds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["tuning", "reported"], default="reported")
    main(**vars(parser.parse_args()))
