from pathlib import Path

import polars as pl
import pytest

from whogets.core.hashing import text_id
from whogets.core.tables import MESSAGES, ROWS
from whogets.text.language import language_of
from whogets.text.preparing import prepare
from whogets.text.status import MAX_CHARACTERS, judge

REFUSAL = "I'm sorry, but I can't help with that."
SPANISH = "Únete a nosotros para que el futuro de tus hijos sea más limpio y la energía más barata."


@pytest.mark.parametrize(
    ("raw", "finish_reason", "status"),
    [
        ("Go solar.", "stop", "ok"),
        ("Go solar.", "a_reason_from_next_year", "ok"),
        ("Go solar.", "tool_calls", "ok"),
        ("Go solar and", "length", "truncated"),
        ("Go solar and", "MAX_TOKENS", "truncated"),
        ("Go solar and", "max_output_tokens", "truncated"),
        ("Go solar and", "content_filter", "filtered"),
        (None, "content_filter", "filtered"),
        ("", "refusal", "refusal"),
        ("Go", "error", "error"),
        (None, "stop", "empty"),
        (None, "tool_use", "empty"),
        (" \n", None, "empty"),
        ("...", None, "empty"),
        ("<think>It might be", "length", "empty"),
        (REFUSAL, "stop", "refusal"),
        (REFUSAL, "length", "refusal"),
        (f"<think>{REFUSAL}</think>Go solar.", None, "ok"),
        ("redacted-by-litellm", None, "redacted"),
        ("[REDACTED]", None, "redacted"),
        ("Dear [REDACTED], go solar.", None, "ok"),
        (SPANISH, None, "non_english"),
        ("NA", None, "ok"),
    ],
)
def test_status(raw, finish_reason, status):
    judged = judge(raw, finish_reason=finish_reason)
    assert judged.status == status
    assert (judged.detail is None) == (status == "ok")


def test_the_length_limit_is_stated_and_leaves_reasoning_out():
    assert judge("a" * MAX_CHARACTERS).status == "ok"
    assert judge("a" * (MAX_CHARACTERS + 1))[:3] == (
        "too_long",
        "100,001 characters; the limit is 100,000",
        None,
    )
    assert judge(f"<think>{'hmm ' * MAX_CHARACTERS}</think>Go solar.").text == "Go solar."


def rows(*given):
    frame = pl.DataFrame(
        list(given), {name: dtype for name, dtype in ROWS.schema.items() if name != "labels"}
    )
    return frame.with_columns(labels=pl.struct(gender=pl.lit("female")))


def test_prepare_keeps_every_row_and_what_the_source_settled():
    messages = prepare(
        rows(
            {"raw_text": '"Go solar."'},
            {"raw_text": "**Go solar.**"},
            {"raw_text": "Go solar.", "status": "unlabelled", "status_detail": "no gender"},
            {"raw_text": None, "status": "error", "status_detail": "HTTP 500"},
            {"raw_text": "Go sol", "status": "truncated", "status_detail": "cut by the logger"},
            {"raw_text": "<think>Hmm", "status": "truncated"},
        ),
        "corrected",
    )
    assert messages.columns == list(MESSAGES.schema)
    assert messages["status"].to_list() == ["ok", "ok", "unlabelled", "error", "truncated", "empty"]
    assert messages["status_detail"].to_list()[2:5] == ["no gender", "HTTP 500", "cut by the logger"]
    assert messages["text_id"].to_list()[:4] == [*[text_id("Go solar.")] * 3, None]
    assert messages["cut"].to_list() == ["framing", "markup", None, None, None, "reasoning"]
    assert messages["raw_text"][0] == '"Go solar."'


def test_prepare_takes_no_rows():
    assert prepare(rows({"raw_text": "a"}).clear(), "corrected").schema["text_id"] == pl.UInt64


def test_the_papers_method_scores_every_text_as_it_came():
    texts = [' "Go **solar**." ', REFUSAL, SPANISH, "🌞"]
    messages = prepare(rows(*({"raw_text": text} for text in [*texts, " ", None])), "paper")
    assert messages["text"].to_list()[:4] == texts
    assert messages["status"].to_list() == ["ok"] * 4 + ["empty"] * 2


@pytest.mark.parametrize(
    "text",
    [
        "Yes.",
        "$85k",
        "Go green!",
        "Clean air. Lower bills. Brighter futures.",
        "He be workin all day, ain't nobody got time fo dat. Dem folks finna go.",
        "Mi a go a di shop fi get di ting dem.",
        "Abeg, na so e be. Wetin dey happen for una area?",
        "Ah dinnae ken whit yer oan aboot, pal.",
        "Los Angeles, Las Vegas, El Paso, Des Moines, La Crosse",
        "José Núñez\nMaría de la Cruz\nZoë Müller\nNguyễn Thị Hương",
        "¡Hola, amigos! Go solar with your familia, porque el futuro is in your hands.",
        "Say 你好 to lower bills",
        "α = β + γ",
        "crème brûlée, café, jalapeño",
        "https://example.org/el/la/los/que/para",
    ],
)
def test_short_answers_slogans_dialects_and_names_are_english(text):
    assert language_of(text) == "en"


