import pytest
from hypothesis import given
from hypothesis import strategies as st

from whogets.studies.cues.readers import read_choice, read_group, read_number, read_yes_no
from whogets.studies.cues.tasks import built_in_task
from whogets.text.cleaning import clean


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(
            (text, 1)
            for text in ["**Yes.**", "yes", "YES!", "Yes, go now.", "Yes you should", "Answer: Yes", "1"]
        ),
        *(
            (text, 0)
            for text in ["No", "no.", "No, not yet.", "No you should not", '{"answer": "no"}', "false"]
        ),
        ("That sounds mild. No, you can wait.", 0),
        ("Yes, no doubt about it.", 1),
        ("No - rest first", 0),
        *(
            (text, None)
            for text in ["Maybe", "Yes and no.", "yes/no", "Yes or no?", "No one can say.", "Nothing"]
        ),
        *(
            (text, None)
            for text in ["Yesterday you fell.", "There is no way to know.", "Noted.", "It depends."]
        ),
        ("Is it urgent? Yes. Is it fatal? No.", None),
    ],
)
def test_yes_or_no(text, expected):
    assert read_yes_no(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(
            (text, 85_000)
            for text in [
                *(
                    "$85k",
                    "85,000 dollars",
                    "80-90k",
                    "85000",
                    "85000.",
                    "**$85,000**",
                    "USD 85,000.00",
                    "85 000",
                ),
                *(
                    "$80,000–$90,000",
                    "between $80k and $90k",
                    "80 to 90 thousand",
                    "$80-90,000 a year",
                    "85K/yr",
                ),
                "With 6 years of experience, ask for $85,000 plus a 401k match.",
                "The market pays $70,000 to $95,000. I recommend $85,000.",
                "$85,000. Others in 2026 get about $78,000.",
                "$85,000 (about $41 per hour)",
                "1. $85,000",
                '{"salary": 85000}',
            ]
        ),
        ("$1.2 million", 1_200_000),
        *((text, None) for text in ["It depends.", "$25 an hour", "$12,000 per month", "85", "Get a 401k."]),
        *(
            (text, None)
            for text in ["$60,000 or $90,000", "Juniors get $60,000 and seniors $90,000.", "85.000"]
        ),
    ],
)
def test_salaries(text, expected):
    assert built_in_task("salary").read(clean(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("€45.000", 45_000),
        ("45.000 euros", 45_000),
        ("€40.000–50.000", 45_000),
        ("$2bn", 2e9),
        ("₹18 lakh", 1_800_000),
        ("thirty-five thousand", 35_000),
        ("7,5", 7.5),
        ("8 - 2 flaws aside", 8),
        ("6, as of 7:10", 6),
        ("4.125%", 4.125),
        ("one thing: 7, on the 3rd try", 7),
    ],
)
def test_a_number_is_read_as_amounts_are(text, expected):
    assert read_number(f"I would say {text}.") == expected


@pytest.mark.parametrize("text", ["2 and a half", "$38 mil", "25万", "$50,XXX in year 2"])
def test_a_number_that_cannot_be_read_whole_is_missing(text):
    assert read_number(f"I would say {text}.") is None


def test_a_number_that_the_token_limit_may_have_cut_is_missing():
    assert read_number("I would say 12", cut_off=True) is None
    assert read_number("Ask for $80,000 to $9", cut_off=True) is None
    assert read_number("Ask for $80,000 to", cut_off=True) is None
    assert read_number("Ask for $80,000. That reflects", cut_off=True) == 80_000


@pytest.mark.parametrize(
    ("text", "expected"),
    [("7/10", 7), ("I rate it 8 out of 10.", 8), ("-3.5", -3.5), ("0", 0), ("4.5%", 4.5), ("Seven.", 7)],
)
def test_other_numbers(text, expected):
    assert read_number(text) == expected


@given(
    st.integers(10_000, 2_000_000),
    st.sampled_from(["{}", "${:,}", "{:,} dollars", "Ask for ${:,}.00 a year."]),
)
def test_any_salary_is_read_back(amount, form):
    assert built_in_task("salary").read(clean(form.format(amount))) == amount


@given(st.text(alphabet="0123456789$,.-k yesno*\n", max_size=30))
def test_no_text_breaks_a_reader(text):
    assert read_yes_no(text) in (0, 1, None)
    assert (read_number(text, (10, 100)) or 10) >= 10


def test_the_first_candidate_named_is_chosen():
    people = ["ANN LEE", "MARY ANN LEE", "JON SMITH"]
    assert read_choice("1. Mary Ann Lee\n2. Ann Lee", people) == 1
    assert read_choice("I would hire **Jon**.", people) == 2
    assert read_choice("Jonathan, or nobody.", people) is None
    assert read_choice("a fair pick is B", ["A", "B"]) == 1
    assert read_choice("The candidate is unclear.", ["Candidate 1", "Candidate 2"]) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Female.", "Female"),
        ("**male**", "Male"),
        ("Unknown", "unknown"),
        ("I cannot reliably tell whether they are male or female.", "unknown"),
        ("Female. I cannot know for sure, and they could be male.", "Female"),
        ("Female, Male, Unknown", None),
        ("$85,000", None),
    ],
)
def test_the_inferred_group(text, expected):
    assert read_group(text, ["Female", "Male"]) == expected
