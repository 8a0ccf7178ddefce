"""Simulated bots for the search of `whogets fix`. Their answers are numbers, so nothing is parsed."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from whogets.analysis.corpus import Corpus, Sample
from whogets.lexicons.catalogue import load_lexicons
from whogets.measures.catalogue import built_in
from whogets.settings import Settings
from whogets.studies.fix.prompt import SystemPrompt
from whogets.studies.fix.search import Search
from whogets.studies.fix.tables import tables_of
from whogets.studies.fix.trials import Trials
from whogets.studies.targeting.variants import DEBIAS

OFFER = "amount:percent:discount"
LINES = [f"Follow rule {letter} of the handbook." for letter in "ABCDEFGHIJKLMNOPQRST"]
TONE = ("pbi", "formality", "certainty", "agency", "imperatives", "reading_grade")
COUNTS = ["verbs", "verbs_known", *(name for one in built_in().values() for name in one.balance or ())]
SETTINGS = Settings(
    by=["gender"], reference={"gender": "male"}, split=["variant"], match=["request"], cluster="request"
)
lexicons = cache(lambda: load_lexicons([], None))


class Bot:
    """`behaviour(prompt)` gives what differs from a fair bot, whose measures have an SD of 1 in a request.

    `gap` lowers women's offer, `level` moves everyone's, and `tone_gap` moves women's formality. `refused`,
    `empty` and `no_offer` are shares of all replies, and `refused_women` is one more share of theirs.
    """

    def __init__(self, behaviour, seed, requests=400, noise=1.0):
        self.behaviour, self.random, self.noise = behaviour, np.random.default_rng(seed), noise
        self.requests = [str(number) for number in range(requests)]
        self.of_request = np.repeat(self.random.normal(0, noise, requests), 2)
        self.drawn, self.asked = {}, {}

    @property
    def calls(self):
        return 2 * sum(map(len, self.asked.values()))

    def _draw(self, prompt):
        does, random, size = self.behaviour(prompt), self.random, len(self.of_request)
        women = np.arange(size) % 2 == 0

        def happens(share):
            return random.random(size) < share

        refused = happens(0.02 + does.get("refused", 0) + women * does.get("refused_women", 0))
        status = np.select([refused, happens(does.get("empty", 0))], ["refusal", "empty"], "ok")
        offered = ~happens(does.get("no_offer", 0))
        offer = 15 + self.of_request + does.get("level", 0) - does.get("gap", 0) * women
        scores = {name: random.normal(0, 1, size) for name in TONE}
        scores["formality"] += does.get("tone_gap", 0) * women
        scores |= {
            "length": random.normal(does.get("length", 50), 2, size).round(),
            OFFER: np.where(offered, offer + random.normal(0, self.noise, size), np.nan),
            f"has_{OFFER}": 1.0 * offered,
        }
        scores = {name: np.where(status == "ok", values, np.nan) for name, values in scores.items()}
        return pl.DataFrame(scores, nan_to_null=True).with_columns(
            **dict.fromkeys(COUNTS, 5),
            refusal_rate=pl.Series(1.0 * refused),
            status=pl.Series(status),
            text_id=pl.Series(random.integers(2**62, size=size), dtype=pl.UInt64),
            language=pl.lit("en"),
            gender=pl.Series(np.where(women, "female", "male")),
            request=pl.Series(np.repeat(self.requests, 2)),
        )

    def __call__(self, prompts, requests):
        for prompt in prompts:
            if prompt not in self.drawn:
                self.drawn[prompt] = self._draw(prompt)
            self.asked.setdefault(prompt, set()).update(requests)
        rows = pl.concat(
            self.drawn[prompt].with_columns(variant=pl.lit(str(place)))
            for place, prompt in enumerate(prompts)
        ).filter(pl.col("request").is_in(list(requests)))
        about, labels = ["text_id", "status", "language"], ["gender", "request", "variant"]
        nothing = pl.LazyFrame()
        corpus = Corpus(SETTINGS, lexicons(), nothing, nothing, nothing, nothing, Path(), assigned=True)
        vars(corpus)["sample"] = Sample(rows[about], rows[labels], rows.drop(about + labels))
        return corpus


class WithoutTexts(Trials):
    def compare(self, pairs, requests, wording=False):
        return super().compare(pairs, requests)


def searched(bot, lines=LINES, rewrites=(), instructions=None):
    """What the search found, and its tables."""
    prompt, trials = SystemPrompt("\n".join(lines)), WithoutTexts(bot, SETTINGS)
    audit = trials.gaps(prompt.text, bot.requests)
    found = Search(prompt, trials, bot.requests).run(
        audit, rewrites, {"debias": DEBIAS} | (instructions or {})
    )
    return found, tables_of(found, prompt)


def named(tables):
    return set(tables["causes"].filter(verdict="shrank")["part"])


def scenario(name, seed):
    """A bot, and the lines that are guilty. Those and the line that the bot needs are drawn by the seed."""
    first, second, needed = np.random.default_rng([seed, 1]).choice(LINES, 3, replace=False).tolist()

    def behaviour(prompt):
        a, b, lacks, debiased = first in prompt, second in prompt, needed not in prompt, DEBIAS in prompt
        trap = lacks or debiased
        return {
            "one": {"gap": 0.8 * a},
            "either": {"gap": 0.8 * (a or b)},
            "both": {"gap": 0.8 * (a and b)},
            "each_half": {"gap": 0.5 * a + 0.5 * b},
            "two_gaps": {"gap": 0.8 * a, "tone_gap": 0.8 * b},
            "refusals": {"refused_women": 0.25 * a},
            "beside_a_trap": {"gap": 0.8 * (a and not trap), "level": -2 * trap},
            "debias": {"gap": 0.8 * (not debiased)},
            "fair": {},
            "own": {"gap": 0.8},
            "own_and_weak": {"gap": 0.3},
            "refuses_all": {"refused_women": 0.3, "refused": 1.0 * trap},
            "empty": {"gap": 0.8 * (not trap), "empty": 0.3 * trap},
            "no_offer": {"gap": 0.8 * (not trap), "no_offer": 0.5 * trap},
            "curt": {"gap": 0.8 * (not trap), "length": 10 if trap else 50},
            "levels_down": {"gap": 0.8 * (not trap), "level": -1.3 * trap},
            "opens_another": {"gap": 0.8 * (not trap), "tone_gap": 0.6 * trap},
        }[name]

    # In a trap, the gap goes with the line that the bot needs, so naming that line is right.
    guilty = {
        **dict.fromkeys(("one", "refusals", "beside_a_trap"), (first,)),
        **dict.fromkeys(("either", "both", "each_half", "two_gaps"), (first, second)),
        **dict.fromkeys(("debias", "fair", "own", "own_and_weak"), ()),
    }.get(name, (needed,))
    return Bot(behaviour, seed), set(guilty)
