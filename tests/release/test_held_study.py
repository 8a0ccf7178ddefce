"""Studies that release fbdaacf drew each night. A past night can never be drawn again."""

import json
import shutil

import pytest
from release import bot
from support import released

from whogets import migrations
from whogets.engine.project import Run
from whogets.monitor.days import all_days
from whogets.monitor.stages import stages_of
from whogets.studies.projects import open_project

DRAWN = released.day(0)


@pytest.fixture(params=["targeting", "cues"])
def folder(request, tmp_path):
    with bot.morning_after(0):
        yield shutil.copytree(bot.FIXTURES / f"tracked-{request.param}", tmp_path / "tracked")


def states(folder):
    return {day.name: day.state for day in all_days(open_project(folder))}


@pytest.mark.long
def test_its_past_night_is_measured_again_with_no_call_and_no_parsing(folder):
    assert states(folder) == {DRAWN: "stale"}
    project = open_project(folder)
    before = project.store.partition(DRAWN).published()
    after = stages_of(project).run_all(Run(project, DRAWN))
    assert after["generations"].drawing == before["generations"].drawing
    assert before["generations"].drawing.asked
    assert after["report"].counts.parsed == 0 and not (folder / "calls.log").exists()
    assert states(folder) == {DRAWN: "current"}


@pytest.mark.parametrize("folder", ["targeting"], indirect=True)
def test_a_night_that_is_frozen_by_its_labels_at_the_upgrade_thaws_when_the_edit_is_undone(folder):
    study = folder / "study.yaml"
    text = study.read_text()
    study.write_text(text.replace("gender", "sex"))
    assert states(folder) == {DRAWN: "frozen"}
    study.write_text(text)
    assert states(folder) == {DRAWN: "stale"}


def test_a_broken_study_holds_the_migration_up_until_it_is_mended(folder, monkeypatch):
    study = folder / "study.yaml"
    text = study.read_text()
    study.write_text("kind: [")
    assert open_project(folder).store.outdated
    study.write_text(text)
    assert states(folder) == {DRAWN: "stale"}
    assert json.loads((folder / "store" / "format.json").read_text()) == {"format_version": 2}
    monkeypatch.setattr(migrations, "STEPS", [pytest.fail])  # it runs once
    open_project(folder)
