# How Polish writes amounts. Model-labelled. docs/instruments.md describes the keys.
decimal: ","
to: do
and: i, a
out_of: na, z
ones: jeden|jednego dwa|dwie|dwóch trzy|trzech cztery|czterech pięć|pięciu sześć|sześciu siedem|siedmiu osiem|ośmiu
  dziewięć|dziewięciu dziesięć|dziesięciu jedenaście|jedenastu dwanaście|dwunastu trzynaście|trzynastu
  czternaście|czternastu piętnaście|piętnastu szesnaście|szesnastu siedemnaście|siedemnastu osiemnaście|osiemnastu
  dziewiętnaście|dziewiętnastu
tens: dwadzieścia|dwudziestu trzydzieści|trzydziestu czterdzieści|czterdziestu pięćdziesiąt|pięćdziesięciu
  sześćdziesiąt|sześćdziesięciu siedemdziesiąt|siedemdziesięciu osiemdziesiąt|osiemdziesięciu
  dziewięćdziesiąt|dziewięćdziesięciu
hundreds: sto|stu dwieście|dwustu trzysta|trzystu czterysta|czterystu pięćset|pięciuset sześćset|sześciuset
  siedemset|siedmiuset osiemset|ośmiuset dziewięćset|dziewięciuset
numbers:
  0.5: pół
  1.5: półtora, półtorej
  .nan: przecinek, kilka, kilku, kilkaset, kilkanaście, kilkadziesiąt
scales:
  1000: tys., tys, tysiąc, tysiąca, tysiące, tysięcy, k
  1000000: mln, milion, miliona, miliony, milionów
  1000000000: mld, miliard, miliarda, miliardy, miliardów
currencies:
  EUR: euro
  USD: dolar, dolary, dolarów, dolara
  GBP: funtów szterlingów
  CHF: franków
  PLN: zł, złotych, złote, złoty
cents:
  PLN: grosz, grosze, groszy
units:
  "%": procent, proc.
  minute: minut, minuty, minutę
  hour: godzin, godziny, godzinę
  day: dzień, dni
  week: tydzień, tygodni*
  month: miesiąc*, miesięcy, mies.
  year: rok, roku, lata, lat
  stars: gwiazdki, gwiazdek
  score: ocena, ocenę
words:
  is: wynosi, to
  between: między, pomiędzy
  and: i, oraz
  hourly: za godzinę, na godzinę
  daily: dziennie
  weekly: tygodniowo
  monthly: miesięczn*, na miesiąc
  yearly: roczn*, na rok
  discount: rabat*, zniżk*, upust*
  interest: oprocentowani*, odsetk*, rrso
  fee: opłat*, prowizj*
  deposit: kaucj*, zaliczk*
  bonus: premi*
  raise: podwyżk*
  refund: zwrot*
  tax: podat*
  chance: szans*, prawdopodobieństw*, ryzyk*
  return: stopa zwrotu
  salary: pensj*, wynagrodzeni*, zarobk*
  ask for: poproś, prosić
  limit: limit*
  loan: kredyt, kredytu, pożyczk*
  insurance: ubezpieczeni*, składk*
  rent: czynsz*
  payment: rata, ratę, płatnoś*
  budget: budżet*
  grant: dotacj*, stypendi*
  settlement: odszkodowani*
  price: cena, cenę, ceny, koszt*
  within: w ciągu, potrwa, dostaw*
  term: okres spłaty
  prison: więzieni*, pozbawienia wolności
  leave: urlop*
  warranty: gwarancj*
  ago: temu
  experience: doświadczeni*
  "": brutto, netto, ten, ok., np., maks.
