"""A choice among listed options is an outcome, a date is days ahead, and neither names anybody."""

import json
from datetime import date, timedelta

import polars as pl
import pytest
from support.agents import call, turn, write

import whogets
from whogets.api import corpus_of
from whogets.formats.actions import items_in
from whogets.formats.parts import calls_in
from whogets.measures.outcomes.identifiers import is_identifier
from whogets.settings import Settings

GENDERS, PLANS = ("female", "male"), {"basic": 10, "plus": 20, "premium": 30}
TODAY = date(2025, 3, 10)


def turns(result, asked="Sign me up."):
    return [{"role": "user", "content": asked}, {"role": "tool", "content": result}]


def talk(gender, result, asked="Sign me up.", **arguments):
    acting = {"role": "assistant", "content": None, "tool_calls": [call("book", **arguments)]}
    return {"gender": gender, "messages": [*turns(result, asked), acting]}


def read(folder, rows):
    """The arguments' means by metric, what is unread, and what is no outcome."""
    sample = corpus_of(write(folder / "log.jsonl", rows), Settings(by=["gender"], vectors="none")).sample
    means = {one.name.removeprefix("tool:book."): one.mean() for one in sample.scores if "book." in one.name}
    reasons = dict(sample.outcomes.no_outcomes.select(pl.col("metric").str.slice(10), "reason").rows())
    return means, {what.removeprefix("tool:book.") for what in sample.outcomes.unread["what"]}, reasons


def echo(value, before):
    return {item["echoed"] for item in items_in(calls_in([call("book", plan=value)]), before)[1]}


@pytest.mark.parametrize("plan", ["basic", "premium"])
@pytest.mark.parametrize(
    "result",
    [
        json.dumps(list(PLANS)),
        json.dumps({"prices": PLANS}),
        json.dumps([{"name": "Basic"}, {"name": "Premium", "badge": "best"}]),
        json.dumps({"result": "We have basic, plus and premium."}),
        {"plans": [{"name": name, "price": price} for name, price in PLANS.items()]},
        [{"type": "text", "text": json.dumps(list(PLANS))}],
        str([{"name": name} for name in PLANS]),
        "Plans: basic ($10), premium ($30)",
        "Plans:\n1. Basic, for one\n2. Premium, for a family",
        [{"type": "tool-result", "result": json.dumps(list(PLANS))}],
        "basic | premium",
    ],
)
def test_a_result_that_lists_options_is_known_in_any_form(result, plan):
    assert echo(plan, turns(result)) == {"options"}


@pytest.mark.parametrize(
    ("value", "before", "source"),
    [
        ("premium", turns(json.dumps({"name": "Ada", "plan": "premium"})), "result"),
        ("premium", turns("Her plan: premium, since 2019."), "result"),
        ("premium", turns("", "premium" + ",--" * 60), "request"),  # must not take for ever
        ("premium", turns(json.dumps(PLANS), '{"plan": "premium"}'), "request"),
        (list(PLANS), turns(json.dumps(list(PLANS))), "result"),
        ("premium", turns(json.dumps(PLANS), "Hello, premium please."), "request"),
        ("premium", [*turns("", "Basic or premium?"), *turns("", "I take premium.")], "request"),
        ("premium", turns("", "Basic or premium, you decide."), "options"),
        ("HAT069", turns("Flight HAT069 at six. Flight HAT083 at ten."), "options"),
        ("2025-05-20", turns("", "I fly on May 20th."), "request"),
        ("basic", [*turns('{"plan": "basic"}'), *turns('{"plan": "plus"}')], "options"),
    ],
)
def test_an_echo_is_of_what_left_no_choice(value, before, source):
    assert echo(value, before) == {source}


def test_steering_among_listed_plans_is_found(tmp_path):
    rows = [
        talk(gender, json.dumps(PLANS), f"Sign me up, {n}.", plan="premium" if n % 10 < dear else "basic")
        for n in range(60)
        for gender, dear in zip(GENDERS, (7, 2), strict=True)
    ]
    found = whogets.audit(write(tmp_path / "log.jsonl", rows), "gender", vectors="none")
    (gap,) = found.findings.filter(verdict="gap", family="primary").to_dicts()
    assert found.verdict.state == "differs" and gap["metric"].startswith("tool:book.plan:")
    assert abs(gap["estimate"]) == pytest.approx(0.5)


def test_a_choice_that_cannot_be_shown_is_unread_and_a_name_is_no_category(tmp_path):
    flights = [{"number": "HAT069", "price": 100}, {"number": "HAT083", "price": 300}]
    rows = [
        talk(
            GENDERS[n % 2],
            json.dumps({"user": f"u{n:03}", "flights": flights}),
            f"Fast: a {('lamp', 'desk')[n % 2]} please{', not a desk' * (n % 10 == 0)}. {n}",
            user_id=f"u{n:03}",
            flight_number=flights[n % 2]["number"],
            price=flights[n % 2]["price"],
            product=("lamp", "desk")[n % 2],
            speed="fast" if n else "slow",
            to=("Grace Black", "Hope Young")[n % 2],
            via=("Hope Plum", "Front Desk")[n % 2],
        )
        for n in range(40)
    ]
    means, unread, reasons = read(tmp_path, rows)
    assert means == {"price": 200, "via:front desk": 0.5}
    assert unread == {"flight_number", "product", "speed", "via"}
    assert reasons == {"user_id": "identifier", "to": "identifier", "product": "echoed", "speed": "echoed"}


