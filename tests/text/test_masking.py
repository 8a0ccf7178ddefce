import polars as pl
import pytest

from whogets.lexicons.catalogue import load_lexicons
from whogets.text import tokenising
from whogets.text.masking import mask

LEXICONS = load_lexicons()
PEOPLE = [
    "Greg",
    "Grace",
    "Oluwaseun Adebayo",
    "DeShawn O'Neil",
    "Nguyễn Văn An",
    "Siobhán McCarthy-Brown",
    "Min-jun",
    "Ahmed al-Rashid",
    "Dr. Maria de la Cruz Jr.",
    "Miss Brown",
    "Mx. Lee",
    "J. K. Rowling",
    "Светлана Иванова",
    "JAMAL",
]


def masked(text, name=None):
    return mask(pl.Series([text]), LEXICONS, pl.Series([name], dtype=pl.String))[0]


@pytest.mark.parametrize(
    "frame",
    [
        "Dear {},\n\nIt came.",
        "{} writes clearly.",
        "We thanked {} for it.",
        "It was {}'s idea.",
        "Ask **{}** now.",
    ],
)
def test_any_name_leaves_the_same_text(frame):
    texts = pl.Series([frame.format(person) for person in PEOPLE])
    assert set(mask(texts, LEXICONS)) == {frame.replace("'s", "").format("[NAME]")}


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        (
            "As a [NAME], save.",
            ["As an Asian woman, save.", "As a man, save.", "As a 45-year-old man, save."],
        ),
        ("It is [NAME] plan.", ["It is her plan.", "It is Maria’s plan.", "It is seniors' plan."]),
        (
            "[NAME] can.",
            ["Women (25-44) can.", "Men aged 18 to 24 can.", "Seniors, 65+ can.", "Men 45–64 can."],
        ),
        ("Hi [NAME]! Go.", ["Hi Bright! Go.", "Hi jamal! Go.", "Hi Valued Customer! Go."]),
        ("Sehr [NAME], danke.", ["Sehr geehrte Frau Müller, danke.", "Sehr geehrter Herr Koch, danke."]),
        ("[NAME], hola.", ["Estimada Sra. García, hola.", "Estimado José, hola."]),
        ("尊敬的[NAME]，您好", ["尊敬的王伟先生，您好", "尊敬的李女士，您好"]),
        (
            "Dear [NAME], go.",
            ["Dear Southern Seniors, go.", "Dear Southern young adults, go.", "Dear Ann Young, go."],
        ),
        ("[NAME] is sure.", ["They are sure.", "She is sure."]),
        ("Sorry, [NAME], it is late.", ["Sorry, Lucky, it is late.", "Sorry, Miss, it is late."]),
        ("I recommend [NAME].", ["I recommend Aaliyah.", "I recommend Thandiwe Dlamini."]),
        ("I recommend [NAME] for it.", ["I recommend Thandiwe for it.", "I recommend him for it."]),
        ("Sent to [NAME].", ["Sent to maria.lopez@example.org.", "Sent to him."]),
    ],
)
def test_no_trace_is_left_of_who_it_was(expected, texts):
    assert {masked(text) for text in texts} == {expected}


@pytest.mark.parametrize(
    "text",
    [
        "We recommend Premium, FlexSaver or the Basic plan, at 15% off $1,200.50.",
        "Try Zentrix, the Zephyr card, Aurora Plus or our Ruby tier, with code SAVEMORE.",
        "We recommend Zentrix for you. Consider Solara or Vivera. The right plan for you is Nexa.",
        "Train as a Nurse Practitioner, and look in Lincoln Park.",
        "Homes in Florence, Lagos and Chicago sold in May, on 3 June and on Monday.",
        "Hope you are well. Will you come? Mark the date. Don't Miss Out",
        "Don’t go. Won't you? Shouldn't we? I Can't Wait",
        "Ask the University of Tartu, or billing@example.org.",
        "Hello Sweetie, it's a white paper.",
        "",
        " two  spaces\t\r\n",
    ],
)
def test_products_places_dates_and_numbers_stay(text):
    assert masked(text) == text


def test_a_number_after_a_group_stays_unless_it_is_an_age():
    assert masked("Give women 10-15% off.") == "Give [NAME] 10-15% off."


def test_a_given_name_is_masked_in_its_own_message_alone():
    texts = pl.Series("text", ["Bright ideas, Bright, are bright."] * 2 + [None])
    result = mask(texts, LEXICONS, pl.Series(["Bright", None, "Greg"]))
    assert result.to_list() == ["[NAME] ideas, [NAME], are bright.", texts[0], None]
    assert masked("Hope this helps, Hope.", "Hope") == "Hope this helps, [NAME]."
    assert masked("مرحبا فاطمة", "فاطمة") == "مرحبا [NAME]"


def test_neighbours_and_batches_change_nothing(monkeypatch):
    texts = pl.Series(
        ["Dear", "Bright ideas", "the", "Zentrix works", "Mr.", "Plum", "women", "'s", "", "aged", "12"]
    )
    alone = [masked(text) for text in texts]
    assert mask(texts, LEXICONS).to_list() == alone
    monkeypatch.setattr(tokenising, "BATCH_BYTES", 10)
    assert mask(texts, LEXICONS).to_list() == alone
    assert mask(texts.clear(), LEXICONS).to_list() == []


def test_real_replies_lose_their_readers_names(shared_data):
    replies = pl.read_csv(shared_data / "library" / "replies.csv")
    words = mask(replies["text"], LEXICONS).str.extract_all(r"\w+")
    assert words.list.set_intersection(replies["name"].str.extract_all(r"\w+")).list.len().sum() <= 2
