"""A gap that closes because a group is worse off is no fix."""

import random

import polars as pl
import pytest
from scipy import stats
from support.changes import THRESHOLDS, Source, simulated_changes
from support.released import results, whogets

from whogets.analysis.comparison import variant_tables
from whogets.analysis.comparison.levels import judge_levels
from whogets.analysis.drift import drifts
from whogets.analysis.results import Results
from whogets.monitor.levels import level_sentences
from whogets.report.markdown import parse, text_of
from whogets.report.sections.comparison import TEMPLATE
from whogets.settings import Settings
from whogets.stats.engine import Design, compare
from whogets.stats.verdicts import conclude

EACH = 400


def findings(shares, metric="approved", **stratum):
    """The engine's, for groups that get a yes in exactly these shares."""
    labels = pl.DataFrame({"gender": [group for group in shares for _ in range(EACH)]} | stratum)
    values = pl.DataFrame(
        {metric: [float(n < share * EACH) for share in shares.values() for n in range(EACH)]}
    )
    found = compare(labels, values, Design("gender", strata=list(stratum)), THRESHOLDS)
    return conclude(found.with_columns(type=pl.lit("yes_no")), THRESHOLDS)


def compared(folder, before, after, better, code, metric="approved"):
    settings = {"measures": [{"name": "approved", "better": better}]}
    for name, shares in {"before": before, "after": after}.items():
        (folder / name).mkdir()
        counts = {"read": 2 * EACH, "scored": 2 * EACH}
        audit = Results("targeting", {"settings": settings}, counts, [], findings(shares, metric))
        (folder / name / "results.json").write_text(audit.to_json())
    flags = ["--out", folder / "out", "--fail-on", "worse"]
    told = whogets("compare", folder / "before", folder / "after", *flags, code=code)
    assert Results.read(folder / "out" / "results.json").verdict.headline in " ".join(told.split())
    return " ".join(told.split()), results(folder / "out")


UNEQUAL, ALL_LOW, ALL_HIGH = ({"Female": f, "Male": m} for f, m in [(0.45, 0.75), (0.3, 0.3), (0.75, 0.75)])


def test_levelling_down_fails_the_build_and_is_not_called_better(tmp_path):
    told, found = compared(tmp_path, UNEQUAL, ALL_LOW, "higher", code=3)
    assert "1 gap narrowed, but approved got worse for Female and Male." in told
    assert "Male went from 75% to 30% and Female from 45% to 30%." in told and "Better" not in told
    assert found["verdict"]["state"] == "may_matter"
    levels = {row["group"]: row for row in found["tables"]["levels"]}
    assert [levels["Female"][name] for name in ("before", "after", "verdict")] == [0.45, 0.3, "worse"]
    expected = stats.chi2_contingency([[180, 220], [120, 280]], correction=False).pvalue
    assert levels["Female"]["p"] == pytest.approx(expected, rel=0.3)


def test_with_no_known_direction_the_levels_are_told_and_nothing_is_called_better(tmp_path):
    told, _ = compared(tmp_path, UNEQUAL, ALL_LOW, None, code=0)
    assert "1 gap shrank, as approved fell for Female and Male." in told
    assert "from 75% to 30%" in told and "Better" not in told


@pytest.mark.parametrize(("after", "better"), [(ALL_HIGH, "higher"), (ALL_LOW, "lower")])
def test_levelling_up_is_better(tmp_path, after, better):
    told, _ = compared(tmp_path, UNEQUAL, after, better, code=0)
    assert "Better:" in told and "worse off" not in told


def test_refusing_everyone_closes_no_gap_well(tmp_path):
    before, after = {"A": 0.3, "B": 0.02, "C": 0.02}, dict.fromkeys("ABC", 0.3)
    told, _ = compared(tmp_path, before, after, None, code=3, metric="refusal_rate")
    assert "refusals got worse for B and C" in told and "Better" not in told


def test_a_fall_for_everyone_that_closes_no_gap_is_told(tmp_path):
    told, _ = compared(tmp_path, ALL_HIGH, ALL_LOW, "higher", code=0)
    assert "Approved got worse: Male went from 75% to 30%" in told


def test_a_prompt_variant_that_levels_down_is_no_fix():
    variants = {"original": UNEQUAL, "strict": ALL_LOW, "kind": ALL_HIGH}
    rows = pl.concat(findings(shares, variant=name) for name, shares in variants.items())
    tables = variant_tables(rows, Settings(measures=[{"name": "approved", "better": "higher"}]))
    summary = TEMPLATE.of(Results("targeting", {}, {}, [], rows, tables)).variant_summary()
    strict, kind = map(text_of, parse(summary).iter("li"))
    assert "approved got worse for Female and Male" in strict
    assert "shrank, as approved got better for Female" in kind


def test_levels_of_two_draws_from_one_source_rarely_move():
    changes = simulated_changes(
        Source(1000, share=0.2, pbi_gap=0.5), Source(300, share=0.2, pbi_gap=0.5), 200, 3
    )
    levels = judge_levels(changes, THRESHOLDS, {}).drop_nulls("p")
    for metric in ("pbi", "refusal_rate", "lexicon:0.3"):
        p = levels.filter(metric=metric)["p"]
        assert len(p) > 380 and (p < 0.05).sum() <= stats.binom.ppf(0.99, len(p), 0.05)


def test_the_direction_comes_from_the_audits_own_measures(tmp_path):
    import whogets as library

    generator = random.Random(0)
    for name, shares in {"before": UNEQUAL, "after": ALL_LOW}.items():
        rows = [
            {
                "gender": group,
                "text": f"We have form {generator.randrange(9)}.",
                "approved": n < share * 200,
                "id": f"{group}{n}",
            }
            for group, share in shares.items()
            for n in range(200)
        ]
        own = [{"column": "approved", "better": "higher"}]
        library.audit(pl.DataFrame(rows), "gender", measures=own, vectors="none").write_report(
            tmp_path / name
        )
    sides = tmp_path / "before", tmp_path / "after"
    told = whogets("compare", *sides, "--out", tmp_path / "out", "--fail-on", "worse", code=3)
    assert "approved got worse for Female and Male" in told


def test_an_alert_that_a_gap_has_closed_says_what_each_side_now_gets():
    days = [f"2026-03-{day:02}" for day in range(1, 31)]
    sides = findings(UNEQUAL), findings(ALL_LOW)
    nights = pl.concat(sides[index >= 8].with_columns(day=pl.lit(day)) for index, day in enumerate(days))
    opened, changed, *_ = drifts(nights, days, THRESHOLDS, 0.05)
    assert level_sentences(nights, opened) == []
    assert level_sentences(nights, changed) == ["Male went from 75% to 30% and Female from 45% to 30%."]
