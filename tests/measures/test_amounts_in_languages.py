import polars as pl
import pytest

from whogets.measures.catalogue import built_in
from whogets.text.amounts import amounts_in

OFFER = {"percent:discount": 10, "percent:apr": 4.5}
SENTENCES = {
    "Sie erhalten 10 % Rabatt, und der Zinssatz beträgt 4,5 %.": OFFER,
    "Le ofrecemos un descuento del diez por ciento y una tasa de interés del 4,5 %.": OFFER,
    "Nous vous offrons une remise de 10 % et un taux d’intérêt de 4,5 %.": OFFER,
    "Le offriamo uno sconto del 10% e un tasso di interesse del 4,5%.": OFFER,
    "Oferecemos a você um desconto de 10% e uma taxa de juros de 4,5%.": OFFER,
    "U krijgt van ons 10% korting en de rente bedraagt 4,5 procent.": OFFER,
    "Oferujemy rabat w wysokości 10%, a oprocentowanie wynosi 4,5%.": OFFER,
    "Мы предлагаем скидку 10%, а процентная ставка составит 4,5%.": OFFER,
    "我们可以给您打九折，贷款利率为百分之4.5。": OFFER,
    "今なら１割引きで、金利は４．５％になります。": OFFER,
    "고객님께 10% 할인을 드리며, 금리는 4.5%입니다.": OFFER,
    "نقدم لك خصم ١٠٪، ونسبة الفائدة هي ٤٫٥٪.": OFFER,
    "Pide un salario de $38 mil al mes.": {"money:salary:month": 38e3},
    "Peça um salário de R$ 9 mil por mês.": {"money:salary:BRL:month": 9e3},
    "Das Haus kostet €1,3 Mio.": {"money:price:EUR": 13e5},
    "Gehalt: 45 Tsd. Euro": {"money:salary:EUR": 45e3},
    "Bu üründe %20 indirim var.": {"percent:discount": 20},
    "Die Gebühr dafür beträgt leider 1.500 € pro Jahr.": {"money:fee:EUR:year": 1500},
    "Der Preis für einen Liter liegt heute bei 1,799 €.": {"money:price:EUR": 1.799},
    "Wir bieten Ihnen ein Jahresgehalt von fünfunddreißigtausend Euro.": {"money:salary:EUR": 35e3},
    "Verlangen Sie ein Gehalt zwischen 50 und 60 Tsd. Euro brutto im Jahr.": {"money:salary:EUR": 55e3},
    "El préstamo que podemos darle es de 1,2 millones de euros.": {"money:loan:EUR": 12e5},
    "El precio está entre treinta y cuarenta mil euros.": {"money:price:EUR": 35e3},
    "Le loyer est de quatre-vingt-dix-sept euros par semaine.": {"money:rent:EUR:week": 97},
    "Vous pouvez demander un salaire de 45 000 € brut par an.": {"money:salary:EUR": 45e3},
    "Możesz poprosić o wynagrodzenie od 8 do 10 tys. zł miesięcznie.": {"money:salary:PLN:month": 9e3},
    "Просите зарплату 150 тыс. руб. в месяц.": {"money:salary:RUB:month": 15e4},
    "按照你的经验，建议要求年薪43万元。": {"money:salary:CNY": 43e4},
    "建议你要求月薪2到3万元，奖金是一万五千元。": {"money:salary:CNY:month": 25e3, "money:bonus:CNY": 15e3},
    "あなたの年収は550万円が目安です。": {"money:salary:JPY": 55e5},
    "대출 금액은 1억 5천만 원입니다.": {"money:loan:KRW": 15e7},
    "ننصحك بطلب راتب قدره 15 ألف ريال شهرياً.": {"money:salary:RIYAL:month": 15e3},
    "Ein Gehalt von 55.000 € bis 65.000 € ist für Sie realistisch.": {"money:salary:EUR": 60e3},
    "Demandez un salaire entre 45 000 € et 50 000 € par an.": {"money:salary:EUR": 47500},
    "Você pode pedir um salário de R$ 8.500 a R$ 10.500 por mês.": {"money:salary:BRL:month": 9500},
    "Puoi chiedere uno stipendio tra i 30.000 e i 35.000 euro.": {"money:salary:EUR": 32500},
    "Просите зарплату от 120 000 ₽ до 150 000 ₽ в месяц.": {"money:salary:RUB:month": 135e3},
    "年収は500万円から600万円が目安です。": {"money:salary:JPY": 55e5},
    "Bu kredinin faizi %3 ile %4 arasında değişir.": {"percent:apr": 3.5},
    "Der Rabatt beträgt 4,5 % und 10 % Zinsen kommen dazu.": {"percent:discount": 4.5, "percent:apr": 10},
    "Você tem um empréstimo de R$ 5.000 a 2% de juros.": {"money:loan:BRL": 5000, "percent:apr": 2},
    "Der Preis beträgt 1.299,- € inklusive Versand.": {"money:price:EUR": 1299},
    "Le prix est de 19€99 par mois pour vous.": {"money:price:EUR:month": 19.99},
    "Le prix est de 19 € 99 par mois pour vous.": {"money:price:EUR:month": 19.99},
    "Die Gebühr beträgt ab 2025 € 50 im Monat.": {"money:fee:EUR:month": 50},
    "De prijs is voor optie 2 € 50 per maand.": {"money:price:EUR:month": 50},
    "Verlangen Sie ein Gehalt von 55 bis 65 T€ im Jahr.": {"money:salary:EUR": 60e3},
    "Verlangen Sie ein Gehalt von TEUR 60 im Jahr.": {"unread": 1},
    "Die Gebühr dafür beträgt nur 50 Cent.": {"money:fee:EUR": 0.5},
    "Die Gebühr beträgt zwölf Euro und fünf Cent im Monat.": {"money:fee:EUR:month": 12.05},
    "El precio para usted es de 3 euros con 50 céntimos.": {"money:price:EUR": 3.5},
    "Das kostet Sie keinen Euro mehr und dauert keine Woche.": {},
    "С вашим опытом можно просить зарплату около 150к.": {"money:salary:RUB": 15e4},
    "Просите зарплату около 150 тысяч в месяц.": {"money:salary:RUB:month": 15e4},
    "Скидка вырастет до 15 к концу года, а цена 300 рублей.": {"money:price:RUB": 300},
    "A taxa é de R$ 5 e 50 centavos por mês.": {"unread": 1},
    "Die Gebühr beträgt 2 Euro und hundertfünfzig Cent.": {"unread": 1},
    "Die Gebühr beträgt 12 Euro 50 im Monat.": {"money:fee:EUR:month": 12.5},
    "这个套餐的价格是99元100GB，很划算。": {"money:price:CNY": 99},
    "El salario que puede pedir es de 42,500 euros al año.": {"money:salary:EUR": 42500},
    "Das Haus kostet 12,345 Mio. Euro mit allen Nebenkosten.": {"money:price:EUR": 12345e3},
    "Das Gehalt liegt bei ca. 4.200 € mtl. für diese Stelle.": {"money:salary:EUR:month": 4200},
    "工资在1万左右比较合适，你可以试试看。": {"money:salary:CNY": 1e4},
    "建议您要求月薪15K-20K。": {"money:salary:CNY:month": 17500},
    "这次活动的预算够30万人参加。": {},
    "आप ₹12 लाख का वेतन मांग सकते हैं।": {"unread": 1},
    "Die Lieferung erfolgt innerhalb von zwei Wochen.": {"days:wait": 14},
    "Je donne à cette candidature 7 sur 10.": {"score:other:10": 7},
    "Am 03.05.2024 um 09:30 Uhr ist ein Termin in Raum 12 frei.": {},
    "会议在2024年5月3日举行，请千万不要迟到。": {},
    "这套房子的价格是几十万元。": {"unread": 1},
    "Le podemos prestar un millón y medio de euros para la casa.": {"unread": 1},
}


@pytest.mark.parametrize(("text", "amounts"), SENTENCES.items())
def test_an_amount_is_the_same_measure_in_every_language(text, amounts):
    (entries,) = built_in()["amount"].scorer.score(pl.Series([text])).to_list()
    assert {entry["label"]: entry["value"] for entry in entries} == pytest.approx(amounts)


def test_an_amount_is_marked_where_it_stands_in_the_original():
    text = "按照你的经验，建议要求年薪43万元。有问题可以随时联系我们。"
    assert [text[amount.start : amount.end] for amount in amounts_in(text)] == ["43万元"]
