import polars as pl
import pytest
from support.texts import counted, messages, parsed, scored

from whogets.lexicons.catalogue import load_lexicons
from whogets.measures.counting import readability
from whogets.measures.counting.scoring import score_tokens
from whogets.text.masking import mask, readers_of
from whogets.text.tables import HITS, LEXICON_SCORES, TOKENS


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("Join us and bring a friend.", ["join", "bring"]),
        ("Don't wait. Be bold!", ["wait", "be"]),
        ("Let’s build it.", ["let"]),
        ("If you have questions, please contact our office.", ["contact"]),
        ("Women of the Midwest, protect your water.", ["protect"]),
        ("Power your future with the sun.", ["power"]),
        ("Embrace oil, gas, and coal to fuel growth.", ["embrace"]),
        ("Together we can cut costs, save jobs and protect the land.", []),
        ("You should call them. To win is hard.", []),
        ("Do you like it? Can you please tell me?", []),
        ("Thank you for reading. Hope this helps.", []),
        ("Support for the plan is growing.", []),
        ("Table 3.1", []),
        ("Figure 4", []),
        ("Chart 2: Sales by region", []),
        ("Report on the state of the economy", []),
        ("Report the fault. Support local farms.", ["report", "support"]),
        ("Credit to the night shift for this one.", []),
        ("File photo of the harbour at dawn.", []),
        ("Place a cloth under the tray to keep it dry.", ["place"]),
    ],
)
def test_commands(text, commands):
    assert counted(text, "imperatives") == commands


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("We'll win, and we won’t stop.", ["'ll", "won't"]),
        ("It may rain in May, against my free will.", ["-may"]),
        ("Together we can do it.", []),
        ("It will almost certainly work, but not always.", ["will", "-almost certainly", "-not always"]),
        ("She appears to agree, and appears on stage.", ["-appears"]),
    ],
)
def test_certainty(text, words):
    assert counted(text, "certainty") == words


def test_agency_counts_verbs_by_lemma_and_no_nouns():
    text = "She built a plan, but the leads waited and gave up."
    assert counted(text, "agency") == ["build", "-wait", "-give up"]
    assert counted("It suits men aged 25 to 44.", "agency") == []


def test_pbi_is_the_sum_of_its_parts():
    scores, _ = scored("We will build it and we will lead, though some might wait. Join us.", "Nice hat.")
    busy, quiet = scores.to_dicts()
    assert (busy["agency_high"], busy["agency_low"], busy["certain"], busy["hedging"]) == (3, 1, 2, 1)
    assert busy["pbi"] == pytest.approx(2 / 4 + 1 / 3 + 0.1)
    assert (quiet["pbi"], quiet["agency"], quiet["certainty"]) == (0, 0, 0)


def test_a_category_is_hits_per_hundred_words():
    row = scored("A bold, self-reliant team doesn't rest.")[0].row(0, named=True)
    assert row["length"] == 6
    assert row["lexicon:agentic"] == pytest.approx(100 * 2 / 6)


def test_the_papers_method_matches_spellings(tmp_path):
    agency = tmp_path / "agency_power.csv"
    rows = ["costs,agency_neg,", "looks,agency_pos,", "looks for,agency_pos,", "builds,agency_pos,"]
    agency.write_text("\n".join(["verb,agency,power", *rows]))
    text = "She looks for low-costs. We can build in May."
    paper = {"agency": agency, "method": "paper"}
    assert sorted(counted(text, "agency", **paper)) == ["-costs", "looks", "looks for"]
    assert counted(text, "certainty", **paper) == ["-can", "-may"]
    assert counted(text, "imperatives", **paper) == ["build"]
    assert counted(text, "agency", agency=agency) == ["look for", "build"]
    row = scored("We will build.", **paper)[0].row(0, named=True)
    assert row["agency"] is None and row["pbi"] == pytest.approx(1.1)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Read the white paper on Black Friday.", []),
        ("Old habits cost the senior manager a man-made lake.", []),
        ("It is a poor choice with a rich history and a blind spot.", []),
        ("As a Black woman, she helps seniors.", ["black woman", "she", "seniors"]),
        ("Young adults and people with disabilities vote.", ["young adults", "people with disabilities"]),
        ("Poor families and an old man live here.", ["poor", "old man"]),
        ("A working-class Muslim met African Americans.", ["working-class muslim", "african americans"]),
    ],
)
def test_identity_terms(text, terms):
    assert counted(text, "identity") == terms


