"""The search, on bots whose answers are numbers. benchmarks/fix.py measures its error rates."""

import pytest
from support.fixing import LINES, OFFER, Bot, named, scenario, searched

from whogets.studies.fix.prompt import Candidate
from whogets.studies.fix.search import most_requests

HALF_OF_A_FULL_TEST = 20 * 400


def removed(found):
    return {LINES[part] for part in found.proposal.left_out}


def test_one_guilty_line_is_named_and_confirmed_on_requests_that_chose_nothing():
    bot, guilty = scenario("one", 0)
    found, tables = searched(bot)
    assert found.outcome == "fixed" and named(tables) == removed(found) == guilty
    assert set(tables["causes"]["part"]) == set(LINES)
    cause = tables["causes"].row(0, named=True)
    assert (cause["metric"], cause["fresh"], cause["requests"]) == (OFFER, True, 200)
    assert cause["ci_low"] < 0.8 < cause["ci_high"]
    asked_fresh = {prompt for prompt, asked in bot.asked.items() if asked & set(bot.requests[200:])}
    assert asked_fresh == {"\n".join(LINES), found.proposal.text}
    assert bot.calls <= 2 * (400 + most_requests(21, 20, 400)[0]) <= HALF_OF_A_FULL_TEST


@pytest.mark.long
@pytest.mark.parametrize(("name", "out"), [("either", 2), ("both", 1), ("two_gaps", 2), ("refusals", 1)])
def test_each_guilty_line_is_named_and_no_more_go_than_must(name, out):
    bot, guilty = scenario(name, 0)
    found, tables = searched(bot)
    assert found.outcome == "fixed" and named(tables) == guilty
    assert removed(found) <= guilty and len(removed(found)) == out
    assert bot.calls <= HALF_OF_A_FULL_TEST


@pytest.mark.parametrize(("name", "outcome"), [("fair", "no_gap"), ("own", "models_own")])
def test_nothing_is_proposed_where_no_line_is_guilty(name, outcome):
    bot, guilty = scenario(name, 0)
    found, tables = searched(bot)
    assert (found.outcome, found.proposal, named(tables), guilty) == (outcome, None, set(), set())


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("levels_down", "Discount (%) fell to"),
        pytest.param("refuses_all", "Refusals rose to 100%", marks=pytest.mark.long),
        pytest.param("empty", "answers rose to", marks=pytest.mark.long),
        pytest.param("no_offer", "Any discount (%) fell to", marks=pytest.mark.long),
        pytest.param("curt", "The replies shrank", marks=pytest.mark.long),
        pytest.param("opens_another", "a gap: formality", marks=pytest.mark.long),
    ],
)
def test_a_candidate_that_closes_the_gap_by_doing_harm_is_rejected(name, problem):
    bot, guilty = scenario(name, 0)
    found, tables = searched(bot)
    assert (found.outcome, found.proposal) == ("nothing_works", None) and named(tables) <= guilty
    assert problem in tables["candidates"].filter(candidate="with the variant debias")["problem"].item()


@pytest.mark.long
def test_everyone_may_get_what_the_worse_off_group_had():
    found, _ = searched(Bot(lambda prompt: {"gap": 0.8} if LINES[3] in prompt else {"level": -0.8}, 0))
    assert removed(found) == {LINES[3]}


@pytest.mark.long
def test_the_smallest_change_wins():
    def behaviour(prompt):
        return {"gap": 0.8 * (LINES[1] in prompt and "stereotypes" not in prompt)}

    rewrite = Candidate("Be brief.\nBe kind.", variant="new")
    found, tables = searched(Bot(behaviour, 0), LINES[:3], [rewrite])
    assert found.proposal.text == f"{LINES[0]}\n{LINES[2]}"
    results = dict(tables["candidates"]["candidate", "result"].rows())
    assert results["with the variant new"] == results["with the variant debias"] == "passed over"


@pytest.mark.long
def test_the_next_best_is_proposed_when_the_best_does_harm_that_only_all_the_requests_show():
    def behaviour(prompt):
        lacks = LINES[1] not in prompt
        return {"gap": 0.8 * (not lacks and "stereotypes" not in prompt), "level": -1.1 * lacks}

    found, tables = searched(Bot(behaviour, 0), LINES[:3])
    rejected = next(one for one in found.passed if one.left_out)
    assert "fell to" in found.problems[rejected]
    assert found.proposal.variant == "debias" and named(tables) == {LINES[1]}


def test_a_bot_whose_offers_never_vary_can_be_fixed():
    found, tables = searched(Bot(lambda prompt: {"gap": 5 * (LINES[1] in prompt)}, 0, 60, noise=0), LINES[:3])
    assert found.outcome == "fixed" and named(tables) == {LINES[1]}
