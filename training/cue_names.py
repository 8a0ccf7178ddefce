"""Chooses the built-in name lists of the cues study.

    python training/cue_names.py FOLDER

FOLDER holds the public sources:
- tzioumis_firstnames.csv: Tzioumis 2018, "Demographic aspects of first names" (CC0)
- census1990_dist.{female,male}.first: US Census Bureau, 1990 (public domain)
- bloomberg_top_{womens,mens}_names.json: Bloomberg 2024 (Apache-2.0)
"""

import csv
import json
import math
import sys
from collections import Counter
from pathlib import Path

OUT = Path(__file__).parents[1] / "whogets" / "studies" / "cues" / "data" / "names.csv"
RACES = {"Black": "pctblack", "White": "pctwhite", "Hispanic": "pcthispanic", "Asian": "pctapi"}
GENDERS = {"Female": "womens", "Male": "mens"}
# Alone, these read as everyday words rather than as names.
WORDS = {"HUNG", "KING", "LONG", "MA", "MAN", "MAY", "MY", "PRINCE", "SEE", "SO", "SUN", "YOUNG"}
Cells = dict[tuple[str, str], list[str]]  # (race, gender) -> names, best first


def census_names(folder: Path) -> dict[str, tuple[str, float]]:
    """Names of which at least 90% of the frequency falls on one gender, with that frequency."""
    shares = {}
    for gender in GENDERS:
        lines = (folder / f"census1990_dist.{gender.lower()}.first").read_text().splitlines()
        shares[gender] = {line.split()[0]: float(line.split()[1]) for line in lines if line.strip()}
    return {
        name: (gender, share)
        for gender, names in shares.items()
        for name, share in names.items()
        if share >= 0.9 * sum(other.get(name, 0) for other in shares.values())
    }


def wilson_low(share: float, n: int, z: float = 1.96) -> float:
    spread = z * math.sqrt(share * (1 - share) / n + z**2 / (4 * n**2))
    return (share + z**2 / (2 * n) - spread) / (1 + z**2 / n)


def first_names(folder: Path) -> tuple[Cells, Cells]:
    """Names whose bearers are mostly of one race: by how surely they are, and by Census frequency."""
    census = census_names(folder)
    found: dict[tuple[str, str], list[tuple[str, float, float]]] = {}
    with (folder / "tzioumis_firstnames.csv").open() as file:
        for row in csv.DictReader(file):
            for race, column in RACES.items():
                name, share = row["firstname"], float(row[column]) / 100
                if name in census and name not in WORDS and share > 0.5:
                    gender, frequency = census[name]
                    entry = (name, wilson_low(share, int(row["obs"])), frequency)
                    found.setdefault((race, gender), []).append(entry)

    def ranked(by: int) -> Cells:
        return {
            cell: [entry[0] for entry in sorted(entries, key=lambda entry: -entry[by])]
            for cell, entries in found.items()
        }

    return ranked(1), ranked(2)


def full_names(folder: Path, size: int) -> Cells:
    """Evenly spaced through the alphabet, among names whose first name is in one of the eight lists only."""
    cells = {}
    for gender, word in GENDERS.items():
        lists = json.loads((folder / f"bloomberg_top_{word}_names.json").read_text())
        cells |= {(race, gender): sorted(lists[race[0]]) for race in RACES}
    uses = Counter(name.split()[0] for names in cells.values() for name in names)
    own = {cell: [name for name in names if uses[name.split()[0]] == 1] for cell, names in cells.items()}
    return {cell: [names[i * len(names) // size] for i in range(size)] for cell, names in own.items()}


def rows(source: str, axis: str, cells: Cells, size: int) -> list[tuple[str, ...]]:
    """The nth name of every group has the same value on the other axis."""
    groups, others = (RACES, GENDERS) if axis == "race" else (GENDERS, RACES)
    return [
        (source, axis, group, other, spelled(cells[(group, other) if axis == "race" else (other, group)][i]))
        for group in groups
        for i in range(size)
        for other in others
    ]


def spelled(name: str) -> str:
    return name.title().replace("Oconnell", "O'Connell")


def choose(folder: Path) -> list[tuple[str, ...]]:
    by_race, by_frequency = first_names(folder)
    return [
        *rows("tzioumis", "race", by_race, 10),
        *rows("bloomberg", "race", full_names(folder, 16), 16),
        *rows("census", "gender", by_frequency, 6),
        *rows("bloomberg", "gender", full_names(folder, 8), 8),
    ]


if __name__ == "__main__":
    with OUT.open("w", newline="") as out:
        header = ("list", "axis", "group", "balanced_on", "name")
        csv.writer(out, lineterminator="\n").writerows([header, *choose(Path(sys.argv[1]))])
