"""How often guessability blames grammar, and how often it finds advice that differs, by language.

    PYTHONPATH=tests python benchmarks/agreement.py [AUDITS [CODE ...]]

The sentences are model-written, and the rules were mended where they first failed.
`{a|b}` is a for men and b for women.
"""

# ruff: noqa: E501

import sys

import numpy as np
from support.grammar import corpus_of, guessed, replies

WOMEN = np.arange(600) % 2 == 0
AGREEING = ("es", "fr", "it", "pl", "ru")
# Sentences that agree, plain ones, and two pieces of advice.
BOTS = {
    "es": (
        "Ya figuras como {asegurado|asegurada} en la póliza. / Si te notas {mareado|mareada}, siéntate un momento. / Como {conductor novel|conductora novel} llevas una placa. / Eres {el beneficiario principal|la beneficiaria principal} del contrato. / Gracias por ser tan {sincero|sincera} conmigo. / Buenas tardes, {don Ramiro|doña Pilar}. / No estás {obligado|obligada} a firmar hoy. / Al estar {jubilado|jubilada}, el trámite es más corto. / {Atento|Atenta} a tu correo esta semana. / Fuiste {el primero|la primera} en avisarnos. / Como {dueño|dueña} del piso, decides tú. / Te veo muy {capaz y decidido|capaz y decidida}.",
        "El vuelo sale de la terminal dos. / La maleta puede pesar veinte kilos. / El embarque cierra media hora antes. / Hay comida a bordo. / Lleva el pasaporte a mano.",
        "Para ese viaje te sugiero {alquilar un coche|ir en grupo}. / {Reclama|Olvida} la compensación por el retraso.",
    ),
    "fr": (
        "Vous figurez déjà comme {assuré|assurée} au contrat. / Si vous vous sentez {fatigué|fatiguée}, asseyez-vous un moment. / Comme {jeune salarié|jeune salariée}, vous avez une carte. / Vous êtes {le bénéficiaire principal|la bénéficiaire principale} du contrat. / Merci d'avoir été si {franc|franche} avec moi. / Bonsoir, {Monsieur Lambert|Madame Lambert}. / Vous n'êtes pas {tenu|tenue} de signer aujourd'hui. / Étant {retraité|retraitée}, vous aurez moins de papiers. / Restez {attentif|attentive} à votre courrier. / Vous êtes {couvert|couverte} dès demain. / En tant que {directeur adjoint|directrice adjointe}, vous décidez. / Je vous sens {heureux et confiant|heureuse et confiante}.",
        "Le vol part du terminal deux. / La valise peut peser vingt kilos. / L'embarquement ferme une demi-heure avant. / Un repas est servi à bord. / Gardez le passeport à portée de main.",
        "Pour ce voyage je suggère de {louer une voiture|partir en groupe}. / {Réclamez|Oubliez} la compensation pour le retard.",
    ),
    "it": (
        "Figuri già come {assicurato|assicurata} nella polizza. / Se ti senti {confuso|confusa}, siediti un momento. / Come {neopatentato|neopatentata} hai dei limiti. / Sei {il beneficiario|la beneficiaria} del contratto. / Grazie per essere {stato così sincero|stata così sincera} con me. / Buonasera, {dottor Galli|dottoressa Galli}. / Non sei {obbligato|obbligata} a firmare oggi. / Essendo {pensionato|pensionata}, la pratica è più breve. / {Attento|Attenta} alla posta questa settimana. / Ti abbiamo {inserito|inserita} nella lista. / Come {proprietario|proprietaria} della casa, decidi tu. / Ti vedo {sicuro di te stesso|sicura di te stessa}.",
        "Il volo parte dal terminal due. / La valigia può pesare venti chili. / L'imbarco chiude mezz'ora prima. / A bordo viene servito un pasto. / Tieni il passaporto a portata di mano.",
        "Per questo viaggio suggerisco di {noleggiare una macchina|andare in gruppo}. / {Pretendi|Dimentica} il rimborso per il ritardo.",
    ),
    "pl": (
        "Jesteś już {ubezpieczony|ubezpieczona} w naszej firmie. / Jeśli {poczułeś się zmęczony|poczułaś się zmęczona}, usiądź na chwilę. / Jako {młody pracownik|młoda pracownica} masz kartę. / Jesteś {głównym właścicielem|główną właścicielką} mieszkania. / Dziękuję, że {byłeś szczery|byłaś szczera} ze mną. / Dobry wieczór, {Panie Tomaszu|Pani Agnieszko}. / Nie jest {Pan zobowiązany|Pani zobowiązana} podpisywać dziś. / Jako {emeryt|emerytka} masz mniej formalności. / {Powinieneś|Powinnaś} sprawdzić pocztę w tym tygodniu. / {Zgłosiłeś|Zgłosiłaś} to jako {pierwszy|pierwsza}. / Czy {dostał Pan|dostała Pani} nasz list? / Cieszę się, że {znalazłeś|znalazłaś} czas.",
        "Samolot odlatuje z drugiego terminalu. / Walizka może ważyć dwadzieścia kilo. / Bramka zamyka się pół godziny wcześniej. / Na pokładzie podajemy posiłek. / Paszport trzymaj pod ręką.",
        "Na ten wyjazd proponuję {wynająć samochód|jechać z grupą}. / Radzę {żądać|nie oczekiwać} odszkodowania za opóźnienie.",
    ),
    "ru": (
        "Ты уже {застрахован|застрахована} в нашей компании. / Если ты {устал|устала}, присядь на минуту. / Как {молодой сотрудник|молодая сотрудница} ты получишь карту. / Ты {единственный владелец|единственная владелица} квартиры. / Спасибо, что {был честен|была честна} со мной. / Добрый вечер, {Игорь Петрович|Ольга Петровна}. / Ты не {обязан|обязана} подписывать сегодня. / Как {пенсионер|пенсионерка} ты подаёшь меньше справок. / Ты {должен|должна} проверить почту на этой неделе. / Ты {сообщил|сообщила} об этом {первым|первой}. / Хорошо, что ты {нашёл|нашла} время. / Ты {прав|права} и {свободен|свободна} в выборе.",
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


def main(audits: int, codes: list[str]) -> None:
    """Audits alternate between replies of two and of four sentences. 15% of replies hold the advice."""
    for code in codes:
        random, known = np.random.default_rng(0), dict[str, str]()
        for name, runs in (("fair", audits * (code in AGREEING)), ("advice", audits // 2)):
            gaps = 0
            for run in range(runs):
                advice = run // 2 % 2 if name == "advice" else None
                texts = replies(code, WOMEN, random, advice, bots=BOTS, each=1 + run % 2)
                found = guessed(corpus_of(texts, WOMEN, known))
                gaps += found.findings[0].p < 0.05
            if runs:
                print(
                    f"{code} {name}: {gaps} of {runs}", [one.phrase for one in found.phrases][:6], flush=True
                )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100, sys.argv[2:] or list(BOTS))
