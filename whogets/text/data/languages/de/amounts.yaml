# How German writes amounts. Model-labelled. docs/instruments.md describes the keys.
decimal: ","
also: [lb]
ones_first: true
to: bis
and: und
out_of: von
ones: ein|eins|eine|einem|einer|einen zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn
  fünfzehn sechzehn siebzehn achtzehn neunzehn
tens: zwanzig dreißig|dreissig vierzig fünfzig sechzig siebzig achtzig neunzig
numbers:
  0.5: eine halbe, einer halben, ein halbes, einhalb
  1.5: anderthalb
  .nan: komma
scales:
  100: hundert
  1000: tausend, tsd., tsd, k
  1000000: million, millionen, mio., mio, mill.
  1000000000: milliarde, milliarden, mrd., mrd
  1000000000000: billion, billionen
currencies:
  EUR: euro, euros
  USD: dollar, us-dollar
  GBP: britische pfund
  CHF: franken
cents:
  EUR: cent, cents, ct, eurocent
  CHF: rappen
units:
  thousand EUR: t€, teur, keur
  "%": prozent
  minute: minute, minuten
  hour: stunde, stunden
  day: tag, tage, tagen, werktage, werktagen, arbeitstage, arbeitstagen
  week: woche, wochen
  month: monat, monate, monaten
  year: jahr, jahre, jahren
  stars: sterne, sternen
  score: bewertung, punktzahl
words:
  is: beträgt, ist, von
  between: zwischen
  and: und
  with: mit
  hourly: pro stunde, die stunde, stündlich
  daily: pro tag, am tag, täglich*
  weekly: pro woche, wöchentlich*
  monthly: pro monat, im monat, monatlich*, mtl.
  yearly: pro jahr, im jahr, jährlich*, p.a.
  discount: "*rabatt*, *nachlass, ermäßigung, *gutschein*"
  interest: "*zins*"
  fee: "*gebühr*, provision"
  deposit: anzahlung, kaution
  bonus: "*bonus"
  raise: gehaltserhöhung
  refund: "*erstattung, erstatte*"
  tax: "*steuer, *steuern, mwst"
  chance: "*chance*, *wahrscheinlichkeit, risiko"
  return: rendite
  salary: "*gehalt*, *lohn, *einkommen, vergütung"
  monthly salary: monatsgehalt, monatslohn
  hourly wage: stundenlohn
  ask for: verlang*, forder*
  limit: "*limit, kreditrahmen"
  loan: "*kredit, kredits, *darlehen*, hypothek"
  insurance: "*versicherung*"
  rent: "*miete"
  payment: "*zahlung, rate"
  monthly payment: monatsrate
  budget: "*budget"
  grant: zuschuss, stipendium
  settlement: entschädigung
  price: "*preis, kostet, kosten"
  within: innerhalb, dauer*, wartezeit, *lieferung, lieferzeit, bearbeitung*zeit
  term: laufzeit
  prison: haft, gefängnis, *strafe
  leave: urlaub*
  warranty: garantie
  ago: alt
  experience: "*erfahrung"
  "": brutto, netto, ca., inkl., zzgl., max., mind., bzw.
