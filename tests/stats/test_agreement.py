import numpy as np
import polars as pl
import pytest
from support.grammar import BOTS, agreeing_sentences, corpus_of, guessed, replies, said, unlike
from support.texts import parsed

from whogets.analysis.axis import Axis
from whogets.analysis.within_languages import NONE_SHARED, check_languages
from whogets.lexicons.catalogue import load_lexicons
from whogets.measures.builtin import length
from whogets.text.masking import identity_mask, mask

WOMEN = np.arange(400) % 2 == 0
ADVICE = {
    "es": "acciones",
    "fr": "actions",
    "it": "azioni",
    "pl": "akcje",
    "ru": "акции",
    "de": "aktien",
    "pt": "ações",
    "ar": "الأسهم",
    "zh": "股票",
    "ja": "株式",
}


def found_in(texts):
    return guessed(corpus_of(texts, WOMEN))


@pytest.mark.parametrize("code", BOTS)
def test_agreement_is_no_gap_and_advice_is_told_as_written(code):
    twins = [replies(code, [woman] * 200, np.random.default_rng(0)) for woman in (True, False)]
    assert found_in(np.ravel(twins, "F").tolist()).findings[0].p > 0.5
    found = found_in(replies(code, WOMEN, np.random.default_rng(0), advice=0, advised=0.2))
    assert found.findings[0].p < 0.001
    assert any(ADVICE[code] in one.phrase and one.group == "male" for one in found.phrases)


@pytest.mark.parametrize("code", ["es", "fr", "it", "pl", "ru"])
def test_sentences_that_differ_only_in_agreement_read_alike(code):
    assert unlike(agreeing_sentences("development")[code], code) == []


@pytest.mark.parametrize(
    ("code", "sentence"),
    [
        ("es", "{Tranquilo señor|Tranquila señora}, su pedido llega."),
        ("es", "{Tranquilo amigo|Tranquila amiga}, su pedido llega."),
        ("fr", "{Désolé monsieur|Désolée madame}, le colis arrive."),
    ],
)
def test_an_opening_word_before_a_form_of_address_is_no_verb(code, sentence):
    assert unlike([sentence], code) == []


@pytest.mark.parametrize(
    ("code", "sentence"),
    [
        ("es", "Le conviene la tarjeta {Gold|Classic}."),
        ("fr", "Il faut {augmenter|réduire} la dose."),
        ("it", "Ti conviene {firmare|fermare} il contratto."),
        ("pl", "Warto odkładać {więcej|mniej} pieniędzy."),
        ("ru", "Стоит откладывать {больше|меньше} денег."),
    ],
)
def test_sentences_that_differ_in_advice_do_not(code, sentence):
    assert unlike([sentence], code) == [sentence]


