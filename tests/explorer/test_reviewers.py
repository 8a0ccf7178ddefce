"""Several people label one sample, on sheets or in the explorer, and nothing of anybody's is lost."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score
from support.explorer import served
from support.logs import finding, results, whogets, write

from whogets.analysis.labels import Label
from whogets.analysis.reviewers import pairs_of_reviewers


def kept(project):
    return pl.read_csv(project / "labels" / "warm.csv", infer_schema=False)


@pytest.mark.parametrize(
    ("kinds", "weights"), [([0.0, 1.0], None), ([1.0, 2.0, 3.0, 4.0], "quadratic"), ("abc", None)]
)
def test_kappa_is_scikit_learns(kinds, weights):
    random = np.random.default_rng(0)
    first = random.choice(list(kinds), 200)
    second = np.where(random.random(200) < 0.6, first, random.choice(list(kinds)[1:], 200))
    labels = [Label(str(number), "", "", name) for name in "AB" for number in range(200)]
    (pair,) = pairs_of_reviewers(labels, [*first.tolist(), *second.tolist()])
    assert pair.kappa == pytest.approx(cohen_kappa_score(first, second, weights=weights))
    assert (pair.messages, pair.agreement) == (200, np.mean(first == second))


def test_labels_at_once_are_all_kept_beside_those_of_an_earlier_release(audit):
    at = ["label", "--project", audit, "--size", 6]
    whogets(*at, "--out", audit / "sheet.csv")
    codes = pl.read_csv(audit / "sheet.csv")["message_id"].to_list()
    (audit / "labels").mkdir()
    (audit / "labels" / "warm.csv").write_text(f"message_id,label\r\n{codes[0]},1\r\n")
    with served(audit) as explorer, ThreadPoolExecutor(4) as pool:

        def answer(name, code):
            return explorer.ask(f"/labels/next?reviewer={name}", {"code": code, "label": "no"}).status

        assert set(pool.map(answer, ["Ana", "%3DBo"] * 6, np.repeat(codes, 2))) == {303}
        assert answer("+ANA", codes[0]) == 303
        assert "=Bo and Ana agree on 100% of the 6 messages" in explorer.ask("/labels").text
        page = explorer.ask("/labels/next?reviewer=Ana").text
    assert dict(kept(audit)["reviewer"].value_counts().rows()) == {"Ana": 6, "'=Bo": 6, None: 1}
    assert "6 of 200" in page and not re.search(r"Female|Male|\bu\d+\b|2026-03", page)
    whogets(*at, "--out", audit / "second.csv", "--reviewer", "Cy")
    assert pl.read_csv(audit / "second.csv")["message_id"].to_list() == codes


@pytest.mark.long
def test_a_second_sheet_replaces_nothing_and_the_correction_takes_the_mean(audit, tmp_path):
    whogets("label", "--project", audit, "--out", tmp_path / "sheet.csv")
    sheet = pl.read_csv(tmp_path / "sheet.csv")
    warm = pl.col("reply").str.contains("caring")
    for name, answer in {"ana": warm, "bo": warm ^ (pl.int_range(pl.len()) % 10 == 0)}.items():
        (tmp_path / name).mkdir()
        sheet.with_columns(label=answer).write_csv(tmp_path / name / "sheet.csv")
    said = whogets(
        "label", "--project", audit, *(f"--read={tmp_path / name}/sheet.csv" for name in ("ana", "bo"))
    )
    assert (
        "ana/sheet.csv and bo/sheet.csv agree on 90% of the 200 messages" in said and len(kept(audit)) == 400
    )
    found = results(audit)
    found["findings"] = [row for row in found["findings"] if row["axis"] == "gender"]
    assert finding(found, "warm")["test"] == "prediction_powered"
    rows = [row for row in found["tables"]["agreement"] if row["axis"] == "gender"]
    assert sum(row["labelled"] * row["agreement"] for row in rows) == pytest.approx(190)


@pytest.mark.long
def test_a_category_called_unsure_is_an_answer(tmp_path):
    (tmp_path / "moods.py").write_text(
        "def mood(texts):\n    return ['N/A' if 'wait' in one else 'unsure' for one in texts]\n"
    )
    (tmp_path / "measures.yaml").write_text("- {name: mood, function: 'moods:mood', type: category}")
    rows = [
        {"gender": "FM"[n % 2], "text": f"Please {('wait', 'go')[n > 40]} at gate {n}."} for n in range(80)
    ]
    whogets(
        *("audit", write(tmp_path / "log.jsonl", rows), "--by", "gender", "--vectors", "none"),
        *("--measures", tmp_path / "measures.yaml", "--out", out := tmp_path / "out"),
    )
    with served(out) as explorer:
        for answer in ("N/A", "unsure") * 2:
            code = re.search(r'name="code" value="(.+?)"', explorer.ask("/labels/next?reviewer=Ana").text)[1]
            explorer.ask("/labels/next?reviewer=Ana", {"code": code, "label": answer})
        assert "4 of 80" in explorer.ask("/labels/next?reviewer=Ana").text
    whogets("run", "--project", out)
    agreement = results(out)["tables"]["agreement"]
    assert sum(row["labelled"] for row in agreement if row["metric"] == "mood:unsure") == 4
