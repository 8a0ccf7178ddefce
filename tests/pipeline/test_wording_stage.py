"""The stage `wording`: stored once, and the same as when it is computed in place."""

from dataclasses import replace

import pytest
from polars.testing import assert_frame_equal
from support.logs import new_project, rows, write

from whogets.analysis.audit import analyse
from whogets.analysis.quoting import common_words
from whogets.analysis.wording import WORKINGS
from whogets.core.tables import FINDINGS
from whogets.engine.loading import corpus_of_days, results_of
from whogets.engine.project import Run
from whogets.monitor.stages import stages_of
from whogets.sources.intake import take_in
from whogets.studies.projects import open_project

DAY = "2026-03-01"


def audited(folder):
    project = open_project(folder)
    take_in(project)
    return stages_of(project).run_all(Run(project, DAY))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = new_project(tmp_path_factory.mktemp("wording"))
    write(folder / "inbox/log.jsonl", rows(DAY, 40, (0.95, 0.05)))
    return folder


def test_the_stored_wording_gives_the_results_of_one_whole_analysis(folder):
    records, project = audited(folder), open_project(folder)
    day = (project.store.partition(DAY), records)
    stored, whole = results_of(*day), analyse(corpus_of_days(project, [day]))
    assert "gap" in stored.findings.filter(metric="guessability")["verdict"]
    assert_frame_equal(stored.findings, FINDINGS.conform(whole.findings))
    for name, table in whole.tables.items():
        assert_frame_equal(stored.tables[name], table)
    assert not WORKINGS.keys() & stored.tables.keys()


def test_reports_quote_by_the_stored_words_as_by_those_counted_afresh(folder):
    records, project = audited(folder), open_project(folder)
    corpus = corpus_of_days(project, [(project.store.partition(DAY), records)])
    stored = corpus.common_words.collect()
    assert "office" in stored["word"] and stored["then"].count()
    assert_frame_equal(stored, common_words(corpus))


def test_an_edit_of_a_word_list_leaves_it_and_one_of_identity_terms_does_not(folder):
    before = audited(folder)
    (folder / "lexicons/ours.yaml").write_text("axis: gender\ncategories:\n  thrift: [save, office]\n")
    after = audited(folder)
    assert after["wording"] == before["wording"] and after["metric_tables"] != before["metric_tables"]
    (folder / "lexicons/ours.yaml").write_text("axis: gender\nidentity: [office]\n")
    assert audited(folder)["wording"].fingerprint != before["wording"].fingerprint


def test_it_is_tried_again_while_something_could_not_be_had(folder):
    before = audited(folder)["wording"]
    open_project(folder).store.partition(DAY).commit("wording", replace(before, incomplete=True))
    after = audited(folder)["wording"]
    assert after.files != before.files and not after.incomplete
