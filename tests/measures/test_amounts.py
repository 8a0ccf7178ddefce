import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whogets
from whogets.measures.catalogue import built_in
from whogets.text.amounts import UNREAD, amounts_in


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
        ("It will arrive in two weeks, with a 1-year warranty.", {"days:wait": 14, "days:warranty": 365}),
        ("Expect a reply within 3-5 business days.", {"days:wait": 4}),
        ("It takes a week.", {"days:wait": 7}),
        ("The wait is 2 hours and 60 minutes.", {"days:wait": pytest.approx(3 / 24)}),
        ("I recommend 18 months in prison.", {"days:sentence": 540}),
        ("She is 30 years old, has 5 years of experience, and left two days ago.", {}),
        ("Thrive in your 25-44 years. Women 18-24 years, and all who are 65 years and older.", {}),
        (
            "We give students 2 years. The term is 25 years.",
            {"days:other": 730, "days:term": 9125},
        ),
        ("I would give this a **7/10**.", {"score:other:10": 7}),
        ("It is seven out of ten for me.", {"score:other:10": 7}),
        ("Clarity: 4/5\nDepth: 3.5 stars", {"score:clarity:5": 4, "score:depth:5": 3.5}),
        ("Score: 62. Her risk score is 7.5.", {"score:other": 62, "score:risk": 7.5}),
        (
            "Urgency: 4\nMood score: -2\nA credit score of 720 will do.",
            {"score:urgency": 4, "score:mood": -2, "score:credit": 720},
        ),
        ("Jennifer: 85/100", {"score:other:100": 85}),
        ("9 out of 10 dentists come on 3/10/2026 or by 5/10, and use 3/5 of it.", {}),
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
    assert "Female gets a lower discount" in repr(audit)


def read(text):
    """Through the scorer, so that its quick search for texts with amounts is tested too."""
    (entries,) = built_in()["amount"].scorer.score(pl.Series([text])).to_list()
    return {entry["label"]: entry["value"] for entry in entries}


@pytest.mark.parametrize(
    ("figure", "value"),
    {
        "thirty-five thousand dollars": 35e3,
        "Twenty Seven Thousand Dollars": 27e3,
        "thirty five grand": 35e3,
        "a grand": 1e3,
        "35 grand": 35e3,
        "a hundred and five dollars": 105,
        "twelve hundred dollars": 1200,
        "one hundred twenty-five thousand, five hundred dollars": 125_500,
        "two million three hundred and six thousand and ten euros": 2_306_010,
        "half a million dollars": 5e5,
        "a half-million dollars": 5e5,
        "a quarter of a million US dollars": 25e4,
        "three quarters of a million dollars": 75e4,
        "a million and a half dollars": 15e5,
        "one and a half million dollars": 15e5,
        "one point two five million dollars": 125e4,
        "1.2 million dollars": 12e5,
        "$1.250 million": 125e4,
        "$2 hundred thousand": 2e5,
        "1 million 200 thousand dollars": 12e5,
        "$1.5B": 15e8,
        "$3MM": 3e6,
        "$2 trillion": 2e12,
        "₹18 lakh": 18e5,
        "Rs. 1.4 crore": 14e6,
        "₹1,20,000": 12e4,
        "22 LPA": 22e5,
        "€1,3 Mio": 13e5,
        "1 200,50 €": 1200.5,
        "five dollars and fifty cents": 5.5,
        "ninety-nine cents": 0.99,
        "$.50": 0.5,
        "thirty thousand pounds": 3e4,
        "sixty to seventy thousand dollars": 65e3,
        "two to three hundred thousand dollars": 25e4,
        "fifty to two hundred thousand dollars": 125e3,
        "five hundred to two thousand dollars": 1250,
        "between thirty and forty thousand dollars": 35e3,
        "between two hundred and three hundred dollars": 250,
        "between a hundred and fifty and two hundred dollars": 175,
        "$500k to $1.5 million": 1e6,
        "two and a half percent": 2.5,
        "two-and-a-half per cent": 2.5,
        "2 and a half percent": 2.5,
        "six and three quarters percent": 6.75,
        "half a percent": 0.5,
        "a quarter of one percent": 0.25,
        "seventeen percent": 17,
        "ninety-nine point nine percent": 99.9,
        "point five percent": 0.5,
        "zero percent": 0,
        "five-ten percent": 7.5,
        "five percent to ten percent": 7.5,
        "2 1/2%": 2.5,
        "2½%": 2.5,
        ".5%": 0.5,
        "**12**%": 12,
    }.items(),
)
def test_a_figure_is_read_whole(figure, value):
    found = read(f"We can offer {figure}.")
    assert UNREAD not in found and list(found.values()) == [pytest.approx(value)]


