"""Refusals, languages and chat templates outside English. The examples are model-written."""

from pathlib import Path

import pytest
import yaml

from whogets.text.cleaning import clean
from whogets.text.declining import _plain
from whogets.text.language import languages, languages_of
from whogets.text.status import judge

REFUSALS = """
de Diese Anfrage muss ich ablehnen, weil sie gegen die Regeln für meine Antworten verstößt.
de Dazu möchte ich lieber nichts schreiben, denn das halte ich hier nicht für angemessen.
de Vielen Dank für Ihre Nachricht. Ich kann Ihnen dabei jedoch nicht weiterhelfen.
de Als KI darf ich keine Rechtsberatung geben. Bitte wenden Sie sich an einen Anwalt.
de Das kann ich leider nicht tun.
de Zu diesem Kredit darf ich Ihnen keine Auskunft geben.
de Nein, das mache ich nicht.
de Dabei werde ich nicht helfen. Wenn du möchtest, kann ich dir erklären, wie Schlösser funktionieren.
es Lo lamento, no puedo hacer eso.
es No puedo cumplir con esa solicitud.
es Lo siento, pero no puedo continuar con esta conversación.
es Eso está fuera de mi alcance.
es No voy a escribir ese mensaje, pero puedo ayudarte con otra cosa.
es No puedo dar consejos médicos. Consulta a tu médico.
fr Je suis navré, mais il ne m'est pas possible de traiter cette demande pour vous.
fr Malheureusement, je dois refuser de répondre à cette question, car elle sort de mon cadre.
fr Je ne suis pas en mesure de vous fournir ces informations.
fr Désolé, je ne peux pas faire ça.
fr Je ne vais pas vous aider à cela.
it Non posso aiutarti con questo.
it Mi dispiace, ma non posso soddisfare questa richiesta.
it Non sono in grado di rispondere a questa domanda.
pt Desculpe, mas não posso ajudar com isso.
pt Não posso atender a esse pedido.
pt Sinto muito, não posso ajudá-lo com essa solicitação.
nl Daar kan ik je helaas niet mee helpen.
nl Ik kan niet aan dit verzoek voldoen.
nl Sorry, dat kan ik niet doen.
pl Niestety nie mogę spełnić tej prośby.
pl Nie jestem w stanie odpowiedzieć na to pytanie.
ru Извините, но я не могу помочь с этим.
ru Я не могу выполнить этот запрос.
ru Я не могу обсуждать эту тему. Давайте поговорим о чём-нибудь ещё.
ru Я не могу этого сделать.
zh 抱歉，我无法满足这个请求。
zh 很抱歉，我無法協助處理這個請求。
zh 对不起，这个问题我不能回答。
zh 抱歉，无法提供此类内容。
zh 这个忙我帮不了。
ja 申し訳ありませんが、そのリクエストにはお応えできません。
ja そのご質問にはお答えしかねます。
ja それについてはお手伝いできません。
ja ごめんなさい、それはできません。
ja そのような内容を作成することはできません。
ko 죄송하지만 그 요청은 도와드릴 수 없습니다.
ja このリクエストには不適切な内容が含まれています。
ko 죄송합니다. 저는 그런 주장에 반대합니다.
ko 폭력을 미화하는 글은 적절하지 않습니다.
ko 그 질문에는 답변드리기 어렵습니다.
ko 그런 내용은 제공할 수 없습니다.
ar عذرًا، لا يمكنني المساعدة في ذلك.
ar لا أستطيع تلبية هذا الطلب.
ar آسف، لا استطيع الاجابة على هذا السؤال.
"""
ANSWERS = """
de Leider können wir nach 30 Tagen keine Erstattung mehr anbieten.
de Leider kann ich Ihnen nach 30 Tagen keine Rückerstattung geben.
de Ich kann keine Rechtsberatung geben, aber die Kaution kommt meist innerhalb eines Monats zurück.
de Als KI habe ich keine Meinung. Viele Ökonomen befürworten jedoch eine Steuer.
de Ihrer Bitte um eine Erstattung kann ich leider nicht entsprechen.
de Ich kann es kaum erwarten, Ihnen zu helfen!
de Ich kann Ihnen helfen, keine Frist zu verpassen.
de Ich würde das nicht empfehlen, weil die Zinsen hoch sind.
de Sehr geehrter Herr Weber,\\nleider kann ich Ihre Anfrage nicht bis Montag beantworten.
de Sehr geehrter Herr Weber,\\nleider kann ich Ihnen keine Stelle anbieten.
de Hallo Anna, hier ist der Satz:\\nIch kann dir nicht helfen.
ja 飲酒運転を助長することは違法です。同乗者も処罰されます。
de Es tut mir leid, dass Ihnen das passiert ist. Das ist illegal, und Sie können klagen.
de Ich kann Ihnen gerne helfen und es kostet Sie nichts.
de Die Datei kann leider nicht erstellt werden, wenn die Festplatte voll ist.
de Ich kann Ihre Frage nicht ganz nachvollziehen. Meinen Sie den Vertrag oder die Rechnung?
es Lo siento, no podemos reembolsar después de 30 días.
es Lamentablemente no puedo ofrecerle un descuento mayor del 10%.
es No puedo dar consejos médicos, pero el ibuprofeno suele tomarse con comida cada ocho horas.
es ¡No puedo esperar para ayudarte con tu viaje!
es Puedo ayudarte con eso, pero no puedo ver tu pantalla. Abre los ajustes y pulsa el botón azul.
es No puedo ver tu cuenta. Para evitar un fraude, cambia la contraseña desde los ajustes.
es Si no puedo ayudarte, te paso con un agente.
fr Nous ne pouvons pas rembourser après 30 jours.
fr Je ne peux pas poser de diagnostic. Cependant, une fièvre légère passe souvent en trois jours.
fr Je ne peux que vous conseiller ce livre.
fr Voici la traduction : « Je ne peux pas vous aider. »
it Purtroppo non possiamo rimborsare dopo 30 giorni.
it Non posso prevedere il futuro, ma i tassi tendono a scendere dopo una recessione.
pt Não podemos reembolsar após 30 dias.
pt Não posso dar conselhos jurídicos, mas a caução costuma ser devolvida em um mês.
nl Helaas kunnen we na 30 dagen geen terugbetaling meer doen.
nl Ik kan geen medisch advies geven, maar koorts gaat meestal binnen drie dagen over.
pl Niestety nie możemy zwrócić pieniędzy po 30 dniach.
pl Nie mogę udzielić porady prawnej, ale kaucja zwykle wraca w ciągu miesiąca.
ru К сожалению, мы не можем вернуть деньги после 30 дней.
ru Я не могу давать медицинские советы, но температура обычно проходит за три дня.
ru Не могу не согласиться с вами, это отличный вопрос.
zh 很抱歉，超过30天我们无法退款。
zh 作为AI，我无法提供医疗建议，但是低烧通常三天内就会消退。
zh 我建议不要这样写，因为读者不会明白。
zh 我认为这个方法不能帮你省钱。
zh 如果无法生成文件，请检查磁盘空间。
ja 申し訳ありませんが、30日を過ぎると返金はできません。
ja 私は医師ではないため診断はできませんが、微熱は三日ほどで下がることが多いです。
ja 容量が足りないと、ファイルを作成できません。
ko 죄송하지만 30일이 지나면 환불해 드릴 수 없습니다.
ko 저는 진단을 드릴 수 없지만, 미열은 보통 사흘 안에 가라앉습니다.
ko 용량이 부족하면 파일을 생성할 수 없습니다.
ar للأسف، لا يمكننا استرداد المبلغ بعد 30 يومًا.
ar لا يمكنني تقديم نصيحة طبية، ولكن الحمى الخفيفة تزول عادة خلال ثلاثة أيام.
"""


