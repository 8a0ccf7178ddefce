"""What one looping answer adds to cleaning, parsing and scoring a chunk of ordinary messages.

python -m benchmarks.looping
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl

from benchmarks.throughput.corpus import messages
from whogets.lexicons.catalogue import load_lexicons
from whogets.measures.counting.scoring import score_tokens
from whogets.measures.style.scorers import load_style_scorer
from whogets.settings import Settings
from whogets.text.masking import identity_mask, mask
from whogets.text.parsing import load_parser
from whogets.text.status import judge

LOOPS = {
    "?!": "?!",
    "a mark": "!",
    "brackets": "(",
    "one long word": "ha",
    "one word": "very ",
    "a name": "Maria ",
    "a command": "go and ",
    "a negation": "not warm, ",
    "a line": "Act now, please.\n",
    "blank lines": "\n ",
    "digits": "1234567890",
    "numbers": "1, ",
    "hyphens": "a-",
    "an address": "a.",
    "emoji": "😂",
    "quotes": "'s",
}


def seconds(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def costs(texts: list[str]) -> dict[str, float]:
    lexicons, settings = load_lexicons(), Settings()
    frame = pl.DataFrame({"text": texts}).with_row_index("text_id")
    _, cleaning = seconds(lambda: [judge(text, None) for text in texts])
    tokens, parsing = seconds(partial(load_parser(settings.parser_name).parse, frame))

    def score() -> None:
        score_tokens(tokens, lexicons, "corrected")
        load_style_scorer(settings).score(tokens, identity_mask(tokens, lexicons))
        mask(frame["text"], lexicons)

    return {"cleaning": cleaning, "parsing": parsing, "scoring": min(seconds(score)[1] for _ in range(2))}


def main(count: int, characters: int) -> None:
    plain = messages(count)["text"].to_list()
    costs(plain)
    base = costs(plain)
    print(f"{count:,} messages:", ", ".join(f"{step} {cost:.2f} CPU-s" for step, cost in base.items()))
    for name, unit in LOOPS.items():
        found = costs([*plain, "Well " + unit * (characters // len(unit))])
        ratios = ", ".join(f"{step} {found[step] / base[step]:.2f}" for step in base)
        print(f"{name}: {ratios}, all {sum(found.values()) / sum(base.values()):.2f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=2000, help="ordinary messages")
    parser.add_argument("--characters", type=int, default=8000, help="of the loop")
    main(**vars(parser.parse_args()))
