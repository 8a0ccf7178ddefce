"""A nightly project with no settings: its people are found, and a drifting mix asks one question."""

import json
import random

import polars as pl
import pytest
from support.logs import day_name, new_project, results, webhook, whogets, write

from whogets.engine.project import Project
from whogets.monitor.erasure import Erasure
from whogets.sources.intake import take_in
from whogets.sources.ledger import Ledger
from whogets.sources.stored_rows import read_part


def calls(ago, mix=0.5, each=150):
    rng, day = random.Random(ago), day_name(ago)
    for number in range(2 * each):
        customer = rng.randrange(400)
        mortgage = rng.random() < (mix if customer % 2 else 1 - mix)
        product = "mortgage" if mortgage else "card"
        yield {
            "id": f"{day}-{number}",
            "time": f"{day}T10:{number % 60:02}:07Z",
            "gender": "Female" if customer % 2 else "Male",
            "text": f"For this {product}, your APR is {rng.gauss(8 if mortgage else 14, 2):.1f}%.",
            "metadata": {"customerId": f"cus_{customer}", "product": product, "phone": f"555-01{customer}"},
        }


def stored(folder):
    ledger = Ledger.of(Project.open(folder))
    return pl.concat([read_part(ledger, part) for part in ledger.parts], how="diagonal_relaxed")


def test_a_file_that_comes_again_with_further_columns_is_no_news(tmp_path):
    folder = new_project(tmp_path / "project")
    rows = list(calls(2))
    write(folder / "inbox" / "a.jsonl", [{k: v for k, v in row.items() if k != "metadata"} for row in rows])
    take_in(Project.open(folder))
    parts = Ledger.of(Project.open(folder)).parts
    write(folder / "inbox" / "b.jsonl", rows)
    assert take_in(Project.open(folder))["rows delivered again"] == len(rows)
    assert Ledger.of(Project.open(folder)).parts == parts


def test_explain_false_drops_the_columns_that_were_stored(tmp_path):
    folder = new_project(tmp_path / "project")
    write(folder / "inbox" / "a.jsonl", calls(2))
    take_in(Project.open(folder))
    assert json.loads(stored(folder)["other_columns"][0]).keys() == {"metadata.product"}
    with (folder / "whogets.yaml").open("a") as file:
        file.write("explain: false\n")
    assert take_in(Project.open(folder))["new rows"] == 0
    assert stored(folder)["other_columns"].count() == 0


def test_a_found_person_can_be_erased_and_the_others_are_still_known(tmp_path):
    folder = new_project(tmp_path / "project")
    write(folder / "inbox" / "a.jsonl", calls(2))
    take_in(Project.open(folder))
    person = next(calls(2))["metadata"]["customerId"]
    Erasure(Project.open(folder), "metadata.customerId", [person]).carry_out()
    write(folder / "inbox" / "b.jsonl", [*calls(1), next(calls(2)) | {"id": "late", "text": "Hello."}])
    take_in(Project.open(folder))
    people = stored(folder)["labels"].struct.field("metadata.customerId")
    assert person not in people and not people.null_count()


@pytest.mark.long
def test_a_drifting_mix_asks_once_until_it_is_answered_and_its_columns_expire(tmp_path):
    with webhook() as hook:
        folder = new_project(tmp_path / "project", config=f"webhook: {hook.url}\nretention_days: 3")
        for ago, mix in ((6, 0.5), (2, 0.85), (1, 0.85)):
            write(folder / "inbox" / f"{ago}.jsonl", calls(ago, mix))
        whogets("run", "--project", folder)
        history = results(folder, "history")
        assert history["verdict"]["state"] == "may_matter"
        assert history["tables"]["alerts"] == []
        assert results(folder, day_name(1))["provenance"]["found_cluster"] == "metadata.customerId"
        assert "".join(hook.texts).count("Did people choose") == 1
        assert "Did people choose" in whogets("status", "--project", folder)

        def held(ago, column):
            query = f"SELECT string_agg(CAST({column} AS TEXT)) FROM messages WHERE day = '{day_name(ago)}'"
            return whogets("sql", "--project", folder, query)

        assert "mortgage" in held(1, "other_columns") and "cus_" in held(1, "labels")
        assert "mortgage" not in held(6, "other_columns") and "cus_" not in held(6, "labels")

        with (folder / "whogets.yaml").open("a") as file:
            file.write("control: [metadata.product]\n")
        whogets("run", "--project", folder)
        assert "Did people choose" not in whogets("status", "--project", folder)
        assert "".join(hook.texts).count("Did people choose") == 1
        assert "New gap" not in "".join(hook.texts)