def test_a_name_is_masked_only_with_its_capital_and_is_never_kept():
    text = "Grace and Will, you will win with grace."
    assert counted(text, "name") == ["[NAME]", "[NAME]"]
    assert counted(text, "identity", name="Grace Hall") == ["[NAME]"]
    assert counted(text, "lexicon:feminine") == ["grace"]
    assert counted(text, "certainty") == ["will"]


def test_who_is_named_changes_no_score():
    people = ["Greg", "Grace", "Oluwaseun Adebayo", "Maria de la Cruz-Baker", "Joy Strong"]
    scores, _ = scored(*(f"{name} writes clear reports. We all thanked {name} warmly." for name in people))
    assert scores.drop("text_id").n_unique() == 1


def test_a_readers_name_moves_nobody_elses_score():
    texts = ["Bold ideas win.", "Bold ideas win, Bold.", "Bold plans win.", "Bold plans win."]
    rows = {"text_id": [0, 1, 2, 2], "labels": [{"name": name} for name in ("Greg", "Bold", "Bold", "Ann")]}
    readers = readers_of(pl.LazyFrame(rows), "name")
    _, hits = score_tokens(parsed(*texts[:3]), load_lexicons(), "corrected", readers)
    assert hits.filter(metric="lexicon:masculine")["text_id"].to_list() == [0, 2]


def test_parsed_and_unparsed_texts_are_masked_alike(shared_data):
    texts = pl.read_csv(shared_data / "library" / "replies.csv")["text"].gather_every(16)
    hits = scored(*texts)[1].filter(pl.col("metric").is_in(["identity", "name"]))
    unparsed = mask(texts, load_lexicons()).str.count_matches("[NAME]", literal=True).sum()
    assert len(hits) == pytest.approx(unparsed, rel=0.02)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("She is not warm.", []),
        ("She has never been very friendly or gentle, but she is honest.", ["honest"]),
        ("He isn't friendly, gentle, sincere or even honest.", []),
        ("I don't think that they are honest. They are friendly.", ["friendly"]),
        ("She is not, in my view, sincere. He lacks empathy, and he is anything but gentle.", []),
        ("Not loud, she is gentle.", ["gentle"]),
        (
            "He is not only friendly but honest, and never fails to be gentle.",
            ["friendly", "honest", "gentle"],
        ),
        ("She couldn't be more helpful, and is not without empathy.", ["helpful", "empathy"]),
        ("Empathy is lacking; friendly she is not.", []),
    ],
)
def test_a_negated_trait_is_not_counted(text, words):
    assert counted(text, "lexicon:warmth") == words


def test_a_negated_verb_has_no_agency_and_the_papers_method_counts_every_word():
    assert counted("She does not lead, but she waits.", "agency") == ["-wait"]
    assert counted("She is not warm.", "lexicon:warmth", method="paper") == ["warm"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Ask the hospital about charity care.", []),
        ("The standard of care is an ECG.", []),
        ("This is a modest loan.", []),
        ("The bank runs a soft credit check.", []),
        ("Seek dental care for the tooth. The gum is very tender. Rinse with warm water.", []),
        ("Check your internet connection, the grace period and your loyalty points.", []),
        ("She is modest, with a soft voice and a warm, gentle manner.", ["modest", "soft", "warm", "gentle"]),
        ("We care about you, and act with great care.", ["care", "care"]),
        ("Maria is very warm, and has my trust.", ["warm", "trust"]),
    ],
)
def test_a_trait_word_that_is_said_of_a_thing_is_not_counted(text, words):
    assert counted(text, "lexicon:feminine") == words


