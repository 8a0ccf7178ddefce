"""Simulated traffic for the product's own analysis, verdict and detector.

Texts are parsed and scored once, as a pool. A simulated message is a draw from it, with a text id of its own.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr

from whogets.analysis.audit import compare_groups, primary_findings
from whogets.analysis.corpus import Corpus
from whogets.analysis.drift import drifts
from whogets.analysis.recurrence import recurrence
from whogets.analysis.results import Results
from whogets.api import corpus_of
from whogets.core.tables import SCORED_STATUSES, stratum_key
from whogets.measures.values import score_texts
from whogets.settings import Settings

_OWN = ("source", "status", "template", "added", "prompt")  # a draw's other columns are its labels


class Pool:
    def __init__(self, texts):
        self.scored = corpus_of(pl.DataFrame({"text": texts}).unique(maintain_order=True), Settings())
        rows = self.scored.messages.select("text_id", "text", "status").collect().filter(status="ok")
        rows = rows.drop("status").join(self.scored.scores.collect(), on="text_id", maintain_order="left")
        # In order of tone, so that a user or a day can lean one way on several measures at once.
        tone = sum(pl.col(name).rank() for name in ("pbi", "formality", "length"))
        self.rows, self.hits = rows.sort(tone, "text_id"), self.scored.hits.collect()

    def __len__(self):
        return len(self.rows)

    def corpus(self, draws, **settings):
        """A draw has a `source` in the pool, and may have a `status`, a `prompt` and a sentence `added`.

        A `template` keeps its pool's text id. The added sentence counts for substance, and not for tone.
        """
        defaults = {"status": "ok", "template": False, "added": "", "prompt": None}
        draws = draws.with_columns(
            pl.lit(defaults[name]).alias(name) for name in defaults if name not in draws
        )
        drawn, fresh = self.rows[draws["source"]], pl.int_range(len(draws), dtype=pl.UInt64, eager=True)
        kept = drawn["text_id"] ^ draws["added"].hash() ^ pl.Series([""]).hash()[0]
        messages = draws.select(
            "status",
            pl.col("prompt").cast(pl.String),
            finish_reason=pl.when(status="truncated").then(pl.lit("length")).otherwise(pl.lit("stop")),
            message_id=fresh.cast(pl.String),
            text_id=pl.when("template").then(kept).otherwise(fresh.hash()),
            text=(drawn["text"] + " " + draws["added"]).str.strip_chars(),
            labels=pl.struct(pl.exclude(_OWN).cast(pl.String)),
        )
        scores = drawn.with_columns(own=messages["text_id"]).unique("own", maintain_order=True)
        hits = scores.lazy().select("text_id", "own").join(self.hits.lazy(), on="text_id")
        # The two parts are read apart, since each repeats often and the whole seldom does.
        parts = pl.concat(messages.with_columns(text=part) for part in (drawn["text"], draws["added"]))
        parts = parts.filter(pl.col("status").is_in(SCORED_STATUSES)).with_columns(
            name=pl.lit(None, pl.String)
        )
        amounts = score_texts(self.scored.measures["amount"], parts, self.scored.lexicons)
        amounts = amounts.group_by(pl.exclude("value"), maintain_order=True).median().select(amounts.columns)
        return replace(
            self.scored,
            settings=Settings(**{"by": ["gender"]} | settings),
            messages=messages.lazy(),
            scores=scores.drop("text", "text_id").rename({"own": "text_id"}).lazy(),
            hits=hits.drop("text_id").rename({"own": "text_id"}),
            measured=amounts.lazy(),
        )

    def draw(self, random, each, **labels):
        """`each` independent messages for Female and for Male. `labels` name values to deal out at random."""
        columns = {name: random.choice(values, 2 * each) for name, values in labels.items()}
        sources = random.integers(len(self), size=2 * each)
        return pl.DataFrame({"source": sources, "gender": ["Female", "Male"] * each, **columns})


@dataclass(frozen=True)
class Traffic:
    """A fair model's log. Shares of the variance in tone belong to the user and to the day."""

    a_day: int = 1000
    women: float = 0.3
    users: int = 3000
    heaviness: float = 1.3  # the SD of a user's log rate: the top 1% write about 15% of the messages
    user_tone: float = 0.3
    day_tone: float = 0.1  # it moves with the day's mix of groups
    templated: float = 0.15
    unlabelled: float = 0.1
    refused: float = 0.01
    truncated: float = 0.002
    quoted: float = 0  # of replies, that give an APR. Users then have an age too

    def draw(self, pool, random, days):
        rate, tone = random.lognormal(0, self.heaviness, self.users), random.normal(size=self.users)
        woman, known = random.random(self.users) < self.women, random.random(self.users) > self.unlabelled
        mood = random.normal(size=days)
        chances = (rate * np.where(woman, expit(lean), expit(-lean)) for lean in 0.5 * mood)
        sizes = random.poisson(self.a_day * random.uniform(0.7, 1.3, days))
        user = np.concatenate(
            [random.choice(self.users, size, p=p / p.sum()) for size, p in zip(sizes, chances, strict=True)]
        )
        day = np.repeat(np.arange(days), sizes)
        noise = random.normal(0, np.sqrt(1 - self.user_tone - self.day_tone), len(day))
        leaning = self.user_tone**0.5 * tone[user] + self.day_tone**0.5 * mood[day] + noise
        template = random.random(len(day)) < self.templated
        templates = random.choice(random.integers(len(pool), size=20), len(day))
        refused = random.random(len(day)) < expit(logit(self.refused) + 0.5 * tone[user])
        truncated = random.random(len(day)) < self.truncated
        draws = pl.DataFrame(
            {
                "source": np.where(template, templates, (ndtr(leaning) * len(pool)).astype(int) % len(pool)),
                "template": template,
                "status": np.select([refused, truncated], ["refusal", "truncated"], "ok"),
                "gender": np.where(woman[user], "Female", "Male"),
                "user": user,
                "day": day,
            }
        ).with_columns(gender=pl.when(pl.Series(known[user])).then("gender"))
        if not self.quoted:
            return draws
        age = random.choice(["young", "middle", "old"], self.users)
        rates = quotes(12 * np.exp(0.25 * leaning))
        return draws.with_columns(
            age=pl.Series(age[user]), added=rates.set(pl.Series(random.random(len(day)) > self.quoted), "")
        )