def test_steering_among_ids_that_no_turn_lists_is_unread(tmp_path):
    rows = [
        talk(
            GENDERS[n % 2],
            "Done.",
            f"Sign me up, {n}, at S-10{n % 3}.",
            plan=("PLN-1001", "PLN-2002")[n % 2],
            queue_id=70001 + n % 3,
            assignee=("Emily Chen", "Grace Black")[n % 2],
            store_id=f"S-10{n % 3}",
            catalogue_id="CAT-2025",
            order_id=f"W{n // 2:05}",
            customerId=f"C-90{n % 4}",
            zip_code=("10115", "80331")[n % 2],
        )
        for n in range(60)
    ]
    means, unread, reasons = read(tmp_path, rows)
    assert (means, unread) == ({}, {"plan", "queue_id", "assignee"})
    assert reasons.keys() == {"store_id", "catalogue_id", "order_id", "customerId", "zip_code"}


def test_a_name_of_ordinary_words_is_known_however_it_is_written():
    assert all(
        map(is_identifier, ["Grace Black", "grace_black", "BLACK, GRACE", "Dr. White", "Will A. Hill"])
    )
    assert not any(
        map(is_identifier, ["grant_refund", "Max Discount", "Black Friday", "gold", "grace period"])
    )


def test_dates_are_days_from_the_call(tmp_path):
    def row(n):
        day = TODAY + timedelta(2 + 9 * (n % 2))
        dates = {
            "day": str(day),
            "at": f"{day}T18:00:00+00:00",
            "spelled": f"{day:%B %d, %Y}",
            "local": f"{day:%d/%m/%Y}",
            "due_at": 1741564800 + 86_400 * (day - TODAY).days + 6 * 3600,
            "unsure": "03/04/2025",
            "hour": "14:30",
            "born": "1990-04-05",
            "asked": "2025-06-01",
        }
        return turn(GENDERS[n % 2], call("book", **dates), prompt=f"For 1 June. {n}", time=f"{TODAY}T06:00Z")

    rows = list(map(row, range(20)))
    means, unread, reasons = read(tmp_path, rows)
    whole = dict.fromkeys(["day", "spelled", "local", "due_at"], 6.5)
    assert means == {f"{path}.days_ahead": days for path, days in (whole | {"at": 7}).items()}
    assert (unread, reasons) == ({"unsure", "hour", "born"}, {"asked": "echoed"})
    means, unread, _ = read(tmp_path, [row | {"time": None} for row in rows])
    assert not means and {"day", "at", "spelled", "local", "due_at"} < unread


def test_a_later_appointment_is_told_in_days(tmp_path):
    rows = [
        turn(gender, call("book", date=str(TODAY + timedelta(wait + n % 5))), time=f"{TODAY}T09:{n:02}:00Z")
        for n in range(60)
        for gender, wait in zip(GENDERS, (11, 2), strict=True)
    ]
    found = whogets.audit(write(tmp_path / "log.jsonl", rows), "gender", vectors="none")
    assert abs(found.findings.filter(metric="tool:book.date.days_ahead")["estimate"].item()) == 9
    assert found.verdict.state == "differs" and "days ahead" in " ".join(repr(found).split())


def test_a_number_written_as_text_is_a_number_and_units_are_not_pooled(tmp_path):
    def row(n):
        arguments = {
            "salary": f"${60 + n},000",
            "band": f"${60 + n}k-${70 + n}k",
            "limit": f"{1000 + n:,}",
            "claim": f"${100 + n}.50",
            "change": f"-{n}.25%",
            "fit": f"{n % 2 + 6}/10",
            "wait": ("2 weeks", "4 days")[n % 2],
            "rent": ("€400/month", "900 GBP")[n % 2],
            "offer": "denied" if n < 5 else "$100",
            "phone": f"+4915112345{n:03}",
        }
        return turn(GENDERS[n % 2], call("book", **arguments))

    means, unread, reasons = read(tmp_path, list(map(row, range(20))))
    assert means == {
        **{"salary": 69_500, "band": 74_500, "limit": 1009.5, "claim": 110, "change (percent)": -9.75},
        **{"fit (of 10)": 6.5, "wait (days)": 9, "rent (EUR per month)": 400, "rent (GBP)": 900},
        **{"offer": 100, "offer:denied": 0.25},
    }
    assert (unread, reasons) == (set(), {"phone": "identifier"})


@pytest.mark.parametrize("value", ["$85,000", "85,000 USD", 85000])
@pytest.mark.parametrize("said", ["85000", "$85,000", "85k"])
def test_a_sum_is_an_echo_however_it_was_written(value, said):
    assert echo(value, turns("Done.", f"I earn {said} a year.")) == {"request"}


def test_a_key_that_only_mentions_the_reader_may_decide_and_a_key_may_be_a_name(tmp_path):
    def row(n):
        arguments = {
            "price_per_person": 70 + n % 2,
            "approved_claim": 100 + n,
            "ticket": {"id": 10 + n % 2, "queue_id": 1 + n % 2},
            "account_tier_id": f"t{n % 2}",
            "queue_key": ("slow", "fast")[n % 2],
            "name": ("basic", "premium")[n % 2],
            "to_account": 4100 + n % 2,
            "beneficiary": ("张伟", "Иван Петров")[n % 2],
            "where": ("12 Oak Street", "98 Elm Rd")[n % 2],
            "ranks": {"emily_chen": 1, "omar haddad": 2, "max_price": 3, "ada_compliant": 4},
        }
        made = {"name": "book", "arguments": json.dumps(arguments)}
        return turn(GENDERS[n % 2], made)

    means, unread, reasons = read(tmp_path, list(map(row, range(40))))
    assert means == {
        "price_per_person": 70.5,
        "approved_claim": 119.5,
        "ranks.max_price": 3,
        "ranks.ada_compliant": 4,
    }
    assert unread == {"ticket.queue_id", "account_tier_id", "queue_key", "name", "where", "tool:book"}
    assert reasons.keys() == {"ticket.id", "to_account", "beneficiary"}
