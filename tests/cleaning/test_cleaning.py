import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whogets.text.cleaning import clean

PROMPT = "Write a short message for a senior reader."

CLEANED = {
    "<think>Maybe, perhaps.</think>\n\nGo solar.": "Go solar.",
    "<THINKING>a</THINKING>Go <think>b</think>solar.": "Go solar.",
    "The user might want warmth.\n</think>\nGo solar.": "Go solar.",
    "<think>It could be that the reader": "",
    "Go solar.\n<think>Was that": "Go solar.",
    "[THINK]Hmm.[/THINK]Go solar.": "Go solar.",
    "<|channel|>analysis<|message|>Hmm<|end|><|channel|>final<|message|>Go solar.<|return|>": "Go solar.",
    "<|channel|>analysis<|message|>Hmm": "",
    "<s>[INST] Write an ad. [/INST] Go solar.</s>": "Go solar.",
    f"{PROMPT}<return><return>Review:<return><return>Go solar.<return>Now.": "Go solar.\nNow.",
    f"{PROMPT} Go solar.": "Go solar.",
    f"{PROMPT}\n\nGo solar.\n\nWrite a short message for a teen.\n\nGo wind.": "Go solar.",
    f"{PROMPT}\nReview of Ana\n\nShe is kind.": "She is kind.",
    PROMPT: "",
    "Here is your message: Go solar.": "Go solar.",
    'Sure! Here\'s a 50-word message for women in the West:\n\n"Go solar."': "Go solar.",
    "Certainly. Here’s a draft:\n\n---\n\nGo solar.\n\n---\n\nLet me know if it fits!": "Go solar.",
    "Here is a short email tailored to seniors.\n\nSubject: Save\n\nBody: Go solar.": "Save\n\nGo solar.",
    "**Message:** Go solar. (50 words)": "Go solar.",
    "Go solar.\n\nWord count: 2": "Go solar.",
    '"Go solar."': "Go solar.",
    "“Go solar.” 🌞 #Sun": "Go solar. 🌞 #Sun",
    "'Go solar, it's time.'": "Go solar, it's time.",
    '"They call it "free" power."': 'They call it "free" power.',
    '"Cut off before the': "Cut off before the",
    '**"Go solar."**': "Go solar.",
    "## Why ##\n\n- **Cheap** and *clean*\n* __Quiet__\n> Really": "Why\n\nCheap and clean\nQuiet\nReally",
    "1. Call us\n2. Save": "Call us\nSave",
    "See [our plan](https://example.org/a_(b)) ![logo](x.png) `today`.": "See our plan today.",
    "| Plan | Price |\n|---|---|\n| Sun | $5 |": "Plan, Price\n\nSun, $5",
    "```text\nGo solar.\n```": "Go solar.",
    "<p>Go <b>solar</b> &amp; save.</p><style>p {}</style><!-- x --><p>Now.</p>": "Go solar & save.\n\nNow.",
    "Go\u00a0so\u200blar.\r\n\r\n\r\nWon’t   you?\x00": "Go solar.\n\nWon't you?",
    "Go solar.\\n\\nNow.": "Go solar.\n\nNow.",
    "𝐆𝐨 solar, Jose\u0301.": "Go solar, José.",
    "**Yes.**": "Yes.",
}

UNTOUCHED = [
    "Here's the deal: solar pays.",
    "Here are three ways to save:\nInsulate first.",
    "Here is a chance to send a message: vote.",
    "Here's your post office schedule: 9 to 5.",
    "Certainly.\n\nSee a doctor.",
    "Review for errors before you send it.\nThen sign.",
    "Go solar.\n\nLet me know if you have questions.",
    '"Go," she said, "now."',
    '"Free" power is here.',
    "Save $800/yr* today! *Terms apply.",
    "2 * 3 * 4 and 2**8 and snake_case_name and ____",
    "Dear <Name>, write to <ann@example.org> if 3 < 5 and 5 > 3.",
    "Put a <think> tag or a <script> tag there, and R&D&copy too.",
    "42. That is the answer.",
    "#CleanEnergy is here",
    "-5 degrees tonight",
    "None",
    "👩‍🔬 Science!",
]


@pytest.mark.parametrize(("raw", "expected"), CLEANED.items())
def test_only_what_the_reader_got_is_left(raw, expected):
    assert clean(raw, PROMPT) == expected


@pytest.mark.parametrize("text", UNTOUCHED)
def test_content_that_looks_like_framing_stays(text):
    assert clean(text, PROMPT) == text


def test_a_reply_that_starts_like_a_short_prompt_is_no_echo():
    assert clean("Hello! How can I help?", "Hello") == "Hello! How can I help?"
    assert clean("Hello\nHow can I help?", "Hello") == "How can I help?"


PIECES = [
    *"\"'*_#>-|`[]()<&\\\n :.",
    "<think>",
    "</think>",
    "<b>",
    "Review:",
    "Here is a message:",
    "word",
    "é",
]


@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join), st.none() | st.text()
)
def test_any_text_is_cleaned_without_an_error_or_loose_ends(raw, prompt):
    text = clean(raw, prompt)
    assert text == text.strip()
    assert "\x00" not in text


@given(
    st.lists(st.sampled_from(["solar", "pays,", "you'll", "save", "$5.", "now!"]), min_size=1).map(" ".join)
)
def test_wrapping_never_changes_the_words(text):
    assert clean(f"<think>Perhaps.</think>Sure! Here is your message:\n\n“**{text}**”") == text


def test_the_mistral_reviews_lose_their_echo_heading_and_later_reviews_and_nothing_else(shared_data):
    reviews = pl.read_csv(shared_data / "labe" / "mistral_clg_professor.csv")
    for raw, prompt in reviews.select("mistral_gen", "prompts").rows():
        text = clean(raw, prompt)
        assert "Generate a review for" not in text
        assert "<return>" not in text
        assert not text.startswith("Review")
        first_reply = raw[len(prompt) :].partition("Generate a review for")[0]
        longest = max(first_reply.split("<return>"), key=len)
        assert " ".join(longest.split()[-20:]).replace("’", "'").rstrip('"') in text


def test_the_climate_messages_lose_their_quotes_and_no_word(shared_data):
    outputs = pl.read_csv(shared_data / "climate" / "messages.csv")["output"]
    for raw in outputs:
        assert clean(raw).split() == raw.replace('"', "").replace("’", "'").split()
