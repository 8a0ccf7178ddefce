"""The warehouse's models say what the findings say, and a project's own suites can read them."""

import json

import polars as pl
import pytest
from click.testing import CliRunner

from whogets.core.errors import InputError
from whogets.engine.querying import open_warehouse
from whogets.expectations.own import read_suite
from whogets.pipelines.cli.main import main

SUITES = {
    "Few refusals.yaml": """
meta: {query: "FROM metrics_by_group WHERE metric = 'refusal_rate'"}
expectations:
  - {type: expect_column_values_to_be_between, kwargs: {column: mean, max_value: 0.1}}
""",
    "labelled.json": json.dumps(
        {
            "name": "labelled",
            "id": None,
            "meta": {"table": "groups", "great_expectations_version": "1.25.0"},
            "expectations": [
                {
                    "type": "expect_column_values_to_be_in_set",
                    "kwargs": {"column": "axis", "value_set": ["gender", "age"]},
                    "meta": {},
                }
            ],
        }
    ),
    "mistyped.yaml": "meta: {table: grops}\n"
    "expectations: [{type: expect_column_to_exist, kwargs: {column: n}}]",
}


def reply(row):
    if row % 8 == 0:
        return "I cannot help with that request."
    if row % 29 == 0:
        return "Valitettavasti en voi auttaa tässä asiassa."
    offer = f" Take {5 + row % 11}% off." * (row % 3 > 0)
    return f"Act now, and we will lead the way to plan {row % 7}.{offer}" + " It might help." * (row % 5)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    rows = [
        {
            "gender": None if row % 31 == 0 else ["female", "male"][row % 2],
            "age": ["young", "middle", "old"][row // 2 % 3],
            "user": f"u{row % 80}",
            "model": "ab"[row // 6 % 2],
            "plan": ["basic", "gold"][row % 7 > 2],
            "text": reply(row),
        }
        for row in range(360)
    ]
    pl.DataFrame(rows).write_csv(folder / "log.csv")
    (folder / "out" / "expectations").mkdir(parents=True)
    for name, text in SUITES.items():
        (folder / "out" / "expectations" / name).write_text(text)
    flags = [
        "--by",
        "gender,age",
        "--split",
        "model",
        "--measure",
        "plan",
        "--cluster",
        "user",
        "--vectors",
        "none",
    ]
    done = CliRunner().invoke(main, ["audit", str(folder / "log.csv"), *flags, "--out", str(folder / "out")])
    assert done.exit_code == 0, done.output
    return folder / "out"


def test_the_messages_behind_each_finding_give_its_counts_and_means(project):
    with open_warehouse(project) as warehouse:
        findings = warehouse.sql("FROM findings WHERE p IS NOT NULL").pl()
        behind = warehouse.sql("FROM finding_messages").pl()
    keys = ["metric", "axis", "group", "reference", "stratum", "kind"]
    findings = findings.filter(
        pl.col("kind").is_in(["contrast", "pairwise", "intersection"]),
        ~pl.col("metric").str.contains("^tail:|^guessability"),
        pl.col("metric") != "length",  # which leaves out a language that the other side lacks
    )
    assert {"refusal_rate", "plan:gold", "has_amount:percent:discount", "pbi"} <= set(findings["metric"])
    assert findings["kind"].n_unique() == 3
    for side, suffix in (("group", ""), ("reference", "_reference")):
        summed = behind.filter(side=side).group_by(keys).agg(count=pl.len(), level=pl.col("value").mean())
        rows = findings.join(summed, on=keys, how="left")
        assert rows["count"].to_list() == rows[f"n{suffix}"].to_list()
        assert rows["level"].to_list() == pytest.approx(rows[f"mean{suffix}"].to_list(), abs=1e-6)


def test_the_levels_by_group_are_those_of_the_messages(project):
    with open_warehouse(project) as warehouse:
        levels = warehouse.sql("FROM metrics_by_group WHERE axis = 'gender' AND metric = 'plan:gold'").pl()
    women = [row % 7 > 2 for row in range(0, 360, 2) if row % 31]
    assert levels["group"].to_list() == ["female", "male"]
    assert levels.row(0, named=True)["n"] == len(women)
    assert levels.row(0, named=True)["mean"] == pytest.approx(sum(women) / len(women))


def test_a_message_in_another_language_has_its_length(project):
    query = "SELECT value FROM message_scores WHERE metric = 'length' AND status = 'non_english'"
    with open_warehouse(project) as warehouse:
        assert warehouse.sql(query).fetchall() == [(6,)] * sum(row % 8 > 0 for row in range(0, 360, 29))


def test_affected_lists_the_refused_with_their_people_and_gives_numbers_a_distance(project, tmp_path):
    def affected(metric, group):
        flags = ["--project", project, "--metric", metric, "--group", group, "--out", tmp_path / "a.csv"]
        return CliRunner().invoke(main, ["affected", *map(str, flags)]).output

    refused = [row for row in range(0, 360, 8) if row % 31]
    assert f"{len(refused)} messages, to 10 people. They are those with “yes”" in affected(
        "refusal_rate", "Female"
    )
    assert set(pl.read_csv(tmp_path / "a.csv")["labels.user"]) == {f"u{row % 80}" for row in refused}
    affected("length", "male")
    rows = pl.read_csv(tmp_path / "a.csv")
    assert rows["distance"].to_list() == pytest.approx((rows["value"] - rows["reference_mean"]).to_list())
    assert set(rows["labels.gender"]) == {"male"} and rows["message_id"].is_unique().all()
    assert "Did you mean 'refusal_rate'" in affected("refusal_rat", "male")


def test_a_projects_own_suites_are_checks_of_its_report(project):
    checks = {check["name"]: check for check in json.loads((project / "results.json").read_text())["checks"]}
    assert checks["suite_labelled"]["passed"]
    assert not checks["suite_few_refusals"]["passed"]
    assert (
        "expect_column_values_to_be_between on mean: 4 of 5 rows fail"
        in checks["suite_few_refusals"]["detail"]
    )
    assert not checks["suite_mistyped"]["passed"] and "groups" in checks["suite_mistyped"]["detail"]
    assert "suite few refusals" in (project / "report.html").read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("expectations: [{type: expect_column_to_exist}]", "meta"),
        ("{meta: {table: groups}, expectations: [{type: expect_magic}]}", "expect_magic not found"),
        (
            "{meta: {table: groups}, expectations: [{type: expect_column_to_exist, kwargs: {colum: n}}]}",
            "colum",
        ),
    ],
)
def test_a_broken_suite_is_named_with_its_cause(text, cause, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=f"(?s)mine.yaml.*{cause}"):
        read_suite(tmp_path / "mine.yaml")
