# How Turkish writes amounts. Model-labelled. docs/instruments.md describes the keys.
decimal: ","
sign_first: true
to: ila, ile
percent_before: "%, yüzde"
ones: bir iki üç dört beş altı yedi sekiz dokuz
tens: yirmi otuz kırk elli altmış yetmiş seksen doksan
numbers:
  10: "on"
  0.5: yarım, buçuk
  .nan: virgül, birkaç
scales:
  100: yüz
  1000: bin
  1000000: milyon
  1000000000: milyar
currencies:
  EUR: avro, euro
  USD: dolar*
  TRY: tl, lira*, ₺
cents:
  TRY: kuruş
units:
  minute: dakika*
  hour: saat
  day: gün, günde, iş günü
  week: hafta
  month: ay
  year: yıl, sene
  score: puanı, puanınız
words:
  and: ve
  hourly: saatlik, saatte
  weekly: haftalık, haftada
  monthly: aylık, ayda
  yearly: yıllık, yılda
  discount: indirim*, iskonto*, kupon*
  interest: faiz*
  fee: komisyon*, masraf*
  deposit: depozito*, peşinat*
  bonus: ikramiye*
  refund: iade*
  tax: vergi*, kdv
  chance: olasılı*, ihtimal*, şans*
  salary: maaş*
  limit: limit*
  loan: kredi*
  rent: kira*
  payment: ödeme*, taksit*
  price: fiyat*
  within: içinde, teslimat*
  ago: önce
  experience: deneyim*
  "": brüt, net
