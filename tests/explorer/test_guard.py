"""Who gets an answer, and that users' text stays text in it."""

import csv
import io
from urllib.parse import urlencode

import pytest
from support.explorer import MARKUP, TOOL, served
from support.logs import whogets

from whogets.files.writing import write_json

OF_TOOL = urlencode({"metric": f"tool:{TOOL}", "axis": "gender", "group": "Female", "reference": "Male"})
PATHS = ["/", "/findings", "/messages", "/messages.csv", "/alerts/1", "/labels", "/style.css", "/nowhere"]
PATHS += ["/reports/history/report.html", "/labels/next?reviewer=a"]


@pytest.mark.parametrize("path", PATHS)
def test_nothing_goes_to_a_request_with_no_token_or_from_elsewhere(explorer, path):
    with_token = f"{path}{'&' if '?' in path else '?'}token="
    answers = [
        explorer.ask(path, token=False),
        explorer.ask(f"{with_token}%C3%A9{explorer.token[1:]}", token=False),
        explorer.ask(path, Sec_Fetch_Site="same-site"),
        explorer.ask(with_token + explorer.token, Host=f"rebound.example:{explorer.port}"),
        explorer.ask(with_token + explorer.token, Origin="http://other.example"),
        explorer.ask(path, {"state": "fixed"}, Origin=f"http://127.0.0.1:{explorer.port + 1}"),
        explorer.ask(path, {"state": "fixed"}, Origin="null"),
    ]
    assert {(one.status, one.text) for one in answers} == {(403, answers[0].text)}
    assert explorer.token not in str(answers)


def test_the_printed_address_gives_a_cookie_and_nothing_is_cached(explorer):
    assert explorer.socket.getsockname()[0] == "127.0.0.1"
    first = explorer.ask(f"/?token={explorer.token}", token=False)
    assert first.status == 200 and explorer.token not in first.text
    assert "HttpOnly" in first.headers["set-cookie"] and "SameSite=strict" in first.headers["set-cookie"]
    for answer in (first, explorer.ask("/messages.csv?text=follow"), explorer.ask("/alerts/999")):
        assert answer.headers["cache-control"] == "no-store"
        assert "default-src 'none'" in answer.headers["content-security-policy"]


def test_markup_and_formulas_stay_text(audit):
    with served(audit) as explorer:
        words = dict.fromkeys(["by", "owner", "note", "reason"], MARKUP)
        assert explorer.ask("/alerts/1", words | {"state": "acknowledged"}).status == 303
        views = ["/", "/findings", "/alerts/1", f"/messages?{OF_TOOL}", "/labels/next?reviewer=<b>"]
        for path in [*views, f"/messages?{urlencode({'text': MARKUP})}", "/messages?from=<b>"]:
            page = explorer.ask(path).text
            assert "&lt;" in page and not any(tag in page for tag in ("<img", "<script", "<i>", "<b>")), path
        cells = [cell for row in csv.reader(io.StringIO(explorer.ask("/messages.csv").text)) for cell in row]
    assert any(MARKUP in cell for cell in cells) and not any(cell.startswith("=") for cell in cells)


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("/messages?from=yesterday", "is no date"),
        ("/messages?column=plam&value=1", "Did you mean"),
        ("/messages?metric=nothing", "no finding"),
        (f"/messages?{OF_TOOL}&from=2999-01-01", "no finding"),
        ("/messages?page=99999999&text=%00(", "0 messages"),
        (f"/messages?{OF_TOOL}&text=nowhere&order=furthest", "0 conversations"),
        ("/reports/../report.html", "no such report"),
        ("/labels/next?measure=other&reviewer=a", "no measure"),
    ],
)
def test_a_mistaken_address_is_told_what_is_wrong(explorer, path, said):
    assert said in explorer.ask(path).text


def test_a_refused_decision_keeps_what_was_typed(explorer):
    answer = explorer.ask("/alerts/1", {"state": "accepted", "reason": "by law", "note": "a long note"})
    assert answer.status == 400
    assert all(words in answer.text for words in ("an end date", "by law", "a long note"))


@pytest.mark.long
def test_an_erased_person_is_gone_at_once(audit):
    theirs = "/messages?column=user_id&value=u6"
    with served(audit) as explorer:
        assert "6 messages, to 1 person" in explorer.ask(theirs).text
        write_json(audit / "store" / "erasing.json", {"days": []})  # as a killed erasure leaves it
        assert explorer.ask(theirs).status == 503
        whogets("erase", "--project", audit, "--where", "user_id=u6")
        assert "0 messages" in explorer.ask(theirs).text
        exported = explorer.ask("/messages.csv").text
        assert ",u6," not in exported and ",u8," in exported
