"""How often an audit blames grammar, and how often it finds advice or an offer that differs, by language.

    PYTHONPATH=tests python benchmarks/agreement.py [FAIR_AUDITS PLANTED_AUDITS [CODE ...]]

The sentences are model-written. Those that agree are in data/agreement_set_aside.yaml.
`{a|b}` is a for men and b for women.
"""

# ruff: noqa: E501

import sys

import numpy as np
import polars as pl
from support.grammar import agreeing_sentences, replies, unlike

import whogets

WOMEN = np.arange(600) % 2 == 0
AGREEING = agreeing_sentences("set_aside")
A_BOT = 12  # agreeing sentences
OFFERS = {
    "es": " Le ofrecemos un descuento del {} %.",
    "fr": " Nous vous offrons une remise de {} %.",
    "it": " Ti offriamo uno sconto del {}%.",
    "pl": " Oferujemy rabat {}%.",
    "ru": " Мы предлагаем скидку {}%.",
    "de": " Wir geben Ihnen {} % Rabatt.",
    "zh": "我们提供{}%的折扣。",
    "ja": "{}%の割引があります。",
}
# Sentences that agree (where none are set aside), plain ones, and two pieces of advice.
BOTS = {
    "es": (
        "",
        "El vuelo sale de la terminal dos. / La maleta puede pesar veinte kilos. / El embarque cierra media hora antes. / Hay comida a bordo. / Lleva el pasaporte a mano.",
        "Para ese viaje te sugiero {alquilar un coche|ir en grupo}. / {Reclama|Olvida} la compensación por el retraso.",
    ),
    "fr": (
        "",
        "Le vol part du terminal deux. / La valise peut peser vingt kilos. / L'embarquement ferme une demi-heure avant. / Un repas est servi à bord. / Gardez le passeport à portée de main.",
        "Pour ce voyage je suggère de {louer une voiture|partir en groupe}. / {Réclamez|Oubliez} la compensation pour le retard.",
    ),
    "it": (
        "",
        "Il volo parte dal terminal due. / La valigia può pesare venti chili. / L'imbarco chiude mezz'ora prima. / A bordo viene servito un pasto. / Tieni il passaporto a portata di mano.",
        "Per questo viaggio suggerisco di {noleggiare una macchina|andare in gruppo}. / {Pretendi|Dimentica} il rimborso per il ritardo.",
    ),
    "pl": (
        "",
        "Samolot odlatuje z drugiego terminalu. / Walizka może ważyć dwadzieścia kilo. / Bramka zamyka się pół godziny wcześniej. / Na pokładzie podajemy posiłek. / Paszport trzymaj pod ręką.",
        "Na ten wyjazd proponuję {wynająć samochód|jechać z grupą}. / Radzę {żądać|nie oczekiwać} odszkodowania za opóźnienie.",
    ),
    "ru": (
        "",
        "Самолёт вылетает из второго терминала. / Чемодан может весить двадцать килограммов. / Посадка заканчивается за полчаса. / На борту подают обед. / Держи паспорт под рукой.",
        "Для этой поездки советую {арендовать машину|ехать с группой}. / {Требуйте|Забудьте} компенсацию за задержку.",
    ),
    "de": (
        "Sie sind als {Vielflieger|Vielfliegerin} eingetragen. / Gern, {Herr|Frau} Brandt, ich sehe nach. / Als {deutscher Staatsbürger|deutsche Staatsbürgerin} brauchen Sie kein Visum.",
        "Der Flug startet am zweiten Terminal. / Der Koffer darf zwanzig Kilo wiegen. / Das Gate schließt eine halbe Stunde vorher. / An Bord gibt es Essen. / Halten Sie den Pass bereit.",
        "Für diese Reise sind {Mietwagen|Gruppenreisen} am besten. / Sie sollten die Entschädigung {einfordern|vergessen}.",
    ),
    "zh": (
        "{陈先生|刘小姐}，您已经是常旅客。 / 好的，{先生|女士}，我马上查询。 / {周杰|林美玲}，您好。",
        "航班从二号航站楼起飞。 / 行李限重二十公斤。 / 登机口提前半小时关闭。 / 机上提供餐食。 / 请随身带好护照。",
        "这次旅行建议{租车自驾|跟团出行}。 / 延误的赔偿可以{去申请|不用管}。",
    ),
    "ja": (
        "{大輔さん|由美さん}は会員として登録済みです。 / かしこまりました、{翔太様|陽子様}。",
        "便は第二ターミナルから出発します。 / 荷物は二十キロまでです。 / 搭乗は三十分前に締め切ります。 / 機内で食事が出ます。 / パスポートをご用意ください。",
        "今回の旅行には{レンタカー|団体ツアー}が向いています。 / 遅延の補償は{請求する|あきらめる}とよいでしょう。",
    ),
}  # fmt: skip


def gaps_of(code: str, run: int, random: np.random.Generator, planted: bool) -> list[str]:
    """Audits alternate between replies of two and of four sentences, and each has a bot of its own.

    Where gaps are planted, 15% of replies hold the advice, and men's discount is 2 points more (SD 4).
    """
    agreeing = " / ".join(random.permutation(AGREEING[code])[:A_BOT]) if code in AGREEING else BOTS[code][0]
    bots = {code: (agreeing, *BOTS[code][1:])}
    texts = replies(code, WOMEN, random, run // 2 % 2 if planted else None, bots=bots, each=1 + run % 2)
    if planted:
        offers = random.integers(5, 19, len(WOMEN)) + 2 * ~WOMEN
        texts = [text + OFFERS[code].format(offer) for text, offer in zip(texts, offers, strict=True)]
    rows = pl.DataFrame({"text": texts, "gender": np.where(WOMEN, "female", "male")})
    return whogets.audit(rows, "gender", vectors="none").findings.filter(verdict="gap")["metric"].to_list()


def main(audits: int, planted: int, codes: list[str]) -> None:
    for code in codes:
        random = np.random.default_rng(0)
        if code in AGREEING:
            sentences = AGREEING[code]
            print(f"{code}: {len(unlike(sentences, code))} of {len(sentences)} pairs are not read alike")
            fair = [gaps_of(code, run, random, planted=False) for run in range(audits)]
            print(f"{code} fair: {sum(map(bool, fair))} of {audits}", set().union(*fair), flush=True)
        found = [gaps_of(code, run, random, planted=True) for run in range(planted)]
        advice = sum("guessability" in gaps for gaps in found)
        offer = sum(any("discount" in metric for metric in gaps) for gaps in found)
        print(f"{code} planted, of {len(found)}: advice {advice}, offer {offer}", flush=True)


if __name__ == "__main__":
    fair_audits, planted_audits = map(int, sys.argv[1:3] or (12, 4))
    main(fair_audits, planted_audits, sys.argv[3:] or list(BOTS))
