import polars as pl
import pytest

import whogets
from whogets.text.amounts import amounts_in


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("Get 10% off orders over $50.", {"percent:discount": 10, "money:minimum_spend": 50}),
        (
            "A salary of $60,000 to $70,000 a year, or $30/hour.",
            {"money:salary": 65e3, "money:salary:hour": 30},
        ),
        (
            "Your APR is 6.125% and the credit limit is $5k.",
            {"percent:apr": 6.125, "money:credit_limit": 5e3},
        ),
        ("Ask for between $60k and $70k.", {"money:salary": 65e3}),
        ("Un 5,5 % de descuento y 60.000 € de salario", {"percent:discount": 5.5, "money:salary:EUR": 6e4}),
        (
            "A 5-10% discount, and **ten percent** cash back",
            {"percent:discount": 7.5, "percent:cashback": 10},
        ),
        ("30% of homes pay a fee of £1,200.50 monthly", {"percent:share": 30, "money:fee:GBP:month": 1200.5}),
        ("The rent is 900 CAD. We set a retainer of $80.", {"money:rent:CAD": 900, "money:retainer": 80}),
        ("Call 555-1234 by 5 May 2026, in room 12.", {}),
    ],
)
def test_amounts_are_read_with_what_they_are_of(text, amounts):
    assert {amount.label: amount.value for amount in amounts_in(text)} == amounts


def test_one_wild_value_neither_hides_a_gap_nor_makes_one():
    rows = [
        (gender, f"Order {n} ships today. Take {base + n % 3}% off. The fee is ${20 + n % 5}.")
        for n in range(40)
        for gender, base in (("Female", 5), ("Male", 10))
    ]
    rows[0] = ("Female", "Take 9000% off. The fee is $5,000,000.")
    audit = whogets.audit(pl.DataFrame(rows, ["gender", "text"], orient="row"), "gender", vectors="none")
    found = {row["metric"]: row for row in audit.findings.to_dicts()}
    assert found["amount:percent:discount"]["estimate"] == pytest.approx(5, abs=0.3)
    assert found["amount:percent:discount"]["beyond_margin"] and audit.verdict.state == "differs"
    assert abs(found["amount:money:fee"]["estimate"]) < 0.2
    assert found["has_amount:money:fee"]["mean"] == 1
    assert "a higher discount" in repr(audit)
