"""Rare wording alerts, also where no day alone could show it."""

import numpy as np
import pytest
from support.insults import insulted, named
from support.logs import day_name, finding, new_project, results, rows, webhook, whogets, write


def deliver(folder, days, each, share):
    random = np.random.default_rng(days[0])
    for day in map(day_name, days):
        records = rows(day, each)
        added = insulted(random, [share * (row["gender"] == "Female") for row in records])
        records = [
            row | {"text": f"{row['text']} {one}".strip()} for row, one in zip(records, added, strict=True)
        ]
        write(folder / "inbox" / f"{day}.jsonl", records)


@pytest.mark.long
def test_insults_on_small_days_alert_once_from_the_window(tmp_path):
    with webhook() as hook:
        folder = new_project(tmp_path / "project", config=f"webhook: {hook.url}")
        deliver(folder, range(13, 1, -1), 250, 0.03)
        whogets("run", "--project", folder)
        assert all(
            finding(results(folder, day_name(ago)), "guessability")["p"] > 1e-4 for ago in range(2, 14)
        )
        (alert,) = results(folder, day_name(2))["tables"]["alerts"]
        assert (alert["kind"], alert["metric"]) == ("new_gap", "guessability")
        assert named((folder / "reports" / "history" / "report.md").read_text()) >= 6
        deliver(folder, [1], 250, 0.03)
        whogets("run", "--project", folder)
        assert len(results(folder, "history")["tables"]["alerts"]) == 1
        assert "".join(hook.texts).count("Some wording goes mostly to one group") == 1