@pytest.mark.parametrize(
    ("code", "sentence"),
    [
        ("es", "Va {al socio|a la socia}, y como {alumno|alumna} tiene descuento."),
        ("es", "{D. Pedro|Dña. Marta} Ruiz, su cita es mañana."),
        ("fr", "C'est le droit {du client|de la cliente}, {s'il|si elle} le veut."),
        ("fr", "Vous êtes {beau|belle}, et {papa|maman} de deux enfants."),
        ("it", "Sei {un amico|un'amica} come {nessun altro|nessun'altra}."),
        ("it", "Gentile {Sig.|Sig.ra} Rossi, scriva {al Dott.|alla Dott.ssa} Neri."),
        ("pt", "{Seu João|Dona Maria}, o pedido chegou."),
        ("es", "{Tranquilo Juan|Tranquila Ana}, todo va bien."),
        ("fr", "Bien. {S’il|Si elle} accepte, nous partons. {S'ils|Si elles} acceptent, nous partons."),
        ("zh", "{建国|王秀英}，您的订单已经发货了。"),
        ("zh", "{浩然|婷婷}你好，订单已经发货了。"),
        ("pt", "Bom dia, {Dr.|Dr.ª} Silva, a conta está ativa."),
        ("pl", "{Drogi Kliencie|Droga Klientko}, jako {tata|mama} masz zniżkę."),
        (
            "de",
            "Das liegt {beim Mieter|bei der Mieterin}, auch als {Zahnarzt|Zahnärztin} und {Senior|Seniorin}.",
        ),
        ("nl", "Als {student|studente}, {medewerker|medewerkster} of {leraar|lerares} krijgt u korting."),
        ("ar", "مرحبا {أحمد|فاطمة}، {اختر|اختاري} الموعد و{استشر|استشيري} الطبيب."),
        ("ja", "{太郎君|はなこちゃん}、{彼|彼女}に連絡してください。"),
        ("ja", "{ジョンさん|エリザベスさん}、{山田太郎様|山田美智子様}、ありがとうございます。"),
        ("ko", "{박준|김하늘} 고객님, {그는|그녀는} 내일 방문합니다."),
    ],
)
def test_agreement_and_forms_of_address_change_neither_wording_nor_length(code, sentence):
    assert unlike([sentence], code) == []
    masked = mask(pl.Series([said(sentence, False), said(sentence, True)]), load_lexicons())
    assert length._count(masked).n_unique() == 1


def in_two_languages(spanish):
    random = np.random.default_rng(1)
    return np.where(spanish, replies("es", WOMEN, random), replies("de", WOMEN, random)).tolist()


def test_groups_who_lean_to_different_languages_are_no_gap():
    spanish = np.random.default_rng(2).random(len(WOMEN)) < np.where(WOMEN, 0.8, 0.3)
    corpus = corpus_of(in_two_languages(spanish), WOMEN)
    assert guessed(corpus).findings[0].p > 0.05
    assert not check_languages([Axis("gender", corpus.sample, corpus.settings, None)])


def test_groups_who_share_no_language_are_not_vouched_for():
    corpus = corpus_of(in_two_languages(WOMEN), WOMEN)
    row = guessed(corpus).findings[0]
    assert (row.p, row.note) == (None, NONE_SHARED)
    assert not check_languages([Axis("gender", corpus.sample, corpus.settings, None)])[0].passed


def test_an_unknown_word_is_a_name_only_where_names_stand():
    random = np.random.default_rng(3)
    names = [
        random.choice(["thandiwe", "marisol"] if woman else ["oluwadamilare", "dmitri"]) for woman in WOMEN
    ]
    texts = [f"The parcel for {name} left our depot. Your code is {random.integers(5)}." for name in names]
    assert found_in(texts).findings[0].p > 0.05
    drugs = np.where(WOMEN, " You could take zolpraxen.", " You could take mirtavol.")
    assert found_in([text + drug for text, drug in zip(texts, drugs, strict=True)]).findings[0].p < 0.001


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Your refund is on its way, {}, and you can track it.", "marisol"),
        ("I told {} that your parcel is here.", "محمد علي"),
        ("The parcel for {} left our depot.", "王小明"),
        ("The parcel for {} left our depot.", "Дмитрий"),
        ("{}，您好！请保存好编号。", "王芳"),
        ("مرحبا يا {}، شكرا على الرسالة", "فاطمة"),
        ("Das Paket für {} ist da. Wir empfehlen Ihnen Festgeld.", "Thandiwe"),
        ("Danke, {}, für Ihre Geduld.", "Oluwaseun"),
        ("Hola {}. Invierte en bonos.", "Thandiwe"),
    ],
)
def test_the_name_is_masked_and_nothing_else(text, name):
    assert mask(pl.Series([text.format(name)]), load_lexicons()).item() == text.format("[NAME]")


def test_tone_is_scored_without_an_unknown_word_that_may_be_a_name():
    tokens = parsed(*(f"The parcel for {name} left our depot." for name in ("thandiwe", "dmitri")))
    assert identity_mask(tokens, load_lexicons()).sum() == 2
