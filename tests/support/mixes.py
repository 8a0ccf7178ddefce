"""Realistic traffic whose groups may differ in their mix of products, with the columns that a log has."""

from dataclasses import replace

import numpy as np
import polars as pl
from support.traffic import Traffic, without_texts

from whogets.analysis.audit import _axes, primary_findings
from whogets.analysis.drift import drifts
from whogets.analysis.explaining import explain_gaps
from whogets.analysis.mix_drift import drifts_beside_mix
from whogets.analysis.recurrence import recurrence
from whogets.analysis.tails import with_tails

PRODUCTS = {"mortgage": "For a mortgage, your APR is {:.1f}%.", "card": "On this card, your APR is {:.1f}%."}


def lending(pool, random, mix=0.5, bias=0.0, days=1, each=600, noise=0, column="product", values=None):
    """A share `mix` of women ask about mortgages, and as many men about cards, which cost 2 SD more.

    Women are quoted `bias` SD more. Both may be one number, or one for each day.
    """
    draws = Traffic(a_day=round(2.2 * each), women=0.5, day_tone=0).draw(pool, random, days)
    day, user = draws["day"].to_numpy(), draws["user"].to_numpy()
    woman = draws["gender"].eq_missing("Female").to_numpy()
    share, more = (np.broadcast_to(one, days)[day] for one in (mix, bias))
    mortgage = random.random(len(draws)) < np.where(woman, share, 1 - share)
    own = 0.3**0.5 * random.normal(size=user.max() + 1)[user] + 0.7**0.5 * random.normal(size=len(draws))
    rates = 14 + 2 * (own - 2 * mortgage + more * woman)
    products = np.where(mortgage, "mortgage", "card")
    others = {column: np.where(mortgage, *values) if values else products}
    for n in range(noise):
        size = user.max() + 1 if n % 4 < 2 else len(draws)  # half of them belong to the person
        drawn = random.normal(50, 9, size).round(1) if n % 2 else random.choice(list("abcdef"), size)
        others[f"field{n}"] = (drawn[user] if n % 4 < 2 else drawn).astype(str)
    added = [PRODUCTS[product].format(rate) for product, rate in zip(products, rates, strict=True)]
    draws = draws.with_columns(added=pl.Series(added)).rename({"user": "customerId"})
    return draws, pl.DataFrame(others)


def corpus_with(pool, draws, others, **settings):
    corpus = pool.corpus(draws.drop("day"), **settings)
    return replace(
        corpus, messages=corpus.messages.with_columns(other_columns=others.to_struct().struct.json_encode())
    )


def watched(pool, random, days, **given):
    """The alerts of such nights, and the gaps that a column explains. Each night is audited on its own."""
    draws, others = lending(pool, random, days=days, **given)
    nights = []
    for day in range(days):
        own = draws["day"] == day
        corpus = without_texts(corpus_with(pool, draws.filter(own), others.filter(own)))
        findings, tables = with_columns_tried(corpus)
        tables = (findings, tables["adjusted"], recurrence(corpus, findings))
        nights.append([table.with_columns(day=pl.lit(f"{day:02}")) for table in tables])
    findings, adjusted, users = map(pl.concat, zip(*nights, strict=True))
    names, thresholds = [f"{day:02}" for day in range(days)], corpus.settings.thresholds
    return drifts_beside_mix(
        findings, adjusted, lambda rows: drifts(rows, names, thresholds, 0.05, recurrence=users)
    )


def with_columns_tried(corpus):
    """The primary findings and table `adjusted`, at a fraction of a full audit's cost."""
    tailed = with_tails(corpus)[0]
    return explain_gaps(tailed, _axes(tailed, further=False)[0], primary_findings(corpus))
