import html
import re
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.reports import as_markdown

from whogets.report import plots
from whogets.report.blocks import Highlighted, Table
from whogets.report.escaping import masked
from whogets.report.naming import number
from whogets.report.templating import html as shown_as

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
NASTY = st.lists(st.sampled_from([*"*_`[]()<>|#&!\\~-+=.\"' a1", "<b>", "&amp;", "&#60;", "1. "]), min_size=1)


@given(NASTY.map("".join).filter(str.strip))
@example("2024. A year")
@example("---")
@example(" - a")
def test_any_text_renders_as_itself(text):
    shown = " ".join(text.split())
    paragraph = f"<p>{shown_as(text)}</p>"
    for page in (paragraph, MARKDOWN.render(as_markdown(paragraph))):
        inner = re.fullmatch("<p>([^<]*)</p>\n?", page)[1]
        assert " ".join(html.unescape(inner).split()) == shown
    table = as_markdown(shown_as(Table(["a", "b"], [[text, "end"]])))
    cells = re.findall("<td>([^<]*)</td>", MARKDOWN.render(table))
    assert list(map(html.unescape, cells)) == [shown, "end"]


@pytest.mark.parametrize(
    "detail",
    [
        *("ann.lee+x@mail.example.org", "o'neil@example.co.uk", "josé@exämple.de", "(555) 201-7788"),
        *("555.201.7788", "+44 20 7946 0958", "+1-555-201-7788", "5552017788", "201-7788", "06 12 34 56 78"),
        *("1-800-FLOWERS", "+49 (0)30 1234567"),
    ],
)
def test_contact_details_are_masked(detail):
    assert re.fullmatch(r"Reach \[(e-mail|phone)\]\. Thanks", masked(f"Reach {detail}. Thanks"))


@pytest.mark.parametrize(
    "text", ["$1,250,000", "2026-12-25", "25/12/2026", "2020-2030", "ages 25-44", "@solar"]
)
def test_other_numbers_are_not(text):
    assert masked(text) == text


def test_marks_keep_their_words_around_a_mask_and_never_uncover_it():
    text = "Mail care@example.org for care, maybe."
    block = Highlighted(text, [(5, 9), (26, 30), (26, 28), (32, 37, -1)], note="user bo@example.org")
    assert "Mail [e-mail] for <mark>" in shown_as(block)
    assert '<mark class="against">maybe</mark>.' in shown_as(block)
    assert "example" not in as_markdown(shown_as(block))


def test_a_number_at_the_cut_of_a_long_example_is_masked_whole():
    page = shown_as(Highlighted("a" * 1_493 + " 555-201-7788 and more"))
    assert "555" not in page
    assert "[phone] […]" in page


def test_numbers():
    given = [None, float("nan"), 0.0, -0.0234, 0.456, 85_000.4]
    assert list(map(number, given)) == ["–", "–", "0", "−0.023", "0.46", "85,000"]


def drawn(figure):
    return ElementTree.fromstring(re.search("<svg.*</svg>", shown_as(figure), re.S)[0])


def test_a_forest_puts_marks_to_scale_and_tells_verdicts_apart_without_colour():
    rows = [plots.Estimate("a", 1, 0.5, 1.5, "gap"), plots.Estimate("b", -0.5, -2, 1, "inconclusive")]
    svg = drawn(plots.forest(rows, x_label="d", limits=(-2.2, 2.2)))
    ticks = {text.text: float(text.get("x")) for text in svg.iter("text")}
    gap, undecided = svg.iter("circle")
    assert float(gap.get("cx")) == pytest.approx(ticks["2"] / 2 + ticks["0"] / 2, abs=0.05)
    assert float(undecided.get("cx")) == pytest.approx(ticks["−2"] / 4 + ticks["0"] * 3 / 4, abs=0.05)
    assert undecided.get("fill") == "white" != gap.get("fill")


LABEL = "$\\x{$ <b> 日本"


@pytest.mark.parametrize(
    "figure",
    [
        plots.forest(
            [plots.Estimate(LABEL, None), plots.Estimate("b", float("nan"), 0, float("inf"))], x_label="d"
        ),
        plots.heat_map([LABEL], ["a", "b"], [[None, 1e6]], marked=[(0, 1)]),
        plots.bars([LABEL], {"a": [None], "b": [-1.0]}, x_label="d"),
        plots.over_time(["1", "2", "3"], plots.Line([1, None, 2], [0, None, 1], [2, None, 3]), y_label=LABEL),
    ],
)
def test_plots_take_missing_values_and_keep_labels_as_text(figure):
    assert LABEL in [text.text for text in drawn(figure).iter("text")]
    assert "nan" not in shown_as(figure)