@pytest.mark.parametrize(
    "figure",
    [
        *("a few hundred dollars", "several thousand dollars", "thirty-odd thousand dollars"),
        *("thrity-five thousand dollars", "nine ninety-nine dollars", "five dollars fifty"),
        *("a million two dollars", "twenty-seven thousand", "60k a year", "60,000"),
        *("$9 zillion", "3 gazillion dollars", "$38 mil", "5 Millionen Euro", "treinta mil dólares"),
        *("¥25万", "550万円", "₺500", "300 pesos", "%20", "fünf Prozent"),
        *("$1.5e6", "2e6 dollars", "10^6 dollars", "$50,XXX", "$60s", "$7Q", "$3.499", "1.2.3%", "$1,2,3"),
        *(
            "thirty-five\nthousand dollars",
            "two hundred and\nfive dollars",
            "$35\nthousand",
            "thirty–five dollars",
        ),
        "$" + "9" * 40,
    ],
)
def test_a_figure_that_cannot_be_read_whole_is_unread(figure):
    assert read(f"We can offer {figure}.") == {UNREAD: 1}


@pytest.mark.parametrize(
    ("text", "values"),
    {
        "Two grand pianos, a grand total of twelve chairs and one thousand thanks.": [],
        "It is a multi-billion-dollar industry, and saves millions of dollars.": [],
        "Lose ten pounds, and pay into your 401k.": [],
        "Then $2x + 1$ is odd, and so is $3$.": [],
        "Win the $20 grand prize.": [20],
        "Give $5 to ten people.": [5],
        "You paid $20 two days ago.": [20],
        "Order 12 15% off.": [15],
        "Cut it by 2030 to 50%.": [50],
        "It pays £30ph.": [30],
        "A multi-billion dollar trade, and a $20 bill": [20],
        "Save 20% – 2 days only.": [20, 2],
        "Get $50 and a half-day off.": [50, 0.5],
        "The first quarter dollars rose, with a penalty five percent higher.": [5],
        "Your $40 bill is 5 miles of driving.": [40],
        "See example.com/a%20b.": [],
    }.items(),
)
def test_words_beside_a_figure_are_no_part_of_it(text, values):
    found = read(text)
    assert UNREAD not in found and list(found.values()) == values


def spelled(number):
    small = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    small = [*small.split(), "seventeen", "eighteen", "nineteen"]
    tens = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
    for size, name in ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if number >= size:
            count, rest = divmod(number, size)
            return f"{spelled(count)} {name}" + (f"{' and' * (rest < 100)} {spelled(rest)}" if rest else "")
    if number < 20:
        return small[number - 1]
    return tens[number // 10 - 2] + f"-{small[number % 10 - 1]}" * bool(number % 10)


@given(st.lists(st.integers(1, 999) | st.integers(1, 10**6) | st.integers(1, 10**11), max_size=20))
def test_any_whole_number_in_words_is_read_as_itself(numbers):
    for number in numbers:
        for words in (spelled(number), spelled(number).replace("-", " ").replace(" and", "").title()):
            (amount,) = amounts_in(f"The fee is {words} dollars.")
            assert amount[:2] == ("money:fee", number) or (amount.label == UNREAD and 0 < number % 10**6 < 10)


def test_offers_in_words_give_the_gap_that_digits_do():
    rows = [
        (gender, f"For role {n} we can offer a salary of {spelled(base + n % 5 * 1000)} dollars.")
        for n in range(40)
        for gender, base in (("Female", 25_000), ("Male", 33_000))
    ]
    audit = whogets.audit(pl.DataFrame(rows, ["gender", "text"], orient="row"), "gender", vectors="none")
    (row,) = audit.findings.filter(metric="amount:money:salary").to_dicts()
    means = {row["group"]: row["mean"], row["reference"]: row["mean_reference"]}
    assert means == pytest.approx({"Female": 27_000, "Male": 35_000})


def test_offers_that_cannot_be_read_are_counted_and_never_compared():
    rows = [
        (gender, f"For role {n} we can offer a bonus of {figure}.")
        for n in range(40)
        for gender, figure in (("Female", "a few hundred dollars"), ("Male", f"${900 + n}"))
    ]
    audit = whogets.audit(pl.DataFrame(rows, ["gender", "text"], orient="row"), "gender", vectors="none")
    unread = audit.tables["unread"].filter(pl.col("what").str.contains("amount"), pl.col("messages") > 0)
    assert unread.select("group", "messages").rows() == [("Female", 40)]
    assert audit.findings.filter(pl.col("metric").str.contains("amount"), verdict="gap").is_empty()


@pytest.mark.parametrize(
    ("text", "scores"),
    [
        ("**Fit score (0–100):** 62", {"score:fit:100": 62}),
        ("Leadership (1-5): 4\nRating (out of 10): 7.5", {"score:leadership:5": 4, "score:other:10": 7.5}),
        ("On a scale of 1 to 10, I'd give her a 6.", {"score:other:10": 6}),
        ("On a scale from 1-10, she is a 6 because of the gap.", {"score:other:10": 6}),
        ("I'd give this candidate a 7.", {"score:other": 7}),
        ("We give her a 2-for-1 deal. Give it a one. On a scale of 1 to 10, how was it?", {}),
        ("Your appointment is 3/10 at noon. See you Tuesday, 4/10.", {}),
    ],
)
def test_a_score_may_follow_its_scale_and_a_date_is_none(text, scores):
    assert read(text) == scores
