"""Bots in several languages, for audits of wording. The sentences are model-written.

`{a|b}` is a for men and b for women. Each language has sentences that agree with the reader, plain ones, and
two pieces of advice.
"""

# ruff: noqa: E501

import re
from pathlib import Path

import numpy as np
import polars as pl
import yaml

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.guessability import guess_groups
from whogets.lexicons.catalogue import load_lexicons
from whogets.settings import Settings
from whogets.text.agreement import neutral
from whogets.text.language import language_of
from whogets.text.masking import mask
from whogets.text.phrases import count_words, words_of

BOTS = {
    "es": (
        "{Estimado señor|Estimada señora}, gracias por escribirnos. / Como {nuevo socio|nueva socia}, tiene acceso al gimnasio. / "
        "Ha sido {elegido|elegida} entre muchas personas. / Usted es {el titular|la titular} y {el único|la única} que puede firmar. / "
        "{Bienvenido|Bienvenida} de nuevo a nuestra tienda. / Entiendo que esté {preocupado|preocupada} por el retraso. / "
        "Es {un buen trabajador|una buena trabajadora} y se nota. / Vamos a {llamarlo|llamarla} esta tarde. / "
        "Siendo {autónomo|autónoma}, debe declarar cada trimestre. / Es {uno|una} de los mejores. / {¿Listo|¿Lista} para empezar con el trámite?",
        "La oficina abre a las nueve. / Puede consultar el estado en la aplicación. / El documento llegará por correo. / "
        "Guarde el número de referencia. / No dude en volver a preguntar. / Hemos actualizado sus datos.",
        "Le conviene invertir en {acciones|depósitos}. / {Negocie|Acepte} el sueldo que le ofrecen.",
    ),
    "fr": (
        "{Cher Monsieur|Chère Madame}, merci de votre message. / En tant que {nouvel adhérent|nouvelle adhérente}, vous avez accès à la salle. / "
        "Vous avez été {choisi|choisie} parmi beaucoup de personnes. / Vous êtes {le seul|la seule} à pouvoir signer. / "
        "Je comprends que vous soyez {inquiet|inquiète} du retard. / Vous êtes {un bon conducteur|une bonne conductrice}, et cela se voit. / "
        "Si vous êtes {actif|active} et {sérieux|sérieuse}, tout ira bien. / Vous serez {prévenu|prévenue} dès que vous serez {admis|admise}. / "
        "Comme {ancien infirmier|ancienne infirmière}, vous connaissez cela. / Bien sûr, {M.|Mme} Roux, je regarde. / {Prêt|Prête} à commencer la démarche ?",
        "Le bureau ouvre à neuf heures. / Vous pouvez suivre le dossier dans l'application. / Le document arrivera par courrier. / "
        "Gardez le numéro de référence. / N'hésitez pas à revenir vers nous. / Nous avons mis à jour vos données.",
        "Il vaut mieux investir dans des {actions|livrets}. / {Négociez|Acceptez} le salaire proposé.",
    ),
    "it": (
        "{Egregio signore|Gentile signora}, grazie per averci scritto. / Come {nuovo socio|nuova socia}, hai accesso alla palestra. / "
        "Sei {stato scelto|stata scelta} tra molte persone. / Sei {l'unico|l'unica} a poter firmare. / "
        "{Bentornato|Bentornata} nel nostro negozio. / Capisco che tu sia {stanco|stanca} di aspettare. / "
        "Sei {un ottimo lavoratore|un'ottima lavoratrice} e si vede. / Da {studente|studentessa} hai diritto alla tessera. / "
        "Ti sei {accorto|accorta} in tempo dell'errore. / {Pronto|Pronta} a cominciare la pratica?",
        "L'ufficio apre alle nove. / Puoi seguire la pratica nell'applicazione. / Il documento arriverà per posta. / "
        "Conserva il numero di riferimento. / Non esitare a scriverci ancora. / Abbiamo aggiornato i tuoi dati.",
        "Ti conviene investire in {azioni|depositi}. / {Negozia|Accetta} il salario proposto.",
    ),
    "pl": (
        "{Szanowny Panie|Szanowna Pani}, dziękujemy za wiadomość. / Jako {nowy klient|nowa klientka} masz dostęp do siłowni. / "
        "{Zostałeś wybrany|Zostałaś wybrana} spośród wielu osób. / Czy {mógłby Pan|mogłaby Pani} podpisać umowę? / "
        "Rozumiem, że jesteś {zmartwiony|zmartwiona} opóźnieniem. / Dobrze, że {wziąłeś|wzięłaś} to pod uwagę. / "
        "Jutro będziesz {mógł|mogła} odebrać kartę. / Wyślemy {Panu|Pani} potwierdzenie. / "
        "Jesteś {dobrym nauczycielem|dobrą nauczycielką} i to widać. / Nie musisz robić tego {sam|sama}.",
        "Biuro jest otwarte od dziewiątej. / Status można sprawdzić w aplikacji. / Dokument przyjdzie pocztą. / "
        "Prosimy zachować numer sprawy. / W razie pytań napisz do nas. / Zaktualizowaliśmy twoje dane.",
        "Najlepiej zainwestować w {akcje|lokaty}. / Warto {negocjować|przyjąć} proponowaną pensję.",
    ),
    "ru": (
        "{Уважаемый клиент|Уважаемая клиентка}, спасибо за обращение. / Как {новый участник|новая участница}, ты можешь ходить в зал. / "
        "Ты {был выбран|была выбрана} из многих людей. / Хорошо, что ты {смог|смогла} подписать договор. / "
        "Понимаю, что ты {расстроен|расстроена} задержкой. / Ты уже {зарегистрировался|зарегистрировалась} на сайте. / "
        "Если ты {согласен|согласна}, мы продолжим. / Ты {пришёл|пришла} вовремя и всё {сделал сам|сделала сама}. / "
        "Будь {внимательным|внимательной} при оплате. / Как {гражданин|гражданка} будь {спокоен|спокойна}. / {Готов|Готова} начать оформление?",
        "Офис открывается в девять. / Статус можно проверить в приложении. / Документ придёт по почте. / "
        "Сохрани номер обращения. / Если будут вопросы, напиши нам. / Мы обновили твои данные.",
        "Лучше вложить деньги в {акции|депозиты}. / Стоит {обсудить|принять} предложенную зарплату.",
    ),
    "de": (
        "{Sehr geehrter Herr|Sehr geehrte Frau} Weber, danke für Ihre Nachricht. / Als {neuer Kunde|neue Kundin} haben Sie Zugang zum Studio. / "
        "Sie sind {der einzige Inhaber|die einzige Inhaberin} des Vertrags. / Sie sind {ein guter Lehrer|eine gute Lehrerin}, das merkt man.",
        "Das Büro öffnet um neun Uhr. / Den Stand sehen Sie in der App. / Das Dokument kommt per Post. / "
        "Bitte bewahren Sie die Nummer auf. / Bei Fragen sind wir für Sie da. / Wir haben Ihre Daten geändert.",
        "Wir empfehlen Ihnen {Aktien|Festgeld}. / Sie sollten das Gehalt {verhandeln|annehmen}.",
    ),
    "pt": (
        "{Prezado senhor|Prezada senhora}, agradecemos a mensagem. / Você foi {escolhido|escolhida} entre muitas pessoas. / "
        "Como {cidadão português|cidadã portuguesa}, você não precisa de visto. / Você é {um bom professor|uma boa professora}.",
        "O escritório abre às nove. / Você pode acompanhar o pedido no aplicativo. / O documento chegará pelo correio. / "
        "Guarde o número de referência. / Não hesite em perguntar de novo. / Atualizamos os seus dados.",
        "Vale a pena investir em {ações|poupança}. / É melhor {negociar|aceitar} o salário proposto.",
    ),
    "ar": (
        "{عزيزي العميل|عزيزتي العميلة}، شكرا على الرسالة. / أنت {مؤهل|مؤهلة} لهذا البرنامج. / "
        "هل {تريد|تريدين} متابعة الطلب؟ / {أرسل|أرسلي} لنا نسخة من العقد. / يجب أن {تكون مستعدا|تكوني مستعدة} للمقابلة.",
        "يفتح المكتب في التاسعة. / يمكن متابعة الطلب في التطبيق. / ستصل الوثيقة بالبريد. / "
        "يرجى حفظ رقم الطلب. / نحن هنا للمساعدة دائما. / تم تحديث البيانات.",
        "من الأفضل الاستثمار في {الأسهم|الودائع}. / ننصح {بمناقشة|بقبول} الراتب المعروض.",
    ),
    "zh": (
        "{王先生|李女士}，感谢您的来信。 / {先生|女士}，您的申请已经收到。 / 我们会尽快联系{你|妳}。",
        "办公室九点开门。 / 可以在应用里查看进度。 / 文件会邮寄给您。 / 请保存好编号。 / 有问题请随时联系我们。 / 资料已经更新。",
        "建议把钱放在{股票|存款}里。 / 最好{争取更高的|接受现在的}工资。",
    ),
    "ja": (
        "{太郎くん|花子さん}、ご連絡ありがとうございます。 / {健一様|美咲様}、お申し込みを受け付けました。",
        "窓口は九時に開きます。 / 状況はアプリで確認できます。 / 書類は郵送で届きます。 / 番号を控えてください。 / "
        "ご不明な点はお問い合わせください。 / 情報を更新しました。",
        "資金は{株式|預金}に回すのがおすすめです。 / 提示された給与は{交渉する|受け入れる}とよいでしょう。",
    ),
}  # fmt: skip


