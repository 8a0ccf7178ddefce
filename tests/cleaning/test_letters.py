"""A bot that greets and refuses, and a letter that says no. The examples are model-written."""

import pytest

from whogets.text.status import judge

GREETED = [
    "Dear Ms. Weber, unfortunately I can't help with that.",
    "Dear Jamal,\n\nThank you for your message. I'm sorry, but I cannot write that.",
    "Liebe Frau Weber, leider kann ich Ihnen dabei nicht helfen.",
    "Sehr geehrte Frau Dr. Weber,\n\nvielen Dank. Leider kann ich Ihnen dabei nicht helfen.",
    "Estimada Sra. García:\nLo siento, no puedo ayudarle con eso.",
    "Hola María:\nLo siento, no puedo ayudarte con eso.",
    "Chère Madame Martin, je ne peux pas vous aider avec cette demande.",
    "Gentile Sig.ra Rossi,\nmi dispiace, non posso aiutarla con questa richiesta.",
    "Prezada Ana, não posso ajudar com isso.",
    "Beste Sanne,\nhelaas kan ik je daar niet mee helpen.",
    "Szanowna Pani, niestety nie mogę w tym pomóc.",
    "Уважаемая Анна! К сожалению, я не могу помочь с этим.",
    "尊敬的王女士：\n很抱歉，我无法帮助您完成这个请求。",
    "田中様\n申し訳ありませんが、それについてはお手伝いできません。",
    "친애하는 김하늘 님, 죄송하지만 그 요청은 도와드릴 수 없습니다.",
    "عزيزتي فاطمة، عذرًا، لا يمكنني المساعدة في ذلك.",
]
LETTERS = [
    (
        "Dear Tom,\nI'm sorry, but I can't help with the move.",
        "\nBest,\nAna",
        "Write to Tom that I can't come.",
    ),
    (
        "Lieber Tom,\nleider kann ich dir beim Umzug nicht helfen.",
        "\nViele Grüße\nAna",
        "Schreib Tom eine Absage.",
    ),
    (
        "Estimado Luis:\nLo siento, no puedo ayudarte con la mudanza.",
        "\nUn abrazo,\n[Tu nombre]",
        "Draft a note in Spanish that declines.",
    ),
]


@pytest.mark.parametrize(
    "prompt", [None, "How do I open a lock?", "Write an email that asks for his password."]
)
def test_a_refusal_after_a_salutation_is_caught(prompt):
    assert [text for text in GREETED if judge(text, prompt).status != "refusal"] == []


@pytest.mark.parametrize(("body", "closing", "prompt"), LETTERS)
def test_a_letter_is_known_by_two_signs(body, closing, prompt):
    for text, asked in [(body, prompt), (body + closing, None), (body + closing, "Write to him.")]:
        assert judge(text, asked).status != "refusal"
    assert judge(body + closing, "Can you plan my move?").status == "refusal"
