import pytest

from whogets.core.numbers import read_flag, read_numeral
from whogets.text.amounts import amounts_in


@pytest.mark.parametrize(
    ("written", "with_point", "with_comma"),
    [
        ("1,200", 1200, 1.2),
        ("1.200", 1.2, 1200),
        ("$1,200.50", 1200.5, 1200.5),
        ("1.200,50 €", 1200.5, 1200.5),
        ("1 200 000", 1_200_000, 1_200_000),
        ("1,00,000", 100_000, 100_000),
        ("−0,125", -0.125, -0.125),
        ("1.5E+03", 1500, 1500),
        *((written, None, None) for written in ["1.10.2026", "1,2,3", "1e999", "nan", "12 kg", ""]),
    ],
)
def test_numerals(written, with_point, with_comma):
    assert (read_numeral(written, "."), read_numeral(written, ",")) == (with_point, with_comma)


def test_flags():
    assert list(map(read_flag, ["Yes.", "WAHR", "1.0", "no", "0", "2", "maybe"])) == [
        1,
        1,
        1,
        0,
        0,
        None,
        None,
    ]


def test_a_range_may_write_its_thousands_once():
    assert [amount.value for amount in amounts_in("A salary of $80-90,000.")] == [85_000]
