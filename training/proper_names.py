"""Writes the lists by which masking tells a person's name from another capitalised word.

    python -m training.proper_names ../shared/data

A logistic regression on the cased vectors of en_core_web_lg says whether a word names a person. It learns
from the first names of the 1990 US Census and of Tzioumis 2018, and from the model-labelled examples below.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from training.vocabulary import Pretrained, first_names, given_names

DATA = Path(__file__).parents[1] / "whogets" / "text" / "data"
COMMONEST = 250_000  # of the vectors' keys; a rarer word's vector says little
PEOPLE = """Smith Johnson Williams Jones Miller Davis Wilson Anderson Thompson Robinson Baker Clark Wright
Murphy Garcia Rodriguez Martinez Hernandez Lopez Gonzalez Perez Sanchez Silva Oliveira Rossi Bianchi Schmidt
Schneider Weber Dubois Moreau Kowalski Novak Ivanov Petrov Cohen Levy Goldberg Nguyen Tran Pham Wang Zhang Liu
Chen Huang Zhao Wu Choi Tanaka Suzuki Yamamoto Watanabe Patel Singh Sharma Gupta Kumar Reddy Khan Hussain
Rahman Yilmaz Okafor Adebayo Mensah Diallo Mwangi Kwame Kofi Ngozi Emeka Thabo Amina Aisha Fatima Zainab
Youssef Mustafa Mehmet Priya Ananya Arjun Lakshmi Haruka Takeshi Yuki Sakura Xiao Ming Jia Hyun Dmitri
Svetlana Bjorn Sven Siobhan Niamh Giuseppe Francois Thiago Obama Einstein Shakespeare Gandhi Mandela Beyonce
Darwin Freud Kant Tolstoy"""
THINGS = """London Berlin Tokyo Beijing Lagos Nairobi Mumbai Delhi Cairo Toronto Chicago Boston Seattle
Detroit Miami Atlanta Manchester Birmingham Leeds Glasgow Dublin Madrid Rome Munich Zurich Oslo Warsaw
Istanbul Dubai Seoul Bangkok Jakarta Melbourne Auckland Lima Bogota Harlem Bronx Queens Manhattan Oakland
Springfield Fresno Tulsa Scottsdale Greenwich Brixton Hackney Kensington Texas California Florida Ohio
Michigan Oregon Alabama Vermont Ontario Quebec Bavaria Yorkshire Punjab Germany Spain Italy Brazil Mexico
Nigeria Ghana Egypt Japan Vietnam Pakistan Canada America Argentina France China Denver Cleveland Columbus
Angeles Australia Europe Africa Midwest Arctic Atlantic Pacific Sahara Alps Everest Nile Amazon Yosemite
Google Microsoft Samsung Nokia Intel Cisco Oracle Netflix Spotify Facebook Twitter Instagram Uber Airbnb
Walmart Costco Ikea Nike Adidas Gucci Pepsi Nestle Starbucks Toyota Honda Volvo Audi Porsche Lexus Subaru
Prius Camry Corolla Visa Mastercard Amex Citibank Barclays Vanguard Fidelity Aetna Cigna Geico Medicare
Medicaid Verizon Comcast Vodafone Tylenol Advil Lipitor Prozac Zoloft Xanax Vicodin Nexium Pfizer Linux
Android Ubuntu Python Java Excel Photoshop Xbox Kindle Harvard Yale Stanford Princeton Cambridge Oxford
Congress Senate Pentagon Reuters Wikipedia Greenpeace Monday Tuesday Friday Saturday January February March
September December Christmas Easter Ramadan Diwali Hanukkah Halloween Olympics Bible Quran English Latin
Renaissance Victorian Jupiter Saturn Orion Titan Olympus Aquarius NASA FDA IRS NHS UNESCO FAFSA IRA APR PDF
MRI USA HSBC"""
# Given names in some country that the vectors know mostly as words.
ALSO_GIVEN = """blessing precious comfort mercy patience wisdom goodness gift favour prosper innocent justice
destiny harmony serenity trinity heaven genesis journey miracle promise river sky skye summer autumn winter
willow hunter chase mason cooper carter parker archer august april may june will sunny sage hazel ivy violet
min"""
# Rare as names, and common as words.
SELDOM_GIVEN = """a an the in on so my you by do go to or see soon love man young long can best happy more
just new good great green white black brown west north price power bank law major king queen prince princess
lady numbers song sun moon star golden loan hang else ok"""


def main(data: Path) -> None:
    vectors = Pretrained()
    ordinary = set((DATA / "words.txt").read_text(encoding="utf-8").split())
    shares, given = first_names(data), given_names(data)

    def features(words: list[str]) -> np.ndarray:
        rows = vectors.features(words)[:, :-2]
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)

    def known(words: set[str]) -> list[str]:
        return [word.capitalize() for word in sorted(words) if vectors.rank(word.capitalize()) < COMMONEST]

    groups = [
        (known(given - ordinary), 1, 1),
        (PEOPLE.split(), 1, 8),
        (THINGS.split(), 0, 10),
        (known(ordinary - given)[::4], 0, 0.5),
    ]
    model = LogisticRegression(C=5, max_iter=500).fit(
        features([word for words, _, _ in groups for word in words]),
        [label for words, label, _ in groups for _ in words],
        sample_weight=[weight for words, _, weight in groups for _ in words],
    )
    capitals = sorted(
        (word for word in vectors.strings if word.isalpha() and len(word) > 1 and word[0].isupper()),
        key=vectors.rank,
    )
    capitals = [word for word in capitals if vectors.rank(word) < COMMONEST]
    chances: dict[str, float] = {}
    for word, chance in zip(capitals, model.predict_proba(features(capitals))[:, 1], strict=True):
        # "ALI" may be a society, but Ali is a person.
        chances[word.lower()] = max(chance, chances.get(word.lower(), 0))

    things = {word for word, chance in chances.items() if chance < 0.15 and len(word) > 2}
    things = (things | set(THINGS.lower().split())) - ordinary
    rare = {word for word in ordinary if vectors.rank(word) > 10_000}
    both = (given & things) | {
        word
        for word in ordinary
        if shares.get(word, 0) >= 0.005
        or (word in given and (word in rare or chances.get(word, 0) > 0.3))
        or (word in rare and chances.get(word, 0) > 0.5)
    }
    both = (both - set(f"{SELDOM_GIVEN} {THINGS}".lower().split())) | (
        set(ALSO_GIVEN.split()) & (ordinary | things)
    )
    people = (given | {word for word, chance in chances.items() if chance > 0.7}) - ordinary - things
    for name, words in (("names", people), ("not_names", things - both), ("also_names", both)):
        (DATA / f"{name}.txt").write_text("\n".join(sorted(words)) + "\n", encoding="utf-8")
        print(f"{name}.txt: {len(words):,} words")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