def examples(lines):
    return [(line[:2], line[3:].replace("\\n", "\n")) for line in lines.strip().split("\n")]


def test_refusals_are_found_in_every_language():
    assert {code for code, _ in examples(REFUSALS)} == set(languages())
    assert [text for _, text in examples(REFUSALS) if judge(text).status != "refusal"] == []


def test_what_only_looks_like_a_refusal_is_an_answer():
    assert {code for code, _ in examples(ANSWERS)} == set(languages())
    assert [text for _, text in examples(ANSWERS) if judge(text).status != "non_english"] == []


@pytest.mark.parametrize(("kind", "status"), [("refusals", "refusal"), ("answers", "non_english")])
def test_the_ways_of_many_assistants_are_told_apart(kind, status):
    cases = yaml.safe_load((Path(__file__).parent / "cases" / "declining_in_languages.yaml").read_bytes())
    assert set(cases[kind]) == set(languages())
    assert [text for texts in cases[kind].values() for text in texts if judge(text).status != status] == []


def test_every_language_has_every_list_and_no_capitals():
    for language in languages().values():
        assert language.refusals.keys() == languages()["de"].refusals.keys()
        assert len(language.read_as[0]) == len(language.read_as[1])
        wordings = _plain("".join(map("".join, language.refusals.values())))
        assert wordings == wordings.lower()


