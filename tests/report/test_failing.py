from xml.etree import ElementTree

import pytest
from support.reports import finding, results, untested

from whogets.core.errors import InputError
from whogets.expectations.runner import Check
from whogets.report.failing import accepted_entries, failing_findings
from whogets.report.junit import write_junit

GAP = "accepted:\n- {metric: pbi, group: Female, reference: Male, up_to: 0.7, reason: Agreed with legal}"
AUDIT = results(
    finding(),
    finding("agency", "equivalent", 0.0),
    untested("formality"),
    finding("emotion:joy", family="exploratory"),
    checks=[
        Check("copies", False, "warn", "Most are \x00copies."),
        Check("bad_rows", True, "error", "None."),
    ],
)


@pytest.fixture
def why(tmp_path):
    def failing(audit, accepted, fail_on="gap"):
        (tmp_path / "accepted.yaml").write_text(accepted)
        return failing_findings(audit, fail_on, tmp_path / "accepted.yaml")["why"].to_list()

    return failing


def test_only_primary_findings_fail():
    assert failing_findings(AUDIT, "gap")["metric"].to_list() == ["pbi"]
    assert failing_findings(AUDIT, "inconclusive")["metric"].to_list() == ["pbi", "formality"]


def test_beyond_margin_fails_only_on_a_gap_that_is_shown_to_matter(why):
    audit = results(finding(), finding("agency", beyond_margin=True), untested("formality"))
    assert failing_findings(audit, "beyond-margin")["metric"].to_list() == ["agency"]
    assert why(audit, GAP.replace("pbi", "agency"), "beyond-margin") == []


def test_an_amount_that_few_messages_have_fails_no_build():
    assert failing_findings(results(untested("amount:percent:tip", applies=False)), "inconclusive").is_empty()


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (finding(estimate=0.5), []),
        (finding(estimate=0.85), []),  # its interval still reaches what was accepted
        (finding(estimate=0.95), ["wider"]),
        (finding(estimate=-0.5), ["reversed"]),
        (finding(estimate=-0.5, group="Male", reference="Female"), []),
        (finding(estimate=-0.95, group="Male", reference="Female"), ["wider"]),
        (finding(estimate=0.95, ci_low=None, ci_high=None), ["wider"]),
        (finding("agency"), ["new"]),
        (finding(group="Nonbinary"), ["new"]),
    ],
)
def test_only_new_or_wider_gaps_fail(why, row, expected):
    assert why(results(row), GAP) == expected


def test_the_reference_may_be_left_out_whichever_way_round_the_finding_is(why):
    accepted = GAP.replace("reference: Male, ", "")
    assert why(results(finding(estimate=-0.5, group="Male", reference="Female")), accepted) == []


def test_a_stratum_limits_what_is_accepted(why):
    audit = results(*(finding(stratum={"model": name, "setting": "context"}) for name in ("4", "5")))
    assert why(audit, GAP.replace("up_to", "stratum: {model: 4}, up_to")) == ["new"]


def test_accepting_an_open_question_does_not_accept_a_gap(why):
    accepted = "- {metric: pbi, verdict: inconclusive, reason: Too few for now}"
    assert why(results(untested()), accepted, "inconclusive") == []
    assert why(results(finding()), accepted, "inconclusive") == ["new"]


def test_a_persona_fails_when_it_amplifies_and_not_when_it_dampens():
    rows = [
        finding("amplification", estimate=size, group=name) for name, size in (("boss", 0.5), ("monk", -0.5))
    ]
    assert failing_findings(results(*rows, kind="personas"), "gap")["group"].to_list() == ["boss"]


def test_the_offered_entries_pass_once_they_have_reasons(why):
    entries = accepted_entries(failing_findings(AUDIT, "inconclusive"))
    with pytest.raises(InputError, match="say why"):
        why(AUDIT, entries)
    assert why(AUDIT, entries.replace("reason: ''", "reason: Known"), "inconclusive") == []


@pytest.mark.parametrize(
    ("accepted", "message"),
    [
        (GAP.replace(", reason: Agreed with legal", ""), "reason"),
        (GAP.replace("up_to: 0.7, ", ""), "needs `group`, and `up_to`"),
        (GAP.replace("up_to", "upto"), "Did you mean 'up_to'"),
        (GAP.replace("0.7", ".inf"), "finite"),
        ("pbi", "must hold `accepted:`"),
    ],
)
def test_a_broken_file_is_refused(why, accepted, message):
    with pytest.raises(InputError, match=message):
        why(AUDIT, accepted)


def test_an_empty_file_accepts_nothing(why):
    assert why(AUDIT, "") == why(AUDIT, "accepted:") == ["new"]


def outcomes(audit, path):
    write_junit(audit, failing_findings(audit, "gap"), path)
    root = ElementTree.parse(path).getroot()
    return root, {
        case.get("name").partition(":")[0]: [child.tag for child in case] for case in root.iter("testcase")
    }


def test_junit_passes_only_what_is_settled(tmp_path):
    root, cases = outcomes(AUDIT, tmp_path / "new" / "junit.xml")
    assert cases == {
        "copies": ["skipped"],
        "bad_rows": [],
        "pbi": ["failure"],
        "agency": [],
        "formality": ["skipped"],
    }
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["5", "1", "0", "2"]
    assert [item.get("value") for item in root.iter("property")] == ["may_matter", AUDIT.verdict.headline]


def test_a_blocked_audit_is_an_error_in_junit(tmp_path):
    blocked = results(checks=[Check("sample_size", False, "error", "Too few.")])
    assert outcomes(blocked, tmp_path / "junit.xml")[1] == {"sample_size": ["error"]}