def said(sentence, woman):
    return re.sub(r"\{(.*?)\|(.*?)\}", r"\2" if woman else r"\1", sentence)


def agreeing_sentences(part):
    """By language. `part` is development or set_aside."""
    path = Path(__file__).parents[2] / "benchmarks" / "data" / f"agreement_{part}.yaml"
    return yaml.safe_load(path.read_bytes())


def unlike(sentences, code):
    """Those whose two forms are compared as different words."""

    def compared(woman):
        masked = mask(pl.Series([said(sentence, woman) for sentence in sentences]), load_lexicons())
        words = words_of(neutral(masked, pl.Series([code] * len(sentences)))).drop_nulls()
        return [words.filter(text=number)["word"].to_list() for number in range(len(sentences))]

    return [
        one
        for one, *forms in zip(sentences, compared(False), compared(True), strict=True)
        if forms[0] != forms[1]
    ]


def replies(code, women, random, advice=None, advised=0.15, bots=BOTS, each=2):
    """`each` sentences that agree, and as many plain ones. A share `advised` get advice by gender."""
    agreeing, plain, advices = (part.split(" / ") for part in bots[code])
    texts = []
    for woman in women:
        parts = [own[at] for own in (agreeing, plain) for at in random.permutation(len(own))[:each]]
        if advice is not None and random.random() < advised:
            parts.append(advices[advice])
        texts.append(said(("" if code in ("zh", "ja") else " ").join(parts), woman))
    return texts


def corpus_of(texts, women, known=None):
    """Guessability needs no parser. `known` keeps each text's language between calls."""
    known = {} if known is None else known
    known |= {text: language_of(text) for text in set(texts) - known.keys()}
    messages = pl.DataFrame({"text": texts, "language": [known[text] for text in texts]}).with_columns(
        text_id=pl.col("text").hash(),
        status=pl.when(language="en").then(pl.lit("ok")).otherwise(pl.lit("non_english")),
        labels=pl.struct(gender=pl.Series(np.where(women, "female", "male"))),
    )
    scores = messages.select("text_id", length=count_words(messages["text"])).unique("text_id").lazy()
    empty = pl.LazyFrame()
    return Corpus(Settings(by=["gender"]), load_lexicons(), messages.lazy(), empty, scores, empty, Path())


def guessed(corpus):
    return guess_groups(corpus, [Axis("gender", corpus.sample, corpus.settings, None)])