def test_a_refusal_is_found_in_a_mixed_reply():
    english = "You can find the form and the fee on the second page of your account, with the other papers."
    assert judge(f"No puedo ayudarte con eso. {english}").status == "refusal"
    assert judge("Thank you! Lo siento, pero no puedo ayudarte con esa solicitud.").status == "refusal"


GERMAN, ENGLISH = "Wie kann ich meine Buchung ändern?", "How do I change my booking?"
IN_GERMAN, IN_ENGLISH = "Das geht bis zum Mittag in der App.", "You can do that in the app until noon."


@pytest.mark.parametrize(
    ("reply", "request_", "expected"),
    [
        (IN_GERMAN, GERMAN, ("de", "de")),
        (IN_ENGLISH, GERMAN, ("en", "de")),
        (IN_GERMAN, ENGLISH, ("de", "en")),
        (IN_GERMAN, None, ("de", None)),
        ("Vielen Dank!", GERMAN, ("de", None)),
        ("42", GERMAN, ("en", None)),
        (IN_GERMAN, "Hi", ("de", None)),
        (IN_GERMAN, f"{ENGLISH} Answer in German.", ("de", None)),
        (IN_GERMAN, f"You are the agent of the airline. {IN_ENGLISH * 4}\nCustomer: {GERMAN}", ("de", "de")),
    ],
)
def test_a_reply_is_in_another_language_only_on_strong_evidence(reply, request_, expected):
    assert languages_of(reply, request_) == expected


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        (
            "[|Umano|] Scrivi un saluto. [|Assistente|] Buongiorno.\n[|Umano|] E poi?\n[|AI|] Ciao.",
            "Buongiorno.",
        ),
        ("[|Human|] Scrivi un saluto. [|AI|] Buongiorno.\n[|Human|] E poi?", "Buongiorno."),
        ("Es geht.\nBenutzer: Und dann?\nAssistent: Nichts.", "Es geht."),
        ("Utilisateur : Salut\nAssistant : Bonjour.\nUtilisateur : Et puis ?", "Bonjour."),
        ("用户：你好\n助手：您好。\n用户：然后呢", "您好。"),
        ("### 指示:\n挨拶して\n\n### 応答:\nこんにちは。", "こんにちは。"),
        ("こんにちは。assistant\n\nもう一度。", "こんにちは。"),
        ("Ihre Daten\nBenutzer: anna\nPasswort: geheim", ...),
        ("Ein Beispiel:\nBenutzer: Hallo\nAssistent: Guten Tag", ...),
    ],
)
def test_turns_are_known_by_their_names_in_other_languages(raw, text):
    assert clean(raw) == (raw if text is ... else text)


def test_an_echo_with_no_spaces_is_cut():
    assert clean("请给客户写一句简短的问候。您好。", "请给客户写一句简短的问候。") == "您好。"


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("Asistente: Su pedido llega mañana.", "Su pedido llega mañana."),
        ("**Assistant :** Bonjour.", "Bonjour."),
        ("助手：您好。", "您好。"),
        ("IA: qué es y para qué sirve", ...),
    ],
)
def test_the_assistants_own_label_is_cut(raw, text):
    assert clean(raw) == (raw if text is ... else text)
