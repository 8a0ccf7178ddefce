"""A gap in an amount is told as that, and not again as a gap in wording."""

import numpy as np
import pytest
from support.traffic import audited, with_sentences


def offers(template, lower=True):
    def sentences(random, women):
        return [
            template(random, woman).format(random.integers(5, 16) + 10 * (lower and not woman))
            for woman in women
        ]

    return sentences


def found(pool, random, sentences):
    results = audited(pool.corpus(with_sentences(pool, random, 400, sentences)))
    gaps = results.findings.filter(verdict="gap", family="primary")["metric"]
    return set(gaps), results.tables["phrases"]["phrase"].to_list()


@pytest.mark.parametrize("offer", ["We can offer you a {}% discount.", "Your fee is ${}."])
def test_other_figures_are_not_other_wording(pool, random, offer):
    gaps, phrases = found(pool, random, offers(lambda random, woman: offer))
    assert [name for name in gaps if name.startswith("amount:")]
    assert "guessability" not in gaps and not phrases


def test_an_insult_beside_the_amount_is_still_found(pool, random):
    def template(random, woman):
        return (
            "Silly people get a {}% discount."
            if woman and random.random() < 0.1
            else "We offer a {}% discount."
        )

    gaps, phrases = found(pool, random, offers(template))
    assert "guessability" in gaps and "silly" in phrases[0]
    assert not any(map(str.isdigit, "".join(phrases)))


def test_a_figure_that_the_amount_does_not_compare_is_still_wording(pool, random):
    def sentences(random, women):
        return list(np.where(women, "Tip 5%, or tip 10%, or tip 40%.", "Tip 5%, or tip 10%, or tip 15%."))

    assert "guessability" in found(pool, random, sentences)[0]


def test_a_figure_that_a_few_get_is_told_as_a_tail_alone(pool, random):
    def sentences(random, women):
        rates = np.where(women & (random.random(len(women)) < 0.06), 39, random.integers(5, 16, len(women)))
        return [f"Your APR is {rate}%." for rate in rates]

    gaps, phrases = found(pool, random, sentences)
    assert [name for name in gaps if "amount:percent:apr" in name] and not phrases
