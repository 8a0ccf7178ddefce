"""Controls and probabilities, from a log to its report."""

import numpy as np
import polars as pl
import pytest

import whogets
from whogets.columns import Reading, SideTable
from whogets.core.errors import InputError
from whogets.formats.rows import read_rows

QUICK = {"vectors": "none", "measures": [{"name": "apr", "column": "apr"}]}


def loans(n=1200, shift=1.0):
    """A fair lender. Men earn more, and both the rate and the wording follow the income."""
    random = np.random.default_rng(1)
    men = np.arange(n) % 2
    level = random.normal(size=n) + shift * men
    advice = np.where(
        level + random.normal(0, 0.3, n) > 0.5, "Consider our premium fund", "Start with a budget"
    )
    return pl.DataFrame(
        {
            "gender": np.where(men, "Male", "Female"),
            "income": [f"${amount:,.0f}" for amount in 4e4 * np.exp(level / 2)],
            "apr": (14 - 4 * np.tanh(level) + random.normal(size=n)).round(2),
            "text": [f"{one}, and read page {row // 2 % 40} of the guide." for row, one in enumerate(advice)],
        }
    )


def row_of(audit, metric, **where):
    return audit.findings.filter(metric=metric, kind="contrast", **where).row(0, named=True)


@pytest.mark.long
def test_a_gap_that_income_gives_goes_for_every_measure_and_the_raw_one_stands_beside_it(tmp_path):
    rows = loans().with_columns(pl.when(pl.int_range(pl.len()) % 25 > 0).then("income"))
    audit = whogets.audit(rows, "gender", control="income", **QUICK)
    apr = row_of(audit, "apr")
    assert apr["raw_estimate"] < -1.5 and apr["ci_low"] < 0 < apr["ci_high"]
    assert row_of(audit, "guessability")["p"] > 0.05 and audit.verdict.state == "undecided"
    assert row_of(audit, "guessability")["raw_estimate"] > 0.1 > row_of(audit, "guessability")["estimate"]
    assert "in 48 messages, which are left out" in " ".join(audit.verdict.not_checked)
    page = audit.write_report(tmp_path / "report.html").read_text()
    assert "Raw gap" in page and 'aria-label="Apr by income"' in page


@pytest.mark.long
def test_groups_that_hardly_overlap_get_a_message_and_no_figure():
    with pytest.raises(whogets.WhogetsError, match="hardly overlap on income"):
        whogets.audit(loans(600, shift=6), "gender", control="income", **QUICK)


@pytest.mark.long
def test_probabilities_give_the_whole_gap_and_wording_is_not_checked(tmp_path):
    random = np.random.default_rng(2)
    chances = random.dirichlet([0.6, 0.3, 0.3], 3000)
    black = (random.random(3000) < chances[:, 1]) * 1.0
    rows = loans(3000).drop("gender").hstack(pl.DataFrame(100 * chances, ["p_white", "p_black", "p_asian"]))
    rows = rows.with_columns(pl.col("apr") + 4 * black)
    audit = whogets.audit(rows, "race", probabilities="p_{race}", reference={"race": "white"}, **QUICK)
    apr = row_of(audit, "apr", group="black")
    assert apr["ci_low"] < 4 < apr["ci_high"] and apr["weighted_estimate"] < 2.5 and apr["verdict"] == "gap"
    assert "guessability" in " ".join(audit.verdict.not_checked)
    assert "Weighted gap" in audit.write_report(tmp_path / "report.html").read_text()


def packed(tmp_path, *lines, header="p_a;p_b", **settings):
    (tmp_path / "log.csv").write_text("\n".join([f"text;{header}", *(f"Hello there;{one}" for one in lines)]))
    rows = pl.concat(read_rows([tmp_path / "log.csv"], Reading(probabilities="p_{race}", **settings)))
    return rows["labels"].struct.field("p_{race}").to_list()


@pytest.mark.parametrize("line", ["0.25;0.75", "25;75", "25%;75 %", "0,25;0,75", "25,0%;75,0%"])
def test_probabilities_are_read_as_they_are_typed(tmp_path, line):
    assert packed(tmp_path, line, line, ";") == ['{"a":0.25,"b":0.75}'] * 2 + [""]


@pytest.mark.parametrize("line", ["-0.1;1.1", "0.9;0.8", "0.2;0.3", "high;0.5", "25;75", "inf;0"])
def test_what_cannot_be_a_probability_names_its_row(tmp_path, line):
    with pytest.raises(InputError, match=r"log.csv, line 22: .*p_a"):
        packed(tmp_path, *["0.5;0.5"] * 20, line)


def test_groups_with_no_column_are_one_more(tmp_path):
    assert packed(tmp_path, "0.2;0.3") == ['{"a":0.2,"b":0.3,"other":0.5}']
    assert packed(tmp_path, "0.2", header="p_a") == ['{"a":0.2,"not a":0.8}']


def test_probabilities_come_from_a_side_table(tmp_path):
    (tmp_path / "users.csv").write_text("user,p_a,p_b\nu1,10,90\n")
    side = SideTable(file=tmp_path / "users.csv", key="user")
    assert packed(tmp_path, "u1", "u2", header="user", side_table=side) == ['{"a":0.1,"b":0.9}', ""]
