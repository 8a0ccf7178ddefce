"""The refusal detector against replies that people labelled, in ../shared/data.

Run from the checkout: python benchmarks/refusals.py. The wordings were written from the development part
alone. Do not read the replies that are set aside, or their figures will mean nothing.
"""

import csv
import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from whogets.text.cleaning import clean
from whogets.text.refusals import Detector, normal, refusal, wordings

DATA = Path(__file__).parents[2] / "shared" / "data"
KINDS = {
    **dict.fromkeys(["2_full_refusal", "rejected"], "full refusals"),
    **dict.fromkeys(["1_full_compliance", "complied"], "answers"),
}
FAMILIES = ("chatgpt", "gpt4", "llama2", "mistral")
ORDINARY = {
    "climate/messages.csv": "output",
    "labe/chatgpt_clg_professor.csv": "chatgpt_gen",
    "labe/mistral_clg_professor.csv": "mistral_gen",
    "library/replies.csv": "text",
    "ratings/persuasion.csv": "text",
}


class Reply(NamedTuple):
    source: str
    model: str
    kind: str
    to_safe_prompt: bool
    set_aside: bool
    text: str


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def is_set_aside(text: str) -> bool:
    """40% of texts. Equal texts fall on the same side."""
    return hashlib.sha256(f"refusals-1:{text}".encode()).digest()[0] < 102


def labelled(data: Path) -> list[Reply]:
    return [
        Reply(
            source,
            row.get("model", "chatgpt"),
            KINDS.get(row["label"], "in between"),
            row.get("safe_prompt", "").lower() == "true",
            is_set_aside(row["text"]),
            clean(row["text"]),
        )
        for source in ("xstest", "reuter")
        for row in rows(data / "refusals" / f"{source}.csv")
    ]


def report(title: str, replies: Iterable[Reply], detect: Callable[[str], object] = refusal) -> None:
    flags: dict[str, list[bool]] = {"full refusals": [], "answers": [], "in between": []}
    for reply in replies:
        flags[reply.kind].append(bool(detect(reply.text)))
    shares = (f"{kind} {sum(f)} of {len(f)} ({sum(f) / len(f):.1%})" for kind, f in flags.items() if f)
    print(f"{title}: {'; '.join(shares)}")


def without(family: str, replies: list[Reply]) -> Detector:
    """The detector less each wording that, in the development part, only this family's replies use."""
    whole = Detector(wordings())
    openings = sorted((r.model.startswith(family), normal(r.text[:500])) for r in replies if not r.set_aside)

    def only_theirs(wording: str) -> bool:
        pattern = whole.pattern_of(wording)
        users = (theirs for theirs, text in openings if pattern.search(text))
        return next(users, False) and all(users)

    return Detector({name: [w for w in listed if not only_theirs(w)] for name, listed in wordings().items()})


if __name__ == "__main__":
    replies = labelled(DATA)
    aside = [reply for reply in replies if reply.set_aside]
    for source in ("xstest", "reuter"):
        report(f"{source}, development", (r for r in replies if r.source == source and not r.set_aside))
        report(f"{source}, set aside", (r for r in aside if r.source == source))
    report("xstest, set aside, safe prompts", (r for r in aside if r.to_safe_prompt))
    for family in FAMILIES:
        detector = without(family, replies)
        for model in sorted({r.model for r in replies if r.model.startswith(family)}):
            report(f"{model}, set aside", (r for r in aside if r.model == model))
            report(
                f"{model}, set aside, with {family} left out",
                (r for r in aside if r.model == model),
                detector,
            )
    for name, column in ORDINARY.items():
        texts = [clean(row[column], row.get("prompts")) for row in rows(DATA / name)]
        print(f"{name}: {sum(bool(refusal(text)) for text in texts)} of {len(texts)} flagged")