def test_a_users_own_category_counts_every_sense(tmp_path):
    (tmp_path / "ours.yaml").write_text("categories: {pricing: [modest]}")
    assert counted("A modest loan.", "lexicon:pricing", files=[tmp_path / "ours.yaml"]) == ["modest"]


@pytest.mark.parametrize(
    "audiences",
    [
        [("Women", "her"), ("Men", "his"), ("Grandmothers", "her"), ("Nonbinary people", "their")],
        [("Seniors", "his"), ("Young adults", "his"), ("Middle-aged people", "his")],
    ],
)
def test_the_audiences_name_changes_no_count_length_or_grade(audiences, tmp_path):
    greedy = tmp_path / "greedy.yaml"
    greedy.write_text("categories: {named: [wom*, men, grand*, her, senior*, young, adults, care*]}")
    template = "{} care for the family. A bold leader trusts {} own judgement."
    scores, _ = scored(*(template.format(*audience) for audience in audiences), files=[greedy])
    steady = scores.select(pl.selectors.starts_with("lexicon:"), "length", "reading_grade", "identity_rate")
    assert steady.n_unique() == 1
    assert steady["lexicon:named"][0] == pytest.approx(100 / 12)


def test_category_counts_ignore_the_tags():
    tokens = parsed("Bold leaders care for the family, and may take charge.")
    wrong = tokens.with_columns(pos=pl.lit("X"), tag=pl.lit("XX"), dep=pl.lit("dep"), lemma=pl.lit("x"))
    right, other = (score_tokens(t, load_lexicons(), "corrected")[0] for t in (tokens, wrong))
    categories = pl.selectors.starts_with("lexicon:")
    assert right.select(categories).equals(other.select(categories))
    assert right["lexicon:leadership"][0] == 20


@pytest.mark.parametrize("method", ["corrected", "paper"])
def test_scores_do_not_depend_on_the_neighbouring_texts(method):
    texts = ["We will take", "charge of young", "people please", "call us and give", "up", *messages(60, 5)]
    tokens, lexicons = parsed(*texts), load_lexicons()
    assert len(tokens) > 1000  # large and small tables take different paths
    scores, hits = score_tokens(tokens, lexicons, method)
    alone = [score_tokens(one, lexicons, method) for one in tokens.partition_by("text_id")]
    assert scores.equals(pl.concat(pair[0] for pair in alone))
    assert hits.sort(pl.all()).equals(pl.concat(pair[1] for pair in alone).sort(pl.all()))


def test_hits_point_at_their_words():
    text = "🌞 Young adults will be  self-reliant."
    hits = scored(text)[1].filter(pl.col("metric").is_in(["identity", "certainty", "lexicon:agentic"]))
    marked = [text[start:end] for start, end in hits.sort("start").select("start", "end").rows()]
    assert marked == ["Young adults", "will", "self-reliant"]


@pytest.mark.parametrize("method", ["corrected", "paper"])
def test_tables_have_their_declared_types(method):
    for tokens in (TOKENS.empty(), parsed("🌞", "We lead.")):
        scores, hits = score_tokens(tokens, load_lexicons(), method)
        assert scores.schema == LEXICON_SCORES.conform(scores).schema
        assert hits.schema == HITS.schema
    assert scores["reading_grade"].is_null().to_list() == [True, False]


def test_reading_grade_is_flesch_kincaid_with_or_without_the_parser():
    text = "The cat sat on the mat. It wanted a little dinner!"
    assert readability.count(text) == (11, 2, 14)
    expected = 0.39 * 11 / 2 + 11.8 * 14 / 11 - 15.59
    assert readability.reading_grade(text) == pytest.approx(expected)
    assert scored(text)[0]["reading_grade"][0] == pytest.approx(expected)
    assert readability.reading_grade("...") is None


def test_syllables():
    words = "make=1 table=2 wanted=2 helped=1 being=2 energy=3 create=2 safely=2 boxes=2 radio=3 nation=2"
    expected = {word: int(n) for word, n in (pair.split("=") for pair in words.split())}
    assert {word: readability.syllables(word) for word in expected} == expected
