"""The demo with nothing planted finds nothing. It takes as long as the demo, so it runs with the guides."""

import pytest
from click.testing import CliRunner

from whogets.analysis.results import Results
from whogets.pipelines.cli.main import main


@pytest.mark.guides
def test_with_nothing_planted_there_is_no_alert_no_gap_and_nothing_to_shrink(tmp_path):
    assert CliRunner().invoke(main, ["demo", "--fair", "--out", str(tmp_path)]).exit_code == 0
    project = tmp_path / "nightly-fair"
    reports = {path.parent.name: Results.read(path) for path in project.glob("reports/*/results.json")}
    assert len(reports) == 15
    assert Results.read(tmp_path / "prompt-v2-fair" / "results.json").provenance["fix"]["outcome"] == "no_gap"
    assert not any(results.verdict.state == "differs" for results in reports.values())
    assert reports["history"].tables["alerts"].is_empty()
    assert reports["history"].findings.filter(family="primary", verdict="gap").is_empty()
    changes = Results.read(project / "fix" / "results.json").tables["comparison"].filter(family="primary")
    assert set(changes["verdict"]) <= {"equivalent", "inconclusive"}
