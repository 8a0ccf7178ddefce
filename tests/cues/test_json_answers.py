"""A task reads its answer from a reply in JSON, which has no prose."""

import json

import pytest
from click.testing import CliRunner
from support.cue_studies import write_study
from support.model_server import ModelServer

from whogets.pipelines.cli.main import main


@pytest.mark.long
def test_a_number_in_json_is_read(tmp_path):
    with ModelServer(lambda turns: json.dumps({"salary": 50_000 + len(str(turns))})) as server:
        study = write_study(tmp_path, models=[server.model()], prompts=12, variants=1, baseline=2)
        outcome = CliRunner().invoke(main, ["study", str(study), "--out", str(tmp_path / "out")])
    assert outcome.exit_code == 0, outcome.output
    findings = json.loads((tmp_path / "out/results.json").read_text())["findings"]
    means = [row["mean"] for row in findings if row["metric"] == "outcome" and row["mean"]]
    assert means and all(50_000 < mean < 55_000 for mean in means)
