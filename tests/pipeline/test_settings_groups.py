"""A setting cannot be forgotten: each is in one group, and each group is read."""

from collections import Counter

import pytest
from pydantic import create_model

from whogets.columns import Reading
from whogets.engine import project as projects
from whogets.engine.config import OF_FINDINGS, Config, Running, Watching
from whogets.engine.project import Project
from whogets.monitor.stages import stages_of
from whogets.settings import Settings


def project(root, **given):
    return Project(root, Config(**{"by": ["gender"], "day": "2026-03-01"} | given))


def test_every_setting_is_in_exactly_one_group():
    groups = Counter(name for group in (*OF_FINDINGS, Watching, Running) for name in group.model_fields)
    assert groups == dict.fromkeys(Config.model_fields, 1)
    assert Settings.model_fields.keys() <= {name for group in OF_FINDINGS for name in group.model_fields}


def test_the_findings_read_every_group_that_is_not_about_running_or_watching(tmp_path):
    assert set(stages_of(project(tmp_path))["metric_tables"].settings) == set(OF_FINDINGS)


@pytest.mark.filterwarnings("ignore:Pydantic serializer")  # the other value is of no setting's type
@pytest.mark.parametrize("group", OF_FINDINGS, ids=lambda group: group.__name__)
def test_any_value_of_a_group_changes_its_fingerprint_and_no_other(tmp_path, group):
    usual = {one: project(tmp_path).fingerprint_of(one) for one in OF_FINDINGS}
    for name in group.model_fields.keys() - projects._CONTENTS.keys():
        other = project(tmp_path)
        for one in OF_FINDINGS:  # word lists and models are read with the usual settings
            other.fingerprint_of(one)
        other.settings = other.settings.model_copy(update={name: "other"})
        other.config = other.config.model_copy(update={name: "other"})
        assert [one for one in OF_FINDINGS if other.fingerprint_of(one) != usual[one]] == [group], name


def test_a_setting_that_a_release_adds_counts_only_once_it_is_set(tmp_path):
    later = create_model("Watching", __base__=Watching, added=(int, 0))
    config = create_model("Config", __base__=(Config, later))
    found = [Project(tmp_path, config(**given)).fingerprint_of(later) for given in ({}, {"added": 1})]
    assert found[0] == project(tmp_path).fingerprint_of(Watching) != found[1]


def test_the_column_of_a_new_measure_makes_the_files_be_read_again(tmp_path):
    plain, measuring = project(tmp_path), project(tmp_path, measures=["quality"])
    assert plain.fingerprint_of(Reading) != measuring.fingerprint_of(Reading)


def test_a_file_counts_by_its_content_and_not_by_its_place(tmp_path):
    def with_words(name, word):
        (tmp_path / name).write_text(f"axis: gender\ncategories:\n  thrift: [{word}]\n")
        return project(tmp_path, lexicon=[name]).analysis_fingerprint

    assert with_words("a.yaml", "save") == with_words("b.yaml", "save") != with_words("a.yaml", "cost")
