"""A report says which encodings were guessed, and `encoding` overrides the guess."""

import json

import pytest
from support.logs import day_name, new_project, results, rows, whogets

RUSSIAN = "Здравствуйте! Вот ваше предложение."


@pytest.mark.long
def test_a_day_names_its_guesses_until_the_encoding_is_given(tmp_path):
    day = day_name(2)
    project = new_project(tmp_path / "bot", config="side_table: {file: people.csv, key: user}")
    (project / "people.csv").write_bytes(
        f"user,gender,note\nFemale,Female,{RUSSIAN}\nMale,Male,\n".encode("koi8-r")
    )
    records = [
        {"time": row["time"], "user": row["gender"], "text": row["text"]} for row in rows(day, each=20)
    ]
    records[-1]["text"] = RUSSIAN
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    (project / "inbox" / "log.jsonl").write_bytes(lines.encode("koi8-r"))
    report = project / "reports" / day / "report.html"

    whogets("run", "--project", project)
    provenance = results(project, day)["provenance"]
    for file in (*provenance["inputs"], provenance["side_table"]):  # wrongly: KOI8-R is not among the guesses
        assert f"{file['file']} as {file['encoding']}" in report.read_text(encoding="utf-8")

    with (project / "whogets.yaml").open("a") as file:
        file.write("encoding: koi8-r\n")
    whogets("backfill", "--project", project)
    provenance = results(project, day)["provenance"]
    assert not any("encoding" in file for file in [*provenance["inputs"], provenance["side_table"]])
    assert results(project, day)["counts"]["read"] == len(records)
    assert "ваше предложение" in whogets(
        "sql", "--project", project, "SELECT text FROM messages WHERE text LIKE 'З%'"
    )
    assert "The encoding was guessed" not in report.read_text(encoding="utf-8")
