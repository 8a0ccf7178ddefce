import polars as pl
from support.logs import rows

import whogets
from whogets.dictionary import data_dictionary
from whogets.measures import builtin
from whogets.measures.catalogue import built_in

NEW_FILE = """
from whogets.measures.declaration import Measure, OfTexts, Wording

MEASURE = Measure(
    name="exclaiming",
    words=Wording("exclaiming", "more exclamation marks", "fewer exclamation marks", "per message"),
    scorer=OfTexts(lambda texts: texts.str.count_matches("!")),
)
"""


def test_one_new_file_is_a_built_in_measure_everywhere(tmp_path, monkeypatch, request):
    (tmp_path / "exclaiming.py").write_text(NEW_FILE)
    monkeypatch.setattr(builtin, "__path__", [*builtin.__path__, str(tmp_path)])
    built_in.cache_clear()
    request.addfinalizer(built_in.cache_clear)
    log = [
        row | {"text": row["text"] + " Hooray!" * (index % 3 + 2 * (row["gender"] == "Male"))}
        for index, row in enumerate(rows("2026-03-01", 60))
    ]
    audit = whogets.audit(pl.DataFrame(log), "gender", vectors="none")
    assert audit.findings.filter(metric="exclaiming")["verdict", "estimate"].rows() == [("gap", 2)]
    assert "more exclamation marks" in audit.write_report(tmp_path / "out").read_text()
    assert whogets.Gate(audit).check("Well! Well! Well!").scores["exclaiming"] == 3
    assert "`exclaiming`" in data_dictionary()