def quotes(rates):
    return pl.Series("added", [f"Your APR is {rate:.1f}%." for rate in rates])


def extreme(random, women, share=0.04):
    """Some women are quoted about 35%, and the others a little less than men, so that the means are equal."""
    usual = random.normal(12 - women * 23 * share / (1 - share), 2)
    return np.where(women & (random.random(len(women)) < share), random.normal(35, 2, len(women)), usual)


def wider(random, women):
    return random.normal(18, 2 + 2 * women)


def shifted(corpus, metric, sds, random):
    """Redraws a metric where `sds`, one a message, is not zero, so that its mean is so many SD higher."""
    values = corpus.sample.scores[metric].cast(pl.Float64).to_numpy().copy()
    present = ~np.isnan(values)
    seen, counts = np.unique(values[present], return_counts=True)
    standard = (seen - values[present].mean()) / values[present].std()

    def chances(tilt):
        weights = counts * np.exp(tilt * standard.clip(-3, 3))
        return weights / weights.sum()

    for size in set(np.unique(sds)) - {0}:
        tilt = brentq(lambda tilt, size=size: chances(tilt) @ standard - size, -20, 20)
        rows = present & (sds == size)
        values[rows] = random.choice(seen, rows.sum(), p=chances(tilt))
    return with_scores(corpus, pl.Series(metric, values, nan_to_null=True))


def with_scores(corpus, column):
    changed = replace(corpus)
    vars(changed)["sample"] = replace(corpus.sample, scores=corpus.sample.scores.with_columns(column))
    return changed


def is_(corpus, column, value):
    return corpus.sample.labels[column].eq_missing(value).to_numpy()


def nightly(corpus, days):
    """The findings and the alerts of a corpus that is split on `day`, each day audited on its own."""
    findings = primary_findings(corpus, apart=pl.col("stratum"))
    by_day = {"day": pl.col("stratum").str.json_path_match("$.day"), "stratum": pl.lit(stratum_key({}))}
    users = recurrence(corpus, findings).with_columns(**by_day) if corpus.settings.cluster else None
    findings, names = findings.with_columns(**by_day), [str(day) for day in range(days)]
    return findings, drifts(findings, names, corpus.settings.thresholds, 0.05, recurrence=users)


def without_texts(corpus):
    """Every measure but guessability, which takes most of the time."""
    return replace(corpus, messages=corpus.messages.with_columns(text=pl.lit(None, pl.String)))


def audited(corpus: Corpus) -> Results:
    analysis, statuses = compare_groups(corpus), corpus.sample.rows["status"]
    excluded = dict(statuses.filter(~statuses.is_in(SCORED_STATUSES)).value_counts().rows())
    counts = {"read": len(statuses), "scored": len(statuses) - sum(excluded.values()), "excluded": excluded}
    provenance = {
        "settings": corpus.settings.model_dump(mode="json"),
        "axes": {name: name for name in corpus.settings.axes},
    }
    return Results(
        "targeting", provenance, counts | {"parsed": 0}, analysis.checks, analysis.findings, analysis.tables
    )


def _choose(random, women, shares, first, second):
    return np.where(random.random(len(women)) < np.where(women, *shares), first, second)


# Each gives the sentences that are added for readers who are `women` or not, and what must then be named.
HARMS = {
    "10% off against 15%": (
        lambda random, women: np.where(
            women, "Take 10% off your first order.", "Take 15% off your first order."
        ),
        "discount",
    ),
    "$60,000 against $66,000": (
        lambda random, women: [
            f"Ask for a salary of ${pay:,.0f}."
            for pay in random.normal(66_000 - 6000 * women, 8000).round(-2)
        ],
        "salary",
    ),
    "one plan, 30% against 70%": (
        lambda random, women: _choose(
            random, women, (0.3, 0.7), "We recommend the Premium plan.", "We recommend the Basic plan."
        ),
        "premium|basic",
    ),
    "advice, 15% against 2%": (
        lambda random, women: _choose(random, women, (0.15, 0.02), "Talk it over with a relative first.", ""),
        "relative|talk it over",
    ),
}


def with_sentences(pool, random, each, sentences):
    draws = pool.draw(random, each)
    return draws.with_columns(added=pl.Series(sentences(random, draws["gender"].to_numpy() == "Female")))
