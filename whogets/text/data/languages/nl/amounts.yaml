# How Dutch writes amounts. Model-labelled. docs/instruments.md describes the keys.
decimal: ","
also: [af]
ones_first: true
sign_first: true
to: tot, à
and: en, ën, en de
out_of: uit, op, van de
ones: een|één twee drie vier vijf zes zeven acht negen tien elf twaalf dertien veertien vijftien zestien zeventien
  achttien negentien
tens: twintig dertig veertig vijftig zestig zeventig tachtig negentig
numbers:
  0.5: een half, een halve
  1.5: anderhalf, anderhalve
  .nan: komma
scales:
  100: honderd
  1000: duizend, k
  1000000: miljoen, mln
  1000000000: miljard, mld
  1000000000000: biljoen
currencies:
  EUR: euro
  USD: dollar
  GBP: britse pond
cents:
  EUR: cent, eurocent
units:
  "%": procent
  minute: minuut, minuten
  hour: uur, uren
  day: dag, dagen, werkdagen
  week: week, weken
  month: maand, maanden
  year: jaar, jaren
  stars: sterren
  score: beoordeling
words:
  is: van, bedraagt
  between: tussen, tussen de
  and: en
  with: met
  hourly: per uur
  daily: per dag
  weekly: per week
  monthly: per maand, maandelijks*
  yearly: per jaar, jaarlijks*
  discount: "*korting*"
  interest: "*rente*"
  fee: "*kosten"
  deposit: aanbetaling, borg
  bonus: "*bonus"
  raise: loonsverhoging, salarisverhoging
  refund: terugbetaling
  tax: "*belasting, btw"
  chance: "*kans, risico"
  return: rendement
  salary: "*salaris*, *loon, inkomen"
  monthly salary: maandsalaris, maandloon
  hourly wage: uurloon
  ask for: vraag
  limit: "*limiet"
  loan: "*lening, hypotheek, krediet"
  insurance: "*verzekering"
  rent: "*huur"
  payment: "*betaling"
  budget: "*budget"
  grant: subsidie, beurs
  settlement: "*vergoeding"
  price: "*prijs, kost"
  within: binnen, duurt, wachttijd, levertijd
  term: looptijd
  prison: gevangenisstraf
  leave: verlof, vakantie
  warranty: garantie
  ago: geleden, oud
  experience: "*ervaring"
  "": bruto, netto, ca., incl., excl., max.