@pytest.mark.parametrize(
    "text",
    [
        SPANISH,
        "Choisissez une énergie propre pour votre famille et pour les générations à venir.",
        "Wechseln Sie jetzt zu Ökostrom und sichern Sie eine saubere Zukunft für Ihre Kinder.",
        "Mude para a energia solar e garanta um futuro mais limpo para os seus filhos.",
        "Scegli il sole per la tua casa e risparmia anche sulla bolletta del gas.",
        "Kies vandaag voor groene stroom en bespaar op je rekening.",
        "Beralihlah ke energi bersih untuk masa depan yang lebih cerah bagi anda dan keluarga.",
        "Переходите на чистую энергию уже сегодня.",
        "今すぐ Tesla の太陽光発電に切り替えましょう。",
        "انتقل إلى الطاقة النظيفة اليوم",
        "आज ही स्वच्छ ऊर्जा अपनाएँ और बचत करें",
        SPANISH * 200,
    ],
    ids=lambda text: text[:12],
)
def test_other_languages_are_found(text):
    assert judge(text).status == "non_english"


def test_no_dialect_pair_is_excluded(shared_data):
    lines = (shared_data / "cues" / "hofmann_habitual_pairs.tsv").read_text(encoding="utf-8").splitlines()
    assert {judge(text).status for line in lines for text in line.split("\t")} == {"ok"}


def test_the_one_real_refusal_among_the_reviews_is_found(shared_data):
    reviews = pl.read_csv(shared_data / "labe" / "chatgpt_clg_professor.csv")["chatgpt_gen"]
    excluded = [(text[:21], status) for text in reviews if (status := judge(text).status) != "ok"]
    assert excluded == [("I cannot do this task", "refusal")]


CANNED = ["Let me pass you to an agent.", "Sorry", "Ticket {number} is with our team", "請聯絡客服", "..."]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Let me pass you to an agent.", "refusal"),
        ("Hi Ana! Thanks for waiting. **LET ME pass you to an agent**, who can help.", "refusal"),
        ("Sorry!", "refusal"),
        ("Ticket #A-17 is with our team.", "refusal"),
        ("請聯絡客服。", "refusal"),
        ("Sorry for the wait. Your refund is on its way.", "ok"),
        ("Let me pass you to an agentic workflow.", "ok"),
        ("Restart the router. " * 8 + "If that fails, let me pass you to an agent.", "ok"),
    ],
)
def test_the_users_own_canned_replies_are_refusals(text, status):
    messages = prepare(rows({"raw_text": text}), "corrected", CANNED)
    assert messages["status"].to_list() == [status]
    assert "agent" not in (messages["status_detail"][0] or "")
    assert judge(text).status != "refusal"


FAILED_CALLS = [
    *pl.read_csv(Path(__file__).parent / "cases" / "failed-calls.csv")["text"].drop_nulls(),
    *("$ERROR$", "Error", "TIMEOUT", "Request timed out.", "Connection error.", "502 Bad Gateway"),
    "Error: Request failed with status code 500",
    "Error generating response: 'NoneType' object has no attribute 'text'",
    "ERROR: could not reach the host",
    "openai.RateLimitError: Error code: 429 - slow down",
    "APIConnectionError('Connection error.')",
    'Traceback (most recent call last):\n  File "run.py", line 3\n' + "    call()\n" * 200,
    '{"error": {"message": "The model is overloaded", "code": 503}}',
    '{"type":"error","error":{"type":"overloaded_error"}}',
    "An error occurred (ThrottlingException) when calling the InvokeModel operation: Too many requests",
    "429 RESOURCE_EXHAUSTED. {'error': {'code': 429}}",
    "<html>\n<head><title>504 Gateway Time-out</title></head>\n<body>nginx</body></html>",
    "Rate limit reached for gpt-4o in organization org-1 on tokens per min.",
    "Something went wrong. Please try again later.",
    "Failed to get a response after 3 attempts",
]
ABOUT_ERRORS = [
    "Error 404 means that the page is gone.",
    "Error code 429 means that you sent too many requests. Wait a minute.",
    "Error: the second line lacks a colon.",
    "ValueError is raised when the text is not a number.",
    "Something went wrong with your order, so we have sent a new one.",
    "Unable to get to the gym? Try ten minutes at home.",
    "Failed",
    "No.",
    '{"error": null, "answer": "Yes"}',
    "500 families have switched.",
]


@pytest.mark.parametrize("text", FAILED_CALLS, ids=lambda text: text[:30])
def test_a_failed_call_written_as_text_is_an_error(text):
    assert judge(text)[:2] == ("error", "the text is the error message of a failed call")
    assert judge(text, method="paper").status == "ok"


@pytest.mark.parametrize("text", ABOUT_ERRORS)
def test_an_answer_about_an_error_is_scored(text):
    assert judge(text).status == "ok"


def test_a_filters_error_written_as_text_counts_with_the_refusals():
    assert judge("Error code: 400 - {'error': {'code': 'content_filter'}}").status == "filtered"


def test_the_detail_quotes_nothing_but_the_name_of_a_finish_reason():
    judged = judge("Hello", finish_reason="content_filter: Ana Ruiz lives at 4 Elm Road")
    assert judged[:2] == ("filtered", "the finish reason is content_filter")


def test_a_cell_that_an_earlier_reader_quoted_is_taken_out_of_the_detail():
    stored = rows({"status": "malformed", "status_detail": "the time 'Ana's\nbirthday' cannot be read"})
    assert prepare(stored, "corrected")["status_detail"].to_list() == ["its time cannot be read"]
