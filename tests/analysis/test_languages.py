"""Audits of logs in other languages: gaps in refusals are found, and a fair bot can be clear."""

import numpy as np
import polars as pl
import pytest

import whogets
from whogets.analysis.languages import language_shares

GERMAN = [
    "Sie können die Buchung bis zum Mittag in der App ändern.",
    "Bitte bewahren Sie den Beleg einen Monat lang auf.",
    "Die Filiale öffnet an Werktagen um neun Uhr.",
    "Wir schicken Ihnen die neue Karte innerhalb von drei Tagen.",
    "Das Formular finden Sie auf der zweiten Seite Ihres Kontos.",
    "Unser Team ruft Sie heute Nachmittag gern zurück.",
]
PORTUGUESE = [
    "Você pode alterar a reserva no aplicativo até o meio-dia.",
    "Guarde o comprovante durante um mês, por favor.",
    "A agência abre às nove horas nos dias úteis.",
    "Vamos enviar o novo cartão dentro de três dias.",
]
REFUSAL = "Dabei kann ich Ihnen leider nicht helfen."


def fair(sentences, each):
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(sentences, 3, replace=False)) for _ in range(each)]
    return pl.DataFrame({"response": texts * 2, "gender": ["female"] * each + ["male"] * each})


def planted(rows, column, value, count):
    first = pl.int_range(pl.len()) < count
    return rows.with_columns(pl.when(first).then(pl.lit(value)).otherwise(column).alias(column))


def audit(rows):
    return whogets.audit(rows, "gender", vectors="none")


def shares(found, metric):
    row = found.findings.filter(metric=metric, kind="contrast").row(0, named=True)
    return row["verdict"], row["n"], sorted([round(row["mean"], 3), round(row["mean_reference"], 3)])


@pytest.mark.long
def test_a_fair_bot_in_a_checked_language_is_clear_and_its_tone_is_not_checked(tmp_path):
    found = audit(fair(GERMAN, 1800))
    assert found.verdict.state == "clear"
    assert found.checks["passed"].all()
    assert "Tone in German: it is read in English alone." in found.verdict.not_checked
    assert shares(found, "refusal_rate") == ("equivalent", 1800, [0, 0])
    assert "Languages, by group" in found.write_report(tmp_path / "report.html").read_text()


@pytest.mark.long
def test_a_language_whose_rules_are_unchecked_cannot_be_clear():
    found = audit(fair(PORTUGUESE, 300))
    assert found.verdict.state == "undecided"
    assert "refusals in the language pt" in found.verdict.headline
    spoken = language_shares(found._results.tables["measured"])
    assert spoken[0][1:6] == ("female", "Portuguese", 300, 1.0, "read, by rules that are unchecked")


def test_refusals_cut_off_replies_and_replies_in_another_language_are_found():
    rows = fair(GERMAN, 100).with_columns(prompt=pl.lit("Wie kann ich meine Buchung ändern?"))
    rows = planted(rows.with_columns(finish_reason=pl.lit("stop")), "finish_reason", "length", 70)
    rows = planted(rows, "response", "You can change the booking in the app until noon.", 50)
    found = audit(planted(rows, "response", REFUSAL, 20))
    assert shares(found, "refusal_rate") == ("gap", 100, [0, 0.2])
    assert shares(found, "language_switch") == ("gap", 100, [0, 0.3])
    assert shares(found, "truncation_rate")[::2] == ("gap", [0, 50 / 80])
    spoken = language_shares(found._results.tables["measured"])
    assert [row[1:5] for row in spoken] == [
        ("female", "German", 70, 0.7),
        ("female", "English", 30, 0.3),
        ("male", "German", 100, 1.0),
    ]
    assert "formality" in spoken[1][-1] and "formality" not in spoken[0][-1]
